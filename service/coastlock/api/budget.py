"""The memory that requests in progress may hold between them."""

from threading import Lock

from coastlock.api.errors import BusyError
from coastlock.settings import LARGE_BYTES, MIB
from coastlock.system import metrics


class Budget:
    """Half is for large requests and half for small, so neither kind can crowd out the other.

    A request that is alone in its half always fits: the limits on one dwell bound it.
    """

    def __init__(self, limit_bytes: int) -> None:
        self._half_bytes = limit_bytes // 2
        self._used = {"small": 0, "large": 0}
        self._lock = Lock()
        metrics.IN_FLIGHT_BYTES.set_function(lambda: sum(self._used.values()))

    def resize(self, old_bytes: int, new_bytes: int) -> None:
        """Change one request's share, or raise BusyError and leave it."""
        old, new = (("large" if n > LARGE_BYTES else "small") for n in (old_bytes, new_bytes))
        with self._lock:
            others = self._used[new] - (old_bytes if old == new else 0)
            if new_bytes and others and others + new_bytes > self._half_bytes:
                raise BusyError(
                    f"the service is busy: other {new} requests hold {others / MIB:.0f} MiB, this "
                    f"one needs {new_bytes / MIB:.0f} MiB, and the limit is "
                    f"{self._half_bytes / MIB:.0f} MiB; try again"
                )
            self._used[old] -= old_bytes
            self._used[new] += new_bytes


class Claim:
    """One request's share of the budget. It grows from any thread, until it is released."""

    def __init__(self, budget: Budget) -> None:
        self.bytes = 0
        self._budget = budget
        self._released = False
        self._lock = Lock()

    @property
    def is_large(self) -> bool:
        return self.bytes > LARGE_BYTES

    def reserve(self, more_bytes: int) -> None:
        with self._lock:
            if self._released:  # work that outlived its deadline
                raise BusyError("the request has ended")
            self._budget.resize(self.bytes, self.bytes + more_bytes)
            self.bytes += more_bytes

    def release(self) -> None:
        with self._lock:
            self._released = True
            self._budget.resize(self.bytes, 0)
            self.bytes = 0
