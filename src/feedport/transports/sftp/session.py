"""One signed-in connection, and single requests on it."""

from collections.abc import Sequence
from contextlib import suppress

import asyncssh

from feedport.core.errors import BadSetup
from feedport.transports.sftp.faults import MISSING
from feedport.transports.sftp.handshake import Handshake
from feedport.transports.sftp.loop import Loop
from feedport.transports.sftp.settings import SftpSettings

# Firewalls forget idle connections without telling either end, and a new sign-in costs less than a timeout.
IDLE_SECONDS = 30.0


class Session:
    def __init__(self, settings: SftpSettings, keys: Sequence[asyncssh.SSHKeyPair]) -> None:
        self.loop = Loop(settings.timeout_seconds)
        self._connection: asyncssh.SSHClientConnection | None = None
        self._closed = False
        try:
            self._connection = self._sign_in(settings, keys)
            self.sftp = self.loop.wait(self._connection.start_sftp_client())
        except BaseException:
            self.close()
            raise

    @property
    def is_usable(self) -> bool:
        is_open = not self._closed and self._connection is not None and not self._connection.is_closed()
        return is_open and self.loop.quiet_seconds < IDLE_SECONDS

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.loop.close(self._hang_up)

    def look(self, path: bytes) -> asyncssh.SFTPAttrs | None:
        """Describe whatever has this name, without following a link."""
        with suppress(*MISSING):
            return self.loop.wait(self.sftp.lstat(path))
        return None

    def is_folder(self, path: bytes) -> bool:
        with suppress(*MISSING):
            return self.loop.wait(self.sftp.stat(path)).type == asyncssh.FILEXFER_TYPE_DIRECTORY
        return False

    def entries(self, folder: bytes) -> dict[bytes, asyncssh.SFTPAttrs]:
        return self.loop.wait(self._entries(folder))

    def remove(self, path: bytes) -> None:
        with suppress(*MISSING):
            self.loop.wait(self.sftp.remove(path))

    async def _entries(self, folder: bytes) -> dict[bytes, asyncssh.SFTPAttrs]:
        entries = {}
        async for entry in self.sftp.scandir(folder):
            self.loop.note_progress()
            entries[entry.filename] = entry.attrs
        return entries

    def _sign_in(self, settings: SftpSettings, keys: Sequence[asyncssh.SSHKeyPair]) -> asyncssh.SSHClientConnection:
        try:
            return self.loop.wait(Handshake(settings, keys, self.loop.note_progress).run())
        except ValueError as error:
            raise BadSetup(
                f"cannot connect ({error})", at=settings.url, remedy="Check `host` and `username`."
            ) from error

    def _hang_up(self) -> None:
        if self._connection:
            self._connection.close()


def is_file(attributes: asyncssh.SFTPAttrs) -> bool:
    # Some servers never state a type.
    return attributes.type in (asyncssh.FILEXFER_TYPE_REGULAR, asyncssh.FILEXFER_TYPE_UNKNOWN)
