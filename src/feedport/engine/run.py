"""The way of a file, from its kept original to its response."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import polars as pl

from feedport.catalog.plan import Plan
from feedport.catalog.store import Catalog
from feedport.core.errors import BadFile, BadSetup, FeedportError, TakenOver, disk_faults
from feedport.core.progress import Progress
from feedport.core.spill import Scratch
from feedport.core.threads import ahead, behind
from feedport.db.storage import Storage
from feedport.engine.gate import check_name, pass_gate
from feedport.engine.intake import is_intact, original_path
from feedport.engine.posting import Poster
from feedport.engine.reading import Reading, context_of
from feedport.engine.records import RunRecord, Status, get_run
from feedport.engine.stage import Part, Stage
from feedport.engine.worker import Worker
from feedport.mapping.mapper import Mapper
from feedport.responses.writer import Facts, Read


class FileRun:
    """A resumed run goes the same way. It only takes the outcomes of committed batches from the journal."""

    def __init__(self, worker: Worker, plan: Plan, scratch: Scratch, progress: Progress) -> None:
        self._worker, self._plan, self._scratch, self._progress = worker, plan, scratch, progress
        self._storage, self._run = worker.storage, worker.run
        template, self._zone = plan.template.settings, plan.partner.settings.time_zone
        context = context_of(self._storage, self._zone, self._run.started_at)
        filters = [template.filter] if template.filter else []
        self._mapper = Mapper(template.fields, template.process_type, context, filters)
        self._responder = plan.responder(self._mapper)
        batch_rows = plan.integration.settings.batch_rows
        self._stage = Stage(scratch, batch_rows, self._run.checkpoint, plan.process_type.bytes_per_row)

    def go(self) -> str:
        """Give the name of the response in the file store."""
        integration = self._plan.integration.settings
        with self._storage.database.read() as connection:
            check_name(connection, self._run, integration)
        reader = self._read().reader
        pass_gate(self._worker, integration, reader, self._stage.rows)
        if not self._mapper.identity.has_unique_key:
            self._stage.number_equal_rows()
        return self._answer(reader.names)

    def _read(self) -> Reading:
        with self._storage.files.path(original_path(self._run.sha256)).open("rb") as source:
            reading = Reading(source, self._run.file_name, self._plan.template.settings, self._mapper)
            with reading.blocks(self._part) as parts:
                for part in parts:
                    self._stage.add(part)
                    self._progress(f"Reading {self._run.file_name}", source.tell(), self._run.file_size)
        return reading

    def _part(self, read: Read) -> Part:
        mapped = read.mapped
        keys = self._mapper.keys(mapped, self._plan.space)
        rows, details = self._mapper.for_process(mapped)
        return Part(self._responder.echo(read), rows, keys, details, mapped.rejected)

    def _answer(self, input_names: list[str]) -> str:
        """The response counts only once it is kept, which is after the last commit."""
        with self._storage.files.draft() as response:
            facts = Facts(self._run.file_name, self._run.id, self._run.started_at, self._zone, input_names, {})
            with self._responder.writing(response, facts, self._scratch) as write, behind(write) as write_rows:
                self._post(write_rows)
            with behind(self._scratch.close) as discard_scratch:
                discard_scratch()
                response.keep(name := f"responses/{self._run.id // 1000}/{self._run.id}")
        return name

    def _post(self, write_rows: Callable[[Iterator[pl.DataFrame], pl.DataFrame], None]) -> None:
        poster = Poster(self._worker, self._plan, self._stage, self._scratch)
        with ahead(poster.prepare, self._stage.to_post(), by=1) as prepared:
            poster.find_repeats()
            for batch in self._stage.batches:
                answer = partial(write_rows, self._stage.echoes(batch))
                if self._stage.is_committed(batch):
                    answer(poster.recorded(batch))
                else:
                    poster.post(next(prepared), answer)
                self._progress(f"Posting {self._run.file_name}", batch.number + 1, len(self._stage.batches))


def work_on(storage: Storage, run: RunRecord, progress: Progress) -> RunRecord:
    """Take a run that this process holds as far as it goes, and give it as it then stands."""
    worker = Worker(storage, run)
    with worker.holding(), suppress(TakenOver):
        try:
            worker.end("completed", response=_go(worker, progress))
        except TakenOver:
            raise
        except FeedportError as error:
            _end_badly(worker, error.status if isinstance(error, BadFile) and not run.checkpoint else "failed", error)
        except BaseException as error:
            with suppress(FeedportError):
                worker.end("failed", error=f"{run.file_name}: {_interruption(error)}. Run it again to resume.")
            raise
    with storage.database.read() as connection:
        return get_run(connection, run.id)


def _go(worker: Worker, progress: Progress) -> str:
    storage, run = worker.storage, worker.run
    with storage.database.read() as connection:
        plan = Plan.of(Catalog(connection, storage.vault, run.catalog_version), run.integration)
    with disk_faults(storage.home), Scratch(storage.files.drafts) as scratch:
        if run.token > 1:
            check_original(storage, run)
        return FileRun(worker, plan, scratch, progress).go()


def check_original(storage: Storage, run: RunRecord) -> None:
    if not is_intact(storage.files, run.sha256):
        remedy = "Run the same file again by its path, or restore the file store from a backup."
        raise BadSetup("the kept original is missing or damaged", at=run.file_name, remedy=remedy)


def _end_badly(worker: Worker, status: Status, error: FeedportError) -> None:
    try:
        worker.end(status, error=str(error))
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
