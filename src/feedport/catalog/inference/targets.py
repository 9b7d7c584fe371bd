"""The process that a file's names make plain, and the fields that fill its targets."""

import re
from collections.abc import Sequence

from feedport.catalog.export import NOTE
from feedport.catalog.inference.names import words
from feedport.catalog.inference.sample import Draft
from feedport.ledger.process import Process
from feedport.ledger.processes import PROCESSES

# Other names for a target than its own, without their spaces.
SYNONYMS = {
    "loyaltyId": "(member|wallet|loyalty|membership)(id|no|number)?",
    "identity": "identityvalue|(loyalty|member)?card(id|no|number)?",
    "value": "points|pointsvalue|miles",
    "schemeId": "scheme",
    "date": "(transaction|txn|activity|purchase|wallettransaction)date",
    "location": "store(id|no|number|code)?",
    "lastName": "surname",
    "email": "emailaddress",
    "phone": "phonenumber|mobile",
    "birthDate": "dob|dateofbirth|birthday",
    "zipCode": "zip|postcode|postalcode",
}
# Partners mean other things by these words too, and a wrong guess would change what a row does.
NOT_BY_NAME = ("externalId", "originalExternalId", "operation", "type", "state", "status", "action", "memberType")
REFERENCE = "(external|transaction|txn|order|receipt|wallettransaction)(id|no|number|ref|reference)|ref|reference|folio"
TURNS = "(transaction|txn|activity|points?)?(type|kind|operation|action|direction)"
SCHEME = {
    "name": "schemeId",
    "target": "schemeId",
    "from_file": False,
    "default": "SCHEME",
    NOTE: "Write the scheme's name here.",
}


def _bare(field: Draft) -> str:
    return "".join(words(field["name"]))


def targets_in(fields: Sequence[Draft], process: type[Process], *, is_asked: bool) -> dict[str, str]:
    """Each field's target, by the field's name, where just one field suits it."""
    needed = {target for need in process.needs for target in need if is_asked and len(need) == 1}
    found = {}
    for name, target in process.targets.items():
        if target.is_open or target.items or (name in NOT_BY_NAME and name not in needed):
            continue
        # A column called `value` may be money, so it is points only where no other column is.
        for pattern in (SYNONYMS.get(name), name.lower() if is_asked or name != "value" else None):
            named = [field for field in fields if pattern and re.fullmatch(pattern, _bare(field))]
            if len(named) == 1 and named[0].get("type", "string") in target.types:
                found[named[0]["name"]] = name
                break
    # Without it, a redemption would add points.
    turns = [field["name"] for field in fields if re.fullmatch(TURNS, _bare(field)) and "type" not in field]
    if turns and "operation" in process.targets:
        found[turns[0]] = "operation"
    return found


def unmet(process: type[Process], targets: dict[str, str]) -> list[tuple[str, ...]]:
    return [need for need in process.needs if not set(need) & set(targets.values())]


def plain_process(draft: Draft) -> str | None:
    """Only activity shows in its names. A member's details could enrol the member, or update one."""
    process, fields = PROCESSES["activity"], draft["fields"]
    # A column, or the names of XML's rows, may tell that some rows take points.
    if draft["format"] == {"type": "xml"} or any(re.fullmatch(TURNS, _bare(field)) for field in fields):
        return None
    return None if unmet(process, targets_in(fields, process, is_asked=False)) else process.name


def with_process(draft: Draft, name: str, *, is_asked: bool) -> tuple[Draft, list[str]]:
    """The draft with its targets, or else as it was, with what it lacks."""
    process = PROCESSES[name]
    targets = targets_in(draft["fields"], process, is_asked=is_asked)
    needs = unmet(process, targets)
    if lacking := [need[0] for need in needs if "schemeId" not in need]:
        return draft, lacking
    fields = [
        {"name": field["name"], "target": targets[field["name"]]} | field if field["name"] in targets else field
        for field in draft["fields"]
    ]
    scheme = SCHEME | {"name": "schemeId" + "_" * any(field["name"] == "schemeId" for field in fields)}
    return draft | {"process": name, "fields": fields + [scheme] * len(needs)}, []


def is_reference(field: Draft) -> bool:
    return bool(re.fullmatch(REFERENCE, _bare(field)))
