"""The shop's feed of docs/gate.md."""

import copy

import yaml

from tests.harness import yaml_in

TEMPLATE, INTEGRATION = yaml.safe_load_all(yaml_in("gate.md"))


def template(**changes):
    """With no rule for names or numbers, unless `changes` give one."""
    plain = copy.deepcopy(TEMPLATE) | {"file_name": None, "sequence": None}
    return plain | {"fields": [field for field in plain["fields"] if field["name"] != "day"]} | changes


def integration(**changes):
    return {"kind": "integration", "name": "shop", "template": "shop"} | changes


def record(document, name):
    return next(record for record in document["records"] if record["name"] == name)


def whole(number=1, *, points=(250, 50), member="1001", rows=None):
    """A file with one batch, whose references depend on its number."""
    body = [f"D,R{number}-{n},{value}" for n, value in enumerate(points)]
    total = sum(value for value in points if isinstance(value, int))
    return lines(f"H,{number}", f"B,{member}", *body, f"C,{len(body)}", f"T,{rows or len(body)},{total}")


def lines(*records):
    return "\n".join([*records, ""])


def send(feedport, text, name=None, *options):
    return feedport.run("shop", feedport.write(text, name), *options)


def check(feedport, text, *options):
    return feedport("check", "shop", feedport.write(text), *options)


def statuses(result):
    return [line["status"] for line in result.lines]
