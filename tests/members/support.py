"""Feeds whose columns are named after the targets that they fill."""

import csv
import io

from tests.posting.support import feed

TYPES = {"birthDate": "date", "enrolDate": "date", "primary": "boolean", "active": "boolean"}


class Feed:
    """A column that is called `reference` is the unique key."""

    def __init__(self, feedport, process, columns, *, name=None, fields=None, **settings):
        self.feedport, self.name, self.columns = feedport, name or process, columns
        listed = [_field(column) | (fields or {}).get(column, {}) for column in columns.split(",")]
        self.documents = feed(self.name, process, listed, **settings)

    def applied(self):
        self.feedport.apply(*self.documents)
        return self

    def run(self, *lines, dry_run=False):
        """A line is its text, or a list of its cells. Cells that it lacks at its end are empty."""
        text, width = io.StringIO(), self.columns.count(",") + 1
        rows = [line.split(",") if isinstance(line, str) else list(line) for line in (self.columns, *lines)]
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(row + [""] * (width - len(row)) for row in rows)
        return self.feedport.run(self.name, self.feedport.write(text.getvalue()), *(["--dry-run"] if dry_run else []))

    def __call__(self, *lines, dry_run=False):
        return " ".join(row["errorCode"] or row["success"] for row in rows_of(self.run(*lines, dry_run=dry_run)))


def _field(column):
    if column == "reference":
        return {"name": column, "unique_key": True}
    return {"name": column, "target": column, "type": TYPES.get(column, "string")}


def rows_of(result):
    assert result.response is not None, result.err + result.out
    return list(csv.DictReader(io.StringIO(result.response, newline="")))


def member(feedport, name):
    return feedport("members", "show", name, "--json").report


def references(feedport, kind):
    listed = feedport("references", "list", kind, "--json").lines
    return {row["code"]: (row["name"], row["active"], row["attributes"]) for row in listed}
