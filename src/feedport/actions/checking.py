"""Trying a file against a template, with nothing posted or kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from feedport.catalog.documents import Integration, Partner, Template
from feedport.catalog.store import Catalog
from feedport.core.clock import now
from feedport.core.errors import BadFile, disk_faults
from feedport.db.storage import Storage
from feedport.engine.reading import Reading, context_of
from feedport.mapping.mapper import Mapper
from feedport.transports.paths import printable


@dataclass(frozen=True)
class Checked:
    """Some of a file's valid rows under their fields' names, and the outcomes of the invalid ones among them."""

    file_name: str
    rows: pl.DataFrame
    rejected: pl.DataFrame


def check(storage: Storage, template_name: str, path: Path, partner: str | None = None) -> Iterator[Checked]:
    with storage.database.read() as connection:
        catalog = Catalog(connection, storage.vault)
        template = catalog.get(Template, template_name).settings
        zone = _zone(catalog, template, partner)
    filters, name = [template.filter] if template.filter else [], printable(path.name)
    mapper = Mapper(template.fields, template.process_type, context_of(storage, zone, now()), filters)
    with disk_faults(path), path.open("rb") as source:
        reading = Reading(source, name, template, mapper)
        if template.format.needs_heading and not reading.reader.has_heading:
            raise BadFile("the file is empty", at=name, remedy="Send it again with its header and rows.")
        with reading.blocks(
            lambda read: Checked(name, mapper.for_people(read.mapped), read.mapped.rejected.sort("line"))
        ) as blocks:
            yield from blocks


def _zone(catalog: Catalog, template: Template, partner: str | None) -> str:
    """The named partner's, or else the one that the template's runs all read dates in, or else its owner's."""
    users = {item.settings.partner for item in catalog.all(Integration) if item.settings.template == template.name}
    zones = {
        catalog.get(Partner, name).settings.time_zone
        for name in ([partner] if partner else users or [template.partner])
    }
    return zones.pop() if len(zones) == 1 else catalog.get(Partner, template.partner).settings.time_zone
