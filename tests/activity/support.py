"""Shorthand for the activity tests."""

from tests.posting.support import answers, feed

SCHEME = {"name": "scheme", "target": "schemeId", "default": "4321"}
TARGETS = {"reference": "externalId", "member": "loyaltyId", "points": "value", "original": "originalExternalId"}


class Feed:
    """An integration whose files have these columns. A row may leave off its last cells."""

    def __init__(self, feedport, name, process, fields, partner="host", **settings):
        template, integration = feed(name, process, fields, partner=partner, **settings)
        feedport.apply(template | {"partner": partner}, integration)
        self._feedport, self._name, self._columns = feedport, name, [field["name"] for field in fields]

    def file(self, *rows, name=None):
        padded = (row + "," * (len(self._columns) - 1 - row.count(",")) for row in rows)
        return self._feedport.write("\n".join([",".join(self._columns), *padded, ""]), name)

    def run(self, *rows, name=None, dry_run=False):
        return self._feedport.run(self._name, self.file(*rows, name=name), *["--dry-run"] * dry_run)

    def __call__(self, *rows, **options):
        return answers(self.run(*rows, **options))


def field(name, **settings):
    """Its target is its name, or what that is short for."""
    own = {"points": {"type": "integer"}, "reference": {"unique_key": True}}.get(name, {})
    return {"name": name, "target": TARGETS.get(name, name), **own, **settings}


def sales(feedport, name="sales", **settings):
    """Takes `reference,member,points,original,scheme,identity`."""
    fields = [*map(field, TARGETS), SCHEME, field("identity")]
    return Feed(feedport, name, "activity", fields, **settings)


def partner(name="shop", **grant):
    return {"kind": "partner", "name": name, "grant": {"schemes": ["4321"], "processes": ["activity"], **grant}}
