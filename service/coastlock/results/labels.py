"""Labels from the coastline: once a dwell is placed, the land mask tells each cell's class."""

import numpy as np

from coastlock.dwell.types import LAND, SEA, UNKNOWN, Labels, Mask, Positions
from coastlock.earth.coastline import Window
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Points
from coastlock.earth.unplaced import completed
from coastlock.pipeline import Result
from coastlock.registration.cells import Cells, cells_of
from coastlock.registration.chart import Chart
from coastlock.simulation.clutter import clear_cut, labels_of

_FOOTPRINT_MARGIN_KM = 40.0
_ONE_MODE = 0.9  # of a cell's echo; a second mode may see ground that lies much farther off
_PRIOR_SIGMAS = 2.0  # the operator's height may be 60 km off, and the layer tilted by 2°

# Points spread evenly over the unit disc, as in a sunflower.
_SEEDS = np.arange(1, 41)
_DISC = np.sqrt(_SEEDS / len(_SEEDS)) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * _SEEDS)


def coastline_labels(result: Result, land_mask: LandMask) -> Labels:
    """[range, azimuth]: each cell's class, where it holds throughout the cell's error circle.

    A refused fix labels nothing. Nor is a cell labelled whose modes see different surfaces, since
    its spectrum is that of no one class.
    """
    dwell, usable, fix = result.dwell, result.map.usable, result.fix
    if dwell.geometry is None or fix is None or (found := fix.corrected) is None:
        return np.full(dwell.grid, UNKNOWN, np.uint8)
    if fix.unmixed_land is not None:
        usable = usable & np.isnan(fix.unmixed_land)
    cells = cells_of(dwell)
    whole = completed(found)
    places = cells.plane.from_lat_lon(whole.lat, whole.lon).ravel()
    moves = _DISC[:, None] * np.nan_to_num(fix.fields["error95_km"].ravel())
    return _certain(cells, places, moves, usable & found.placed, land_mask)


def offshore_and_inland_labels(result: Result, land_mask: LandMask) -> Labels:
    """The labels that need no fix: of cells that no usual ionosphere can move to a coast.

    They are only as right as the dwell's geometry, which nothing has checked.
    """
    dwell = result.dwell
    usable = result.map.usable & (result.map.shares.max(axis=0) > _ONE_MODE)
    if dwell.geometry is None:
        return np.full(dwell.grid, UNKNOWN, np.uint8)
    if isinstance(dwell.geometry, Positions):
        usable = usable & dwell.geometry.placed
    cells = cells_of(dwell)
    along, across = (_PRIOR_SIGMAS * sigma_km for sigma_km in cells.sigmas_km)
    disc = _DISC[:, None]
    moves = cells.place(cells.every, along * disc.real, across * disc.imag) - cells.nominal
    return _certain(cells, cells.nominal, moves, usable, land_mask)


def _certain(
    cells: Cells, places: Points, moves: Points, usable: Mask, land_mask: LandMask
) -> Labels:
    """The class at `places` [cell], unless one of the `moves` [move, cell] would change it."""
    window = Window.around(places + moves, _FOOTPRINT_MARGIN_KM)
    surface = window.surface(cells.plane, land_mask)
    chart = Chart(cells, window, surface != SEA)
    share = chart.share(cells.every, places)[0]
    labels, sure = labels_of(share), clear_cut(share) & usable.ravel()
    for move in moves:
        sure &= labels_of(chart.share(cells.every, places + move)[0]) == labels
    # A lake echoes like sea when open and rough, and like land when frozen or calm.
    without_lakes = Chart(cells, window, surface == LAND)
    sure &= share - without_lakes.share(cells.every, places)[0] < 0.02
    return np.where(sure, labels, np.uint8(UNKNOWN)).reshape(usable.shape)
