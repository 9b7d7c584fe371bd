"""Arrays, and targets that are filled a part at a time."""

import json
from decimal import Decimal

import pytest

from feedport.mapping.fields import InputField, columns_of
from tests.mapping.support import MEMBER, POINTS, SCHEME, Mapping, activity, formula, made, refusal_of
from tests.reading.support import check, problems

SKU = {"name": "sku", "required": True}
QUANTITY = {"name": "qty", "type": "integer", "default": "1"}
ITEMS = {"name": "items", "type": "array", "count": 2, "fields": [SKU, QUANTITY]}
LINE_ITEMS = ITEMS | {"target": "lineItems", "fields": [SKU | {"target": "sku"}, QUANTITY | {"target": "quantity"}]}
PLACED = [SKU | {"start": 1, "length": 3}, QUANTITY | {"start": 4, "length": 2}]


@pytest.mark.parametrize(
    "header", ["sku1,qty1,sku2,qty2", "SKU 1,Qty_1,SKU 2,Qty_2", "items_1_sku,items1qty,items[2].sku,Items 2 Qty"]
)
def test_empty_items_are_dropped(blank, header):
    result = check(blank, f"id,{header}\n1,A,2,B,\n2,,,C,3\n3,,,,\n", "id", ITEMS)
    assert [line["items"] for line in result.lines] == [
        [{"sku": "A", "qty": 2}, {"sku": "B", "qty": 1}],
        [{"sku": "C", "qty": 3}],
        [],
    ]


def test_an_item_that_is_filled_in_is_checked(blank):
    result = check(blank, "id,sku1,qty1,sku2,qty2\n1,A,1,,2\n2,A,x,,\n3,,,,\n", "id", ITEMS | {"required": True})
    assert problems(result) == {
        2: "BR Invalid items[2].sku. Field items[2].sku is empty. Fill it in.",
        3: 'BR Invalid items[1].qty. Field items[1].qty: "x" is not a whole number. Send digits only.',
        4: "BR Invalid items. Field items has no item. Fill in one.",
    }


def test_a_column_says_where_its_number_is_and_two_arrays_may_have_alike_items(blank):
    one = {"type": "array", "count": 1}
    bought, returned = (one | {"name": name, "fields": [{"name": "sku"}]} for name in ("bought", "returned"))
    gifts = one | {"name": "gifts", "fields": [{"name": "code", "column": "Gift {n} code"}]}
    result = check(blank, "Gift 1 code,returned1sku,bought1sku\nG,R,B\n", bought, returned, gifts)
    assert result.lines == [{"bought": [{"sku": "B"}], "returned": [{"sku": "R"}], "gifts": [{"code": "G"}]}]


def test_a_transform_reads_its_own_item_and_any_item_by_its_number(blank):
    cost = made("cost", "integer", formula("qty * price"))
    fields = [{"name": "price", "type": "integer"}, ITEMS | {"fields": [SKU, QUANTITY, cost]}]
    second = made("second", "integer", formula("items[2].cost"))
    result = check(blank, "price,sku1,qty1,sku2,qty2\n5,A,2,B,3\n5,A,,,\n", *fields, second)
    assert [([i["cost"] for i in line["items"]], line["second"]) for line in result.lines] == [
        ([10, 15], 15),
        ([5], None),
    ]


def test_items_follow_each_other_in_a_fixed_width_record():
    columns = columns_of([InputField.model_validate(ITEMS | {"start": 11, "length": 6, "fields": PLACED})])
    assert [(column.start, column.length) for column in columns.values()] == [(11, 3), (14, 2), (17, 3), (20, 2)]


def test_a_fixed_width_item_of_blanks_and_zeros_is_empty():
    cells = {"items[1].sku": ["A"], "items[1].qty": ["00"], "items[2].sku": [None], "items[2].qty": ["00"]}
    (text,) = Mapping([ITEMS | {"start": 1, "length": 5, "fields": PLACED}], cells).values("items")
    assert json.loads(text) == [{"sku": "A", "qty": 0}]


def test_the_process_gets_a_list_of_items_or_none():
    cells = {"member": ["1", "1"], "points": ["5", "5"], "items[2].sku": ["A", None]}
    items = Mapping([MEMBER, POINTS, SCHEME, LINE_ITEMS], cells, process="activity").target("lineItems")
    assert items.to_list() == [[{"sku": "A", "quantity": Decimal(1), "amount": None}], None]


def test_rows_that_differ_in_an_item_have_different_keys(feedport):
    feedport.apply(*activity(MEMBER, POINTS, LINE_ITEMS))
    header = "member,points,sku1,qty1,sku2,qty2\n"
    assert feedport.run("t", feedport.write(f"{header}1001,5,A,1,B,1\n")).codes == ["Y"]
    assert feedport.run("t", feedport.write(f"{header}1001,5,A,1,C,1\n1001,5,A,01,B,1\n")).codes == ["Y", "DR"]


def test_an_open_target_is_a_struct_of_texts():
    parts = [{"name": "a", "target": "attributes.size", "type": "number"}, {"name": "b", "target": "attributes.x.y"}]
    cells = {"member": ["1"], "points": ["5"], "a": ["8,50"], "type": ["visit"]}
    fields = [MEMBER, POINTS, SCHEME, {"name": "type", "target": "type"}]
    assert Mapping([*fields, *parts], cells, process="custom_activity").target("attributes").to_list() == [
        {"size": "8.5", "x.y": None}
    ]
    assert Mapping(fields, cells, process="custom_activity").target("attributes").to_list() == [None]


@pytest.mark.parametrize(
    ("field", "words"),
    [
        (ITEMS | {"count": None}, "needs a `count`"),
        (ITEMS | {"count": 600}, "more than 1000 values"),
        (ITEMS | {"default": "x"}, "an array has no `default`"),
        (ITEMS | {"fields": [SKU, ITEMS]}, "cannot have `fields`"),
        (ITEMS | {"fields": [SKU | {"unique_key": True}]}, "cannot have `unique_key`"),
        (ITEMS | {"fields": [SKU, SKU]}, "2 fields have the name sku"),
        (ITEMS | {"fields": PLACED}, "Give the array a `start`"),
        (ITEMS | {"fields": PLACED, "start": 1, "length": 4}, "qty ends after its item"),
        (ITEMS | {"target": "lineItems"}, "none of its `fields` has a target"),
        (ITEMS | {"target": "location"}, "does not take the type array"),
        (LINE_ITEMS | {"target": None}, "an array with no `target` has no field sku"),
        (LINE_ITEMS | {"fields": [SKU | {"target": "price"}]}, "an item of lineItems has no field price"),
        ({"name": "v", "count": 2}, "`count` needs the type array"),
        ({"name": "v", "target": "attributes"}, "as in attributes.colour"),
        ({"name": "v", "target": "location.x"}, "has no field location.x"),
    ],
)
def test_an_array_or_a_part_that_makes_no_sense_is_refused(blank, field, words):
    fields = [MEMBER, POINTS, SCHEME, {"name": "type", "target": "type"}, field]
    assert words in refusal_of(blank, *fields, process="custom_activity")
