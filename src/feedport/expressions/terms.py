"""The tree that an expression compiles to. Each step is a few Polars calls over whole columns."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce
from typing import Literal

import polars as pl

from feedport.expressions import limits
from feedport.expressions.operands import Operand, Text
from feedport.expressions.scope import Scope, TooManyRows, size_of
from feedport.expressions.series import compute, erased, one, stretched, without
from feedport.values.parsed import Parsed

Kind = Literal["text", "boolean", "number", "date", "mixed"]
Run = Callable[..., Operand]

_PIECES_OF_TRUE = frozenset("true"[start:end] for start in range(5) for end in range(5))
_SPELLS = {"boolean": frozenset({"true"}), "number": frozenset({""}), "date": frozenset({""})}


class Refused(Exception):
    """The cause and the remedy, as two sentences, and the place in the text, from 0."""

    def __init__(self, message: str, place: int | None = None) -> None:
        self.message, self.place = message, place


@dataclass(frozen=True)
class Term:
    evaluate: Callable[[Scope], Operand]
    kind: Kind
    # The pieces of the word "true" that it might print, by which a filter that keeps nothing is known.
    spells: frozenset[str] = _PIECES_OF_TRUE
    names: frozenset[str] = frozenset()
    needed: frozenset[str] = frozenset()
    is_stable: bool = True
    steps: int = 0
    literal: Operand | None = None

    def column(self, rows: pl.DataFrame, now: datetime, read: Callable[[Operand], pl.Series]) -> Parsed:
        if rows.is_empty():
            return Parsed(read(Text(one(None))).clear(), None)
        if rows.height <= limits.ROWS_AT_ONCE:
            with suppress(TooManyRows):
                return self._at_once(rows, now, read)
        size = min(limits.ROWS_AT_ONCE, -(-rows.height // 4))
        return _end_to_end([self.column(some, now, read) for some in rows.iter_slices(size)])

    def _at_once(self, rows: pl.DataFrame, now: datetime, read: Callable[[Operand], pl.Series]) -> Parsed:
        scope = Scope(rows, self.names, now)
        values = stretched(read(self.evaluate(scope)), rows.height)
        if scope.why is None:
            return Parsed(values, None)
        why = stretched(scope.why, rows.height)
        return Parsed(without(values, why.is_not_null()), why)


def _end_to_end(parts: list[Parsed]) -> Parsed:
    values = pl.concat([part.values for part in parts], rechunk=True)
    if all(part.why is None for part in parts):
        return Parsed(values, None)
    reasons = [stretched(one(None), len(part.values)) if part.why is None else part.why for part in parts]
    return Parsed(values, pl.concat(reasons, rechunk=True))


def literal(operand: Operand, kind: Kind) -> Term:
    return Term(lambda _: operand, kind, _PIECES_OF_TRUE & {operand.text.item().lower()}, literal=operand)


def words(text: str) -> Term:
    return literal(Text(one(text)), "text")


def name(name: str) -> Term:
    return Term(lambda scope: scope.cell(name), "text", names=frozenset({name}))


def column(name: str) -> Term:
    """What hdr{} reads: it must exist, and is never null."""
    if not (name := name.strip()):
        raise Refused("hdr{} names no column. Write the name between the braces.")

    def evaluate(scope: Scope) -> Text:
        cell = scope.cell(name)
        return Text(cell.text.fill_null(""), cell.readings)

    return Term(evaluate, "text", names=frozenset({name}), needed=frozenset({name}))


def step(run: Run, kind: Kind, *inputs: Term) -> Term:
    """Call `run` with the scope and the value of each input."""
    return over(lambda scope: run(scope, *[term.evaluate(scope) for term in inputs]), kind, *inputs)


def over(evaluate: Callable[[Scope], Operand], kind: Kind, *inputs: Term) -> Term:
    """A step that evaluates its inputs itself."""
    steps = 1 + sum(term.steps for term in inputs)
    if steps > limits.STEPS:
        raise Refused(f"The expression has more than {limits.STEPS} functions and operators. Use fewer.")
    return Term(
        evaluate,
        kind,
        _SPELLS.get(kind, _PIECES_OF_TRUE),
        frozenset().union(*(term.names for term in inputs)),
        frozenset().union(*(term.needed for term in inputs)),
        all(term.is_stable for term in inputs),
        steps,
    )


def joined(*parts: Term) -> Term:
    if len(parts) < 2:
        return parts[0] if parts else words("")
    spells = reduce(
        lambda left, right: _PIECES_OF_TRUE & {a + b for a in left for b in right}, (p.spells for p in parts)
    )
    return replace(step(join, "text", *parts), spells=spells)


def join(scope: Scope, *parts: Operand) -> Text:
    texts = [part.text.fill_null("") for part in parts]
    first = scope.with_room(texts[0], sum(map(size_of, texts[1:]), size_of(texts[0])))
    others = [erased(text, first.is_null()) for text in texts[1:]]
    return Text(compute(lambda *columns: pl.concat_str(columns), first, *others))
