"""What is around the rows of a document: the objects or elements on the way down to them, and what those hold."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from feedport.core.errors import BadFile
from feedport.formats.layout import Kind, Layout
from feedport.formats.text import LONGEST_RECORD
from feedport.formats.trees.paths import Path, shared_steps
from feedport.formats.trees.picking import Misfit, Node, Picked, Picker, listed
from feedport.formats.trees.places import FOOTERS, HEADERS, Way


@dataclass(frozen=True)
class Enter:
    """The start of an envelope: the top of the document, or a step on the way to the rows."""

    name: str
    node: Node


@dataclass(frozen=True)
class Leave:
    """The end of the innermost envelope."""


@dataclass(frozen=True)
class Member:
    """Something of the innermost envelope that is not on the way."""

    name: str
    node: Node
    size: int


@dataclass(frozen=True)
class Rows:
    """So many records, where the rows are. There may be none."""

    texts: pl.Series
    count: int
    size: int


@dataclass(frozen=True)
class Other:
    """A header or a footer that an envelope holds."""

    kind: Kind
    picked: Picked


Event = Enter | Leave | Member | Rows


@dataclass
class _Envelope:
    node: Node
    level: int
    # Among all of its level, from 0.
    number: int
    size: int = 0
    inner: int = 0
    leads_on: bool = False
    # None until they have been given.
    headers: list[Other] | None = None


@dataclass(frozen=True)
class _Held:
    """A kind of record that is at `path` in each envelope of one level."""

    kind: Kind
    path: Path
    picker: Picker


class Envelopes:
    """Gives an envelope's headers before its rows and its footers after them, wherever the file has them."""

    def __init__(self, walk: Callable[[], Iterator[Event]], way: Way, layout: Layout, name: str) -> None:
        self._walk, self._way, self._name = walk, way, name
        self._rows = Picker(layout.columns, way.syntax)
        self._held: list[list[_Held]] = [[] for _ in way.steps]
        for kind, place in way.held(layout):
            level = min(shared_steps(place, way.steps), len(way.steps) - 1)
            self._held[level].append(_Held(kind, place[level:], Picker(kind.columns, way.syntax)))
        self._scouts = [self._ended(level) for level in range(len(way.steps))]
        self._claims = way.claims(layout)
        self._unclaimed: dict[str, None] = {}
        self.has_place_for_rows = False

    def records(self) -> Iterator[Enter | Rows | Other]:
        for event, around in self._nested(self._walk()):
            if isinstance(event, Member):
                self._check_member(event, around[-1])
            elif isinstance(event, Enter):
                yield event
            else:
                for envelope in (envelope for envelope in around if envelope.headers is None):
                    yield from self._headers(envelope, is_whole=isinstance(event, Leave) and envelope is around[-1])
                self.has_place_for_rows |= isinstance(event, Rows)
                yield from [event] if isinstance(event, Rows) else self._footers(around[-1])
        if self._unclaimed and not self.has_place_for_rows:
            raise self._way.leads_nowhere(listed(self._unclaimed), self._name)

    def _nested(self, events: Iterable[Event]) -> Iterator[tuple[Event, list[_Envelope]]]:
        around, numbers = list[_Envelope](), Counter[int]()
        for event in events:
            if isinstance(event, Member):
                self._keep(event, around[-1])
            elif around and not isinstance(event, Leave):
                around[-1].leads_on = True
            if isinstance(event, Enter):
                # Two are enough to show that a field of the outer envelope is given twice.
                if around and around[-1].inner < 2:
                    around[-1].inner += 1
                    around[-1].node.members.append((event.name, event.node))
                around.append(_Envelope(event.node, len(around), numbers[len(around)]))
                numbers[len(around) - 1] += 1
            yield event, around
            if isinstance(event, Leave):
                around.pop()

    def _keep(self, member: Member, envelope: _Envelope) -> None:
        envelope.node.members.append((member.name, member.node))
        envelope.size += member.size
        if envelope.size > LONGEST_RECORD:
            raise self._way.too_much_beside(listed([member.name]), self._name)

    def _ended(self, level: int) -> Iterator[_Envelope]:
        """A second reading, which runs ahead to the end of an envelope whose header may come after its rows."""
        for event, around in self._nested(self._walk()):
            if isinstance(event, Leave) and len(around) == level + 1:
                yield around[-1]

    def _check_member(self, member: Member, envelope: _Envelope) -> None:
        if any(step.takes(member.name) for step in self._claims[envelope.level]):
            return
        if len(self._unclaimed) < 100:
            self._unclaimed[member.name] = None
        if any(map(self._rows.is_like_a_row, member.node.and_below())):
            raise self._way.rows_elsewhere(f"{listed([member.name])} holds what looks like a row", self._name)

    def _headers(self, envelope: _Envelope, is_whole: bool) -> list[Other]:
        envelope.headers = self._others(envelope.node, envelope.level, HEADERS)
        wanted = sum(len(held.kind.columns) or 1 for held in self._held[envelope.level] if held.kind.role in HEADERS)
        if (
            not is_whole
            and sum(len(other.picked.found) or not other.kind.columns for other in envelope.headers) < wanted
        ):
            whole = next(ended for ended in self._scouts[envelope.level] if ended.number == envelope.number)
            envelope.headers = self._others(whole.node, envelope.level, HEADERS)
        return envelope.headers

    def _footers(self, envelope: _Envelope) -> list[Other]:
        for given, whole in zip(
            envelope.headers or (), self._others(envelope.node, envelope.level, HEADERS), strict=False
        ):
            if given != whole:
                problem = f"the record {given.kind.name} has a value both before and after the rows"
                raise BadFile(problem, at=self._name, remedy="Send it once.")
        if envelope.level and not envelope.leads_on and self._rows.is_like_a_row(envelope.node):
            raise self._way.rows_elsewhere("what looks like a row stands among the batches", self._name)
        return self._others(envelope.node, envelope.level, FOOTERS)

    def _others(self, node: Node, level: int, roles: tuple[str, ...]) -> list[Other]:
        """A batch always has its own, as its rows would otherwise take those of another."""
        picks = ((h.kind, self._picked(node, h)) for role in roles for h in self._held[level] if h.kind.role == role)
        return [
            Other(kind, picked or Picked([None] * len(kind.columns)))
            for kind, picked in picks
            if picked or kind.role.startswith("batch")
        ]

    def _picked(self, node: Node, held: _Held) -> Picked | None:
        try:
            found = held.picker.find(node, held.path)
        except Misfit as misfit:
            raise self._not_one(held.kind) from misfit
        if len(found) > 1:
            raise self._not_one(held.kind)
        picked = held.picker.pick(found[0]) if found else None
        return picked if picked and (held.path or picked.found or not held.kind.columns) else None

    def _not_one(self, kind: Kind) -> BadFile:
        problem = f"there is more than one record {kind.name} at `{kind.match.path}`"
        return BadFile(problem, at=self._name, remedy="Send one, or correct its `path`.")
