"""What fixes and soundings say about the ionosphere, as values at a few reflection points."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from coastlock.atlas.entry import MODE_NAMES
from coastlock.dwell.types import Doubles, Labels, RadarGeometry
from coastlock.earth.plane import Points
from coastlock.propagation.paths import MODES
from coastlock.registration.departures import coning_push_km
from coastlock.registration.solution import CHART_ERROR_KM, Solution

USUAL_STEEPNESS_KM = 200.0

_CURVATURE = 0.11  # fitted; it stands for P / 4R in the cosine of incidence, 2h / P + P / 4R
_USUAL_HEIGHT_KM, _HINT_SIGMA_KM, _UNSEEN_KM = 300.0, 90.0, 1e3
_MOST_DOUBT_KM = 8.0
_LONGER_LEG_KM2 = 1e5  # over the group range: how much longer a mixed path's F leg is
# The push is the doing of the receiver's leg. Each of two hops adds to it, over a longer way.
_PUSH_GAINS = {"EF": 0.0, "FE": 1.0, "2F": 4.0}


def vertical_frequency_mhz(carrier_hz: ArrayLike, hop_km: Doubles) -> Doubles:
    """f cos(incidence), at a usual height. By Martyn's theorem, it decides where a ray turns."""
    return np.asarray(np.multiply(carrier_hz, 2 * _USUAL_HEIGHT_KM / hop_km + _CURVATURE) / 1e6)


def hop_km_at(frequency: ArrayLike, carrier_hz: float) -> Doubles:
    """On this carrier, the hop of the rays that have this `Reflections.frequency`."""
    cosine = np.exp(frequency) * 1e6 / carrier_hz
    return np.asarray(2 * _USUAL_HEIGHT_KM / np.maximum(cosine - _CURVATURE, 0.05))


@dataclass(frozen=True)
class Reflections:
    """Where, when and how rays turn; each [point]."""

    time_s: Doubles
    place_km: Points  # on the ground, from the receiver: along boresight + i to its right
    range_km: Doubles  # the group range of the path
    hop_km: Doubles  # that of one hop
    frequency: Doubles  # the logarithm of the equivalent vertical frequency in MHz
    push_gain: Doubles
    mode: Doubles  # an index into MODE_NAMES

    @classmethod
    def of(
        cls, mode: str, time_s: float, carrier_hz: ArrayLike, range_km: Doubles, steer_deg: Doubles
    ) -> "Reflections":
        """Of one mode's paths, to radar coordinates."""
        way = MODES[mode]
        hop_km = range_km / way.hops + (way.out_by_e or way.back_by_e) * _LONGER_LEG_KM2 / range_km
        place_km = np.asarray(0.46 * range_km * np.exp(1j * np.radians(steer_deg)), complex)
        each = np.ones_like(range_km)
        return Reflections(
            time_s * each,
            place_km,
            range_km,
            hop_km,
            np.log(vertical_frequency_mhz(carrier_hz, hop_km)),
            _PUSH_GAINS.get(mode, 1.0) * each,
            MODE_NAMES.index(mode) * each,
        )

    def coning_km(self) -> Doubles:
        """The push of a ray one degree steeper than its mirror's."""
        steer_deg = np.degrees(np.angle(self.place_km))
        height_km = np.full(len(self), _USUAL_HEIGHT_KM)
        return np.asarray((self.push_gain > 0) * coning_push_km(self.hop_km, steer_deg, height_km))

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(*(values[chosen] for values in vars(self).values()))


