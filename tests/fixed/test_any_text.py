"""The readers agree with plain models, wherever their pieces and blocks end."""

import csv
import io
import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from feedport.core.errors import BadFile
from feedport.formats.delimited.settings import DelimitedSettings
from feedport.formats.fixed.settings import FixedSettings
from feedport.formats.layout import BODY, Layout, Match
from tests.fixed.support import column, kind, read

quick = settings(derandomize=True, database=None, deadline=None, max_examples=120)
SIZES = {"piece": st.sampled_from([1, 2, 7, 999]), "block_rows": st.sampled_from([1, 2, 999])}
WIDTH = 6
PLACES = {BODY: [(2, 2), (4, 2)], "head": [(2, 3)], "other": [(4, 2), (2, 2)], "tail": [(1, 2)]}
PLACES[None] = PLACES[BODY]
FIXED = Layout(
    [column("a", 2, 2), column("b", 4, 2, "integer")],
    Match(regex="[Dx]"),
    [
        kind("head", [column("h", 2, 3)], text="H", line="first"),
        kind("other", [column("b", 2, 2), column("a", 4, 2)], fills=[1, 0], text="O"),
        kind("tail", [column("t", 1, 2)], line="last", regex="T|D1"),
    ],
)


def kind_of(text, is_first, is_last):
    ways = {"head": is_first and text[0] == "H", "other": text[0] == "O", "tail": is_last and re.match("T|D1", text)}
    return next((name for name, fits in ways.items() if fits), BODY if text[0] in "Dx" else None)


def model(lines, encoding):
    """Places are bytes of `encoding`, or characters for None. A rejected record has no cells."""
    records = [(n, text) for n, text in enumerate(lines, 1) if text.strip()]
    for line, text in records:
        name = kind_of(text, line == records[0][0], line == records[-1][0])
        units = text.encode(encoding) if encoding else text
        cells = [units.ljust(WIDTH)[start - 1 : start - 1 + length] for start, length in PLACES[name]]
        try:
            cells = [cell.decode(encoding) if encoding else cell for cell in cells]
        except UnicodeDecodeError:
            cells = None
        is_sound = name and not units[WIDTH:].strip() and not (name == BODY and len(units) == 4)
        yield line, name, cells if is_sound else None


@quick
@given(
    lines=st.lists(st.from_regex(r"\A[DDHOTx ][1x é]{0,7}\Z"), max_size=6),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\x1a"]),
    way=st.sampled_from([("utf-8", "characters"), ("utf-8", "bytes"), ("cp037", "bytes"), ("utf-16", "characters")]),
    **SIZES,
)
def test_fixed_width_lines_read_as_a_plain_model_reads_them(lines, end, mark, way, piece, block_rows):
    encoding, unit = way
    format = FixedSettings(width=WIDTH, encoding=encoding, unit=unit)
    data = ("".join(line + end for line in lines) + mark).encode(encoding)

    found = read(format, FIXED, data, piece, block_rows)

    expected = model(lines, encoding if way == ("utf-8", "bytes") else None)
    for (line, name, cells, flaw), wanted in zip(found, expected, strict=True):
        if flaw and "Count in" in flaw:
            assert WIDTH in (len(lines[line - 1]), len(lines[line - 1].encode()))
        else:
            assert (line, name, None if flaw else cells) == wanted


@quick
@given(
    lines=st.lists(st.from_regex(r"\A[DHOTx][1x é]{5}\Z"), max_size=6),
    encoding=st.sampled_from(["utf-8", "cp037"]),
    line_ends=st.sampled_from(["none", "either"]),
    ending=st.sampled_from(["", "\n", "\r\n\x1a"]),
    **SIZES,
)
def test_records_with_no_line_ends_read_as_lines_do(lines, encoding, line_ends, ending, piece, block_rows):
    format = FixedSettings(width=WIDTH, encoding=encoding, line_ends=line_ends)

    found = read(format, FIXED, ("".join(lines) + ending).encode(encoding), piece, block_rows)

    assert [(line, name, None if flaw else cells) for line, name, cells, flaw in found] == list(model(lines, None))


DELIMITED = Layout(
    [column("tag"), column("a")],
    Match(text="D"),
    [
        kind("batch", [column("tag"), column("x"), column("y")], text="B"),
        kind("other", [column("tag"), column("skipped"), column("a")], fills=[0, None, 1], text="O"),
        kind("tail", [column("tag")], text="T", line="last"),
    ],
)
WIDTHS = {"D": 2, "B": 3, "O": 3, "T": 1, "Z": 2}


@quick
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from("DDBOTZ"), st.lists(st.text('xD,"\né', min_size=1, max_size=3), min_size=2, max_size=2)
        ),
        max_size=6,
    ),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    is_padded=st.booleans(),
    **SIZES,
)
def test_delimited_records_of_several_types_read_back(rows, quoting, is_padded, piece, block_rows):
    text, expected = "", []
    for n, (tag, values) in enumerate(rows, 1):
        cells, line = [tag, *(f"<{value}>" for value in values)][: WIDTHS[tag]], io.StringIO()
        csv.writer(line, quoting=quoting, lineterminator="\n").writerow(cells)
        name = {"D": BODY, "B": "batch", "O": "other", "T": "tail" if n == len(rows) else None}.get(tag)
        expected.append((text.count("\n") + 1, name, name and (cells[::2] if name == "other" else cells)))
        text += line.getvalue()[:-1] + "," * (3 - len(cells)) * is_padded + "\n"

    found = read(DelimitedSettings(header="none"), DELIMITED, text.encode(), piece, block_rows)

    assert [(line, name, None if flaw else cells) for line, name, cells, flaw in found] == expected


FRAGMENTS = [
    *(bytes([b]) for b in b'DHOTB1,"#\r\n\t \0\x1a\x15\x25'),
    "é€".encode(),
    b"\xef\xbb\xbf",
    b"x^",
    b"tag,a\n",
]
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "latin-1", "cp037", "shift_jis"])
FORMATS = st.builds(
    FixedSettings,
    width=st.just(WIDTH),
    encoding=ENCODINGS,
    unit=st.sampled_from(["characters", "bytes"]),
    line_ends=st.sampled_from(["lines", "none", "either"]),
    trailing_blanks=st.sampled_from(["optional", "required"]),
    end_mark=st.booleans(),
) | st.builds(
    DelimitedSettings,
    encoding=ENCODINGS,
    separator=st.sampled_from([",", ",,"]),
    header=st.sampled_from(["by_name", "by_position", "unchecked", "none"]),
    comment=st.sampled_from([None, "#"]),
)


@settings(quick, max_examples=250)
@given(data=st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=2), max_size=25).map(b"".join), format=FORMATS)
def test_any_bytes_are_refused_or_read_alike_at_any_piece_size(data, format):
    layout, readings = FIXED if format.type == "fixed" else DELIMITED, {}
    for piece in (2, 999):
        with suppress(BadFile):
            readings[piece] = read(format, layout, data, piece, piece)

    assert readings.get(2) == readings.get(999)
    assert all(flaw or "\0" not in "".join(filter(None, cells)) for _, _, cells, flaw in readings.get(2, []))
