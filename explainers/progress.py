"""How long work reports on itself without knowing who is watching."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and the current step in a few plain words."""


def ignore_progress(done: float, step: str) -> None:
    """The default for work that nobody watches."""


def part_of(progress: Progress, start: float, end: float, name: str | None = None) -> Progress:
    """Report one stage's own 0 to 1 as `start` to `end` of the whole, under any `name` given."""
    return lambda done, step: progress(start + done * (end - start), name or step)
