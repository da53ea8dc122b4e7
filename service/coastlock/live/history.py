"""What the console shows of live dwells. It is bounded, and lasts as long as the process."""

import time
from collections import deque
from dataclasses import replace
from statistics import median
from threading import Lock

from pydantic import BaseModel, Field

from coastlock.live.notes import Note
from coastlock.live.shelf import KeptDwell, Shelf
from coastlock.live.sites import Site, SiteState, TrendPoint
from coastlock.pipeline import Result
from coastlock.settings import MIB

RECENT_DWELLS = 40
MAX_SITES = 16


class Latency(BaseModel):
    """Of the recent dwells' `work_ms`."""

    median_ms: float
    slowest_ms: float


class Snapshot(BaseModel):
    now_s: float = Field(description="The service's clock, in Unix time.")
    stale_fix_s: float
    sites: list[SiteState] = Field(description="In the order of their first fix.")
    dwells: list[Note] = Field(description="Newest first.")
    kept: list[str] = Field(description="The ids of those whose cells can still be opened.")
    latency: Latency | None


class History:
    def __init__(self, stale_fix_s: float) -> None:
        self._stale_fix_s = stale_fix_s
        self._recent: deque[Note] = deque(maxlen=RECENT_DWELLS)
        self._sites: list[Site] = []
        self._live = Shelf(40 * MIB, RECENT_DWELLS + MAX_SITES)
        self._held = Shelf(24 * MIB, 16)
        self._lock = Lock()

    def __call__(self, result: Result) -> None:
        self.add(KeptDwell.of(result))

    def add(self, kept: KeptDwell) -> None:
        """A live dwell. One that another process answered may come without its arrays."""
        note = kept.note
        with self._lock:
            if note.fix and note.place:
                site = next((site for site in self._sites if site.covers(note.place)), None)
                if site is None:
                    if len(self._sites) == MAX_SITES:
                        self._sites.remove(min(self._sites, key=lambda site: site.latest.at_s))
                    self._sites.append(site := Site(note.place, note))
                note = note.model_copy(update={"site": site.name})
                site.add(note)
            if kept.arrays:
                self._live.put(replace(kept, note=note))
            self._recent.appendleft(note)

    def hold(self, kept: KeptDwell) -> None:
        """Keep a trial, or a live dwell under study, out of the way of new ones and unlisted."""
        self._held.put(kept)

    def kept(self, note_id: str) -> KeptDwell | None:
        return self._live.get(note_id) or self._held.get(note_id)

    def snapshot(self) -> Snapshot:
        now_s = time.time()
        with self._lock:
            sites = [site.state(now_s - self._stale_fix_s) for site in self._sites]
            notes = list(self._recent)
        latency = None
        if work_ms := [note.work_ms for note in notes]:
            latency = Latency(median_ms=median(work_ms), slowest_ms=max(work_ms))
        return Snapshot(
            now_s=now_s,
            stale_fix_s=self._stale_fix_s,
            sites=sites,
            dwells=notes,
            kept=self._live.ids(),
            latency=latency,
        )

    def trend(self, site_name: str) -> list[TrendPoint]:
        """Oldest first; empty for a site that is not known."""
        with self._lock:
            return [p for site in self._sites if site.name == site_name for p in site.trend]
