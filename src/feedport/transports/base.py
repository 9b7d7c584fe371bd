"""What every transport does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO, Protocol


@dataclass(frozen=True)
class RemoteFile:
    name: str
    size: int
    modified_ns: int


class NameTaken(Exception):
    """A rename would have replaced a file."""


class Transport(Protocol):
    """An open connection. Paths use `/` and start at the connection's root, with or without a leading `/`.

    A fault is a `PassingFault` when trying again may help, and a `BadSetup` when it will not.
    """

    def locate(self, path: str) -> str:
        """Say where a path is, for people. The answer holds no secret."""

    def files(self, folder: str) -> list[RemoteFile]:
        """List the regular files directly in a folder. Links are left out."""

    def stat(self, path: str) -> RemoteFile | None:
        """Describe a regular file, or give None when there is none."""

    def download(self, path: str, write: Callable[[bytes], object]) -> None:
        """Pass a file's bytes to `write`, in order. What `write` raises comes through unchanged."""

    def upload(self, path: str, source: BinaryIO) -> None:
        """Write a file under this very name, over any that is there."""

    def rename(self, path: str, new_path: str, *, replace: bool = False) -> None:
        """Move a file. Without `replace`, raise `NameTaken` and change nothing if the new name is in use."""

    def delete(self, path: str) -> None:
        """Remove a file. One that is gone already is no fault."""

    def make_folder(self, folder: str) -> None:
        """Create a folder and its parents, unless they exist."""
