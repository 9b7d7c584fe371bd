"""Joins, dates, mappings, look-ups and expressions, and what all transforms share."""

import pytest

from tests.mapping.support import MEMBER, POINTS, Mapping, activity, expression, formula, made, refusal_of
from tests.reading.support import cells, check, problems, refusal, template

CARD = "4111222233334444"


def join(*fields, **settings):
    return {"type": "join", "fields": list(fields), **settings}


def mapping(values, **settings):
    return {"type": "mapping", "values": values, **settings}


def own(kind, transform, *texts, **settings):
    """The values of a field that transforms its own cell, and the reasons of the rows that fail."""
    result = Mapping([{"name": "v", "type": kind, "transform": transform, **settings}], {"v": list(texts)})
    return result.values("v"), list(result.reasons().values())


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        ({}, ["ABC", "AC", "C", None]),
        ({"separator": "-"}, ["A-B-C", "A--C", "--C", None]),
        ({"separator": [", ", "/"]}, ["A, B/C", "A, /C", ", /C", None]),
        ({"separator": [", ", "/"], "skip_empty": True}, ["A, B/C", "A/C", "C", None]),
    ],
)
def test_a_join_strings_fields_together(settings, values):
    columns = {"a": ["A", "A", None, None], "b": ["B", None, None, None], "c": ["C", "C", "C", None]}
    fields = [*({"name": name} for name in columns), made("v", "string", join(*columns, **settings))]
    assert Mapping(fields, columns).values("v") == values


def test_a_day_and_a_time_join_into_a_date(blank):
    at = made("at", "date", join("day", "time", separator=" "), date_format="ddMMyy HHmm")
    result = check(blank, "day,time\n010226,0930\n010226,2530\n", at, "day", "time")
    assert [line["at"] for line in result.lines] == ["2026-02-01T09:30:00Z"]
    assert 'Field at, from day "010226", time "2530": the result ' in problems(result)[3]


@pytest.mark.parametrize("kind", ["date", "string"])
def test_a_date_is_given_with_milliseconds_and_zone(kind):
    values, (reason,) = own(kind, {"type": "date"}, "01/02/2026", None, "30/02/2026", date_format="dd/MM/yyyy")
    assert values == ["2026-02-01T00:00:00.000Z", None]
    assert reason.startswith('Field v: "30/02/2026" ')


def test_an_unlisted_value_takes_the_default_or_fails():
    table = mapping({"J": "true", "N": "false", "-": None})
    assert own("boolean", table, "J", "N", "-", None, "j") == (
        ["true", "false", None, None],
        ['Field v, from "j": the value is not one that the template lists. Send a listed one.'],
    )
    assert own("boolean", table, "J", "j", None, default="no") == (["true", "false", "false"], [])
    assert own("boolean", table | {"ignore_case": True}, "j") == (["true"], [])


def test_a_look_up_gives_the_name_or_an_attribute_of_an_active_code(blank):
    targets = {"kind": "kind", "code": "code", "name": "name", "size": "attributes.floor area"}
    fields = [{"name": name, "target": target} for name, target in targets.items()]
    blank.apply(
        template(*fields, {"name": "active", "target": "active", "type": "boolean"}, name="r")
        | {"process": "reference_data"},
        {"kind": "integration", "name": "r", "template": "r"},
    )
    rows = ["store,01,North,80,y", "store,02,South,,y", "store,03,Shut,5,n", "store,04,East,big,y", "room,05,Hall,1,y"]
    assert blank.run("r", blank.write("\n".join(["kind,code,name,size,active", *rows]))).report["posted"] == 5
    look_up = {"type": "lookup", "kind": "store"}
    size = made("size", "integer", look_up | {"field": "code", "attribute": "floor area"}, default="0")
    name = {"name": "name", "transform": look_up}

    result = check(blank, "name,code\n01,01\n02,02\n01,03\n03,01\n05,01\n01,04\n", name, "code", size)

    assert cells(result) == [["North", "01", 80], ["South", "02", 0], ["North", "03", 0]]
    assert [problem[:16] for problem in problems(result).values()] == ["NF Unknown name."] * 2 + ["BR Invalid size."]


def test_a_look_up_in_a_list_that_is_empty_finds_nothing():
    values, (reason,) = own("integer", {"type": "lookup", "kind": "store", "attribute": "size"}, "01", None)
    assert values == [None]
    assert "no active store has this code" in reason


@pytest.mark.parametrize(
    ("kind", "text", "cell", "value"),
    [
        ("integer", "${v:substringBefore('pts')}", "12 pts", "12"),
        ("number", "exp{hdr{v} / 8}", "9", "1.125"),
        ("number", "${v:toDecimal():divide(8)}", "9", "1.125"),
        ("boolean", "${v:startsWith('A')}", "AB", "true"),
        ("date", "${v:toDate('dd/MM/yyyy')}", "01/02/2026", "2026-02-01T00:00:00Z"),
        ("string", "${v:replaceEmpty('none')}", None, "none"),
        ("string", "${v:substring(1)}", "a", None),
    ],
)
def test_an_expressions_result_is_read_as_the_fields_type(kind, text, cell, value):
    assert own(kind, expression(text), cell) == ([value], [])


def test_a_piece_of_a_cell_is_as_ambiguous_as_a_cell():
    piece = expression("${v:substringBefore(' ')}")
    assert "decimal_mark" in own("integer", piece, "1.000 Pkt")[1][0]
    assert own("integer", piece, "1.000 Pkt", decimal_mark=",") == (["1000"], [])


def test_an_expression_that_fails_costs_its_row():
    values, reasons = own("integer", expression("exp{6 / hdr{v}}"), "0", "4", "2", default="1")
    assert values == ["3"]
    assert ["the expression fails" in reasons[0], "the result is not a whole" in reasons[1]] == [True, True]


