"""Header and footer records."""

from datetime import UTC, datetime
from unittest import mock

import pytest

from feedport.core import spill
from feedport.engine.posting import Poster
from tests.reading.support import apply_purchases
from tests.responses.support import AMOUNT, answer, column, constant, delimited, fixed, records, respond

FILE = "member,points,amount\n1001,1,0.1\n9,20,0.2\n1002,300,-1\n1001,x,4.05\n1003,5000,\n"
KINDS = ("all", "successes", "failures", "written")
TOTALS = [
    [*(column("count", rows=rows) for rows in KINDS), column("records")],
    *([column("sum", field, rows=rows) for rows in KINDS] for field in ("points", "amount")),
]


def lines(response):
    return response.decode().splitlines()


@pytest.mark.parametrize("batch_rows", [None, 2])
def test_totals_are_the_same_in_a_header_and_a_footer(feedport, batch_rows):
    layout = delimited(
        column("line"),
        header_records=records(*TOTALS),
        footer_records=records(*TOTALS),
        column_names=True,
        rows="failures",
    )
    totals = ["5,3,2,2,8", "5321,5301,20,20", "3.35,-0.9,4.25,4.25"]
    response = respond(feedport, layout, FILE, AMOUNT, integration={"batch_rows": batch_rows})
    assert lines(response) == [*totals, "line", "3", "5", *totals]


def test_a_code_that_is_mapped_to_success_counts_as_one(feedport):
    layout = delimited(column("status"), footer_records=records(*TOTALS[:2]))
    response = respond(feedport, layout, FILE, AMOUNT, integration={"error_mapping": {"NF": {"success": True}}})
    assert lines(response) == [*"YYYNY", "5,4,1,5,7", "5321,5321,0,5321"]


def test_a_file_with_no_rows_has_totals_of_zero(feedport):
    layout = delimited(column("status"), header_records=records(*TOTALS))
    assert lines(respond(feedport, layout, "member,points,amount\n", AMOUNT)) == ["0,0,0,0,3", "0,0,0,0", "0,0,0,0"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp037"])
def test_a_header_with_totals_comes_first_in_any_encoding(feedport, encoding):
    layout = fixed(constant("é"), header_records=records([column("count", length=2)]), encoding=encoding)
    assert respond(feedport, layout, FILE, AMOUNT) == ("05\n" + "é\n" * 5).encode(encoding)


def test_sums_are_exact_past_any_float_or_64_bits(feedport):
    rows = "9,9223372036854775807,999999999999999999.0000000001\n" * 3
    layout = delimited(constant(""), footer_records=records([column("sum", "points"), column("sum", "amount")]))
    response = respond(feedport, layout, "member,points,amount\n" + rows, AMOUNT)
    assert lines(response)[-1] == "27670116110564327421,2999999999999999997.0000000003"


def test_a_hash_total_keeps_its_rightmost_digits_and_any_other_is_starred(feedport):
    sums = [
        column("sum", "member", length=10, truncate=True),
        column("sum", "member", length=10, truncate=True, digits=4),
        column("sum", "member", length=10),
        column("sum", "amount", length=5, truncate=True, implied_decimals=2, sign="trailing"),
    ]
    content = "member,points,amount\n28922512000,1,-1000.01\n500,1,-234.5\nABC,1,\n"
    response = respond(feedport, fixed(constant("D"), footer_records=records(*([s] for s in sums))), content, AMOUNT)
    assert lines(response)[3:] == ["8922512500", "0000002500", "**********", "3451-"]


@pytest.mark.parametrize(
    ("source", "expected"), [("cell", ["1.5", "", "1.5,850"]), ("value", ["150", "700", "850,850"])]
)
def test_a_sum_adds_what_the_body_writes(feedport, source, expected):
    sums = records([column("sum", "amount"), column("sum", "amount", of="value")])
    layout = delimited(column(source, "amount"), footer_records=sums)
    amount = AMOUNT | {"transform": {"type": "arithmetic", "formula": "amount * 100"}, "default": "700"}
    assert lines(respond(feedport, layout, "member,points,amount\n1001,1,1.5\n1001,1,\n", amount)) == expected


def test_a_header_names_the_file_and_the_run(feedport):
    header = [column("file_name"), column("run_id", length=3), column("run_date", date_format="yyyyMMdd")]
    apply_purchases(feedport, AMOUNT, response=delimited(column("file_name"), header_records=records(header)))
    before = f"{datetime.now(UTC):%Y%m%d}"

    first, second = lines(answer(feedport, FILE, name="a,b.csv"))[:2]

    assert first in {f'"a,b.csv",002,{day}' for day in (before, f"{datetime.now(UTC):%Y%m%d}")}
    assert second == '"a,b.csv"'


def test_a_resumed_run_has_the_totals_and_ids_of_one_that_never_stopped(feedport, monkeypatch):
    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    layout = delimited(column("result_id"), header_records=records(*TOTALS))
    apply_purchases(feedport, AMOUNT, response=layout, integration={"batch_rows": 2})
    post = Poster.post

    def post_until_the_disk_fails(poster, ready, answer):
        if ready.batch.number == 2:
            raise OSError("the disk failed")
        post(poster, ready, answer)

    with mock.patch.object(Poster, "post", post_until_the_disk_fails):
        assert feedport.run("t", feedport.write(FILE, "a.csv")).report["posted"] == 2

    assert lines(answer(feedport, FILE, name="a.csv")) == [
        *("5,3,2,5,8", "5321,5301,20,5321", "3.35,-0.9,4.25,3.35"),
        *("2-2", "", "2-4", "", "2-6"),
    ]
