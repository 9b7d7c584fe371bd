"""Other names for a file whose own is taken."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import PurePosixPath

from feedport.core.clock import now
from feedport.transports.base import Transport

# Leaves room for a suffix in the 255 bytes that file systems allow.
LONGEST_STEM_BYTES = 200


def numbered(folder: str, name: str) -> Iterator[str]:
    """a.csv, a-1.csv, a-2.csv and so on."""
    yield f"{folder}/{name}"
    yield from (f"{folder}/{_with_suffix(name, str(n))}" for n in count(1))


def timed(folder: str, name: str) -> Iterator[str]:
    """a.csv, then a-20260131T093000Z.csv, and that with numbers."""
    yield f"{folder}/{name}"
    yield from numbered(folder, _with_suffix(name, f"{now():%Y%m%dT%H%M%SZ}"))


def first_free(transport: Transport, paths: Iterable[str]) -> str:
    return next(path for path in paths if transport.stat(path) is None)


def _with_suffix(name: str, suffix: str) -> str:
    path = PurePosixPath(name)
    stem = (
        path.stem
        if len(name.encode()) < LONGEST_STEM_BYTES + 30
        else path.stem.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore")
    )
    return f"{stem}-{suffix}{path.suffix[:20]}"
