"""Drafts for JSON Lines, JSON and XML. In both syntaxes, a name that repeats is a list."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from feedport.catalog.export import NOTE
from feedport.catalog.inference.names import field_names
from feedport.catalog.inference.sample import Draft, Sample
from feedport.core.errors import BadFile
from feedport.formats.text import LONGEST_RECORD
from feedport.mapping.fields import MOST_FIELDS

MOST_PLACES = 5000
DEEPEST = 100
# A list with more items than this for each of its owners holds the rows, and its owners are batches.
MOST_ITEMS = 20
JSON_TOKEN = re.compile(r'("(?:[^"\\\n]++|\\.)*+")(\s*:)?|[\[\]{}\n]|[^\s,:\[\]{}"]+')

Place = tuple[str, ...]


@dataclass
class Seen:
    total: int = 0
    # The most in one owner.
    most: int = 0
    is_list: bool = False
    has_text: bool = False


class Survey:
    """Every place in a file. The root's is `()`."""

    def __init__(self, name: str) -> None:
        self.places, self._name = {Place(): Seen()}, name
        self._open: list[tuple[Place, Counter[str]]] = [((), Counter())]

    def enter(self, name: str, *, is_list: bool = False) -> Seen:
        around, counts = self._open[-1]
        counts[name] += 1
        if (seen := self.places.get(place := (*around, name))) is None:
            if len(self.places) > MOST_PLACES or len(place) > DEEPEST:
                problem = f"it has more than {MOST_PLACES} different paths, or more than {DEEPEST} levels"
                raise BadFile(problem, at=self._name, remedy="Give a plainer sample, or write the template by hand.")
            seen = self.places[place] = Seen()
        seen.total, seen.most = seen.total + 1, max(seen.most, counts[name])
        seen.is_list = seen.is_list or is_list or seen.most > 1
        self._open.append((place, Counter()))
        return seen

    def leave(self) -> Seen:
        return self.places[self._open.pop()[0]]

    def under(self, place: Place) -> list[Place]:
        return [other for other in self.places if other[: len(place)] == place and other != place]

    def children(self, place: Place) -> list[Place]:
        return [other for other in self.under(place) if len(other) == len(place) + 1]

    def weight(self, place: Place) -> int:
        return sum(self.places[other].total for other in self.under(place))

    def rows(self, place: Place) -> Place | None:
        """Go down where most of the values are, to a list of things that have values of their own."""
        seen, inner = self.places[place], max(self.children(place), key=self.weight, default=None)
        below = self.rows(inner) if inner and self.weight(inner) else None
        is_plural = len(place) > 1 and bool(place[-1]) and place[-2].lower().startswith(place[-1].lower()[:-1] or " ")
        if seen.is_list or is_plural:
            return below if below and self.places[below].total > MOST_ITEMS * seen.total else place
        has_values = any(not self.under(child) for child in self.children(place) if not child[-1].startswith("@"))
        if below and (self.places[below].is_list or not has_values or len(place) == 1):
            return below
        return place if len(place) > 1 else None


def json_drafts(sample: Sample) -> Iterator[Draft]:
    is_lines = _is_json_lines(sample)
    survey = _json_survey(sample, is_lines)
    rows = ("",) if is_lines else survey.rows(("",)) if ("",) in survey.places else None
    if rows is None and "\n" not in sample.head.strip():
        is_lines, rows = True, ("",)
    if rows is None:
        raise BadFile("it has no list of rows", at=sample.name, remedy="Give an array of objects, or one on each line.")
    path = _json_path(rows[1:])
    format = sample.text_format(type="jsonl" if is_lines else "json", **({"rows": path} if path else {}))
    beside = [other for other in _beside(survey, rows) if survey.places[other].is_list and survey.under(other)]
    yield _draft(sample, survey, rows, format) | {"records": _fillers([_json_path(other[1:]) for other in beside])}


