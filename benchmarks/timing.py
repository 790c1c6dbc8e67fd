"""Timing a piece of work."""

import time
from collections.abc import Callable


def timed[Result](
    work: Callable[[], Result], clock: Callable[[], float] = time.process_time
) -> tuple[Result, float]:
    """Its result and its seconds, which are the processor's unless another clock is given."""
    start = clock()
    result = work()
    return result, clock() - start
