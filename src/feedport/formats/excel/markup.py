"""The XML of a workbook's parts."""

import re
from collections.abc import Callable, Iterator
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import polars as pl

STRETCH_BYTES = 4 << 20
DEEPEST = 64
# Text as spreadsheets write it. The rest is left to the parser.
TEXT = r"(?:[^<&\r\x00]|&(?:amp|lt|gt|quot|apos);)*"
TEXT_ELEMENT = rf'<t(?: xml:space="preserve")?(?: ?/>|>{TEXT}</t>)'
ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
CODED = "_x([0-9A-Fa-f]{4})_"

Attributes = dict[str, str]


class Damaged(Exception):
    """Says what is wrong with a part."""


def stretches(part: IO[bytes], container: str, item: str) -> Iterator[str]:
    """What is inside the container, some whole items at a time, with no prefix on its tags."""
    data = part.read(STRETCH_BYTES)
    opening = re.search(rf"<([\w.-]+:|){container}(?:\s[^<>]*?)?(/?)>".encode(), data)
    if opening is None:
        raise Damaged(f"a part has no {container}")
    if opening[2]:
        return
    data, prefix = data[opening.end() :], opening[1].decode()
    while (end := data.find(f"</{prefix}{container}".encode())) < 0:
        whole, mark, rest = data.rpartition(f"</{prefix}{item}>".encode())
        if mark:
            yield _without(prefix, (whole + mark).decode())
        if len(rest) > STRETCH_BYTES or not (more := part.read(STRETCH_BYTES)):
            raise Damaged(f"a {item} element is cut short, or is longer than {STRETCH_BYTES >> 20} MB")
        data = rest + more
    yield _without(prefix, data[:end].decode())


def _without(prefix: str, xml: str) -> str:
    is_plain = prefix and "<![CDATA[" not in xml
    return xml.replace(f"<{prefix}", "<").replace(f"</{prefix}", "</") if is_plain else xml


def start_tags(part: IO[bytes]) -> Iterator[tuple[str, Attributes]]:
    """Each element as `parent/name`, with its attributes."""
    around, found = [""], list[tuple[str, Attributes]]()

    def start(name: str, attributes: Attributes) -> None:
        if len(around) > DEEPEST:
            raise Damaged("its XML is too deep")
        found.append((f"{around[-1]}/{name}", attributes))
        around.append(name)

    parser = _parser(start, lambda _: around.pop())
    while data := part.read(1 << 20):
        parser.Parse(data)
        yield from found
        found.clear()
    parser.Parse(b"", True)
    yield from found


def elements(stretch: str) -> Element:
    builder = TreeBuilder()
    parser = _parser(builder.start, builder.end)
    parser.CharacterDataHandler = builder.data
    parser.Parse(f"<stretch>{stretch}</stretch>", True)
    return builder.close()


def _parser(start: Callable[[str, Attributes], object], end: Callable[[str], object]) -> expat.XMLParserType:
    """Names lose their prefixes, as the strict and the usual form of a workbook differ only in namespaces."""

    def local(name: str) -> str:
        return name.rpartition(":")[2]

    def refuse(*_: object) -> None:
        raise Damaged("its XML has a document type")

    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, given: start(local(name), {local(k): v for k, v in given.items()})
    parser.EndElementHandler = lambda name: end(local(name))
    parser.StartDoctypeDeclHandler = refuse
    return parser


def text_of(string: Element) -> str:
    """A string's runs, without their phonetic guides."""
    return "".join(run.text or "" for run in (*string.findall("t"), *string.findall("r/t")))


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;")


def unescaped(texts: pl.Series) -> pl.Series:
    """Blank texts become null."""
    if texts.str.contains("&", literal=True).any():
        texts = texts.str.replace_many(ENTITIES)
    if (is_coded := texts.str.contains(CODED)).any():
        coded = texts.filter(is_coded).unique().to_list()
        texts = texts.replace(coded, [_decoded(text) for text in coded])
    return pl.select(pl.when(texts.str.strip_chars_start() != "").then(texts)).to_series()


def _decoded(text: str) -> str:
    """`_x000D_` is a UTF-16 unit. Half of a pair becomes a NUL, which rejects its row."""
    units = re.sub(CODED, lambda found: chr(int(found[1], 16)), text)
    joined = units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return re.sub("[\ud800-\udfff]", "\0", joined)
