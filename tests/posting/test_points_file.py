"""The points file's error table, references and ways to name a member."""

import hashlib
from datetime import UTC, datetime

import pytest

from tests.harness import COLUMNS, HEADER, row
from tests.posting.support import MILES, answers, join, joiners, journal, pointers, points, sql


@pytest.fixture
def programme(feedport):
    """Adds a second scheme, an inactive member, a posted reference and one that was backed out."""
    feedport.apply(MILES, *joiners())
    join(feedport, "1002,,77", "off,,4321,inactive")
    feedport.post(row(reference="posted"))
    feedport.post(row("1003", reference="undone"), name="undone.csv")
    sql(feedport, "UPDATE feed_files SET backed_out_at = '2026-01-01 00:00:00.000000' WHERE name = 'undone.csv'")
    return feedport


def assert_answers(feedport, expected):
    rows = [line for line, _ in expected]
    assert list(zip(rows, answers(feedport.post(*rows)), strict=True)) == expected


def test_each_error_has_its_code_and_message(programme):
    before = programme.balances()
    expected = [
        ("1001,,10,4321", "BR Invalid Row"),
        (row() + ",extra", "BR Invalid Row"),
        (row(None), "BR Invalid walletId"),
        *((row(points=value), "BR Invalid pointsValue") for value in (None, "ten", 0, "1.5")),
        (row(schemeId=None), "BR Invalid schemeId"),
        (row(walletTransactionDate="2026-02-30"), "BR Invalid walletTransactionDate"),
        (row(walletTransactionMeta="{"), "BR Invalid walletTransactionMeta"),
        (row(accountTransactionMeta="[1]"), "BR Invalid accountTransactionMeta"),
        (row("9"), "NF Wallet Not Found"),
        (row(None, identityValue="CARD-9"), "NF Wallet Not Found"),
        (row(identityValue="CARD-9"), "NF Wallet Not Found"),
        (row(schemeId="9"), "NF Scheme Not Found"),
        (row(schemeId=None, schemeReference="NONE"), "NF Scheme Not Found"),
        (row(identityValue="CARD-1002"), "BR Identifiers Disagree"),
        (row(schemeReference="MILES"), "BR Identifiers Disagree"),
        (row(schemeId="77"), "NF Account Not Found"),
        (row(reference="posted"), "DR Duplicate Reference"),
        (row("1002", reference="posted"), "RC Reference Conflict"),
        (row(points=11, reference="posted"), "RC Reference Conflict"),
        (row("1003", reference="undone"), "BO Backed Out"),
        (row("off"), "WI Wallet Not Active"),
        (row(points=-11), "IB Insufficient Balance"),
    ]
    assert_answers(programme, expected)
    assert programme.balances() == before
    programme.assert_sound()


def test_a_row_with_two_errors_gets_the_first_in_the_table(programme):
    expected = [
        (row(points="ten") + ",extra", "BR Invalid Row"),
        (row(None, "ten"), "BR Invalid walletId"),
        (row(points="ten", schemeId=None), "BR Invalid pointsValue"),
        (row("9", walletTransactionDate="soon"), "BR Invalid walletTransactionDate"),
        (row("9", schemeId="9"), "NF Wallet Not Found"),
        (row(identityValue="CARD-1002", schemeId="9"), "NF Scheme Not Found"),
        (row(identityValue="CARD-1002", schemeId="77"), "BR Identifiers Disagree"),
        (row(schemeId="77", reference="posted"), "NF Account Not Found"),
        (row("off", reference="posted"), "RC Reference Conflict"),
        (row(points=-99, reference="posted"), "RC Reference Conflict"),
        # A correction of a reversed row has other content too, and it is the reversal that its sender must hear of.
        (row("off", reference="undone"), "BO Backed Out"),
        (row("off", -99), "WI Wallet Not Active"),
    ]
    assert_answers(programme, expected)


def test_the_same_reference_in_another_scheme_is_a_conflict(programme):
    assert programme.post(row("1002", reference="R"), row("1002", reference="R", schemeId="77")).codes == ["Y", "RC"]


def test_a_repeat_is_known_however_it_names_the_member_and_scheme(programme):
    again = row(None, "+10", "posted", identityValue="CARD-1001", schemeId=None, schemeReference="POINTS", storeId="7")
    assert programme.post(again).codes == ["DR"]


def test_repeats_conflicts_and_back_outs_point_to_the_line_that_posted(programme):
    rows = row(points=-99, reference="R"), row(reference="R"), row(reference="R"), row("1002", reference="R")
    result = programme.post(*rows, row("1003", reference="undone"), name="day.csv")
    assert pointers(programme, result) == {4: ("day.csv", 3), 5: ("day.csv", 3), 6: ("undone.csv", 2)}


