"""Further jobs to time beside the points file. Each module here lists its own in `JOBS`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """It starts in a home that has the backend-points example, its members and no entries."""

    # The name of its integration.
    name: str
    title: str
    documents: list[dict[str, Any]]
    # Writes its file, given the path, the rows, the members and the seed.
    write: Callable[[Path, int, int, int], None]
    suffix: str = ".csv"
    # Other jobs' files, of the same size and seed, that are run first and not timed.
    after: tuple["Job", ...] = ()
    # What it is compared with, if not the points file: a title, and a command for a home like its own and its file.
    baseline: tuple[str, Callable[[Path, Path], list[object]]] | None = None
    most_rows: int | None = None
