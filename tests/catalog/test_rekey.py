"""A change that would let posted rows post again needs `--rekey`."""

from copy import deepcopy

import pytest

from tests.harness import example, row
from tests.reading.support import apply_purchases


def points_template(field, **changes):
    template = example("template", "backend-points")
    next(settings for settings in template["fields"] if settings["name"] == field).update(changes)
    return template


def purchases(*fields, **format):
    own = [{"name": "member", "target": "loyaltyId"}, {"name": "points", "target": "value", "type": "integer"}]
    scheme = {"name": "scheme", "target": "schemeId", "from_file": False, "default": "4321"}
    return {"kind": "template", "name": "t", "process": "activity", "format": format, "fields": [*own, *fields, scheme]}


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (example("integration", "backend-points", namespace="new"), "its partner, process or namespace"),
        (points_template("storeId", unique_key=True), "the fields that identify a row"),
        (points_template("storeId", trim=False), "how the field storeId is read"),
        (points_template("walletTransactionReference", generate={"prefix": "x"}), "how the field walletTransactionRef"),
        ({"kind": "partner", "name": "host", "time_zone": "Asia/Tokyo"}, "the time zone of the field"),
    ],
)
def test_a_change_of_used_keys_is_refused_until_it_is_accepted(feedport, document, words):
    feedport.post(row())
    refused = feedport.try_apply(document)
    assert refused.status == 1
    assert f"integration backend-points: this changes {words}" in refused.err
    assert "--rekey" in refused.err
    assert feedport.post(row()).codes == ["DR"]
    assert "updated" in feedport.apply(document, options=["--rekey"]).out


@pytest.mark.parametrize(
    "document",
    [
        points_template("walletTransactionType", default="CREDIT"),
        points_template("pointsValue", decimal_mark="."),
        points_template("storeId", column="store", aliases=["storeId"], pattern=r"\d+"),
    ],
)
def test_a_change_that_keeps_the_keys_needs_nothing(feedport, document):
    feedport.post(row())
    feedport.apply(document)
    assert feedport.post(row()).codes == ["DR"]


def test_keys_may_change_freely_until_one_is_used(feedport):
    feedport.post(row(), dry_run=True)
    feedport.post(row("999"))
    feedport.apply(points_template("storeId", unique_key=True))


def test_taking_the_key_from_another_column_is_a_change_of_keys(feedport):
    apply_purchases(feedport, {"name": "ref", "unique_key": True})
    feedport.run("t", feedport.write("member,points,ref,order\n1001,5,A,B\n"))
    assert (
        "the column of the field ref"
        in feedport.try_apply(purchases({"name": "ref", "unique_key": True, "column": "order"})).err
    )
    feedport.apply(purchases({"name": "order"}, {"name": "ref", "unique_key": True}))


def test_moving_the_key_of_a_file_with_no_header_is_a_change_of_keys(feedport):
    key, other = {"name": "ref", "unique_key": True}, {"name": "order"}
    apply_purchases(feedport, key, other, header="none")
    feedport.run("t", feedport.write("1001,5,A,B\n"))
    assert "the column of the field ref" in feedport.try_apply(purchases(other, key, header="none")).err


DAY = {"name": "day", "type": "date", "date_format": "yyMMdd", "start": 2, "length": 6}
FIXED = purchases(
    {"name": "day", "type": "date", "source": "head.day", "target": "date"},
    {"name": "items", "type": "array", "count": 2, "start": 9, "length": 1},
    {"name": "sum", "type": "number", "decimal_mark": ",", "start": 11, "length": 5},
    {"name": "store", "source": "filename.store", "unique_key": False},
    type="fixed",
) | {
    "file_name": r"(?P<store>\w+).*",
    "records": [{"name": "head", "role": "header", "match": {"text": "H"}, "fields": [DAY]}],
}
FIXED["fields"][0] |= {"start": 1, "length": 4}
FIXED["fields"][1] |= {"start": 5, "length": 4}
FIXED["fields"][3] |= {"fields": [{"name": "sku", "start": 1, "length": 1}]}


def changed(template, route, **changes):
    part = template = deepcopy(template)
    for step in route:
        part = part[step]
    part.update(changes)
    return template


def test_changes_in_how_a_fixed_width_file_is_read_are_changes_of_keys(feedport):
    feedport.apply(FIXED, {"kind": "integration", "name": "t", "template": "t"})
    assert feedport.run("t", feedport.write("H260131\n10010500AB1.250\n")).report["posted"] == 1
    changes = [
        (["fields", 1], {"implied_decimals": 2}, "how the field points is read"),
        (["fields", 1], {"sign": "overpunch"}, "how the field points is read"),
        (["fields", 2], {"target": None}, "the fields that identify a row"),
        (["fields", 3], {"count": 1}, "the fields that identify a row"),
        (["fields", 4], {"decimal_mark": "."}, "how the field sum is read"),
        (["records", 0, "fields", 0], {"date_format": "ddMMyy"}, "where the field day comes from"),
        (["records", 0, "fields", 0], {"start": 3}, "where the field day comes from"),
        (["format"], {"unit": "bytes"}, "the type of its format, its unit"),
    ]
    for route, settings, words in changes:
        assert f"this changes {words}" in feedport.try_apply(changed(FIXED, route, **settings)).err

    feedport.apply(changed(FIXED, ["records", 0, "fields", 0], required=True) | {"file_name": "(?P<store>.*)"})
    feedport.apply(changed(FIXED, ["fields", 1], transform={"type": "arithmetic", "formula": "points / 100"}))


def test_a_first_date_format_changes_the_keys_of_rows_that_were_fixed(feedport):
    born = {"name": "born", "type": "date", "auto_fix": True}
    joining = {"kind": "template", "name": "t", "process": "enrolment", "fields": [born]}
    feedport.apply(joining, {"kind": "integration", "name": "t", "template": "t"})
    assert feedport.run("t", feedport.write("born\n01/02/1990\n")).report["posted"] == 1
    assert (
        "how the field born is read" in feedport.try_apply(changed(joining, ["fields", 0], date_format="d/M/yyyy")).err
    )


def test_another_capture_for_a_unique_key_is_a_change_of_keys(feedport):
    keyed = changed(FIXED, ["fields", 5], unique_key=True)
    feedport.apply(keyed, {"kind": "integration", "name": "t", "template": "t"})
    assert feedport.run("t", feedport.write("H260131\n10010500\n")).report["posted"] == 1
    assert "where the field store comes from" in feedport.try_apply(keyed | {"file_name": "(?P<store>.*)"}).err
