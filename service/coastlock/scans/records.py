"""What goes into the queue, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

import orjson

from coastlock.dwell.types import Dwell
from coastlock.results.schema import ScanStatus


@dataclass(frozen=True)
class Upload:
    name: str | None
    content: bytes | memoryview
    result_room_bytes: int  # beyond the content's own, which the result also inherits
    dwell: Dwell | None = None  # of a scan's only file, if counting its cells has read it


@dataclass(frozen=True)
class Terms:
    """All that decides a scan's answers beside its files, as the submitting service had it.

    Scans from before a field existed have its default.
    """

    model_version: str
    graph_checksum: str
    manifest: dict[str, Any] = field(default_factory=dict)  # the parts that decide an answer
    land_mask: str | None = None  # its name; None leaves the choice to the worker
    radar: str = field(default="", repr=False)  # its profile, as TOML, which holds the site


@dataclass(frozen=True)
class Job:
    """One dwell of a scan, leased to a worker."""

    entry: str
    scan_id: str
    index: int
    terms: Terms
    file_bytes: int
    deaths: int  # of workers that had begun it

    @property
    def submitted_s(self) -> float:
        """By Redis's clock. The dwells of one scan are a microsecond apart, in their order."""
        milliseconds, number = map(int, self.entry.split("-"))
        return milliseconds / 1e3 + number / 1e6


@dataclass(frozen=True)
class Outcome:
    answer: bytes  # JSON: the direct answer, or {"error": ...}
    summary: dict[str, Any]  # the same without its per-cell arrays
    on_stored: Callable[[], None] = lambda: None  # only if this is the answer that stands
    unanswered: bool = False  # a failure that is not the dwell's own, so it may be sent again
    log_entry: bytes = b""  # for the fix log, if the dwell was registered

    @classmethod
    def failure(cls, message: str, *, unanswered: bool = False) -> Self:
        fields = {"error": message.encode(errors="replace").decode()}  # it may quote the input
        return cls(orjson.dumps(fields), fields, unanswered=unanswered)


@dataclass(frozen=True)
class Finished:
    """A dwell has ended, on any worker."""

    cursor: str
    scan_id: str
    index: int
    dwells_left: int


@dataclass(frozen=True)
class Load:
    waiting_dwells: int
    running_dwells: int
    blocked_dwells: int  # those that a worker has tried, and could not run
    oldest_age_s: float
    held_bytes: int
    limit_bytes: int
    workers: int
    troubled_scans: int  # those with a dwell that has failed or has had to wait


@dataclass(frozen=True)
class Scan:
    id: str
    status: ScanStatus
    model_version: str
    submitted_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None
    files: list[str | None]
    summaries: list[dict[str, Any] | None]  # None until the dwell ends
    waiting: list[str | None]  # why a dwell cannot run at present
    result_bytes: int

    @classmethod
    def from_hash(cls, scan_id: str, stored: dict[bytes, bytes]) -> Self:
        def moment(name: bytes) -> datetime | None:
            return datetime.fromtimestamp(int(stored[name]) / 1e3, UTC) if name in stored else None

        files = orjson.loads(stored[b"files"])
        summaries = [
            orjson.loads(stored.get(b"summary:%d" % n, b"null")) for n in range(len(files))
        ]
        waiting = [stored.get(b"waiting:%d" % n, b"").decode() or None for n in range(len(files))]
        status: ScanStatus
        if b"finished" in stored:
            status = "failed" if all("error" in summary for summary in summaries) else "done"
        else:
            status = "running" if b"started" in stored else "queued"
        times = moment(b"submitted"), moment(b"finished"), moment(b"expires")
        room = sum(int(size) for name, size in stored.items() if name.startswith(b"room:"))
        version, result_bytes = stored[b"version"].decode(), int(stored[b"bytes"]) - room
        return cls(scan_id, status, version, *times, files, summaries, waiting, result_bytes)

    @property
    def has_ended(self) -> bool:
        return self.finished_at is not None
