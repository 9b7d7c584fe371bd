"""Encryption of the secrets that the database holds."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from feedport.core.errors import BadSetup

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class Vault:
    """Seals secrets with a key that is made on first use and kept in a file, apart from the database."""

    def __init__(self, key_file: Path) -> None:
        self._key_file = key_file

    def seal(self, secret: str) -> str:
        if not self._key_file.exists():
            self._make_key()
        return self._cipher().encrypt(secret.encode()).decode()

    def unseal(self, sealed: str) -> str:
        from cryptography.fernet import InvalidToken

        try:
            return self._cipher().decrypt(sealed).decode()
        except InvalidToken as error:
            raise self._wrong_key() from error

    def _cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        try:
            return Fernet(self._key_file.read_bytes())
        except (FileNotFoundError, ValueError) as error:
            raise self._wrong_key() from error

    def _wrong_key(self) -> BadSetup:
        return BadSetup(
            "the key that opens the stored secrets is not there",
            at=str(self._key_file),
            remedy="Put back the key file that belongs to this database, or apply the connections again.",
        )

    def _make_key(self) -> None:
        from cryptography.fernet import Fernet

        with tempfile.NamedTemporaryFile(dir=self._key_file.parent, buffering=0) as draft:
            draft.write(Fernet.generate_key())
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, self._key_file)
