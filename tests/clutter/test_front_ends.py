from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from coastlock.clutter.front_ends import BraggFrontEnd, PaperFrontEnd
from coastlock.clutter.neighbours import box_mean
from coastlock.clutter.resample import resample
from coastlock.dwell.types import DopplerAxis, Dwell
from coastlock.errors import InputError
from coastlock.simulation.domains import draw_setting

prepare = BraggFrontEnd().prepare
AXIS = DopplerAxis(np.arange(-256, 256) * 0.01, carrier_hz=25e6)  # Bragg lines at 0.51 Hz


def lines(shift_hz, land=0.0, approaching=0.0, receding=0.0, axis=AXIS):
    """Gaussian lines over unit noise; each argument is a number or [range, azimuth]."""
    offset_hz = axis.doppler_hz - np.asarray(shift_hz)[..., None]
    mean = 1 + sum(
        np.asarray(power)[..., None] * np.exp(-0.5 * ((offset_hz - at_hz) / 0.015) ** 2)
        for power, at_hz in ((land, 0), (approaching, 0.51), (receding, -0.51))
    )
    return Dwell(np.random.default_rng(0).exponential(mean).astype(np.float32), axis)


def cropped(dwell, low_hz, high_hz):
    kept = (low_hz <= dwell.axis.doppler_hz) & (dwell.axis.doppler_hz <= high_hz)
    axis = replace(dwell.axis, doppler_hz=dwell.axis.doppler_hz[kept])
    return Dwell(dwell.values[..., kept], axis)


def test_the_shift_is_followed_across_the_dwell():
    shift_hz = np.linspace(0.4, 1.6, 48)[:, None] + np.linspace(0, 0.1, 10)
    prepared = prepare(lines(shift_hz, approaching=1e4, receding=1e3))
    assert np.abs(prepared.echoes.shift_hz - shift_hz).max() < 0.51 / 5
    strongest_bins = prepared.inputs[:, 0].argmax(axis=-1)
    assert np.abs(strongest_bins - (28 + 12)).max() <= 3


@pytest.mark.parametrize(("per_range_hz", "per_beam_hz"), [(0, 0.2), (0.01, -0.6), (0.12, 0.05)])
def test_a_shift_that_changes_by_a_line_within_a_block_is_followed(per_range_hz, per_beam_hz):
    axis = DopplerAxis(np.arange(-512, 512) * 0.02, AXIS.carrier_hz)
    ranges, beams = np.mgrid[-20:20, -8:8]
    shift_hz = per_range_hz * ranges + 8 * per_beam_hz * np.sin(beams / 8)
    land = ranges + beams > 0
    prepared = prepare(lines(shift_hz, 3e3 * land, 1e4 * ~land, 2e3 * ~land, axis))
    assert np.quantile(np.abs(prepared.echoes.shift_hz - shift_hz), 0.95) < 0.51 / 5
    assert prepared.usable.mean() > 0.98


def test_one_sided_sea_takes_its_shift_from_the_rest_of_the_dwell():
    receding = np.where(np.arange(40) < 12, 300.0, 0)[:, None]
    prepared = prepare(lines(np.full((40, 8), -0.5), approaching=1e4, receding=receding))
    assert np.abs(prepared.echoes.shift_hz + 0.5).max() < 0.05


def test_a_tone_stronger_than_the_clutter_does_not_capture_the_shift():
    dwell = lines(np.full((40, 8), 0.2), land=100.0)
    dwell.values[..., 400] += 3000
    assert prepare(dwell).echoes.shift_hz == pytest.approx(0.2, abs=0.05)


def test_clutter_that_never_fades_is_still_followed():
    dwell = lines(np.full((1, 1), 0.9), approaching=1e5, receding=1e4)
    steady = replace(dwell, values=np.tile(dwell.values, (40, 8, 1)))
    assert prepare(steady).echoes.shift_hz == pytest.approx(0.9, abs=0.05)


def test_gain_changes_nothing(coast_dwell):
    louder = replace(coast_dwell, values=coast_dwell.values * np.float32(1e-15))
    for front_end in (BraggFrontEnd(), PaperFrontEnd()):
        np.testing.assert_allclose(
            front_end.prepare(louder).inputs, front_end.prepare(coast_dwell).inputs, atol=1e-3
        )


@pytest.mark.parametrize("grid", [(1, 1), (60, 1), (30, 20)])
def test_noise_alone_is_not_usable(grid):
    assert prepare(lines(np.zeros(grid))).usable.mean() < 0.005


def test_silent_and_blank_cells_amid_clutter_are_not_usable():
    level = np.full((20, 10), 1e4)
    level[3, 3] = level[10:14, 2:8] = 0
    dwell = lines(np.zeros((20, 10)), approaching=level, receding=level / 5)
    dwell.values[0, 0], dwell.values[5, 5], dwell.values[7, 1, 40] = 0, np.nan, np.inf
    expected = level > 0
    expected[0, 0] = expected[5, 5] = False
    prepared = prepare(dwell)
    np.testing.assert_array_equal(prepared.usable, expected)
    assert np.isfinite(prepared.inputs).all()


