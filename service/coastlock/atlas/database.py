"""The fix log's SQLite file: its tables, its bounds, and what is done when it is damaged."""

import logging
import math
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

from coastlock.atlas.entry import FORMAT, SOUNDING, LogEntry, first_id
from coastlock.errors import InputError
from coastlock.system import metrics

log = logging.getLogger(__name__)

_SCHEMA = f"""
BEGIN;
CREATE TABLE entries (
    id TEXT NOT NULL, time_s REAL NOT NULL, site TEXT NOT NULL, name TEXT NOT NULL,
    sector TEXT NOT NULL, status TEXT NOT NULL, digest TEXT NOT NULL,
    summary BLOB NOT NULL, detail BLOB NOT NULL
);
CREATE UNIQUE INDEX by_id ON entries (id);
CREATE INDEX by_time ON entries (time_s, id, status, site, name, sector);
CREATE INDEX by_site ON entries (site, time_s, id, name, sector, status, digest);
CREATE TABLE spans (site TEXT, name TEXT, first_s REAL, last_s REAL, PRIMARY KEY (site, name));
CREATE TRIGGER widen_span AFTER INSERT ON entries WHEN new.site != '{SOUNDING}' BEGIN
    INSERT INTO spans VALUES (new.site, new.name, new.time_s, new.time_s)
    ON CONFLICT (site, name) DO UPDATE
    SET first_s = min(first_s, new.time_s), last_s = max(last_s, new.time_s);
END;
CREATE TABLE notes (name TEXT PRIMARY KEY, value);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_IN_SPAN = """
SELECT time_s FROM entries INDEXED BY by_site
WHERE site = spans.site AND name = spans.name AND time_s BETWEEN first_s AND last_s ORDER BY time_s
"""
_NARROW_SPANS = (
    f"UPDATE spans SET first_s = ({_IN_SPAN} LIMIT 1), last_s = ({_IN_SPAN} DESC LIMIT 1)"
)
_DAMAGE = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB
_BATCH = 500  # of entries to delete or recover between two writes


class Span(NamedTuple):
    """The times of the dwells that came from one site under one profile's name."""

    site: str
    name: str
    first_s: float
    last_s: float


@dataclass(frozen=True)
class Selection:
    """Entries in order of time, then of id. Soundings are left out unless they are the `site`."""

    site: str | tuple[str, ...] | None = None  # only `FixLog.select` takes several
    name: str | None = None
    sector: str | None = None
    id: str | None = None
    first_id: str | None = None
    statuses: tuple[str, ...] = ()
    since: tuple[float, str] = (-math.inf, "")  # a time and an id, which are included
    until: tuple[float, str] = (math.inf, "")  # the first that is not
    limit: int = 1
    newest_first: bool = False
    fields: int = len(LogEntry._fields)  # how many to read; the indices hold the first HEAD

    def holds(self, entry: LogEntry) -> bool:
        """The same test as `sql` makes."""
        return (
            all(getattr(entry, column) == value for column, value in self._equal.items())
            and (self.site is not None or entry.site != SOUNDING)
            and (not self.statuses or entry.status in self.statuses)
            and self.since <= (entry.time_s, entry.id) < self.until
            and entry.id >= (self.first_id or "")
        )

    def sql(self) -> tuple[str, list[Any]]:
        """The statement and its parameters."""
        tests = [f"{column} = ?" for column in self._equal]
        tests += ["(time_s, id) >= (?, ?)", "(time_s, id) < (?, ?)", "id >= ?"]
        if self.site is None:
            tests.append(f"site != '{SOUNDING}'")
        if self.statuses:
            tests.append(f"status IN ({', '.join('?' * len(self.statuses))})")
        columns = ", ".join(LogEntry._fields[: self.fields])
        order = "time_s DESC, id DESC" if self.newest_first else "time_s, id"
        index = "by_id" if self.id or self.first_id else "by_site" if self.site else "by_time"
        bounds = *self.since, *self.until, self.first_id or ""
        return (
            f"SELECT {columns} FROM entries INDEXED BY {index} "
            f"WHERE {' AND '.join(tests)} ORDER BY {order} LIMIT ?",
            [*self._equal.values(), *bounds, *self.statuses, self.limit],
        )

    @property
    def _equal(self) -> dict[str, object]:
        wanted = {"site": self.site, "name": self.name, "sector": self.sector, "id": self.id}
        return {column: value for column, value in wanted.items() if value is not None}


