"""Further jobs to time beside the points file. Each module here lists its own in `JOBS`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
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


def all_jobs() -> list[Job]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return [job for module in modules for job in getattr(module, "JOBS", ())]
