"""Trying a file against a template, with nothing posted or kept."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import polars as pl

from feedport.catalog.documents import Integration, Partner
from feedport.catalog.store import Catalog
from feedport.catalog.template import Template
from feedport.core.clock import now
from feedport.core.errors import BadFile, WrongCall, disk_faults
from feedport.db.storage import Storage
from feedport.engine.gate.failures import as_one
from feedport.engine.preprocessing import output_name
from feedport.engine.reading import Reading, context_of
from feedport.responses.writer import Read
from feedport.transports.paths import printable


@dataclass(frozen=True)
class Checked:
    """Some of a file's valid rows under their fields' names, and the outcomes of the other rows among them."""

    # The file's name, and what the numbers of its rows count.
    place: str
    rows: pl.DataFrame
    rejected: pl.DataFrame
    warnings: pl.DataFrame


def check(
    storage: Storage,
    template_name: str,
    path: Path,
    partner: str | None = None,
    *,
    name: str | None = None,
    preprocessed: bool = False,
) -> Iterator[Checked]:
    """After the last rows, it raises `BadFile` if the file fails a check that the template sets."""
    with storage.database.read() as connection:
        catalog = Catalog(connection, storage.vault)
        template = catalog.get(Template, template_name).settings
        zone = _zone(catalog, template, partner)
    if preprocessed and not template.preprocessor:
        raise WrongCall("it has no preprocessor", at=f"template {template_name}", remedy="Check the file as it is.")
    name = printable(name or path.name)
    reading = Reading(template, context_of(storage, zone, now()), name)

    def checked(read: Read) -> Checked:
        mapped, place = read.mapped, f"{reading.name}, {reading.counted_in}"
        return Checked(place, reading.mapper.for_people(mapped), mapped.rejected.sort("line"), mapped.warnings)

    preprocessor = None if preprocessed else template.preprocessor
    with disk_faults(path), ExitStack() as stack:
        source: BinaryIO = stack.enter_context(path.open("rb"))
        # Readers may go over a file twice, which a pipe does not allow.
        if preprocessor or not source.seekable():
            copy = stack.enter_context(TemporaryFile(dir=storage.files.drafts))
            preprocessor.transform(source, name, copy.write) if preprocessor else shutil.copyfileobj(source, copy)
            (source := copy).seek(0)
        yield from stack.enter_context(reading.blocks(source, output_name(name) if preprocessor else name, checked))
    if template.expects_heading and not reading.has_heading:
        raise BadFile("the file is empty", at=name, remedy="Send it again with its header and rows.")
    if reading.failures:
        raise as_one(reading.failures)


def _zone(catalog: Catalog, template: Template, partner: str | None) -> str:
    """The named partner's, or else the one that the template's runs all read dates in, or else its owner's."""
    users = {item.settings.partner for item in catalog.all(Integration) if item.settings.template == template.name}
    zones = {
        catalog.get(Partner, name).settings.time_zone
        for name in ([partner] if partner else users or [template.partner])
    }
    return zones.pop() if len(zones) == 1 else catalog.get(Partner, template.partner).settings.time_zone
