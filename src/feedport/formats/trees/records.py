"""From the tokens of a stretch of records to its pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from feedport.core.columns import Column
from feedport.core.errors import BadFile
from feedport.formats.kinds import Matcher, Sorter, filled_by_kinds, most_rows, types_of
from feedport.formats.layout import BODY, Kind, Layout, Match
from feedport.formats.rows import Block, Piece
from feedport.formats.trees.paths import Step, Syntax, loose
from feedport.formats.trees.picking import Node, Picked, Picker, listed
from feedport.formats.trees.places import Way
from feedport.formats.trees.shapes import Plan, Shape, Tokens, cut

# Each record of a piece may have a shape of its own.
MOST_SHAPES = 40_000
MOST_PLAN_BYTES = 48 << 20
MOST_NAMES_KEPT = 100


@dataclass(frozen=True, slots=True)
class _Known:
    """A shape's plan for the body and for each kind, one for what the matches look at, and which of them it fits."""

    counts: tuple[int, int]
    plans: dict[str, Plan]
    probes: Plan
    fits: list[bool]
    # The body's columns that it has, or None if it is no row; and its names.
    found: frozenset[int] | None
    names: tuple[str, ...]


def _matcher(layout: Layout, matches: list[Match]) -> Matcher:
    """A column says whether the `path` and `text` of each of `matches` hold. Its number stands in for `start`."""

    def placed(match: Match) -> Match:
        return match if match.path is None else match.model_copy(update={"text": "", "start": matches.index(match)})

    kinds = [replace(kind, match=placed(kind.match)) for kind in layout.kinds]
    layout = Layout(layout.columns, layout.match and placed(layout.match), kinds)
    return Matcher(layout, lambda _, n: pl.col(f"meets {n}"), [pl.col("text"), pl.col("text").str.strip_chars()])