def test_weak_land_stays_usable_through_its_fades():
    assert prepare(lines(np.zeros((30, 20)), land=50.0)).usable.mean() > 0.97


@pytest.mark.parametrize("fill", [0.0, np.nan, 1e-3])
def test_a_notch_is_noticed(fill):
    dwell = lines(np.zeros((8, 8)), land=1e3, approaching=1e4, receding=1e3)
    assert not prepare(dwell).land_line_notched
    dwell.values[..., 250:263] *= np.float32(fill) / 1e3
    prepared = prepare(dwell)
    assert prepared.land_line_notched
    assert prepared.usable.all()


def test_a_notch_filled_to_the_noise_or_bridged_is_noticed():
    dwell = lines(np.zeros((8, 8)), land=1e3, approaching=1e4, receding=1e3)
    for fill in (1, np.linspace(dwell.values[..., 249], dwell.values[..., 263], 13, axis=-1)):
        dwell.values[..., 250:263] = fill
        assert prepare(dwell).land_line_notched


def test_a_noiseless_floor_is_no_notch():
    sea = 1 + 1e4 * (np.abs(np.abs(AXIS.doppler_hz) - 0.51) < 0.02)
    assert not prepare(Dwell(sea.astype(np.float32)[None, None], AXIS)).land_line_notched


def test_noise_with_its_mean_taken_off_is_not_usable():
    noise = lines(np.zeros((20, 10)))
    assert prepare(replace(noise, values=np.maximum(noise.values - 1, 0))).usable.mean() < 0.02


def test_a_dwell_too_short_for_the_bragg_lines_is_refused():
    coarse = DopplerAxis(np.arange(-16, 16) * 0.3, 25e6)
    with pytest.raises(InputError, match=r"too short.*0\.3 Hz.*0\.255 Hz"):
        prepare(lines(np.zeros((2, 2)), land=1e3, axis=coarse))


@pytest.mark.parametrize(
    ("shift_hz", "low_hz", "high_hz"),
    [(0, -0.4, 0.4), (0, -0.3, 2), (0, 0.1, 2), (0, -2, 0.2), (0.4, -0.7, 0.7)],
)
def test_a_crop_that_loses_a_bragg_line_is_refused(shift_hz, low_hz, high_hz):
    sea = lines(np.full((8, 8), shift_hz), approaching=1e4, receding=1e3)
    with pytest.raises(InputError, match="cropped too narrowly"):
        prepare(cropped(sea, low_hz, high_hz))


def test_a_crop_around_shifted_clutter_is_taken():
    sea = lines(np.full((8, 8), 1.2), approaching=1e4, receding=1e3)
    assert prepare(cropped(sea, 0.4, 2)).echoes.shift_hz == pytest.approx(1.2, abs=0.05)


def test_features_are_refused():
    with pytest.raises(InputError, match="holds `features`"):
        prepare(Dwell(np.ones((2, 1, 512), np.float32), None))


def test_the_papers_input_is_resized_and_standardised_decibels():
    axis = DopplerAxis(np.arange(-32, 32) * 0.1, 25e6)
    ramp = 10 ** np.linspace(-3, 2, 64, dtype=np.float32)
    inputs = PaperFrontEnd().prepare(Dwell(ramp[None, None], axis)).inputs
    np.testing.assert_allclose(inputs[0, 0], np.linspace(-(3**0.5), 3**0.5, 512), atol=5e-3)


@pytest.mark.parametrize("line_bin", [0, 100, 101, 102, 511])
def test_resampling_keeps_a_narrow_lines_power_and_wraps(line_bin):
    power = np.eye(512, dtype=np.float32)[[line_bin]]
    one_period = resample(power, AXIS, step_hz=0.04, first=25, count=128)
    assert one_period.sum() * 0.04 == pytest.approx(0.01, rel=1e-4)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([1, 3, 9]))
def test_box_mean_agrees_with_scipy(ranges, beams, stride):
    values = np.random.default_rng(0).random((ranges, beams, 2), np.float32)
    kernel = np.zeros((2 * stride + 1, 2 * stride + 1, 1))
    kernel[::stride, ::stride] = 1 / 9
    expected = ndimage.correlate(values, kernel, mode="nearest")
    np.testing.assert_allclose(box_mean(values.T, stride), expected.T, rtol=1e-5)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.2, 1]), st.booleans())
def test_any_dwell_gives_finite_inputs_or_a_refusal(seed, blank_share, neighbours):
    rng = np.random.default_rng(seed)
    dwell = draw_setting(rng, "unusual").simulate(rng)
    blank = rng.random(dwell.grid) < blank_share
    dwell.values[blank] = rng.choice([0, np.nan])
    front_end = BraggFrontEnd(neighbours=neighbours)
    try:
        prepared = front_end.prepare(dwell)
    except InputError as error:
        assert "cropped" in str(error)
    else:
        assert prepared.inputs.shape == (blank.size, *front_end.shape)
        assert np.isfinite(prepared.inputs).all()
        assert not prepared.usable[blank].any()
