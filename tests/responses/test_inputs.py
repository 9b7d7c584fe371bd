"""What a response takes from the input's format, and from its header and footer."""

import io
import json

import pytest
import xlsxwriter

from tests.reading.support import apply_purchases, template
from tests.responses.support import answer, apply_with, column, constant, delimited, fixed, formula, records

PLACED = [
    {"name": "member", "target": "loyaltyId", "start": 1, "length": 4},
    {"name": "points", "target": "value", "type": "integer", "start": 5, "length": 3},
    {"name": "note", "start": 8, "length": 6},
]
OK, UNKNOWN = "Y".ljust(43), "NNFWallet Not Found".ljust(43)


@pytest.mark.parametrize(
    ("format", "content", "expected"),
    [
        ({}, "1001  5José\r\n9   005\r\n", f"1001  5José  {OK}\n9   005      {UNKNOWN}\n"),
        ({"unit": "bytes", "width": 14}, "1001  5José\n", f"1001  5José  {OK}\n"),
        (
            {"encoding": "cp037", "line_ends": "none", "width": 13},
            "1001  5 José 9   005      ",
            f"1001  5 José {OK}9   005      {UNKNOWN}",
        ),
        ({"width": 13}, "1001  5abcdefgh\n", f"1001  5abcdef{'NBRInvalid Row':43}\n"),
    ],
)
def test_a_fixed_width_file_gets_its_records_back_with_their_answers(feedport, format, content, expected):
    apply_with(feedport, PLACED, {}, format={"type": "fixed", **format})
    encoding = format.get("encoding", "utf-8")
    assert answer(feedport, content.encode(encoding)) == expected.encode(encoding)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (
            fixed(column("cell", "note"), column("cell", "points"), column("cell", "note", length=8)),
            "  José  5José    \n",
        ),
        (fixed(column("cell", "note", length=4, cut=True), column("cell", "points", length=4, pad="0")), "José0005\n"),
        (delimited(column("cell", "note"), column("input"), format="delimited"), "José,1001,5,José\n"),
    ],
)
def test_a_cell_keeps_its_padding_only_in_a_place_like_its_own(feedport, response, expected):
    apply_with(feedport, PLACED, response, format={"type": "fixed"})
    assert answer(feedport, "1001  5  José\n").decode() == expected


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (fixed(column("cell", "member", length=3)), "is 3 long, and its values take up to 4"),
        (fixed(column("input", length=12)), "is 12 long, and its values take up to 13"),
        ({"unit": "bytes"}, "may take more bytes than the record that came"),
    ],
)
def test_a_column_that_is_narrower_than_what_it_echoes_is_refused(blank, response, said):
    fields = (field | {"target": None} for field in PLACED)
    assert said in blank.try_apply(template(*fields, type="fixed") | {"response": response}).err


def test_a_mapped_code_that_is_too_long_for_its_column_is_refused(feedport):
    apply_with(feedport, PLACED, {}, format={"type": "fixed"})
    integration = {"kind": "integration", "name": "t", "template": "t", "error_mapping": {"NF": {"code": "404"}}}
    assert 'is 2 long, too short for "404"' in feedport.try_apply(integration).err


def workbook():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["member", "points"])
        sheet.write_row(1, 0, [1001, 5])
    return data.getvalue()


@pytest.mark.parametrize(
    ("type", "name", "content", "answered_as"),
    [
        ("excel", "a.v2.xlsx", workbook(), "a.v2.csv"),
        ("json", "a.JSON", json.dumps([{"member": "1001", "points": 5}]), "a.csv"),
        ("jsonl", "a.20260131", json.dumps({"member": "1001", "points": 5}), "a.20260131.csv"),
        ("xml", "a.xml", "<r><row><member>1001</member><points>5</points></row></r>", "a.csv"),
    ],
    ids=["excel", "json", "jsonl", "xml"],
)
def test_a_workbook_json_and_xml_are_answered_in_csv(feedport, tmp_path, type, name, content, answered_as):
    apply_purchases(feedport, type=type)
    result = feedport("run", "t", feedport.write(content, name), "--response", tmp_path)
    assert result.status == 0, result.err
    assert (tmp_path / answered_as).read_text() == 'member,points,success,errorCode,errorMessage\n"1001","5",Y,,\n'


def test_values_of_the_inputs_header_footer_and_name(feedport):
    head = [{"name": "tag"}, {"name": "batch", "type": "integer"}, {"name": "day", "type": "date"}]
    kinds = [
        {"name": "head", "role": "header", "match": {"text": "H"}, "fields": head},
        {"name": "foot", "role": "footer", "match": {"text": "T"}, "fields": [{"name": "tag"}, {"name": "by"}]},
    ]
    header = [
        column("file", "head.batch", length=4),
        column("file", "head.day", length=6, date_format="ddMMyy"),
        column("file", "foot.by", length=5),
    ]
    response = fixed(
        column("file", "filename.shop", length=3),
        formula("${head.batch:plus(${points})}", length=2),
        constant("|"),
        header_records=records(header),
    )
    fields = [{"name": "member", "target": "loyaltyId"}, {"name": "points", "target": "value", "type": "integer"}]
    apply_with(feedport, fields, response, format={"header": "none"}, records=kinds, file_name=r"(?P<shop>\w+)\.csv")

    assert answer(feedport, "H,7,2026-01-31\n1001,5\nT,till\n", name="ab.csv") == b"0007310126till \nab 12|\n"
