"""Missing samples cost a cell its class only where they hide its lines."""

from dataclasses import replace

import numpy as np
import pytest

from coastlock.clutter.gaps import fill_gaps
from coastlock.dwell.types import LAND, SEA, UNKNOWN
from coastlock.models.model import Model, shipped_store
from coastlock.pipeline import process
from tests import forms


@pytest.fixture(scope="module")
def scene():
    return forms.scene_dwell()


@pytest.fixture(scope="module")
def mapped(scene):
    first = Model.load(shipped_store() / "1", "cpu")

    def run(missing=False, power=scene.values, model=first):
        values = np.where(missing, np.nan, power).astype(np.float32)
        return process(replace(scene, values=values), model).map

    return run


def test_whole_spectra_are_not_touched(scene):
    assert fill_gaps(scene.values, scene.axis).power is scene.values


@pytest.mark.parametrize("share", [0.001, 0.01])
def test_scattered_gaps_cost_no_cell(scene, mapped, share):
    found = mapped(np.random.default_rng(0).random(scene.values.shape) < share)
    np.testing.assert_array_equal(found.usable, mapped().usable)
    assert (found.labels == mapped().labels).mean() > 0.99
    assert found.warnings == []


@pytest.mark.parametrize("beams", [np.s_[:8], np.s_[:]])
def test_bins_far_from_the_clutter_are_not_missed(scene, mapped, beams):
    missing = np.zeros(scene.values.shape, bool)
    missing[:, beams] = np.abs(scene.axis.doppler_hz) > 1.5
    assert (mapped(missing).labels == mapped().labels).mean() > 0.99


@pytest.mark.parametrize("is_subtracted", [True, False])
def test_samples_that_were_dropped_for_being_noise_are_noise(scene, mapped, is_subtracted):
    noise = np.median(scene.values, axis=-1, keepdims=True) / np.log(2)
    found = mapped(scene.values <= noise, scene.values - is_subtracted * noise)
    same = found.labels == mapped().labels
    assert same.mean() > 0.98
    assert same[mapped().confidence > 0.9].all()
    assert found.warnings == []


@pytest.mark.parametrize(("subtracted", "floor"), [(1, 0), (1, 1e-12), (0, 1)])
def test_samples_that_were_clipped_at_a_floor_are_noise(scene, mapped, subtracted, floor):
    rng, noise = np.random.default_rng(0), 300 * np.median(scene.values)  # leaves weak clutter
    added = np.sqrt(noise / 2) * rng.normal(size=(*scene.values.shape, 2)).view(complex)[..., 0]
    power = np.abs(np.sqrt(scene.values) + added) ** 2
    clipped = np.maximum(power - subtracted * noise, floor * noise)
    assert (mapped(power=clipped).labels == mapped(power=power).labels).mean() > 0.96


def test_a_cell_whose_line_is_hidden_is_unknown_and_the_answer_says_how_many(scene, mapped):
    missing = np.zeros(scene.values.shape, bool)
    missing[:, :4] = scene.axis.doppler_hz > 0.2
    found, clean = mapped(missing), mapped()
    assert (found.labels[:, :4] == UNKNOWN).all()
    assert (found.labels == clean.labels)[:, 4:].mean() > 0.98
    (warning,) = found.warnings
    assert warning.startswith("25% of the cells are unknown")


@pytest.mark.parametrize("share", [0.5, 0.99, 1])
def test_a_dwell_that_is_mostly_missing_gives_no_wrong_map(scene, mapped, share):
    found = mapped(np.random.default_rng(0).random(scene.values.shape) < share)
    assert (found.usable & (found.labels != mapped().labels)).mean() < 0.05
    assert "samples are missing" in found.warnings[0]


@pytest.mark.parametrize(
    ("gaps", "least"), [("scattered", 0.99), ("weak", 0.96), ("hidden line", 0.96), ("half", 0.9)]
)
def test_gaps_change_few_cells_of_the_later_model(scene, mapped, shipped_model, gaps, least):
    """It reads the whole dwell's floor, so more cells near a class limit change sides."""
    chance = np.random.default_rng(0).random(scene.values.shape)
    missing = {
        "scattered": chance < 0.01,
        "weak": scene.values < np.median(scene.values),
        "hidden line": (np.arange(16) < 4)[:, None] & (scene.axis.doppler_hz > 0.2),
        "half": chance < 0.5,
    }[gaps]
    found, clean = (mapped(each, model=shipped_model).labels for each in (missing, False))
    assert np.mean((found == clean) | (found == UNKNOWN)) > least
    assert np.mean((found == LAND) & (clean == SEA) | (found == SEA) & (clean == LAND)) < 0.005
    assert np.mean(found != UNKNOWN) > 0.3
