"""What is expected of a dwell's fields before its coast is seen.

The height against range is one of the library's curves, or a mirror's level line. Gradients and
waves add a Gaussian field to it, of one of a few strengths.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from coastlock.dwell.types import Doubles, Dwell, Floats
from coastlock.propagation.mirror import HIGHEST_KM, LOWEST_KM
from coastlock.propagation.paths import E_HEIGHT_KM, MODES, TOP_OF_E_KM
from coastlock.registration.cells import Cells, Indices, RadarCells
from coastlock.registration.channel import Channel, focusing_log_likelihood
from coastlock.registration.curves import RANGES_KM, Library, sun_height
from coastlock.registration.field import Field
from coastlock.registration.mixture import Family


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


_GRADIENTS = Structure(18, 10, 0.9, 1800, 1400)
_LARGE_WAVES = Structure(2.2, 4.4, 0.7, 400, 360)
_MEDIUM_WAVES = Structure(0.36, 0.9, 0.2, 210, 155)
# Strengths of large and of medium waves, their odds, and the shift's usual ripple in Hz at 10 MHz.
_ACTIVITY = (0.3, 0.5, 0.35, 0.016), (1, 1, 0.3, 0.028), (2, 3, 0.22, 0.04), (3.5, 8, 0.13, 0.055)
_RIPPLE_SPREAD = 0.7  # of its logarithm
# A mirror's tilt is free of its height, and its ripples have these strengths and odds.
_MIRROR_TILT = Structure(0, 12.5, 0, 6000, 18000), Structure(24, 0, 0, 2000, 8000)
_MIRROR_RIPPLES = Structure(1.3, 0.3, 0, 150, 200)
_MIRROR_ACTIVITY = (0.8, 0.7), (3.5, 0.3)
_MIRROR_ODDS = 0.05
# Without the geometry, a height error shows as a stretch along range and a spreading fan.
_PLACED = Structure(28, 0, 0, 1300, 3500), Structure(0, 16, 0, 2600, 1700)
_PLACED_RIPPLES = Structure(1.2, 0.5, 0, 220, 260)
_PLACED_ACTIVITY = (1, 0.5), (3, 0.3), (8, 0.2)

_WIGGLE, _STEP_WIGGLE = (0.5, 90.0), (5.0, 70.0)  # what no curve of the library has: size and scale
_STEP_KM = 12.0  # from one range of the library to the next
_MOST_CURVES = 900
_HINT_SIGMA_KM = 30.0
_ABOVE_HINT_KM = 190.0  # any more, and a wrong site could pass for a high layer
_PLACED_REACH_KM = 100.0
_SHAPES = 24
_SKIP_KM = 250.0


@dataclass(frozen=True)
class Prior:
    families: list[Family]
    broad: Doubles  # a covariance that covers the usual departures from one of the `shapes`
    shapes: Doubles  # [shape, curve node]: typical curves, less their means
    reach_km: tuple[float, float]  # of the mean `along`

    def log_odds(self, along_km: Doubles) -> Doubles:
        """Of each mean `along`."""
        means, log_odds = (
            np.concatenate(parts)
            for parts in zip(
                *((f.means.mean(axis=1), f.log_odds) for f in self.families), strict=True
            )
        )
        odds, edges = np.histogram(means, 100, weights=np.exp(log_odds))
        return np.asarray(
            np.log(np.exp(-(((along_km[:, None] - edges[1:]) / 28) ** 2) / 2) @ odds + 1e-5)
        )


def prior_of(
    dwell: Dwell, channel: Channel | None, cells: Cells, field: Field, mode: str | None
) -> Prior:
    """Without a `mode`, the echo may have come by one hop off any layer."""
    level = np.zeros((1, len(field.curve_km)))
    if not isinstance(cells, RadarCells):
        plane, ripples = _covariance(field, *_PLACED), _covariance(field, _PLACED_RIPPLES)
        families = [
            Family(np.log([odds]), level, plane + size**2 * ripples)
            for size, odds in _PLACED_ACTIVITY
        ]
        return Prior(families, families[1].covariance, level, (-_PLACED_REACH_KM, _PLACED_REACH_KM))

    low_km, high_km = _heights_in_reach(cells, mode)
    base_km = np.interp(field.curve_km, *cells.base_heights_km)
    heights_km, log_odds = _curves(dwell, cells, field, channel, mode)
    mirrors_km = np.arange(low_km + 10, high_km, 20)[:, None] + base_km - base_km.mean()
    mirror_log_odds = _normalised(_hint_log_odds(cells, mirrors_km.mean(axis=1), mode))
    total = np.logaddexp.reduce([*log_odds, np.log(_MIRROR_ODDS)])
    log_odds, mirror_log_odds = log_odds - total, mirror_log_odds + np.log(_MIRROR_ODDS) - total

    tilt, ripples = _covariance(field, *_MIRROR_TILT), _covariance(field, _MIRROR_RIPPLES)
    families = [
        Family(mirror_log_odds + np.log(odds), mirrors_km - base_km, tilt + size**2 * ripples)
        for size, odds in _MIRROR_ACTIVITY
    ]
    if mode == "E":
        return Prior(
            families,
            families[1].covariance,
            level,
            (low_km - base_km.mean(), high_km - base_km.mean()),
        )

    gradients, large, medium = (
        _covariance(field, s) for s in (_GRADIENTS, _LARGE_WAVES, _MEDIUM_WAVES)
    )
    large_size, medium_size, odds, ripple_hz = np.array(_ACTIVITY).T
    activity = np.log(odds)
    if channel and dwell.axis:
        slope_hz, waves_hz = (hz * 1e7 / dwell.axis.carrier_hz for hz in channel.shift_waves())
        seen_hz = np.sqrt(np.square(waves_hz[channel.usable]).mean()) + 1e-3
        activity = _normalised(activity - (np.log(seen_hz / ripple_hz) / _RIPPLE_SPREAD) ** 2 / 2)
        gradients += _shift_covariance(field, field.smoothed(slope_hz), field.smoothed(waves_hz))
    waves = [
        gradients + a**2 * large + b**2 * medium
        for a, b in zip(large_size, medium_size, strict=True)
    ]
    curves = heights_km - base_km
    per_step = (field.curve_km[1] - field.curve_km[0]) / (RANGES_KM[1] - RANGES_KM[0])
    stepped = np.abs(np.diff(curves[:, 2:])).max(axis=1, initial=0) > _STEP_KM * per_step**0.5
    for chosen, wiggle in ((~stepped, _WIGGLE), (stepped, _STEP_WIGGLE)):
        if chosen.any():
            fine = _curve_covariance(field, *wiggle)
            families += [
                Family(log_odds[chosen] + log_odd, curves[chosen], covariance + fine)
                for covariance, log_odd in zip(waves, activity, strict=True)
            ]
    shapes = np.vstack([level, curves[_resample(0.7 * log_odds, _SHAPES)[0]]])
    return Prior(
        families,
        waves[-1] + _curve_covariance(field, 8, 250) + tilt / 2,
        shapes - shapes.mean(axis=1, keepdims=True),
        (low_km - base_km.mean(), high_km - base_km.mean()),
    )


def _heights_in_reach(cells: RadarCells, mode: str | None) -> tuple[float, float]:
    radar = cells.path.radar
    if mode == "E":
        return LOWEST_KM - 10, TOP_OF_E_KM
    # Rays steeper than about 60° serve no radar that looks over the horizon.
    high_km = min(HIGHEST_KM, 0.43 * radar.range_km.mean() / MODES[cells.path.mode].hops)
    if radar.virtual_height_km and mode != "F-high":
        above_km = max(_ABOVE_HINT_KM, 3 * (radar.virtual_height_sigma_km or 0))
        high_km = min(high_km, max(radar.virtual_height_km, 280) + above_km)
    low_km = TOP_OF_E_KM if mode else LOWEST_KM - 10
    return low_km, max(high_km, cells.base_heights_km[1].mean() + 60, low_km + 60)


def _hint_log_odds(cells: RadarCells, height_km: Doubles | Floats, mode: str | None) -> Doubles:
    """The hint is mostly right to its standard deviation, but may be for another layer."""
    radar = cells.path.radar
    hint_km, sigma_km = radar.virtual_height_km, radar.virtual_height_sigma_km
    if hint_km is None or mode == "F-high":
        return np.zeros(len(height_km))
    sigma_km = np.hypot(_HINT_SIGMA_KM if sigma_km is None else sigma_km, 12)
    square = ((height_km - hint_km) / sigma_km) ** 2
    return np.asarray(np.log(np.exp(-square / 2) + 0.1 * np.exp(-square / 10) + 0.005))


def _curves(
    dwell: Dwell, cells: RadarCells, field: Field, channel: Channel | None, mode: str | None
) -> tuple[Doubles, Doubles]:
    """The likely curves' heights [curve, node], and their odds against a mirror's being 1."""
    way, range_km = MODES[cells.path.mode], cells.path.radar.range_km
    library = Library.load("F-high" if way.leg == "F-high" else "F")
    if way.out_by_e or way.back_by_e:  # the F leg is the longer, by about this much
        longer_km = 2 * (300**2 - E_HEIGHT_KM**2) / range_km.mean() * 0.6
    else:
        longer_km = 0.0

    def read(table: Floats, curves: Indices, at_km: Doubles) -> Doubles:
        place = np.interp(at_km / way.hops + longer_km, RANGES_KM, np.arange(len(RANGES_KM)))
        low = place.astype(int).clip(max=len(RANGES_KM) - 2)
        rows = table[curves]
        return np.asarray(rows[:, low] * (1 + low - place) + rows[:, low + 1] * (place - low))

    skip_km = way.hops * (library.skip_km - longer_km)
    edge_km = channel.skip_edge_km() if channel else None
    # Operators put the skip edge a little before the first range, where the echo is strongest.
    before_km = (edge_km or range_km.min()) - skip_km
    odds = (np.exp(-np.abs(before_km) / _SKIP_KM) + 0.04) / (
        1 + np.exp((-before_km / 25 - 1).clip(-30, 30))
    )
    if edge_km:
        odds = 0.05 * odds + np.exp(-((before_km / 35) ** 2) / 2)
    log_odds = np.log(odds + 1e-12)
    if dwell.axis:
        log_odds += np.log(
            np.exp(-((np.log(library.carrier_hz / dwell.axis.carrier_hz) / 0.3) ** 2) / 2) + 0.03
        )
    if (sun := _sun(cells, dwell.time)) is not None:
        log_odds += np.log(np.exp(-(((library.sun - sun) / 0.3) ** 2) / 2) + 0.08)
    middle = np.abs(RANGES_KM - range_km.mean() / way.hops).argmin()
    log_odds += _hint_log_odds(cells, library.height_km[:, middle], mode)
    kept, log_odds = _resample(_normalised(log_odds), 3 * _MOST_CURVES)
    if channel and not longer_km:
        at_km, power_db, whitener = channel.bands()
        expected_db = np.vstack([read(library.power_db, kept, at_km), 0 * at_km])
        *fits, level = focusing_log_likelihood(power_db, expected_db, whitener)
        log_odds += np.array(fits) - level
    again, log_odds = _resample(log_odds, _MOST_CURVES)
    return read(library.height_km, kept[again], field.curve_km), log_odds


def _sun(cells: RadarCells, time: str | None) -> float | None:
    """The sine of its elevation where the rays turn."""
    try:
        moment = datetime.fromisoformat(time or "")
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    lat, lon = cells.plane.to_lat_lon(cells.nominal.mean() / 2)
    return float(sun_height(lat, lon, moment.timetuple().tm_yday, moment.hour + moment.minute / 60))


def _resample(log_odds: Doubles, most: int) -> tuple[Indices, Doubles]:
    """At most so many indices, with odds that stand for those left out too."""
    weights = np.exp(0.6 * (log_odds - log_odds.max()))  # flattened, to keep some unlikely ones
    weights *= most / weights.sum()
    kept = np.flatnonzero(np.diff(np.floor(weights.cumsum() + 0.5), prepend=0))
    return kept, log_odds[kept] - np.log(weights[kept].clip(max=1))


def _normalised(log_odds: Doubles) -> Doubles:
    return np.asarray(log_odds - np.log(np.exp(log_odds - log_odds.max()).sum()) - log_odds.max())


def _covariance(field: Field, *structures: Structure) -> Doubles:
    covariance, split = np.zeros((field.size, field.size)), len(field.curve_km)
    for s in structures:
        x = (field.down_km[:, None] - field.down_km) / s.down_scale_km
        y = (field.across_km[:, None] - field.across_km) / s.across_scale_km
        both = s.coupling * s.along_km * s.across_km * y
        pairs = np.array([[s.along_km**2 + 0 * y, both], [-both, s.across_km**2 * (1 - y**2)]])
        blocks = np.einsum("ik,fgjl->fijgkl", np.exp(-(x**2) / 2), pairs * np.exp(-(y**2) / 2))
        covariance[split:, split:] += blocks.reshape(field.size - split, -1)
    return covariance


def _curve_covariance(field: Field, size_km: float, scale_km: float) -> Doubles:
    gaps = (field.curve_km[:, None] - field.curve_km) / scale_km
    return np.pad(size_km**2 * np.exp(-(gaps**2) / 2), (0, field.size - len(gaps)))


def _shift_covariance(field: Field, slope_hz: Doubles, waves_hz: Doubles) -> Doubles:
    """The shift is the rate of the phase path, and the push is that path's sideways slope.

    So under a travelling wave the fields are multiples of the shift and of its integral along
    range. The coast finds the multiples, whose spreads here are in km per Hz at 10 MHz.
    """
    patterns = []
    for hz, push, height, integral in ((waves_hz, 30, 12, 10), (slope_hz, 16, 26, 20)):
        summed = (hz.cumsum(axis=0) - hz / 2) * (field.down_km[1] - field.down_km[0]) / 1000
        patterns += [
            field.of(0, 0, push * hz),
            field.of(0, height * hz, 0),
            field.of(0, integral * (summed - summed.mean()), 0),
        ]
    vectors = np.array(patterns)
    return vectors.T @ vectors
