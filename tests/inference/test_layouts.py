import csv
import json
from datetime import date

import pytest

from tests.harness import ROOT
from tests.inference.support import drafted
from tests.workbooks.support import workbook

DATA = ROOT.parent / "shared/data"
ROWS = [{"card": "007", "note": "a b"}, {"card": "008", "note": "c"}]
NAMELESS = [{"column_1": "007", "column_2": "a b"}, {"column_1": "008", "column_2": "c"}]


@pytest.mark.parametrize("path", sorted(DATA.glob("csv-spectrum/csvs/*")), ids=lambda path: path.stem)
def test_a_csv_spectrum_file_reads_as_its_json(blank, path):
    expected = json.loads((path.parents[1] / f"json/{path.stem}.json").read_text())

    assert drafted(blank, path.read_bytes()).rows == expected


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "~", "||", "~|~", "\x1f"])
def test_the_separator_is_found_under_a_title(blank, separator):
    text = f"Points, January\n\nRows:{separator}2\ncard{separator}note\r\n007{separator}a b\r\n008{separator}c"

    assert drafted(blank, text).rows == ROWS


TEXTS = {
    "padded title": ("Report,,\n,,\ncard,note,\n007,a b,\n008,c,\n", ROWS),
    "single quotes": ("'card','note'\n'007','a b'\n'008','c'\n", ROWS),
    "no header": ("007,a b\n008,c\n", NAMELESS),
    "a title and no header": ("Points report\n007,a b\n008,c\n", NAMELESS),
    "codes and no header": ("F1,x\nF2,y", [{"column_1": "F1", "column_2": "x"}, {"column_1": "F2", "column_2": "y"}]),
    "records around a header": ("H,20260131,X\ncard,note\n007,a b\n008,c\nT,2\n\x1a", ROWS),
    "a totals row": ("card,note\n007,a b\n008,c\nTotal,\n", ROWS),
    "escapes": ('a,b\n1,"x \\"y\\", z"\n', [{"a": "1", "b": 'x "y", z'}]),
    "a backslash that is text": ('a,b\n1,"C:\\"\n', [{"a": "1", "b": "C:\\"}]),
    "escapes without quotes": ("a,b\n1,x\\,y\n2,z\n", [{"a": "1", "b": "x,y"}, {"a": "2", "b": "z"}]),
    "a quote that is text": ('a\tb\n1\t"x\n2\ty\n', [{"a": "1", "b": '"x'}, {"a": "2", "b": "y"}]),
    "decimal commas": ("1,5;2,5\n", [{"column_1": "1,5", "column_2": "2,5"}]),
    "one column": ("note\nx\ny, z\nw\n", [{"note": "x"}, {"note": "y, z"}, {"note": "w"}]),
    "one column and no header": (
        "4000000000000001\n4000000000000002",
        [{"column_1": f"400000000000000{n}"} for n in (1, 2)],
    ),
    "one column of long codes": ("ref\n" + "TXN20260131000000000001\n" * 5, [{"ref": "TXN20260131000000000001"}] * 5),
    "a header alone": ("card,note\n", []),
    "years as names": ("card,2025\n007,5\n", [{"card": "007", "2025": "5"}]),
    "equal names": ("a,A,a_2\n1,2,3\n", [{"a": "1", "A_3": "2", "a_2": "3"}]),
    "an empty name": (",a,b\n1,2,3\n", [{"column_1": "1", "a": "2", "b": "3"}]),
    "an empty last name": ("a,b,\n1,2,3\n", [{"a": "1", "b": "2", "column_3": "3"}]),
    "a last row like a tag": ("a,b\nR,x\nS,y\nT,z\n", [{"a": a, "b": b} for a, b in ("Rx", "Sy", "Tz")]),
}


@pytest.mark.parametrize("case", TEXTS)
def test_a_delimited_file_reads_through_its_draft(blank, case):
    text, rows = TEXTS[case]

    assert drafted(blank, text).rows == rows


def test_odd_names_stay_text(blank):
    names = [
        "null",
        "NO",
        "a: b # c",
        "{env: HOME}",
        "*x",
        "- ",
        "line\nbreak",
        "\x1b[2J",
        "é",
        "filename",
        "x" * 300,
        "#",
    ]
    header = ",".join(f'"{name}"' for name in names)

    found = drafted(blank, f"{header}\n{','.join('1' * len(names))}\n")

    assert list(found.rows[0]) == [*names[:5], "-", "line break", "[2J", "é", "filename", "x" * 90, "#"]
    assert "\x1b" not in found.text


