"""Templates that take the same rows, and differ in what they say of them."""

import pytest

from tests.members.support import Feed, member
from tests.posting.support import MILES


def with_constants(feedport, process, columns, label, **constants):
    feed = Feed(feedport, process, columns, name=label)
    fields = feed.documents[0]["fields"]
    fields += ({"name": name, "target": name, "from_file": False, "default": text} for name, text in constants.items())
    return feed.applied()


@pytest.mark.parametrize(
    ("process", "columns", "row", "target", "texts", "shown", "expected"),
    [
        ("segments", "loyaltyId", "1001", "segment", ["gold", "vip"], "segments", ["gold", "vip"]),
        ("segments", "loyaltyId,segment", "1001,gold", "action", ["add", "remove"], "segments", []),
        ("profile_update", "loyaltyId", "1001", "status", ["inactive", "active"], "status", "active"),
        ("preferences", "loyaltyId,value", "1001,y", "name", ["mail", "sms"], "preferences", {"mail": "y", "sms": "y"}),
        ("enrolment", "loyaltyId", "2001", "schemeId", ["4321", "77"], "balances", {"4321": 0, "77": 0}),
    ],
)
def test_one_list_serves_two_templates(feedport, process, columns, row, target, texts, shown, expected):
    feedport.apply(MILES)
    feeds = [with_constants(feedport, process, columns, f"list-{text}", **{target: text}) for text in texts]
    assert [feed(row) for feed in feeds * 2] == ["Y", "Y", "DR", "DR"]
    assert member(feedport, row[:4])[shown] == expected
    feedport.assert_sound()


def test_a_revision_that_would_change_generated_ids_needs_a_rekey(feedport):
    assert Feed(feedport, "enrolment", "reference,firstName").applied()("R1,A") == "Y"
    assert "--rekey" in feedport.try_apply(*Feed(feedport, "enrolment", "reference,firstName,phone").documents).err
