"""Walking an XML document of any size. libxml2 parses it a little at a time, and writes the rows again plainly."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence

from lxml import etree

from feedport.core.errors import BadFile
from feedport.formats.text import LONGEST_RECORD
from feedport.formats.trees.envelopes import Enter, Event, Leave, Member, Rows
from feedport.formats.trees.paths import Step
from feedport.formats.trees.picking import Node, listed
from feedport.formats.trees.places import Way
from feedport.formats.trees.reader import Cursor
from feedport.formats.xml.parsing import SAFE, NoOtherFile, check_declaration, check_doctype, malformed, xml_faults
from feedport.formats.xml.tokens import run_of

FEED_BYTES = 128 << 10
# libxml2 keeps 16 to 32 bytes for each until the document ends.
MOST_PREFIXES = 16_000_000
SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"

_TEXT_AMONG = etree.XPath("normalize-space(text()[normalize-space()])")

Element = etree._Element


class _Tree:
    """The part of the document that has been parsed and not yet taken. The parser adds to its last elements."""

    def __init__(self, source: Cursor, name: str, root_tag: str | None) -> None:
        self._source, self._name = source, name
        self._parser = etree.XMLPullParser(["start"], tag=root_tag, remove_comments=True, remove_pis=True, **SAFE)
        self._parser.resolvers.add(NoOtherFile())
        self.root: Element | None = None
        self._has_ended, self._waiting = False, 0

    def start(self) -> Element | None:
        while self.root is None and not self._has_ended:
            self.grow(None)
        return self.root

    def grow(self, inside: Element | None) -> None:
        if self._waiting >= LONGEST_RECORD:
            raise self._too_long(inside)
        data = self._source.read(FEED_BYTES)
        self._waiting, self._has_ended = self._waiting + len(data), not data
        with xml_faults(self._name):
            self._parser.feed(data) if data else self._parser.close()
        # Some faults, such as an unknown entity, would only be raised at the end or never.
        for fault in self._parser.feed_error_log:
            if fault.level >= etree.ErrorLevels.ERROR or fault.type == etree.ErrorTypes.WAR_UNDECLARED_ENTITY:
                raise malformed(fault.message, fault.line, fault.column, self._name)
        for _, element in self._parser.read_events():
            self.root = element if self.root is None else self.root

    def is_whole(self, element: Element) -> bool:
        return self._has_ended or any(each.getnext() is not None for each in (element, *element.iterancestors()))

    def note_progress(self) -> None:
        self._waiting = 0

    def _too_long(self, element: Element | None) -> BadFile:
        what = "what comes before the root" if element is None else f"the element {listed([_name(element)])}"
        remedy = "Send shorter rows, or set the template's `rows` to the path to them."
        return BadFile(
            f"{what} is longer than {LONGEST_RECORD >> 20} MB", at=_place(element, self._name), remedy=remedy
        )


def walk(source: Cursor, way: Way, claims: Sequence[Step], name: str) -> Iterator[Event]:
    """`claims` names the elements among the rows that belong to their envelope."""
    head = source.copy().read(LONGEST_RECORD)
    if len(head) < LONGEST_RECORD and not head.removeprefix(BOM_UTF8).strip():
        return
    check_declaration(head, name)
    # Hearing of every element is slow, so the root's name is learnt first.
    first = _Tree(source.copy(), name, None).start()
    assert first is not None
    check_doctype(first, name)
    tree = _Tree(source, name, str(first.tag))
    root = tree.start()
    assert root is not None
    yield from _Walk(tree, way, claims, name).envelope(root, 0)


class _Walk:
    def __init__(self, tree: _Tree, way: Way, claims: Sequence[Step], name: str) -> None:
        self._tree, self._steps, self._claims, self._name = tree, way.steps, claims, name
        self._prefixes = 0

    def envelope(self, element: Element, level: int) -> Iterator[Event]:
        yield Enter(_name(element), Node("element", None, _attributes(element)))
        yield from self._rows(element) if level == len(self._steps) - 1 else self._children(element, level)
        yield Leave()

    def _children(self, element: Element, level: int) -> Iterator[Event]:
        while (child := self._first_child(element)) is not None:
            if self._steps[level].takes(_name(child)):
                yield from self.envelope(child, level + 1)
            else:
                while not self._tree.is_whole(child):
                    self._tree.grow(child)
                yield _member(child)
            element.remove(child)
            self._tree.note_progress()

    def _first_child(self, element: Element) -> Element | None:
        while (child := next(iter(element), None)) is None and not self._tree.is_whole(element):
            self._tree.grow(element)
        return child

    def _rows(self, parent: Element) -> Iterator[Event]:
        while not self._tree.is_whole(parent):
            if len(parent) > 1:
                yield from self._taken(parent, spare=1)
                self._tree.note_progress()
            self._tree.grow(parent[-1] if len(parent) else parent)
        yield from self._taken(parent, spare=0)

    def _taken(self, parent: Element, spare: int) -> Iterator[Event]:
        """Take all the children but the last `spare`, which the parser may not have finished."""
        if stray := _TEXT_AMONG(parent):
            problem = f"the element {listed([_name(parent)])} has text that is in no row: {listed([stray])}"
            raise BadFile(problem, at=_place(parent, self._name), remedy="Put it in a row, or remove it.")
        for child in self._claimed(parent[: len(parent) - spare]) if self._claims else ():
            yield _member(child)
            parent.remove(child)
        count = len(parent) - spare
        text = etree.tostring(parent, encoding="utf-8", with_tail=False)
        # Cut off the tags of the spare child, and the end of the parent.
        unwanted = 1 + (etree.tostring(parent[-1], with_tail=False).count(b"<") if spare else 0)
        inside = text[text.index(b">") + 1 :].rsplit(b"<", unwanted)[0] if count else b""
        del parent[:count]
        self._count_prefixes(inside)
        yield Rows(run_of(inside), count, len(inside))

    def _count_prefixes(self, rows: bytes) -> None:
        self._prefixes += rows.count(b" xmlns:") if b"=" in rows else 0
        if self._prefixes > MOST_PREFIXES:
            problem = f"its rows declare namespace prefixes more than {MOST_PREFIXES:,} times"
            raise BadFile(problem, at=self._name, remedy="Declare each once, on the root, or send the file in parts.")

    def _claimed(self, children: list[Element]) -> list[Element]:
        samples = {child.tag: child for child in children}
        tags = {tag for tag, child in samples.items() if any(step.takes(_name(child)) for step in self._claims)}
        return [child for child in children if child.tag in tags] if tags else []


def _place(element: Element | None, name: str) -> str:
    return name if element is None else f"{name}, line {element.sourceline}"


def _member(element: Element) -> Member:
    return Member(_name(element), _node(element), len(etree.tostring(element, with_tail=False)))


def _node(element: Element) -> Node:
    return Node("element", element.text, _attributes(element) + [(_name(child), _node(child)) for child in element])


def _attributes(element: Element) -> list[tuple[str, Node]]:
    named = ((name, value) for name, value in element.items() if not name.startswith(SCHEMA_INSTANCE))
    return [("@" + name.rpartition("}")[2], Node("element", value)) for name, value in named]


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