@pytest.mark.parametrize("rows", [2, 300])
def test_a_trailer_shaped_like_a_row_is_a_footer_with_its_totals(blank, rows):
    found = drafted(blank, "H,20260131,7\ntag,card,points\n" + "D,007,150\n" * rows + f"T,{rows},{150 * rows}\n")

    assert len(found.rows) == rows
    totals = [field.get("total") for field in found.draft["records"][1]["fields"]]
    assert totals == [None, {"count": ["body"]}, {"sum": "points"}]


@pytest.mark.parametrize("text", ["a,b,c\n1,2,3\n4,5\n6,7,8\n", '"a","b"\n"1","2"\n"4"x,"5"\n"6","7"\n'])
def test_a_row_that_no_draft_reads_is_named(blank, text):
    found = drafted(blank, text)

    assert "rejects 1 of the 3 rows. See line 3" in found.warnings
    assert len(found.checked.lines) == 2


BODY = ["D1001      MEMBER A    000150", "D1002      MEMBER BB   002000", "D1003      MEMBER C    000030"]
RECORDS = ["H20260131".ljust(29), *BODY, "T000003000000002180".ljust(29)]


@pytest.mark.parametrize(("end", "encoding"), [("\r\n", "utf-8"), ("", "utf-8"), ("", "cp037")])
def test_a_fixed_width_file_gets_its_columns_and_records(blank, end, encoding):
    found = drafted(blank, end.join(RECORDS).encode(encoding), "--encoding", encoding)

    assert [list(row.values()) for row in found.rows][1:] == [
        ["D", "1002", "MEMBER BB", "002000"],
        ["D", "1003", "MEMBER C", "000030"],
    ]
    assert [record["role"] for record in found.draft["records"]] == ["header", "footer"]


def test_rows_with_other_first_characters_are_still_rows(blank):
    lines = [f"{n}001      MEMBER, A   000150" for n in range(1, 5)]

    lines[-1] = "4001      ROOM 1234   000150"

    assert len(drafted(blank, "\n".join(lines)).rows) == 4


def test_rows_of_a_second_layout_are_still_rows(blank):
    assert len(drafted(blank, "\n".join([*RECORDS[:3], "RREFUND OF 123456789012", *RECORDS[3:]])).rows) == 4


def test_places_count_bytes_where_the_sample_does(blank):
    found = drafted(blank, "1001 José   0150\n1002 Anna    0020\n")

    assert found.draft["format"]["unit"] == "bytes"
    assert [row["column_3"] for row in found.rows] == ["0150", "0020"]


def test_a_last_number_whose_blanks_are_cut_stays_text(blank):
    assert [row["Points"] for row in drafted(blank, "Card    Points\n007     15\n008     2000\n").rows] == [
        "15",
        "2000",
    ]


def test_a_report_gives_its_names(blank):
    found = drafted(blank, "Card    Name      Points\n007     Member A      15\n008     Member B    2000\n")

    assert found.rows == [
        {"Card": "007", "Name": "Member A", "Points": 15},
        {"Card": "008", "Name": "Member B", "Points": 2000},
    ]


def bank_files():
    """One of each shape."""
    path = DATA / "ach/expected.csv"
    files = csv.DictReader(path.read_text().splitlines()) if path.exists() else []
    shape = ("layout", "encoding", "line_ends", "record_order")
    return {
        (*map(file.get, shape), file["long_lines"] == "0", file["addenda_count"] == "0"): file
        for file in files
        if file["entry_count"] != "0"
    }.values()


@pytest.mark.parametrize("file", bank_files(), ids=lambda file: file["file"])
def test_a_bank_file_reads_through_its_draft(blank, file):
    options = ["--encoding", "latin-1"] if file["encoding"] == "latin-1" else []

    rows = drafted(blank, (DATA / "ach" / file["file"]).read_bytes(), *options).rows

    assert len(rows) >= int(file["entry_count"])
    assert len(rows) == int(file["entry_count"]) or file["record_order"] != "ok"


