"""Making members of unknown loyalty IDs."""

from unittest import mock

import pytest

from feedport.ledger.directory import Directory
from tests.activity.support import partner, sales
from tests.crashes.driver import AFTER_A_BATCH
from tests.crashes.test_at_once import codes, start
from tests.posting.support import MILES, sql

ON = {"auto_enrol": True}
STORY = {
    "A,spender,-5": "IB Insufficient Balance",
    "B,new,10": "Y",
    "C,new,-4": "Y",
    "D,new,-7": "IB Insufficient Balance",
    "B,other,10": "RC Reference Conflict",
    "E,new,1,B": "Y",
    "F,refunder,1,B": "BR Original Differs",
    "G,new,3,,77": "Y",
    "H,,2,,77,CARD-1001": "Y",
    "I,lost,1,,9": "NF Scheme Not Found",
    "J,carded,1,,,CARD-9": "NF Wallet Not Found",
    "K,mixed,1,,,CARD-1001": "BR Identifiers Disagree",
    f"L,{'9' * 256},1": "BR Invalid Loyalty ID",
    "M,a\tb,1": "BR Invalid Loyalty ID",
    "C,new,-4,": "DR Duplicate Reference",
}


@pytest.mark.parametrize("batch_rows", [None, 1])
def test_only_rows_that_post_enrol_members_and_open_accounts(feedport, batch_rows):
    feedport.apply(MILES)
    send = sales(feedport, parameters=ON, batch_rows=batch_rows)
    assert send(*STORY, dry_run=True) == send(*STORY) == list(STORY.values())
    assert sql(feedport, "SELECT id, loyalty_id FROM members WHERE id > 3") == [(4, "new")]
    assert (feedport.balances()["new"], feedport.balances("77")) == (5, {"1001": 2, "new": 3})
    assert send.run("B,new,10", "G,new,3,,77").codes == ["DR", "DR"]
    assert sales(feedport, "plain")("N,new,1,,77", "O,newer,1") == ["Y", "NF Wallet Not Found"]
    feedport.assert_sound()


def test_a_partner_enrols_only_within_its_grant(feedport):
    feedport.apply(MILES, partner(schemes=["4321", "77"]))
    send, rows = sales(feedport, partner="shop", parameters=ON), ("A,new,1", "B,1001,1,,77", "C,1001,1")
    assert send.run(*rows).codes == ["NP", "NP", "Y"]
    feedport.apply(partner(processes=["activity", "enrolment"]))
    assert send.run(*rows).codes == ["Y", "NP", "DR"]


def test_a_runs_own_newcomers_do_not_make_it_load_the_members_again(feedport):
    send = sales(feedport, parameters=ON, batch_rows=1)
    with mock.patch.object(Directory, "renewed", side_effect=AssertionError):
        assert send("A,a,1", "B,b,1", "C,a,1", "D,c,1") == ["Y"] * 4


def test_members_that_another_run_enrols_meanwhile_are_found(feedport):
    send = sales(feedport, parameters=ON, batch_rows=1)
    path = send.file("A,a,1", "B,b,2", "C,,4,,,CARD-b", "D,c,8")
    with start(feedport, path, "sales", halt_at=AFTER_A_BATCH) as slow:
        slow.advance()
        feedport.enrol("b")
        slow.finish()
    assert codes(path) == ["Y"] * 4
    assert [feedport.balances()[member] for member in "abc"] == [1, 6, 8]
