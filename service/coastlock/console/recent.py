"""The latest live dwells with their cells, which the fix log lacks. A restart empties it."""

from collections import deque
from statistics import median
from threading import Lock

from pydantic import BaseModel, Field

from coastlock.console.cache import DwellCache, KeptDwell
from coastlock.console.summary import DwellSummary
from coastlock.pipeline import Result
from coastlock.settings import MIB

RECENT_DWELLS = 40


class Latency(BaseModel):
    """Of the recent dwells' `work_ms`."""

    median_ms: float
    slowest_ms: float


class Latest(BaseModel):
    dwells: list[DwellSummary] = Field(description="Newest first.")
    kept: list[str] = Field(description="The ids of those whose cells can still be opened.")
    latency: Latency | None


class RecentDwells:
    """An observer of live results. Safe to share between threads."""

    def __init__(self) -> None:
        self._notes: deque[DwellSummary] = deque(maxlen=RECENT_DWELLS)
        self._live = DwellCache(24 * MIB, 2 * RECENT_DWELLS)
        self._held = DwellCache(16 * MIB, 16)
        self._lock = Lock()

    def __call__(self, result: Result) -> None:
        self.add(KeptDwell.of(result))

    def add(self, kept: KeptDwell) -> None:
        """A live dwell. One that another process answered may come without its arrays."""
        if kept.arrays:
            self._live.put(kept)
        with self._lock:
            self._notes.appendleft(kept.note)

    def hold(self, kept: KeptDwell) -> None:
        """Keep a trial, or a live dwell under study, out of the way of new ones and unlisted."""
        self._held.put(kept)

    def kept(self, summary_id: str) -> KeptDwell | None:
        return self._live.get(summary_id) or self._held.get(summary_id)

    def latest(self) -> Latest:
        with self._lock:
            notes = list(self._notes)
        latency = None
        if work_ms := [note.work_ms or 0 for note in notes]:
            latency = Latency(median_ms=median(work_ms), slowest_ms=max(work_ms))
        return Latest(dwells=notes, kept=self._live.ids(), latency=latency)
