"""The one seam through which live results reach whatever watches them."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

from coastlock.pipeline import Result
from coastlock.settings import MIB
from coastlock.system import metrics

log = logging.getLogger(__name__)

Observer = Callable[[Result], None]

_BACKLOG_BYTES = 32 * MIB  # a waiting result keeps its dwell's spectra in memory
_BACKLOG_RESULTS = 64


class Feed:
    """An observer can neither fail nor hold up the request that it watches."""

    def __init__(self) -> None:
        self._observers: list[Observer] = []
        self._threads: list[_Background] = []

    def subscribe(self, name: str, observer: Observer) -> None:
        """For one that takes microseconds. It sees every result, on the publisher's thread."""
        self._observers.append(_guarded(name, observer))

    def subscribe_in_background(
        self, name: str, observer: Observer, wanted: Callable[[], bool] = lambda: True
    ) -> None:
        """For one that computes or writes. It has a thread, and misses results while behind."""
        background = _Background(name, _guarded(name, observer), wanted)
        self._threads.append(background)
        self._observers.append(background.offer)

    def publish(self, result: Result) -> None:
        """Call it once the result has been sent or stored."""
        for observer in self._observers:
            observer(result)

    def close(self) -> None:
        self._observers = []
        for background in self._threads:
            background.thread.shutdown()


class _Background:
    def __init__(self, name: str, observer: Observer, wanted: Callable[[], bool]) -> None:
        self.thread = ThreadPoolExecutor(1, name)
        self._observer = observer
        self._wanted = wanted
        self._skipped = metrics.SKIPPED.labels(name)
        self._backlog: list[int] = []  # the size of each result that is not yet done
        self._lock = Lock()

    def offer(self, result: Result) -> None:
        if not self._wanted():
            return
        with self._lock:
            if sum(self._backlog) >= _BACKLOG_BYTES or len(self._backlog) >= _BACKLOG_RESULTS:
                self._skipped.inc()
                return
            self._backlog.append(result.dwell.values.nbytes)
            self.thread.submit(self._observe, result)

    def _observe(self, result: Result) -> None:
        self._observer(result)
        with self._lock:
            del self._backlog[0]


def _guarded(name: str, observer: Observer) -> Observer:
    def observe(result: Result) -> None:
        try:
            observer(result)
        except Exception:
            log.exception("observer failed", extra={"observer": name})

    return observe
