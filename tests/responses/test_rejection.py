"""The answer to a file that is refused as a whole."""

import csv

import pytest

from tests.reading.support import apply_purchases
from tests.responses.support import answer, apply_with, column, constant, fixed, formula, records

FIELDS = [{"name": "member", "target": "loyaltyId"}, {"name": "points", "target": "value", "type": "integer"}]
COUNT = {"name": "rows", "type": "integer", "total": {"count": ["body"]}}
KINDS = [
    {"name": "head", "role": "header", "match": {"text": "H"}, "fields": [{"name": "tag"}, {"name": "batch"}]},
    {"name": "foot", "role": "footer", "match": {"text": "T"}, "fields": [{"name": "tag"}, COUNT]},
]
ONE_SHORT = "H,B7\n" + "1001,5\n" * 999 + "T,1000\n"


def rejected(feedport, response, content=ONE_SHORT):
    apply_with(feedport, FIELDS, response, format={"header": "none"}, records=KINDS)
    text = answer(feedport, content, name="a.csv", status=1).decode(response.get("encoding", "utf-8"))
    assert feedport.balances()["1001"] == 0
    return text


def reason_of(feedport):
    return feedport("runs", "list", "--json", "--limit=1").report["error"]


def test_a_footer_that_is_wrong_is_answered_with_both_figures(feedport):
    ((status, code, name, reason),) = csv.reader(rejected(feedport, {}).splitlines())

    assert (status, code, name, reason) == ("REJECTED", "FR", "a.csv", reason_of(feedport))
    assert "999" in reason
    assert "1000" in reason.replace(",", "")


def test_it_has_a_row_of_names_if_the_response_has(feedport):
    apply_purchases(feedport)
    names, record = answer(feedport, b"\xff", name="a.csv", status=1).decode().splitlines()
    assert names == "status,code,file_name,reason"
    assert record.startswith('REJECTED,FR,"a.csv","a.csv, line 1: the text is not utf-8')


def test_a_fixed_width_one_has_the_name_and_then_the_whole_reason(feedport):
    text = rejected(feedport, fixed(column("status"), line_end="crlf"))
    assert text == f"REJECTED FR a.csv\r\nREJECTED FR {reason_of(feedport)}\r\n"


@pytest.mark.parametrize(("length", "taken"), [(60, 60), (10, 40)])
def test_with_no_line_ends_the_reason_runs_on_in_whole_records(feedport, length, taken):
    text = rejected(feedport, fixed(column("status", length=length), line_end="none", encoding="cp037"))

    name, *pieces = (text[start : start + taken] for start in range(0, len(text), taken))
    assert name == "REJECTED FR a.csv".ljust(taken)
    assert {(piece[:12], len(piece)) for piece in pieces} == {("REJECTED FR ", taken)}
    assert " ".join(piece[12:].rstrip() for piece in pieces) == reason_of(feedport)


@pytest.mark.parametrize(("content", "batch"), [(ONE_SHORT, "B7"), (b"\xff", "  ")], ids=["read", "unread"])
def test_a_template_lays_it_out_with_what_could_be_read(feedport, content, batch):
    own = records(
        [column("status"), column("file", "head.batch", length=2), formula("${response.code:toLower()}", length=2)],
        [constant("E"), column("reason", length=30)],
        [column("message", length=12), column("reason", length=5, cut=True)],
        [column("sum", "points", length=2), column("records", length=2)],
    )
    layout = fixed(column("status"), rejection={"status": "R", "records": own})

    first, *middle, short, last = rejected(feedport, layout, content).splitlines()

    assert (first, short, last) == (f"R{batch}fr", "File Refuseda.csv", f"00{len(middle) + 3:02}")
    assert " ".join(piece[1:].rstrip() for piece in middle) == reason_of(feedport)


def test_bad_xml_has_its_own_code(feedport):
    apply_purchases(feedport, type="xml")
    assert answer(feedport, "<r><row>", status=1).splitlines()[1].startswith(b"REJECTED,BX,")


def test_it_can_be_turned_off(feedport):
    apply_purchases(feedport, response={"rejection": {"send": False}})
    result = feedport.run("t", feedport.write(b"\xff"))
    assert (result.status, result.response) == (1, None)
