"""The quick test that spares most dwells the unmixer."""

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.propagation.paths import E_HEIGHT_KM
from coastlock.registration.cells import RadarCells
from coastlock.registration.evidence import Classes
from coastlock.registration.one_mode import Matched

POOR_MISFIT = 0.035

_E_HORIZON_KM = 2300.0
# The part of the echo that may seem to come from E's ground: in the dwell, and in any few ranges.
_LEAK, _LOCAL_LEAK, _LEAK_RANGES = 0.03, 0.15, 8
# A change of layer can leave a strong echo unknown. Its power over the noise; a part of the cells.
_LOUD, _UNREAD = 100.0, 0.1
_STRAY_CELLS = 8  # so many clean cells are assumed, so that a few misread ones prove nothing


def is_plain(by_f: Matched, cells: RadarCells, clutter_map: ClutterMap) -> bool:
    """Whether this match of F leaves no sign of any other way."""
    if len(clutter_map.modes) > 1 or by_f.correction.doubt_km.any() or by_f.misfit > POOR_MISFIT:
        return False
    echoes = clutter_map.echoes
    if echoes and np.mean(echoes.above_noise(_LOUD) & ~clutter_map.usable) > _UNREAD:
        return False
    land, chart = by_f.correction.match.share, by_f.correction.matcher.chart
    by_e, _ = chart.share(cells.every, cells.place(cells.every, E_HEIGHT_KM - cells.base_km, 0.0))
    tells = (np.abs(by_e - land) > 0.5) & (np.abs(land - 0.5) > 0.45)
    gap = (by_e - land) * (tells & (cells.range_km < _E_HORIZON_KM) & clutter_map.usable.ravel())
    towards = Classes(clutter_map).measured - land
    leak, count = np.reshape([gap * towards, gap * gap], (2, *cells.grid)).sum(axis=2)
    near_leak, near_count = (np.convolve(sums, np.ones(_LEAK_RANGES)) for sums in (leak, count))
    is_local = (near_leak > _LOCAL_LEAK * (near_count + _STRAY_CELLS)).any()
    return not (is_local or leak.sum() > _LEAK * (count.sum() + _STRAY_CELLS))
