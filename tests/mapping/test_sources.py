"""Values from beyond the row."""

import pytest

from tests.mapping.support import MEMBER, POINTS, Mapping, activity, expression, made, refusal_of

TWO_EQUAL_ROWS = {"member": ["1", "1"], "points": ["5", "5"]}


def keys_differ(name, *fields):
    first, second = Mapping([MEMBER, POINTS, *fields], TWO_EQUAL_ROWS, {name: ["a", "b"]}, "activity").keys()
    return first != second


@pytest.mark.parametrize(
    ("settings", "text", "value"),
    [
        ({"source": "head.x", "type": "number", "decimal_mark": ","}, "1.234", "1.234"),
        ({"source": "head.x", "type": "number"}, "1.234", "1.234"),
        ({"source": "head.x", "type": "date", "date_format": "yyyy-dd-MM"}, "2026-02-01T00:00:00Z", "2026-02-01T00"),
        ({"source": "head.x", "type": "date", "date_format": "ddMMyyyy"}, "01022026", "2026-02-01T00"),
        ({"source": "filename.x", "type": "number", "decimal_mark": ","}, "1.234", "1234"),
        ({"source": "filename.x", "type": "date", "date_format": "ddMMyy"}, "010226", "2026-02-01T00"),
        ({"source": "record", "default": "none"}, "", "none"),
    ],
)
def test_a_source_is_read_as_the_fields_type(settings, text, value):
    mapping = Mapping([MEMBER, {"name": "v", **settings}], {"member": ["1"]}, {settings["source"]: [text]})
    assert [text.removesuffix(":00:00Z") for text in mapping.values("v")] == [value]
    assert (list(mapping.mapper.columns), mapping.mapper.outside) == (["member"], {settings["source"]})


@pytest.mark.parametrize(
    ("name", "fields", "counts"),
    [
        ("head.x", [{"name": "v", "source": "head.x", "target": "location"}], True),
        ("record", [{"name": "v", "source": "record", "target": "location"}], True),
        ("head.x", [made("v", "string", expression("${head.x}"), target="location")], True),
        ("head.x", [{"name": "v", "source": "head.x"}, made("w", "string", expression("${v}"), target="state")], True),
        ("head.x", [{"name": "v", "source": "head.x"}], False),
        ("filename", [{"name": "v", "source": "filename", "target": "location"}], False),
        ("filename.x", [made("v", "string", expression("${filename.x}"), target="location")], False),
        ("filename.x", [{"name": "v", "source": "filename.x", "unique_key": True}], True),
    ],
)
def test_a_key_has_what_the_file_holds_and_posts_but_its_name_only_on_request(name, fields, counts):
    assert keys_differ(name, *fields) == counts


def test_equal_rows_under_another_header_are_new_but_not_under_another_name(feedport):
    day = {"name": "day", "type": "date", "date_format": "ddMMyy"}
    head = {"name": "head", "role": "header", "match": {"text": "H"}, "fields": [{"name": "tag"}, day]}
    date = {"name": "date", "type": "date", "source": "head.day", "target": "date"}
    store = {"name": "store", "source": "filename.store", "target": "location"}
    settings = {"format": {"header": "none"}, "records": [head], "file_name": r"(?P<store>\w+)\.csv"}
    feedport.apply(*activity(MEMBER, POINTS, date, store, **settings))
    files = {"a.csv": "010226", "b.csv": "010226", "c.csv": "020226"}
    paths = [feedport.write(f"H,{day}\n1001,5\n", name) for name, day in files.items()]

    assert [feedport.run("t", path).report["posted"] for path in paths] == [1, 0, 1]
    row = feedport("check", "t", paths[0]).report
    assert (row["date"], row["store"]) == ("2026-02-01T00:00:00Z", "a")


def test_a_shared_part_of_a_key_does_not_stand_in_for_a_rows_own():
    fields = [{"name": "batch", "source": "head.x", "unique_key": True}, {"name": "receipt", "unique_key": True}]
    mapping = Mapping(fields, {"receipt": ["1", None]}, {"head.x": ["7", "7"]})
    assert mapping.reasons() == {2: "Field receipt is empty. Fill it in."}


def test_totals_see_every_row_as_the_file_has_it():
    conditions = ["${member:equals(${head.x})}", "exp{1 / hdr{points} > 0}"]
    cells = {"member": ["1", "2", "1", "1"], "points": ["5", "x", None, "0"]}
    mapping = Mapping([MEMBER, POINTS | {"default": "7"}], cells, {"head.x": ["1"] * 4}, conditions=conditions)
    mapper, mapped = mapping.mapper, mapping.mapped

    assert mapper.outside == {"head.x"}
    assert mapper.parsed(mapped, "points").to_list() == [5, None, None, 0]
    assert mapper.unreadable(mapped, "points").to_list() == [False, True, False, False]
    assert mapper.holds(mapped, conditions[0]).to_list() == [True, False, True, True]
    assert mapper.holds(mapped, conditions[1]).to_list() == [True, False, True, False]


def test_the_keys_of_whole_rows_go_by_parsed_values_whatever_the_unique_key():
    mapping = Mapping([MEMBER | {"unique_key": True}, POINTS], {"member": ["1"] * 3, "points": ["5", "05.0", "6"]})
    first, same, other = mapping.mapper.whole_row_keys(mapping.mapped).rows()
    assert first == same != other


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ({"source": "header.day"}, "there is no source header.day"),
        ({"source": "filename", "column": "x"}, "`source` and `column` do not go together"),
        ({"source": "header.sum", "type": "number", "implied_decimals": 2}, "how a number's cell is written"),
    ],
)
def test_a_source_that_makes_no_sense_is_refused(blank, field, words):
    assert words in refusal_of(blank, "a", {"name": "v", **field})
