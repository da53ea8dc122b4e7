"""From a classified dwell to a fix."""

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Dwell
from coastlock.registration.fix import Fix
from coastlock.registration.land_mask import LandMask


def register(dwell: Dwell, clutter_map: ClutterMap, land_mask: LandMask) -> Fix:
    raise NotImplementedError("the matcher is not written yet")
