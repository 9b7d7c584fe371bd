"""What must hold across the catalog before a change is published."""

from collections.abc import Iterator

from feedport.catalog.documents import Connection, Document, Integration, Owned, Partner, Scheme, Template
from feedport.catalog.store import Catalog, D, kind_of
from feedport.core.errors import Fault
from feedport.ledger.processes import PROCESSES
from feedport.mapping.faults import faults
from feedport.responses.faults import response_faults


def faults_of(document: Document, catalog: Catalog) -> Iterator[Fault]:
    if isinstance(document, Owned):
        yield from _missing(Partner, document.partner, catalog)
    match document:
        case Scheme():
            yield from _of_scheme(document, catalog)
        case Partner():
            yield from _of_partner(document, catalog)
        case Template():
            yield from _of_template(document)
        case Integration():
            yield from _of_integration(document, catalog)


def _missing(model: type[D], name: str, catalog: Catalog) -> Iterator[Fault]:
    if name not in catalog.names(model):
        yield f"there is no {kind_of(model)} {name}", "Apply it too, or correct the name."


def _of_scheme(scheme: Scheme, catalog: Catalog) -> Iterator[Fault]:
    for other in catalog.all(Scheme):
        if scheme.reference and other.settings.reference == scheme.reference and other.settings.name != scheme.name:
            yield f"scheme {other.settings.name} has the reference {scheme.reference} too", "Give each its own."


def _of_partner(partner: Partner, catalog: Catalog) -> Iterator[Fault]:
    for scheme in partner.grant.schemes:
        yield from _missing(Scheme, scheme, catalog)
    for process in set(partner.grant.processes) - set(PROCESSES):
        yield f"there is no process {process}", f"Grant any of: {', '.join(PROCESSES)}."


def _of_template(template: Template) -> Iterator[Fault]:
    filters = [template.filter] if template.filter else []
    yield from faults(template.fields, template.process_type, [*template.outside, "record"], filters)
    yield from template.format.faults(template.layout)
    yield from response_faults(template.response, template.format, template.fields, template.outside)


def _of_integration(integration: Integration, catalog: Catalog) -> Iterator[Fault]:
    yield from _unusable(Template, integration.template, integration, catalog)
    if (template := catalog.find(Template, integration.template)) and template.settings.process is None:
        yield f"template {integration.template} has no process", "Set its `process`."
    if template and (process := template.settings.process_type):
        yield from process.faults([f.target for f in template.settings.fields if f.target], integration.parameters)
    for name in {connection for connection, _ in integration.folders.values()}:
        yield from _unusable(Connection, name, integration, catalog)


def _unusable(model: type[Template | Connection], name: str, user: Integration, catalog: Catalog) -> Iterator[Fault]:
    yield from _missing(model, name, catalog)
    item = catalog.find(model, name)
    owner = catalog.find(Partner, item.settings.partner) if item else None
    if owner and owner.settings.name != user.partner and not owner.settings.is_hosting:
        yield f"{kind_of(model)} {name} belongs to {owner.settings.name}", "Use the partner's own, or the host's."
