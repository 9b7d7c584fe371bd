"""Segments, preferences and loyalty IDs, and what holds for every member process."""

import pytest

from tests.harness import row
from tests.members.support import Feed, member, rows_of

ROWS = {
    "enrolment": ("loyaltyId,city", "Here"),
    "profile_update": ("loyaltyId,city", "Here"),
    "segments": ("loyaltyId,segment", "gold"),
    "preferences": ("loyaltyId,name,value", "post,no"),
    "loyalty_id": ("loyaltyId,newLoyaltyId", "1002"),
    "reference_data": ("kind,code", "1"),
}


@pytest.mark.parametrize("batch_rows", [None, 1])
def test_segments_are_added_and_removed_in_file_order(feedport, batch_rows):
    assign = Feed(feedport, "segments", "loyaltyId,segment,action", batch_rows=batch_rows).applied()
    lines = "1001,a", "1001,a,REMOVE", "1001,a", "1001,b,Add", "1001,b,remove", "1002,c,remove", "1001,d,drop", "9,a"
    assert assign(*lines) == "Y Y Y Y Y Y BR NF"
    assert (member(feedport, "1001")["segments"], member(feedport, "1002")["segments"]) == (["a"], [])
    assert assign("1001,a,remove") == "Y"
    assert member(feedport, "1001")["segments"] == []


def test_a_preference_is_added_and_never_updated(feedport):
    add = Feed(feedport, "preferences", "loyaltyId,name,value").applied()
    flag = Feed(feedport, "preferences", add.columns, name="flags", fields={"value": {"type": "boolean"}}).applied()
    assert add("1001,post,no", "1001,post,yes", "1001,post,no", "1002,post,yes", "1001,mail,") == "Y RC DR Y BR"
    assert add("1001,post,never", ["1001", "note", 'two\n"lines"'], ["1001", "note", 'two\n"lines"']) == "RC Y DR"
    assert flag("1001,beta,YES") == "Y"
    assert member(feedport, "1001")["preferences"] == {"beta": "true", "note": 'two\n"lines"', "post": "no"}


@pytest.mark.parametrize("batch_rows", [None, 1])
def test_an_added_id_names_its_member_everywhere_and_clashes_with_none(feedport, batch_rows):
    add = Feed(feedport, "loyalty_id", "loyaltyId,newLoyaltyId,name,primary", batch_rows=batch_rows).applied()
    lines = "A,B", "1001,A,App,yes", "A,C,,yes", "1002,A", "1002,1003", "1002,CARD-1003", "1002,CARD-1002", "1002,1002"
    assert add(*lines, dry_run=True) == add(*lines) == "NF Y Y DM DM DM Y DM"
    assert member(feedport, "C")["ids"] == [
        {"id": "1001", "name": None, "primary": False},
        {"id": "A", "name": "App", "primary": False},
        {"id": "C", "name": None, "primary": True},
    ]
    named = row("A", 1), row(None, 2, identityValue="C"), row("C", 4, identityValue="CARD-1001")
    assert feedport.post(*named).codes == ["Y", "Y", "Y"]
    assert feedport.balances()["1001"] == 7
    assert feedport.run("members", feedport.write("walletId,identityValue\nA,\nnew,C\n")).codes == ["DM", "DM"]
    feedport.assert_sound()


def test_a_row_outside_the_grant_is_answered_alike_for_a_member_and_a_stranger(feedport):
    feeds = [Feed(feedport, process, columns, partner="bank") for process, (columns, _) in ROWS.items()]
    feedport.apply({"kind": "partner", "name": "bank"}, *(document for one in feeds for document in one.documents))
    for one, (_, rest) in zip(feeds, ROWS.values(), strict=True):
        answers = rows_of(one.run(f"1001,{rest}", f"9,{rest}"))
        assert [(answer["errorCode"], answer["errorMessage"]) for answer in answers] == [("NP", "Not Permitted")] * 2


def test_a_member_is_shown_as_a_table(feedport):
    columns = "loyaltyId,enrolDate,address"
    assert Feed(feedport, "profile_update", columns).applied()(["1001", "2020-01-31", "Line 1\nLine \x1b2"]) == "Y"
    assert feedport("members", "show", "CARD-1001").out.splitlines() == [
        "member      1001",
        "status      active",
        "address     Line 1 / Line \ufffd2",
        "enrolDate   2020-01-31",
        "memberType  Individual",
        "ID          1001 (primary)",
        "identity    CARD-1001",
        "balance     0 in scheme 4321",
    ]
    result = feedport("members", "show", "9")
    assert (result.status, result.err) == (2, "member 9: there is no such member. Give a loyalty ID or an identity.\n")
