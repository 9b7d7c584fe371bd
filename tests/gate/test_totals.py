from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from feedport.formats import kinds
from tests.gate.support import INTEGRATION, TEMPLATE, check, integration, lines, record, send, template, whole


@pytest.fixture
def shop(feedport):
    feedport.apply(template(), integration())
    return feedport


def with_total(total, *, amount=None, **field):
    """Rows of a code and an amount, and a footer with one total."""
    fields = [{"name": "code"}, {"name": "amount", "type": "number", **(amount or {})}]
    stated = [{"name": "tag"}, {"name": "figure", "type": "number", "total": total, **field}]
    footer = {"name": "trailer", "role": "footer", "match": {"text": "T"}, "fields": stated}
    return {"kind": "template", "name": "shop", "format": {"header": "none"}, "fields": fields, "records": [footer]}


def test_the_manuals_example_posts_its_file(feedport, tmp_path):
    feedport.apply(TEMPLATE, INTEGRATION)
    (answers := tmp_path / "answers").mkdir()

    result = feedport("run", "shop", feedport.write(whole(41), "shop_20260131.csv"), "--response", answers)

    assert result.status == 0, result.err
    assert feedport.balances()["1001"] == 300
    assert [path.name for path in answers.iterdir()] == ["answer_20260131_41.csv"]
    feedport.assert_sound()


def test_c12_a_wrong_count_posts_nothing_and_the_partner_gets_both_figures(shop):
    result = send(shop, whole(points=[1] * 999, rows=1000))

    assert (result.status, result.report["status"]) == (1, "refused")
    assert "line 1003, field rows: the footer says 1000, but the file's count of rows is 999" in result.response
    assert shop.balances()["1001"] == 0


def test_k31_a_footer_in_the_shape_of_a_row_is_checked_and_never_posted(shop):
    result = send(shop, whole())

    assert (result.report["rows"], result.report["posted"]) == (2, 2)
    assert len(result.response.splitlines()) == 2


def test_k31_a_file_without_its_footer_is_refused(shop):
    result = send(shop, whole().rpartition("T,")[0])

    assert result.report["status"] == "refused"
    assert "no footer (trailer); it may have been cut short" in result.err


def test_a_wrong_batch_is_named_by_its_line(shop):
    result = check(shop, lines("H,1", "B,1001", "D,a,1", "C,1", "B,1002", "D,b,2", "C,2", "T,2,3"))

    assert result.status == 1
    assert "line 7, field rows: the batch footer says 2, but the batch's count of rows is 1" in result.err


def test_rows_that_are_rejected_count_as_the_partner_wrote_them(shop):
    result = send(shop, lines("H,1", "B,1001", "D,,7", "D,b,2", "C,2", "T,2,9"))

    assert (result.report["posted"], result.report["rejected"]) == (1, 1)


def test_a_value_that_cannot_be_read_is_named_beside_the_sum(shop):
    result = check(shop, lines("H,1", "B,1001", "D,a,7", "D,b,2O", "C,2", "T,2,27"))

    assert "says 27, but the file's sum of points is 7, without" in result.err
    assert "line 4, which cannot be read" in result.err


@pytest.mark.parametrize(
    ("total", "rows", "right", "wrong"),
    [
        ({"sum": "amount"}, ["A,8.20", "A,0.1", "A,0.2"], "8.50", "8.49"),
        ({"sum": "amount"}, ["A,5", "A,-7"], "-2", "2"),
        ({"sum": "amount"}, [], "0", "1"),
        ({"sum": "amount", "when": "${code:equals('C')}"}, ["C,5", "D,7", "C,1"], "6", "13"),
        ({"count": ["body"], "when": "${amount:gt(1)}"}, ["C,5", "D,7", "C,1"], "2", "3"),
        ({"count": ["all"]}, ["C,5"], "2", "1"),
        ({"sum": "code"}, ["0004000123412341234567,1", "3,1"], None, "1"),
        ({"sum": "code", "truncate": True, "digits": 4}, ["0004000123412341234567,1", "3,1"], "4570", "4567"),
        ({"sum": "amount", "truncate": True, "digits": 10}, ["A,23138010"] * 1250, "8922512500", "28922512500"),
        ({"sum": "code", "truncate": True, "digits": 4}, ["9" * 30 + ",1"] * 1000, "9000", "9999"),
        ({"sum": "amount"}, ["A,1"], "1", ""),
    ],
)
def test_k29_k30_each_kind_of_total(blank, total, rows, right, wrong):
    blank.apply(with_total(total))

    assert right is None or check(blank, lines(*rows, f"T,{right}")).status == 0
    assert "the footer says" in check(blank, lines(*rows, f"T,{wrong}")).err


