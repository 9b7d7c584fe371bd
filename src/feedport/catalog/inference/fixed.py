"""Drafts for fixed-width files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from feedport.catalog.export import NOTE
from feedport.catalog.inference.names import field_names
from feedport.catalog.inference.sample import Draft, Sample
from feedport.formats.fixed.records import Splitter
from feedport.formats.fixed.settings import MULTIBYTE, WIDEST, FixedSettings

LINES_OF_A_TYPE = 200
MOST_TYPES = 12
MOST_COLUMNS = 100
NARROWEST = 20
START, END = "start", "end"
NOTES = {
    "detail": "Counted, but not answered. If these are rows, set the role to body.",
    "body": "Rows in another layout. If each only adds to the row before, set the role to detail.",
}


def is_fixed(head: str, separator: str | None) -> bool:
    """A separator may be part of every record, as in `DOE, J`, so padding inside a cell counts against it."""
    lines = [line for line in re.split(r"[\r\n]", head)[:LINES_OF_A_TYPE] if line.strip(" \t9")]
    if len(lines) <= 1:
        return bool(lines) and separator in (None, ",", "^", "~") and _record_width(lines[0]) is not None
    length, count = Counter(map(len, lines)).most_common(1)[0]
    padded = sum(bool(re.search(r"\w {2,}\w", line)) for line in lines)
    if separator:
        return count == len(lines) == padded and separator in ",^~"
    has_gap = any(all(line[n : n + 1] == " " for line in lines) for n in range(1, length))
    return 2 * padded >= len(lines) or (5 * count >= 4 * len(lines) and (length >= NARROWEST or has_gap))


def _record_width(text: str) -> int | None:
    """In a text with no line ends, digits and blanks recur a record apart."""
    classes = _classes(text[:WIDEST])
    if "  " not in text or len(set(classes)) < 3:
        return None
    widths = [n for n in range(10, min(len(text) // 2, 2000) + 1) if len(text) % n == 0 or len(text) > 1_000_000]
    if len(text) % 94 == 0 and re.fullmatch("1[5-9]+", text[::94]):
        # Bank files of this shape are common, and their types of record have little alike.
        return 94
    likeness = {n: sum(map(str.__eq__, classes[:8000], classes[n:])) / min(8000, len(classes) - n) for n in widths}
    best = max(likeness.values(), default=0)
    return next((n for n in widths if likeness[n] >= 0.95 * best), None) if best > 0.6 else None


def _classes(line: str) -> str:
    return re.sub("[^9 ]", "a", re.sub(r"[\d.,:/+-]", "9", line))


@dataclass
class _Outline:
    """What a whole file has, by the first character of its records."""

    lines: dict[str, list[str]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    # Which follows which.
    steps: set[tuple[str, str]] = field(default_factory=set)
    filler: str | None = None
    width: int = 0

    def read(self, lines: Iterator[str]) -> None:
        before = START
        for line in lines:
            self.width = max(self.width, len(line.rstrip()))
            if len(line) >= NARROWEST and not line.rstrip().strip("9"):
                self.filler = line
                continue
            self.counts[line[0]] += 1
            if self.counts[line[0]] <= LINES_OF_A_TYPE and len(self.counts) <= 10 * MOST_TYPES:
                self.lines.setdefault(line[0], []).append(line[:WIDEST])
                self.steps.add((before, line[0]))
            elif len(self.counts) <= MOST_TYPES:
                self.steps.add((before, line[0]))
            before = line[0]
        self.steps.add((before, END))

    def before(self, tag: str) -> set[str]:
        return {first for first, second in self.steps if second == tag}

    def after(self, tag: str) -> set[str]:
        return {second for first, second in self.steps if first == tag}

    def roles(self) -> dict[str, str]:
        """For each type but that of ordinary rows. A role is given only where the order of the file bears it out."""
        roles = self._ends()
        tags = [tag for tag in self.lines if tag not in roles]
        if len(self.counts) > MOST_TYPES:
            return roles
        # Between a header and a footer, numbered types nest, as an addendum does under its entry.
        is_numbered = len(roles) == 2 and all(tag.isdigit() for tag in self.lines) and tags[0] == min(tags)
        if batch := self._batch(tags, {START, END, *roles}, is_numbered):
            roles |= dict(zip(batch, ("batch_header", "batch_footer"), strict=True))
            tags = [tag for tag in tags if tag not in batch]
        for tag in (tag for tag in tags[1:] if (is_numbered and batch) or self._is_unlike(tag, tags[0])):
            roles[tag] = "detail" if is_numbered and batch and self.before(tag) <= set(tags) else "body"
        return roles

    def _ends(self) -> dict[str, str]:
        roles: dict[str, str] = {}
        for role, ends in (("header", self.after(START)), ("footer", self.before(END))):
            for tag in (tag for tag in ends & set(self.lines) if self.counts[tag] == 1 and tag not in roles):
                others = [other for other in self.lines if other != tag and other not in roles]
                # Among types that are numbered in order, a first or last one may happen to look like one other.
                is_numbered = len(others) > 2 and tag + role in ("1header", "9footer")
                if others and sum(not self._is_unlike(tag, other) for other in others) <= is_numbered:
                    roles[tag] = role
        return roles

    def _batch(self, tags: list[str], outside: set[str], is_numbered: bool) -> tuple[str, str] | None:
        opener, *others = tags
        for closer in others if len(others) > 1 else ():
            inside = [tag for tag in others if tag != closer]
            is_closed = self.before(opener) <= outside | {closer} and self.after(closer) <= outside | {opener}
            is_full = self.after(opener) | self.before(closer) <= set(inside)
            is_inside = not any((self.before(tag) | self.after(tag)) & outside for tag in inside)
            is_unlike = is_numbered or any(self._is_unlike(tag, inside[0]) for tag in (opener, closer))
            if is_closed and is_full and is_inside and is_unlike:
                return opener, closer
        return None

    def _is_unlike(self, tag: str, other: str) -> bool:
        """Whether two types have their digits in different places."""
        places = zip(_digit_places(self.lines[tag]), _digit_places(self.lines[other]), strict=True)
        return sum(set(pair) == {"9", "a"} for pair in places) >= max(2, min(self.width, 100) // 12)


def _digit_places(lines: Sequence[str]) -> list[str]:
    """For each place: `9` if it always has a digit, `a` if it never has, and else `?`."""
    places = zip(*(line[1:201].ljust(200) for line in lines), strict=True)
    return ["9" if "".join(at).isdigit() else "?" if re.search(r"\d", "".join(at)) else "a" for at in places]


def fixed_draft(sample: Sample) -> Draft | None:
    """Places count bytes where that, and not characters, makes the lines equally long."""
    lines = re.split(r"[\r\n]+", sample.head.strip("\r\n\x1a"), maxsplit=LINES_OF_A_TYPE)[:LINES_OF_A_TYPE]
    width = None if lines[1:] else _record_width(lines[0])
    format = sample.text_format(type="fixed", **({"line_ends": "either", "width": width} if width else {}))
    if sample.encoding in MULTIBYTE and len(set(map(len, lines))) > len(
        {len(x.encode(sample.encoding)) for x in lines}
    ):
        format["unit"] = "bytes"
    splitter, outline = Splitter(FixedSettings(**format), width or WIDEST, sample.name), _Outline()
    stretches = splitter.split(text.encode() for text in sample.texts())
    outline.read(line for records in stretches for line in records.frame["text"])
    if not outline.lines or outline.width > WIDEST:
        return None
    longest = width or max(outline.width, min(len(lines[0]), WIDEST))
    labels = _labels(outline)
    roles = outline.roles()
    lines = [line for tag, some in outline.lines.items() if tag not in roles for line in some]
    fields = _fields([*labels, *lines], longest, is_tagged=bool(roles), labels=labels)
    records = [_record(tag, role, outline.lines[tag], longest) for tag, role in roles.items()]
    for record in (record for record in records if record["role"] == "body"):
        fields += [{"name": own["name"]} for own in record["fields"]]
    if outline.filler:
        records.insert(0, {"name": "filler", "role": "filler", "match": {"regex": f"9{{{NARROWEST},}} *$"}})
    if labels:
        records.insert(0, {"name": "column_names", "role": "header", "match": {"line": "first", "regex": r"\D*$"}})
    note = (
        "The sample cannot show where two like values meet. Check each start and length against the partner's layout."
    )
    return {NOTE: note, "format": format | {"width": longest}, "fields": fields, "records": records}


def _labels(outline: _Outline) -> list[str]:
    """Take out a first line of column names, which has no digit where all others have."""
    (tag,) = outline.after(START)
    first, *others = [*outline.lines[tag], *(line for t, lines in outline.lines.items() if t != tag for line in lines)]
    has_digits = [bool(re.search(r"\d", line)) for line in (first, *others)]
    if not others or has_digits[0] or not all(has_digits[1:]) or len(_starts([first, *others], by_class=False)) < 2:
        return []
    outline.counts[tag] -= 1
    outline.lines[tag].pop(0)
    outline.lines = {tag: lines for tag, lines in outline.lines.items() if lines}
    return [first]


def _starts(lines: Sequence[str], *, by_class: bool) -> list[int]:
    """Where values start, from 0: after a blank in every line, and where digits and letters meet in every line."""
    width = max(map(len, lines))
    places = ["".join(sorted(set(at))) for at in zip(*(_classes(line).ljust(width) for line in lines), strict=True)]
    starts = [0]
    for n, (before, here) in enumerate(pairwise(places), 1):
        is_word_gap = n > 1 and (places[n - 2], here) == ("a", "a") and by_class
        is_after_gap = before == " " != here and not is_word_gap and set(places[:n]) != {" "}
        is_change = (before, here) in (("9", "a"), ("9", " a")) or (here == "9" and "a" in before and "9" not in before)
        if is_after_gap or (by_class and is_change):
            # A number that is padded at its left may be longer in another file.
            gap = next(len(list(run)) for _, run in groupby(reversed(places[:n])))
            starts.append(n - gap + 1 if is_after_gap and here == " 9" and places[n - gap - 1] == "9" else n)
    return starts


def _fields(lines: Sequence[str], width: int, *, is_tagged: bool, labels: Sequence[str] = ()) -> list[Draft]:
    starts = sorted({*_starts(lines, by_class=not labels), *[1] * is_tagged})[:MOST_COLUMNS]
    if labels:
        starts = [a for a, b in pairwise([*starts, width]) if a == 0 or labels[0][a:b].strip()]
    spans = list(pairwise([*(start for start in starts if start < width), width]))
    own = [labels[0][start:end].strip() if labels else "" for start, end in spans]
    names = field_names(["record_type", *own[1:]] if is_tagged and not labels else own)
    return [{"name": name, "start": a + 1, "length": b - a} for name, (a, b) in zip(names, spans, strict=True)]


def _record(tag: str, role: str, lines: Sequence[str], width: int) -> Draft:
    # A field that cannot be read would refuse the file.
    is_readable = role == "body" or not re.search("[\0\x1a]", "".join(lines))
    fields = _fields(lines, width, is_tagged=True)[1:] if is_readable else []
    name = role if role not in NOTES else f"type_{tag if tag.isascii() and tag.isalnum() else ord(tag)}"
    if role == "body":
        fields = [own | {"name": f"{name}_{own['name']}"} for own in fields]
    return {"name": name, "role": role, "match": {"text": tag}, "fields": fields, NOTE: NOTES.get(role, "")}
