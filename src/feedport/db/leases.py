"""Who is working on a row of `runs`, `claims` or `outbox`, and whether they are still alive."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from feedport.core.clock import now
from feedport.core.errors import PassingFault
from feedport.db.database import Database

LEASE_SECONDS = 60.0
RELEASED: dict[str, Any] = {"worker": None, "lease_until": None}


def this_worker() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def lease() -> dict[str, Any]:
    """The column values that mark a row as this process's."""
    return {"worker": this_worker(), "lease_until": now() + timedelta(seconds=LEASE_SECONDS)}


def is_mine(table: sa.Table) -> sa.ColumnElement[bool]:
    return table.c.worker == this_worker()


def is_held(worker: str | None, lease_until: datetime | None) -> bool:
    if worker is None or lease_until is None or lease_until < now():
        return False
    host, _, process = worker.rpartition(":")
    return host != socket.gethostname() or _is_running(int(process))


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def take(database: Database, table: sa.Table, row_id: int) -> sa.Row[Any] | None:
    """Lease a row, unless it is gone or a live worker has it."""
    with database.write() as connection:
        row = connection.execute(table.select().where(table.c.id == row_id).with_for_update()).one_or_none()
        if row is None or is_held(row.worker, row.lease_until):
            return None
        connection.execute(table.update().where(table.c.id == row_id).values(lease()))
        return row


@contextmanager
def holding(database: Database, table: sa.Table, mine: sa.ColumnElement[bool]) -> Iterator[None]:
    """Renew this process's lease while the block runs, and give it up afterwards."""
    stop = threading.Event()

    def update(values: dict[str, Any]) -> None:
        # A lease that cannot be written runs out, which is safe.
        with suppress(PassingFault), database.write() as connection:
            connection.execute(table.update().where(mine, is_mine(table)).values(values))

    def renew() -> None:
        while not stop.wait(LEASE_SECONDS / 4):
            update(lease())

    heartbeat = threading.Thread(target=renew, daemon=True)
    heartbeat.start()
    try:
        yield
    finally:
        stop.set()
        heartbeat.join()
        update(RELEASED)
