"""Having an enrolment template generate a blank loyalty ID, wherever its response tells the partner that ID."""

from feedport.catalog.documents import Document
from feedport.catalog.named import HOST
from feedport.catalog.template import Template
from feedport.mapping.fields import Generated, InputField
from feedport.responses.columns import ResponseColumn
from feedport.responses.layout import ResponseLayout

TARGET = "loyaltyId"
DIGITS = 20
# With any of these, a template says itself what becomes of a blank.
SETTLED_BY = ("required", "unique_key", "default", "transform", "source", "auto_fix")


def with_generated_ids(document: Document) -> Document:
    """The published revision holds these settings as if they had been typed."""
    if not isinstance(document, Template) or document.process != "enrolment":
        return document
    given = next((field for field in document.fields if field.target == TARGET), None)
    if given and not given.generate and (given.type != "string" or any(getattr(given, name) for name in SETTLED_BY)):
        return document
    # Equal rows of two partners may be of two people.
    usual = Generated(prefix="" if document.partner == HOST else f"{document.partner}-", length=DIGITS)
    field = given or InputField(name=TARGET, target=TARGET, from_file=False, generate=usual)
    field = field.model_copy(update={"generate": field.generate or usual})
    if not (response := _telling(document, field)):
        return document
    fields = [field if other is given else other for other in document.fields] if given else [*document.fields, field]
    return document.model_copy(update={"fields": fields, "response": response})


def _telling(template: Template, field: InputField) -> ResponseLayout | None:
    """The template's response if it gives the field's value. The usual columns gain it, after the input."""
    response, made = template.response, field.generate or Generated()
    longest = made.length + max(map(len, (made.prefix, *made.prefix_with.values())))
    if response.rows != "all":
        return None
    if response.columns == ResponseLayout().columns:
        is_fixed = (response.format or template.format.type) == "fixed"
        length = max(longest, field.length or 0) if is_fixed else None
        told = ResponseColumn(name="enrolledId", source="value", field=field.name, length=length)
        return response.model_copy(update={"columns": [response.columns[0], told, *response.columns[1:]]})
    values = (column for column in response.columns if (column.source, column.field) == ("value", field.name))
    return response if any((column.length or longest) >= longest for column in values) else None
