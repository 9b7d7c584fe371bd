"""From bytes to pieces of UTF-8 text."""

import codecs
from collections.abc import Iterator
from typing import Annotated, BinaryIO

from pydantic import AfterValidator

from feedport.core.errors import BadFile

PIECE_BYTES = 12 << 20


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


def pieces(source: BinaryIO, encoding: str) -> Iterator[bytes]:
    """Byte-order marks are dropped wherever they are: files that were joined end to end have one each."""
    decoder = codecs.getincrementaldecoder(encoding)()
    while data := source.read(PIECE_BYTES):
        is_final_form = encoding == "utf-8" and data.isascii() and not decoder.getstate()[0]
        yield data if is_final_form else _decoded(decoder, data, encoding)
    yield _decoded(decoder, b"", encoding)


def _decoded(decoder: codecs.IncrementalDecoder, data: bytes, encoding: str) -> bytes:
    state = decoder.getstate()
    try:
        return decoder.decode(data, final=not data).replace("\ufeff", "").encode()
    except UnicodeDecodeError as error:
        decoder.setstate(state)
        before = decoder.decode(data[: max(0, len(data) - len(error.object) + error.start)])
        raise Undecodable(before.encode(), f"byte {error.object[error.start]:02X}", encoding) from error
    except UnicodeError as error:
        raise Undecodable(b"", str(error), encoding) from error


def count_lines(text: bytes) -> int:
    """The line ends in a text: LF, CRLF or CR."""
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
