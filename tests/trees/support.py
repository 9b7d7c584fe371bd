import io
from contextlib import contextmanager
from unittest import mock

from feedport.core.columns import Column, Item
from feedport.formats.json.settings import JsonLinesSettings, JsonSettings
from feedport.formats.layout import Layout
from feedport.formats.xml.settings import XmlSettings

FORMATS = {"jsonl": JsonLinesSettings, "json": JsonSettings, "xml": XmlSettings}
POINTS = [
    {"name": "ref", "target": "externalId", "unique_key": True},
    {"name": "member", "target": "loyaltyId"},
    {"name": "points", "target": "value", "type": "integer"},
    {"name": "scheme", "target": "schemeId", "from_file": False, "default": "4321"},
]


def template(kind, fields, rows=None, **more):
    fields = [{"name": field} if isinstance(field, str) else field for field in fields]
    settings = {"type": kind} | ({"rows": rows} if rows else {})
    return {"kind": "template", "name": "feed", "format": settings, "fields": fields, **more}


def check(feedport, content, kind, fields, rows=None, **more):
    feedport.apply(template(kind, fields, rows, **more))
    return feedport("check", "feed", feedport.write(content, f"feed.{kind}"))


def run(feedport, content, kind, fields=POINTS, rows=None, **more):
    integration = {"kind": "integration", "name": "feed", "template": "feed"}
    feedport.apply(template(kind, fields, rows, process="activity", **more), integration)
    return feedport.run("feed", feedport.write(content))


def column(name, path=None, type="string", needed=False):
    return Column((name,), needed, type, path=path)


def array(name, count, *children, path=None):
    items = [Item(column(name, path), n, count, column(child)) for n in range(1, count + 1) for child in children]
    return [Column((f"{name}{item.number}{item.child.names[0]}",), False, item=item) for item in items]


def records(content, kind, layout, **settings):
    """The number, the kind, the cells and the fault of each record, straight from a reader."""
    layout = layout if isinstance(layout, Layout) else Layout(layout)
    source, read = io.BytesIO(content if isinstance(content, bytes) else content.encode()), []
    for piece in FORMATS[kind](**settings).reader(source, layout, "feed").pieces():
        own = []
        for name, block in {**piece.others, **({"body": piece.body()} if piece.body else {})}.items():
            kinds = [name] * len(block.lines) if block.kinds is None else block.kinds
            cells = block.cells.rows() or [()] * len(block.lines)
            own += zip(block.lines, kinds, cells, block.broken, strict=True)
        read += sorted(own, key=lambda record: record[0])
    numbers = [record[0] for record in read]
    assert numbers == sorted(set(numbers))
    return read


def rows(content, kind, layout, **settings):
    """Each row's cells, or why it is broken."""
    return [broken or cells for _, _, cells, broken in records(content, kind, layout, **settings)]


@contextmanager
def in_pieces_of(size):
    names = ["json.lines.STRETCH_BYTES", "trees.reader.STRETCH_BYTES", "json.document.READ_BYTES"]
    names += ["json.document.WORTH_A_RUN", "xml.document.FEED_BYTES", "kinds.MOST_ROWS_PER_BLOCK"]
    patches = [mock.patch(f"feedport.formats.{name}", size) for name in names]
    for patch in patches:
        patch.start()
    try:
        yield
    finally:
        for patch in patches:
            patch.stop()
