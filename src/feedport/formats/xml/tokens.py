"""Taking XML records apart: the text after each tag is the first pool of values, and attributes are the second.

The records are as libxml2 writes them: `<` and `>` only enclose tags, `"` encloses attributes, and little is escaped.
"""

import polars as pl

from feedport.formats.trees.picking import Node
from feedport.formats.trees.shapes import Shape, Slots, Tokens, split

_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#9;": "\t", "&#10;": "\n", "&#13;": "\r"}
_NO_DATA = ("xmlns:", "xsi:")


def run_of(elements: bytes) -> pl.Series:
    """Some whole elements, with one mark at both ends of each tag."""
    return pl.Series([elements.replace(b">", b"<")]).cast(pl.String)


def tokens_of(runs: pl.Series) -> Tokens:
    parts = split(runs.str.join(""), "<")
    tags, texts = parts.gather_every(2, 1), parts.gather_every(2, 2)
    steps = 1 - 2 * tags.str.starts_with("/").cast(pl.Int8) - tags.str.ends_with("/").cast(pl.Int8)
    ends = (steps.cast(pl.Int16).cum_sum() == 0).arg_true()
    marked, attributes = tags.scatter(ends, tags.gather(ends) + "\0").str.join("<"), texts.clear()
    if marked.str.contains('"', literal=True).any():
        parts = split(marked, '"')
        marked, attributes = parts.gather_every(2).str.join(""), parts.gather_every(2, 1)
    values = pl.concat([texts, attributes], rechunk=True)
    if runs.str.contains("&", literal=True).any():
        places = values.str.contains("&", literal=True).arg_true()
        values = values.scatter(places, values.gather(places).str.replace_many(_ESCAPES))
    return Tokens(split(marked, "\0<"), values, len(texts), _shape, values)


def _shape(shape: str) -> Shape:
    """`shape` reads like `Row id=<Name</Name</Row`."""
    slots, around = Slots(), [Node("element")]
    for tag in shape.removesuffix("\0").split("<"):
        text = slots.next(0)
        if tag.startswith("/"):
            around.pop()
            continue
        name, *attributes = tag.removesuffix("/").split(" ")
        values = [(attribute, slots.next(1)) for attribute in attributes]
        node = Node("element", None if tag.endswith("/") else text)
        node.members = [("@" + _local(a[:-1]), Node("element", value)) for a, value in values if _is_data(a[:-1])]
        around[-1].members.append((_local(name), node))
        around += [] if tag.endswith("/") else [node]
    ((name, record),) = around[0].members
    return Shape(record, (slots.counts[0], slots.counts[1]), name)


def _is_data(attribute: str) -> bool:
    return attribute != "xmlns" and not attribute.startswith(_NO_DATA)


def _local(name: str) -> str:
    return name.rpartition(":")[2]
