"""Taking XML records apart: the text after each tag is the first pool of values, and attributes are the second.

The records are as libxml2 writes them: `<` and `>` only enclose tags, `"` encloses attributes, and little is escaped.
"""

import polars as pl

from feedport.formats.trees.picking import Node
from feedport.formats.trees.shapes import Shape, Slots, Tokens, split

_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#9;": "\t", "&#10;": "\n", "&#13;": "\r"}
_NO_DATA = ("xmlns:", "xsi:")


def tokens_of(runs: pl.Series) -> Tokens:
    """Each of `runs` is some whole elements."""
    text = runs.str.join("")
    parts = split(text.str.replace_all(">", "<", literal=True), "<")
    tags, texts = parts.gather_every(2, 1), parts.gather_every(2, 2)
    opens = 1 - 2 * tags.str.starts_with("/").cast(pl.Int32) - tags.str.ends_with("/").cast(pl.Int32)
    ends = (opens.cum_sum() == 0).arg_true()
    parts = split(tags.scatter(ends, tags.gather(ends) + "\0").str.join("<"), '"')
    shapes = split(parts.gather_every(2).str.join("") + "<", "\0<").head(-1)
    values = pl.concat([texts, parts.gather_every(2, 1)], rechunk=True)
    if text.str.contains("&", literal=True).any():
        places = values.str.contains("&", literal=True).arg_true()
        values = values.scatter(places, values.gather(places).str.replace_many(_ESCAPES))
    return Tokens(shapes, values, len(texts), _shape, values)


def _shape(shape: str) -> Shape:
    """`shape` reads like `Row id=<Name</Name</Row`."""
    slots, around = Slots(), [Node("element")]
    for tag in shape.split("<"):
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
