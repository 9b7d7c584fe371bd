"""What keeps a list of fields from being published."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError

from feedport.core.errors import Fault
from feedport.expressions import compiled
from feedport.ledger.process import Process, Target
from feedport.mapping.fields import MOST_FIELDS, InputField
from feedport.mapping.graph import Graph, Slot, target_of
from feedport.mapping.identity import Identity
from feedport.values import pattern_fault
from feedport.values.patterns import is_regex

# A process with these targets moves points.
MOVE_POINTS = {"value", "schemeId"}


def faults(
    fields: Sequence[InputField],
    process: type[Process] | None,
    outside: Collection[str] = (),
    conditions: Sequence[str] = (),
) -> Iterator[Fault]:
    """`outside` names the values from beyond the row that it may use. `conditions` are expressions on the row."""
    if sum((field.count or 1) * (len(field.fields) or 1) for field in fields) > MOST_FIELDS:
        yield f"with the items of its arrays, a row has more than {MOST_FIELDS} values", "Lower a `count`."
        return
    graph = Graph(fields, conditions)
    yield from _of_group(fields, process.targets if process else None, f"the process {process and process.name}")
    yield from _of_key(graph)
    yield from _of_fixes(graph, process)
    yield from _of_cycles(graph)
    yield from _of_conditions(graph, outside)
    # The items of an array are alike, so the first speaks for all.
    firsts = [slot for items in graph.items.values() for slot in items[0]]
    for slot in (slot for slot in graph.own if not slot.item or slot in firsts):
        yield from _about(slot.name, (*_of_names(slot, graph, outside), *_of_values(slot, graph)))
    if fields and not any(slot.field.has_column for slot in graph.own):
        yield "no field is from the file", "Add one for each column."
    for need in process.needs if process else ():
        if not any(target_of(field) in need for field in fields):
            yield f"no field has the target {' or '.join(need)}", "Give a field that `target`."


def _about(name: str, found: Iterable[Fault]) -> Iterator[Fault]:
    return ((f"field {name}: {cause}", remedy) for cause, remedy in found)


def _of_group(fields: Sequence[InputField], targets: Mapping[str, Target] | None, owner: str) -> Iterator[Fault]:
    """The faults in the names and the targets of a row's fields, or of an item's."""
    for what, names in (("name", [f.name for f in fields]), ("target", [f.target for f in fields if f.target])):
        for name, count in Counter(names).items():
            if count > 1:
                yield f"{count} fields have the {what} {name}", "Give each its own."
    for field in fields:
        yield from _about(field.name, _of_target(field, targets, owner))


def _of_target(field: InputField, targets: Mapping[str, Target] | None, owner: str) -> Iterator[Fault]:
    name, target = field.target, (targets or {}).get(target_of(field))
    if name is None:
        yield from _of_group(field.fields, {}, "an array with no `target`")
    elif targets is None:
        yield "it has a target, but the template has no process", "Set the template's `process`."
    elif target is None or ("." in name and not target.is_open):
        yield f"{owner} has no field {name}", f"Use one of: {', '.join(targets)}." if targets else "Give it one."
    elif target.is_open and not name.partition(".")[2]:
        yield f"the target {name} is filled a part at a time", f"Name the part, as in {target_of(field)}.colour."
    elif field.type not in target.types:
        yield f"the target {name} does not take the type {field.type}", f"Set `type` to {' or '.join(target.types)}."
    elif target.items:
        yield from _of_group(field.fields, target.items, f"an item of {name}")
        if not any(child.target for child in field.fields):
            yield "none of its `fields` has a target", f"Use any of: {', '.join(target.items)}."


def _of_key(graph: Graph) -> Iterator[Fault]:
    keys = [slot for slot in graph.own if slot.field.unique_key]
    for slot in (slot for slot in graph.own if slot.field.target == "externalId" and not keys):
        yield f"field {slot.name} is the reference, but it could post twice", "Set its `unique_key`."
    for slot in (slot for slot in keys if slot.field.transform):
        behind = graph.behind([slot])
        if not any(other.field.has_text for other in behind):
            yield f"field {slot.name}: its transform reads nothing that the file holds", "Remove `unique_key`."


def _of_fixes(graph: Graph, process: type[Process] | None) -> Iterator[Fault]:
    """A warning invites a correction, which must not give a row that has moved points another key."""
    fixed = [slot for slot in Identity(graph).ingredients() if slot.field.auto_fix]
    if fixed and process and process.targets.keys() >= MOVE_POINTS:
        cause = f"field {fixed[0].name}: a row that `auto_fix` lets through would post again if it is resent corrected"
        yield cause, "Remove `auto_fix`, or set `unique_key` on other fields that identify a row, with no `generate`."


def _of_cycles(graph: Graph) -> Iterator[Fault]:
    try:
        graph.in_order()
    except CycleError as error:
        first, *others, _ = (slot.name for slot in reversed(error.args[1]))
        if others:
            yield f"field {first} is made from itself, through {' and '.join(others)}", "Break the circle."
        else:
            yield f"field {first}: its transform reads its own cell, and it has none", "Name the field to read."


def _of_conditions(graph: Graph, outside: Collection[str]) -> Iterator[Fault]:
    for condition in (*graph.conditions.values(), *graph.filters):
        found = [*_of_inputs(f"the expression {condition.text}", condition.inputs, graph, outside)]
        if not compiled(condition.text).is_condition:
            found.append((f"the expression {condition.text} is never true", "End it with a test, such as `equals`."))
        yield from _about(condition.owner.name, found) if condition.owner else found


def _of_names(slot: Slot, graph: Graph, outside: Collection[str]) -> Iterator[Fault]:
    field = slot.field
    if field.source and field.source not in outside:
        yield f"there is no source {field.source}", f"Use one of: {', '.join(outside)}." if outside else "Remove it."
    yield from _of_inputs("the transform", graph.inputs[slot], graph, outside)
    for other in (other for other in graph.others(slot) if other.field.generate):
        yield f"the transform reads {other.name}, which is generated after it", "Read another field."
    for name in field.generate.prefix_with if field.generate else ():
        if name not in graph.named:
            yield f"`prefix_with` names {name}, which is no field", "Name a field of this template."


def _of_inputs(reader: str, inputs: Mapping[str, Slot], graph: Graph, outside: Collection[str]) -> Iterator[Fault]:
    for name, slot in inputs.items():
        if name in graph.items:
            yield f"{reader} names the array {name}", f"Name a value in it, such as {graph.items[name][0][0].name}."
        elif slot.name not in graph.named and name not in outside:
            remedy = f"Name a field of this template{''.join(f', or {other}' for other in list(outside)[:5])}."
            yield f"{reader} names {name}, which is no field", remedy


def _of_values(slot: Slot, graph: Graph) -> Iterator[Fault]:
    field, inputs = slot.field, graph.inputs[slot]
    if fault := _of_date_format(field.date_format):
        cause, _, remedy = fault.partition(". ")
        yield f"the date_format {cause.rstrip('.')}", remedy or "Correct it."
        return
    if (why := field.read_default("UTC").why) is not None:
        cause, _, remedy = why[0].partition(". ")
        yield f"the default {field.default!r} {cause}", remedy
    if field.pattern is not None and not is_regex(field.pattern):
        yield "the pattern is not a regular expression", "Correct it. Look-around and back-references are not taken."
    if field.transform:
        types = {name: (slot.cell if other is slot else other.field).type for name, other in inputs.items()}
        yield from field.transform.faults(field, types)


def _of_date_format(pattern: str | None) -> str | None:
    try:
        return None if pattern is None else pattern_fault(pattern)
    except ValueError as error:
        return f"cannot be read: {error}"
