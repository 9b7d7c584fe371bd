"""From finished text to the bytes of a response."""

import codecs
from functools import partial
from typing import IO

import polars as pl

from feedport.db.files import Draft
from feedport.responses.form import Form

COPIED_AT_ONCE = 4 << 20


class Output:
    def __init__(self, draft: Draft, form: Form) -> None:
        self._draft, self._form = draft, form
        self._encoder = None if form.encoding == "utf-8" else codecs.getincrementalencoder(form.encoding)("replace")
        # An older encoding has an accented letter only as one character. Text with a length is composed already.
        self._composes = not form.is_fixed and not (form.layout.encoding or "utf").startswith("utf")

    def write(self, lines: pl.DataFrame, aside: IO[bytes] | None = None) -> None:
        """A record for each row. What is put `aside` waits there, as UTF-8, for `take`."""
        lines = lines.select(pl.all().str.normalize("NFC")) if self._composes else lines
        quoting = self._form.quoting
        separator = quoting.separator
        if len(separator.encode()) != 1:
            lines, separator = lines.select(quoting.joined(list(map(pl.col, lines.columns)))), ","
        write = partial(
            lines.write_csv,
            include_header=False,
            separator=separator,
            line_terminator=self._form.line_end,
            quote_style="never",
        )
        if aside:
            write(aside)
        elif self._encoder:
            self._draft.write(self._encoder.encode(write()))
        else:
            self._draft.file.flush()
            write(self._draft.file)
            self._draft.write_back()

    def take(self, aside: IO[bytes]) -> None:
        aside.seek(0)
        decoder = codecs.getincrementaldecoder("utf-8")()
        while data := aside.read(COPIED_AT_ONCE):
            self._draft.write(self._encoder.encode(decoder.decode(data)) if self._encoder else data)

    def end(self) -> None:
        """Some encodings hold back a character, or must shift back to ASCII."""
        if self._encoder and self._draft.file.tell():
            self._draft.write(self._encoder.encode("", final=True))
