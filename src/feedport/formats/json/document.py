"""Walking a JSON document of any size. Polars cuts runs of plain rows, and Python's parser takes everything else."""

import re
from collections.abc import Iterator
from json import JSONDecodeError
from typing import Any, BinaryIO, cast

import polars as pl

from feedport.core.errors import BadFile
from feedport.formats.json.nodes import DECODER, NO_CHARACTER, TOO_DEEP, node_of
from feedport.formats.text import LONGEST_RECORD, Undecodable, pieces
from feedport.formats.trees.envelopes import Enter, Event, Leave, Member, Rows
from feedport.formats.trees.picking import Node, listed
from feedport.formats.trees.places import Way
from feedport.formats.trees.reader import Cursor
from feedport.formats.trees.shapes import split
from feedport.values.json_objects import object_pattern

READ_BYTES = 4 << 20
# A call to Polars pays once an array has shown so many characters of rows.
WORTH_A_RUN = 16 << 10
_SPACE = re.compile(r"[ \t\r\n]*")
_START = re.compile(r'\{[ \t\r\n]*"[^"]{0,200}"')
_PLAIN = object_pattern(3)


class _TooLong(Exception):
    pass


class _Text:
    """The text that is still to read. Until the file ends, more than the longest record is at hand."""

    def __init__(self, source: Cursor, encoding: str, name: str) -> None:
        self._pieces, self._name = pieces(cast(BinaryIO, source), encoding, READ_BYTES), name
        self.text, self.position, self._has_ended = "", 0, False
        self._line, self._column = 1, 0

    def peek(self) -> str:
        """The next character that is not white space, or none at the end."""
        while True:
            self.position = _SPACE.match(self.text, self.position).end()  # type: ignore[union-attr]
            if self._has_ended or len(self.text) - self.position > LONGEST_RECORD + 16:
                return self.text[self.position : self.position + 1]
            self._read()

    def _read(self) -> None:
        self._line, self._column = self._line_and_column(self.position)
        self.text, self.position = self.text[self.position :], 0
        try:
            piece = next(self._pieces, None)
        except Undecodable as error:
            self.text += error.before.decode()
            raise error.refusal(self.place(len(self.text))) from error
        self.text, self._has_ended = self.text + (piece or b"").decode(), piece is None

    def take(self, marks: str) -> str:
        """Pass one of some marks, and say which."""
        if not (mark := self.peek()) or mark not in marks:
            expected = " or ".join(f"`{mark}`" for mark in marks)
            raise self.invalid(f"{expected} is missing" if mark else "the file ends too soon", self.position)
        self.position += 1
        return mark

    def value(self) -> tuple[Any, str]:
        """The next value, and its text."""
        self.peek()
        start = self.position
        try:
            value, self.position = DECODER.raw_decode(self.text, start)
        except JSONDecodeError as error:
            is_cut_off = not self._has_ended and error.msg.startswith("Unterminated")
            if is_cut_off or error.pos - start > LONGEST_RECORD:
                raise _TooLong from error
            raise self.invalid(error.msg.removesuffix(" at").lower(), error.pos) from error
        except ValueError as error:
            raise self.invalid(str(error), start) from error
        if self.position - start > LONGEST_RECORD:
            self.position = start
            raise _TooLong
        return value, self.text[start : self.position]

    def invalid(self, cause: str, position: int) -> BadFile:
        return BadFile(
            f"this is not valid JSON ({cause})", at=self.place(position), remedy="Correct it, and send it again."
        )

    def place(self, position: int) -> str:
        line, column = self._line_and_column(position)
        return f"{self._name}, line {line}, column {column + 1}"

    def _line_and_column(self, position: int) -> tuple[int, int]:
        if (end := self.text.rfind("\n", 0, position)) < 0:
            return self._line, self._column + position
        return self._line + self.text.count("\n", 0, position), position - end - 1


def walk(source: Cursor, encoding: str, way: Way, name: str) -> Iterator[Event]:
    text = _Text(source, encoding, name)
    try:
        if text.peek():
            yield from _Walk(text, way).top()
    except _TooLong as error:
        problem = f"the value that starts here is longer than {LONGEST_RECORD >> 20} MB"
        remedy = "Send shorter rows, or set the template's `rows` to the path to them."
        raise BadFile(problem, at=text.place(text.position), remedy=remedy) from error
    except RecursionError as error:
        raise BadFile(f"a value is {TOO_DEEP}", at=text.place(text.position), remedy="Send it flatter.") from error


