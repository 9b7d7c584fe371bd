"""Changing the catalog."""

from collections.abc import Sequence
from pathlib import Path

from feedport.catalog.publish import Change, publish
from feedport.catalog.sources import read_documents
from feedport.db.storage import Storage


def apply(storage: Storage, paths: Sequence[Path], *, rekey: bool = False) -> list[Change]:
    """Publish the documents in files and folders, all or none. It reads `{env: ...}` and `{file: ...}` values."""
    return publish(storage, read_documents(paths), rekey=rekey)
