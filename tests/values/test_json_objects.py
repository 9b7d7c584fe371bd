import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedport.values import parse_json_object
from tests.values.reading import quick, reason, values

GOOD = ["1.10", "-0", "1E+5", "1" * 50, "null", '"é\\n\\u00e9"', '"\\ud83d\\ude00"', '"{[{["', "[ ]", '[1, {"b": []}]']
BAD = ["01", "1.", "+1", "NaN", "True", "'a'", '"\t"', '"\\x"', '"\\ud800"', "[1,]", "[1}", "1,", "", '1}{"a":1']


def nested(value, depth):
    return '{"a": ' * depth + value + "}" * depth


@pytest.mark.parametrize("depth", [1, 2, 3, 4, 100])
def test_only_valid_objects_are_kept_and_they_stay_as_written(depth):
    good, bad = [nested(value, depth) for value in GOOD], [nested(value, depth) for value in BAD]
    assert values(parse_json_object, good + bad) == good + [None] * len(bad)


@pytest.mark.parametrize("cell", ["[]", "1", '"a"', "null", "[[[[{}]]]]", "a=1"])
def test_other_json_is_not_an_object(cell):
    assert "not a JSON object" in reason(parse_json_object, cell)


def test_very_deep_nesting_is_a_bad_cell():
    assert values(parse_json_object, [nested("1", 127)]) == [nested("1", 127)]
    for depth in (128, 200_000):
        assert "nested" in reason(parse_json_object, nested("1", depth))


def is_object(cell):
    try:
        parsed = json.loads(cell)
        json.dumps(parsed, ensure_ascii=False).encode()
    except ValueError:
        return False
    return isinstance(parsed, dict)


documents = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=8,
)


@quick
@given(documents, st.integers(1, 4), st.booleans(), st.sampled_from(["", *'{}[],:"\\ 0.-']))
def test_damaged_objects_agree_with_python(document, depth, ascii_only, damage):
    whole = nested(json.dumps(document, ensure_ascii=ascii_only), depth)
    cells = [whole[:at] + damage + whole[at + cut :] for at in range(len(whole)) for cut in (0, 1)]
    assert values(parse_json_object, cells) == [cell if is_object(cell) else None for cell in cells]
