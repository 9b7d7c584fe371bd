"""Overlapping the stages of a run. Polars, SQLite and hashlib all release the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def ahead(work: Callable[[T], R], items: Iterable[T], *, by: int) -> Iterator[Iterator[R]]:
    """Give `work(item)` in order, working on up to `by` items ahead of the caller."""
    remaining = iter(items)

    def results() -> Iterator[R]:
        for item in remaining:
            waiting.append(pool.submit(work, item))
            yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    with ThreadPoolExecutor(by) as pool:
        waiting = deque(pool.submit(work, item) for item in islice(remaining, by))
        yield results()


@contextmanager
def behind(work: Callable[P, object]) -> Iterator[Callable[P, None]]:
    """Give a function that does `work` on another thread, up to one call behind the caller."""
    waiting: list[Future[object]] = []

    def catch_up() -> None:
        if waiting:
            waiting.pop().result()

    def hand_over(*arguments: P.args, **options: P.kwargs) -> None:
        catch_up()
        waiting.append(pool.submit(work, *arguments, **options))

    with ThreadPoolExecutor(1) as pool:
        yield hand_over
        catch_up()
