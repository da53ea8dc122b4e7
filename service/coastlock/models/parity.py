"""Whether a GPU gives what the CPU gives, from a dwell's spectra to its probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import FrontEnd
from coastlock.clutter.map import ClutterMap
from coastlock.clutter.prepared import Prepared
from coastlock.dwell.types import DopplerAxis, Dwell

TOLERANCE = 5e-3

_RANGES, _BEAMS = 140, 30  # a chunk and a bit
_AXIS = DopplerAxis(np.arange(-64.0, 64.0) * 0.04, carrier_hz=15e6)


def trial_dwell(front_end: FrontEnd) -> Dwell:
    """Sea, then land, under a sloping shift. One beam is silent and one cell is blank."""
    rng = np.random.default_rng(0)
    if isinstance(front_end, FeaturesFrontEnd):
        normal = rng.standard_normal((_RANGES, _BEAMS, front_end.bins), np.float32)
        return Dwell(front_end.features_like(normal), axis=None)
    along = np.linspace(0, 1, _RANGES)[:, None, None]
    offset_hz = np.abs(_AXIS.doppler_hz - along / 2)
    land, sea = (np.exp(-(((offset_hz - at) / _AXIS.bin_hz) ** 2)) for at in (0, _AXIS.bragg_hz))
    mean = 1 + 1e4 * np.where(along > 0.5, land, sea) * (np.arange(_BEAMS) > 0)[:, None]
    power = rng.exponential(mean).astype(np.float32)
    power[-1, -1] = 0
    return Dwell(power, _AXIS)


def readings(prepared: Prepared, clutter_map: ClutterMap) -> dict[str, NDArray[Any]]:
    """All that a processor works out for a dwell, on scales where one tolerance suits."""
    found: dict[str, NDArray[Any]] = {"usable cells": prepared.usable.astype(int)}
    if echoes := prepared.echoes:  # registration reads these
        found["line powers"] = np.log(np.array([echoes.land, echoes.sea]) + echoes.noise)
    return found | {
        "network inputs": prepared.inputs,
        "probabilities": clutter_map.probabilities,
        "domain weights": clutter_map.domain_weights,
    }


def gaps(found: dict[str, NDArray[Any]], expected: dict[str, NDArray[Any]]) -> dict[str, float]:
    """The largest difference in each reading; infinite where either has a NaN."""
    largest = {name: np.abs(found[name] - expected[name]).max() for name in expected}
    return {name: float(np.nan_to_num(gap, nan=np.inf)) for name, gap in largest.items()}
