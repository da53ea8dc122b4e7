from dataclasses import replace

import numpy as np
import pytest

from coastlock.simulation.clutter import labels_of, receive, simulate_dwell
from coastlock.simulation.conditions import Conditions, Ionosphere, Land, Noise, OtherGround, Sea
from coastlock.simulation.domains import draw_setting, paper_domain
from coastlock.simulation.radar import WINDOWS, Radar

RADAR = Radar(carrier_hz=16e6, prf_hz=5.12, pulses=512)  # 0.01 Hz bins; Bragg lines at 0.408 Hz
STILL = Conditions(
    clutter_to_noise_db=60,
    sea=Sea(10, 0, continuum_db=-29, current_spread_mps=0, grazing_deg=0),
    land=Land(level_db=-10, texture_db=0),
    ionosphere=Ionosphere(0, 0, 0, 0),
)


def simulate(land_share, radar=RADAR, cells=(30, 10), **changes):
    conditions = replace(STILL, **changes)
    return simulate_dwell(np.random.default_rng(1), np.full(cells, land_share), radar, conditions)


def peak_hz(dwell):
    return dwell.axis.doppler_hz[dwell.values.mean(axis=(0, 1)).argmax()]


def power_db(dwell, centre_hz, reach_hz=0.08):
    band = np.abs(dwell.axis.doppler_hz - centre_hz) < reach_hz
    return 10 * np.log10(dwell.values[..., band].sum(axis=-1).mean())


def test_wind_sets_the_ratio_of_the_bragg_lines():
    sea = simulate(0.0)
    assert peak_hz(sea) == pytest.approx(0.408, abs=0.011)
    assert power_db(sea, 0.408) - power_db(sea, -0.408) == pytest.approx(10, abs=0.8)
    assert power_db(sea, 0, reach_hz=3) == pytest.approx(60, abs=0.6)


def test_a_coast_shares_its_power_between_the_surfaces():
    coast = simulate(0.5)
    assert power_db(coast, 0) == pytest.approx(60 - 10 - 3, abs=0.8)
    assert power_db(coast, 0.408) == pytest.approx(60 - 0.41 - 3, abs=0.8)


def test_a_current_moves_the_sea_by_twice_its_speed_over_the_wavelength():
    sea = simulate(0.0, sea=replace(STILL.sea, current_mps=1.0))
    assert peak_hz(sea) == pytest.approx(0.408 + 2 / 18.74, abs=0.011)


def test_the_ionosphere_shifts_land_and_adds_a_second_mode():
    land = simulate(1.0, ionosphere=Ionosphere(0.7, 0, 0, 0, modes=((-0.5, -8.0),)))
    assert peak_hz(land) == pytest.approx(0.7, abs=0.011)
    assert power_db(land, 0.7) - power_db(land, 0.2, 0.2) == pytest.approx(8, abs=2.5)


def test_a_line_past_half_the_repetition_rate_aliases():
    sea = simulate(0.0, Radar(16e6, 1.28, 128), ionosphere=Ionosphere(0.5, 0, 0, 0))
    assert peak_hz(sea) == pytest.approx(0.908 - 1.28, abs=0.011)


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("looks", [1, 9])
def test_noise_has_unit_power_and_averaging_smooths_it(window, looks):
    radar = replace(RADAR, pulses=128, window=window, looks=looks)
    silent = simulate(0.0, radar, noise=Noise(silent_share=1))
    assert silent.values.mean() == pytest.approx(1, abs=0.03)
    assert silent.values.std() == pytest.approx(looks**-0.5, rel=0.05)
    assert (silent.labels == 255).all()


def test_padding_and_cropping_shape_the_axis():
    dwell = simulate(1.0, replace(RADAR, padding=2, crop_hz=(-0.999, 1.501)), cells=(1, 1))
    assert dwell.values.shape == (1, 1, 500)
    assert dwell.axis.bin_hz == pytest.approx(0.005)


def test_lightning_raises_whole_ranges_and_meteors_single_cells():
    def raised(noise):
        return simulate(0.0, clutter_to_noise_db=-30, noise=noise).values.mean(axis=-1) > 1.5

    struck = raised(Noise(lightning_share=0.3))
    assert 0 < struck.mean() < 1
    assert (struck == struck[:, :1]).all()
    assert 0.03 < raised(Noise(meteor_share=0.1, interference_db=25)).mean() < 0.16


def test_a_tone_stands_at_one_frequency_in_every_cell():
    dwell = simulate(0.0, clutter_to_noise_db=-30, noise=Noise(tones=1, interference_db=35))
    assert np.ptp(dwell.values.argmax(axis=-1)) <= 1


def test_boundary_means_ten_to_ninety_percent_land():
    assert labels_of(np.array([0, 0.09, 0.1, 0.9, 0.91, 1])).tolist() == [0, 0, 2, 2, 1, 1]


def test_a_paper_domain_is_balanced():
    dwell = paper_domain(np.random.default_rng(0), 128, cells_per_class=10)
    assert dwell.values.shape == (30, 1, 128)
    assert np.bincount(dwell.labels.ravel()).tolist() == [10, 10, 10]


@pytest.mark.parametrize("kind", ["calm", "rough", "unusual", "surface-wave"])
def test_every_kind_of_dwell_is_finite_and_repeats_with_its_seed(kind):
    def draw(seed):
        rng = np.random.default_rng(seed)
        return draw_setting(rng, kind).simulate(rng).values

    for seed in range(4):
        values = draw(seed)
        assert np.isfinite(values).all()
        assert values.min() >= 0
        np.testing.assert_array_equal(values, draw(seed))


def test_a_given_channel_moves_every_echo_and_is_named_in_the_truth():
    radar, conditions = Radar(15e6, 8.0, 256), Conditions(60, ionosphere=Ionosphere(0.25, 0, 0))
    channel = (np.exp(2j * np.pi * np.outer(radar.seconds, [1, -0.5])) @ [3, 1.5]).astype("F")
    reception = receive(np.random.default_rng(0), np.ones((8, 8)), radar, conditions, channel)
    power, axis = radar.spectra(reception.samples)
    weak, strong = np.interp([-0.25, 1.25], axis.doppler_hz, power.mean(axis=(0, 1)))
    assert weak / strong == pytest.approx(0.25, rel=0.05)
    assert [path.shift_hz.mean() for path in reception.paths] == pytest.approx([-0.25, 1.25])


def test_another_layer_sees_displaced_ground_at_its_own_shift():
    ionosphere = Ionosphere(0, 0, 0, other_ground=(OtherGround(1.5, 0, 0, displacement_cells=10),))
    land_share = np.repeat([0.0, 1.0], 20)[:, None] * np.ones(16)
    conditions = Conditions(60, ionosphere=ionosphere, sea=Sea(continuum_db=-60))
    dwell = simulate_dwell(np.random.default_rng(0), land_share, Radar(15e6, 8.0, 256), conditions)
    for shift_hz, first_row in ((0, 20), (1.5, 10)):
        line = dwell.values[..., np.abs(dwell.axis.doppler_hz - shift_hz) < 0.08].mean(axis=(1, 2))
        assert np.argmax(line > 300) == first_row
