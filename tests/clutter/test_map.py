from dataclasses import replace

import numpy as np

from coastlock.clutter.map import Separation


def test_a_single_mode_is_the_map_itself(shipped_model, coast_dwell):
    found = shipped_model.classify(shipped_model.prepare(coast_dwell))
    [mode] = found.modes
    assert mode is found
    np.testing.assert_array_equal(found.shares, [found.usable])
    np.testing.assert_array_equal(found.strongest, np.where(found.usable, 0, 255))


def test_each_cell_takes_the_class_of_its_strongest_mode(shipped_model, coast_dwell):
    dwells = coast_dwell, replace(coast_dwell, values=coast_dwell.values[::-1])
    modes = tuple(map(shipped_model.prepare, dwells))
    second = np.random.default_rng(0).random(coast_dwell.grid) < 0.5
    separation = Separation(np.float32([~second, second]), np.uint8(second), np.zeros_like(second))
    usable = np.where(second, modes[1].usable, modes[0].usable)
    both = replace(modes[0], usable=usable, separated=modes, separation=separation)
    found = shipped_model.classify(both)
    alone = [shipped_model.classify(mode).labels for mode in modes]
    assert (alone[0] != alone[1]).any()
    np.testing.assert_array_equal([mode.labels for mode in found.modes], alone)
    np.testing.assert_array_equal(found.labels, np.where(second, alone[1], alone[0]))