@dataclass(frozen=True)
class Observations(Reflections):
    """Pairs are the equivalent height and the sideways push."""

    values_km: Doubles  # [point, 2]
    root_km: Doubles  # [point, 2, 2]: the lower triangular root of the errors' covariance
    steepness_km: Doubles  # of the height, against `frequency`; negative above a lower layer
    unrest_km: Doubles  # [point, 3]: the signs of waves in its whole fix
    mean_push_km: Doubles  # over its whole fix
    reach: Doubles  # 1 + the index of the mode that was strongest there; 0 for a sounding
    source: Doubles  # the same for the points of one fix or sounding
    sector: Doubles  # the same where errors may persist: for one sector, or one ionosonde
    bias_rates: Doubles  # [point, 2, 2]: of each value, for 1° of boresight and 1 km of delay

    @classmethod
    def of_solution(
        cls, solution: Solution, reach: Labels, time_s: float, carrier_hz: float, points: int
    ) -> "Observations":
        """At up to so many points. No two share a range, so together they show fine detail."""
        radar = solution.radar
        (near_km, far_km), (left_deg, right_deg) = (
            axis[[0, -1]] for axis in (radar.range_km, radar.azimuth_deg)
        )
        length_km, width_km = far_km - near_km, np.radians(right_deg - left_deg) * far_km
        points = max(1, min(points, round((1 + length_km / 60) * (1 + width_km / 200))))
        beams = int(np.clip(round(np.sqrt(0.8 * points * width_km / (length_km + 1))), 1, points))
        beams = max(beams, min(points, 2) if width_km > 50 else 1)
        order = np.arange(points)
        range_km = near_km + length_km * (order + 0.5 * (points < 12)) / (points - (points >= 12))
        across = (order % beams + 0.25) / (beams - 0.5)
        steer_deg = left_deg + (right_deg - left_deg) * across
        row = np.abs(radar.range_km - range_km[:, None]).argmin(axis=1)
        beam = np.abs(radar.azimuth_deg - steer_deg[:, None]).argmin(axis=1)
        reach = np.broadcast_to(reach, (len(radar.range_km), len(radar.azimuth_deg)))[row, beam]
        kept = (reach > 0) & solution.has_path(range_km, steer_deg)
        range_km, steer_deg = range_km[kept], steer_deg[kept]

        here, nearer, farther = (
            Reflections.of(solution.mode, time_s, carrier_hz, range_km + km, steer_deg)
            for km in (0, -25, 25)
        )
        rise_km = np.subtract(
            *(solution.reflection(range_km + km, steer_deg)[0] for km in (-25, 25))
        )
        inside = ((range_km + 25).clip(max=far_km) - (range_km - 25).clip(near_km)).clip(10) / 50
        height, push, both = solution.covariances(range_km, steer_deg)
        covariance = np.array([[height, both], [both, push]]).T + CHART_ERROR_KM**2 * np.eye(2)
        values_km = np.stack(solution.reflection(range_km, steer_deg), axis=-1)
        each = np.ones_like(range_km)
        return cls(
            **vars(here),
            values_km=values_km,
            root_km=np.linalg.cholesky(covariance),
            steepness_km=rise_km / inside / (nearer.frequency - farther.frequency),
            unrest_km=np.outer(each, _unrest_km(solution)),
            mean_push_km=solution.reflection(radar.range_km[:, None], radar.azimuth_deg)[1].mean()
            * each,
            reach=reach[kept] * each,
            source=each,
            sector=each,
            bias_rates=_bias_rates(solution, range_km, steer_deg, values_km),
        )

    @classmethod
    def of_heights(
        cls, points: Reflections, height_km: Doubles, sigma_km: Doubles, steepness_km: Doubles
    ) -> "Observations":
        """From a source other than the radar, which shows no push and none of its errors."""
        zeros, root_km = np.zeros(len(points)), np.zeros((len(points), 2, 2))
        root_km[:, 0, 0], root_km[:, 1, 1] = sigma_km, _UNSEEN_KM
        return cls(
            **vars(points),
            values_km=np.stack([height_km, zeros], axis=-1),
            root_km=root_km,
            steepness_km=steepness_km,
            unrest_km=np.zeros((len(points), 3)),
            mean_push_km=zeros,
            reach=zeros,
            source=zeros,
            sector=zeros,
            bias_rates=0 * root_km,
        )

    @classmethod
    def of_hint(cls, radar: RadarGeometry, time_s: float, carrier_hz: float) -> "Observations":
        """The operator's own height, in the middle of a dwell."""
        middle = (axis.mean(keepdims=True) for axis in (radar.range_km, radar.azimuth_deg))
        sigma_km = max(_HINT_SIGMA_KM, radar.virtual_height_sigma_km or 0)
        values = np.array([[radar.nominal_height_km], [sigma_km], [USUAL_STEEPNESS_KM]])
        return cls.of_heights(Reflections.of("F", time_s, carrier_hz, *middle), *values)

    @classmethod
    def none(cls) -> "Observations":
        """Of no points."""
        empty = np.zeros(0)
        return cls.of_heights(Reflections.of("F", 0, 1, empty, empty), empty, empty, empty)

    @classmethod
    def joined(cls, parts: Sequence["Observations"]) -> "Observations":
        """The points of one or more, in order."""
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def _unrest_km(solution: Solution) -> Doubles:
    """The push's spread about a plane, that plane's own spread, and the push's usual error."""
    range_km, steer_deg = np.meshgrid(solution.radar.range_km, solution.radar.azimuth_deg)
    push_km = solution.reflection(range_km, steer_deg)[1].ravel()
    place_km = (range_km * np.exp(1j * np.radians(steer_deg))).ravel()
    terms = np.column_stack([np.ones(len(place_km)), place_km.real, place_km.imag])
    plane_km = terms @ np.linalg.lstsq(terms, push_km)[0]
    doubt_km = np.sqrt(np.median(solution.covariances(range_km, steer_deg)[1]))
    return np.array([np.std(push_km - plane_km), np.std(plane_km), min(doubt_km, _MOST_DOUBT_KM)])


def _bias_rates(
    solution: Solution, range_km: Doubles, steer_deg: Doubles, values_km: Doubles
) -> Doubles:
    """What a fix must add to the height and push, to reach the same ground despite each error."""
    height_km, push_km = values_km.T
    here = solution.land(range_km, steer_deg, height_km, push_km)
    moves = np.array(
        [
            solution.land(range_km, steer_deg, height_km + 1, push_km) - here,
            solution.land(range_km, steer_deg, height_km, push_km + 1) - here,
            here * 1j * np.radians(1),
            solution.land(range_km + 1, steer_deg, height_km, push_km) - here,
        ]
    )
    rates = np.array([moves.real, moves.imag]).transpose(2, 0, 1)
    return np.asarray(-np.linalg.pinv(rates[..., :2]) @ rates[..., 2:])
