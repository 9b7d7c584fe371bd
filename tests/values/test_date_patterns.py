import pytest

from feedport.core.date_patterns import to_strftime


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "%Y-%m-%dT%H:%M:%S.%3f%:z"),
        ("YYYY-MM-DDTHH:mmZ", "%Y-%m-%dT%H:%M%z"),
        ("EEE d MMM YY, h a", "%a %-d %b %y, %-I %p"),
        ("M H hh MMMM DDD", "%-m %-H %I %B %j"),
        ("HH 'o''clock' ''yy 100%", "%H o'clock '%y 100%%"),
    ],
)
def test_a_pattern_is_translated(pattern, expected):
    assert to_strftime(pattern) == expected


@pytest.mark.parametrize(("pattern", "named"), [("yyyy-ww", '"ww"'), ("yyy", '"yyy"'), ("HH 'h", "never closed")])
def test_a_refusal_names_what_is_wrong(pattern, named):
    with pytest.raises(ValueError, match=named):
        to_strftime(pattern)
