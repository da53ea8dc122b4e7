"""The compiled loops, against numpy and scipy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from coastlock.clutter import lanes
from coastlock.clutter.heights import without_lines
from coastlock.clutter.resample import resample
from coastlock.clutter.smoothing import peak, smoothed
from coastlock.clutter.survey import Survey
from coastlock.dwell.types import DopplerAxis

quickly = settings(derandomize=True, deadline=None, max_examples=30)


def test_the_logarithm_and_the_exponential_hold_over_their_whole_range():
    for value in np.geomspace(2e-38, 3e38, 999, dtype=np.float32):
        assert lanes.log(value) == pytest.approx(np.log(float(value)), rel=2e-7, abs=3e-7)
    for value in np.linspace(-87, 87, 999, dtype=np.float32):
        assert lanes.exp(value) == pytest.approx(np.exp(float(value)), rel=5e-6, abs=0)


@quickly
@given(st.integers(1, 15), st.integers(1, 15), st.integers(4, 300))
def test_a_survey_has_the_sums_and_quantiles_of_any_shape(ranges, beams, bins):
    power = np.random.default_rng(bins).random((ranges, beams, bins), np.float32)
    survey, sample = Survey.of(power), np.sort(power[..., :: max(1, bins // 48)])
    np.testing.assert_allclose(survey.total, power.sum(axis=-1), rtol=1e-5)
    np.testing.assert_allclose(survey.pooled[0, 0], power[:4, :4].sum(axis=(0, 1)), rtol=1e-5)
    np.testing.assert_array_equal(survey.least, sample[..., 0])
    np.testing.assert_array_equal(survey.quartile, sample[..., sample.shape[-1] // 4])
    np.testing.assert_array_equal(survey.top_decile, sample[..., int(0.9 * sample.shape[-1])])


@quickly
@given(st.floats(0.02, 1), st.integers(-500, 500))
def test_resampling_is_a_triangular_average_on_a_circle(step_hz, first):
    axis = DopplerAxis(np.arange(-20, 20) / 10, 15e6)
    power = np.random.default_rng(0).random((2, 40), np.float32)
    found = resample(power, axis, step_hz, np.array([first, first + 3]), 9)
    for cell in range(2):
        offset_hz = (first + 3 * cell + np.arange(9)[:, None]) * step_hz - axis.doppler_hz
        weights = (max(step_hz, 0.1) - np.abs((offset_hz + 2) % 4 - 2)).clip(0)
        np.testing.assert_allclose(found[cell], weights @ power[cell] / weights.sum(1), rtol=1e-4)


def test_lines_are_taken_out_by_an_opening():
    spectra = np.random.default_rng(0).random((3, 50), np.float32)
    padded = np.pad(spectra, [(0, 0), (6, 6)], mode="edge")
    expected = ndimage.grey_opening(padded, size=(1, 7))[:, 6:-6]
    np.testing.assert_array_equal(without_lines(spectra, 3), expected)


def test_a_block_that_prefers_another_line_follows_its_neighbours():
    ridge = 10 + np.arange(9)[:, None] + np.zeros(5)
    score = -np.abs(np.arange(40) - ridge[..., None]).clip(0, 3)
    score[4, 2, 30] = 4
    np.testing.assert_allclose(peak(smoothed(score), np.arange(40)), ridge, atol=0.6)
