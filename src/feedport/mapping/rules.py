"""The rules that a template and its process set for a row, in the order of its fields."""

from collections.abc import Iterator, Sequence

import polars as pl

from feedport.core.rules import Code, Rule, masked, shown
from feedport.ledger.process import Process
from feedport.mapping.graph import Graph, Slot
from feedport.values.patterns import whole

BROKEN = Rule(pl.col("broken").is_not_null(), "BR", "Invalid Row", pl.col("broken"))
MOST_QUOTED = 5


class Rules:
    def __init__(self, graph: Graph, process: type[Process] | None) -> None:
        self._graph, self._process = graph, process
        self._needed, self._key = graph.needed_by(process), [slot for slot in graph.own if slot.field.unique_key]

    def of_values(self) -> list[Rule]:
        rules: list[Rule] = []
        for slot in self._graph.own:
            if slot.array and slot.array.required and slot is self._graph.items[slot.array.name][0][0]:
                rules.append(self._has_no_item(slot.array.name))
            rules += [*([] if slot.field.auto_fix else self.invalid(slot)), *self._missing(slot), *self.unfit(slot)]
        return rules

    def invalid(self, slot: Slot) -> Iterator[Rule]:
        """These find a cell that is malformed, or that its transform can make nothing of."""
        field = slot.field
        if field.has_text and slot.cell.type != "string":
            yield _rule(slot, pl.col(slot.why).is_not_null(), self._about_cell(slot, pl.col(slot.why)))
        if field.pattern is not None:
            why = pl.lit(f"does not match the pattern {field.pattern}. Send a value that does.")
            if field.has_text:
                yield _rule(slot, ~pl.col(slot.text).str.contains(whole(field.pattern)), self._about_cell(slot, why))
            else:
                fits = field.as_text(pl.col(slot.value)).str.contains(whole(field.pattern))
                yield _rule(slot, ~fits, self._about_value(slot, why))
        if field.transform:
            refusal, reason = pl.col(slot.refusal), pl.concat_str(self._origin(slot), slot.refusal, separator=" ")
            if field.transform.not_found:
                yield _rule(slot, refusal == field.transform.not_found, reason, "NF")
            yield _rule(slot, refusal.is_not_null(), reason)

    def unfit(self, slot: Slot) -> Iterator[Rule]:
        """These find a value that its target does not take."""
        if target := slot.target(self._process):
            value = pl.col(slot.value)
            for check in target.checks:
                fails = check.fails(slot.field.as_text(value) if target.dtype == pl.String else value)
                fails = fails & ~pl.col(slot.failed) if slot.field.transform else fails
                yield _rule(slot, fails, self._about_value(slot, pl.lit(check.why)))

    def failed(self, slot: Slot) -> pl.Expr:
        """Whether a slot, or any that it is made from, is invalid."""
        return pl.col(slot.failed) if slot.is_derived else any_fails(list(self.invalid(slot)))

    def _missing(self, slot: Slot) -> Iterator[Rule]:
        """A group of fields, one of which needs a value, is checked at its first."""
        for group in ([[slot]] if slot.field.required else []) + self._needed:
            if _starts(group, slot):
                yield _rule(slot, pl.all_horizontal(map(_has_no_value, group)), self._are_empty(group))
        if _starts(self._key, slot):
            behind = self._graph.behind(self._key)
            texts = [other for other in self._graph.slots if other in behind and other.field.has_text]
            # A value that many rows share does not make up for a row's own reference.
            cells = [other for other in texts if other.field.has_column] or texts
            yield _rule(slot, pl.all_horizontal(pl.col(cell.text).is_null() for cell in cells), _fill_in(cells))

    def _are_empty(self, group: Sequence[Slot]) -> str:
        if len(group) == 1 and (others := self._graph.others(group[0])):
            names = " and ".join(dict.fromkeys(other.name for other in others))
            return f"Field {group[0].name} is empty. Fill in what it is made from: {names}."
        return _fill_in(group)

    def _has_no_item(self, name: str) -> Rule:
        filled = pl.any_horizontal(item[0].item for item in self._graph.items[name])
        return Rule(~filled, "BR", f"Invalid {name}", f"Field {name} has no item. Fill in one.")

    def _about_cell(self, slot: Slot, why: pl.Expr) -> pl.Expr:
        text = pl.col(slot.text).fill_null(slot.field.default or "")
        return pl.concat_str(pl.lit(f"Field {slot.name}:"), self._quoted(slot, text), why, separator=" ")

    def _about_value(self, slot: Slot, why: pl.Expr) -> pl.Expr:
        if not slot.field.transform:
            return self._about_cell(slot, why)
        result = self._quoted(slot, slot.field.as_text(pl.col(slot.value)).fill_null(""))
        return pl.concat_str(self._origin(slot), pl.lit("the result"), result, why, separator=" ")

    def _origin(self, slot: Slot) -> pl.Expr:
        """How a reason about a transform starts: `Field points, from amount "8.205":`."""
        parts = [pl.lit(f"Field {slot.name}")]
        for n, other in enumerate(list(dict.fromkeys(self._graph.inputs[slot].values()))[:MOST_QUOTED]):
            text = pl.col(other.text) if other.field.has_text else other.field.as_text(pl.col(other.value))
            words = (", " if n else ", from ") + ("" if other is slot else f"{other.name} ")
            # The pieces of a sensitive value are as secret as the whole.
            parts += [pl.lit(words), self._quoted(slot if slot.field.sensitive else other, text.fill_null(""))]
        return pl.concat_str(*parts, pl.lit(":"))

    def _quoted(self, slot: Slot, text: pl.Expr) -> pl.Expr:
        return masked(text) if self._graph.is_sensitive(slot) else shown(text)


def _rule(slot: Slot, fails: pl.Expr, reason: str | pl.Expr, code: Code = "BR") -> Rule:
    message = f"Unknown {slot.name}" if code == "NF" else f"Invalid {slot.name}"
    return Rule(fails & pl.col(slot.item) if slot.item else fails, code, message, reason)


def _starts(group: Sequence[Slot], slot: Slot) -> bool:
    return group[:1] == [slot] and not any(other.field.generate for other in group)


def _has_no_value(slot: Slot) -> pl.Expr:
    # An invalid value is not empty: its own rule reports it.
    return pl.col(slot.value).is_null() & (~pl.col(slot.failed) if slot.is_derived else pl.col(slot.text).is_null())


def _fill_in(group: Sequence[Slot]) -> str:
    names = " and ".join(slot.name for slot in group)
    return f"Fields {names} are empty. Fill in one." if len(group) > 1 else f"Field {names} is empty. Fill it in."


def any_fails(rules: Sequence[Rule]) -> pl.Expr:
    return pl.any_horizontal(False, *(rule.fails for rule in rules)).fill_null(False)
