"""The queue as one process has it: a Redis, workers, and a watch on their load."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Self, TypeVar
from uuid import uuid4

from coastlock.atlas.entry import LogEntry
from coastlock.atlas.log import FixLog
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.earth.land_mask import WORLD
from coastlock.errors import MACHINE_FAULTS, QueueFullError, QueueUnavailableError, UnfitRedisError
from coastlock.runtime.engine import Engine
from coastlock.scans.answering import Answerer, terms_of
from coastlock.scans.head_start import HeadStart
from coastlock.scans.log_stream import LogStream
from coastlock.scans.private_redis import PrivateRedis
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Load, Scan, Upload
from coastlock.scans.waiting import Waiters
from coastlock.scans.worker import Worker
from coastlock.settings import Settings
from coastlock.system import metrics
from coastlock.system.process import cpu_quota

log = logging.getLogger(__name__)

T = TypeVar("T")

_WATCH_INTERVAL_S, _SWEEP_INTERVAL_S = 0.5, 60
_RECHECK_S = 2  # a long poll also looks for itself, in case it missed the news
_CALLER_THREADS = 16
_CATCH_UP_S = 2


class ScanService:
    """Entering it refuses an unfit outside Redis; one that is only down is waited for.

    Leaving it finishes the dwells in hand. The coroutines are for the HTTP service's event loop.
    """

    def __init__(self, settings: Settings, engine: Engine, fix_log: FixLog | None = None) -> None:
        self._settings, self._engine, self._fix_log = settings, engine, fix_log
        self._stream: LogStream | None = None
        self._parts = ExitStack()
        self._private: PrivateRedis | None = None
        self._queue: ScanQueue | None = None
        self._head_start: HeadStart | None = None
        self._on_stop: list[Callable[[], None]] = []
        self._closing = threading.Event()
        # Threads of its own, so that a Redis which hangs holds up nothing else.
        self._callers = ThreadPoolExecutor(_CALLER_THREADS, "redis-call")
        self.trouble: str | None = None  # why scans could not be taken, when last looked
        self.load: Load | None = None  # when it could last be read

    def __enter__(self) -> Self:
        with ExitStack() as parts:
            if self._settings.redis_url is not None:
                url = self._settings.redis_url.get_secret_value()
            else:
                try:
                    self._private = PrivateRedis(self._settings.data_dir / "redis")
                    url = parts.enter_context(self._private).url
                except (QueueUnavailableError, OSError) as error:
                    self._note(str(error))
                    return self
            require_disk = self._private.require_disk if self._private else None
            self._queue = queue = ScanQueue(url, self._settings, require_disk)
            parts.callback(queue.close)
            if isinstance(refusal := self._look(), UnfitRedisError) and self._private is None:
                raise refusal
            if self._fix_log:
                stream = LogStream(self._fix_log, queue, is_shared=self._private is None)
                self._stream = parts.enter_context(stream)
            self._waiters = Waiters(queue)
            self._on_stop.append(self._waiters.release)
            threading.Thread(target=self._watch, name="queue-watch", daemon=True).start()
            cores = cpu_quota() if self._settings.workers is None else self._settings.workers
            if cores:
                answerer = Answerer(self._engine, queue, cores)
                threads = 2 * cores  # one computes while the other waits for Redis and its disk
                health, memory = self._engine.health, self._engine.memory
                self._head_start = early = HeadStart(answerer, memory, lambda: worker.is_idle)
                parts.callback(early.finish, health)
                worker: Worker = Worker(
                    queue, answerer, threads, health, memory, self._settings, early.take
                )
                self._on_stop.append(parts.enter_context(worker).stop_taking)
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_waiting()
        self._closing.set()
        self._callers.shutdown(wait=False, cancel_futures=True)
        self._parts.close()

    def stop_waiting(self) -> None:
        """A shutdown has begun: end the long polls, and take no more work."""
        for stop in self._on_stop:
            stop()

    @property
    def queue(self) -> ScanQueue:
        if self._queue is None:
            raise QueueUnavailableError(self.trouble)
        return self._queue

    async def call(self, work: Callable[[ScanQueue], T]) -> T:
        deadline_s = 2 * self._settings.redis_timeout_s
        running = asyncio.get_running_loop().run_in_executor(self._callers, work, self.queue)
        try:
            return await asyncio.wait_for(running, deadline_s)
        except TimeoutError:
            raise QueueUnavailableError(f"Redis did not answer within {deadline_s:g} s") from None
        except QueueUnavailableError as error:
            raise QueueUnavailableError(self._cause(error)) from None

    def share(self, entry: LogEntry) -> None:
        """Offer a direct entry of the fix log to the other services on this Redis."""
        if self._stream:
            self._stream.share(entry)

    async def catch_up(self, *, insist: bool = False) -> bool:
        """Bring the fix log up to date with Redis. False if it cannot be, for the present.

        After a failure it does not try, and so does not wait, unless told to `insist`.
        """
        if (stream := self._stream) is None or not (stream.is_current or insist):
            return stream is None
        reading = asyncio.get_running_loop().run_in_executor(self._callers, stream.catch_up)
        try:
            await asyncio.wait_for(reading, _CATCH_UP_S)
        except (TimeoutError, QueueUnavailableError, QueueFullError):
            stream.is_current = False  # until its own thread is answered again
            return False
        return True

    async def require_redis(self) -> None:
        """Before an upload, which would otherwise hold memory while it waited for nothing."""
        if self.trouble:
            await self.call(ScanQueue.load)

    async def submit(
        self,
        uploads: Sequence[Upload],
        idempotency_key: str | None,
        radar: RadarProfile = NO_PROFILE,
    ) -> str:
        terms, mask = terms_of(self._engine, radar), self._engine.land_mask
        scan_id = uuid4().hex

        def store(queue: ScanQueue) -> str:
            packed = None if mask.name == WORLD else mask.packed
            return queue.submit(uploads, terms, idempotency_key, packed, scan_id)

        is_only_worker = self.load is not None and self.load.workers <= 1
        if self._head_start and is_only_worker and len(uploads) == 1:
            self._head_start.begin(scan_id, terms, uploads[0])
        return await self.call(store)

    async def scan(self, scan_id: str) -> Scan:
        return await self.call(lambda queue: queue.scan(scan_id))

    async def wait_for_end(
        self, scan_id: str, wait_s: float, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> Scan:
        """The scan once it has ended, or as it is after `wait_s`, or once nobody waits for it."""
        if not (wait_s and self._queue):
            return await self.scan(scan_id)
        give_up = monotonic() + wait_s
        with self._waiters.watching(scan_id) as woken:
            while True:
                scan = await self.scan(scan_id)
                left_s = give_up - monotonic()
                if scan.has_ended or left_s <= 0 or self._waiters.released.is_set():
                    return scan
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), min(left_s, _RECHECK_S))
                woken.clear()
                if await is_abandoned():
                    return scan

    def _watch(self) -> None:
        next_sweep = monotonic()
        while not self._closing.wait(_WATCH_INTERVAL_S):
            if self._head_start:
                self._head_start.drop_stale()
            if self._look() is None and self._private and monotonic() >= next_sweep:
                next_sweep = monotonic() + _SWEEP_INTERVAL_S
                with suppress(QueueUnavailableError, *MACHINE_FAULTS):
                    self.queue.sweep_spool()

    def _look(self) -> QueueUnavailableError | None:
        try:
            self.load = load = self.queue.load()
        except QueueUnavailableError as error:
            metrics.QUEUE_UP.set(0)  # the other gauges keep their last values
            self._note(self._cause(error))
            return error
        metrics.QUEUE_UP.set(1)
        metrics.QUEUE_DEPTH.set(load.waiting_dwells + load.running_dwells)
        metrics.QUEUE_RUNNING.set(load.running_dwells)
        metrics.QUEUE_BLOCKED.set(load.blocked_dwells)
        metrics.QUEUE_OLDEST_AGE.set(load.oldest_age_s)
        metrics.QUEUE_HELD.set(load.held_bytes)
        metrics.QUEUE_LIMIT.set(load.limit_bytes)
        metrics.QUEUE_WORKERS.set(load.workers)
        self._note(None)
        return None

    def _cause(self, error: QueueUnavailableError) -> str:
        """Why the private Redis does not start says more than a refused connection."""
        return (self._private and self._private.trouble) or str(error)

    def _note(self, trouble: str | None) -> None:
        if trouble and not self.trouble and not self._closing.is_set():
            log.error("the scan queue is down", extra={"error": trouble})
        elif self.trouble and not trouble:
            log.info("the scan queue is up again")
        self.trouble = trouble
