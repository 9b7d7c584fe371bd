import sys
from typing import Annotated

import typer

from feedport.cli.output import plain
from feedport.core.errors import WrongCall

# An expression or a name may start with a dash.
SETTINGS = {"ignore_unknown_options": True}


def evaluate(
    expression: Annotated[str, typer.Argument(help="Such as '${tier:toUpper()}' or 'exp{hdr{amount} * 2}'.")],
    values: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="The cells of a row.")] = None,
) -> None:
    """Print an expression's value."""
    from feedport.actions import expressions

    value = expressions.evaluate(expression, dict(_pair(place, text) for place, text in enumerate(values or [], 1)))
    # A script gets the value as it is. A terminal gets no commands.
    print("\n".join(map(plain, value.expandtabs().split("\n"))) if sys.stdout.isatty() else value, flush=True)


def _pair(place: int, text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise WrongCall("it has no =", at=f"Value {place}", remedy="Write NAME=VALUE, and quote the expression.")
    return name, value
