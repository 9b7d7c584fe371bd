"""Reading bytes with a format's reader alone."""

import io
from unittest import mock

from feedport.core.columns import Column
from feedport.formats import kinds, text
from feedport.formats.delimited import reader
from feedport.formats.fixed import records
from feedport.formats.layout import BODY, Kind, Match


def column(name, start=None, length=None, type="string"):
    return Column((name,), False, type, start, length)


def kind(name, columns=(), fills=None, **match):
    return Kind(name, Match(**match), columns, fills)


def read(settings, layout, data, piece=999, block_rows=999):
    """Each record's line, kind, cells and flaw, in order."""
    needs_head = settings.type == "fixed" or settings.header != "none"
    with (
        # Or else the whole of a small text would be gathered into one piece.
        mock.patch.object(reader, "head_of", text.head_of if needs_head else lambda *_: b""),
        mock.patch.object(text, "PIECE_BYTES", piece),
        mock.patch.object(kinds, "MOST_ROWS_PER_BLOCK", block_rows),
        mock.patch.object(records, "BYTES_AT_ONCE", piece),
    ):
        pieces = list(settings.reader(io.BytesIO(data), layout, "in").pieces())
    found = [_records(piece) for piece in pieces]
    assert [line for part in found for line, *_ in part] == sorted({line for part in found for line, *_ in part})
    return [record for part in found for record in part]


def _records(piece):
    found = []
    for name, block in [*piece.others.items(), *([(BODY, piece.body())] if piece.body else [])]:
        assert block.lines.is_sorted()
        names = [name] * len(block.lines) if block.kinds is None else block.kinds
        cells = block.cells.rows() if block.cells.width else [()] * len(block.lines)
        found += zip(block.lines, names, map(list, cells), block.broken, strict=True)
    return sorted(found, key=lambda record: record[0])
