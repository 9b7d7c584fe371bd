"""The readers against Python's `json` and lxml, at any size of piece."""

import json
from contextlib import suppress
from xml.sax.saxutils import escape, quoteattr

from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from feedport.core.errors import BadFile
from feedport.formats.layout import Kind, Layout, Match
from tests.trees.support import array, column, in_pieces_of, records, rows

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
sizes = st.sampled_from([1, 2, 7, 40, 300, 1 << 16])
KEYS = ["a", "b", "c", 'q"\\:', "x1", ""]
texts = st.text("ab1 ,:\"\\/{}[]<>&;='\n\t\r\x7fé😀\u2028", max_size=6) | st.sampled_from(
    ["true", "&amp;", "\\u0000", "]]>"]
)
NUMBERS = ["0", "-0", "8.20", "1e3", "-1.5E-07", "12345678901234567890"]


class Pairs(list):
    pass


class Number(str):
    pass


def objects(values):
    return st.lists(st.tuples(st.sampled_from(KEYS), values), max_size=4).map(Pairs)


scalars = texts | st.just("\x01\x03\x04") | st.sampled_from([*map(Number, NUMBERS), True, False, None])
values = st.recursive(scalars, lambda inner: objects(inner) | st.lists(inner, max_size=3), max_leaves=6)


def written(value, space="", only_ascii=False):
    if isinstance(value, Pairs):
        members = (f"{json.dumps(k)}{space}:{space}{written(v, space, only_ascii)}" for k, v in value)
        return "{" + space + f"{space},{space}".join(members) + "}"
    if isinstance(value, list):
        return "[" + f",{space}".join(written(item, space, only_ascii) for item in value) + space + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=only_ascii)


def parsed(text):
    def refuse(word):
        raise ValueError(word)

    return json.loads(text, object_pairs_hook=Pairs, parse_int=Number, parse_float=Number, parse_constant=refuse)


JSON_COLUMNS = [column("a"), column('q"\\:'), column("c", type="json")]


def expected_json(record):
    """A row's cells, or None if it is broken."""
    found = [[v for k, v in record if k == c.names[0]] for c in JSON_COLUMNS] if isinstance(record, Pairs) else []
    if not any(found) or max(map(len, found)) > 1 or any(isinstance(v, list) for v in found[0] + found[1]):
        return None
    cells = (own[0] if own else None for own in found)
    return tuple((cell or None) if cell is None or isinstance(cell, str) else written(cell) for cell in cells)


def cells_or_none(read):
    return [None if isinstance(row, str) else row for row in read]


@seeded
@given(st.lists(objects(values) | values, max_size=8), st.sampled_from(["", " ", "\t "]), sizes)
def test_json_lines_and_json_read_as_python_reads_them(items, space, size):
    items = [Pairs([("a", "first")]), *items]
    lines, expected = [written(item, space) for item in items], [expected_json(item) for item in items]

    with in_pieces_of(size):
        assert cells_or_none(rows("\r\n".join(lines), "jsonl", JSON_COLUMNS)) == expected
        assert cells_or_none(rows(written(items, space + "\n"), "json", JSON_COLUMNS)) == expected


@st.composite
def damaged(draw, whole, marks):
    text = draw(whole)
    for _ in range(draw(st.integers(1, 2))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(["", *marks])) + text[start + draw(st.integers(0, 2)) :]
    return text


JSON_MARKS = [*'"\\,:{}[]0.-e \0\x03', "NaN", "true", "null"]


@seeded
@given(st.lists(damaged(objects(values).map(written), JSON_MARKS).filter(str.strip), max_size=8))
def test_a_damaged_line_costs_that_row_alone(lines):
    lines = ['{"a":1}', *lines]

    def expected(line):
        with suppress(ValueError):
            cells = expected_json(parsed(line))
            return None if any("\0" in (cell or "") for cell in cells or ()) else cells

    assert cells_or_none(rows("\n".join(lines), "jsonl", JSON_COLUMNS)) == list(map(expected, lines))


