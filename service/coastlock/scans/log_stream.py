"""The stream in Redis through which fixes reach the log of every service that shares it.

A worker appends each queued dwell's entry as it stores the result, and a service its direct ones.
Every service reads all of them and says how far it has them on disk, so that they can be dropped.
"""

import logging
import time
from collections import deque
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import Self

from coastlock.atlas.database import Selection
from coastlock.atlas.entry import SOUNDING, LogEntry, first_id
from coastlock.atlas.log import MOST_UNWRITTEN, FixLog
from coastlock.errors import QueueFullError, QueueUnavailableError
from coastlock.scans.queue import ScanQueue
from coastlock.system import metrics

log = logging.getLogger(__name__)

_BATCH = 200
_POLL_S, _RETRY_S, _REPORT_S = 0.5, 0.2, 1.0
_IDLE_REPORT_S, _OLDEST_SENT_S = 60.0, 86400.0
_LATEST_ANSWER_S = 300.0  # after its arrival, by when a direct dwell is taken to be in the log


class LogStream:
    """It follows the stream while entered. It sends direct entries only if Redis `is_shared`."""

    def __init__(self, fix_log: FixLog, queue: ScanQueue, *, is_shared: bool) -> None:
        self._log, self._queue, self._is_shared = fix_log, queue, is_shared
        self._cursor = "0"  # from the start, since a log passes over what it already has
        self._taking = Lock()
        self._unsent: deque[LogEntry] = deque()
        self._has_unsent, self._closing = Event(), Event()
        self.is_current = True  # whether Redis could be read to its end, when last tried

    def __enter__(self) -> Self:
        Thread(target=self._follow, name="log-follow", daemon=True).start()
        if self._is_shared:
            Thread(target=self._send, name="log-send", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._has_unsent.set()

    def share(self, entry: LogEntry) -> None:
        """Offer a direct entry to the other services. It never waits."""
        if self._is_shared and len(self._unsent) < MOST_UNWRITTEN:
            self._unsent.append(entry)
            self._has_unsent.set()
        elif self._is_shared:
            metrics.FIX_LOG_LOST.labels("unshared").inc()

    def catch_up(self, wait_s: float = 0) -> None:
        """Add to the log all that the stream holds by now."""
        try:
            while self._take(
                self._queue.log_entries(cursor := self._cursor, _BATCH, wait_s), cursor
            ):
                wait_s = 0
        except (QueueUnavailableError, QueueFullError):
            self.is_current = False
            raise
        self.is_current = True

    def _take(self, batch: list[tuple[str, bytes]], after: str) -> bool:
        """Says whether there may be more."""
        with self._taking:
            if self._cursor != after:  # another thread was first
                return True
            for cursor, content in batch:
                try:
                    entry = LogEntry.decoded(content)
                except ValueError as error:
                    log.error("an entry in Redis cannot be read", extra={"error": str(error)})
                    metrics.FIX_LOG_LOST.labels("unreadable").inc()
                else:
                    if not self._log.add(entry):  # so it stays in Redis
                        raise QueueFullError("the fix log has no room")
                self._cursor = cursor
        return len(batch) == _BATCH

    def _follow(self) -> None:
        # A cursor is reported once all that had been added by then is on the disk.
        read, added, reported, reported_at = "0", 0, "", 0.0
        while not self._closing.is_set():
            try:
                idle_s = time.monotonic() - reported_at
                if self._log.written >= added and idle_s > _REPORT_S:
                    if read != reported or idle_s > _IDLE_REPORT_S:
                        self._report(read)
                        reported, reported_at = read, time.monotonic()
                    read, added = self._cursor, self._log.added
                self.catch_up(_POLL_S)
            except QueueUnavailableError:
                with self._taking:  # what answers next may be another server
                    self._cursor, read, reported = "0", "0", ""
                self._closing.wait(_RETRY_S)
            except QueueFullError:
                self._closing.wait(_REPORT_S)

    def _report(self, cursor: str) -> None:
        notes = self._log.notes
        salt, has_missed = self._queue.log_stored(notes["reader"], cursor, notes["salt"])
        if salt != notes["salt"]:
            self._log.note("salt", salt)
        if has_missed:
            log.error("Redis dropped fixes that this service, being away too long, had not read")
            metrics.FIX_LOG_LOST.labels("missed").inc()

    def _send(self) -> None:
        """The log notes up to which arrival all has been sent, for the next start to go on from."""
        now_s = time.time()
        since = first_id(max(self._log.notes.get("sent_until_s", now_s), now_s - _OLDEST_SENT_S))
        for site in (None, SOUNDING):
            self._unsent.extendleft(
                self._log.select(Selection(site, first_id=since, limit=MOST_UNWRITTEN))
            )
        while not self._closing.is_set():
            self._has_unsent.clear()
            while self._unsent and not self._closing.is_set():
                with suppress(QueueUnavailableError, QueueFullError):
                    batch = [self._unsent[n] for n in range(min(_BATCH, len(self._unsent)))]
                    self._queue.append_to_log([entry.encoded() for entry in batch])
                    for _ in batch:
                        self._unsent.popleft()
                    continue
                self._closing.wait(_RETRY_S)
            if not self._unsent:
                self._log.notes["sent_until_s"] = time.time() - _LATEST_ANSWER_S
            self._has_unsent.wait(_IDLE_REPORT_S)
