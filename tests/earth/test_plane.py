import numpy as np
import pytest
from pyproj import Geod

from coastlock.earth.plane import Plane


@pytest.mark.parametrize("lat", [0, 35, -62, 89.99, 90, -90])
def test_points_lie_where_pyprojs_geodesics_end(lat):
    rng, geod = np.random.default_rng(1), Geod(ellps="WGS84")
    metres, bearings = rng.uniform(0, 15e6, 500), rng.uniform(-180, 180, 500)
    metres[0], bearings[:3] = 0, (-20, 70, -20)  # the centre itself, due east and due north
    expected_lon, expected_lat, _ = geod.fwd([179] * 500, [lat] * 500, 20 + bearings, metres)
    found_lat, found_lon = Plane(lat, 179, 20).to_lat_lon(
        metres / 1e3 * np.exp(1j * np.radians(bearings))
    )
    assert max(geod.inv(found_lon, found_lat, expected_lon, expected_lat)[2]) < 0.001
    assert np.abs(found_lon).max() <= 180


def test_a_point_that_is_nowhere_stays_nowhere():
    assert np.isnan(Plane(10, 20).to_lat_lon([np.nan, complex(1, np.nan)])).all()
