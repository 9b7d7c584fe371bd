"""Seeing runs through to their hand-back."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from feedport.catalog.plan import Plan
from feedport.core.errors import FeedportError, disk_faults
from feedport.core.progress import Progress
from feedport.db.schema import feed_files, runs
from feedport.db.storage import Storage
from feedport.engine import intake, outbox
from feedport.engine.connections import Connections
from feedport.engine.gate.sequence import next_in_turn
from feedport.engine.records import RunRecord, find_runs, get_run
from feedport.engine.working import work_on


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
        yield from finish(storage, plan, connections, _resumed(storage, mine, progress), progress)
    yield from _in_turn(storage, plan, connections, progress)


def finish(
    storage: Storage, plan: Plan, connections: Connections, run: RunRecord, progress: Progress
) -> Iterator[Report]:
    """Work on a run unless it has ended, hand back what is owed for it, and go on to files that waited for it."""
    yield from _finished(storage, plan, connections, run, progress)
    if not run.dry_run:
        yield from _in_turn(storage, plan, connections, progress)


def _in_turn(storage: Storage, plan: Plan, connections: Connections, progress: Progress) -> Iterator[Report]:
    tried = set()
    while rule := plan.template.settings.sequence:
        with storage.database.write() as connection:
            held = next_in_turn(connection, plan.integration.id, rule)
            # A revision since may read its number otherwise.
            if held is None or held.id in tried:
                return
            tried.add(held.id)
            mine = intake.unhold(connection, plan, held.id)
        yield from _finished(storage, plan, connections, mine, progress)


def _finished(
    storage: Storage, plan: Plan, connections: Connections, run: RunRecord, progress: Progress
) -> Iterator[Report]:
    run = _ended(storage, run, progress) if run.status == "running" else run
    faults = list(_settled(storage, plan, connections, run.id))
    yield replace(run, waiting=_current(storage, run).waiting) if faults else run
    yield from faults


def _resumed(storage: Storage, run: RunRecord, progress: Progress) -> RunRecord:
    """A file that trips a fault in Feedport is reported as failed, or it would end every later pick-up."""
    try:
        return _ended(storage, run, progress)
    except Exception:
        if (run := _current(storage, run)).status != "failed":
            raise
        return run


def _ended(storage: Storage, run: RunRecord, progress: Progress) -> RunRecord:
    """A run that another process takes over meanwhile has its answer when that one is done."""
    with disk_faults(storage.home):
        storage.files.sweep()
    run = work_on(storage, run, progress)
    while run.status == "running":
        time.sleep(0.1)
        run = _current(storage, run)
    return run


def _current(storage: Storage, run: RunRecord) -> RunRecord:
    with storage.database.read() as connection:
        return get_run(connection, run.id)


def _settled(storage: Storage, plan: Plan, connections: Connections, run_id: int | None = None) -> Iterator[Notice]:
    if plan.integration.settings.input:
        for fault in outbox.settle(storage, plan, connections, run_id):
            yield Notice(f"{fault} The next pick-up tries again, and posts nothing twice.")
