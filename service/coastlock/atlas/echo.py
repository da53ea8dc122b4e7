"""A dwell's echo against range. Even over open sea, it shows where the rays are focused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coastlock.atlas.entry import LogEntry, unpacked
from coastlock.atlas.observations import Reflections
from coastlock.dwell.types import Doubles

_SAME_FADING_S = 600.0
# What changes the power besides focusing, in dB: its slope over 1,000 km, textures with their
# scales in km, and what each band has alone.
_SLOPE_DB, _TEXTURES, _OWN_DB = 9.8, ((6.1, 220.0), (0.99, 180.0)), 0.56
_RISE_KM = 90.0


@dataclass(frozen=True, eq=False)
class Echo:
    """Of one sector on one carrier."""

    bands: Reflections  # those that are lit, from near to far, in the middle beam
    power_db: Doubles  # [band], less the usual slope
    carrier_hz: float
    has_edge: bool  # whether the skip edge lies within the dwell, and so at the first band
    has_fix: bool

    @classmethod
    def of(cls, entry: LogEntry) -> Self | None:
        """None where the entry holds none."""
        if not (stored := unpacked(entry.detail).get("echo")):
            return None
        range_km, power_db = np.array([stored["range_km"], stored["power_db"]], float)
        carrier_hz, steer_deg = unpacked(entry.summary)["carrier_hz"], entry.radar().azimuth_deg
        bands = Reflections.of("F", entry.time_s, carrier_hz, range_km, steer_deg.mean())
        return cls(bands, power_db, carrier_hz, stored["has_edge"], entry.has_fix)

    @property
    def time_s(self) -> float:
        return float(self.bands.time_s[0])

    def averaged_with(self, others: Sequence[Self]) -> Self:
        """Fading differs from one visit to the next, and focusing does not."""
        powers_db = [
            np.interp(self.bands.range_km, each.bands.range_km, each.power_db)
            for each in (self, *others)
            if each.carrier_hz == self.carrier_hz
            and abs(each.time_s - self.time_s) < _SAME_FADING_S
        ]
        return replace(self, power_db=np.mean(powers_db, axis=0))

    def whitener(self) -> Doubles:
        """Of what the power shows besides focusing."""
        km = self.bands.range_km - self.bands.range_km.mean()
        covariance = 400 + _SLOPE_DB**2 * np.outer(km, km) / 1e6 + _OWN_DB**2 * np.eye(len(km))
        for size_db, scale_km in _TEXTURES:
            covariance += size_db**2 * np.exp(-(((km - km[:, None]) / scale_km) ** 2) / 2)
        return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)))

    def sharpest_rise(self) -> tuple[float, int]:
        """In dB, and the band in which it is."""
        km = self.bands.range_km
        before, after = (np.interp(km + _RISE_KM * n, km, self.power_db) for n in (-2 / 3, 1 / 3))
        return float((after - before).max()), int((after - before).argmax())
