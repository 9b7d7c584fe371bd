"""The setting that says how a result is rounded."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from feedport.core.errors import Fault

if TYPE_CHECKING:
    from feedport.mapping.fields import InputField

Rounding = Literal["half_up", "half_down", "half_even", "up", "down", "ceiling", "floor"]
ROUNDING = "How to round to a whole number, or to the field's `decimals`. `up` and `half_up` go away from zero."


def rounding_faults(field: "InputField", rounding: Rounding | None) -> Iterator[Fault]:
    if rounding and field.type == "number" and field.decimals is None:
        yield "`rounding` does not know how many places to keep", "Set `decimals`, or `type: integer`."
