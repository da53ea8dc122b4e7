"""The F2 layer's usual peak at a place and time, for the sake of its gradients.

    python -m coastlock.registration.climatology

rebuilds the table from PyIRI, which is too slow to ask during a request. Only differences across a
dwell are used, since real days depart too far from the layer's usual height and density.
"""

from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np

from coastlock.dwell.types import Doubles

FILE = Path(__file__).with_name("climatology.npz")

_MONTHS = 2, 4, 6, 8, 10, 12  # with both solstices, between which the seasons change evenly
_LAT_DEG, _LON_DEG = np.arange(-90.0, 91, 3), np.arange(-180.0, 180, 15)
_STEPS = np.array([1.0, 0.005])  # of the table's two quantities
_MARGIN = 4  # columns repeated beyond the antimeridian


def f2_peak(time: datetime, lat: Doubles, lon: Doubles) -> Doubles:
    """[2, ...]: the peak's height in km, and the logarithm of its critical frequency in MHz."""
    from scipy.ndimage import map_coordinates

    days = time.timestamp() / 86400
    season = (days - 45) / 365.2425 * len(_MONTHS)  # from the middle of February
    maps = _between(_between(table(), season), 24 * days)
    maps = np.pad(maps * _STEPS[:, None, None], ((0, 0), (0, 0), (_MARGIN, _MARGIN)), "wrap")
    places = [
        (lat - _LAT_DEG[0]) / (_LAT_DEG[1] - _LAT_DEG[0]),
        (lon - _LON_DEG[0]) % 360 / (_LON_DEG[1] - _LON_DEG[0]) + _MARGIN,
    ]
    return np.array([map_coordinates(values, places, mode="mirror") for values in maps])


def sun_sine(time: datetime, lat: float, lon: float) -> float:
    """Of the sun's elevation, to a few degrees."""
    days = time.timestamp() / 86400
    declination = np.radians(-23.44) * np.cos(2 * np.pi * (days + 10) / 365.2425)
    noon = -np.cos(2 * np.pi * (days + lon / 360))
    north = np.radians(lat)
    return float(np.sin(north) * np.sin(declination) + np.cos(north) * np.cos(declination) * noon)


@cache
def table(path: Path = FILE) -> np.ndarray:
    """[month, hour, 2, latitude, longitude], in whole steps."""
    with np.load(path) as file:
        return np.asarray(file["steps"].cumsum(-2, np.int16).cumsum(1, np.int16))


def rebuild(path: Path = FILE) -> None:
    """Monthly medians, midway between a quiet sun and an active one."""
    import PyIRI

    lat, lon = (v.ravel() for v in np.meshgrid(_LAT_DEG, _LON_DEG, indexing="ij"))
    months = []
    for month in _MONTHS:
        f2, *_ = PyIRI.main_library.IRI_monthly_mean_par(
            2020, month, np.arange(24.0), lon, lat, PyIRI.coeff_dir
        )
        months.append(np.stack([f2["hm"], np.log(f2["fo"])], 1).mean(-1) / _STEPS[:, None])
    steps = np.rint(months).reshape(len(_MONTHS), 24, 2, len(_LAT_DEG), -1)
    # Differences along the hours and the latitudes compress well.
    steps = np.diff(np.diff(steps, axis=1, prepend=0), axis=-2, prepend=0)
    np.savez_compressed(path, steps=steps.astype(np.int16))


def _between(cycle: np.ndarray, place: float) -> Doubles:
    """Linear along the first axis, which repeats."""
    low, part = divmod(place, 1)
    before, after = (cycle[int(low + step) % len(cycle)] for step in (0, 1))
    return np.asarray(before * (1 - part) + after * part)


if __name__ == "__main__":
    rebuild()