class Database:
    """Any call may raise `sqlite3.Error` or `OSError`. Reading never waits for a write.

    A file that turns out to be damaged is set aside, and `recover` copies what it can from it.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connections: dict[str, sqlite3.Connection] = {}
        self._locks = {"write": RLock(), "read": RLock()}
        self._opening = RLock()
        self._damaged = False
        self._recovery: Iterator[list[LogEntry]] | None = None

    def close(self) -> None:
        with self._locks["write"], self._locks["read"]:
            while self._connections:
                self._connections.popitem()[1].close()

    def select(self, selection: Selection) -> list[LogEntry]:
        with self._using("read") as connection:
            return [LogEntry(*row) for row in connection.execute(*selection.sql())]

    def spans(self) -> list[Span]:
        with self._using("read") as connection:
            return [Span(*row) for row in connection.execute("SELECT * FROM spans")]

    def notes(self) -> dict[str, Any]:
        with self._using("read") as connection:
            return dict(connection.execute("SELECT * FROM notes"))

    def insert(self, entries: Sequence[LogEntry], notes: Mapping[str, Any]) -> None:
        """They are on the disk when it returns. One that is already there is passed over."""
        with self._using("write") as connection, connection:
            connection.executemany(
                "INSERT OR IGNORE INTO entries VALUES (?,?,?,?,?,?,?,?,?)", entries
            )
            connection.executemany("REPLACE INTO notes VALUES (?, ?)", notes.items())

    def prune(self, arrived_before_s: float, limit_bytes: int) -> bool:
        """Delete some of the earliest arrivals, if any are too old or too many. Says if it did."""
        earliest = "SELECT id FROM entries WHERE id < ? ORDER BY id LIMIT ?"
        delete = f"DELETE FROM entries WHERE id IN ({earliest})"
        with self._using("write") as connection, connection:
            deleted = connection.execute(delete, (first_id(arrived_before_s), _BATCH)).rowcount
            pages, free, page_bytes = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_count", "freelist_count", "page_size")
            )
            metrics.FIX_LOG_BYTES.set(used_bytes := (pages - free) * page_bytes)
            if not deleted and used_bytes > limit_bytes:
                count = min(_BATCH, 1 + (used_bytes - limit_bytes) // 8192)
                deleted = connection.execute(delete, ("g", count)).rowcount
                metrics.FIX_LOG_LOST.labels("size").inc(deleted)
            if deleted:
                connection.execute(_NARROW_SPANS)
                connection.execute("DELETE FROM spans WHERE first_s IS NULL")
        return deleted > 0

    def recover(self) -> bool:
        """One step of replacing a damaged file and copying from it. Says if it took one."""
        if self._damaged:
            self._set_aside()
        if self._recovery is None:
            if (
                file := next(self._path.parent.glob(f"{self._path.name}.*.recovering"), None)
            ) is None:
                return False
            self._recovery = _readable_entries(file)
        # Should the insertion fail, the next call begins again.
        recovery, self._recovery = self._recovery, None
        if (entries := next(recovery, None)) is not None:
            self.insert(entries, {})
            self._recovery = recovery
        return True

    @contextmanager
    def _using(self, job: str) -> Iterator[sqlite3.Connection]:
        with self._locks[job]:
            try:
                if job not in self._connections:
                    self._connections[job] = self._connect()
                yield self._connections[job]
            except sqlite3.DatabaseError as error:
                self._damaged |= _is_damage(error)
                raise

    def _connect(self) -> sqlite3.Connection:
        with self._opening:
            if not self._path.exists():
                self._path.touch(0o600)  # SQLite gives its other files the same mode
            connection = sqlite3.connect(self._path, check_same_thread=False)
            try:
                (version,) = connection.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise InputError(
                        f"the fix log {self._path} has format {version}, from a later release; "
                        f"this one reads format {FORMAT}"
                    )
                connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
                if not version:
                    connection.executescript(_SCHEMA)
            except BaseException:
                connection.close()
                raise
            return connection

    def _set_aside(self) -> None:
        aside = f"{self._path}.{time.time_ns()}.recovering"
        with self._locks["write"], self._locks["read"]:
            self.close()
            for suffix in ("-wal", "-shm", ""):
                if (file := Path(f"{self._path}{suffix}")).exists():
                    file.rename(aside + suffix)
            self._damaged = False
        metrics.FIX_LOG_DAMAGE.inc()
        log.error("the fix log is damaged; a new one is begun", extra={"file": aside})


def is_whole(entry: LogEntry) -> bool:
    """Whether the compressed fields that were read pass their checksums."""
    try:
        return all(
            zlib.decompress(field) for field in (entry.summary, entry.detail or entry.summary)
        )
    except (zlib.error, TypeError):
        return False


def _is_damage(error: sqlite3.Error) -> bool:
    # Without a code, it is Python that could not decode a text.
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE


def _readable_entries(file: Path) -> Iterator[list[LogEntry]]:
    """In batches, stepping over damaged pages. At the end, the file is renamed to `.damaged`."""
    row, step, found = 0, 1, 0
    with closing(sqlite3.connect(file, check_same_thread=False)) as connection:
        connection.execute("PRAGMA writable_schema = ON")  # or a file cut short would not open
        while step < 2**40:
            entries: list[LogEntry] = []
            try:
                # One at a time, since a cursor reads ahead and would fail a row too soon.
                while len(entries) < _BATCH:
                    query = "SELECT rowid, * FROM entries WHERE rowid > ? ORDER BY rowid LIMIT 1"
                    if (columns := connection.execute(query, (row,)).fetchone()) is None:
                        step = 2**40
                        break
                    row, step = max(columns[0], row + 1), 1
                    entries.append(LogEntry(*columns[1:]))
            except sqlite3.DatabaseError:
                row, step = row + step, step + 1 + step // 8
            if entries := list(filter(is_whole, entries)):
                found += len(entries)
                yield entries
    file.rename(file.with_suffix(".damaged"))
    log.warning("what could be read of the damaged fix log is recovered", extra={"entries": found})
