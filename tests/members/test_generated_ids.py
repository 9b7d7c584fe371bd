import re

import pytest

from tests.harness import Feedport
from tests.members.support import Feed, member, rows_of
from tests.posting.support import feed

PEOPLE = ",Member A,a@example.com", "7,Member B", ",Member C", ",Member C"
TOLD = [{"source": "value", "field": "loyaltyId"}, {"source": "code"}]


def ids_in(result):
    return [(row["enrolledId"], row["errorCode"]) for row in rows_of(result)]


def test_a_blank_id_is_generated_and_told_alike_in_any_run(blank, tmp_path):
    enrol = Feed(blank, "enrolment", "loyaltyId,lastName,email").applied()
    one_by_one = Feed(Feedport(tmp_path / "other"), "enrolment", enrol.columns, batch_rows=1).applied()

    told = ids_in(enrol.run(*PEOPLE, dry_run=True))

    assert told == ids_in(enrol.run(*PEOPLE)) == ids_in(one_by_one.run(*PEOPLE))
    (first, _), given, (third, _), again = told
    assert re.fullmatch("[0-9a-f]{20}", first)
    assert (given, again) == (("7", ""), (third, "DM"))
    assert [member(blank, name)["profile"]["lastName"] for name in (first, third)] == ["Member A", "Member C"]
    assert ids_in(enrol.run(PEOPLE[0])) == [(first, "DR")]
    assert "unchanged" in blank.apply(*enrol.documents).out


def test_a_template_needs_no_field_for_the_id_and_two_partners_get_two_members(blank):
    told = []
    for name in ("hotel", "bank"):
        enrol = Feed(blank, "enrolment", "lastName", name=name, partner=name)
        enrol.documents[0]["partner"] = name
        blank.apply({"kind": "partner", "name": name, "grant": {"processes": ["enrolment"]}}, *enrol.documents)
        told += ids_in(enrol.run("Member A"))
    assert [(member(blank, name)["member"].split("-")[0], code) for name, code in told] == [("hotel", ""), ("bank", "")]


@pytest.mark.parametrize(
    ("field", "response", "code"),
    [
        ({}, {"columns": TOLD}, ""),
        ({"required": True}, {"columns": TOLD}, "BR"),
        ({}, {"columns": [{"source": "line"}, {"source": "code"}]}, "BR"),
        ({}, {"columns": TOLD, "rows": "failures"}, "BR"),
    ],
)
def test_nobody_enrols_under_an_id_that_the_response_does_not_tell(blank, field, response, code):
    enrol = Feed(blank, "enrolment", "loyaltyId,lastName", fields={"loyaltyId": field})
    enrol.documents[0]["response"] = response
    assert [row["code"] for row in rows_of(enrol.applied().run(",Member A"))] == [code]


def test_a_template_may_spell_its_own_ids(blank):
    own = {"loyaltyId": {"generate": {"prefix": "M", "length": 16}}}
    ((name, _),) = ids_in(Feed(blank, "enrolment", "loyaltyId,lastName", fields=own).applied().run(",Member A"))
    assert re.fullmatch("M[0-9a-f]{16}", member(blank, name)["member"])


def test_a_fixed_width_response_tells_the_id_after_the_record(blank):
    template, integration = feed(
        "joiners", "enrolment", [{"name": "name", "target": "lastName", "start": 1, "length": 8}]
    )
    blank.apply(template | {"format": {"type": "fixed", "width": 8}}, integration)
    answer = blank.run("joiners", blank.write("Member A\n")).response
    assert (member(blank, answer[8:28])["profile"]["lastName"], answer[28]) == ("Member A", "Y")
