from dataclasses import replace

import numpy as np
import pytest

from coastlock.clutter.consensus import agreed, without_guesses
from coastlock.clutter.map import ClutterMap, Echoes, Prepared
from coastlock.dwell.types import BOUNDARY, CLUTTER_CLASSES, LAND, SEA, UNKNOWN

GRID = 20, 10
EVERYWHERE = np.ones(GRID, bool)


def coast():
    labels = np.repeat([SEA, BOUNDARY, LAND], [10, 1, 9])[:, None] * np.ones(10, int)
    return (0.01 + 0.97 * np.eye(3)[labels]).astype(np.float32)


def labels_agreed(probabilities):
    found = agreed(probabilities.reshape(-1, 3), EVERYWHERE)
    np.testing.assert_allclose(found.sum(axis=-1), 1, rtol=1e-5)
    return found.argmax(axis=-1).reshape(GRID)


def test_an_unsure_boundary_holds_at_a_coast_but_not_in_open_sea():
    probabilities = coast()
    probabilities[3, 4] = probabilities[10, 4] = 0.35, 0.05, 0.6
    np.testing.assert_array_equal(labels_agreed(probabilities), coast().argmax(axis=-1))


def test_a_sure_islet_is_kept():
    probabilities = coast()
    probabilities[3, 4] = 0.005, 0.005, 0.99
    assert labels_agreed(probabilities)[3, 4] == BOUNDARY


def unsure_map(clutter_over_noise):
    """Its first eight ranges are guesses."""
    probabilities, ones = coast(), np.ones(GRID, np.float32)
    probabilities[:8] = 0.3, 0.2, 0.5
    echoes = Echoes(ones, clutter_over_noise * ones, ones, 0 * ones)
    return ClutterMap(CLUTTER_CLASSES, ("a",), probabilities, ones[..., None], EVERYWHERE, echoes)


def thinned(found, **flags):
    return without_guesses(found, Prepared(np.empty(0), EVERYWHERE, **{"smeared": True} | flags))


@pytest.mark.parametrize(
    ("clutter", "flags", "unknown_ranges"),
    [
        (1e4, {}, 8),
        (10, {}, 0),
        (1e4, {"smeared": False}, 0),
        (10, {"in_doubt": True}, 20),
    ],
)
def test_guesses_are_unknown_unless_noise_explains_them(clutter, flags, unknown_ranges):
    found = thinned(unsure_map(clutter), **flags)
    assert (found.labels[:unknown_ranges] == UNKNOWN).all()
    assert found.usable[unknown_ranges:].all()
    assert any("split or spread" in each for each in found.warnings) == bool(unknown_ranges)


def test_a_sure_map_outweighs_a_doubt_of_the_spacing():
    sure = replace(unsure_map(1e4), probabilities=coast())
    assert thinned(sure, in_doubt=True).usable.all()
