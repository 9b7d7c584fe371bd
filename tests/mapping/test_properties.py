"""`auto_fix`, `system_date`, `editable` and `generate`, and the manual's example."""

import pytest

from tests.harness import yaml_in
from tests.mapping.support import MEMBER, POINTS, SCHEME, Mapping, activity, formula, refusal_of

DAY = {"name": "day", "type": "date", "auto_fix": True}


@pytest.mark.parametrize(
    ("settings", "bad", "good", "fixed"),
    [
        ({"type": "integer", "default": "1"}, "x", "5", "1"),
        ({"pattern": "[A-Z]{2}"}, "Germany", "DE", None),
        ({"transform": {"type": "mapping", "values": {"a": "a"}}}, "b", "a", None),
        ({"type": "number", "default": "0", "transform": formula("1 / v")}, "0", "1", "0"),
        ({"target": "operation", "default": "accrual"}, "gift", "redemption", "accrual"),
    ],
)
def test_an_invalid_value_takes_the_default_with_a_warning(settings, bad, good, fixed):
    fields = [MEMBER, POINTS, SCHEME, {"name": "v", "auto_fix": True, **settings}]
    result = Mapping(fields, {"member": ["1"] * 3, "points": ["5", "5", "x"], "v": [good, bad, bad]}, None, "activity")
    assert result.values("v") == [good, fixed]
    ((line, reason),) = result.mapped.warnings.rows()
    assert line == 2
    assert f'"{bad}"' in reason


def test_rows_that_were_fixed_alike_keep_their_own_keys():
    keys = Mapping([MEMBER, DAY], {"member": ["1"] * 4, "day": ["soon", "later", None, "soon"]}).keys()
    assert (len(set(keys)), keys[0]) == (3, keys[3])


@pytest.mark.parametrize("key", [[], [{"name": "ref", "unique_key": True, "generate": {}}]])
def test_points_cannot_be_keyed_by_a_cell_that_may_be_fixed(feedport, key):
    result = feedport.try_apply(*activity(MEMBER, POINTS, DAY, *key))
    assert result.status == 1
    assert "field day: a row that `auto_fix` lets through would post again" in result.err


def test_a_fixed_row_that_is_resent_corrected_does_not_post_again(feedport):
    feedport.apply(*activity(MEMBER, POINTS, DAY, {"name": "ref", "unique_key": True}))
    assert feedport.run("t", feedport.write("member,points,day,ref\n1001,5,soon,A\n")).codes == ["Y"]
    assert feedport.run("t", feedport.write("member,points,day,ref\n1001,5,2026-01-31,A\n")).codes == ["DR"]


def test_a_needed_value_that_is_fixed_to_nothing_fails():
    result = Mapping(
        [MEMBER, POINTS | {"auto_fix": True}, SCHEME], {"member": ["1"], "points": ["x"]}, None, "activity"
    )
    assert result.reasons() == {1: "Field points is empty. Fill it in."}


def test_the_system_date_is_the_runs_start_and_no_part_of_a_key():
    timed = Mapping([MEMBER, {"name": "at", "type": "date", "system_date": True, "target": "date"}], {"member": ["1"]})
    assert (timed.values("at"), list(timed.mapper.columns)) == (["2026-04-01T12:00:00Z"], ["member"])
    assert timed.keys() == Mapping([MEMBER], {"member": ["1"]}).keys()


def test_a_generated_text_may_be_shorter():
    fields = [{"name": str(n), "from_file": False, "generate": {"prefix": "M", "length": n}} for n in (16, 64)]
    result = Mapping([MEMBER, *fields], {"member": ["1"]})
    assert result.values("16") == [result.values("64")[0][:17]]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"auto_fix": True, "unique_key": True}, "do not go together"),
        ({"auto_fix": True, "required": True}, "would empty a required field"),
        ({"system_date": True}, "needs the type date"),
        ({"system_date": True, "type": "date", "unique_key": True}, "a key is made of what the file holds"),
        ({"editable": True, "from_file": False, "default": "x"}, "only a cell can be corrected"),
        ({"sign": "leading"}, "how a number's cell is written"),
        ({"type": "number", "implied_decimals": 2, "decimal_mark": ","}, "do not go together"),
    ],
)
def test_a_property_that_makes_no_sense_is_refused(blank, settings, words):
    assert words in refusal_of(blank, "a", {"name": "v", **settings})


def test_the_manuals_template_posts_its_rows(feedport):
    assert feedport("apply", feedport.write(yaml_in("fields.md"), "shop.yaml")).status == 0
    header = "card,till,receipt,day,tier,amount,status,sku1,qty1,sku2,qty2"
    rows = [
        "CARD-1001,7,1,2026-02-28,B,8.20,PAID,TEA,2,,",
        "CARD-1002,7,2,2026-03-01,B,8.20,PAID,TEA,,JAM,1",
        "CARD-1003,7,3,2026-03-01,G,8.20,PAID,,,,",
        "CARD-1003,7,4,2026-03-01,G,8.20,VOID,,,,",
    ]
    assert feedport.run("shop", feedport.write("\n".join([header, *rows]))).codes == ["Y", "Y", "Y", "SK"]
    assert feedport.balances() == {"1001": 8, "1002": 12, "1003": 16}
