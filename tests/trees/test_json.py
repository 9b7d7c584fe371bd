import json

import pytest

from feedport.core.errors import BadFile
from tests.trees.support import POINTS, array, check, column, rows, run, template

AB = [column("a"), column("b")]


def whole(kind, *lines):
    return "\n".join(lines) if kind == "jsonl" else f"[{','.join(lines)}]"


@pytest.fixture(params=["jsonl", "json"])
def kind(request):
    return request.param


def test_rows_post_once_and_each_is_answered(feedport, kind):
    lines = ['{"ref":"A","member":1001,"points":5}', '{"Points":"7","MEMBER":"1002","ref":"B"}']

    result = run(feedport, whole(kind, *lines, '{"ref":"C","member":1001,"points":1.5}', lines[0]), kind)

    assert result.codes == ["Y", "Y", "BR", "DR"]
    assert feedport.balances() == {"1001": 5, "1002": 7, "1003": 0}


def test_numbers_keep_their_text(blank, kind):
    numbers = ["8.20", "12345678901234567890", "1e3", "-0", "0.1000000000000000055"]

    result = check(blank, whole(kind, *(f'{{"a":{number}}}' for number in numbers)), kind, ["a"])

    assert [line["a"] for line in result.lines] == numbers


def test_paths_reach_into_objects_and_lists(kind):
    paths = ["address.city", "$.phones[1]", r"unit\.price", "address.zip", "meta"]
    columns = [column(path, path, "json" if path == "meta" else "string") for path in paths]
    row = '{"Address":{"CITY":"Bern","zip":null},"phones":["1","2"],"unit.price":2,"meta":{"n": [1.50, "\\"x"]}}'

    assert rows(whole(kind, row), kind, columns) == [("Bern", "2", "2", None, '{"n":[1.50,"\\"x"]}')]


