"""Everything that an installation stores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from feedport.db.database import Database
from feedport.db.files import FileStore
from feedport.db.secrets import Vault


@dataclass(frozen=True)
class Storage:
    home: Path
    database: Database
    files: FileStore
    vault: Vault

    @classmethod
    def at(cls, home: Path) -> Self:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(home, Database(home / "feedport.db"), FileStore(home / "files"), Vault(home / "secrets.key"))
