"""What a whole file must pass before any of its rows posts."""

import sqlalchemy as sa

from feedport.catalog.documents import Integration
from feedport.core.errors import BadFile
from feedport.db.database import upsert
from feedport.db.schema import used_names
from feedport.engine.records import RunRecord, log
from feedport.engine.worker import Worker
from feedport.formats.rows import Reader


def check_name(connection: sa.Connection, run: RunRecord, integration: Integration) -> None:
    if integration.accept_reused_names or run.rows is not None:
        return
    same = (used_names.c.integration_id == run.integration_id, used_names.c.name == run.file_name)
    user = connection.scalar(sa.select(used_names.c.feed_file_id).where(*same))
    if user not in (None, run.feed_file_id):
        remedy = "Send it under a new name, or set the integration's `accept_reused_names`."
        raise BadFile(f"feed file {user} had this name and other content", at=run.file_name, remedy=remedy)


def pass_gate(worker: Worker, integration: Integration, reader: Reader, rows: int) -> None:
    """Only a file that passes uses up its name."""
    run, header = worker.run, reader.has_heading
    if not rows and integration.empty_file not in ("accept", "accept_header" if header else "accept"):
        remedy = "Send it again with its rows, or set the integration's `empty_file` to accept."
        raise BadFile("the file has no rows" if header else "the file is empty", at=run.file_name, remedy=remedy)
    with worker.fenced() as connection:
        if not run.dry_run:
            name = {"integration_id": run.integration_id, "name": run.file_name, "feed_file_id": run.feed_file_id}
            connection.execute(upsert(used_names).values(name).on_conflict_do_nothing())
        check_name(connection, run, integration)
        worker.update(connection, rows=rows)
        for note in reader.notes:
            log(connection, run.id, note)
        log(connection, run.id, f"The file passed the gate with {rows} rows.")