def test_the_response_echoes_each_row_and_adds_three_cells(feedport):
    result = feedport.post("1001,,250,4321,,,,,,,,,,,", row("999", -40), "1,2")
    assert result.status == 0
    assert result.response == (
        f"{HEADER},success,errorCode,errorMessage\n"
        '"1001",,"250","4321",,,,,,,,,,,,Y,,\n'
        '"999",,"-40","4321",,,,,,,,,,,,N,NF,"Wallet Not Found"\n'
        '"1","2",,,,,,,,,,,,,,N,BR,"Invalid Row"\n'
    )


def test_members_and_schemes_may_be_named_either_way_in_one_file(feedport):
    result = feedport.post(
        row(points=1),
        row(None, 2, identityValue="CARD-1001"),
        row(points=4, identityValue="CARD-1001", schemeReference="POINTS"),
        row(None, -7, identityValue="CARD-1001", schemeId=None, schemeReference="POINTS"),
        row("CARD-1001"),
        row(None, identityValue="1001"),
        row("01001"),
    )
    assert result.codes == ["Y"] * 4 + ["NF"] * 3


def test_a_row_with_no_reference_posts_once_in_any_file(feedport):
    assert feedport.post(row(), row(), row(storeId="7"), row(parentStoreId="7")).codes == ["Y", "DR", "Y", "Y"]
    assert feedport.post("1001,,+10,4321,,,,,,,,,,,").codes == ["DR"]


def test_a_generated_reference_is_made_before_defaults(feedport):
    assert feedport.post(row(), row(walletTransactionType="ADJUSTMENT")).codes == ["Y", "Y"]


def test_a_generated_reference_is_a_prefix_and_the_hash_of_the_values(feedport):
    def digest(**cells):
        return hashlib.sha256("\0".join(cells.get(column, "") for column in COLUMNS).encode()).hexdigest()

    feedport.post(row(), row(None, identityValue="CARD-1002"))
    by_wallet = "eesbep" + digest(walletId="1001", pointsValue="10", schemeId="4321")
    by_identity = "eesbepi" + digest(identityValue="CARD-1002", pointsValue="10", schemeId="4321")
    assert journal(feedport, "notes")["reference"].to_list() == [by_wallet, by_identity]
    assert feedport.post(row(reference=by_wallet)).codes == ["DR"]


def test_overdraft_is_a_setting_of_each_scheme(programme):
    assert programme.post(row("1002", -5), row("1002", -5, schemeId="77")).codes == ["IB", "Y"]
    programme.apply(MILES | {"overdraft": False})
    assert programme.post(row("1002", 2, schemeId="77"), row("1002", -1, schemeId="77")).codes == ["Y", "IB"]
    assert programme.balances("77") == {"1002": -3}


def test_entries_carry_their_file_and_line_and_no_personal_text(feedport):
    personal = {"walletTransactionDescription": "Ann Lee", "walletTransactionMeta": '{"name":"Ann Lee"}'}
    feedport.enrol("ann.lee")
    result = feedport.post(row("9"), "", row("ann.lee", 5, "Lee-1", identityValue="CARD-ann.lee", **personal))
    (entry,) = journal(feedport, "entries").to_dicts()
    assert (entry["feed_file"], entry["line"], entry["points"]) == (result.report["feed_file"], 4, 5)
    assert (entry["type"], entry["state"]) == ("ADJUSTMENT", "DEFAULT")
    assert "lee" not in str([entry, journal(feedport, "keys").rows()]).lower()
    assert journal(feedport, "notes")["description"].to_list() == ["Ann Lee"]


def test_a_date_with_no_offset_is_in_the_partners_zone(feedport):
    feedport.apply({"kind": "partner", "name": "host", "time_zone": "Europe/Berlin"})
    feedport.post(*(row(walletTransactionDate=f"2026-07-01T12:00:00{offset}") for offset in ("", "Z")))
    assert journal(feedport, "entries")["happened_at"].to_list() == [
        datetime(2026, 7, 1, h, tzinfo=UTC) for h in (10, 12)
    ]


def test_codes_may_be_told_in_the_partners_words(feedport):
    mapping = {"NF": {"code": "E404", "message": "Unknown, sorry"}, "DR": {"code": "", "message": "", "success": True}}
    feedport.apply(points(error_mapping=mapping))
    result = feedport.post(row(), row(), row("9"), row(points=-99))
    assert answers(result) == ["Y", "Y", "E404 Unknown, sorry", "IB Insufficient Balance"]
    assert (result.report["posted"], result.report["rejected"]) == (1, 3)
