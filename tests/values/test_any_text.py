"""What holds for every parser, whatever the cells say."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedport.values import parse_boolean, parse_date, parse_integer, parse_json_object, parse_number
from tests.values.reading import quick, read

PARSERS = {
    "integer": partial(parse_integer, decimal_mark=None),
    "number": partial(parse_number, decimal_mark=",", decimals=2),
    "boolean": parse_boolean,
    "json": parse_json_object,
    "date": partial(parse_date, pattern=None, zone="America/Sao_Paulo"),
    "patterned date": partial(parse_date, pattern="dd-MMM-yyyy HH:mmXXX", zone="Europe/London"),
}
SEEDS = [
    "12", "-1.234,50", "(1 234)", "1.5e10", "9223372036854775807", "yes", '{"a":[1]}', "2018-11-04", "01/02/2026",
    "2026-01-31T10:15:00+01:00", "2026-01-31 10:15:00.123Z", "9999-12-31 23:59:59", "31-Jan-2026 10:15Z", "20260131",
]  # fmt: skip


@st.composite
def damaged(draw):
    seed = draw(st.sampled_from(SEEDS))
    at = draw(st.integers(0, len(seed)))
    return seed[:at] + draw(st.text("0169 +-.,:eTZé１\0", max_size=2)) + seed[at + draw(st.integers(0, 2)) :]


cells = st.none() | st.text() | damaged()
pytestmark = pytest.mark.parametrize("parser", PARSERS.values(), ids=PARSERS)


@quick
@given(st.lists(cells, min_size=20, max_size=60))
def test_any_text_gets_a_value_or_a_reason(parser, column):
    read(parser, column)


@settings(quick, max_examples=10)
@given(st.lists(cells, min_size=5, max_size=10))
def test_a_cell_reads_the_same_whatever_its_neighbours(parser, column):
    assert read(parser, column * 200) == [read(parser, [cell])[0] for cell in column] * 200


@pytest.mark.parametrize("length", [0, 3])
def test_empty_cells_are_not_bad(parser, length):
    assert read(parser, [None] * length) == [(None, None)] * length


def test_threads_may_share_a_column_of_several_chunks(parser):
    column = pl.concat([pl.Series([*SEEDS, None] * 30)] * 3, rechunk=False)
    expected = parser(column.rechunk())
    with ThreadPoolExecutor(4) as pool:
        for parsed in pool.map(parser, [column] * 8):
            assert parsed.values.equals(expected.values)
            assert parsed.why.equals(expected.why)
