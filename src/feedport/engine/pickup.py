"""Taking files from an integration's inbound folder.

A claim is recorded, the file moves to the processed folder, and the claim becomes a run once the file is kept.
So a kill at any point leaves a claim or a run, which the next pick-up finishes.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

import sqlalchemy as sa

from feedport.catalog.plan import Plan
from feedport.core.errors import BadSetup, FeedportError, PassingFault, disk_faults
from feedport.core.progress import Progress
from feedport.db.database import upsert
from feedport.db.leases import holding, take
from feedport.db.schema import claims, feed_files
from feedport.db.storage import Storage
from feedport.engine import intake, outbox, sightings
from feedport.engine.connections import Connections
from feedport.engine.finishing import Notice, Report, finish
from feedport.engine.names import first_free, timed
from feedport.engine.records import RunRecord, log
from feedport.engine.run import work_on
from feedport.transports.base import NameTaken, RemoteFile
from feedport.transports.paths import printable

ATTEMPTS = 3


class PickUp:
    def __init__(self, storage: Storage, plan: Plan, connections: Connections, progress: Progress) -> None:
        assert plan.integration.settings.input is not None
        self._storage, self._plan, self._connections, self._progress = storage, plan, connections, progress
        self._database, self._id, self._input = storage.database, plan.integration.id, plan.integration.settings.input
        self._transport = connections[self._input.connection]

    def take_all(self) -> Iterator[Report]:
        for folder in (self._input.inbound, self._input.processed_folder):
            self._transport.make_folder(folder)
        with self._database.read() as connection:
            left = list(
                connection.scalars(
                    sa.select(claims.c.id).where(claims.c.integration_id == self._id).order_by(claims.c.id)
                )
            )
        for claim_id in left:
            yield from self._guarded(self._follow_up, claim_id, False)
        yield from self._each_ready(self._take)

    def try_all(self) -> Iterator[Report]:
        """Dry-run the files where they lie."""
        return self._each_ready(self._try)

    def _each_ready(self, act: Callable[[RemoteFile], Iterator[Report]]) -> Iterator[Report]:
        """Wait out the stable time once, then take the files that did not change in it, oldest first."""
        stable, unchanged = self._input.stable_seconds, self._look()
        if (wait := stable - min(unchanged.values(), default=stable)) > 0:
            yield Notice(f"Waiting {wait:.0f} s to see that the files have stopped changing.")
            time.sleep(wait)
            unchanged = self._look()
        if not unchanged:
            yield Notice(f"No file in {self._transport.locate(self._input.inbound)} matches {self._input.pattern}")
        for file in sorted(unchanged, key=lambda file: (file.modified_ns, file.name)):
            # Earlier files may have taken long, so it is looked at once more.
            as_it_is = self._transport.stat(self._path(file))
            if unchanged[file] >= stable and as_it_is == file:
                yield from self._guarded(act, file)
            elif as_it_is:
                yield Notice(f"{printable(file.name)} is still changing. A later pick-up will take it.")

    def _look(self) -> dict[RemoteFile, float]:
        files = [f for f in self._transport.files(self._input.inbound) if re.fullmatch(self._input.pattern, f.name)]
        return sightings.unchanged_seconds(self._database, self._id, files)

    def _guarded(self, act: Callable[..., Iterator[Report]], *arguments: object) -> Iterator[Report]:
        """One file's fault does not hold up the others."""
        try:
            with disk_faults(self._storage.home):
                yield from act(*arguments)
        except FeedportError as fault:
            yield fault

    def _path(self, file: RemoteFile) -> str:
        return f"{self._input.inbound}/{file.name}"

    def _try(self, file: RemoteFile) -> Iterator[Report]:
        original = self._download(self._path(file), printable(file.name), self._path(file))
        with self._database.write() as connection:
            run = intake.run_for(connection, self._plan, original, dry_run=True)
        yield work_on(self._storage, run, self._progress) if run.status == "running" else run

    def _take(self, file: RemoteFile) -> Iterator[Report]:
        name = printable(file.name)
        moved_to = first_free(self._transport, timed(self._input.processed_folder, name))
        # A name need not be UTF-8, but what SQL holds must be.
        source = quote(self._path(file), errors="surrogateescape")
        claim = upsert(claims).values(integration_id=self._id, name=name, source=source, moved_to=moved_to)
        with self._database.write() as connection:
            claim_id = connection.scalar(claim.on_conflict_do_nothing().returning(claims.c.id))
            sightings.forget(connection, self._id, name)
        if claim_id is not None:
            yield from self._follow_up(claim_id, True)

    def _follow_up(self, claim_id: int, is_stable: bool) -> Iterator[Report]:
        if (claim := take(self._database, claims, claim_id)) is None:
            return
        with holding(self._database, claims, claims.c.id == claim_id):
            original = self._fetch(claim, is_stable)
            with self._database.write() as connection:
                is_mine = connection.execute(claims.delete().where(claims.c.id == claim_id)).rowcount
                run = self._start(connection, claim, original) if original and is_mine else None
        if run:
            yield from finish(self._storage, self._plan, self._connections, run, self._progress)

    def _start(self, connection: sa.Connection, claim: sa.Row[Any], original: intake.Original) -> RunRecord:
        run = intake.run_for(connection, self._plan, original, dry_run=False)
        connection.execute(feed_files.update().where(feed_files.c.id == run.feed_file_id).values(picked_up=True))
        log(connection, run.id, f"Picked up from {original.origin}.")
        outbox.owe(connection, run.id, "respond")
        outbox.owe(connection, run.id, "clear", claim.moved_to)
        return run

    def _fetch(self, claim: sa.Row[Any], is_stable: bool) -> intake.Original | None:
        for _ in range(ATTEMPTS - 1):
            with suppress(PassingFault):
                return self._move_and_download(claim, is_stable)
            is_stable = False
        return self._move_and_download(claim, is_stable)

    def _move_and_download(self, claim: sa.Row[Any], is_stable: bool) -> intake.Original | None:
        """Give None if the partner took the file back before it moved."""
        source, stat = unquote(claim.source, errors="surrogateescape"), self._transport.stat
        if stat(source) and not stat(claim.moved_to):
            self._move(source, claim.moved_to)
        if (before := stat(claim.moved_to)) is None:
            return None
        if not is_stable:
            time.sleep(self._input.stable_seconds)
        return self._download(claim.moved_to, claim.name, source, before)

    def _move(self, path: str, new_path: str) -> None:
        try:
            self._transport.rename(path, new_path)
        except NameTaken as error:
            at = self._transport.locate(new_path)
            raise BadSetup("something that is no file has this name", at=at, remedy="Remove it.") from error

    def _download(self, path: str, name: str, origin: str, before: RemoteFile | None = None) -> intake.Original:
        before = before or self._transport.stat(path)

        def fetch(write: Callable[[bytes], object]) -> None:
            size = 0

            def counted(data: bytes) -> None:
                nonlocal size
                size += len(data)
                write(data)
                self._progress(f"Fetching {name}", size, before.size if before else size)

            self._transport.download(path, counted)
            if before is None or size != before.size or self._transport.stat(path) != before:
                remedy = "Nothing was posted. The next pick-up tries again."
                raise PassingFault("the file changed while it was read", at=self._transport.locate(path), remedy=remedy)

        return intake.keep(self._storage.files, name, self._transport.locate(origin), fetch)
