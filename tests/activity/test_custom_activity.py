"""The programme's own kinds of activity."""

import json

import pytest

from tests.activity.support import Feed, field, partner, sales
from tests.harness import yaml_in
from tests.posting.support import journal, rejections, sql

INVALID = "BR Invalid Attribute"
VISIT = {
    "kind": "activity_type",
    "name": "visit",
    "attributes": [
        {"name": "place", "required": True, "pattern": "[^!]+"},
        {"name": "hours", "type": "number", "minimum": "0.5", "maximum": "24"},
        {"name": "guests", "type": "integer", "allowed": ["1", "2"]},
        {"name": "paid", "type": "boolean"},
        {"name": "day", "type": "date"},
    ],
}
LOGIN = {"kind": "activity_type", "name": "login"}


def visits(feedport, *more, hours=None, **settings):
    """Takes `reference,member,type,points,schemeId`, and then the attributes of a visit."""
    feedport.apply(VISIT, LOGIN, *more)
    own = {"hours": hours or {}}
    names = [attribute["name"] for attribute in VISIT["attributes"]]
    attributes = [field(name, target=f"attributes.{name}", **own.get(name, {})) for name in names]
    fields = [*map(field, ("reference", "member", "type", "points", "schemeId")), *attributes]
    return Feed(feedport, "visits", "custom_activity", fields, **settings)


def stored(feedport):
    return [json.loads(text, parse_float=str) for text in journal(feedport, "notes")["attributes"]]


def test_activities_are_stored_with_points_or_without(feedport):
    rows = ['A,1001,visit,7,4321,"Café ""Z""",1.50,2,yes,31 Jan 2026', "B,1002,login", "C,1002,visit,0,4321,007,10"]
    assert visits(feedport)(*rows) == ["Y"] * 3
    first = {"day": "2026-01-31T00:00:00Z", "guests": 2, "hours": "1.5", "paid": True, "place": 'Café "Z"'}
    assert stored(feedport) == [first, {}, {"hours": 10, "place": "007"}]
    assert journal(feedport, "activities").select("line", "member", "type").rows() == [(3, 2, "login"), (4, 2, "visit")]
    assert feedport.balances() == {"1001": 7, "1002": 0, "1003": 0}
    feedport.assert_sound()
    assert sales(feedport)("F1,,,A", "F2,,,C") == ["Y", "NF Original Not Found"]


def test_a_row_that_does_not_fit_its_type_is_rejected_with_the_cause(feedport):
    causes = {
        "tour": ("NF", 'No activity type is named "tour"'),
        "": ("BR", "Field type is empty"),
        "visit": ("BR", "needs the attribute place"),
        "login,,,Spa": ("BR", "has no attribute place"),
        "visit,,,Spa!": ("BR", "does not match"),
        "visit,,,Spa,soon": ("BR", 'hours: "soon" is not a number'),
        "visit,,,Spa,1.250": ("BR", "hours"),
        "visit,,,Spa,0.4": ("BR", "at least 0.5"),
        "visit,,,Spa,25": ("BR", "at most 24"),
        "visit,,,Spa,,3": ("BR", "one of: 1, 2"),
        "login,5": ("BR", "need a scheme"),
        "login,-5,4321": ("IB", "too low"),
    }
    result = visits(feedport).run(*(f"R{n},1001,{row}" for n, row in enumerate(causes)), "S,9,login", "T,1001,login")
    assert result.codes == [*(code for code, _ in causes.values()), "NF", "Y"]
    for (_, words), rejection in zip(causes.values(), rejections(feedport, result), strict=False):
        assert words in rejection["reason"]


@pytest.mark.parametrize("batch_rows", [None, 1])
def test_a_reference_with_other_attributes_is_a_conflict(feedport, batch_rows):
    send, first = visits(feedport, batch_rows=batch_rows), "A,1001,visit,,,Spa,2"
    later = ["A,1001,visit,0,4321,Spa,2.0", "A,1001,visit,,,Spa,3", "A,1001,login", "A,1001,visit,1,4321,Spa,2"]
    assert send.run(first, *later).codes == ["Y", "DR", "RC", "RC", "RC"]
    sql(feedport, "DELETE FROM segments WHERE kind = 'notes'")
    assert send.run(first, *later).codes == ["DR", "DR", "RC", "RC", "RC"]


def test_a_typed_field_reads_the_partners_spelling_and_a_sensitive_one_is_masked(feedport):
    send = visits(feedport, hours={"type": "number", "decimal_mark": ".", "sensitive": True})
    result = send.run("A,1001,visit,,,Spa,1.125", "B,1001,visit,,,Spa,77")
    assert stored(feedport) == [{"hours": "1.125", "place": "Spa"}]
    assert "77" not in rejections(feedport, result)[0]["reason"]


def test_an_activity_with_no_points_enrols_a_member_with_no_account(feedport):
    shop = partner(processes=["custom_activity", "enrolment"], schemes=[])
    send = visits(feedport, shop, partner="shop", parameters={"auto_enrol": True})
    assert send.run("A,new,login", "B,newer,login,1,4321").codes == ["Y", "NP"]
    assert sql(feedport, "SELECT loyalty_id FROM members WHERE id > 3") == [("new",)]
    assert "new" not in feedport.balances()


def test_a_template_may_have_no_attributes(feedport):
    feedport.apply(VISIT, LOGIN)
    send = Feed(feedport, "bare", "custom_activity", [field("member"), field("type")])
    assert send("1001,login", "1001,login", "1001,visit") == ["Y", "Y", INVALID]


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ([{"name": "a"}, {"name": "a"}], "2 attributes have the name a"),
        ([{"name": "a", "minimum": "1"}], "`minimum` needs the type"),
        ([{"name": "a", "type": "number", "minimum": "2", "maximum": "1"}], "above `maximum`"),
        ([{"name": "a", "type": "integer", "allowed": ["x"]}], "is no integer"),
        ([{"name": "a", "pattern": "("}], "not a regular expression"),
    ],
    ids=range(5),
)
def test_apply_refuses_a_type_that_makes_no_sense(blank, attributes, words):
    assert words in blank.try_apply(LOGIN | {"attributes": attributes}).err


def test_the_manuals_reviews_post(feedport):
    assert feedport("apply", feedport.write(yaml_in("activity.md", 1), "reviews.yaml")).status == 0
    rows = ["id,member,type,bonus,product,stars,channel", "1,1001,review,20,TEA,5,app", "2,1001,review,,TEA,6,web"]
    assert feedport.run("reviews", feedport.write("\n".join(rows))).codes == ["Y", "BR"]
    assert stored(feedport) == [{"channel": "app", "product": "TEA", "stars": 5}]
