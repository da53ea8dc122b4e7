from dataclasses import replace

import numpy as np
import pytest

from coastlock.models.model import shipped_store
from coastlock.pipeline import process
from coastlock.results.scores import evaluate
from coastlock.simulation.clutter import simulate_dwell
from coastlock.simulation.conditions import Conditions, Ionosphere, Noise, Sea
from coastlock.simulation.domains import draw_setting
from coastlock.simulation.radar import Radar

LAND_SHARE = np.repeat([0.0, 0.5, 1.0], [12, 3, 12])[:, None]


@pytest.mark.parametrize(("kind", "least"), [("calm", 0.96), ("rough", 0.85)])
def test_fresh_simulated_dwells_are_mapped(shipped_model, kind, least):
    rng = np.random.default_rng(77)
    dwells = [draw_setting(rng, kind).simulate(rng) for _ in range(25)]
    assert evaluate(shipped_model, dwells).balanced_accuracy > least


@pytest.mark.parametrize(
    ("radar", "beams"),
    [
        (Radar(3e6, 2.0, 128), 6),
        (Radar(50e6, 50.0, 1024, "blackman-harris"), 6),
        (Radar(12e6, 2.0, 512, looks=8), 1),
        (Radar(20e6, 10.0, 200, padding=4, crop_hz=(-1.2, 1.8)), 6),
        (Radar(25e6, 1.6, 64), 6),  # the approaching line aliases
    ],
)
def test_one_model_serves_very_different_radars(shipped_model, radar, beams):
    conditions = Conditions(55, ionosphere=Ionosphere(shift_hz=0.35, shift_spread_hz=0.02))
    dwell = simulate_dwell(np.random.default_rng(0), LAND_SHARE * np.ones(beams), radar, conditions)
    assert evaluate(shipped_model, [dwell]).accuracy > 0.9


@pytest.mark.parametrize(("land_share", "label"), [(0.0, 0), (1.0, 1), (0.5, 2)])
def test_a_single_averaged_spectrum_is_classified(shipped_model, land_share, label):
    radar = Radar(12e6, 4.0, 256, looks=12)
    dwell = simulate_dwell(
        np.random.default_rng(0), np.full((1, 1), land_share), radar, Conditions()
    )
    assert process(dwell, shipped_model).map.labels.item() == label


@pytest.mark.parametrize(
    ("crop_hz", "grazing_deg"),
    [((-0.44, 0.44), 15), ((-np.inf, np.inf), 45)],
    ids=["tight", "steep"],
)
def test_sea_stays_sea_in_a_tight_crop_and_under_steep_rays(shipped_model, crop_hz, grazing_deg):
    sea = Sea(current_spread_mps=0, grazing_deg=grazing_deg, continuum_db=-29)
    conditions = Conditions(45, sea=sea, ionosphere=Ionosphere(0, 0))
    radar = Radar(15e6, 8.0, 512, crop_hz=crop_hz)
    dwell = simulate_dwell(np.random.default_rng(0), LAND_SHARE * np.ones(8), radar, conditions)
    assert evaluate(shipped_model, [dwell]).accuracy > 0.93


def test_noise_is_unknown_and_has_no_confidence(shipped_model):
    conditions = Conditions(noise=Noise(silent_share=1))
    dwell = simulate_dwell(np.random.default_rng(0), LAND_SHARE, Radar(15e6, 8.0, 256), conditions)
    found = process(dwell, shipped_model).map
    assert (found.labels == 255).all()
    assert (found.confidence == 0).all()
    assert found.probabilities == pytest.approx(1 / 3)
    assert found.warnings == ["no cell holds usable clutter"]


def test_a_notch_over_the_land_line_gives_a_warning(shipped_model, coast_dwell):
    notched = coast_dwell.values * (np.abs(coast_dwell.axis.doppler_hz - 0.1) > 0.15)
    assert process(coast_dwell, shipped_model).map.warnings == []
    [warning] = process(replace(coast_dwell, values=notched), shipped_model).map.warnings
    assert "notch" in warning


def test_the_store_stays_under_two_megabytes():
    assert 0 < sum(file.stat().st_size for file in shipped_store().glob("*/*")) < 2e6
