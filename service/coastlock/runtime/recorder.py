"""Keeping a bounded sample of live dwells as files, to adapt a model on."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

from coastlock.dwell.write import dwell_npz
from coastlock.pipeline import Result
from coastlock.system.files import write_atomically

_NAME = "live-%Y%m%dT%H%M%S.%fZ.npz"
_OWN_FILES = "live-????????T??????.??????Z.npz"  # nothing else in the folder is ever deleted


class Recorder:
    """Takes every dwell until its count or size is reached, then replaces one each interval."""

    def __init__(self, folder: Path, *, dwells: int, max_bytes: int, interval_s: float) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._dwells = dwells
        self._max_bytes = max_bytes
        self._interval_s = interval_s
        self._due = monotonic()

    def wanted(self) -> bool:
        return monotonic() >= self._due

    def __call__(self, result: Result) -> None:
        if result.dwell.is_simulated:  # it would push out the radar's own, and mislead `adapt`
            return
        if not (self.wanted() and result.map.usable.any()):
            return
        content = dwell_npz(replace(result.dwell, labels=None))
        if len(content) > self._max_bytes:
            return
        if self._make_room(len(content)):
            self._due = monotonic() + self._interval_s
        # The files hold the site's position.
        write_atomically(self._folder / datetime.now(UTC).strftime(_NAME), content, mode=0o600)

    def _make_room(self, new_bytes: int) -> bool:
        """Delete the oldest files that leave no room for a new one; true if there were any."""
        kept_bytes, full = new_bytes, False
        newest_first = sorted(self._folder.glob(_OWN_FILES), reverse=True)
        for count, file in enumerate(newest_first, start=2):
            kept_bytes += file.stat().st_size
            if count > self._dwells or kept_bytes > self._max_bytes:
                file.unlink(missing_ok=True)
                full = True
        return full
