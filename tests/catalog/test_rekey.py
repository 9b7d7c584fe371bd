"""A change that would let posted rows post again needs `--rekey`."""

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
