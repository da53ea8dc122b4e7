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
    MACHINE_FAULTS,
    BusyError,
    DeviceError,
    InputError,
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

_POLL_S = 0.2

T = TypeVar("T")
Handler = Callable[[bytearray, Claim], Outcome]
Begun = Callable[[], Outcome | None]  # waits for work under way; None if it came to nothing


class Worker:
    """Works for the length of a `with` block; leaving it finishes the dwells in hand.

    `handler_for` gives the function that answers a job's dwell, or raises `ModelError` if this
    process lacks what the job needs. Only a dwell's own fault fails it; for any other, it is
    deferred. While `health` has a problem, no work is taken and no lease is
    renewed, so other workers take over. `begun` gives the work on a job that has had a head start.
    """

    def __init__(
        self,
        queue: ScanQueue,
        handler_for: Callable[[Job], Handler],
        threads: int,
        health: Health,
        memory: MemoryLimit,
        settings: Settings,
        begun: Callable[[Job], Begun | None] = lambda _: None,
    ) -> None:
        self.name = f"{socket.gethostname()}-{os.getpid()}-{token_hex(3)}"
        self._queue, self._handler_for, self._settings = queue, handler_for, settings
        self._health, self._memory, self._begun = health, memory, begun
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._stopping, self._stopped = threading.Event(), threading.Event()
        self._taking = threading.Lock()
        self._leased: dict[int, Job] = {}  # by thread
        self._next_takeover, self._last_reason = 0.0, ""
        self._lacking: dict[str, float] = {}  # graphs that are not here, and when to look again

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

    @property
    def is_idle(self) -> bool:
        """Whether it would take a new dwell at once, with no other in hand."""
        return not (self._leased or self._stopping.is_set() or self._health.problem())

    def stop_taking(self) -> None:
        self._stopping.set()

    def _beat(self) -> None:
        while not self._stopped.is_set():
            if not self._health.problem():
                with suppress(QueueUnavailableError, *MACHINE_FAULTS):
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
            if job.deaths:
                # It may be what killed its last worker. Alone, it puts no other in doubt.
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
            lacking = [graph for graph, due in self._lacking.copy().items() if due > monotonic()]
            if job := self._queue.take_over(self.name, lacking):
                return job
            self._next_takeover = monotonic() + _POLL_S
        return self._queue.take_new(self.name, _POLL_S)

    def _run(self, job: Job) -> None:
        token, wanted_bytes = token_hex(8), job.file_bytes
        if begun := self._begun(job):
            attempt = self._persist(lambda: self._queue.begin(job, token))
            if attempt and (outcome := begun()):
                self._store(job, outcome, token, attempt)
                return
        try:
            with self._health.watch():  # a store on a network disk can hang
                handler = self._handler_for(job)
        except (ModelError, *MACHINE_FAULTS) as error:
            self._lacking[job.terms.graph_checksum] = monotonic() + self._settings.lease_s / 4
            self._defer(job, str(error), token=token)
            return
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
        if not (attempt := self._persist(lambda: self._queue.begin(job, token))):
            return
        try:
            outcome = _outcome(handler, self._persist(lambda: self._queue.content(job)), claim)
        except (DeviceError, *MACHINE_FAULTS) as error:
            reason = f"a worker could not run it: {str(error) or type(error).__name__}"
            self._defer(job, reason, self._settings.lease_s / 2, token)
            return
        self._store(job, outcome, token, attempt)

    def _store(self, job: Job, outcome: Outcome, token: str, attempt: int) -> None:
        metrics.QUEUE_TAKEOVERS.inc(attempt > 1)
        age_s = self._persist(lambda: self._queue.finish(job, outcome, token))
        self._leased.pop(threading.get_ident(), None)
        if age_s is not None:
            outcome.on_stored()
            ending = "failed" if "error" in outcome.summary else "done"
            metrics.QUEUE_FINISHED.labels(ending).inc()
            metrics.QUEUE_LATENCY.observe(age_s)
            log.info("dwell", extra={"scan": job.scan_id, "index": job.index, "outcome": ending})

    def _defer(self, job: Job, reason: str, pause_s: float = 0, token: str = "") -> None:
        if reason != self._last_reason:
            log.error("a queued dwell must wait", extra={"scan": job.scan_id, "error": reason})
        self._last_reason = reason
        self._persist(lambda: self._queue.defer(job, reason, pause_s, token))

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


def _outcome(handler: Handler, content: bytearray | None, claim: Claim) -> Outcome:
    """What passes with time is raised instead."""
    if content is None:  # or the dwell has just ended elsewhere, and that answer stands
        return Outcome.failure("Redis has lost this dwell's file", unanswered=True)
    try:
        return handler(content, claim)
    except InputError as error:
        return Outcome.failure(str(error))
    except (BusyError, DeviceError, *MACHINE_FAULTS):
        raise
    except Exception:
        log.exception("a queued dwell met an unexpected error")
        return Outcome.failure("internal error; the worker's log has the details", unanswered=True)
