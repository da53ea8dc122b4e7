"""Stand-in positions for cells that have none, so that a grid can be measured and drawn whole."""

import numpy as np

from coastlock.dwell.types import Positions
from coastlock.earth.plane import Plane


def completed(positions: Positions) -> Positions:
    """With the grid carried on smoothly through its NaN. Never give these out as positions."""
    placed = positions.placed
    if placed.all():
        return positions
    from scipy.ndimage import distance_transform_edt

    plane = Plane.amid(positions.lat, positions.lon)
    points = plane.from_lat_lon(positions.lat[placed], positions.lon[placed])
    indices = np.indices(placed.shape, float)
    row, beam = indices - indices[:, placed].mean(axis=1)[:, None, None]
    terms = np.stack([np.ones_like(row), row, beam, row * beam, row**2, beam**2], axis=-1)
    smooth = terms @ np.linalg.lstsq(terms[placed], points)[0]
    # What the fit misses at the nearest placed cell carries over, so that the two meet.
    missed = np.zeros_like(smooth)
    missed[placed] = points - smooth[placed]
    nearest = distance_transform_edt(~placed, return_distances=False, return_indices=True)
    lat, lon = plane.to_lat_lon(smooth + missed[*nearest])
    return Positions(np.where(placed, positions.lat, lat), np.where(placed, positions.lon, lon))
