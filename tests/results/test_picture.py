from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from coastlock.results.picture import picture, save_picture
from coastlock.simulation.layer import Layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import simulate_scene
from tests.painted import AEGEAN, fix_of, looking_at, paint


def scene_at(*place, **layout):
    geometry, radar = looking_at(*place, **layout), Radar(15e6, 4.0, 128)
    scene = simulate_scene(np.random.default_rng(0), geometry, radar=radar, layer=Layer(30))
    clutter_map = paint(scene.truth.land_share)
    return scene.dwell, clutter_map, fix_of(geometry, clutter_map)


def titles(figure):
    return [axes.get_title().split(":")[0] for axes in figure.axes]


def test_a_fix_is_drawn_before_and_after_with_a_spectrum_of_each_class():
    figure = picture(*scene_at(*AEGEAN))
    assert titles(figure) == ["Nominal positions", "Corrected", "sea", "land", "boundary"]
    marks_hz = sorted(line.get_xdata()[0] for line in figure.axes[2].lines[1:])
    assert marks_hz == pytest.approx([-0.395, 0, 0.395], abs=1e-3)


def test_a_refusal_is_drawn_with_its_reason():
    figure = picture(*scene_at(0, -120, grid=(80, 1)))
    assert titles(figure) == ["Nominal positions", "sea"]
    assert figure.subfigs[0].get_suptitle().startswith("Refused: open sea")


def test_a_dwell_without_geometry_is_drawn_on_its_grid_whatever_its_name(tmp_path):
    dwell, clutter_map, _ = scene_at(*AEGEAN)
    dwell = replace(dwell, geometry=None, dwell_id=r"$\frac$")
    save_picture(tmp_path / "map.png", dwell, clutter_map)
    pixels = (imread(tmp_path / "map.png")[..., :3] * 255).round()
    sea, land = ((pixels == rgb).all(axis=-1).sum() for rgb in ((86, 180, 233), (230, 159, 0)))
    counts = np.bincount(clutter_map.labels.ravel())
    assert sea / land == pytest.approx(counts[0] / counts[1], rel=0.1)