class _Walk:
    def __init__(self, text: _Text, way: Way) -> None:
        self._text, self._way = text, way

    def top(self) -> Iterator[Event]:
        text = self._text
        if text.peek() == "{" and not self._way.steps:
            remedy = "Set `rows` to the path to the array of rows or, for an object on each line, `type` to jsonl."
            raise BadFile("the file is an object, not an array", at=text.place(text.position), remedy=remedy)
        if text.peek() not in "[{":
            raise text.invalid("it starts with neither `[` nor `{`", text.position)
        yield from self._down("", 0)
        if text.peek():
            remedy = "Send one document. For an object on each line, set the format's `type` to jsonl."
            raise BadFile("there is more after the end of the JSON", at=text.place(text.position), remedy=remedy)

    def _down(self, name: str, level: int) -> Iterator[Event]:
        """An array on the way stands for each of its objects, and one object for an array of it."""
        text, is_at_rows = self._text, level == len(self._way.steps)
        if text.peek() == "n":
            text.value()
            yield _rows([])
        elif is_at_rows:
            yield from self._rows() if text.peek() == "[" else [_rows([text.value()[1]])]
        elif text.peek() == "{":
            yield from self._envelope(name, level)
        else:
            is_empty = True
            for _ in self._items("[", "]"):
                is_empty = False
                yield from self._envelope(name, level)
            yield from [_rows([])] * is_empty

    def _items(self, start: str, end: str) -> Iterator[None]:
        """Stop before each item, which the caller takes."""
        self._text.take(start)
        if self._text.peek() == end:
            self._text.take(end)
            return
        yield
        while self._text.take("," + end) == ",":
            yield

    def _envelope(self, name: str, level: int) -> Iterator[Event]:
        if self._text.peek() not in ("{", "]", ""):
            raise self._way.leads_nowhere("something other than an object here", self._text.place(self._text.position))
        yield Enter(name, Node("object"))
        for _ in self._items("{", "}"):
            key = self._key()
            if self._way.steps[level].takes(key) and self._text.peek() in ("[", "{", "n"):
                yield from self._down(key, level + 1)
            else:
                yield self._member(key)
        yield Leave()

    def _key(self) -> str:
        if self._text.peek() != '"':
            self._text.take('"')
        key = self._checked(self._text.value()[0])
        self._text.take(":")
        return key

    def _member(self, key: str) -> Member:
        try:
            value, written = self._text.value()
        except _TooLong as error:
            raise self._way.too_much_beside(listed([key]), self._text.place(self._text.position)) from error
        node = node_of(value, self._checked)
        self._checked("".join(name for each in node.and_below() for name, _ in each.members))
        return Member(key, node, len(key) + len(written) + 4)

    def _checked(self, text: str) -> str:
        if NO_CHARACTER.search(text):
            raise self._text.invalid("an escape before this stands for no character", self._text.position)
        return str(text)

    def _rows(self) -> Iterator[Rows]:
        """Each try with Polars looks as far ahead as the array has shown to be worth it, and waits if it fails."""
        waiting, shown, enough = list[str](), 0, WORTH_A_RUN
        for _ in self._items("[", "]"):
            if shown >= enough:
                yield _rows(waiting)
                waiting, run = [], self._run(4 * shown)
                shown, enough = run.size, WORTH_A_RUN if run.size >= enough else min(2 * enough, LONGEST_RECORD // 2)
                yield run
            waiting.append(self._text.value()[1])
            shown += len(waiting[-1])
        yield _rows(waiting)

    def _run(self, reach: int) -> Rows:
        """The plain objects that come next, each of which has a comma after it."""
        text = self._text
        text.peek()
        ahead = text.text[text.position : text.position + min(reach, LONGEST_RECORD)]
        run = _at_like_starts(ahead)
        run = run if 2 * run.size > len(ahead) else _by_grammar(ahead)
        text.position += run.size
        return run


def _at_like_starts(text: str) -> Rows:
    """Most rows start alike. Cutting there and checking the parts is twice as fast as searching for their ends."""
    start = _START.match(text)
    between = start and re.search(rf"\}}[ \t\r\n]*,[ \t\r\n]*{re.escape(start[0])}", text)
    if not start or not between:
        return _rows([])
    parts = split(pl.Series([text[start.end() :]]), between[0]).head(-1)
    objects = start[0] + parts + "}"
    is_whole = objects.str.contains(f"^{_PLAIN}$")
    count = len(parts) if is_whole.all() else (~is_whole).arg_true()[0]
    return Rows(objects.head(count), count, int(parts.head(count).str.len_chars().sum()) + count * len(between[0]))


def _by_grammar(text: str) -> Rows:
    found = pl.Series([text + "?"]).str.extract_all(rf"{_PLAIN}[ \t\r\n]*,[ \t\r\n]*|(?s:.+)").explode()
    return Rows(found.head(-1).str.strip_chars_end(", \t\r\n"), len(found) - 1, len(text) + 1 - len(found[-1]))


def _rows(texts: list[str]) -> Rows:
    return Rows(pl.Series(texts, dtype=pl.String), len(texts), sum(map(len, texts)))
