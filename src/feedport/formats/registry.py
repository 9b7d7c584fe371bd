"""The formats that a template may name."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from feedport.formats.delimited.settings import DelimitedSettings
from feedport.formats.excel.settings import ExcelSettings
from feedport.formats.fixed.settings import FixedSettings
from feedport.formats.json.settings import JsonLinesSettings, JsonSettings
from feedport.formats.xml.settings import XmlSettings


def _delimited_unless_typed(settings: Any) -> Any:
    return {"type": "delimited", **settings} if isinstance(settings, dict) else settings


FormatSettings = Annotated[
    DelimitedSettings | FixedSettings | ExcelSettings | JsonLinesSettings | JsonSettings | XmlSettings,
    Field(discriminator="type"),
    BeforeValidator(_delimited_unless_typed),
]
