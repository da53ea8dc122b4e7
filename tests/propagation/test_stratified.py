import numpy as np
import pytest

from coastlock.dwell.types import RadarGeometry
from coastlock.propagation.mirror import Mirror
from coastlock.propagation.stratified import Fan, Stratified

R, BASE, PEAK = 6371.0, 6571.0, 6671.0  # radii
HEIGHT_KM = np.arange(80.0, 400, 1)
SHAPE = 1 - ((R + HEIGHT_KM - PEAK) / (PEAK - BASE) * BASE / (R + HEIGHT_KM)) ** 2
PLASMA_MHZ = 7 * np.sqrt(SHAPE.clip(0))
RADAR = RadarGeometry(0, 0, 90, np.array([2000.0]), np.array([0.0]), 300.0)


def test_a_quasi_parabolic_layer_has_the_closed_form_of_croft_and_hoogasian():
    elevation = np.radians([3.0, 10, 17, 23])
    ratio, p = (7 / 14) ** 2, R * np.cos(elevation)
    k = ratio * (BASE / (PEAK - BASE)) ** 2
    a, b, c = 1 - ratio + k, -2 * PEAK * k, PEAK**2 * k - p**2
    entry, gap = np.arccos(p / BASE), b**2 - 4 * a * c
    inner = np.log(gap / (4 * c * (np.sin(entry) + np.sqrt(c) / BASE + b / (2 * np.sqrt(c))) ** 2))
    ground_km = 2 * R * (entry - elevation - p / (2 * np.sqrt(c)) * inner)
    rise = BASE * np.sin(entry)
    inner = np.log(gap / (2 * a * BASE + b + 2 * np.sqrt(a) * rise) ** 2)
    group_km = 2 * (rise - R * np.sin(elevation) - (rise + b / (4 * np.sqrt(a)) * inner) / a)

    fan = Fan.trace(HEIGHT_KM, PLASMA_MHZ, 14e6, np.degrees(elevation))
    np.testing.assert_allclose(fan.ground_km, ground_km, atol=0.5)
    np.testing.assert_allclose(fan.group_km, group_km, atol=0.5)


@pytest.mark.parametrize(("mode", "hops"), [("F", 1), ("2F", 2)])
def test_a_profile_lands_each_ray_where_it_was_traced_and_has_a_skip_zone(mode, hops):
    fan = Fan.trace(HEIGHT_KM, PLASMA_MHZ, 14e6, np.array([6.0, 12, 16, 60]))
    path = Stratified(HEIGHT_KM, PLASMA_MHZ, RADAR, 14e6, mode=mode)
    lat, lon = path.to_ground(hops * fan.group_km[:3], 0)
    np.testing.assert_allclose(lon * 111.3195, hops * fan.ground_km[:3], atol=0.3)
    np.testing.assert_allclose(path.to_radar(lat, lon)[0], hops * fan.group_km[:3], atol=0.05)
    assert np.isnan(fan.ground_km[3])  # it escapes
    assert np.isnan(path.to_ground(hops * 900, 0)).all()
    assert np.isnan(path.to_radar(0, hops * 6)).all()


@pytest.mark.parametrize("mode", ["EF", "FE"])
def test_a_mixed_paths_legs_average_to_its_range_and_the_last_sets_its_cone(mode):
    path = Mirror(RADAR, mode=mode)
    point = path.ground(1500, 30)
    tops = [(R + km) * np.exp(0.5j * abs(point) / R) - R for km in (110, 300)]
    assert abs(tops[0]) + abs(tops[1]) == pytest.approx(1500, abs=0.05)
    assert np.sin(np.angle(point)) * np.sin(np.angle(tops[mode == "EF"])) == pytest.approx(0.5)
