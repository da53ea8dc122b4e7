"""What is kept of a live dwell: a summary and, within a fixed amount of memory, its cells."""

import math
import time
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from coastlock.atlas.entry import LogEntry
from coastlock.console.summary import DwellSummary
from coastlock.dwell.types import Floats, Positions, RadarGeometry
from coastlock.pipeline import Result
from coastlock.settings import MIB

_KEPT_BRAGG = 3.0  # on each side of the land line
_SPECTRA_BYTES = 16 * MIB  # before they are halved

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class KeptDwell:
    """It shares no memory with the request, whose body is many times its size.

    `arrays` has the map's `classes`, `domains`, `labels`, `probabilities` and `domain_weights`,
    and `spectra` over `bins`. Where they apply, it has `bragg_hz` and `shift_hz`, and
    [lat or lon, ...] of `nominal`, `corrected` and `anchor`, with `error95_km`.
    A fix with modes adds `mode`, and one with several [mode, lat or lon, ...] of `by_mode`.
    """

    note: DwellSummary
    arrays: Arrays = field(default_factory=dict)
    entry: LogEntry | None = None  # of a dwell that was registered
    geometry: RadarGeometry | Positions | None = None  # of a dwell that was not registered

    @classmethod
    def of(cls, result: Result, *, is_trial: bool = False) -> Self:
        logged = result.log_entry
        entry = LogEntry.decoded(logged) if logged else LogEntry.of(result, time.time())
        note = DwellSummary.of(result, entry, is_trial=is_trial)
        names = "classes", "domains", "labels", "probabilities", "domain_weights"
        arrays = {name: np.asarray(getattr(result.map, name)) for name in names} | _spectra(result)
        if (fix := result.fix) is None:
            return cls(note, arrays, geometry=deepcopy(result.dwell.geometry))
        arrays["nominal"] = np.array([fix.nominal.lat, fix.nominal.lon])
        if found := fix.corrected:
            arrays["corrected"] = np.array([found.lat, found.lon])
            arrays["anchor"] = np.array(fix.coast)
            arrays["error95_km"] = fix.fields["error95_km"]
            arrays |= _modes(fix.fields)
        return cls(note, arrays, entry)

    @classmethod
    def logged(cls, entry: LogEntry) -> Self:
        """One whose cells are gone."""
        return cls(DwellSummary.logged(entry), entry=entry)

    @cached_property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


def _modes(fix: Mapping[str, Any]) -> Arrays:
    arrays = {"mode": fix["mode"]} if "mode" in fix else {}
    if len(modes := fix.get("modes", [])) > 1:
        nowhere = np.full_like(fix["lat"], np.nan)
        places = [[mode.get(name, nowhere) for name in ("lat", "lon")] for mode in modes]
        arrays["by_mode"] = np.array(places, np.float32)
    return arrays


def _spectra(result: Result) -> Arrays:
    """The bins around the clutter: Doppler in Hz, or the indices of bare features."""
    axis, values, echoes = result.dwell.axis, result.dwell.values, result.map.echoes
    bins = axis.doppler_hz if axis else np.arange(values.shape[-1], dtype=float)
    lines = {"bragg_hz": np.array(axis.bragg_hz)} if axis else {}
    if axis and echoes:
        lines["shift_hz"], reach_hz = echoes.shift_hz, _KEPT_BRAGG * axis.bragg_hz
        ends_hz = echoes.shift_hz.min() - reach_hz, echoes.shift_hz.max() + reach_hz
        near = slice(*np.searchsorted(bins, ends_hz))
        values, bins = values[..., near], bins[near]
    if (group := math.ceil(values.nbytes / _SPECTRA_BYTES)) > 1:
        # The strongest of each group of bins, so that no line is lost.
        starts = np.arange(0, len(bins), group)
        values = np.fmax.reduceat(values, starts, axis=-1)
        bins = np.add.reduceat(bins, starts) / np.diff(starts, append=len(bins))
    spectra = _halved(values) if axis else values.copy()
    return {"spectra": spectra, "bins": bins.copy(), **lines}


def _halved(power: Floats) -> NDArray[np.uint16]:
    """The upper half of each float, which is within 0.04 dB of it."""
    return (power.view(np.uint32) >> 16).astype(np.uint16)


def whole_power(halves: NDArray[np.uint16]) -> Floats:
    """From the `spectra` of a dwell that has a Doppler axis."""
    return (halves.astype(np.uint32) << 16).view(np.float32)


class DwellCache:
    """The oldest dwells make room, and the latest of each sector go last. One always stays."""

    def __init__(self, max_bytes: int, max_dwells: int) -> None:
        self._max_bytes, self._max_dwells = max_bytes, max_dwells
        self._dwells: dict[str, KeptDwell] = {}  # oldest first
        self._lock = Lock()

    def get(self, summary_id: str) -> KeptDwell | None:
        return self._dwells.get(summary_id)

    def ids(self) -> list[str]:
        with self._lock:
            return list(self._dwells)

    def put(self, kept: KeptDwell) -> None:
        with self._lock:
            self._dwells.pop(kept.note.id, None)
            self._dwells[kept.note.id] = kept
            while len(self._dwells) > 1 and self._is_overfull():
                latest = {(k.note.site, k.note.sector): key for key, k in self._dwells.items()}
                spared = set(latest.values())
                del self._dwells[min(self._dwells, key=spared.__contains__)]

    def _is_overfull(self) -> bool:
        held_bytes = sum(kept.nbytes for kept in self._dwells.values())
        return len(self._dwells) > self._max_dwells or held_bytes > self._max_bytes
