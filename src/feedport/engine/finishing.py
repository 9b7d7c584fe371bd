"""Seeing runs through to their hand-back."""

from collections.abc import Iterator
from dataclasses import dataclass

from feedport.catalog.plan import Plan
from feedport.core.errors import FeedportError
from feedport.core.progress import Progress
from feedport.db.schema import feed_files, runs
from feedport.db.storage import Storage
from feedport.engine import intake, outbox
from feedport.engine.connections import Connections
from feedport.engine.records import RunRecord, find_runs, get_run
from feedport.engine.run import work_on


@dataclass(frozen=True)
class Notice:
    """Something to know, which is no failure of any file."""

    text: str


Report = RunRecord | FeedportError | Notice


def resume_all(storage: Storage, plan: Plan, connections: Connections, progress: Progress) -> Iterator[Report]:
    """Finish what earlier pick-ups left: runs that failed or lost their worker, and the outbox."""
    yield from _settled(storage, plan, connections)
    unfinished = (feed_files.c.integration_id == plan.integration.id, runs.c.status.in_(["running", "failed"]))
    with storage.database.read() as connection:
        left = find_runs(connection, *unfinished, ~runs.c.dry_run)
    for run in reversed(left):
        with storage.database.write() as connection:
            if get_run(connection, run.id).status not in ("stopped", "failed"):
                continue
            mine = intake.take_over(connection, run.id)
        yield from finish(storage, plan, connections, mine, progress)


def finish(
    storage: Storage, plan: Plan, connections: Connections, run: RunRecord, progress: Progress
) -> Iterator[Report]:
    """Work on a run unless it has ended, and hand back what is owed for it."""
    yield work_on(storage, run, progress) if run.status == "running" else run
    yield from _settled(storage, plan, connections, run.id)


def _settled(storage: Storage, plan: Plan, connections: Connections, run_id: int | None = None) -> Iterator[Notice]:
    if plan.integration.settings.input:
        for fault in outbox.settle(storage, plan, connections, run_id):
            yield Notice(f"{fault} The next pick-up tries again, and posts nothing twice.")
