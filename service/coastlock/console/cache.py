"""What is kept of a live dwell: a summary and, within a fixed amount of memory, its cells."""

import math
import time
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from secrets import token_hex
from threading import Lock
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from coastlock.dwell.types import Dwell, Positions, RadarGeometry
from coastlock.earth.plane import Plane
from coastlock.pipeline import Result
from coastlock.results.schema import without_cells
from coastlock.settings import MIB

_KEPT_BRAGG = 3.0  # on each side of the land line
_SPECTRA_BYTES = 16 * MIB

Arrays = dict[str, NDArray[Any]]


class Place(BaseModel, frozen=True):
    """The receiver; or, for a dwell that came with `lat` and `lon`, its middle cell."""

    lat: float
    lon: float
    is_receiver: bool

    @classmethod
    def of(cls, dwell: Dwell) -> Self | None:
        if (geometry := dwell.geometry) is None:
            return None
        if isinstance(geometry, RadarGeometry):
            return cls(lat=geometry.site_lat, lon=geometry.site_lon, is_receiver=True)
        middle = Plane.amid(geometry.lat, geometry.lon)
        return cls(lat=middle.lat, lon=middle.lon, is_receiver=False)


class DwellSummary(BaseModel, frozen=True):
    id: str = Field(default_factory=lambda: token_hex(8))
    at_s: float = Field(default_factory=time.time, description="When it was answered; Unix time.")
    dwell_id: str | None
    time: str | None
    model_version: str
    work_ms: float = Field(description="The sum of its stages.")
    warnings: list[str]
    place: Place | None
    fix: dict[str, Any] | None = Field(description="`registration` without its per-cell fields.")
    site: str | None = Field(None, description="The site under which a live fix is filed.")

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(
            dwell_id=result.dwell.dwell_id,
            time=result.dwell.time,
            model_version=result.model_version,
            work_ms=round(1e3 * sum(result.stage_seconds.values()), 1),
            warnings=result.map.warnings,
            place=Place.of(result.dwell),
            fix=result.fix and without_cells(result.fix.fields),
        )


@dataclass(frozen=True)
class KeptDwell:
    """It shares no memory with the request, whose body is many times its size.

    `arrays` has the map's `classes`, `domains`, `labels`, `probabilities` and `domain_weights`,
    and `spectra` over `bins`. Where they apply, it has `bragg_hz` and `shift_hz`, and
    [lat or lon, ...] of `nominal`, `corrected` and `anchor`, with `error95_km`.
    """

    note: DwellSummary
    arrays: Arrays = field(default_factory=dict)
    geometry: RadarGeometry | Positions | None = None  # of a dwell that was not registered

    @classmethod
    def of(cls, result: Result) -> Self:
        names = "classes", "domains", "labels", "probabilities", "domain_weights"
        arrays = {name: np.asarray(getattr(result.map, name)) for name in names} | _spectra(result)
        if (fix := result.fix) is None:
            return cls(DwellSummary.of(result), arrays, deepcopy(result.dwell.geometry))
        arrays["nominal"] = np.array([fix.nominal.lat, fix.nominal.lon])
        if found := fix.corrected:
            arrays["corrected"] = np.array([found.lat, found.lon])
            arrays["anchor"] = np.array(fix.coast)
            arrays["error95_km"] = fix.fields["error95_km"]
        return cls(DwellSummary.of(result), arrays)

    @cached_property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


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
    return {"spectra": values.copy(), "bins": bins.copy(), **lines}


class DwellCache:
    """The oldest dwells make room, and the latest of each site go last. One always stays."""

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
                latest = {other.note.site: key for key, other in self._dwells.items()}
                spared = set(latest.values())
                del self._dwells[min(self._dwells, key=spared.__contains__)]

    def _is_overfull(self) -> bool:
        held_bytes = sum(kept.nbytes for kept in self._dwells.values())
        return len(self._dwells) > self._max_dwells or held_bytes > self._max_bytes