class Records:
    """`way` is None for records that are lines."""

    def __init__(self, layout: Layout, syntax: Syntax, way: Way | None, name: str) -> None:
        self._layout, self._way, self._name = layout, way, name
        held = [kind for kind, _ in way.held(layout)] if way else []
        among = replace(layout, kinds=[kind for kind in layout.kinds if kind not in held])
        self._matches = [match for _, match, _ in types_of(among) if match and match.path is not None]
        self._siblings = [way.sibling(match) if way else None for match in self._matches]
        paths = ("." if sibling else match.path for match, sibling in zip(self._matches, self._siblings, strict=True))
        self._probes = Picker([Column(("",), needed=False, path=path) for path in paths], syntax)
        self._pickers = {kind.name: Picker(kind.columns, syntax) for kind in among.kinds}
        self._pickers[BODY] = Picker(layout.columns, syntax)
        self.row_kinds = [BODY, *(kind.name for kind in layout.kinds if kind.fills is not None)]
        self._matcher, self._has_kinds = _matcher(among, self._matches), bool(among.kinds or layout.match)
        self._sorter = Sorter(among, len(layout.columns), range(len(layout.columns)))
        self._row = way.steps[-1] if way and syntax.has_elements else Step(())
        self._width = 1 + sum(len(picker.columns) for picker in self._pickers.values())
        self._known, self._known_bytes = dict[str, _Known](), 0
        self._found: set[int] | None = None
        self._names, self._strangers, self._has_other_rows = dict[str, None](), dict[str, None](), False

    def pieces(
        self, frame: pl.DataFrame, tokens: Tokens, is_first: bool = False, is_last: bool = False
    ) -> Iterator[tuple[Piece, pl.Series, pl.Series]]:
        """Each piece, with its records' lines and kinds. `frame` has `line`, and in JSON Lines `text`."""
        starts, most = {"first": 0, "second": tokens.second}, min(most_rows(self._width), MOST_SHAPES)
        for offset in range(0, frame.height, most):
            shapes = tokens.shapes.slice(offset, most)
            distinct = shapes.unique(maintain_order=True)
            known = [self._knowledge(shape, tokens) for shape in distinct]
            numbers = shapes.replace_strict(distinct, pl.int_range(len(known), dtype=pl.UInt32, eager=True))
            records = frame.slice(offset, most).with_columns(shape=numbers)
            for n, pool in enumerate(starts):
                counts = pl.Series([each.counts[n] for each in known]).gather(numbers)
                records = records.with_columns((counts.cum_sum() - counts + starts[pool]).alias(pool))
                starts[pool] += int(counts.sum())
            ends = is_first and not offset, is_last and offset + most >= frame.height
            kinds = self._kinds(records, known, tokens, *ends)
            self._take_note(known, numbers, kinds)
            kinds = self._without_doubtful(known, numbers, kinds)
            yield self._sorter.piece(records, kinds, partial(self._cut, known, tokens)), records["line"], kinds

    def _cut(self, known: Sequence[_Known], tokens: Tokens, kind: Kind | None, records: pl.DataFrame) -> Block:
        name = kind.name if kind else BODY
        return cut(records, [each.plans[name] for each in known], tokens, self._pickers[name].columns)

    def _kinds(self, records: pl.DataFrame, known: Sequence[_Known], tokens: Tokens, *ends: bool) -> pl.Series:
        if not self._has_kinds:
            return pl.repeat(BODY, records.height, eager=True)
        cells = cut(records, [each.probes for each in known], tokens, self._probes.columns).cells
        for n, match in enumerate(self._matches):
            meets = pl.Series([each.fits[n] for each in known]).gather(records["shape"])
            if match.text is not None:
                meets &= cells.to_series(n).str.strip_chars().eq_missing(match.text)
            records = records.with_columns(meets.alias(f"meets {n}"))
        return self._matcher.kinds(records, *ends)

    def _without_doubtful(self, known: Sequence[_Known], numbers: pl.Series, kinds: pl.Series) -> pl.Series:
        """What is no row may be a batch's header, garbled. As a record of no kind, it does not pass unnoticed."""
        if not any(kind.role == "batch_header" for kind in self._sorter.layout.kinds):
            return kinds
        return kinds.set(pl.Series([each.found is None for each in known]).gather(numbers) & (kinds == BODY), None)

    def _knowledge(self, text: str, tokens: Tokens) -> _Known:
        if text not in self._known:
            self._known_bytes += 4 * len(text) + 40 * self._width + 500 * len(self._pickers) + 1000
            if self._known_bytes > MOST_PLAN_BYTES:
                self._known, self._known_bytes = {}, 0
            self._known[text] = self._learn(tokens.parse(text))
        return self._known[text]

    def _learn(self, shape: Shape) -> _Known:
        tree = shape.tree
        if isinstance(tree, str):
            plans = {name: Plan.of(Picked([None] * len(p.columns), broken=tree)) for name, p in self._pickers.items()}
            nothing = Plan.of(Picked([None] * len(self._matches)))
            return _Known(shape.counts, plans, nothing, [False] * len(self._matches), None, ())
        picks, probes = {name: picker.pick(tree) for name, picker in self._pickers.items()}, self._probes.pick(tree)
        is_row, names = not self._row.names or self._row.takes(shape.name), [name for name, _ in tree.members]
        fits = [s.takes(shape.name) if s else is_row and n in probes.found for n, s in enumerate(self._siblings)]
        for name in self.row_kinds:
            picks[name].broken = self._misfit(shape.name, tree, picks[name]) or picks[name].broken
        if not is_row:
            picks[BODY].broken = (
                f"The element is {listed([shape.name])}, and a row is {self._row.names[0]}. "
                "Correct its name, or add its type to the template."
            )
        plans, found = {name: Plan.of(picked) for name, picked in picks.items()}, frozenset(picks[BODY].found)
        shown = tuple(names[:MOST_NAMES_KEPT] if is_row else [shape.name])
        return _Known(shape.counts, plans, Plan.of(probes), fits, found if is_row else None, shown)

    def _misfit(self, name: str, tree: Node, picked: Picked) -> str | None:
        if picked.cells and not picked.found:
            has = listed(name for name, _ in tree.members) if tree.form != "array" else "a list"
            return f"The record has none of the template's fields; it has {has}. Correct the names."
        inner = (node for own, node in tree.members if name and loose(own) == loose(name))
        if any(map(self._pickers[BODY].is_like_a_row, inner)):
            return "The row holds another row. Close each before the next."
        return None

    def _take_note(self, known: Sequence[_Known], numbers: pl.Series, kinds: pl.Series) -> None:
        self._has_other_rows |= self._has_kinds and kinds.is_in(self.row_kinds[1:]).any()
        for each in (known[n] for n in numbers.filter(kinds == BODY).unique(maintain_order=True)):
            if each.found is not None:
                self._found = (self._found or set()) | each.found
            if len(names := self._strangers if each.found is None else self._names) < MOST_NAMES_KEPT:
                names.update(dict.fromkeys(each.names))

    def verdict(self) -> list[str]:
        """Once all is read: refuse a file whose rows all lack something, or give the notes for the run's log."""
        if self._found is None:
            if self._way and self._strangers and not self._has_other_rows:
                raise self._way.leads_nowhere(listed(self._strangers), self._name)
            return []
        elsewhere = filled_by_kinds(self._layout) if self._has_other_rows else set()
        fields = [column.item.array if column.item else column for column in self._layout.columns]
        present = {fields[n] for n in self._found | elsewhere}
        lacking = [field for field in dict.fromkeys(fields) if field not in present]
        has = f"the rows have {listed(self._names)}"
        if needed := [column.path or column.names[0] for column in lacking if column.needed]:
            remedy = f"Correct the file's names, or the template's `column`{', `rows`' if self._way else ''} or `path`."
            raise BadFile(f"no row has {', '.join(needed)}; {has}", at=self._name, remedy=remedy)
        return [f"No row has {listed(c.path or c.names[0] for c in lacking)}; {has}."] if lacking else []
