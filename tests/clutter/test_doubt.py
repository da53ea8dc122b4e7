"""Dwells that are not what they seem give the right map, `unknown` or a refusal with its cause."""

from dataclasses import replace

import numpy as np
import pytest

from coastlock.clutter.bragg import Screened, every_mode
from coastlock.clutter.doubt import are_smeared
from coastlock.clutter.lines import BINS, Centred
from coastlock.dwell.types import LAND, SEA, UNKNOWN, DopplerAxis, Dwell
from coastlock.errors import InputError
from coastlock.models.model import Model, shipped_store
from coastlock.pipeline import process
from coastlock.simulation.clutter import simulate_dwell
from coastlock.simulation.conditions import Conditions, Ionosphere, Noise, Scatter, Sea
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


def tone(grid, radar=RADAR):
    """Spectra of noise and a line 30 dB over it that does not fade, between two bins."""
    rng = np.random.default_rng(2)
    samples = rng.normal(0, 0.5**0.5, (1, *grid, radar.pulses, 2)) @ [1, 1j]
    phase = 0.73 * radar.seconds + rng.random((*grid, 1))
    return radar.spectra((samples + 2.4 * np.exp(2j * np.pi * phase)).astype(np.complex64))


@pytest.mark.parametrize(("grid", "gain_db"), [((8, 6), 0), ((5, 20), 0), ((48, 12), 12)])
def test_a_tone_is_unknown_in_few_ranges_and_under_a_gain_that_grows(model, grid, gain_db):
    power, axis = tone(grid, Radar(22e6, 12.0, 200, "blackman", padding=2))
    gain = 10 ** np.linspace(0, gain_db / 10, grid[0], dtype=np.float32)[:, None, None]
    assert (labels(Dwell(power * gain, axis), model) == UNKNOWN).all()


def test_a_tone_in_the_skip_zone_is_unknown_and_the_clutter_beyond_is_mapped(model):
    dwell = coast(0.33)  # the tone falls on a Bragg line
    dwell.values[:14] = 0
    found = labels(replace(dwell, values=dwell.values + tone(dwell.grid)[0]), model)
    assert (found[:14] == UNKNOWN).all()
    assert np.mean(found[15:] == dwell.labels[15:]) > 0.8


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


@pytest.mark.parametrize(("shift_hz", "half_bins"), [(0.0, 3), (0.1, 7)])
def test_a_refilled_notch_is_named_although_it_leaves_clutter_in_every_cell(
    model, shift_hz, half_bins
):
    dwell = coast(shift_hz, sea=Sea(continuum_db=-8))
    dwell.values[..., 128 - half_bins : 129 + half_bins] = noise(1)[..., : 2 * half_bins + 1]
    found = process(dwell, model).map
    assert found.land_line_notched
    assert np.mean((found.labels != dwell.labels) & found.usable) < 0.02


def test_a_lone_line_is_not_land_if_a_notch_may_have_taken_the_land_line(model):
    dwell = coast(0.0, land_share=0 * LAND_SHARE, sea=Sea(25, 0, continuum_db=-60))
    dwell.values[..., :133] = noise(1)[..., :133]
    dwell.values[..., 124:133] = 0
    assert not (labels(dwell, model) == LAND).any()


def test_land_beside_a_notch_is_mapped_where_the_sea_shows_the_shift(model):
    dwell = coast(0.4)
    dwell.values[..., 126:131] = 0
    assert np.mean(labels(dwell, model)[30:] == LAND) > 0.95


def test_unrelated_rows_too_weak_to_be_told_from_neighbours_are_unknown():
    rows = paper_domain(np.random.default_rng(8), 128, cells_per_class=40)
    assert Screened.of(rows).related
    found = process(rows, Model.load(shipped_store() / "2", "cpu")).map
    assert not found.usable.any()
    assert any("not neighbours" in warning for warning in found.warnings)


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


def test_a_spread_channel_smears_the_lines_unless_a_tone_may_explain_the_doubt():
    ionosphere = Ionosphere(scatter=(Scatter(0, 0.01, 0), Scatter(0, 0.3, -5)))
    conditions = Conditions(50, ionosphere=ionosphere)
    dwell = simulate_dwell(np.random.default_rng(1), LAND_SHARE, RADAR, conditions)
    assert every_mode(dwell).smeared
    dwell.values[..., 200] += 300
    assert not every_mode(dwell).smeared


def drawn(kind, seed):
    rng = np.random.default_rng(seed)
    return draw_setting(rng, kind).simulate(rng)


@pytest.mark.parametrize(
    ("kind", "seed"),
    [("surface-wave", [2027, 3, 54]), ("layered", [2027, 6, 84]), ("layered", [11, 6, 48])],
)
def test_a_small_sound_dwell_that_mimics_another_spacing_is_mapped(model, kind, seed):
    dwell = drawn(kind, seed)
    assert np.mean((labels(dwell, model) == dwell.labels)[dwell.labels != UNKNOWN]) > 0.9


@pytest.mark.parametrize(
    ("kind", "seed", "axis"),
    [("calm", [2027, 0, 16], 0.5), ("calm", [11, 0, 44], 2), ("calm", [11, 0, 71], 2)],
)
def test_lines_that_would_pass_for_another_surface_are_refused(model, kind, seed, axis):
    dwell = drawn(kind, seed)
    wrong = replace(dwell.axis, doppler_hz=dwell.axis.doppler_hz * axis)
    with pytest.raises(InputError, match="`carrier_hz` or the Doppler axis disagrees"):
        labels(replace(dwell, axis=wrong), model)


@pytest.mark.parametrize("grid", [(1, 1), (6, 1)])
def test_a_wrong_carrier_is_refused_in_a_few_cells_of_sea(model, grid):
    dwell = coast(0.0, Radar(12e6, 4.0, 512, looks=8), np.zeros(grid))
    assert (labels(dwell, model) == SEA).all()
    with pytest.raises(InputError, match="`carrier_hz` or the Doppler axis disagrees"):
        labels(replace(dwell, axis=replace(dwell.axis, carrier_hz=24e6)), model)


@pytest.mark.parametrize(
    ("kind", "seed", "carrier"),
    [("rough", [11, 1, 6], 2), ("rough", [11, 1, 47], 0.5)],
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
