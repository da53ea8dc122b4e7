"""The high ray, where it has a Doppler shift, and so a map, of its own."""

from contextlib import suppress
from dataclasses import replace

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.propagation.paths import PropagationModel
from coastlock.registration.cells import cells_of
from coastlock.registration.fix import Fix
from coastlock.registration.modes import ModeFix
from coastlock.registration.one_mode import match_one_mode
from coastlock.registration.verdict import RefusalError

_LEAST_SHARE = 0.08
_HIGHER_KM = 40.0  # the least that a high ray turns above the low one
_CONTENDS = 0.35  # of a cell's echo


def with_separated(
    fix: Fix,
    dwell: Dwell,
    clutter_map: ClutterMap,
    land_mask: LandMask,
    propagation: PropagationModel,
) -> list[ModeFix]:
    """The mode of a dwell's fix, and the high ray if the second strongest map gives an `ok` one."""
    first = ModeFix.alone(fix, clutter_map.usable)
    if len(clutter_map.modes) == 1 or first.name != "F":
        return [first]
    own, share = clutter_map.modes[1], clutter_map.shares[1].astype(float)
    if share[clutter_map.usable].mean() < _LEAST_SHARE:
        return [first]
    with suppress(RefusalError):
        cells = cells_of(dwell, propagation, "F-high")
        other = match_one_mode(dwell, cells, own, land_mask, "F-high").fix(fix.nominal)
        higher_km = other.fields["virtual_height_km"] - fix.fields["virtual_height_km"]
        if other.status == "ok" and higher_km > _HIGHER_KM:
            return [
                replace(first, share=1 - share, contends=1 - share > _CONTENDS, claim=1 - share),
                ModeFix("F-high", other, share, own.usable, share > _CONTENDS, share),
            ]
    return [first]
