"""Errors, classed by what happens next. Bad rows are not errors: they travel in their batch, as data."""


class FeedportError(Exception):
    """Names the place, the cause and the remedy."""

    def __init__(self, problem: str, *, at: str, remedy: str) -> None:
        super().__init__(f"{at}: {problem}. {remedy}")
        self.problem, self.at, self.remedy = problem, at, remedy


class BadFile(FeedportError):
    """Refuse the file and post nothing."""


class PassingFault(FeedportError):
    """Wait, then try again. It is safe to repeat."""


class BadSetup(FeedportError):
    """Stop. An operator must change a setting."""


class WrongCall(FeedportError):
    """Nothing was done: the caller named something that does not exist or cannot be done."""


class TakenOver(FeedportError):
    """Stop quietly. Another worker has this run."""
