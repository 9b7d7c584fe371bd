"""The types of record in a fixed-width file, and the roles that their order shows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from feedport.formats.fixed.settings import WIDEST

LINES_OF_A_TYPE = 200
MOST_TYPES = 12
NARROWEST = 20
START, END = "start", "end"
RULE = r" *[-=]{2}[-= ]*$"
USUAL_TAGS = {"header": "H01", "footer": "TFZ9"}


@dataclass
class Outline:
    """What a whole file has, by the first character of its records."""

    lines: dict[str, list[str]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    # Which follows which.
    steps: set[tuple[str, str]] = field(default_factory=set)
    has_filler: bool = False
    is_ruled: bool = False
    width: int = 0

    def read(self, lines: Iterator[str]) -> None:
        before = START
        for line in lines:
            self.width = max(self.width, len(line.rstrip()))
            if len(line) >= NARROWEST and not line.rstrip().strip("9"):
                self.has_filler = True
                continue
            if re.match(RULE, line):
                self.is_ruled = True
                continue
            self.counts[line[0]] += 1
            if len(self.counts) <= 10 * MOST_TYPES:
                self.steps.add((before, line[0]))
                if self.counts[line[0]] <= LINES_OF_A_TYPE:
                    self.lines.setdefault(line[0], []).append(line[:WIDEST])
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
                # Where rows start with their own values, any of them may be the only one with its first character.
                repeated = [other for other in others if self.counts[other] > 1]
                is_tag = len(others) <= 2 and len(repeated) == 1 and (tag + repeated[0]).isalpha()
                is_tag |= tag in USUAL_TAGS[role] and len(self.counts) <= MOST_TYPES
                if others and is_tag and sum(not self._is_unlike(tag, other) for other in others) <= is_numbered:
                    roles[tag] = role
        return roles

    def _batch(self, tags: list[str], outside: set[str], is_numbered: bool) -> tuple[str, str] | None:
        opener, *others = tags
        for closer in others if len(others) > 1 else ():
            inside = [tag for tag in others if tag != closer]
            is_closed = self.before(opener) <= outside | {closer} and self.after(closer) <= outside | {opener}
            is_full = self.after(opener) | self.before(closer) <= set(inside)
            is_inside = not any((self.before(tag) | self.after(tag)) & outside for tag in inside)
            is_unlike = is_numbered or all(self._is_unlike(end, tag) for end in (opener, closer) for tag in inside)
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
