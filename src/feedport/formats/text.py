"""From bytes to pieces of UTF-8 text."""

import codecs
from collections.abc import Iterator
from typing import Annotated, BinaryIO

from pydantic import AfterValidator

from feedport.core.errors import BadFile

PIECE_BYTES = 8 << 20


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise ValueError("this is not a text encoding. Use a name such as utf-8, cp1252 or utf-16") from None


Encoding = Annotated[str, AfterValidator(_known)]


class Undecodable(Exception):
    """Holds the text between the last piece and the wrong byte, from which the reader works out its line."""

    def __init__(self, before: bytes, cause: str, encoding: str) -> None:
        self.before, self._cause, self._encoding = before, cause, encoding

    def refusal(self, at: str) -> BadFile:
        remedy = f"Save the file as {self._encoding}, or set the template's `encoding` to the one it has."
        return BadFile(f"the text is not {self._encoding} ({self._cause})", at=at, remedy=remedy)


def pieces(source: BinaryIO, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    at_start = True
    while True:
        data, state = source.read(PIECE_BYTES), decoder.getstate()
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            before = decoder.decode(data[: max(0, len(data) - len(error.object) + error.start)])
            raise Undecodable(before.encode(), f"byte {error.object[error.start]:02X}", encoding) from error
        except UnicodeError as error:
            raise Undecodable(b"", str(error), encoding) from error
        yield text.removeprefix("\ufeff") if at_start else text
        at_start = at_start and not text
        if not data:
            return


def count_lines(text: bytes) -> int:
    """The line ends in a text: LF, CRLF or CR."""
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
