import numpy as np
import pytest

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.dwell.types import Dwell
from coastlock.errors import InputError

POWER = np.random.default_rng(0).exponential(size=(50, 200)).astype(np.float32)


def prepare(front_end, rows):
    return front_end.prepare(Dwell(rows[:, None], axis=None))


@pytest.mark.parametrize(
    "rows",
    [POWER, 1e-20 * POWER, 1e30 * POWER, 10 * np.log10(POWER) - 90, (np.log(POWER) + 20) / 25],
    ids=["linear", "faint", "huge", "decibels", "scaled"],
)
def test_any_scale_gives_the_same_inputs(rows):
    expected = np.log(POWER) - np.log(POWER).mean(axis=1, keepdims=True)
    inputs = prepare(FeaturesFrontEnd.fitted(rows), rows).inputs[:, 0]
    assert np.quantile(np.abs(inputs - expected / expected.std()), 0.99) < 0.01


@pytest.mark.parametrize("gain", [1e-9, 1e9])
def test_gain_has_no_effect(gain):
    front_end = FeaturesFrontEnd.fitted(POWER)
    np.testing.assert_allclose(
        prepare(front_end, gain * POWER).inputs, prepare(front_end, POWER).inputs, atol=1e-4
    )


def test_the_level_can_be_kept():
    front_end = FeaturesFrontEnd.fitted(POWER, keep_level=True)
    louder = prepare(front_end, np.e * POWER).inputs - prepare(front_end, POWER).inputs
    assert np.median(louder) == pytest.approx(1 / front_end.spread, 1e-4)


def test_blank_and_broken_rows_are_unknown_but_a_zero_bin_is_not():
    rows = POWER[:5].copy()
    rows[0], rows[1, 3], rows[2, 3], rows[3, 3] = 0, np.nan, -np.inf, 0
    prepared = prepare(FeaturesFrontEnd.fitted(np.r_[rows, POWER]), rows)
    assert prepared.usable.ravel().tolist() == [False, False, False, True, True]
    assert np.isfinite(prepared.inputs).all()


def test_input_of_another_kind_is_refused(coast_dwell):
    front_end = FeaturesFrontEnd.fitted(POWER)
    with pytest.raises(InputError, match="not decibels"):
        prepare(front_end, 10 * np.log10(POWER))
    with pytest.raises(InputError, match="has 100 bins; expected 200"):
        prepare(front_end, POWER[:, :100])
    with pytest.raises(InputError, match="takes `features`"):
        front_end.prepare(coast_dwell)


@pytest.mark.parametrize("width", [128, 200, 512, 1024, 4096])
def test_a_line_keeps_its_place_at_any_width(width):
    rows = np.zeros((2, width), np.float32)
    rows[0, width // 2], rows[1, 3 * width // 4] = 1, 1
    inputs = prepare(FeaturesFrontEnd(bins=512, resizes=True), rows).inputs[:, 0]
    assert inputs.argmax(axis=1).tolist() == [256, 384]


def test_shrinking_steps_over_no_line():
    front_end = FeaturesFrontEnd(bins=16, resizes=True, level=0)
    inputs = prepare(front_end, np.eye(64, dtype=np.float32)[4:60]).inputs
    np.testing.assert_allclose(inputs.sum(axis=(1, 2)), 1 / 4, rtol=1e-6)
