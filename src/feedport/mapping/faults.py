"""What keeps a list of fields from being published."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import polars as pl

from feedport.core.errors import Fault
from feedport.ledger.process import Process
from feedport.mapping.fields import InputField
from feedport.mapping.rules import whole
from feedport.values import pattern_fault


def faults(
    fields: Sequence[InputField],
    process: type[Process] | None,
    outside: Collection[str] = (),
    conditions: Sequence[str] = (),
) -> Iterator[Fault]:
    """`outside` names the values from beyond the row that it may use. `conditions` are expressions on the row."""
    for what, names in (("name", [f.name for f in fields]), ("target", [f.target for f in fields if f.target])):
        for name, count in Counter(names).items():
            if count > 1:
                yield f"{count} fields have the {what} {name}", "Give each its own."
    if not any(field.from_file for field in fields):
        yield "no field is from the file", "Add one for each column."
    for field in fields:
        for cause, remedy in (*_of_values(field, fields), *_of_target(field, process)):
            yield f"field {field.name}: {cause}", remedy
    if not any(field.unique_key for field in fields):
        for field in (field for field in fields if field.target == "externalId"):
            yield f"field {field.name} is the reference, but it could post twice", "Set its `unique_key`."
    for need in process.needs if process else ():
        if not any(field.target in need for field in fields):
            yield f"no field has the target {' or '.join(need)}", "Give a field that `target`."


def _of_values(field: InputField, fields: Sequence[InputField]) -> Iterator[Fault]:
    if fault := _of_date_format(field.date_format):
        cause, _, remedy = fault.partition(". ")
        yield f"the date_format {cause.rstrip('.')}", remedy or "Correct it."
        return
    if field.default is not None and (why := field.parse(pl.Series([field.default]), "UTC").why) is not None:
        cause, _, remedy = why[0].partition(". ")
        yield f"the default {field.default!r} {cause}", remedy
    if field.pattern is not None:
        try:
            pl.Series([""]).str.contains(field.pattern)
            pl.Series([""]).str.contains(whole(field.pattern))
        except pl.exceptions.PolarsError:
            yield (
                "the pattern is not a regular expression",
                "Correct it. Look-around and back-references are not taken.",
            )
    for name in field.generate.prefix_with if field.generate else ():
        if name not in [other.name for other in fields]:
            yield f"`prefix_with` names {name}, which is no field", "Name a field of this template."


def _of_date_format(pattern: str | None) -> str | None:
    try:
        return None if pattern is None else pattern_fault(pattern)
    except ValueError as error:
        return f"cannot be read: {error}"


def _of_target(field: InputField, process: type[Process] | None) -> Iterator[Fault]:
    if field.target is None:
        return
    if process is None:
        yield "it has a target, but the template has no process", "Set the template's `process`."
    elif field.target not in process.targets:
        yield f"the process {process.name} has no field {field.target}", f"Use one of: {', '.join(process.targets)}."
    elif field.type not in (types := process.targets[field.target].types):
        yield f"the target {field.target} does not take the type {field.type}", f"Set `type` to {' or '.join(types)}."
