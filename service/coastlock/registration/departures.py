"""How gradients and waves move a dwell's cells from where a level ionosphere would put them.

The sizes are the most likely ones for the true fields of traced dwells.
"""

from dataclasses import dataclass

import numpy as np

from coastlock.dwell.times import instant_of
from coastlock.dwell.types import Doubles, Dwell
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.registration.cells import RadarCells
from coastlock.registration.channel import Channel
from coastlock.registration.climatology import f2_peak
from coastlock.registration.field import Field


@dataclass(frozen=True)
class Structure:
    """A Gaussian field of one scale: the standard deviations of `along` and `across`, in km.

    A tilt pushes echoes towards the side where the layer is higher. So `across` is the sideways
    slope of a field that has this `coupling` with `along`.
    """

    along_km: float
    across_km: float
    coupling: float
    down_scale_km: float
    across_scale_km: float


_GRADIENTS = Structure(15, 8, 0.6, 1300, 1400)
_LARGE_WAVES = Structure(1.1, 2.1, 0.35, 320, 335)
_MEDIUM_WAVES = Structure(0.16, 0.77, 0.9, 290, 195), Structure(0.1, 0.2, 0, 120, 100)
# Strengths of gradients and of large and medium waves, their odds, and the shift's usual ripple in
# Hz at 10 MHz.
_ACTIVITY = (
    (0.4, 0.42, 0.25, 0.35, 0.012),
    (1, 1, 1, 0.32, 0.03),
    (0.5, 1, 4.8, 0.2, 0.065),
    (1.4, 3.4, 8.5, 0.13, 0.12),
)
_STEADY_PUSH_KM = np.array([0, 12, 16, 16])  # in each; a tilt wider than the dwell, or a boresight
_RIPPLE_SPREAD = 0.85  # of its logarithm
_LEVEL_KM = 12.0  # by which a whole curve may lie higher or lower
# Of `along` and `across`: the powers of the equivalent height and of the range by which they grow.
_GAIN_POWERS, _GAIN_AT_KM, _GAIN_LIMITS = ((3.5, 0.8), (2.3, 0.6)), (300.0, 1800.0), (0.55, 3.0)
# Means and standard deviations.
_STEEPER_DEG = 0.3, 0.3  # a real ray's elevation, less its mirror's
_CLIMATOLOGY_SHARE = 0.62, 0.57  # of the usual gradients, that a given day has
_UNDATED = 0.8  # the strength of gradients that stands in for climatology
_OWN_SHARE = 0.2  # by which the usual gradients of `along` and of `across` each stray alone


def covariance_of(field: Field, *structures: Structure) -> Doubles:
    """Of the field's coefficients."""
    covariance, split = np.zeros((field.size, field.size)), len(field.curve_km)
    for s in structures:
        x = (field.down_km[:, None] - field.down_km) / s.down_scale_km
        y = (field.across_km[:, None] - field.across_km) / s.across_scale_km
        both = s.coupling * s.along_km * s.across_km * y
        pairs = np.array([[s.along_km**2 + 0 * y, both], [-both, s.across_km**2 * (1 - y**2)]])
        blocks = np.einsum("ik,fgjl->fijgkl", np.exp(-(x**2) / 2), pairs * np.exp(-(y**2) / 2))
        covariance[split:, split:] += blocks.reshape(field.size - split, -1)
    return covariance


