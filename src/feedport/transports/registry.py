"""The kinds of connection, and the way to open one."""

import os
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import Field

from feedport.transports.base import Transport
from feedport.transports.folder import FolderSettings, FolderTransport
from feedport.transports.sftp.settings import SftpSettings

TransportSettings = Annotated[FolderSettings | SftpSettings, Field(discriminator="type")]

TRANSPORTS: dict[str, type[FolderSettings | SftpSettings]] = {"folder": FolderSettings, "sftp": SftpSettings}


def connect(settings: TransportSettings, home: Path) -> AbstractContextManager[Transport]:
    """Open a connection, which is closed at the end of the `with` block."""
    if isinstance(settings, FolderSettings):
        return nullcontext(FolderTransport(home / settings.path))
    # asyncssh is slow to import, and most commands never need it.
    from feedport.transports.sftp.client import SftpTransport

    return closing(SftpTransport(settings))


def address(settings: TransportSettings, home: Path, folder: str) -> str:
    """The same text for the same folder, as far as can be told without connecting."""
    if isinstance(settings, FolderSettings):
        return os.path.realpath(home / settings.path / folder)
    return f"{settings.username}@{settings.host.lower()}:{settings.port}:{PurePosixPath(settings.path, folder)}"
