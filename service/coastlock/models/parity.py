"""Whether a GPU gives what the CPU gives, from a dwell's spectra to its probabilities."""

import numpy as np

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import FrontEnd
from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import DopplerAxis, Dwell

TOLERANCE = 5e-3  # in probability

_RANGES, _BEAMS = 140, 30  # a chunk and a bit
_AXIS = DopplerAxis(np.arange(-64.0, 64.0) * 0.04, carrier_hz=15e6)


def trial_dwell(front_end: FrontEnd) -> Dwell:
    """Sea, then land, under a sloping shift. One beam is silent and one cell is blank."""
    rng = np.random.default_rng(0)
    if isinstance(front_end, FeaturesFrontEnd):
        return Dwell(rng.random((_RANGES, _BEAMS, front_end.bins), np.float32), axis=None)
    along = np.linspace(0, 1, _RANGES)[:, None, None]
    offset_hz = np.abs(_AXIS.doppler_hz - along / 2)
    land, sea = (np.exp(-(((offset_hz - at) / _AXIS.bin_hz) ** 2)) for at in (0, _AXIS.bragg_hz))
    mean = 1 + 1e4 * np.where(along > 0.5, land, sea) * (np.arange(_BEAMS) > 0)[:, None]
    power = rng.exponential(mean).astype(np.float32)
    power[-1, -1] = 0
    return Dwell(power, _AXIS)


def disagreement(found: ClutterMap, expected: ClutterMap) -> str | None:
    if not np.array_equal(found.usable, expected.usable):
        return "it finds clutter in other cells than the CPU does"
    pairs = {
        "probabilities": (found.probabilities, expected.probabilities),
        "domain weights": (found.domain_weights, expected.domain_weights),
    }
    if found.echoes and expected.echoes:  # registration reads these
        for name in ("land", "sea", "noise"):
            wanted = getattr(expected.echoes, name)
            scale = wanted + expected.echoes.noise
            pairs[f"{name} powers"] = getattr(found.echoes, name) / scale, wanted / scale
    for name, (ours, theirs) in pairs.items():
        if not (gap := np.abs(ours - theirs).max()) <= TOLERANCE:
            return f"its {name} differ from the CPU's by {gap:.2g}"
    return None
