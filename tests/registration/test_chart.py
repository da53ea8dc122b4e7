from types import SimpleNamespace

import numpy as np
import pytest

from coastlock.earth.coastline import Window
from coastlock.earth.plane import Plane, displacement_km


@pytest.mark.parametrize("centre", [(0, 0), (38, 24), (-60, 179.9), (72, -180), (90, 0), (-86, 40)])
@pytest.mark.parametrize(
    ("shape", "pixel_km"), [((1, 1), 2.3), ((10, 11), 2.3), ((601, 430), 2.3), ((401, 250), 4)]
)
def test_each_pixel_is_read_where_the_projection_puts_it(centre, shape, pixel_km):
    plane, window = Plane(*centre, bearing_deg=25), Window(-1200 - 500j, pixel_km, shape)
    lat, lon = (
        window.surface(plane, SimpleNamespace(surface=lambda *place, at=at: place[at]))
        for at in (0, 1)
    )
    rows, columns = np.indices(shape)
    exact_lat, exact_lon = plane.to_lat_lon(window.corner + pixel_km * (rows + 1j * columns))
    error_km = np.abs(displacement_km(exact_lat, exact_lon, lat.clip(-90, 90), lon))
    assert error_km[np.abs(exact_lat) < 80].max(initial=0) < pixel_km / 10
    assert error_km[np.abs(exact_lat) < 89].max() < pixel_km
