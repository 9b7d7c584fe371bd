import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.harness import row
from tests.members.support import Feed, member, rows_of
from tests.posting.support import feed, journal, rejections

WHOLE = {
    "firstName": 'Zoë "A"',
    "lastName": "O'Member\\",
    "email": "a@example.com",
    "phone": "+44 0123",
    "gender": "X",
    "birthDate": "1960-02-29",
    "address": "Line 1\nLine 2",
    "city": "null",
    "state": "NA",
    "country": "NO",
    "zipCode": "00120",
    "enrolDate": "2020-01-31",
    "memberType": "Group",
    "programme": "Plus",
}
MATCHING = {"match_fields": [["email"], ["lastName", "birthDate"]]}


def in_zone(feedport, zone):
    feedport.apply({"kind": "partner", "name": "host", "hosting": True, "time_zone": zone})


def test_every_field_is_stored_as_it_came_and_not_in_the_journal(blank):
    enrol = Feed(blank, "enrolment", ",".join(["loyaltyId", "status", *WHOLE])).applied()
    assert enrol(["a", "INACTIVE", *(WHOLE | {"memberType": "group"}).values()]) == "Y"
    assert (member(blank, "a")["profile"], member(blank, "a")["status"]) == (WHOLE, "inactive")
    assert all(dtype.is_integer() for dtype in journal(blank, "keys").dtypes)
    blank.assert_sound()


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_member_is_by_default_an_active_individual_who_joined_on_the_partners_day(blank, zone):
    in_zone(blank, zone)
    result = Feed(blank, "enrolment", "loyaltyId").applied().run("a")
    started = datetime.fromisoformat(blank("runs", "show", result.report["run"], "--json").report["started_at"])
    today = started.astimezone(ZoneInfo(zone)).date().isoformat()
    shown = member(blank, "a")
    assert shown["profile"] == {"enrolDate": today, "memberType": "Individual"}
    assert (shown["status"], shown["balances"]) == ("active", {})


def test_a_member_with_no_scheme_may_join_one_later_and_keeps_the_profile(feedport):
    enrol = Feed(feedport, "enrolment", "loyaltyId,schemeId,city").applied()
    assert enrol("a,,Here", "a,,There") == "Y DM"
    assert feedport.post(row("a")).codes == ["NF"]
    assert enrol("a,4321,There") == "Y"
    assert feedport.post(row("a")).codes == ["Y"]
    assert member(feedport, "a")["profile"]["city"] == "Here"


@pytest.mark.parametrize("zone", ["UTC", "America/Sao_Paulo", "Pacific/Auckland"])
def test_a_birth_date_never_shifts_by_a_day(blank, zone):
    in_zone(blank, zone)
    enrol = Feed(blank, "enrolment", "loyaltyId,birthDate").applied()
    # São Paulo's clocks skipped the first of these midnights.
    days = {"1990-10-21": "1990-10-21", "1 Jan 1900": "1900-01-01", "1990-05-01T00:00:00Z": "1990-05-01"}
    unclear = "x,1990-05-01T00:00:00+05:30", "y,1990-05-01 23:00", "z,2999-01-01"
    assert enrol(*enumerate(days), *unclear) == "Y Y Y BR BR BR"
    assert [member(blank, n)["profile"]["birthDate"] for n in range(3)] == list(days.values())


def test_a_bad_value_costs_its_row_and_names_its_field(blank):
    enrol = Feed(blank, "enrolment", "loyaltyId,email,memberType,city").applied()
    answers = rows_of(enrol.run("a,a@example", "b,,Family", "c,,," + "x" * 4001, "d,,," + "é" * 4000))
    assert [answer["errorMessage"] for answer in answers] == ["Invalid email", "Invalid memberType", "Invalid city", ""]


def test_a_nul_is_rejected_and_never_cuts_a_name_short(feedport):
    fields = [{"name": "id", "target": "loyaltyId"}, {"name": "city", "target": "city"}]
    template, integration = feed("changes", "profile_update", fields)
    feedport.apply(template | {"format": {"type": "jsonl"}}, integration)
    records = {"id": "1001", "city": "a\0b"}, {"id": "1001\0x", "city": "c"}
    result = feedport.run("changes", feedport.write("\n".join(map(json.dumps, records))))
    assert (result.report["posted"], result.report["rejected"]) == (0, 2)
    assert "city" not in member(feedport, "1001")["profile"]


@pytest.mark.parametrize("batch_rows", [None, 1])
def test_a_duplicate_equals_a_member_or_an_earlier_row_in_a_whole_set(blank, batch_rows):
    columns = "loyaltyId,email,lastName,birthDate"
    untrimmed = {"lastName": {"trim": False}}
    assert Feed(blank, "enrolment", columns, name="plain", fields=untrimmed).applied()("a,, Weiß ,1970-01-02") == "Y"
    enrol = Feed(blank, "enrolment", columns, parameters=MATCHING, batch_rows=batch_rows).applied()
    lines = "b,x@example.com,WEISS,2 Jan 1970", "c,X@example.com,Weiß", "d,x@EXAMPLE.com", "e,,Weiß", "f,,,1970-01-02"
    assert enrol(*lines, dry_run=True) == "DM Y DM Y Y"
    reasons = [rejection["reason"] for rejection in rejections(blank, enrol.run(*lines))]
    assert [reason.split(".")[0] for reason in reasons] == [
        "Another member has the same lastName and birthDate",
        "Another member has the same email",
    ]
    assert enrol(*lines) == "DM DR DM DR DR"


@pytest.mark.parametrize(
    ("process", "columns", "parameters", "fault"),
    [
        ("enrolment", "loyaltyId,email", {"match_fields": [["mail"]]}, "cannot match by mail. Use any of these"),
        ("enrolment", "loyaltyId,email", {"match_fields": [["email", "phone"]]}, "names phone, which no field"),
        ("enrolment", "loyaltyId,email", {"match_fields": [[]]}, "has an empty set"),
        ("enrolment", "loyaltyId", {"auto_enrol": True}, "auto_enrol"),
        ("profile_update", "loyaltyId,email", {"match_fields": [["email"]]}, "match_fields"),
        ("profile_update", "loyaltyId,identity", {}, "its template changes nothing"),
        ("segments", "segment", {}, "no field has the target loyaltyId or identity"),
    ],
)
def test_a_set_up_that_makes_no_sense_is_refused(blank, process, columns, parameters, fault):
    result = blank.try_apply(*Feed(blank, process, columns, parameters=parameters).documents)
    assert result.status == 1
    assert fault in result.err


def test_updates_apply_in_file_order_and_an_empty_cell_changes_nothing(feedport):
    update = Feed(feedport, "profile_update", "loyaltyId,identity,city,phone,enrolDate").applied()
    lines = "1001,,A,1,2020-01-31", ",CARD-1001,B", "1001,,A", "1002", "9,,C", "1001,CARD-1002,C", ",,C"
    assert update(*lines) == "Y Y Y Y NF BR BR"
    assert update(*lines) == "DR DR DR DR NF BR BR"
    expected = {"phone": "1", "city": "A", "enrolDate": "2020-01-31", "memberType": "Individual"}
    assert member(feedport, "1001")["profile"] == expected


def test_a_later_file_may_set_a_status_again_and_activity_goes_by_it(feedport):
    update = Feed(feedport, "profile_update", "loyaltyId,status").applied()
    for n, (status, code) in enumerate([("inactive", "WI"), ("Active", "Y"), ("inactive", "WI")]):
        assert update(f"1001,{status}", f"100{n + 1},") == "Y Y"
        assert feedport.post(row("1001", reference=n)).codes == [code]
