"""Thread pools for functions that release the GIL."""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor


def count_threads(n_jobs: int | None) -> int:
    """Interpret `n_jobs` as joblib does: -1 is every CPU, and -2 all but one."""
    if n_jobs is None or n_jobs >= 0:
        return n_jobs or 1
    return max(1, (os.process_cpu_count() or 1) + 1 + n_jobs)


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], thread_count: int
) -> Generator[Result]:
    """Yield results in order. Closing the generator cancels the items that have not started."""
    if thread_count == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(thread_count) as pool:
        yield from pool.map(function, items)
