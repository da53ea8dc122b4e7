"""From a classified dwell to a fix."""

from functools import partial

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import CLUTTER_CLASSES, Dwell, Positions
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane
from coastlock.errors import InputError
from coastlock.propagation.mirror import Mirror, nominal_positions
from coastlock.propagation.paths import PropagationModel
from coastlock.registration import climatology, verdict
from coastlock.registration.cells import RadarCells, cells_of
from coastlock.registration.curves import Library
from coastlock.registration.fix import Fix
from coastlock.registration.modes import ModeFix, joined
from coastlock.registration.multipath import unmixer
from coastlock.registration.multipath.choice import ModeFinder
from coastlock.registration.one_mode import match_one_mode
from coastlock.registration.unplaced import register_placed


def register(
    dwell: Dwell,
    clutter_map: ClutterMap,
    land_mask: LandMask,
    propagation: PropagationModel = Mirror,
    mode: str | None = None,
) -> Fix:
    """Match the map to the coastline. A fix that cannot be trusted is refused, not raised.

    `mode` is one of `propagation.paths.MODES`, for a map of that mode's echo alone. Without it,
    the modes are found. `propagation` is one more hypothesis beside the library's curves, at any
    height in reach.
    """
    if dwell.geometry is None:
        missing = ", ".join(f"`{name}`" for name in dwell.missing_geometry)
        found = f"the geometry lacks {missing}" if missing else "the dwell has no geometry"
        raise InputError(
            f"{found}; registration needs `site_lat`, `site_lon`, `boresight_deg`, `range_km` "
            "and `azimuth_deg`, or `lat` and `lon`"
        )
    if clutter_map.classes != CLUTTER_CLASSES:
        raise InputError(
            f"the model's classes are {', '.join(clutter_map.classes)}; "
            f"registration needs {', '.join(CLUTTER_CLASSES)}"
        )
    if isinstance(dwell.geometry, Positions) and not dwell.geometry.placed.all():
        return register_placed(
            dwell,
            clutter_map,
            partial(register, land_mask=land_mask, propagation=propagation, mode=mode),
        )
    nominal = nominal_positions(dwell.geometry)
    try:
        cells = cells_of(dwell, propagation, mode or "F")
        if mode is None and isinstance(cells, RadarCells):
            finder = ModeFinder(dwell, cells, clutter_map, land_mask, propagation, nominal)
            return joined(finder.modes(), clutter_map.usable)
        fix = match_one_mode(dwell, cells, clutter_map, land_mask, mode).fix(nominal)
    except verdict.RefusalError as refusal:
        return Fix.refused(str(refusal), nominal)
    usable = clutter_map.usable
    return joined([ModeFix.alone(fix, usable)], usable) if fix.solution else fix


def warm_up() -> None:
    """Do the first call's loading now: the world's shoreline, the curves, the unmixer, pyproj and
    scipy."""
    import scipy.linalg
    import scipy.ndimage
    import scipy.sparse
    import scipy.special  # noqa: F401

    Library.load("F")
    climatology.table()
    for graph in unmixer.GRAPHS:
        unmixer.session(graph)
    LandMask.world().surface(*Plane(0, 0).to_lat_lon([0]))
