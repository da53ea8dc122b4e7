"""What is expected of a dwell's fields before its coast is seen.

The height against range is one of the library's curves, or a mirror's level line. Gradients and
waves add a Gaussian field to it, of one of a few strengths.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from coastlock.dwell.types import Doubles, Dwell
from coastlock.propagation.mirror import HIGHEST_KM, LOWEST_KM
from coastlock.propagation.paths import MODES, TOP_OF_E_KM
from coastlock.registration.cells import Cells, RadarCells
from coastlock.registration.channel import Channel
from coastlock.registration.curve_odds import hint_odds, likely_curves, thinned
from coastlock.registration.departures import Structure, covariance_of, departures
from coastlock.registration.field import Field
from coastlock.registration.mixture import Family

# Each of the next two has its planes, its ripples, and the odds of each strength of ripple.
# A mirror's tilt is free of its height.
_MIRROR = (
    (Structure(0, 12.5, 0, 6000, 18000), Structure(24, 0, 0, 2000, 8000)),
    (Structure(0.9, 0.25, 0, 90, 120), Structure(1.1, 0.3, 0, 260, 260)),
    {0.9: 0.3, 3.5: 0.35, 7.0: 0.35},
)
# Without the geometry, a height error shows as a stretch along range and a spreading fan.
_PLACED = (
    (Structure(28, 0, 0, 1100, 2500), Structure(0, 16, 0, 2600, 1700)),
    (Structure(1.3, 0.7, 0, 240, 260),),
    {1.0: 0.4, 3.0: 0.35, 8.0: 0.25},
)
_MIRROR_ODDS = 0.25

# The size and scale of what a curve misses: a smooth one, one with a step, and one of a few shapes.
_WIGGLE, _STEP_WIGGLE, _SHAPE_WIGGLE = (2.0, 200.0), (6.0, 120.0), (8.0, 250.0)
_OFFSET_KM = 28.0  # of a dwell's mean height from its curve's
_STEP_BEND = 3e-4  # per km; a curve that bends down so sharply has met a ledge or a lower layer
_ABOVE_HINT_KM = 190.0  # any more, and a wrong site could pass for a high layer
_PLACED_REACH_KM = 100.0
_SHAPES = 24
_BIN_KM = 10.0


@dataclass(frozen=True)
class Prior:
    families: list[Family]
    broad: Doubles  # a covariance that covers the usual departures from one of the `shapes`
    shapes: Doubles  # [shape, curve node]: typical curves, less their means
    reach_km: tuple[float, float]  # of the mean `along`

    def log_odds(self, along_km: Doubles) -> Doubles:
        """Of each mean `along`."""
        means = np.concatenate([family.members[:-1].mean(axis=0) for family in self.families])
        log_odds = np.concatenate([family.log_odds for family in self.families])
        step = ((means - means.min()) * (1 / _BIN_KM) + 0.5).astype(np.intp)
        odds = np.bincount(step, np.exp(log_odds))
        gaps = (along_km[:, None] - means.min() - _BIN_KM * np.arange(len(odds))) / _OFFSET_KM
        near = np.exp(-np.minimum(gaps**2 / 2, 30))
        return np.asarray(np.log(near @ odds + 1e-5))


def prior_of(
    dwell: Dwell, channel: Channel | None, cells: Cells, field: Field, mode: str | None
) -> Prior:
    """Without a `mode`, the echo may have come by one hop off any layer."""
    level = np.zeros((1, len(field.curve_km)))
    if not isinstance(cells, RadarCells):
        families = _rippled(field, np.zeros(1), level, *_PLACED)
        return Prior(families, families[1].covariance, level, (-_PLACED_REACH_KM, _PLACED_REACH_KM))

    low_km, high_km = heights_in_reach(cells, mode)
    base_km = np.interp(field.curve_km, *cells.base_heights_km)
    reach_km = low_km - base_km.mean(), high_km - base_km.mean()
    mirrors_km = np.arange(low_km + 10, high_km, 20, dtype=float)
    mirror_log_odds = _normalised(np.log(hint_odds(cells.path.radar, mirrors_km)))
    mirrors = level + mirrors_km[:, None] - base_km.mean()
    if mode == "E":
        families = _rippled(field, mirror_log_odds, mirrors, *_MIRROR)
        return Prior(families, families[1].covariance, level, reach_km)

    heights_km, log_odds = likely_curves(dwell, cells, channel, field.curve_km)
    together = _normalised(np.append(log_odds, mirror_log_odds + np.log(_MIRROR_ODDS)))
    log_odds, mirror_log_odds = np.split(together, [len(log_odds)])
    families = _rippled(field, mirror_log_odds, mirrors, *_MIRROR)
    curves, expected_km = heights_km - base_km, np.exp(_normalised(log_odds)) @ heights_km
    centre, waves = departures(dwell, channel, cells, field, expected_km)
    bends = np.diff(heights_km, 2) / (field.curve_km[1] - field.curve_km[0]) ** 2
    stepped = bends.min(axis=1, initial=0) < -_STEP_BEND
    for chosen, wiggle in ((~stepped, _WIGGLE), (stepped, _STEP_WIGGLE)):
        if chosen.any():
            fine = _curve_covariance(field, *wiggle)
            families += [
                Family(log_odds[chosen] + log_odd, curves[chosen], covariance + fine, centre)
                for log_odd, covariance in waves
            ]
    broad = waves[-1][1] + _curve_covariance(field, *_SHAPE_WIGGLE) + families[0].covariance / 2
    shapes = np.vstack([level, curves[thinned(0.7 * log_odds, _SHAPES)[0]]])
    return Prior(families, broad, shapes - shapes.mean(axis=1, keepdims=True), reach_km)


def _rippled(
    field: Field,
    log_odds: Doubles,
    means: Doubles,
    planes: Sequence[Structure],
    ripples: Sequence[Structure],
    strengths: Mapping[float, float],
) -> list[Family]:
    plane, ripple = covariance_of(field, *planes), covariance_of(field, *ripples)
    return [
        Family(log_odds + np.log(odds), means, plane + size**2 * ripple)
        for size, odds in strengths.items()
    ]


def heights_in_reach(cells: RadarCells, mode: str | None) -> tuple[float, float]:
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


def _normalised(log_odds: Doubles) -> Doubles:
    return np.asarray(log_odds - np.log(np.exp(log_odds - log_odds.max()).sum()) - log_odds.max())


def _curve_covariance(field: Field, size_km: float, scale_km: float) -> Doubles:
    gaps = (field.curve_km[:, None] - field.curve_km) / scale_km
    return np.pad(size_km**2 * np.exp(-(gaps**2) / 2), (0, field.size - len(gaps)))
