import typer

app = typer.Typer(help="Copy, export and import templates.", no_args_is_help=True)


def infer() -> None:
    """Print a draft template for a sample file."""
    raise NotImplementedError
