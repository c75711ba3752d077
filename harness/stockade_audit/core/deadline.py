"""Timeouts on the monotonic clock."""

import time
from collections.abc import Callable


class Deadline:
    """The instant `timeout_s` seconds after construction."""

    def __init__(self, timeout_s: float) -> None:
        self._expiry = time.monotonic() + timeout_s

    @property
    def remaining_s(self) -> float:
        """Seconds until the deadline, or 0 once it has passed."""
        return max(0.0, self._expiry - time.monotonic())

    @property
    def has_expired(self) -> bool:
        return self.remaining_s == 0


def wait_until[T](condition: Callable[[], T], timeout_s: float, *, interval_s: float = 0.005) -> T:
    """Call `condition` every `interval_s` seconds until it returns a true value, and return that.

    After `timeout_s` seconds, return its last, false value. It is called at least once.
    """
    deadline = Deadline(timeout_s)
    while not (value := condition()) and not deadline.has_expired:
        time.sleep(interval_s)
    return value
