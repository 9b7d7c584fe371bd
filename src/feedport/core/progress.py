from collections.abc import Callable

# Called with what is going on, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


def unwatched(step: str, done: int, total: int) -> None:
    """The progress of work that nobody watches."""
