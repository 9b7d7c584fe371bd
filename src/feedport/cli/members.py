import typer

app = typer.Typer(help="Look at members.", no_args_is_help=True)
references = typer.Typer(help="Look at reference data.", no_args_is_help=True)
