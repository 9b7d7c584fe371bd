"""How one value is written."""

import pytest

from feedport.responses import writer
from tests.reading.support import apply_purchases
from tests.responses.support import (
    AMOUNT,
    DAY,
    NOTE,
    REFERENCE,
    answer,
    column,
    constant,
    delimited,
    fixed,
    respond,
    written,
)

BAR = constant("|")


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ({}, ["José  |", "abcdeé|", "日本語です |"]),
        ({"unit": "bytes"}, ["José |", "abcde |", "日本|"]),
        ({"unit": "bytes", "encoding": "cp1252"}, ["José  |", "abcdeé|", "????? |"]),
        ({"unit": "bytes", "encoding": "shift_jis"}, ["Jos?  |", "abcde?|", "日本語|"]),
        ({"unit": "bytes", "encoding": "utf-8-sig"}, ["José |", "abcde |", "日本|"]),
        ({"encoding": "utf-16"}, ["José  |", "abcdeé|", "日本語です |"]),
    ],
)
def test_a_length_counts_the_unit_and_no_character_is_cut(feedport, layout, expected):
    notes = ["Jose\u0301", "abcdeéf", "日本語です"]
    assert written(feedport, NOTE, notes, column("cell", "note", length=6), BAR, **layout) == expected


def test_a_line_break_becomes_a_space(feedport):
    notes = ["a\nb", "a\r\nb", "a\x85b\u2028c\x0c"]
    assert written(feedport, NOTE, notes, column("cell", "note", length=6), BAR) == ["a b   |", "a  b  |", "a b c |"]


def test_a_reference_that_is_too_long_is_starred_unless_it_may_be_cut(feedport):
    columns = column("cell", "ref", length=4), BAR, column("value", "ref", length=4, cut=True)
    assert written(feedport, REFERENCE, ["R123", "R1234"], *columns) == ["R123|R123", "****|R123"]


def test_numbers(feedport):
    ways = [
        {},
        {"pad": " "},
        {"align": "left"},
        {"decimals": 2, "decimal_mark": ",", "sign": "leading"},
        {"decimals": 2, "sign": "trailing"},
        {"sign": "unsigned"},
        {"implied_decimals": 2},
        {"implied_decimals": 2, "sign": "overpunch"},
        {"implied_decimals": 2, "sign": "leading_overpunch"},
        {"type": "integer", "pad": "0"},
    ]
    columns = [part for way in ways for part in (column("value", "amount", length=6, **way), BAR)]
    assert written(feedport, AMOUNT, ["12.5", "-3", "0.125", "1234567", ""], *columns) == [
        "0012.5|  12.5|12.5  |+12,50|12.50+|0012.5|001250|00125{|{01250|******|",
        "-00003|    -3|-3    |-03,00|03.00-|******|-00300|00030}|}00300|-00003|",
        "00.125| 0.125|0.125 |******|******|00.125|******|******|******|******|",
        "******|" * 10,
        "      |" * 9 + "000000|",
    ]


def test_a_cell_is_as_it_came_unless_a_type_is_asked_for(feedport):
    columns = column("cell", "amount", length=5), BAR, column("cell", "amount", length=5, implied_decimals=1)
    assert written(feedport, AMOUNT, ["+1.50", "1x", "1.50000"], *columns) == [
        "+1.50|00015",
        "   1x|     ",
        "*****|00015",
    ]


def test_text_may_be_written_as_a_number(feedport):
    columns = column("cell", "ref", length=5, type="integer"), column("cell", "ref", length=3, align="right", pad="_")
    assert written(feedport, REFERENCE, ["007", "7x"], *columns) == ["00007007", "*****_7x"]


def test_a_date_is_written_in_the_partners_zone(feedport):
    feedport.apply({"kind": "partner", "name": "host", "time_zone": "Asia/Tokyo"})
    columns = column("value", "day", length=14, date_format="dd MMM yy HH'h'"), column("value", "day", length=20)
    assert written(feedport, DAY, ["2026-01-31T20:00:00Z", "never"], *columns) == [
        "01 Feb 26 05h 2026-01-31T20:00:00Z",
        " " * 34,
    ]


def test_a_delimited_value_may_have_a_length_and_is_quoted_after_it_is_spelt(feedport):
    layout = delimited(column("line", length=4), column("value", "amount", decimals=2, decimal_mark=","))
    assert respond(feedport, layout, "member,points,amount\n1001,5,1.5\n", AMOUNT) == b'0002,"1,50"\n'


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "H\nY  \nNNF\n"),
        ({"line_end": "crlf", "record_length": 4}, "H   \r\nY   \r\nNNF \r\n"),
        ({"line_end": "none", "encoding": "cp037"}, "H  Y  NNF"),
    ],
)
def test_line_ends_and_record_lengths(feedport, settings, expected):
    layout = fixed(column("status"), column("code"), header_records=[{"columns": [constant("H")]}], **settings)
    response = respond(feedport, layout, "member,points\n1001,5\n9,5\n")
    assert response == expected.encode(settings.get("encoding", "utf-8"))


def test_a_delimited_response_has_its_own_encoding_and_line_ends(feedport):
    layout = {"encoding": "cp1252", "line_end": "crlf", "columns": [column("cell", "note"), column("status")]}
    response = respond(feedport, layout, 'member,points,note\n1001,5,"e\u0301\n日"\n', NOTE)
    assert response == b'note,status\r\n"\xe9\n?",Y\r\n'


def test_wide_records_are_written_a_few_at_a_time(feedport, monkeypatch):
    monkeypatch.setattr(writer, "PLACES_AT_ONCE", 1000)
    columns = column("cell", "ref", length=400), column("line", length=2), column("code")
    assert written(feedport, REFERENCE, "ABAAC", *columns) == [
        f"{ref:400}{line:02}{code:2}"
        for ref, line, code in zip("ABAAC", range(2, 7), ["", "", "DR", "DR", ""], strict=True)
    ]


def test_a_result_id_names_the_row_that_posted(feedport):
    apply_purchases(feedport, REFERENCE, response=delimited(column("code"), column("result_id")))
    first = "member,points,ref\n1001,5,A\n1004,5,B\n1001,5,A\n"
    assert answer(feedport, first, name="a.csv").split() == [b",2-2", b"NF,", b"DR,2-2"]
    assert answer(feedport, "member,points,ref\n1001,5,C\n1001,5,A\n").split() == [b",3-2", b"DR,2-2"]

    feedport.enrol("1004")
    again = feedport("runs", "reprocess", "2", "--yes", "--response", feedport.folder / "again.csv")

    assert (feedport.folder / "again.csv").read_bytes().split() == [b",2-2", b",2-3", b"DR,2-2"], again.err
