"""What a field makes of its cell. As a text, a cell is always as it is written."""

from enum import Enum


class Reading(Enum):
    """Each is an optional column beside a cell's, and is null where it has nothing to add."""

    # The number in plain digits, such as `-1200.5` for `1.200,50-`.
    NUMBER = "number"
    # The sentences that fail a row if it needs the number.
    FAULT = "fault"
    # `true` or `false`, such as for `Y`.
    TRUTH = "truth"
    # The date, in epoch milliseconds.
    DATE = "date"

    def column(self, name: str) -> str:
        return f"{name}\n{self.value}"
