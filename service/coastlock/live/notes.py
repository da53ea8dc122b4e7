"""The few numbers that are remembered of every live dwell."""

import time
from secrets import token_hex
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field

from coastlock.dwell.types import Dwell, RadarGeometry
from coastlock.pipeline import Result


def without_cells(fields: dict[str, Any]) -> dict[str, Any]:
    """An answer's fields, less those that hold a value for each cell."""
    return {
        name: without_cells(value) if isinstance(value, dict) else value
        for name, value in fields.items()
        if not isinstance(value, np.ndarray)
    }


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
        middle = tuple(size // 2 for size in dwell.grid)
        return cls(lat=geometry.lat[middle], lon=geometry.lon[middle], is_receiver=False)


class Note(BaseModel, frozen=True):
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
            fix=result.fix and without_cells(result.fix.fields()),
        )
