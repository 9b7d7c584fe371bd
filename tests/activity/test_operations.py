"""Which way points move, and what is stored with them."""

import re
from decimal import Decimal

import pytest

from tests.activity.support import SCHEME, Feed, field, partner
from tests.harness import ROOT, row, yaml_in
from tests.posting.support import feed, joiners, journal

INVALID = "BR Invalid Operation"


def worded(feedport, target, **settings):
    """Takes `word,points,original`, for member 1001."""
    fields = [field("word", target=target), field("points"), field("original"), field("member", default="1001"), SCHEME]
    return Feed(feedport, "worded", "activity", fields, **settings)


def moved(feedport):
    return journal(feedport, "entries")["points"].to_list()


def test_the_operation_says_which_way_points_move(feedport):
    rows = ["accrual,100", "EARN,1", "Redemption,30", "burn,-2", "adjustment,4", "adjustment,-5", ",-6"]
    assert worded(feedport, "operation")(*rows) == ["Y"] * 7
    assert moved(feedport) == [100, 1, -30, -2, 4, -5, -6]


def test_an_operation_that_is_unknown_missing_or_at_odds_with_its_row_is_rejected(feedport):
    rows = ["D,5", ",5", "accrual,-5", "refund,5", "accrual,5,S1", "redemption,,S1", "adjustment,5,S1"]
    assert worded(feedport, "operation")(*rows) == ["BR Invalid word", *[INVALID] * 6]


def test_the_type_redemption_never_adds_points(feedport):
    taken = ["purchase,100", "redemption,30", "REDEEM,1", "redemption,-2", "accrual,-3", "DEBIT,-4", "Auburn fair,5"]
    doubtful = ["DEBIT,5", "refund,5", "Points redeemed,5", "POINTS_REDEMPTION,5", "sale_return,5", "Deduction,5"]
    doubtful += ["withdrawal,5", "Clawback,5", "points forfeited,5"]
    assert worded(feedport, "type")(*taken, *doubtful) == ["Y"] * 7 + [INVALID] * 9
    assert moved(feedport) == [100, -30, -1, -2, -3, -4, 5]
    assert journal(feedport, "entries")["type"][2] == "REDEEM"


def test_in_the_points_file_the_sign_alone_decides(feedport):
    assert feedport.post(*(row(walletTransactionType=word) for word in ("DEBIT", "REDEMPTION"))).codes == ["Y", "Y"]
    assert feedport.balances()["1001"] == 20


@pytest.mark.parametrize("target", ["operation", "type"])
def test_a_redemption_needs_the_right_to_debit(feedport, target):
    feedport.apply(partner())
    assert worded(feedport, target, partner="shop")("accrual,9", "redemption,5") == ["Y", "NP Not Permitted"]


def test_apply_refuses_settings_that_would_be_ignored(feedport):
    sale = [field("points"), SCHEME, field("identity")]
    for documents, words in [
        (feed("f", "activity", sale, parameters={"match_fields": [["email"]]}), "parameter match_fields"),
        (feed("f", "activity", sale, parameters={"auto_enrol": True}), "target loyaltyId"),
        (feed("f", "activity", [*sale, field("type"), field("typeLabel")]), "same column"),
        (joiners(parameters={"auto_enrol": True}), "parameter auto_enrol"),
    ]:
        assert words in feedport.try_apply(*documents).err


def test_the_manuals_sales_post_with_their_line_items(feedport):
    feedport.post(row())
    assert feedport("apply", feedport.write(yaml_in("activity.md"), "shop.yaml")).status == 0
    (sample,) = re.findall(r"```csv\n(.*?)```", (ROOT / "docs/activity.md").read_text(), re.DOTALL)

    assert feedport.run("sales", feedport.write(sample)).codes == ["Y"] * 4

    assert feedport.balances()["2001"] == 60
    sale, redemption = journal(feedport, "entries")[1:3].to_dicts()
    assert (sale["amount"], sale["currency"], redemption["line_items"]) == (Decimal("10.5"), "EUR", None)
    assert [tuple(item.values()) for item in sale["line_items"]] == [("TEA", 2, 7), ("CUP", 1, Decimal("3.5"))]
    feedport.assert_sound()
