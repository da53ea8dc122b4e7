"""Dwells that are not what they seem give the right map, `unknown` or a refusal with its cause."""

from dataclasses import replace

import numpy as np
import pytest

from coastlock.clutter.bragg import Screened, every_mode
from coastlock.clutter.doubt import are_smeared
from coastlock.clutter.lines import BINS, Centred
from coastlock.dwell.types import SEA, UNKNOWN, DopplerAxis, Dwell
from coastlock.errors import InputError
from coastlock.models.model import Model, shipped_store
from coastlock.pipeline import process
from coastlock.simulation.clutter import simulate_dwell
from coastlock.simulation.conditions import Conditions, Ionosphere, Noise, Sea
from coastlock.simulation.domains import draw_setting, paper_domain
from coastlock.simulation.radar import Radar

RADAR = Radar(15e6, 8.0, 256)
AXIS = DopplerAxis(np.arange(-128, 128) / 32, 15e6)
LAND_SHARE = np.repeat([0.0, 0.5, 1.0], [24, 2, 22])[:, None] * np.ones(12)


@pytest.fixture(scope="module", params=["1", "2"])
def model(request):
    return Model.load(shipped_store() / request.param, "cpu")


def coast(shift_hz=0.1, radar=RADAR, land_share=LAND_SHARE, **more):
    conditions = Conditions(50, ionosphere=Ionosphere(shift_hz, shift_spread_hz=0.01), **more)
    return simulate_dwell(np.random.default_rng(1), land_share, radar, conditions)


def noise(seed=0):
    return np.random.default_rng(seed).exponential(size=(48, 12, 256)).astype(np.float32)


def labels(dwell, model):
    return process(dwell, model).map.labels


@pytest.mark.parametrize("seed", range(4))
def test_noise_and_a_steady_tone_are_unknown(model, seed):
    conditions = Conditions(noise=Noise(silent_share=1, tones=1, interference_db=30))
    dwell = simulate_dwell(np.random.default_rng(seed), LAND_SHARE, RADAR, conditions)
    assert (labels(dwell, model) == UNKNOWN).all()


@pytest.mark.parametrize("at", [128, 135, 200])
@pytest.mark.parametrize("change", [np.add, np.multiply], ids=["steady", "fading"])
def test_a_tone_in_one_bin_is_unknown(model, at, change):
    power = noise()
    power[..., at] = change(power[..., at], 1000)
    assert (labels(Dwell(power, AXIS), model) == UNKNOWN).all()


@pytest.mark.parametrize(
    ("floor", "least"), [(0, 0), (0.69, 0), (1, 0), (3, 0), (1, 1e-12), (1, 1e-3), (3, 1e-3)]
)
def test_noise_is_unknown_whatever_was_subtracted(model, floor, least):
    power = np.maximum(noise() - np.float32(floor), np.float32(least))
    assert np.mean(labels(Dwell(power, AXIS), model) != UNKNOWN) < 0.002


@pytest.mark.parametrize("least", [0, 1e-12])
def test_clutter_is_mapped_after_its_floor_was_subtracted(model, least):
    dwell = coast()
    subtracted = replace(dwell, values=np.maximum(dwell.values - 1, np.float32(least)))
    assert np.mean(labels(subtracted, model) == dwell.labels) > 0.95


@pytest.mark.parametrize("land_share", [LAND_SHARE, 0 * LAND_SHARE], ids=["coast", "open sea"])
@pytest.mark.parametrize(
    ("carrier", "axis", "seen_mhz"), [(0.5, 1, 15), (2, 1, 15), (1, 2, 60), (1, 2 * np.pi / 4, 37)]
)
def test_a_carrier_or_an_axis_that_disagrees_with_the_bragg_lines_is_refused(
    model, land_share, carrier, axis, seen_mhz
):
    wrong = DopplerAxis(AXIS.doppler_hz * axis, AXIS.carrier_hz * carrier)
    with pytest.raises(InputError, match="`carrier_hz` or the Doppler axis disagrees") as caught:
        labels(replace(coast(land_share=land_share), axis=wrong), model)
    named_mhz = float(str(caught.value).split("as at about ")[1].split()[0])
    assert named_mhz == pytest.approx(seen_mhz, rel=0.2)


@pytest.mark.parametrize(
    ("land_share", "radar", "carrier", "axis"),
    [
        (0 * LAND_SHARE, RADAR, 1, 0.5),
        (LAND_SHARE, Radar(15e6, 3.0, 128), 2, 1),
        (np.ones((80, 1)) * (np.arange(24) < 20), RADAR, 0.5, 1),
    ],
    ids=["open sea on half the axis", "a short axis", "sea in the last beams"],
)
def test_a_wrong_spacing_is_refused_on_less_evidence(model, land_share, radar, carrier, axis):
    dwell = coast(radar=radar, land_share=land_share)
    wrong = DopplerAxis(dwell.axis.doppler_hz * axis, dwell.axis.carrier_hz * carrier)
    with pytest.raises(InputError, match="`carrier_hz` or the Doppler axis disagrees"):
        labels(replace(dwell, axis=wrong), model)


@pytest.mark.parametrize(
    ("kind", "seed"),
    [("crowded", [0, 5, 39]), ("crowded", [0, 5, 72]), ("layered", [0, 6, 73])],
)
def test_lines_of_two_modes_are_not_taken_for_a_wrong_carrier(model, kind, seed):
    rng = np.random.default_rng(seed)
    dwell, _ = draw_setting(rng, kind).with_paths(rng)
    assert (labels(dwell, model) != UNKNOWN).any()


