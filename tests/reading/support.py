"""Templates for the tests, and files read through them."""

import re

from tests.harness import Result


def template(*fields, name="t", **format):
    """A field is its settings, or just its name."""
    fields = [{"name": field} if isinstance(field, str) else field for field in fields]
    return {"kind": "template", "name": name, "format": format, "fields": fields}


def check(feedport, content, *fields, **format):
    """Read a file through a template of these fields."""
    feedport.apply(template(*fields, **format))
    return feedport("check", "t", feedport.write(content, "in.csv"))


def cells(result: Result):
    assert result.status == 0, result.err
    return [list(line.values()) for line in result.lines]


def problems(result: Result):
    """What is said of each rejected row, by its line."""
    assert result.status == 0, result.err
    return {int(line): text for line, text in re.findall(r"^\S+, line (\d+): (.*)$", result.err, re.MULTILINE)}


def refusal(result: Result):
    assert result.status == 1, result.out + result.err
    return result.err


def apply_purchases(feedport, *fields, response=None, integration=None, **format):
    """Set up the integration `t`, whose rows are a member, points and then `fields`."""
    own = [{"name": "member", "target": "loyaltyId"}, {"name": "points", "target": "value", "type": "integer"}]
    scheme = {"name": "scheme", "target": "schemeId", "from_file": False, "default": "4321"}
    feedport.apply(
        template(*own, *fields, scheme, **format) | {"process": "activity", "response": response or {}},
        {"kind": "integration", "name": "t", "template": "t", **(integration or {})},
    )
