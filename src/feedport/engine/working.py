"""Working on a run, and recording how that ended."""

from contextlib import suppress

from feedport.core.errors import BadSetup, FeedportError, TakenOver, disk_faults
from feedport.core.progress import Progress
from feedport.core.spill import Scratch
from feedport.db.storage import Storage
from feedport.engine.intake import is_intact
from feedport.engine.records import RunRecord, get_run, pinned_plan
from feedport.engine.run import FileRun
from feedport.engine.worker import Worker


def work_on(storage: Storage, run: RunRecord, progress: Progress, *, only_preprocess: bool = False) -> RunRecord:
    """Take a run that this process holds as far as it goes, and give it as it then stands."""
    worker = Worker(storage, run)
    with worker.holding(), suppress(TakenOver):
        try:
            _go(worker, progress, only_preprocess)
        except TakenOver:
            raise
        except FeedportError as error:
            _fail(worker, error)
        except BaseException as error:
            with suppress(FeedportError):
                worker.end("failed", error=f"{run.file_name}: {_interruption(error)}. Run it again to resume.")
            raise
    with storage.database.read() as connection:
        return get_run(connection, run.id)


def _go(worker: Worker, progress: Progress, only_preprocess: bool) -> None:
    storage, run = worker.storage, worker.run
    with disk_faults(storage.home), Scratch(storage.files.drafts) as scratch:
        if run.token > 1:
            check_original(storage, run)
        FileRun(worker, pinned_plan(storage, run), scratch, progress).go(only_preprocess=only_preprocess)


def check_original(storage: Storage, run: RunRecord) -> None:
    if not all(is_intact(storage.files, sha256) for sha256 in (run.sha256, run.output_sha256) if sha256):
        remedy = "Run the same file again by its path, or restore the file store from a backup."
        raise BadSetup("the kept original is missing or damaged", at=run.file_name, remedy=remedy)


def _fail(worker: Worker, error: FeedportError) -> None:
    try:
        worker.end("failed", error=str(error))
    except TakenOver:
        raise
    except FeedportError:  # A full disk may leave no room even to say so.
        raise error from None


def _interruption(error: BaseException) -> str:
    return (
        f"a fault in Feedport stopped the run ({error!r})"
        if isinstance(error, Exception)
        else "the run was interrupted"
    )
