import numpy as np
import pytest

from coastlock.dwell.types import LAND, SEA
from coastlock.pipeline import process
from coastlock.simulation.clutter import labels_of
from coastlock.simulation.conditions import Conditions, Ionosphere, Noise, OtherGround, Scatter
from coastlock.simulation.domains import Setting
from coastlock.simulation.radar import Radar

RADAR = Radar(15e6, 5.0, 256)  # Bragg lines at 0.395 Hz
LAND_SHARE = np.repeat([0.0, 0.5, 1.0], [32, 1, 31])[:, None] * np.ones(16)


def through(model, noise=None, **channel):
    """The map of a straight coast, and the truth of the paths that it came by."""
    ionosphere = Ionosphere(shift_hz=0.1, shift_spread_hz=0.02, **channel)
    conditions = Conditions(55, ionosphere=ionosphere, noise=noise or Noise())
    dwell, paths = Setting(LAND_SHARE, RADAR, conditions).with_paths(np.random.default_rng(3))
    return process(dwell, model).map, paths


def accuracy(found, land_share=LAND_SHARE):
    return np.mean(found.labels == labels_of(land_share))


@pytest.mark.parametrize("offset_hz", [0.2, -0.58, 1.05])
def test_two_layers_get_a_map_each(shipped_model, offset_hz):
    found, paths = through(shipped_model, other_ground=(OtherGround(offset_hz, -5, 0, 12),))
    assert len(found.modes) == 2
    for mode, share, path in zip(found.modes, found.shares, paths, strict=True):
        assert np.median(np.abs(mode.echoes.shift_hz - path.shift_hz)) < 0.03
        assert accuracy(mode, path.land_share) > 0.85
        true_share = path.power / (paths[0].power + paths[1].power)
        assert share.mean() == pytest.approx(true_share.mean(), abs=0.15)
    # Between the two coasts, one layer sees sea and the other land.
    assert [np.median(mode.labels[22:30]) for mode in found.modes] == [SEA, LAND]
    assert accuracy(found) > 0.9


def test_the_map_follows_the_mode_that_takes_over(shipped_model):
    found, paths = through(shipped_model, other_ground=(OtherGround(0.6, 0, 50, -10),))
    near, far = found.strongest[:16], found.strongest[-16:]
    assert len(np.unique(near)) == len(np.unique(far)) == 1
    assert near[0, 0] != far[0, 0]
    assert np.abs(found.echoes.shift_hz - paths[1].shift_hz)[-16:].max() < 0.06
    assert found.modes[far[0, 0]].usable[:4].mean() < 0.2  # it begins further out


@pytest.mark.parametrize(
    "channel",
    [
        {"modes": ((0.2, -2.0),)},
        {"modes": ((0.395, -4.0),)},  # land's copy falls on a Bragg line
        {"modes": ((0.79, -3.0),)},  # land looks like sea
        {"scatter": (Scatter(0, 0.03, 0), Scatter(0.6, 0.05, -4), Scatter(0.1, 0.4, -12))},
    ],
    ids=["split", "by one Bragg frequency", "by two", "spread"],
)
def test_paths_to_the_same_ground_add_to_one_map(shipped_model, channel):
    found, _ = through(shipped_model, **channel)
    assert len(found.modes) == 1
    assert accuracy(found) > 0.9


@pytest.mark.parametrize("offset_hz", [0.11, 0.395])
def test_modes_that_cannot_be_told_apart_are_marked(shipped_model, offset_hz):
    found, _ = through(shipped_model, other_ground=(OtherGround(offset_hz, -1, 0, 12),))
    assert found.overlap[22:30].mean() > 0.5
    assert through(shipped_model)[0].overlap.mean() < 0.02


def test_the_shift_is_followed_through_interference(shipped_model):
    found, [path] = through(shipped_model, Noise(tones=3, bands=2, interference_db=35))
    assert np.abs(found.echoes.shift_hz - path.shift_hz).mean() < 0.03
    assert accuracy(found) > 0.93