def test_an_exact_name_wins_and_is_no_other_fields_loose_name():
    assert rows('{"ID":1,"id":2}\n{"Id":3}', "jsonl", [column("id")]) == [("2",), ("3",)]
    assert rows('{"ID":1}', "jsonl", [column("id"), column("ID")]) == [(None, "1")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ('{"a":1,"a":1}', "Field a is given twice"),
        ('{"A":1,"_a":2}', "Field a is given twice"),
        ('{"a":[1]}', "Field a holds a list"),
        ('{"a":{"x":1}}', "Field a holds an object"),
        ('{"a":1,"in":"text"}', "Field b has plain text where its parts should be"),
        ('{"a":1,"in":[{"b":1}]}', "Field b is inside a list"),
        ('{"a":1,"in":{"b":1},"in":{}}', "Field b is given twice"),
        ('{"x":1,"4111111111111111":2}', "none of the template's fields; it has x, ****."),
        ('{"a":"\\u0000"}', "NUL"),
        ('{"a":"\\ud800"}', "not valid JSON"),
        ("5", "not a JSON object"),
        ('{"a":1,"x":' + "[" * 100 + "]" * 100 + "}", "nested more than 100 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_a_row_that_cannot_be_read_whole_is_rejected_alone(kind, row, reason):
    first, bad, last = rows(whole(kind, '{"a":1}', row, '{"a":3,"in":""}'), kind, [column("a"), column("b", "in.b")])

    assert (first, last) == (("1", None), ("3", None))
    assert reason in bad


def test_arrays_take_their_items_and_are_never_cut():
    lines = ['{"l":[{"s":"A","q":1},{"q":2}]}', '{"l":{"s":"B"}}', '{"l":null}', '{"l1s":"C"}']
    lines += ['{"l":[{},{},{"s":"D"}]}', '{"l":[{"x":1}]}', '{"l":["E"]}', '{"l":[{"s":1,"s":2}]}']

    read = rows("\n".join(lines), "jsonl", array("l", 2, "s", "q"))

    assert read[:4] == [("A", "1", None, "2"), ("B", None, None, None), (None,) * 4, ("C", None, None, None)]
    reasons = ["has 3 items, and the template takes 2", "none of its fields", "plain text", "whose s is given twice"]
    assert all(reason in row for reason, row in zip(reasons, read[4:], strict=True))
    assert rows('{"tags":["x",2]}', "jsonl", array("tags", 3, "tag")) == [("x", "2", None)]


def test_a_bad_line_is_named_by_its_line(blank):
    result = check(blank, '\ufeff{"a":1}\r\n\r\n{"a":2\r\n  \r{"a":3}', "jsonl", ["a"])

    assert result.lines == [{"a": "1"}, {"a": "3"}]
    assert "line 3" in result.err
    assert "not valid JSON" in result.err


@pytest.mark.parametrize(
    ("text", "way", "message"),
    [
        ('[{"a":1},\n {"a":2 "b":3}]', None, "line 2, column 9: this is not valid JSON (expecting ',' delimiter)"),
        ('[{"a":1},', None, "line 1, column 10"),
        ('[{"a":1}', None, "ends too soon"),
        ('[{"a":NaN}]', None, "NaN is not a JSON value"),
        ('[{"a":1}]\n[{"a":2}]', None, "line 2, column 1: there is more after the end"),
        ("a,b\n1,2", None, "starts with neither"),
        (b'[\n{"a":"\xe9"}]', None, "line 2, column 7: the text is not utf-8"),
        ('{"items":[]}', None, "an object, not an array. Set `rows`"),
        ('{"note":"x","list":[{"z":1}]}', "items", "no rows at `items`; the file has note, list"),
        ('{"items":"none"}', "items", "no rows at `items`"),
        ('[{"a":1,"b":2}]', "items", "no rows at `items`; the file has a, b"),
        ('{"items":[],"itmes":[{"a":1,"b":2}]}', "items", "itmes holds what looks like a row"),
        ('{"x":[{"y":[]},{"a":1,"b":2}]}', "x.y", "stands among the batches"),
        ('{"x":[{"y":[]},5]}', "x.y", "something other than an object"),
        ("[" * 100_000, None, "nested more than 100 levels"),
        ('[{"a":"' + "x" * (6 << 20), None, "column 2: the value that starts here is longer than 1 MB"),
        ('{"other":[' + "1," * (1 << 20) + "1]}", "items", "more than 1 MB that is not at `items`"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_document_that_may_hide_rows_is_refused(text, way, message):
    with pytest.raises(BadFile) as refusal:
        rows(text, "json", AB, rows=way)

    assert message in str(refusal.value)


def test_an_array_is_not_read_as_lines():
    with pytest.raises(BadFile, match="one JSON array"):
        rows('[\n{"a":1},\n{"a":2}\n]', "jsonl", AB)


def test_a_long_line_refuses_the_file():
    with pytest.raises(BadFile, match="line 2: the line is longer than 1 MB"):
        rows('{"a":1}\n' + "x" * (7 << 20), "jsonl", AB)


def test_a_fault_far_into_a_minified_array_posts_nothing(feedport):
    text = json.dumps([{"ref": f"é{n}", "member": 1001, "points": 1} for n in range(5000)], ensure_ascii=False)
    text = text.replace('"é4000", ', '"é4000" ')

    result = run(feedport, text, "json")

    assert result.report["status"] == "refused"
    assert f"line 1, column {text.index('é4000') + 8}:" in result.report["error"]
    assert feedport.balances()["1001"] == 0


@pytest.mark.parametrize("text", ['{"d":{"r":[]}}', '{"d":{"r":null},"n":0}', '{"d":[],"n":0}'])
def test_an_empty_list_is_a_file_with_no_rows(feedport, text):
    assert run(feedport, text, "json", rows="d.r").report["status"] == "completed"


def test_a_file_with_nothing_in_it_is_empty(feedport, kind):
    assert "the file is empty" in run(feedport, "\n", kind).report["error"]


def test_a_key_that_no_row_has_refuses_the_file(feedport, kind):
    result = run(feedport, whole(kind, '{"reference":"A","member":1001,"points":5}'), kind)

    assert "no row has ref; the rows have reference, member, points" in result.report["error"]


def test_the_log_notes_an_optional_field_that_no_row_has(feedport):
    result = run(feedport, '{"ref":"A","member":1001,"points":5,"shop":1}', "jsonl", [*POINTS, {"name": "store"}])

    assert "No row has store; the rows have" in feedport("runs", "logs", result.report["run"]).out


def test_utf_16_is_read_when_the_template_names_it(kind):
    assert rows(whole(kind, '{"a":"é"}').encode("utf-16"), kind, AB, encoding="utf-16") == [("é", None)]


def header(match, role="header"):
    return {"records": [{"name": "top", "role": role, "match": match}]}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (template("json", [{"name": "a", "start": 1}]), "has a `start` or a `length`"),
        (template("jsonl", [{"name": "a", "path": "a..b"}]), "`a..b`, which is not a path"),
        (template("xml", [{"name": "a", "path": "a[@x='1']"}]), "which is not a path"),
        (template("xml", ["a"], "Row/@id"), "leads to no list of rows"),
        (template("json", ["a"], "items[*]"), "not a path"),
        (template("jsonl", ["a"], "items"), "rows"),
        (template("jsonl", ["a"], **header({"text": "H"})), "Say with `path`"),
        (template("json", ["a"], **header({"line": "first"})), "speaks of lines"),
        (template("json", ["a"], "items", **header({"path": "items.x"})), "cannot be at `items.x`"),
        (template("json", ["a"], "items", **header({"path": "more"}, "detail")), "cannot be at `more`"),
        (template("xml", ["a"], match={"path": "Row"}), "set the format's `rows`"),
    ],
)
def test_apply_refuses_what_the_format_cannot_follow(blank, document, message):
    result = blank.try_apply(document)

    assert result.status != 0
    assert message in result.err


@pytest.mark.parametrize(("mark", "quoted"), [(None, "2,5"), (",", "2,500"), (".", "2.500")])
def test_a_number_is_not_read_by_the_decimal_mark(blank, kind, mark, quoted):
    number = {"type": "number"} | ({"decimal_mark": mark} if mark else {})
    fields = [{"name": "a", **number}, {"name": "b", "type": "array", "count": 1, "fields": [{"name": "c", **number}]}]
    values = ["1.125", "-12.000", "1.125e1", f'"{quoted}"']

    result = check(blank, whole(kind, *(f'{{"a":{value},"b":[{value}]}}' for value in values)), kind, fields)

    read = [(float(line["a"]), float(line["b"][0]["c"])) for line in result.lines]
    assert read == [(each, each) for each in (1.125, -12, 11.25, 2.5)]


@pytest.mark.parametrize("mark", [{}, {"decimal_mark": ","}])
def test_nor_is_a_number_in_a_header(blank, mark):
    top = {"name": "top", "role": "header", "match": {"path": "."}, "fields": [{"name": "r", "type": "number", **mark}]}
    fields = ["a", {"name": "rate", "type": "number", "source": "top.r"}]

    result = check(blank, '{"r":1.125,"rows":[{"a":1}]}', "json", fields, "rows", records=[top])

    assert float(result.report["rate"]) == 1.125


def test_implied_decimals_apply_to_a_number_with_no_point(blank, kind):
    fields = [{"name": "a", "type": "number", "implied_decimals": 3}]

    assert check(blank, whole(kind, '{"a":1125}', '{"a":1.125}'), kind, fields).lines == [{"a": "1.125"}] * 2