def departures(
    dwell: Dwell, channel: Channel | None, cells: RadarCells, field: Field, curve_km: Doubles
) -> tuple[Doubles, list[tuple[float, Doubles]]]:
    """The mean coefficients, and the log odds and covariance of each activity.

    `curve_km` is the expected height at the curve's nodes.
    """
    height_km, slope = (
        np.interp(field.down_km, field.curve_km, values)[:, None]
        for values in (curve_km, np.gradient(curve_km, field.curve_km))
    )
    range_km = np.broadcast_to(field.down_km[:, None], (len(height_km), len(field.across_km)))
    steer_deg = np.degrees(field.across_km / cells.axes_km[0].mean())
    coning_km = coning_push_km(range_km / cells.hops, steer_deg, height_km)
    mean = field.of(0, 0, _STEEPER_DEG[0] * coning_km)
    patterns = [field.of(_LEVEL_KM, 0, 0), field.of(0, 0, _STEEPER_DEG[1] * coning_km)]
    gradients, large, medium, odds, ripple_hz = np.array(_ACTIVITY).T

    if dwell.time and cells.hops == 1:
        turning = cells.path.land(range_km, steer_deg, height_km) / 2
        peak = f2_peak(instant_of(dwell.time), *cells.plane.to_lat_lon(turning))
        along, across = _by_gradients(peak, turning, height_km, -slope * range_km, coning_km)
        mean += _CLIMATOLOGY_SHARE[0] * field.of(0, along, across)
        patterns += [
            _CLIMATOLOGY_SHARE[1] * field.of(0, along, across),
            _OWN_SHARE * field.of(0, along, 0),
            _OWN_SHARE * field.of(0, 0, across),
        ]
    else:
        gradients = np.hypot(gradients, _UNDATED)

    if channel and dwell.axis:  # the shift tells a disturbed hour by its ripples
        slope_hz, waves_hz = (hz * 1e7 / dwell.axis.carrier_hz for hz in channel.shift_waves())
        seen_hz = np.sqrt(np.square(waves_hz[channel.usable]).mean()) + 1e-3
        odds = odds * (np.exp(-((np.log(seen_hz / ripple_hz) / _RIPPLE_SPREAD) ** 2) / 2) + 0.05)
        patterns += _by_shift(field, *field.smoothed(np.array([slope_hz, waves_hz])))

    # A ray that turns high has spent long in the layer, so the same disturbance bends it more.
    high, far = height_km / _GAIN_AT_KM[0], range_km / cells.hops / _GAIN_AT_KM[1]
    gain = field.of(0, *((high**a * far**b).clip(*_GAIN_LIMITS) for a, b in _GAIN_POWERS))
    kinds = np.outer(gain, gain) * [
        covariance_of(field, *kind) for kind in ([_GRADIENTS], [_LARGE_WAVES], _MEDIUM_WAVES)
    ]
    covariances = np.tensordot(np.square([gradients, large, medium]).T, kinds, 1)
    covariances += np.transpose(patterns) @ np.array(patterns)
    push = field.of(0, 0, 1)
    covariances += _STEADY_PUSH_KM[:, None, None] ** 2 * np.outer(push, push)
    return mean, list(zip(np.log(odds / odds.sum()), covariances, strict=True))


def coning_push_km(hop_km: Doubles, steer_deg: Doubles, height_km: Doubles) -> Doubles:
    """The push of a ray one degree steeper than its mirror's, which lies farther round its cone."""
    sine = (((R + height_km) ** 2 - R**2 - (hop_km / 2) ** 2) / (R * hop_km)).clip(0, 0.9)
    azimuth = np.arcsin((np.sin(np.radians(steer_deg)) / np.sqrt(1 - sine**2)).clip(-0.95, 0.95))
    return np.asarray(np.radians(np.tan(azimuth) * sine * hop_km))


def _by_gradients(
    peak: Doubles, turning: np.ndarray, height_km: Doubles, rise_km: Doubles, coning_km: Doubles
) -> tuple[Doubles, Doubles]:
    """`along` and `across` at the nodes, from the F2 `peak` where their rays turn.

    A denser layer turns rays lower, the more so where the curve rises towards the skip distance;
    `rise_km` is that slope against the logarithm of range. It also pushes them away from itself.
    """
    lift_km, denser = peak - peak.mean(axis=(1, 2), keepdims=True)
    outwards, clockwise = (
        1000 * np.gradient(peak, axis=1 + axis) / np.abs(np.gradient(turning, axis=axis)).clip(1)
        for axis in (0, 1)
    )
    along = 1.28 * lift_km - (93 + 0.35 * rise_km.clip(0, 500)) * denser
    steeper_deg = 0.05 * outwards[0] - 5.5 * outwards[1]
    push_km = (0.45 * clockwise[0] - 59 * clockwise[1]) * height_km / _GAIN_AT_KM[0]
    return along, push_km + steeper_deg * coning_km


def _by_shift(field: Field, slope_hz: Doubles, waves_hz: Doubles) -> list[Doubles]:
    """The shift is the rate of the phase path, and the push is that path's sideways slope.

    So under a travelling wave the fields are multiples of the shift and of its integral along
    range. The coast finds the multiples, whose spreads here are in km per Hz at 10 MHz.
    """
    patterns = []
    for hz, push, height, integral in ((waves_hz, 38, 10, 9), (slope_hz, 16, 4, 4)):
        summed = (hz.cumsum(axis=0) - hz / 2) * (field.down_km[1] - field.down_km[0]) / 1000
        patterns += [
            field.of(0, 0, push * hz),
            field.of(0, height * hz, 0),
            field.of(0, integral * (summed - summed.mean()), 0),
        ]
    return patterns
