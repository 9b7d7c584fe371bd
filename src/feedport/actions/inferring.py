"""Drafting a template from a sample. It needs no installation."""

from pathlib import Path

from pydantic import ValidationError

from feedport.catalog.inference import draft
from feedport.catalog.inference.names import field_names
from feedport.catalog.inference.sample import Sample
from feedport.catalog.template import Template
from feedport.core.errors import WrongCall, disk_faults
from feedport.formats.delimited.settings import DelimitedSettings
from feedport.transports.paths import printable


def infer(path: Path, name: str | None, encoding: str | None, process: str | None) -> draft.Inferred:
    name = field_names([path.stem])[0] if name is None else name
    try:
        codec = None if encoding is None else DelimitedSettings(encoding=encoding).encoding
        Template.model_validate({"name": name, "process": process, "fields": [{"name": "any"}]})
    except ValidationError as error:
        (first, *_) = error.errors()
        problem, _, remedy = first["msg"].removeprefix("Value error, ").rstrip(".").partition(". ")
        raise WrongCall(problem, at=f"--{first['loc'][0]}", remedy=f"{remedy or 'Correct it'}.") from None
    with disk_faults(path), path.open("rb") as source:
        return draft.infer(Sample(source, printable(path.name), codec), name, process)
