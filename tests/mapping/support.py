"""Fields with transforms, and a mapper to ask what the command line does not show."""

from datetime import UTC, datetime

import polars as pl

from feedport.journal.step import KeySpace
from feedport.ledger.processes import PROCESSES
from feedport.ledger.references import REFERENCES
from feedport.mapping.fields import InputField
from feedport.mapping.mapper import Context, Mapper
from tests.reading.support import template

START = datetime(2026, 4, 1, 12, tzinfo=UTC)
MEMBER = {"name": "member", "target": "loyaltyId"}
POINTS = {"name": "points", "target": "value", "type": "integer"}
SCHEME = {"name": "scheme", "target": "schemeId", "from_file": False, "default": "4321"}


def made(name, kind, transform, **settings):
    """A field with no column."""
    return {"name": name, "type": kind, "from_file": False, "transform": transform, **settings}


def formula(text, **settings):
    return {"type": "arithmetic", "formula": text, **settings}


def expression(text):
    return {"type": "expression", "expression": text}


def activity(*fields, **settings):
    """The template and the integration `t`."""
    return (
        template(*fields, SCHEME) | {"process": "activity", **settings},
        {"kind": "integration", "name": "t", "template": "t"},
    )


def refusal_of(feedport, *fields, **settings):
    result = feedport.try_apply(template(*fields) | settings)
    assert result.status == 1, result.out
    return result.err


class Mapping:
    """`cells` and `outside` hold a list of texts under each name."""

    def __init__(self, fields, cells, outside=None, process=None, conditions=()):
        fields = [InputField.model_validate(field) for field in fields]
        context = Context("UTC", START, lambda kind: REFERENCES.to_frame())
        self.mapper = Mapper(fields, PROCESSES.get(process), context, conditions=conditions)
        cells, outside = ({n: pl.Series(t, dtype=pl.String) for n, t in c.items()} for c in (cells, outside or {}))
        count = len(next(iter(cells.values())))
        lines, broken = pl.int_range(1, count + 1, eager=True), pl.Series([None] * count, dtype=pl.String)
        self.mapped = self.mapper.map(lines, cells, broken, False, outside)

    def values(self, name):
        return self.mapper.text(self.mapped, name).to_list()

    def reasons(self):
        return dict(self.mapped.rejected.select("line", "reason").rows())

    def keys(self):
        return self.mapper.keys(self.mapped, KeySpace(1, "test")).rows()

    def target(self, name):
        return pl.concat(self.mapper.for_process(self.mapped), how="horizontal")[name]
