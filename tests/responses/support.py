"""Responses to small files of purchases."""

from tests.reading.support import apply_purchases, template

NOTE = {"name": "note", "target": "description"}
REFERENCE = {"name": "ref", "target": "externalId", "unique_key": True}
AMOUNT = {"name": "amount", "type": "number", "decimal_mark": "."}
DAY = {"name": "day", "type": "date"}


def column(source, field=None, **settings):
    return {"source": source, **({"field": field} if field else {}), **settings}


def constant(text, **settings):
    return column("constant", text=text, **settings)


def formula(expression, **settings):
    return column("expression", expression=expression, **settings)


def records(*lists):
    return [{"columns": columns} for columns in lists]


def fixed(*columns, **settings):
    return {"format": "fixed", "columns": list(columns), **settings}


def delimited(*columns, **settings):
    return {"columns": list(columns), "column_names": False, "quoting": "needed", **settings}


def answer(feedport, content, *options, name=None, status=0):
    """The bytes of the response of the integration `t`."""
    result = feedport.run("t", feedport.write(content, name), *options)
    assert result.status == status, result.err
    return (feedport.folder / "response.out").read_bytes()


def respond(feedport, response, content, *fields, **settings):
    apply_purchases(feedport, *fields, response=response, **settings)
    return answer(feedport, content)


def written(feedport, field, cells, *columns, **layout):
    """The fixed-width records that answer a row for each of `cells`."""
    rows = "".join(f'1001,5,"{cell}"\n' for cell in cells)
    response = respond(feedport, fixed(*columns, **layout), f"member,points,{field['name']}\n{rows}", field)
    return response.decode(layout.get("encoding", "utf-8")).split("\n")[:-1]


def apply_with(feedport, fields, response, integration=None, **more):
    """Set up the integration `t` with a template that has further settings, and its own member and points."""
    scheme = {"name": "scheme", "target": "schemeId", "from_file": False, "default": "4321"}
    own = template(*fields, scheme) | {"process": "activity", "response": response, **more}
    feedport.apply(own, {"kind": "integration", "name": "t", "template": "t", **(integration or {})})
