from dataclasses import replace

import numpy as np
import pytest
from pyproj import Geod

from coastlock.dwell.types import RadarGeometry
from coastlock.earth.plane import Plane
from coastlock.errors import InputError
from coastlock.propagation.mirror import Mirror, nominal_positions

GEOD = Geod(ellps="WGS84")
AHEAD = GEOD.fwd(20, 10, 40, 2.36e6)[1::-1]  # on the boresight


def radar(range_km, steer_deg=0.0, lat=10.0, lon=20.0, boresight_deg=40.0, **more):
    return RadarGeometry(
        lat, lon, boresight_deg, np.array([range_km], float), np.array([steer_deg]), 300.0, **more
    )


def seen_from(lat, lon, geometry):
    cell = nominal_positions(geometry)
    bearing_deg, _, metres = GEOD.inv(lon, lat, cell.lon.item(), cell.lat.item())
    return bearing_deg, metres / 1e3


@pytest.mark.parametrize("site", [(10, 20), (-15, 179), (86, -100)])
@pytest.mark.parametrize(
    ("group_km", "ground_km", "coning_deg"),
    [(1000, 781.9, 7.67), (2000, 1866.2, 0.90), (3000, 2878.7, 0.13)],
)
def test_ground_range_and_coning_have_their_worked_values(site, group_km, ground_km, coning_deg):
    bearing_deg, distance_km = seen_from(*site, radar(group_km, 30, *site))
    assert distance_km == pytest.approx(ground_km, abs=0.05)
    assert bearing_deg == pytest.approx(40 + 30 + coning_deg, abs=0.005)


@pytest.mark.parametrize("transmitter", [(10, 20), (11, 21), (8, 19), (12, 16)])
def test_a_bistatic_cell_lies_where_the_two_legs_average_to_its_group_range(transmitter):
    def leg_km(end):
        half_arc = seen_from(*end, geometry)[1] / 6371 / 2
        return 2 * abs(6671 * np.exp(1j * half_arc) - 6371)

    geometry = radar(1500, 12, transmitter=transmitter)
    assert (leg_km((10, 20)) + leg_km(transmitter)) / 2 == pytest.approx(1500, abs=0.1)


@pytest.mark.parametrize(
    ("geometry", "complaint"),
    [
        (radar(170), "starts at 170 km, too short for a sky wave"),
        (radar(1_500_000), "beyond two hops"),
        (radar(240, 45), "cone misses the ground"),
        (replace(radar(1500), transmitter=(-10, -20)), "transmitter"),
        (replace(radar(260, 45), transmitter=(9.5, 19.5)), "cone misses the ground"),
        (replace(radar(1197), transmitter=AHEAD), "1197 cannot place the beam at 0.0°"),
    ],
)
def test_a_path_that_cannot_exist_is_an_error(geometry, complaint):
    with pytest.raises(InputError, match=complaint):
        nominal_positions(geometry)


@pytest.mark.parametrize("geometry", [radar(590), radar(700, 45), radar(5200)])
def test_a_hint_that_cannot_reach_the_cells_is_no_error(geometry):
    assert 0.5 < seen_from(10, 20, geometry)[1] / geometry.range_km.item() < 1


def test_the_plane_returns_every_point_anywhere():
    rng = np.random.default_rng(0)
    for lat, lon in [(90, 0), (-89, 180), *rng.uniform([-90, -180], [90, 180], (20, 2))]:
        plane = Plane(lat, lon, rng.uniform(0, 360))
        points = rng.normal(0, 1500, 30) + 1j * rng.normal(0, 1500, 30)
        np.testing.assert_allclose(plane.from_lat_lon(*plane.to_lat_lon(points)), points, atol=1e-4)


def test_every_bistatic_geometry_that_is_taken_has_legs_that_add_up():
    rng, taken = np.random.default_rng(0), 0
    for _ in range(600):
        group_km, steer_deg = rng.uniform([620, -60], [1300, 60])
        lon, lat, _ = GEOD.fwd(20, 10, rng.uniform(0, 360), rng.uniform(0, 1.2e6))
        geometry = radar(group_km, steer_deg, transmitter=(lat, lon))
        try:
            ends = [seen_from(*end, geometry) for end in ((10, 20), (lat, lon))]
        except InputError:
            continue
        taken += 1
        top_km = 6371 + Mirror(geometry).height_km
        tops = [top_km * np.exp(1j * ground_km / 6371 / 2) - 6371 for _, ground_km in ends]
        assert abs(tops[0]) + abs(tops[1]) == pytest.approx(group_km, abs=0.5)
        cone_sine = np.sin(np.radians(ends[0][0] - 40)) * np.sin(np.angle(tops[0]))
        assert cone_sine == pytest.approx(np.sin(np.radians(steer_deg)), abs=1e-3)
    assert taken > 200


@pytest.mark.parametrize("transmitter", [None, (11, 21)])
def test_the_way_back_returns_the_radars_coordinates(transmitter):
    path = Mirror(radar(1500, 5, transmitter=transmitter))
    coordinates = np.random.default_rng(0).uniform([1100, -45], [3800, 45], (300, 2)).T
    np.testing.assert_allclose(path.to_radar(*path.to_ground(*coordinates)), coordinates, atol=0.01)


def test_no_path_is_an_answer():
    path = Mirror(radar(1500))
    too_short_too_long_and_off_the_cone = path.to_ground([590, 5000, 700], [0, 0, 45])
    behind_and_over_the_horizon = path.to_radar([0, 50], [10, 90])
    assert np.isnan(too_short_too_long_and_off_the_cone).all()
    assert np.isnan(behind_and_over_the_horizon).all()
