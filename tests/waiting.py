"""Waiting for a condition in another thread, process or browser."""

import time

TIMEOUT_SECONDS = 180  # only a failure waits this long; a first run also compiles the kernels
POLL_INTERVAL_SECONDS = 0.02


def wait_until(condition, is_transient=lambda error: False):
    """Poll `condition` and return its first truthy result, or raise TimeoutError.

    An exception from `condition` counts as a false result if `is_transient` accepts it.
    """
    deadline, last_error = time.monotonic() + TIMEOUT_SECONDS, None
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except Exception as error:
            if not is_transient(error):
                raise
            last_error = error
        time.sleep(POLL_INTERVAL_SECONDS)
    raise TimeoutError(f"The condition was still false after {TIMEOUT_SECONDS} s.") from last_error
