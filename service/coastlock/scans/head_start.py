"""Answering a scan from memory while it is still being stored.

Only the arithmetic is early. The dwell is queued, leased and finished like any other, and its
answer is seen by nobody until Redis has stored it.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from time import monotonic

from coastlock.runtime.admission import Claim, MemoryLimit
from coastlock.runtime.engine import Rendered
from coastlock.runtime.health import Health
from coastlock.scans.answering import Answerer
from coastlock.scans.records import Job, Outcome, Terms, Upload
from coastlock.scans.worker import Begun

_KEPT_S = 2  # by then the scan was refused or repeated, or another process has taken it


class HeadStart:
    """For a scan of one dwell, and one such at a time, while the worker has nothing else to do."""

    def __init__(
        self, answerer: Answerer, memory: MemoryLimit, is_worker_idle: Callable[[], bool]
    ) -> None:
        self._answerer, self._memory, self._is_worker_idle = answerer, memory, is_worker_idle
        self._thread = ThreadPoolExecutor(1, "head-start")
        self._begun: dict[str, Future[Rendered[bytes]]] = {}  # by scan; at most one
        self._stale_at = 0.0

    def begin(self, scan_id: str, terms: Terms, upload: Upload) -> None:
        if not self._begun and self._is_worker_idle():
            self._stale_at = monotonic() + _KEPT_S
            with suppress(RuntimeError):  # there is no thread to be had
                self._begun[scan_id] = self._thread.submit(self._run, terms, upload)

    def take(self, job: Job) -> Begun | None:
        """If the work fails, the worker does it again, and so meets the failure in its place."""
        if (work := self._begun.pop(job.scan_id, None)) is None:
            return None

        def outcome() -> Outcome | None:
            if work.exception() is None:  # raised here, it would keep the file in a cycle
                with suppress(Exception):
                    return self._answerer.outcome(work.result(), job)
            return None

        return outcome

    def drop_stale(self) -> None:
        for scan_id, work in self._begun.copy().items():
            if work.done() and monotonic() > self._stale_at:
                self._begun.pop(scan_id, None)

    def finish(self, health: Health) -> None:
        """Before the process stops, which would take work that nobody has claimed to be stuck."""
        last = self._thread.submit(lambda: None)
        while not (wait([last], 0.1).done or health.problem()):
            pass

    def _run(self, terms: Terms, upload: Upload) -> Rendered[bytes]:
        with Claim(self._memory, queued=True) as claim:
            claim.reserve(len(upload.content) + (upload.dwell.values.nbytes if upload.dwell else 0))
            # Reading must not move the file's bytes, which are being stored meanwhile.
            source = upload.dwell or memoryview(upload.content).toreadonly()
            return self._answerer.under(terms)(source, claim)
