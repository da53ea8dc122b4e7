"""The tracer, against values that were found without it."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.simulation.traced.ionosphere import Wave
from coastlock.simulation.traced.profiles import HEIGHTS_KM, Climatology
from coastlock.simulation.traced.rays import ELEVATIONS_DEG, shoot
from tests.simulation import layers
from tests.simulation.layers import EPOCH

LIGHT_MPS = 299_792_458


def beam(ionosphere, carrier_hz, elevation_deg, steer_deg=0.0, time=EPOCH, hop=0):
    medium = ionosphere.medium(time, carrier_hz)
    steer, elevation = np.array([steer_deg]), np.array(elevation_deg, float)
    return shoot(medium, carrier_hz, 0.0, steer, elevation, longest_km=9000)[hop][0]


@pytest.mark.parametrize(("carrier_hz", "steepest_deg"), [(9e6, 44), (14e6, 23), (20e6, 10)])
def test_a_quasi_parabolic_layer_gives_its_closed_form(carrier_hz, steepest_deg):
    elevation_deg = np.arange(2.0, steepest_deg)
    ground_km, group_km = layers.closed_form(carrier_hz, elevation_deg)
    for hops in (1, 2):
        rays = beam(layers.quasi_parabolic(), carrier_hz, elevation_deg, hop=hops - 1)
        assert np.abs(rays.ground) / hops == pytest.approx(ground_km, abs=1.5)
        assert rays.group_km / hops == pytest.approx(group_km, abs=1.5)
        assert rays.grazing_deg == pytest.approx(elevation_deg, abs=0.01)


@pytest.mark.parametrize("carrier_hz", [9e6, 14e6, 20e6])
def test_its_skip_distance_is_right_and_steeper_rays_escape(carrier_hz):
    rays = beam(layers.quasi_parabolic(), carrier_hz, ELEVATIONS_DEG)
    ground_km, _ = layers.closed_form(carrier_hz, ELEVATIONS_DEG)
    assert np.nanmin(np.abs(rays.ground)) == pytest.approx(np.nanmin(ground_km), abs=1)
    assert np.array_equal(np.isnan(rays.group_km), np.isnan(ground_km))


def test_rays_by_the_e_and_f_layers_agree_with_pyrayhf():
    elevation_deg = np.array([2, 4, 10, 14, 20, 26, 30])
    rays = beam(layers.level(layers.two_layers_mhz(HEIGHTS_KM)), 14e6, elevation_deg)
    ground_km, group_km = layers.by_pyrayhf(14e6, elevation_deg, step_km=0.05)
    assert rays.apex_km[0] < 110 < 200 < rays.apex_km[-1]
    assert np.abs(rays.ground) == pytest.approx(ground_km, abs=0.5)
    assert rays.group_km == pytest.approx(group_km, abs=0.5)


def test_a_steered_ray_lands_on_its_cone():
    rays = beam(layers.quasi_parabolic(), 9e6, [10, 40], steer_deg=30)
    assert np.angle(rays.ground, deg=True) == pytest.approx([30.512, 40.746], abs=0.002)


def test_a_rising_layer_shifts_a_ray_as_a_rising_mirror_would():
    length_km, rise_mps = 1e8, 10.0  # so long a wave that the whole layer rises as one
    wave = Wave(1.0, length_km, 0.0, rise_mps * length_km / (2 * np.pi), phase_rad=np.pi)
    dense = layers.level(10 * np.sqrt(((HEIGHTS_KM - 250) / 10).clip(0, 4)), waves=(wave,))
    elevation_deg = np.array([5, 15, 30])
    incidence = np.arcsin(R * np.cos(np.radians(elevation_deg)) / (R + 251))
    expected_hz = -2 * rise_mps * np.cos(incidence) * 10e6 / LIGHT_MPS
    assert beam(dense, 10e6, elevation_deg).shift_hz == pytest.approx(expected_hz, rel=0.01)


def test_a_layer_that_rises_to_the_right_pushes_rays_to_the_right():
    slope, length_km = 0.01, 1e5
    tilt = Wave(slope * length_km / (2 * np.pi), length_km, 90.0, 0.0)
    dense = layers.level(10 * np.sqrt(((HEIGHTS_KM - 250) / 10).clip(0, 4)), waves=(tilt,))
    rays = beam(dense, 10e6, [30])
    assert rays.ground.imag == pytest.approx(2 * slope * 252, rel=0.1)  # a tilted mirror's


def test_the_shift_through_waves_is_the_rate_of_the_group_path_where_they_are_equal():
    """In a layer as sharp as a mirror, the phase path is the group path."""
    wave = Wave(8.0, 2500.0, 20.0, 900.0, phase_rad=1.0)
    sharp = layers.level(15 * np.sqrt(((HEIGHTS_KM - 250) / 10).clip(0, 4)), waves=(wave,))
    elevation_deg = np.arange(10, 30, 0.25)
    before, now, after = (
        beam(sharp, 10e6, elevation_deg, time=EPOCH + timedelta(seconds=s)) for s in (-70, 0, 70)
    )
    ground_km = np.abs(now.ground)[10:-10]
    first, last = (
        np.interp(ground_km, np.abs(rays.ground)[::-1], rays.group_km[::-1])
        for rays in (before, after)
    )
    expected_hz = -(last - first) * 1e3 / 140 * 10e6 / LIGHT_MPS
    assert np.ptp(expected_hz) > 0.1
    assert np.median(np.abs(now.shift_hz[10:-10] - expected_hz)) < 0.008


def test_climatology_absorbs_by_day_and_shifts_up_at_sunrise():
    ionosphere = replace(layers.quasi_parabolic(), background=Climatology(EPOCH, 120.0))
    sunrise, noon, midnight = (
        beam(ionosphere, 8e6, [22], time=EPOCH + timedelta(hours=hours)) for hours in (-5.5, 0, 12)
    )
    assert noon.loss_db > 5 * midnight.loss_db > 0
    assert sunrise.shift_hz > 0.05


def test_climatology_does_not_jump_between_its_intervals_or_at_midnight():
    background, plane = Climatology(EPOCH, 120.0), layers.quasi_parabolic().plane
    for hours in (0.5, 14):
        moment = EPOCH + timedelta(hours=hours)
        before, after = (
            background.plasma(plane, moment - timedelta(seconds=s))[..., 0] for s in (0.01, 0)
        )
        assert np.abs(after - before).max() < 1e-3
