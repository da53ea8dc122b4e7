"""Long polls. However many there are, one thread listens to Redis for them."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from coastlock.errors import QueueUnavailableError
from coastlock.scans.queue import ScanQueue

_RETRY_S = 0.2


class Waiters:
    def __init__(self, queue: ScanQueue) -> None:
        self._queue = queue
        self._listener = threading.Thread(target=self._listen, name="waiters", daemon=True)
        self._wakers: dict[str, set[Callable[[], object]]] = {}
        self.released = threading.Event()

    @contextmanager
    def watching(self, scan_id: str) -> Iterator[asyncio.Event]:
        """Set when the scan ends, or at `release`. Enter it before looking at the scan."""
        if self._listener.ident is None:
            self._listener.start()
        loop, woken = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(woken.set)

        wakers = self._wakers.setdefault(scan_id, set())
        wakers.add(wake)
        try:
            yield woken
        finally:
            wakers.remove(wake)
            if not wakers:
                del self._wakers[scan_id]

    def release(self) -> None:
        """End every wait, now and from now on."""
        self.released.set()
        for scan_id in self._wakers.copy():
            self._wake(scan_id)

    def _wake(self, scan_id: str) -> None:
        for wake in self._wakers.get(scan_id, set()).copy():
            wake()

    def _listen(self) -> None:
        cursor = "0"
        while not self.released.is_set():
            try:
                for finished in self._queue.finished_since(cursor, wait_s=1):
                    cursor = finished.cursor
                    if finished.dwells_left == 0:
                        self._wake(finished.scan_id)
            except QueueUnavailableError:
                self.released.wait(_RETRY_S)
