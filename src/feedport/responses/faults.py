"""What keeps a response's layout from being published."""

from collections.abc import Collection, Iterator, Sequence

from feedport.core.errors import Fault
from feedport.formats.base import Format
from feedport.formats.delimited.settings import DelimitedSettings
from feedport.mapping.fields import InputField
from feedport.responses.layout import ResponseLayout


def response_faults(
    layout: ResponseLayout, source: Format, fields: Sequence[InputField], outside: Collection[str]
) -> Iterator[Fault]:
    """`outside` names the values that hold for the whole file."""
    for column in layout.columns:
        if column.field is not None and column.field not in [field.name for field in fields]:
            yield f"the response names {column.field}, which is no field", "Name a field of this template."
    if isinstance(source, DelimitedSettings) and {source.quote or '"', source.escape} & set(layout.separator or ""):
        yield "the response's separator holds the quote or the escape", "Choose another."
