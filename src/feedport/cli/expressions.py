def evaluate() -> None:
    """Print an expression's value."""
    raise NotImplementedError
