"""An ionosonde's reading, and the oblique paths that follow from it."""

import hashlib
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from coastlock.atlas.entry import SOUNDING, LogEntry, first_id, packed, seconds_of
from coastlock.atlas.observations import Observations, Reflections
from coastlock.dwell.times import instant_of
from coastlock.dwell.types import Doubles
from coastlock.earth.plane import Plane
from coastlock.errors import InputError
from coastlock.propagation.stratified import Fan

_HEIGHTS_KM = np.arange(60.0, 700, 2)
_RANGES_KM = np.arange(500.0, 3600, 20)
_CARRIERS = {"F": (1.2, 1.55, 1.9, 2.3, 2.7), "E": (2.0, 3.5)}  # over the critical frequency
_BEYOND_SKIP_KM = 60, 250, 600, 1100
_UNMODELLED_KM = {"F": 4.0, "E": 2.0}  # the magnetic field, and the tilt over the ionosonde
_UNKNOWN_SHAPE_KM = 12.0, 6.0  # of scaled values: without the layer's thickness, and with it

Megahertz = Annotated[float, Field(ge=0, le=30)]
Height = Annotated[float, Field(ge=0, le=30_000)]


class Sounding(BaseModel):
    """A place, a time, and either a profile or scaled values. Letter case does not matter."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=360)
    time: datetime = Field(description="With no zone, it is UTC.")
    station: str | None = Field(None, max_length=100)
    height_km: list[Height] | None = Field(None, max_length=5000, description="True heights.")
    plasma_mhz: list[Megahertz | None] | None = Field(None, max_length=5000)
    fof2_mhz: float | None = Field(None, ge=0.5, le=30)
    hmf2_km: float | None = Field(None, ge=150, le=600)
    m3000f2: float | None = Field(None, ge=1.9, le=4.5, description="Gives a missing `hmf2_km`.")
    yf2_km: float | None = Field(None, ge=10, le=400, description="The parabola's half thickness.")
    b0_km: float | None = Field(None, ge=10, le=400, description="The IRI's thickness.")
    b1: float | None = Field(None, ge=0.5, le=10, description="The IRI's shape.")
    fof1_mhz: float | None = Field(None, ge=0.5, le=12)
    hmf1_km: float | None = Field(None, ge=120, le=350)
    foe_mhz: float | None = Field(None, ge=0.1, le=8)
    hme_km: float | None = Field(None, ge=80, le=150)
    height_sigma_km: float = Field(10, gt=0, le=200, description="The error of the heights.")
    frequency_sigma_mhz: float = Field(0.1, gt=0, le=5, description="That of the frequencies.")

    @model_validator(mode="before")
    @classmethod
    def _lower(cls, given: object) -> object:
        return {str(k).lower(): v for k, v in given.items()} if isinstance(given, dict) else given

    @field_validator("time", mode="before")
    @classmethod
    def _instant(cls, time: object) -> datetime:
        """As a dwell's is read. Pydantic would take 20250314 for a count of seconds from 1970."""
        try:
            return instant_of(time.isoformat() if isinstance(time, datetime) else str(time))
        except InputError:
            raise ValueError("expected ISO 8601 text, such as 2025-03-14T09:30:00Z") from None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.height_km is None and self.plasma_mhz is None:
            if not (self.fof2_mhz and (self.hmf2_km or self.m3000f2)):
                raise ValueError(
                    "expected `height_km` and `plasma_mhz`, "
                    "or `fof2_mhz` with `hmf2_km` or `m3000f2`"
                )
            return self
        if len(self.height_km or ()) != len(self.plasma_mhz or ()):
            raise ValueError("expected `height_km` and `plasma_mhz` of equal length")
        plasma_mhz = self.profile()
        if plasma_mhz.max() < 0.5 or not 80 < _HEIGHTS_KM[plasma_mhz.argmax()] < 600:
            raise ValueError("expected a profile that peaks above 0.5 MHz, between 80 and 600 km")
        return self

    def entry(self, arrival_s: float) -> LogEntry:
        """For the fix log, where its place stands for its sector."""
        summary, time_s = packed(self.model_dump(exclude_none=True)), seconds_of(self.time)
        digest = hashlib.sha256(summary).hexdigest()[:16]
        head = SOUNDING, "", f"{self.lat} {self.lon}", SOUNDING, digest
        return LogEntry(first_id(arrival_s) + digest[:10], time_s, *head, summary, packed({}))

    def profile(self) -> Doubles:
        """Plasma frequency in MHz, every 2 km from 60 km."""
        if self.height_km is None:
            return self._layers()
        height_km, plasma_mhz = np.array([self.height_km, self.plasma_mhz], float)
        known = np.flatnonzero(np.isfinite(plasma_mhz))
        known = known[np.argsort(height_km[known])]
        if len(known) < 3:
            return 0 * _HEIGHTS_KM
        below = np.exp((_HEIGHTS_KM - height_km[known[0]]).clip(-200, 0) / 5)
        square = np.interp(_HEIGHTS_KM, height_km[known], plasma_mhz[known] ** 2, right=0)
        return np.asarray(np.sqrt(below * square))

    def observations(self, plane: Plane, leg: str) -> Observations:
        """The equivalent heights of a few paths that would turn over the ionosonde."""
        plasma_mhz, found = self.profile(), []
        critical_mhz = plasma_mhz[(125 if leg == "E" else np.inf) > _HEIGHTS_KM].max()
        for factor in _CARRIERS.get(leg, ()) if critical_mhz > 0.5 else ():
            carrier_hz = 1e6 * factor * critical_mhz
            height_km, _ = Fan.trace(_HEIGHTS_KM, plasma_mhz, carrier_hz).echo(_RANGES_KM, leg)
            frequency = Reflections.of(leg, 0, carrier_hz, _RANGES_KM, 0 * _RANGES_KM).frequency
            steep_km = np.abs(np.gradient(height_km, frequency))
            if len(reached := np.flatnonzero(np.isfinite(steep_km + height_km))):
                wanted = reached[0] + np.array(_BEYOND_SKIP_KM) // 20
                for at in np.intersect1d(wanted, reached):
                    found.append((carrier_hz, _RANGES_KM[at], height_km[at], steep_km[at]))
        carriers_hz, range_km, height_km, steep_km = np.reshape(found, (-1, 4)).T
        shape_km = 0 if self.height_km else _UNKNOWN_SHAPE_KM[bool(self.yf2_km or self.b0_km)]
        own_km = np.linalg.norm([self.height_sigma_km, shape_km, _UNMODELLED_KM.get(leg, 0)])
        sigma_km = np.hypot(own_km, steep_km * self.frequency_sigma_mhz / max(critical_mhz, 0.5))
        points = Reflections.of(leg, seconds_of(self.time), carriers_hz, range_km, 0 * range_km)
        place_km = np.full(len(found), plane.from_lat_lon(self.lat, self.lon))
        return Observations.of_heights(
            replace(points, place_km=place_km), height_km, sigma_km, steep_km
        )

    def _layers(self) -> Doubles:
        """The IRI's F2 bottom side, or a parabola; parabolas for F1 and E; and a valley between."""
        assert self.fof2_mhz is not None
        peak_km = self.hmf2_km or 1490 / (self.m3000f2 or 3) - 176  # Shimazaki's formula

        def parabola(critical_mhz: float, top_km: float, half_km: float) -> Doubles:
            below = (top_km - _HEIGHTS_KM).clip(0) / half_km
            return np.asarray(critical_mhz**2 * (1 - below**2).clip(0))

        depth = (peak_km - _HEIGHTS_KM).clip(0) / (self.b0_km or 90)
        square = self.fof2_mhz**2 * np.exp(-(depth ** (self.b1 or 2))) / np.cosh(depth)
        if self.yf2_km and not self.b0_km:
            square = parabola(self.fof2_mhz, peak_km, self.yf2_km)
        if self.fof1_mhz:
            square = np.maximum(square, parabola(self.fof1_mhz, self.hmf1_km or 185, 70))
        e_km = self.hme_km or 110
        square *= ((_HEIGHTS_KM - e_km) / 20).clip(0, 1)
        square = np.maximum(square, parabola(self.foe_mhz or 0, e_km, 20))
        return np.asarray(np.sqrt(square * (peak_km + 2 >= _HEIGHTS_KM)))
