"""An ionosphere around one radar, at any time: a background, travelling waves and sporadic E."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import Plane, Points, turn
from coastlock.simulation.fields import GroundField
from coastlock.simulation.traced.haselgrove import Medium
from coastlock.simulation.traced.profiles import Background

_TIDE_S = 12 * 3600.0


@dataclass(frozen=True)
class Wave:
    """A plane wave that lifts the F region and changes its density. A long one is a tilt."""

    lift_km: float
    length_km: float
    bearing_deg: float  # of its travel
    speed_mps: float
    phase_rad: float = 0.0  # over the receiver, at the ionosphere's epoch
    density_share: float = 0.0
    vertical_length_km: float = np.inf  # a gravity wave's fronts lean forwards

    def at(self, seconds: float) -> list[float]:
        """Its row of `Medium.waves`."""
        vector = 2 * np.pi / self.length_km * turn(self.bearing_deg)
        radians_s = abs(vector) * self.speed_mps / 1e3
        wave_vector = vector.real, vector.imag, -2 * np.pi / self.vertical_length_km
        phase_rad = (self.phase_rad - radians_s * seconds) % (2 * np.pi)
        return [self.lift_km, self.density_share, *wave_vector, radians_s, phase_rad]


@dataclass(frozen=True)
class SporadicE:
    """A thin, level sheet, whose patches drift with the wind and turn back part of the power."""

    height_km: float  # at the ionosphere's epoch
    critical_mhz: float  # the median over the patches
    patches: GroundField  # of the critical frequency's logarithm
    patchiness: float = 0.3  # that logarithm's standard deviation
    wind_mps: complex = 0j  # north + i east
    tide_km: float = 0.0  # the sheet rises and sinks by this much, twice a day

    def motion(self, seconds: float) -> tuple[float, float]:
        """Its height in km, and its rise in km/s."""
        rate = 2 * np.pi / _TIDE_S
        lift_km = self.tide_km * np.exp(1j * rate * seconds)
        return self.height_km + lift_km.imag, rate * lift_km.real

    def incidence_cosine(self, elevation_deg: Doubles) -> Doubles:
        """Of a straight ray that leaves or meets the ground at this angle."""
        sine = R * np.cos(np.radians(elevation_deg)) / (R + self.height_km)
        return np.asarray(np.sqrt(1 - sine**2))

    def reflected_share(
        self,
        end: Points,
        towards: Points,
        elevation_deg: Doubles,
        carrier_hz: float,
        seconds: float,
    ) -> Doubles:
        """Of a ray that has its `end` on the ground. It is a half at the secant law's limit."""
        cosine = self.incidence_cosine(elevation_deg)
        reach_km = R * (np.arcsin(cosine) - np.radians(elevation_deg))
        crossing = end + reach_km * np.exp(1j * np.angle(towards - end))
        patch = self.patches.at(crossing - self.wind_mps * seconds / 1e3)
        critical_hz = 1e6 * self.critical_mhz * np.exp(self.patchiness * patch)
        return np.asarray(1 / (1 + (carrier_hz * cosine / critical_hz) ** 2))


@dataclass(frozen=True)
class Ionosphere:
    """Times carry their zone."""

    site: tuple[float, float]  # the receiver's latitude and longitude
    epoch: datetime
    background: Background
    waves: tuple[Wave, ...] = ()
    sporadic: SporadicE | None = None

    @property
    def plane(self) -> Plane:
        """Points are north + i east of the receiver."""
        return Plane(*self.site)

    def seconds(self, time: datetime) -> float:
        return (time - self.epoch).total_seconds()

    def medium(self, time: datetime, carrier_hz: float) -> Medium:
        """What the tracer needs, without the sporadic E."""
        plasma = self.background.plasma(self.plane, time) * (1e6 / carrier_hz) ** 2
        waves = np.array([wave.at(self.seconds(time)) for wave in self.waves], float)
        return Medium(np.ascontiguousarray(plasma), waves.reshape(-1, 7), 0.0, 0.0)