def test_text_that_is_not_digits_is_named_beside_its_sum(blank):
    blank.apply(with_total({"sum": "code"}))

    assert "line 2, which cannot be read" in check(blank, lines("1,1", "1.50,1", "T,2.50")).err


def test_a_truncated_sum_counts_its_decimals_among_its_digits_as_a_response_does(blank):
    document = with_total({"sum": "amount", "truncate": True, "digits": 4})
    document["records"][0]["fields"][-1]["decimals"] = 2
    blank.apply(document)

    assert check(blank, lines("A,123.45", "T,23.45")).status == 0


def test_the_sum_of_a_sensitive_field_is_not_shown(blank):
    blank.apply(with_total({"sum": "amount"}, amount={"sensitive": True}))

    result = check(blank, lines("A,4111222233334444", "T,4111222233334445"))

    assert "says ****4445, but the file's sum of amount is ****4444" in result.err


def test_a_total_is_of_values_before_their_defaults_and_filters(blank):
    blank.apply(with_total({"sum": "amount"}, amount={"default": "100"}) | {"filter": "${code:equals('A')}"})

    result = check(blank, lines("A,", "A,1", "B,2", "T,3"))

    assert (result.status, len(result.lines)) == (0, 2)
    assert "1 of 3 rows are set aside by a filter" in result.err


def test_details_are_counted_and_added_up_but_not_answered(feedport):
    document = template()
    fields = [{"name": "tag"}, {"name": "fee", "type": "integer"}]
    document["records"].append({"name": "fee", "role": "detail", "match": {"text": "F"}, "fields": fields})
    record(document, "control")["fields"][1]["total"] = {"count": ["body", "fee"]}
    record(document, "trailer")["fields"][2]["total"] = {"sum": "fee.fee"}
    feedport.apply(document, integration())

    result = send(feedport, lines("H,1", "B,1001", "D,a,1", "F,20", "F,3", "C,3", "T,1,23"))

    assert (result.report["rows"], result.report["posted"]) == (1, 1)


def test_with_no_batch_headers_a_batch_is_the_rows_since_the_last_footer(blank):
    document = with_total({"sum": "amount"})
    document["records"][0]["role"] = "batch_footer"
    blank.apply(document)

    assert check(blank, lines("A,1", "A,2", "T,3", "A,4", "T,4")).status == 0
    assert "says 7, but the batch's sum of amount is 4" in check(blank, lines("A,1", "A,2", "T,3", "A,4", "T,7")).err


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.integers(1, 99), min_size=1, max_size=4), min_size=1, max_size=5), st.data())
def test_batches_are_told_apart_wherever_the_file_is_cut_into_blocks(shop, batches, data):
    wrong = data.draw(st.none() | st.integers(0, len(batches) - 1))
    text = ["H,1"]
    for n, points in enumerate(batches):
        text += [f"B,{n}", *(f"D,r,{value}" for value in points), f"C,{len(points) + (n == wrong)}"]
    text.append(f"T,{sum(map(len, batches))},{sum(map(sum, batches))}")

    with mock.patch.object(kinds, "MOST_ROWS_PER_BLOCK", data.draw(st.integers(1, 6))):
        result = check(shop, lines(*text))

    assert [(row["member"], row["points"]) for row in result.lines] == [
        (str(n), value) for n, points in enumerate(batches) for value in points
    ]
    assert (result.status, result.err.count(" says ")) == ((0, 0) if wrong is None else (1, 1))
