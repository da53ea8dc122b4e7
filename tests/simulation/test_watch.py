"""What arises from the rays, in a dwell and in its truth."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from coastlock.dwell.types import SEA, UNKNOWN
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import displacement_km
from coastlock.errors import InputError
from coastlock.propagation.mirror import nominal_positions
from coastlock.simulation.conditions import Conditions, Sea
from coastlock.simulation.fields import GroundField
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import site_geometry
from coastlock.simulation.traced.ionosphere import SporadicE, Wave
from coastlock.simulation.traced.paths import MODES
from coastlock.simulation.traced.profiles import HEIGHTS_KM
from coastlock.simulation.traced.watch import Watch
from tests.simulation import layers
from tests.simulation.layers import EPOCH, SITE

E, F, HIGH, EF, FE, TWO = (MODES.index(name) for name in ("E", "F", "F-high", "EF", "FE", "2F"))
GREECE = site_geometry(*SITE, 330.0, grid=(60, 8), first_range_km=1300, cell_km=10)
RADAR = Radar(14e6, 4.0, 256)
SHEET = SporadicE(110.0, 4.0, GroundField.draw(np.random.default_rng(0), 100), patchiness=0)


def watch(ionosphere=None, geometry=GREECE, radar=RADAR, **more):
    return Watch(ionosphere or layers.quasi_parabolic(), EPOCH, geometry, radar, **more)


def apart_km(one, other):
    return np.abs(displacement_km(*one, *other))


def place(truth, mode):
    return truth.mode_lat[mode], truth.mode_lon[mode]


def test_the_skip_zone_is_dark_and_its_edge_is_bright():
    elevation_deg = np.arange(1, 40, 0.01)
    dark = GREECE.range_km < np.nanmin(layers.closed_form(14e6, elevation_deg)[1])
    scene = watch().scene(np.random.default_rng(0))
    power, truth = scene.dwell.values.mean(axis=(1, 2)), scene.truth
    assert 10 < dark.sum() < 40
    assert power[dark] == pytest.approx(1, abs=0.2)
    assert power[~dark].min() > 3
    assert np.isnan(truth.lat[dark]).all()
    assert (scene.dwell.labels[dark] == UNKNOWN).all()
    lit_db = truth.clutter_db[~dark, 0]
    assert lit_db.argmax() < 3
    assert lit_db.max() - lit_db[15] > 8  # distance alone would give under 2 dB


def test_low_and_high_rays_land_where_the_closed_form_says():
    elevation_deg = np.arange(1, 40, 0.001)
    ground_km, group_km = layers.closed_form(14e6, elevation_deg)
    truth, turn, last = watch().truth, np.nanargmin(group_km), np.nanargmax(group_km[15000:])
    row = np.searchsorted(GREECE.range_km, group_km[turn] + 30)
    for mode, branch in (F, slice(turn, 0, -1)), (HIGH, slice(turn, 15000 + last)):
        expected_km = np.interp(GREECE.range_km[row], group_km[branch], ground_km[branch])
        assert apart_km(SITE, place(truth, mode))[row] == pytest.approx(expected_km, abs=1)
    assert (truth.mode_share[F, row] > truth.mode_share[HIGH, row]).all()


@pytest.mark.parametrize("transmitter", [None, (28.2, 32.0), (25.5, 28.0)])
def test_a_sheet_in_a_vacuum_is_the_mirror_at_any_steer(transmitter):
    vacuum = layers.level(0 * HEIGHTS_KM, sporadic=replace(SHEET, height_km=280.0))
    geometry = replace(GREECE, azimuth_deg=np.linspace(-45, 45, 7), transmitter=transmitter)
    truth, nominal = watch(vacuum, geometry).truth, nominal_positions(geometry)
    assert apart_km(place(truth, E), (nominal.lat, nominal.lon)).max() < 0.1
    assert truth.mode_height_km[E] == pytest.approx(280, abs=0.1 if transmitter is None else 2)


def test_each_mode_has_its_own_ground_land_and_shift():
    rising = replace(SHEET, tide_km=50)
    truth = watch(layers.quasi_parabolic(sporadic=rising), radar=Radar(11e6, 4.0, 256)).truth
    by_e, mixed, by_f = (apart_km(SITE, place(truth, mode)) for mode in (E, EF, F))
    assert (by_e - mixed > 20).all()
    assert (mixed - by_f > 20).all()
    assert truth.mode_share.sum(axis=0) == pytest.approx(1)
    assert np.abs(truth.mode_land_share[E] - truth.mode_land_share[F]).max() > 0.9
    for mode in (E, F, EF, FE):
        on_land = LandMask.world().surface(*place(truth, mode)) != SEA
        assert np.mean(on_land == (truth.mode_land_share[mode] > 0.5)) > 0.95

    incidence_sine = R * np.sin(by_e / 2 / R) / (GREECE.range_km[:, None] / 2)
    rise_km_s = 50 * 2 * np.pi / 43200
    expected_hz = -4 * rise_km_s * np.sqrt(1 - incidence_sine**2) * 11e6 / 299_792.458
    assert truth.mode_shift_hz[E] == pytest.approx(expected_hz, rel=0.01)
    assert truth.mode_shift_hz[EF] == pytest.approx(expected_hz / 2, rel=0.05)
    assert truth.mode_shift_hz[F] == pytest.approx(0, abs=1e-6)


def test_no_cell_has_one_truth_where_modes_share_its_echo():
    truth = watch(layers.quasi_parabolic(sporadic=SHEET), radar=Radar(11e6, 4.0, 256)).truth
    shared = truth.mode_share.max(axis=0) < 2 / 3
    assert shared.any()
    assert np.isnan(truth.lat[shared]).all()
    assert np.isnan(watch(conditions=Conditions(clutter_to_noise_db=-5)).truth.lat).all()


def test_two_hops_land_twice_as_far_as_one():
    far = replace(GREECE, range_km=2 * GREECE.range_km)
    radar = Radar(11e6, 4.0, 256)
    one, two = watch(radar=radar).truth, watch(geometry=far, radar=radar).truth
    once_km = apart_km(SITE, place(one, F))
    assert apart_km(SITE, place(two, TWO)) == pytest.approx(2 * once_km, abs=0.5)


def test_the_bragg_lines_follow_the_grazing_angle_and_the_shift():
    lifting = Wave(1.0, 1e8, 0.0, 1e8, phase_rad=np.pi)
    geometry = site_geometry(*SITE, 320.0, grid=(2, 60), first_range_km=1130, beam_deg=0.05)
    still = Conditions(sea=Sea(0, 0, 0.004, -30, 0, 0))
    still = replace(still, ionosphere=replace(still.ionosphere, wobble_rad=0))
    ionosphere, radar = layers.quasi_parabolic(waves=(lifting,)), Radar(9e6, 4.0, 1024)
    scene = watch(ionosphere, geometry, radar, conditions=still).scene(np.random.default_rng(0))
    assert (scene.dwell.labels == SEA).all()
    shift_hz, grazing_deg = (
        scene.truth.mode_shift_hz[F].mean(),
        scene.truth.mode_grazing_deg[F].mean(),
    )
    doppler_hz, power = scene.dwell.axis.doppler_hz, scene.dwell.values.mean(axis=(0, 1))
    low, high = (
        np.average(doppler_hz, weights=power**2 * (side * (doppler_hz - shift_hz) > 0))
        for side in (-1, 1)
    )
    assert shift_hz < -0.3
    assert grazing_deg > 20
    assert (low + high) / 2 == pytest.approx(shift_hz, abs=0.003)
    assert (high - low) / 2 == pytest.approx(
        0.306 * np.cos(np.radians(grazing_deg)) ** 0.5, abs=0.003
    )


def test_the_ground_moves_smoothly_as_waves_pass():
    waves = Wave(0.5, 300.0, 300.0, 150.0), Wave(8.0, 1500.0, 180.0, 500.0)
    first = watch(layers.quasi_parabolic(waves=waves), radar=Radar(11e6, 4.0, 256))
    now, soon, later = (first.at(EPOCH + timedelta(seconds=s)).truth for s in (0, 10, 900))
    assert 0 < np.nanmax(apart_km(place(now, F), place(soon, F))) < 1
    assert np.nanmean(apart_km(place(now, F), place(later, F))) > 3
    assert np.isfinite(now.lat).mean() > 0.8


def test_any_coordinate_is_located_as_the_dwells_own_cells_are():
    waves = (Wave(2.0, 300.0, 300.0, 150.0),)
    first = watch(layers.quasi_parabolic(waves=waves, sporadic=SHEET)).at(carrier_hz=11e6)
    rows, beams = np.array([0, 31, 59]), np.array([7, 2, 4])
    for mode in ("E", "F", "FE"):
        located = first.locate(GREECE.range_km[rows], GREECE.azimuth_deg[beams], mode)
        expected = [degrees[rows, beams] for degrees in place(first.truth, MODES.index(mode))]
        assert apart_km(located, expected).max() < 0.01
    assert np.isnan(first.locate(500, 0, "F")).all()
    with pytest.raises(InputError, match="F-high"):
        first.locate(1500, 0, "F2")


def test_a_carrier_that_no_layer_returns_gives_noise_alone():
    scene = watch().at(carrier_hz=45e6).scene(np.random.default_rng(0))
    assert scene.dwell.values.mean() == pytest.approx(1, abs=0.05)
    assert (scene.dwell.labels == UNKNOWN).all()
