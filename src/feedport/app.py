"""Builds an installation from its settings."""

import os
from pathlib import Path

from feedport.core.errors import disk_faults
from feedport.db.storage import Storage

__all__ = ["Storage", "open_home"]


def open_home(home: Path | None = None) -> Storage:
    home = (home or _default_home()).expanduser().absolute()
    with disk_faults(home):
        return Storage.at(home)


def _default_home() -> Path:
    if named := os.environ.get("FEEDPORT_HOME"):
        return Path(named)
    import platformdirs

    return platformdirs.user_data_path("feedport")