def test_land_through_a_split_channel_is_not_taken_for_a_wrong_carrier(model):
    conditions = Conditions(50, ionosphere=Ionosphere(modes=((1.15, -2.0),)))
    dwell = simulate_dwell(np.random.default_rng(0), 1 + 0 * LAND_SHARE, RADAR, conditions)
    assert np.mean(labels(dwell, model) == dwell.labels) > 0.9


@pytest.mark.parametrize("shift_hz", [2.6, 2.8, -3.0, 5.0, -7.5])
def test_large_shifts_are_followed(model, shift_hz):
    dwell = coast(shift_hz, Radar(15e6, 20.0, 512))
    found = process(dwell, model).map
    assert np.abs(found.echoes.shift_hz - shift_hz).max() < 0.1
    assert np.mean(found.labels == dwell.labels) > 0.95


@pytest.mark.parametrize("prf_hz", [2.5, 4.0, 5.5, 8.0])
def test_an_unshifted_spectrum_under_a_centred_axis_is_mapped(model, prf_hz):
    dwell = coast(0.02, Radar(15e6, prf_hz, 128))
    unshifted = replace(dwell, values=np.fft.ifftshift(dwell.values, axes=-1))
    assert np.mean(labels(unshifted, model) == dwell.labels) > 0.95


@pytest.mark.parametrize("continuum_db", [-29, -10])
@pytest.mark.parametrize("refill", [noise(1)[..., :9], 0], ids=["refilled", "blank"])
def test_a_notch_leaves_land_and_its_coast_unknown(model, continuum_db, refill):
    dwell = coast(0.0, sea=Sea(continuum_db=continuum_db))
    dwell.values[..., 124:133] = refill
    found = labels(dwell, model)
    assert np.mean((found != dwell.labels) & (found != UNKNOWN)) < 0.005
    assert np.mean(found[:18] == dwell.labels[:18]) > 0.95


def test_unrelated_rows_are_mapped_as_they_are_one_at_a_time(model):
    rows = paper_domain(np.random.default_rng(0), 512, cells_per_class=64)
    together = np.mean(labels(rows, model) == rows.labels)
    alone = [labels(Dwell(row[None], rows.axis), model)[0] for row in rows.values]
    assert together > max(0.75, np.mean(alone == rows.labels) - 0.05)


@pytest.mark.parametrize("seed", range(6))
def test_wide_band_interference_does_not_make_neighbours_seem_unrelated(seed):
    conditions = Conditions(42, noise=Noise(bands=2, interference_db=35))
    dwell = simulate_dwell(np.random.default_rng(seed), LAND_SHARE, RADAR, conditions)
    assert Screened.of(dwell).related


def test_a_tone_is_noticed_as_interference_and_clutter_is_not():
    dwell = coast()
    assert not every_mode(dwell).interfered
    dwell.values[..., 150] += 300
    assert every_mode(dwell).interfered


def drawn(kind, seed):
    rng = np.random.default_rng(seed)
    return draw_setting(rng, kind).simulate(rng)


@pytest.mark.parametrize(
    ("kind", "seed"), [("surface-wave", [2027, 3, 54]), ("layered", [2027, 6, 84])]
)
def test_a_small_sound_dwell_that_mimics_another_spacing_is_mapped(model, kind, seed):
    dwell = drawn(kind, seed)
    assert np.mean((labels(dwell, model) == dwell.labels)[dwell.labels != UNKNOWN]) > 0.9


@pytest.mark.parametrize(
    ("kind", "seed", "carrier"),
    [("layered", [2027, 6, 59], 1), ("rough", [1, 1, 34], 0.5), ("rough", [2027, 1, 6], 2)],
)
def test_a_small_dwell_whose_carrier_stays_in_doubt_is_unknown(model, kind, seed, carrier):
    dwell = drawn(kind, seed)
    axis = replace(dwell.axis, carrier_hz=dwell.axis.carrier_hz * carrier)
    found = process(replace(dwell, axis=axis), model).map
    assert all((mode.labels == UNKNOWN).all() for mode in (found, *found.modes))
    assert any("`carrier_hz`" in warning for warning in found.warnings)


@pytest.mark.parametrize("shift_hz", [5.0, -7.5])
def test_unrelated_rows_are_mapped_in_a_crop_around_a_large_shift(model, shift_hz):
    radar = Radar(15e6, 20.0, 512, crop_hz=(shift_hz - 2, shift_hz + 2))
    rows = [coast(shift_hz + each, radar, np.zeros((8, 1))) for each in (-0.3, 0.3)]
    dwell = Dwell(np.stack([row.values for row in rows], 1).reshape(16, 1, -1), rows[0].axis)
    assert not Screened.of(dwell).related
    found = process(dwell, model).map
    assert np.abs(found.echoes.shift_hz.reshape(8, 2) - shift_hz - [-0.3, 0.3]).max() < 0.1
    assert np.mean(found.labels == SEA) > 0.9


@pytest.mark.filterwarnings("error")
def test_a_strong_line_on_no_floor_at_all_is_not_smeared():
    spectra = np.zeros((3, 3, BINS), np.float32)
    spectra[..., BINS // 2] = 1e12
    assert not are_smeared(Centred.measured(spectra), np.zeros((3, 3), np.float32))
