"""Telling when a change would give rows that have posted other keys, so that they could post again."""

import sqlalchemy as sa

from feedport.catalog.documents import Integration, Template
from feedport.catalog.plan import Plan
from feedport.catalog.store import Catalog
from feedport.db.schema import feed_files, runs
from feedport.mapping.fields import InputField
from feedport.mapping.identity import Identity


def changed_keys(name: str, before: Catalog, after: Catalog) -> str | None:
    """Say what changes the keys that an integration has used, if anything does."""
    old = before.find(Integration, name)
    if old is None or not _has_used_keys(after.connection, old.id):
        return None
    return _change(Plan.of(before, name), Plan.of(after, name))


def _has_used_keys(connection: sa.Connection, integration_id: int) -> bool:
    may_have_posted = sa.or_(runs.c.posted > 0, runs.c.status.in_(["running", "failed"]))
    query = sa.select(runs.c.id).join(feed_files).where(feed_files.c.integration_id == integration_id)
    return connection.scalar(query.where(~runs.c.dry_run, may_have_posted).limit(1)) is not None


def _change(old: Plan, new: Plan) -> str | None:
    if old.space != new.space:
        return "its partner, process or namespace"
    before, after = (Identity(plan.template.settings.fields).ingredients() for plan in (old, new))
    if [(field.name, field.unique_key) for field in before] != [(field.name, field.unique_key) for field in after]:
        return "the fields that identify a row"
    for was, field in zip(before, after, strict=True):
        if _reads_otherwise(was, field):
            return f"how the field {field.name} is read"
        if _has_moved(was, field, old.template.settings, new.template.settings):
            return f"the column of the field {field.name}"
        if field.type in ("string", "json") and _spelling(old) != _spelling(new):
            return f"the encoding, quote or escape that the field {field.name} is read with"
        if field.type == "date" and old.partner.settings.time_zone != new.partner.settings.time_zone:
            return f"the time zone of the field {field.name}"
    return None


def _spelling(plan: Plan) -> tuple[str | None, ...]:
    settings = plan.template.settings.format
    return tuple(getattr(settings, name) for name in settings.spelling)


def _has_moved(was: InputField, field: InputField, old: Template, new: Template) -> bool:
    """Whether a file that has posted would give the field another of its columns, and not be refused."""
    if (was.start, was.length, was.path) != (field.start, field.length, field.path):
        return True
    before, after = (getattr(template.format, "header", "by_name") for template in (old, new))
    if after == "by_name":
        names = {field.column or field.name, *field.aliases}
        return before == "by_name" and (was.column or was.name) not in names
    return after != "by_position" and _position(was, old) != _position(field, new)


def _position(field: InputField, template: Template) -> int | None:
    return [other.name for other in template.fields if other.from_file].index(field.name) if field.from_file else None


def _reads_otherwise(old: InputField, new: InputField) -> bool:
    # A first date format or decimal mark only settles values that were rejected without it.
    spellings = ((old.date_format, new.date_format), (old.decimal_mark, new.decimal_mark))
    respelt = any(was is not None and was != is_now for was, is_now in spellings)
    return respelt or (old.type, old.trim, old.generate) != (new.type, new.trim, new.generate)