@seeded
@given(damaged(st.lists(objects(scalars), max_size=5).map(written), JSON_MARKS).filter(str.strip), sizes)
def test_damaged_json_is_refused_just_when_python_refuses_it(text, size):
    expected = read = None
    with suppress(ValueError):
        expected = list(map(expected_json, items)) if type(items := parsed(text)) is list else None
    with in_pieces_of(size), suppress(BadFile):
        read = cells_or_none(rows(text, "json", JSON_COLUMNS))

    assert read == expected


spellings = st.sampled_from(
    [escape, lambda text: f"<![CDATA[{text.replace(']]>', '')}]]>", lambda t: f"<!--c-->{escape(t)}<?p?> "]
)
xml_texts = st.builds(lambda text, spell: spell(text), texts, spellings)
attributes = st.dictionaries(st.sampled_from(["id", "n:at", "z"]), texts).map(
    lambda named: "".join(f" {name}={quoteattr(value)}" for name, value in named.items())
)


def elements(names, inside):
    def element(name, attributes, content):
        return f"<{name}{attributes}>{content}</{name}>" if content else f"<{name}{attributes}/>"

    return st.builds(element, st.sampled_from(names), attributes, inside)


def some(parts):
    return st.lists(parts, max_size=4).map("\n".join)


NAMES = ["a", "n:b", "c", "d"]
xml_rows = some(elements(["row", "n:row"], some(elements(NAMES, xml_texts | some(elements(NAMES, xml_texts))))))
documents = st.lists(xml_rows, min_size=1, max_size=2).map(
    lambda batches: f'<f xmlns="urn:f" xmlns:n="urn:n">{"".join(f"<batch> {rows}</batch>" for rows in batches)}</f>'
)
XML_PATHS = {"a": "{*}a", "b": "{*}b", "c/a": "{*}c/{*}a"}
XML_COLUMNS = [*(column(path, path) for path in XML_PATHS), column("id"), column("at", "@at")]


def expected_xml(row):
    found = [row.findall(path) for path in XML_PATHS.values()]
    own = [row.get("id"), row.get("{urn:n}at")]
    if (not any(found) and own == [None, None]) or any(len(each) > 1 or (each and len(each[0])) for each in found):
        return None
    return tuple(text or None for text in [*(each[0].text if each else None for each in found), *own])


@seeded
@given(documents, sizes)
def test_xml_reads_as_lxml_reads_it(text, size):
    root = etree.fromstring(text, etree.XMLParser(remove_comments=True, remove_pis=True))

    with in_pieces_of(size):
        read = cells_or_none(rows(text, "xml", XML_COLUMNS, rows="batch/row"))

    assert read == [expected_xml(row) for batch in root for row in batch]


@seeded
@given(
    st.binary(max_size=40)
    | damaged(documents, [*"<>/&\"'", "<!--", "&x;", "<f>", "\0"])
    | damaged(st.lists(objects(values), max_size=3).map(lambda a: written(Pairs([("c", 1), ("b", a)]))), JSON_MARKS)
    | values.map(written),
    sizes,
)
def test_any_bytes_are_read_or_refused(content, size):
    columns = [column("a"), *array("b", 2, "a", "c")]
    kinds = [Kind("top", Match(path="."), [column("c")], role="header")]
    kinds.append(Kind("end", Match(path="a", text="a"), [column("a", "c")], role="footer"))

    for kind, way in (
        ("jsonl", {}),
        ("json", {"rows": "b"}),
        ("json", {"rows": "b.a"}),
        ("xml", {"rows": "batch/row"}),
    ):
        try:
            with in_pieces_of(size):
                read = records(content, kind, Layout(columns, kinds=kinds), **way)
        except BadFile as refusal:
            read = [(0, None, (), refusal.problem)]
        assert not any("\0" in (cell or "") for _, _, cells, broken in read if not broken for cell in cells)