def _is_json_lines(sample: Sample) -> bool:
    is_named_so = sample.name.lower().endswith((".jsonl", ".ndjson"))
    return is_named_so or bool(re.match(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", sample.head))


def _json_survey(sample: Sample, is_lines: bool) -> Survey:
    """It takes any text. The reader finds what is not JSON."""
    survey, key = Survey(sample.name), ""
    # For each open bracket, the name of its items if it is an array, and whether it was entered.
    around: list[tuple[str | None, bool]] = []
    for token in _json_tokens(sample):
        items = around[-1][0] if around else None
        if token[2]:
            with suppress(ValueError):
                key = json.loads(token[1]) if "\\" in token[1] else token[1][1:-1]
        elif token[0] in "]}\n":
            for _ in range(len(around) if token[0] == "\n" and is_lines else token[0] != "\n" and bool(around)):
                if around.pop()[1]:
                    survey.leave()
        elif token[0] == "[" and items is None:
            around.append((key if around else "", False))
        else:
            seen = survey.enter(items if items is not None else key if around else "", is_list=items is not None)
            if token[0] in "[{":
                around.append(("" if token[0] == "[" else None, True))
            else:
                seen.has_text |= token[0] != "null"
                survey.leave()
    return survey


def _json_tokens(sample: Sample) -> Iterator[re.Match[str]]:
    rest = ""
    for text in sample.texts():
        text, end = rest + text, 0
        for token in JSON_TOKEN.finditer(text):
            # A token near the end may go on in the next piece.
            if token.start() > len(text) - LONGEST_RECORD:
                break
            end = token.end()
            yield token
        rest = text[end:][-2 * LONGEST_RECORD :]
    yield from JSON_TOKEN.finditer(rest)


def _json_path(place: Place) -> str:
    return ".".join(re.sub(r"([.\[\]\\]|^[$*])", r"\\\1", name) for name in place)


def xml_drafts(sample: Sample) -> Iterator[Draft]:
    survey = _xml_survey(sample)
    if (rows := survey.rows(*survey.children(()))) is None:
        raise sample.without_rows()
    own = {child[-1] for child in survey.children(rows)}
    others = [other for other in _beside(survey, rows) if not other[-1].startswith("@")]
    alike = [o for o in others if len(o) == 2 and 2 * len(own & {c[-1] for c in survey.children(o)}) > len(own)]
    is_mixed = len(rows) == 2 and bool(alike)
    for other in alike if is_mixed else ():
        for place in survey.under(other):
            survey.places.setdefault((*rows, *place[2:]), survey.places[place])
    format = {"type": "xml"} | ({} if is_mixed else {"rows": "/".join(rows[1:])})
    skipped = ["/".join(other[1:]) for other in others if not (is_mixed and other in alike)]
    yield _draft(sample, survey, rows, format) | {"records": _fillers(skipped)}


def _xml_survey(sample: Sample) -> Survey:
    from lxml import etree

    from feedport.formats.xml.parsing import SAFE, NoOtherFile, xml_faults

    survey = Survey(sample.name)
    with xml_faults(sample.name):
        events = etree.iterparse(sample.opened(), ("start", "end"), remove_comments=True, remove_pis=True, **SAFE)
        events.resolvers.add(NoOtherFile())
        for event, element in events:
            if event == "start":
                survey.enter(element.tag.rpartition("}")[2])
                for name in (name for name in element.attrib if "XMLSchema-instance}" not in name):
                    survey.enter("@" + name.rpartition("}")[2]).has_text = True
                    survey.leave()
                continue
            survey.leave().has_text |= bool((element.text or "").strip())
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    return survey


def _beside(survey: Survey, rows: Place) -> list[Place]:
    ways = [rows[:n] for n in range(1, len(rows) + 1)]
    return [child for way in ways[:-1] for child in survey.children(way) if child not in ways]


def _fillers(paths: list[str]) -> list[Draft]:
    note = "Skipped. To use or check its values, make it a header or a footer, with fields."
    return [
        {"name": f"other_{n}", "role": "filler", "match": {"path": path}, NOTE: note} for n, path in enumerate(paths, 1)
    ]


def _draft(sample: Sample, survey: Survey, rows: Place, format: Draft) -> Draft:
    """A field for each value, and an array for each list. A list in a list has no place in a template."""
    groups: dict[Place, list[Place]] = {}
    left_out, room = [], MOST_FIELDS
    own = [rows] if format["type"] == "xml" and survey.places[rows].has_text else []
    for place in (p for p in own + survey.under(rows) if survey.places[p].has_text or not survey.under(p)):
        lists = [place[:n] for n in range(len(rows) + 1, len(place) + 1) if survey.places[place[:n]].is_list]
        size = survey.places[lists[0]].most if lists else 1
        if len(lists) > 1 or size > room or not all(place[1:]):
            left_out.append("/".join(place[len(rows) :]))
        else:
            groups.setdefault(lists[0] if lists else place, []).append(place)
            room -= size
    if not groups and not left_out:
        raise sample.without_rows()
    if not groups:
        remedy = "Give rows that are objects, or elements with children or attributes."
        raise BadFile("its rows have no values with names that a template can read", at=sample.name, remedy=remedy)
    fields = _fields(list(groups), rows, format)
    for field, (place, values) in zip(fields, groups.items(), strict=True):
        if place != rows and (seen := survey.places[place]).is_list:
            note = "`count` is the most items in the sample. A row with more is rejected."
            field |= {"type": "array", "count": seen.most, "fields": _fields(values, place, format), NOTE: note}
    note = f"These are not read: {', '.join(left_out[:10])}." if left_out else ""
    return {NOTE: note, "format": format, "fields": fields}


def _fields(places: list[Place], owner: Place, format: Draft) -> list[Draft]:
    ways = [place[len(owner) :] for place in places]
    names = field_names("_".join(step.lstrip("@") or step for step in way or owner[-1:]) for way in ways)
    paths = ["/".join(way) if format["type"] == "xml" else _json_path(way) for way in ways]
    return [
        {"name": name} | ({} if way == (name,) else {"path": path or "."})
        for name, way, path in zip(names, ways, paths, strict=True)
    ]
