"""The fix log. An entry counts from the moment that it is added, and a thread then writes it."""

import logging
import sqlite3
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from secrets import token_hex
from threading import Event, Lock, Thread
from typing import Any, Self, TypeVar

from coastlock.atlas.database import Database, Selection, Span, is_whole
from coastlock.atlas.entry import HEAD, SOUNDING, LogEntry
from coastlock.system import metrics

log = logging.getLogger(__name__)

T = TypeVar("T")

MOST_UNWRITTEN = 10_000
_GATHER_S, _RETRY_S, _IDLE_S = 0.1, 1.0, 30.0


class FixLog:
    """It writes while entered. Without a `path` it is kept in memory, and has no bounds."""

    def __init__(
        self, path: Path | None = None, retention_s: float = 90 * 86400, limit_bytes: int = 1 << 32
    ) -> None:
        self._database = Database(path) if path else None
        self._bounds = retention_s, limit_bytes
        self._unwritten: dict[str, LogEntry] = {}
        self._lock, self._changes = Lock(), count(1)
        self._wake, self._closing = Event(), Event()
        self._writer = Thread(target=self._write_until_closed, name="fix-log")
        self.revision = 0  # changes with the entries
        self.failed_reads = 0  # changes when one fails, so that no cache keeps what was missed
        self.added = self.written = 0  # the first `written` of those added are on the disk
        self.trouble: str | None = None  # why entries could not be written or read, when last tried
        self.is_recovering = False
        # `salt` makes radars' ids opaque, and `reader` is this log's name in Redis.
        self.notes: dict[str, Any] = {"salt": token_hex(16) if path else "", "reader": token_hex(8)}
        self._written_notes = self._read(Database.notes) or {}
        self.notes |= self._written_notes

    def __enter__(self) -> Self:
        self._writer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._wake.set()
        self._writer.join()

    def add(self, entry: LogEntry) -> bool:
        """It never waits for the disk. False if so many are unwritten that there is no room."""
        with self._lock:
            if self._database and len(self._unwritten) >= MOST_UNWRITTEN:
                return False
            self._unwritten[entry.id] = entry
            self.added += 1
            self.revision = next(self._changes)
        self._wake.set()
        return True

    def note(self, name: str, value: object) -> None:
        """Keep a value with the log, from its next write."""
        with self._lock:
            self.notes[name] = value
            self.revision = next(self._changes)
        self._wake.set()

    def select(self, selection: Selection) -> list[LogEntry]:
        """Written or not. While the file cannot be read, only those that are not."""
        sites = selection.site if isinstance(selection.site, tuple) else [selection.site]
        found: list[LogEntry] = []
        for site in sites:
            own = replace(selection, site=site)
            if found and len(found) == own.limit:  # only those that come sooner are worth reading
                last = _rank(found[-1])
                own = replace(own, since=last) if own.newest_first else replace(own, until=last)
            found += filter(own.holds, self._snapshot())
            found += self._read(partial(Database.select, selection=own)) or []
            once = {entry.id: entry for entry in found}.values()
            found = sorted(once, key=_rank, reverse=own.newest_first)[: own.limit]
        return found

    def around(self, selection: Selection, time_s: float) -> list[LogEntry]:
        """The heads of up to `limit` entries on each side of a time, the nearest first."""
        heads = replace(selection, fields=HEAD)
        found = self.select(replace(heads, until=(time_s, ""), newest_first=True))
        found += self.select(replace(heads, since=(time_s, "")))
        return sorted(found, key=lambda e: (abs(e.time_s - time_s), e.time_s, e.digest, e.id))

    def whole(self, head: LogEntry) -> LogEntry | None:
        """The entry of which this is the head; None if it has gone since, or is damaged."""
        found = self.select(Selection(head.site, id=head.id))
        return found[0] if found and self.is_sound(found[0]) else None

    def is_sound(self, entry: LogEntry) -> bool:
        """Whether its content can be read. One that cannot is reported."""
        if not (sound := is_whole(entry)):
            log.error("an entry of the fix log is damaged", extra={"id": entry.id})
            metrics.FIX_LOG_DAMAGE.inc()
        return sound

    def spans(self) -> list[Span]:
        """One for each site and profile's name that has a dwell."""
        fresh = [Span(e.site, e.name, e.time_s, e.time_s) for e in self._snapshot()]
        merged: dict[tuple[str, str], Span] = {}
        for span in (*(self._read(Database.spans) or []), *fresh):
            known = merged.get(span[:2], span)
            first_s, last_s = min(known.first_s, span.first_s), max(known.last_s, span.last_s)
            merged[span[:2]] = span._replace(first_s=first_s, last_s=last_s)
        return [span for span in merged.values() if span.site != SOUNDING]

    def _snapshot(self) -> list[LogEntry]:
        """Taken before the file is read, so that an entry on its way there is not missed."""
        with self._lock:
            return list(self._unwritten.values())

    def _read(self, read: Callable[[Database], T]) -> T | None:
        try:
            return read(self._database) if self._database else None
        except (sqlite3.Error, OSError) as error:
            self.failed_reads = self.revision = next(self._changes)
            self._report(error)
            self._wake.set()
            return None

    def _write_until_closed(self) -> None:
        assert self._database is not None
        while True:
            is_last = self._closing.is_set()
            self._wake.clear()
            try:
                has_more = self._write(self._database)
            except (sqlite3.Error, OSError) as error:
                self._report(error)
                has_more = True
                self._closing.wait(_RETRY_S)
            else:
                self._report(None)
            if is_last:
                break
            if not has_more:
                self._wake.wait(_IDLE_S)
                self._closing.wait(_GATHER_S)  # so that a burst shares one sync
        if self._unwritten:
            log.error("stopped with fixes unwritten", extra={"entries": len(self._unwritten)})
        self._database.close()

    def _write(self, database: Database) -> bool:
        """Write what waits, and take one step of upkeep. Says whether there may be more of that."""
        self.is_recovering = database.recover()
        with self._lock:
            entries, added, notes = list(self._unwritten.values()), self.added, dict(self.notes)
        if entries or notes != self._written_notes or self.is_recovering:
            database.insert(entries, notes)
        with self._lock:
            for entry in entries:
                del self._unwritten[entry.id]
            self.written, self._written_notes = added, notes
        retention_s, limit_bytes = self._bounds
        if (
            has_changed := database.prune(time.time() - retention_s, limit_bytes)
            or self.is_recovering
        ):
            self.revision = next(self._changes)
        return has_changed

    def _report(self, error: Exception | None) -> None:
        if error and not self.trouble:
            log.error("the fix log is down", extra={"error": str(error)})
        elif self.trouble and not error:
            log.info("the fix log is up again")
            self.revision = next(self._changes)
        self.trouble = str(error) if error else None
        metrics.FIX_LOG_UP.set(error is None)


def _rank(entry: LogEntry) -> tuple[float, str]:
    return entry.time_s, entry.id