@pytest.mark.parametrize("margin", [[], [None]])
def test_a_workbook_gets_its_sheet_types_and_totals(blank, margin):
    rows = [["Stays"], [], ["card", "amount", "left"], [7, 1.234, date(2026, 2, 1)], ["008", 2.125], ["Total", 3.359]]

    found = drafted(blank, workbook(sheets={"Notes": [["x"]], "0012": [[*margin, *row] for row in rows]}))

    assert found.rows == [
        {"card": "7", "amount": "1.234", "left": "2026-02-01T00:00:00Z"},
        {"card": "008", "amount": "2.125", "left": None},
    ]
    assert found.draft["format"] == {"type": "excel", "sheet": "0012"}
    assert found.draft["records"][0]["fields"][0]["total"] == {"sum": "amount"}
    assert "Notes" in found.text


def test_a_workbook_may_have_no_header(blank):
    assert drafted(blank, workbook(["007", "a b"], ["008", "c"])).rows == NAMELESS


OBJECTS = [
    {"id": 7, "a.b": None, "address": {"zip": "012"}, "items": [{"sku": "x", "qty": 1}], "tags": []},
    {"id": 8, "amount": 1.234, "items": [{"sku": "y"}, {"qty": 2}], "tags": ["p", "q"]},
]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(json.dumps, OBJECTS)),
        json.dumps(OBJECTS, indent=1),
        json.dumps({"made": "x", "links": [{"id": 1}], "data": {"rows": OBJECTS}}),
    ],
    ids=["lines", "array", "envelope"],
)
def test_json_gets_its_paths_and_arrays(blank, text):
    first, second = drafted(blank, text).rows

    assert (first["id"], first["a.b"], first["address_zip"], first["items"]) == (
        "7",
        "",
        "012",
        [{"sku": "x", "qty": 1}],
    )
    assert (second["amount"], len(second["items"]), second["tags"]) == ("1.234", 2, [{"tags": "p"}, {"tags": "q"}])


MEMBER = '<m:Member id="7"><Home><Zip>012</Zip></Home><Phone>1</Phone><Phone>2</Phone><Fee cur="€">1.5</Fee></m:Member>'


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("around", ["{}", "<Header><Made>x</Made></Header><Members>{}</Members>", "{}<Count>3</Count>"])
def test_xml_gets_its_paths_and_arrays(blank, around, count):
    text = f'<?xml version="1.0" encoding="cp1252"?><Feed xmlns:m="urn:m">{around.format(MEMBER * count)}</Feed>'

    rows = drafted(blank, text.encode("cp1252")).rows

    phones = [{"Phone": "1"}, {"Phone": "2"}]
    assert rows == [{"id": "7", "Home_Zip": "012", "Phone": phones, "Fee": "1.5", "Fee_cur": "€"}] * count


def test_xml_rows_may_have_several_names(blank):
    rows = drafted(blank, '<Feed><Earn id="1"/><Earn id="2"/><Burn id="3"/></Feed>').rows

    assert rows == [{"id": "1"}, {"id": "2"}, {"id": "3"}]


def test_long_lists_in_batches_are_the_rows(blank):
    batches = {"batches": [{"number": n, "rows": [{"id": 1}] * 30} for n in range(2)]}

    assert len(drafted(blank, json.dumps(batches)).rows) == 60


@pytest.mark.parametrize("top", ["sep=;", "H;20260131"])
def test_a_decimal_comma_is_no_separator(blank, top):
    rows = drafted(blank, f"{top}\ncard;amount;note\n007;1,50;a\n008;2,25;b\n").rows

    assert rows == [{"card": "007", "amount": "1.5", "note": "a"}, {"card": "008", "amount": "2.25", "note": "b"}]


def test_a_ruled_line_is_no_row(blank):
    found = drafted(blank, "Card    Name      Points\n------  --------  ------\n107     Member A      15\n")

    assert found.rows == [{"Card": "107", "Name": "Member A", "Points": 15}]


def test_an_xml_row_keeps_its_own_text(blank):
    rows = drafted(blank, '<Feed><Points id="1">5</Points><Points id="2">6</Points></Feed>').rows

    assert rows == [{"Points": 5, "id": "1"}, {"Points": 6, "id": "2"}]


@pytest.mark.parametrize("text", ["[[1,2],[3,4]]", '{"data":[[1,2],[3,4]]}'])
def test_json_rows_need_names(blank, text):
    result = blank("infer", blank.write(text))

    assert (result.status, result.out) == (1, "")
    assert "no values with names" in result.err
