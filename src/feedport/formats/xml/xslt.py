"""Turning a partner's XML into a file that a template can read."""

from collections.abc import Callable
from typing import BinaryIO

from pydantic import Field

from feedport.core.settings import Settings


class Preprocessor(Settings):
    """An XSLT 1.0 stylesheet, which can reach no file and no network. The template describes its output."""

    xslt: str = Field(description="The stylesheet's text. `{file: PATH}` takes it from a file.")

    def transform(self, source: BinaryIO, name: str, write: Callable[[bytes], object]) -> None:
        """Raise `BadFile` with the status `bad_xml` or `xslt_failed` if there is no whole output."""
        raise NotImplementedError
