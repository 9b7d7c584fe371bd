"""A refund reverses up to its original's amount, once."""

import io

import polars as pl
import pytest

from feedport.engine import verify
from tests.activity.support import SCHEME, Feed, field, partner, sales
from tests.crashes.driver import AFTER_A_BATCH, kill_at
from tests.crashes.test_at_once import codes, start
from tests.harness import row
from tests.posting.support import MILES, join, joiners, journal, rejections, reprocess, sql

DONE, UNKNOWN, REPEAT = "BR Already Refunded", "NF Original Not Found", "DR Duplicate Reference"
STORY = {
    "F0,1001,5,S1": UNKNOWN,
    "S1,1001,100": "Y",
    "S2,1001,-60": "Y",
    "F1,1001,30,S1": "Y",
    "F2,1001,71,S1": "BR Refund Too Large",
    "F3,,,S1": "IB Insufficient Balance",
    "F4,,,S2": "Y",
    "F5,1002,,S1": "BR Original Differs",
    "F6,,-20,S1": "Y",
    "F7,,,S1,,CARD-1001": "Y",
    "F8,1001,1,S1": DONE,
    "F9,1001,1,F1": "BR Refund Of A Refund",
    "F7,,,S1": REPEAT,
    "F1,,,S1": "RC Reference Conflict",
}


@pytest.mark.parametrize("batch_rows", [None, 1])
def test_c25_refunds_reverse_up_to_the_original_at_any_batch_size(feedport, batch_rows):
    send = sales(feedport, batch_rows=batch_rows)
    assert send(*STORY, dry_run=True) == send(*STORY) == list(STORY.values())
    links = journal(feedport, "entries").select("points", "original_line", "unrefunded").rows()
    assert links == [(100, None, None), (-60, None, None), (-30, 3, 70), (60, 4, 0), (-20, 3, 50), (-50, 3, 0)]
    assert feedport.balances()["1001"] == 0
    feedport.assert_sound()


def test_a_resumed_run_gives_the_same_answers(feedport):
    path = sales(feedport, batch_rows=3).file(*STORY)
    kill_at(AFTER_A_BATCH, feedport, "run", "sales", path, count=2)
    assert feedport.run("sales", path).codes == [answer.split()[0] for answer in STORY.values()]


def test_a_refund_is_judged_by_what_other_runs_have_committed_since_its_gate(feedport):
    send = sales(feedport, batch_rows=1)
    send("S1,1001,100", "S0,1001,500")
    path = send.file("F1,,10,S1", "F2,,50,S1", "F3,,10,S1", "F4,,,S1", "F5,,3,S2", "F6,,,S2")
    with start(feedport, path, "sales", halt_at=AFTER_A_BATCH) as slow:
        slow.advance()
        assert send("G1,,45,S1", "S2,1002,7") == ["Y", "Y"]
        slow.finish()
    assert codes(path) == ["Y", "BR", "Y", "Y", "Y", "Y"]
    assert feedport.balances() == {"1001": 500, "1002": 0, "1003": 0}


def test_an_original_of_the_points_file_is_found_without_its_notes(feedport):
    feedport.post(row(points=50, reference="S1"))
    sql(feedport, "DELETE FROM segments WHERE kind = 'notes'")
    send = sales(feedport)
    result = send.run("F1,,20,S1", "F2,,31,S1")
    assert result.codes == ["Y", "BR"]
    assert '"S1" has only 30 points left' in rejections(feedport, result)[0]["reason"]
    assert send("F1,,20,S1", "F1,,20,S2", "S1,,50,S1") == [REPEAT, *["RC Reference Conflict"] * 2]


def test_a_refund_that_came_early_posts_once_when_its_file_is_reprocessed(feedport):
    send = sales(feedport)
    early = send.run("F1,,4,S1", "S1,1001,10", "F2,,4,S1")
    assert reprocess(feedport, early.report["run"]).codes == ["Y"] * 3
    assert feedport.balances()["1001"] == 2


