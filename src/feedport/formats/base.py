"""What every format's settings do."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import BinaryIO, ClassVar

from feedport.core.errors import Fault
from feedport.core.settings import Settings
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader


class Format(Settings):
    # What the numbers in `Block.lines` count.
    counted_in: ClassVar[str] = "line"
    # The settings that, if changed, make other text of the same bytes, and so give rows other keys.
    spelling: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        """`source` is a file on disk, at its start. A reader's module is imported here, as few commands need it."""

    def faults(self, layout: Layout) -> Iterator[Fault]:
        """What keeps this format from reading that layout."""
        return iter(())

    @property
    def needs_heading(self) -> bool:
        """Whether a file with no heading is empty, rather than just without rows."""
        return False
