"""Turning a partner's XML into a file that a template can read."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

from pydantic import Field

from feedport.core.errors import BadFile, Fault
from feedport.core.settings import Settings


class Preprocessor(Settings):
    """An XSLT 1.0 stylesheet, which can reach no file and no network. The template describes its output."""

    xslt: str = Field(max_length=1 << 20, description="The stylesheet's text. `{file: PATH}` takes it from a file.")

    def transform(self, source: BinaryIO, name: str, write: Callable[[bytes], object]) -> None:
        """Raise `BadFile` with the status `bad_xml` or `xslt_failed` if there is no whole output."""
        from feedport.formats.xml.sandbox import apply_stylesheet

        apply_stylesheet(self.xslt, source, name, write)

    def faults(self) -> Iterator[Fault]:
        from feedport.formats.xml.sandbox import apply_stylesheet

        try:
            apply_stylesheet(self.xslt, None, "", len)
        except BadFile as error:
            yield error.problem, error.remedy
