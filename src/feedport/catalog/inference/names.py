"""Naming fields, and what a name tells of a column."""

import re
from collections.abc import Iterable

from feedport.formats.delimited.header import plain_name

CODES = r"id|ids|no|nr|num|number|code|zip|postcode|phone|mobile|card|account|ref|reference|sku|key|type|version|name"
COUNTS = r"points?|pts|miles|qty|quantity|count|nights|units|cents"
AMOUNTS = rf"{COUNTS}|amount|amt|value|total|subtotal|price|cost|balance|revenue|spend|fee|tax|discount|rate"
DATES = r"date|dt|day|time|timestamp|datetime|dob|birthday|birthdate|checkin|checkout|arrival|departure|at|on"
FLAGS = r"is|has|flag|active|enabled|opt|optin|optout|consent|subscribed|primary|verified"


def field_names(labels: Iterable[str]) -> list[str]:
    """A label stays as it is where it can. No two names match each other, even loosely."""
    bases = [
        " ".join("".join(c if c.isprintable() else " " for c in label).split())[:90].strip() or f"column_{number}"
        for number, label in enumerate(labels, 1)
    ]
    own, names = set(map(plain_name, bases)), dict[str, str]()
    for base in bases:
        name, count = base, 1
        while plain_name(name) in names or (count > 1 and plain_name(name) in own):
            count += 1
            name = f"{base}_{count}"
        names[plain_name(name)] = name
    return list(names.values())


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_code(name: str) -> bool:
    """`points_card` is, and `card_points` is not."""
    return any(re.fullmatch(CODES, word) for word in words(name)[-1:])


def tells(name: str, pattern: str) -> bool:
    return not is_code(name) and any(re.fullmatch(pattern, word) for word in words(name))