def test_only_the_partners_own_postings_count_and_its_own_namespace_comes_first(feedport):
    feedport.apply(partner())
    own, web, app = (sales(feedport, name, namespace=name) for name in ("own", "web", "app"))
    own("A,1001,1")
    web("A,1001,20", "B,1001,300", "C,1002,5")
    app("B,1001,4000", "C,1003,6")
    assert sales(feedport, "theirs", partner="shop")("F1,,,A") == [UNKNOWN]
    ambiguous = "BR Original Ambiguous"
    assert own("F1,,,A", "F2,,,A", "F3,,,B", "F4,,,C", "F5,1003,,C") == ["Y", DONE, ambiguous, ambiguous, "Y"]
    assert feedport.balances() == {"1001": 4320, "1002": 5, "1003": 0}


def test_a_refund_may_come_under_its_originals_reference(feedport):
    fields = [field("reference"), field("operation", unique_key=True), *map(field, ("member", "points", "original"))]
    send = Feed(feedport, "sales", "activity", [*fields, SCHEME])
    assert send("S1,accrual,1001,9", "S1,refund,,4,S1", "S2,refund,,,S1") == ["Y"] * 3
    assert feedport.balances()["1001"] == 0


def test_a_refund_needs_no_right_to_debit_but_stays_within_the_rest_of_the_grant(feedport):
    feedport.apply(MILES, *joiners(), partner(schemes=["4321", "77"]))
    join(feedport, "1001,,77")
    fields = [*map(field, ("reference", "member", "points", "original")), field("schemeId")]
    send = Feed(feedport, "sales", "activity", fields, partner="shop")
    send("S1,1001,100,,4321", "S2,1001,5,,77")
    feedport.apply(partner(max_points=60))
    assert send.run("F1,,,S1", "F2,,-60,S1", "F3,,,S1", "F4,,,S2").codes == ["NP", "Y", "Y", "NP"]


def test_a_scheme_with_an_overdraft_takes_back_spent_points(feedport):
    feedport.apply(MILES, *joiners())
    join(feedport, "1001,,77")
    assert sales(feedport)("S1,1001,9,,77", "S2,1001,-9,,77", "F1,,,S1,77") == ["Y"] * 3
    assert feedport.balances("77") == {"1001": -9}


def test_nothing_is_refunded_of_a_backed_out_file_or_to_an_inactive_member(feedport):
    send = sales(feedport)
    send("S1,1001,9", name="wrong.csv")
    send("S2,1002,9")
    sql(feedport, "UPDATE feed_files SET backed_out_at = received_at WHERE name = 'wrong.csv'")
    sql(feedport, "UPDATE members SET active = 0 WHERE loyalty_id = '1002'")
    assert send.run("F1,,,S1", "F2,,,S2", "F3,1002,,S2").codes == ["BO", "WI", "WI"]


@pytest.mark.parametrize(
    "damage", [{"points": -7}, {"points": 1}, {"member": 2}, {"original_line": 3}, {"original_file": 99}], ids=str
)
def test_verify_finds_a_refund_that_does_not_fit_its_original(feedport, monkeypatch, damage):
    send = sales(feedport)
    send("S1,1001,10", "F1,,4,S1")
    send("F2,,6,S1")
    last = "id = (SELECT max(id) FROM segments WHERE kind = 'entries')"
    changed, data = {name: pl.lit(value, pl.Int64) for name, value in damage.items()}, io.BytesIO()
    journal(feedport, "entries").tail(1).with_columns(**changed).write_parquet(data)
    sql(feedport, f"UPDATE segments SET data = ? WHERE {last}", data.getvalue())
    monkeypatch.setattr(verify.Verifier, "_damaged_segments", lambda _: [])
    result = feedport("verify")
    assert result.status == 1
    assert "do not fit its entry" in result.out
