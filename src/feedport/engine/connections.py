"""The connections that one piece of work has open."""

from contextlib import ExitStack

from feedport.catalog.documents import Connection
from feedport.catalog.store import Catalog
from feedport.db.storage import Storage
from feedport.transports.base import Transport
from feedport.transports.registry import connect


class Connections(ExitStack):
    """Each opens on first use, with its newest settings: a mended password must reach a delivery that waits."""

    def __init__(self, storage: Storage) -> None:
        super().__init__()
        self._storage = storage
        self._open: dict[str, Transport] = {}

    def __getitem__(self, name: str) -> Transport:
        if name not in self._open:
            with self._storage.database.read() as connection:
                settings = Catalog(connection, self._storage.vault).get(Connection, name).settings
            self._open[name] = self.enter_context(connect(settings.transport, self._storage.home))
        return self._open[name]
