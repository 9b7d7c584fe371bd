"""The profile update process."""

from collections.abc import Collection, Iterator
from typing import ClassVar

import polars as pl
import sqlalchemy as sa

from feedport.core.errors import Fault
from feedport.core.rules import Judged
from feedport.db.bulk import listed
from feedport.db.schema import members
from feedport.ledger.books import Books
from feedport.ledger.directory import STATUSES, Directory
from feedport.ledger.naming import NAMING
from feedport.ledger.parameters import Parameters
from feedport.ledger.process import Target
from feedport.ledger.profile import PROFILE, PROFILES, STATUS, Profile
from feedport.ledger.terms import Terms
from feedport.ledger.upkeep import Upkeep, latest


class ProfileUpdate(Upkeep):
    """Changes a member's profile or status. An empty cell changes nothing."""

    name: ClassVar[str] = "profile_update"
    targets: ClassVar[dict[str, Target]] = NAMING | STATUS | PROFILE
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (tuple(NAMING),)
    bytes_per_row: ClassVar[int] = 300
    sets_values: ClassVar[bool] = True

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self._profile = Profile(terms)

    @classmethod
    def faults(cls, targets: Collection[str], parameters: Parameters) -> Iterator[Fault]:
        yield from super().faults(targets, parameters)
        if set(targets) <= set(NAMING):
            yield "its template changes nothing", f"Give a field one of the targets {', '.join(STATUS | PROFILE)}."

    def row_bytes(self) -> int:
        return self.bytes_per_row + 50 * len(self._profile.names)

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        rows = self._profile.as_stored(rows)
        return self._of_members(rows, directory, ["active", *self._profile.names], *self._profile.rules())

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        rows = latest(rows.select("member", "active", *self._profile.names), "member")
        if self._profile.names:
            books.count(PROFILES)
            self._profile.store(rows, books)
        for (active,), some in (
            rows.select("member", "active").drop_nulls().partition_by("active", as_dict=True).items()
        ):
            named = members.c.id.in_(sa.select(listed(some["member"].sort()).c.value))
            books.count(STATUSES)
            books.execute(members.update().where(named, members.c.active != int(active)).values(active=int(active)))
