"""Looking at members and at reference data."""

from collections.abc import Iterator
from typing import Any

from feedport.core.errors import WrongCall
from feedport.db.storage import Storage
from feedport.ledger.members import Member, find_member
from feedport.ledger.references import kinds, listed_references

__all__ = ["Member", "reference_kinds", "references", "require_member"]

MOST_KINDS_NAMED = 20


def require_member(storage: Storage, name: str) -> Member:
    with storage.database.read() as connection:
        if member := find_member(connection, name):
            return member
    raise WrongCall("there is no such member", at=f"member {name}", remedy="Give a loyalty ID or an identity.")


def reference_kinds(storage: Storage) -> dict[str, int]:
    with storage.database.read() as connection:
        return kinds(connection)


def references(storage: Storage, kind: str) -> Iterator[dict[str, Any]]:
    with storage.database.read() as connection:
        if kind not in (known := list(kinds(connection))):
            listed = f"Use one of: {', '.join(known[:MOST_KINDS_NAMED])}."
            remedy = listed if known else "Load some with the process reference_data."
            raise WrongCall("there is no reference data of this kind", at=f"kind {kind}", remedy=remedy)
        yield from listed_references(connection, kind)
