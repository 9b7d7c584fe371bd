from feedport.values import parse_boolean
from tests.values.reading import values


def test_yes_and_no_read_in_any_case():
    assert values(parse_boolean, ["true", "tRuE", "YES", "y", "T", "1"]) == [True] * 6
    assert values(parse_boolean, ["false", "False", "nO", "N", "f", "0"]) == [False] * 6


def test_other_words_are_refused():
    assert values(parse_boolean, ["maybe", "2", "-1", "tru", "on", None]) == [None] * 6