def test_a_transform_reads_the_results_of_others_and_a_row_is_told_of_the_first_fault(blank):
    label = made("label", "string", expression("${points}${unit}"), required=True)
    points = made("points", "integer", formula("tier * 10"))
    tier = {"name": "tier", "type": "integer", "transform": mapping({"Gold": "2"})}
    unit = made("unit", "string", expression("const{p}"))
    result = check(blank, "tier\nGold\nTin\n", label, points, tier, unit)
    assert cells(result) == [["20p", 20, 2, "p"]]
    assert problems(result)[3].startswith("BR Invalid tier. ")


def test_every_transform_takes_a_block_with_no_value():
    table = {"type": "rates", "amount": "n", "date": "d", "by": "s", "rounding": "up"}
    transforms = [formula("n / n + 1"), formula("1"), join("s"), mapping({"a": "1"}, field="s"), expression("${s}")]
    transforms += [expression("const{1}"), table | {"periods": [{"key": "a", "rate": "1"}]}]
    fields = [{"name": "s"}, {"name": "n", "type": "number"}, {"name": "d", "type": "date"}]
    fields += [made(str(n), "integer", transform) for n, transform in enumerate(transforms)]
    result = Mapping([*fields, {"name": "i", "type": "array", "count": 2, "fields": [{"name": "a"}]}], {"s": [None]})
    expected = ("", None, None, None, 1, None, None, None, 1, None, [])
    assert result.mapper.for_people(result.mapped).rows() == [expected]


@pytest.mark.parametrize("secret", ["card", "copy"])
@pytest.mark.parametrize("last", [mapping({"a": "1"}, field="copy"), expression("${copy}x"), join("copy", "copy")])
def test_a_sensitive_value_is_masked_in_the_reasons_of_fields_made_from_it(secret, last):
    fields = [{"name": "card"}, made("copy", "string", join("card")), made("v", "integer", last)]
    (reason,) = Mapping([f | {"sensitive": f["name"] == secret} for f in fields], {"card": [CARD]}).reasons().values()
    assert 'from copy "****4444":' in reason
    assert CARD[:8] not in reason


def test_a_process_masks_a_target_that_is_made_from_a_sensitive_field(feedport):
    member = made("member", "string", join("card"), target="loyaltyId")
    feedport.apply(
        *activity({"name": "card", "sensitive": True}, POINTS, member, response={"columns": [{"source": "reason"}]})
    )
    assert "****4444" in feedport.run("t", feedport.write(f"card,points\n{CARD},5\n")).response


def test_a_key_is_of_cells_before_their_transforms(feedport):
    feedport.apply(*activity(MEMBER, POINTS))
    assert feedport.run("t", feedport.write("member,points\n1001,5\n")).codes == ["Y"]
    feedport.apply(*activity(MEMBER, POINTS | {"transform": formula("points / 5", rounding="down")}))
    assert feedport.run("t", feedport.write("member,points\n1001,6\n1001,5.00\n1001,4\n")).codes == ["Y", "RC", "BR"]


def test_a_transformed_unique_key_is_the_cells_that_it_is_made_from(feedport):
    reference = made("reference", "string", join("till", "receipt"), target="externalId", unique_key=True)
    feedport.apply(*activity(MEMBER, POINTS, "till", "receipt", reference))
    rows = ["1001,5,1,23", "1001,5,1,24", "1001,6,1,23", "1001,5,,"]
    result = feedport.run("t", feedport.write("\n".join(["member,points,till,receipt", *rows])))
    assert result.codes == ["Y", "Y", "RC", "BR"]
    assert "lacks receipt" in refusal(feedport("check", "t", feedport.write("member,points,till\n1001,5,1\n")))


def test_a_file_with_no_column_to_make_the_points_from_is_refused(blank):
    points = made("points", "integer", formula("amount * 2"), target="value")
    blank.apply(activity(MEMBER, "note", {"name": "amount", "type": "number"}, points)[0])
    assert "the header lacks amount" in refusal(blank("check", "t", blank.write("member,note\n1001,x\n")))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ([made("v", "string", join("w")), made("w", "string", join("v"))], "is made from itself, through"),
        ([made("v", "string", mapping({"a": "b"}))], "reads its own cell, and it has none"),
        ([{"name": "v", "transform": join("a")}], "set `from_file: false`"),
        ([made("v", "string", join("a", "a", separator=["-", "-"]))], "List a separator for each"),
        ([made("v", "boolean", mapping({"J": "ja"}, field="a"))], "for 'J', the result is not a yes or a no"),
        ([made("v", "string", mapping({"a": "1", "A": "2"}, field="a", ignore_case=True))], "twice. Keep one"),
        ([made("v", "string", mapping({"": "1"}, field="a"))], "lists the empty text"),
        ([made("v", "string", expression("${nope}"))], "names nope, which is no field"),
        ([made("v", "string", expression("${UUID()}"), unique_key=True)], "reads nothing that the file holds"),
        ([{"name": "g", "generate": {}}, made("v", "string", join("g"))], "generated after it"),
    ],
)
def test_a_transform_that_makes_no_sense_is_refused(blank, fields, words):
    assert words in refusal_of(blank, "a", *fields)


@pytest.mark.parametrize(
    ("kind", "listed", "words"),
    [("integer", "010", "never spelt '010'"), ("boolean", "Y", "never spelt 'Y'"), ("number", "1.50", "type number")],
)
def test_a_mapping_that_would_pass_over_a_listed_value_is_refused(blank, kind, listed, words):
    mapped = made("b", "string", {"type": "mapping", "field": "a", "values": {listed: "x"}}, default="y")
    assert words in refusal_of(blank, {"name": "a", "type": kind}, mapped)
