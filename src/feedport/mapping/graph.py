"""A template's fields with its arrays spelt out, and which of them each is made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

from feedport.expressions import compiled
from feedport.ledger.process import Process, Target
from feedport.mapping.fields import InputField, item_name

OWN_CELL = "header_value"


class Slot:
    """One value of a row, and the names of its columns in a frame of rows."""

    def __init__(self, n: int, name: str, field: InputField, array: InputField | None, item: str) -> None:
        self.name, self.field, self.cell, self.array = name, field, field.cell(), array
        # The cell, what it reads as, why it does not, and the value in the end.
        self.text, self.parsed, self.why, self.value = f"text {n}", f"parsed {n}", f"why {n}", f"value {n}"
        # Why its transform gives nothing, whether it or anything it reads is invalid, and whether its item is filled.
        self.refusal, self.failed, self.item = f"refusal {n}", f"failed {n}", item
        # Whether there is more to its value than its cell or its default.
        self.is_derived = bool(field.transform or field.auto_fix or item)

    def target(self, process: type[Process] | None) -> Target | None:
        outer = process.targets.get(target_of(self.array or self.field)) if process else None
        return (outer.items or {}).get(self.field.target or "") if outer and self.array else outer


@dataclass(frozen=True)
class Condition:
    """An expression on a row, what its names stand for, and the field whose filter it is."""

    text: str
    inputs: dict[str, Slot]
    owner: Slot | None = None

    @property
    def results(self) -> dict[str, Slot]:
        """The names that stand for a field's final value, since they name no cell."""
        return {name: slot for name, slot in self.inputs.items() if not _is_cell(name, slot.field)}


class Graph:
    """A name that is no field's is taken for a value from beyond the row, and gets a slot after the fields'."""

    def __init__(self, fields: Sequence[InputField], conditions: Sequence[str] = ()) -> None:
        self.slots: list[Slot] = []
        self.items: dict[str, list[list[Slot]]] = {}
        for field in fields:
            if field.type == "array":
                self.items[field.name] = [self._item(field, number + 1) for number in range(field.count or 0)]
            else:
                self._add(field.name, field)
        self.own = [*self.slots]
        self.named = {slot.name: slot for slot in self.own}
        self._known = _by_any_name(slot for slot in self.own if not slot.item) | self.named
        self.inputs = {slot: self._inputs(slot) for slot in self.own}
        self.filters = [self._condition(slot.field.filter, slot) for slot in self.own if slot.field.filter]
        self.conditions = {text: self._condition(text) for text in conditions}

    def in_order(self) -> list[Slot]:
        """Each slot after those that it reads. It raises `CycleError`."""
        return list(TopologicalSorter({slot: self.others(slot) for slot in self.slots}).static_order())

    def others(self, slot: Slot) -> list[Slot]:
        """The slots that it reads, but for its own cell."""
        return [other for other in self.inputs.get(slot, {}).values() if other is not slot or not slot.field.has_text]

    def behind(self, slots: Iterable[Slot]) -> set[Slot]:
        """These slots, and all that they are made from."""
        found, waiting = set[Slot](), list(slots)
        while waiting:
            if (slot := waiting.pop()) not in found:
                found.add(slot)
                waiting += self.others(slot)
        return found

    def needed_by(self, process: type[Process] | None) -> list[list[Slot]]:
        """Groups of slots, one of which must have a value."""
        needs = process.needs if process else ()
        return [[slot for slot in self.own if target_of(slot.array or slot.field) in need] for need in needs]

    def is_sensitive(self, slot: Slot) -> bool:
        return any(s.field.sensitive or (s.array and s.array.sensitive) for s in self.behind([slot]))

    def _add(self, name: str, field: InputField, array: InputField | None = None, item: str = "") -> Slot:
        self.slots.append(Slot(len(self.slots), name, field, array, item))
        return self.slots[-1]

    def _item(self, array: InputField, number: int) -> list[Slot]:
        item = f"item {len(self.slots)}"
        return [self._add(item_name(array, number, child), child, array, item) for child in array.fields]

    def _inputs(self, slot: Slot) -> dict[str, Slot]:
        if not slot.field.transform:
            return {}
        near = _by_any_name(other for other in self.own if other.item == slot.item) if slot.item else {}
        return {name: near.get(name) or self._find(name) for name in slot.field.transform.reads(slot.field.name)}

    def _condition(self, text: str, owner: Slot | None = None) -> Condition:
        names = sorted(compiled(text).names)
        return Condition(text, {n: owner if owner and n == OWN_CELL else self._find(n) for n in names}, owner)

    def _find(self, name: str) -> Slot:
        if name not in self._known:
            self._known[name] = self._add(name, InputField.model_construct(name=name, source=name))
        return self._known[name]


def _is_cell(name: str, field: InputField) -> bool:
    return field.has_text and (not field.transform or name in (OWN_CELL, *field.names[1:]))


def _by_any_name(slots: Iterable[Slot]) -> dict[str, Slot]:
    """A field's own name wins over another's column, and an earlier column over a later one."""
    listed = list(slots)
    return {name: slot for slot in reversed(listed) for name in slot.field.names} | {s.field.name: s for s in listed}


def target_of(field: InputField) -> str:
    """The target that a field fills, or fills a part of."""
    return (field.target or "").partition(".")[0]


def sensitive_targets(fields: Sequence[InputField]) -> frozenset[str]:
    """The targets that a sensitive field reaches, by itself or through transforms."""
    graph = Graph(fields)
    filling = (slot.array or slot.field for slot in graph.own if graph.is_sensitive(slot))
    return frozenset(name for field in filling if field.target for name in (field.target, target_of(field)))
