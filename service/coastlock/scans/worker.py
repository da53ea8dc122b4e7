"""Threads that take dwells from the queue, hold their leases, and store their results."""

import logging
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from secrets import token_hex
from time import monotonic, sleep
from typing import Self, TypeVar

from coastlock.errors import (
    BusyError,
    CoastlockError,
    DeviceError,
    ModelError,
    QueueUnavailableError,
)
from coastlock.runtime.admission import Claim, MemoryLimit
from coastlock.runtime.health import Health
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Job, Outcome
from coastlock.settings import Settings
from coastlock.system import metrics

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
_POLL_S = 0.2

T = TypeVar("T")
Handler = Callable[[bytearray, Claim], Outcome]


class Worker:
    """Works for the length of a `with` block; leaving it finishes the dwells in hand.

    `handler_for` gives the function that answers a job's dwell, or raises `ModelError` if this
    process lacks the job's model. While `health` has a problem, no work is taken and no lease is
    renewed, so other workers take over.
    """

    def __init__(
        self,
        queue: ScanQueue,
        handler_for: Callable[[Job], Handler],
        threads: int,
        health: Health,
        memory: MemoryLimit,
        settings: Settings,
    ) -> None:
        self.name = f"{socket.gethostname()}-{os.getpid()}-{token_hex(3)}"
        self._queue, self._handler_for, self._settings = queue, handler_for, settings
        self._health, self._memory = health, memory
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._stopping, self._stopped = threading.Event(), threading.Event()
        self._taking = threading.Lock()
        self._leased: dict[int, Job] = {}  # by thread
        self._next_takeover = 0.0

    def __enter__(self) -> Self:
        self._heart.start()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_taking()
        for thread in self._threads:
            while thread.is_alive() and not self._health.problem():
                thread.join(_POLL_S)
        self._stopped.set()

    def stop_taking(self) -> None:
        self._stopping.set()

    def _beat(self) -> None:
        while not self._stopped.is_set():
            if not self._health.problem():
                with suppress(QueueUnavailableError):
                    self._queue.heartbeat(self.name, list(self._leased.copy().values()))
            self._stopped.wait(self._settings.lease_s / 4)

    def _work(self) -> None:
        while not self._stopping.is_set():
            try:
                self._take_and_run()
            except QueueUnavailableError:
                # No lease could be renewed meanwhile. Let their living owners do that first.
                self._next_takeover = monotonic() + self._settings.lease_s / 2 + _POLL_S
                sleep(_POLL_S)
            except Exception:
                log.exception("a queue worker met an unexpected error")
                sleep(_POLL_S)
            finally:
                self._leased.pop(threading.get_ident(), None)

    def _take_and_run(self) -> None:
        with self._taking:
            if (job := self._take()) is None:
                return
            self._leased[threading.get_ident()] = job
            if job.taken_over:
                # It may be what killed its last worker. Run it alone, so that it fails alone.
                while len(self._leased) > 1:
                    if self._health.problem():
                        return
                    sleep(0.005)
                self._run(job)
                self._leased.clear()
                return
        self._run(job)

    def _take(self) -> Job | None:
        if self._stopping.is_set() or self._health.problem():
            self._stopping.wait(_POLL_S)
            return None
        if monotonic() >= self._next_takeover:
            if job := self._queue.take_over(self.name):
                return job
            self._next_takeover = monotonic() + _POLL_S
        return self._queue.take_new(self.name, _POLL_S)

    def _run(self, job: Job) -> None:
        try:
            with self._health.watch():  # a store on a network disk can hang
                handler = self._handler_for(job)
        except ModelError as error:
            self._decline(job, error)
            return
        token, wanted_bytes = token_hex(8), job.file_bytes
        # The file stays in Redis until there is room, and a dwell that waits holds no memory.
        while not self._stopped.is_set():
            with Claim(self._memory, queued=True) as claim, suppress(BusyError):
                claim.reserve(wanted_bytes)
                claim.reuse(job.file_bytes)
                self._attempt(job, handler, token, claim)
                return
            wanted_bytes = claim.wanted_bytes
            sleep(0.01)

    def _attempt(self, job: Job, handler: Handler, token: str, claim: Claim) -> None:
        attempt = self._persist(lambda: self._queue.begin(job, token))
        if attempt > 1:
            metrics.QUEUE_TAKEOVERS.inc()
        if attempt > MAX_ATTEMPTS:
            reason = f"a worker died, hung or gave up on this dwell {MAX_ATTEMPTS} times"
            self._finish(job, Outcome.failure(reason))
        elif attempt > 0:
            content = self._persist(lambda: self._queue.content(job))
            if outcome := self._compute(handler, content, claim):
                self._finish(job, outcome)

    def _compute(self, handler: Handler, content: bytearray | None, claim: Claim) -> Outcome | None:
        """None if the machine failed, which leaves the dwell for another attempt."""
        if content is None:  # or another worker has just finished it, and its answer stands
            return Outcome.failure("Redis has lost this dwell's file")
        try:
            return handler(content, claim)
        except BusyError:
            raise
        except (DeviceError, MemoryError, OSError) as error:
            log.error("a queued dwell was given up", extra={"error": repr(error)})
            return None
        except CoastlockError as error:
            return Outcome.failure(str(error))
        except Exception:
            log.exception("a queued dwell met an unexpected error")
            return Outcome.failure("internal error; the worker's log has the details")

    def _finish(self, job: Job, outcome: Outcome) -> None:
        age_s = self._persist(lambda: self._queue.finish(job, outcome))
        if age_s is not None:
            outcome.on_stored()
            ending = "failed" if "error" in outcome.summary else "done"
            metrics.QUEUE_FINISHED.labels(ending).inc()
            metrics.QUEUE_LATENCY.observe(age_s)
            log.info("dwell", extra={"scan": job.scan_id, "index": job.index, "outcome": ending})

    def _decline(self, job: Job, error: ModelError) -> None:
        log.warning("a scan's model does not load here", extra={"error": str(error)})
        del self._leased[threading.get_ident()]
        if self._queue.decline(job, self.name):
            # Get on with new work, and leave the other workers time to take this.
            self._next_takeover = monotonic() + self._settings.lease_s / 4
            sleep(_POLL_S)
        else:
            self._finish(job, Outcome.failure(f"no worker can load the scan's model: {error}"))

    def _persist(self, call: Callable[[], T]) -> T:
        """Wait out a Redis outage with the dwell in hand, so that it uses no attempt."""
        patience_s = self._settings.redis_timeout_s  # counts down only during a shutdown
        while True:
            start = monotonic()
            try:
                return call()
            except QueueUnavailableError:
                if patience_s <= 0:
                    raise
                sleep(_POLL_S)
                patience_s -= self._stopping.is_set() * (monotonic() - start)
