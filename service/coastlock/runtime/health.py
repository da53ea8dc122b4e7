"""Whether the process should be restarted."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from coastlock.errors import DeviceError


class Health:
    """A thread cannot be killed, so work that is stuck is reported for a supervisor to end."""

    def __init__(self, deadline_s: float) -> None:
        self.deadline_s = deadline_s
        self._started: dict[object, float] = {}
        self._device_failure: str | None = None

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Around the work on one dwell."""
        work = object()
        self._started[work] = monotonic()
        try:
            yield
        except DeviceError as error:
            self._device_failure = str(error)
            raise
        finally:
            del self._started[work]

    @property
    def is_working(self) -> bool:
        return bool(self._started)

    def device_worked(self) -> None:
        self._device_failure = None

    def problem(self) -> str | None:
        now = monotonic()
        age_s = now - min(self._started.copy().values(), default=now)
        if age_s > self.deadline_s:
            return f"a dwell has run for {age_s:.0f} s; the deadline is {self.deadline_s:g} s"
        return self._device_failure
