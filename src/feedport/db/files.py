"""The file store: originals, responses and journal segments. A file is there whole and synced, or not at all."""

import fcntl
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from feedport.core.disk import make_folders, sync_folder

WRITE_BACK_BYTES = 16 << 20


class Draft:
    """A file being written, which has no place in the store until it is kept."""

    def __init__(self, path: Path, file: BinaryIO, root: Path) -> None:
        self.file = file
        self._path, self._root = path, root
        self._written_back = 0

    def write(self, data: bytes | memoryview) -> None:
        self.file.write(data)
        self.write_back()

    def write_back(self) -> None:
        """Set the disk to work on what is written so far, so that `keep` has little to wait for."""
        size = self.file.tell()
        if size - self._written_back >= WRITE_BACK_BYTES and hasattr(os, "posix_fadvise"):
            os.posix_fadvise(self.file.fileno(), self._written_back, 0, os.POSIX_FADV_DONTNEED)
            self._written_back = size

    def keep(self, name: str) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())
        target = self._root / name
        make_folders(target.parent)
        self._path.replace(target)
        sync_folder(target.parent)


class FileStore:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.drafts = root / "drafts"
        root.mkdir(mode=0o700, exist_ok=True)
        make_folders(self.drafts)

    def path(self, name: str) -> Path:
        return self.root / name

    @contextmanager
    def draft(self) -> Iterator[Draft]:
        path, file = self._new_draft()
        try:
            with file:
                yield Draft(path, file, self.root)
        finally:
            path.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove the drafts of killed processes. A live one holds a lock on its own."""
        for path in self.drafts.glob("*.draft"):
            with suppress(BlockingIOError, FileNotFoundError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()

    def _new_draft(self) -> tuple[Path, BinaryIO]:
        """A sweep may take a draft in the instant before it is locked, and then another is made."""
        while True:
            path = self.drafts / f"{uuid.uuid4().hex}.draft"
            file = path.open("xb")
            fcntl.flock(file, fcntl.LOCK_EX)
            if path.exists():
                return path, file
            file.close()
