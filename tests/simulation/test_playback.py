from itertools import islice

import numpy as np
import pytest

from coastlock.errors import InputError
from coastlock.simulation.scenarios import Playback, drifting_layers
from coastlock.simulation.traced.scenarios import TracedScenario


@pytest.mark.parametrize("seed", range(5))
def test_the_layer_drifts_smoothly_and_stays_within_the_search(seed):
    layers = islice(drifting_layers(np.random.default_rng(seed)), 300)
    heights_km = np.array([layer.extra_height_km for layer in layers])
    assert np.ptp(heights_km) > 40
    assert np.abs(heights_km).max() < 60
    assert np.abs(np.diff(heights_km)).max() < 3


def test_dwells_without_a_place_cannot_be_played():
    with pytest.raises(InputError, match="no place on the map"):
        next(Playback("cells", None, None, 24, {}).play(np.random.default_rng(0)))


def test_a_traced_radar_visits_adjacent_sectors_on_their_own_carriers():
    played = TracedScenario("quiet", None, 8, 4, {"pulses": 64}, sectors=3)
    dwells = [scene.dwell for scene in islice(played.play(np.random.default_rng(0)), 4)]
    middles = [dwell.geometry.azimuth_deg.mean() for dwell in dwells]
    assert middles == pytest.approx([0, -20, 20, 0], abs=0.01)
    carriers = [dwell.axis.carrier_hz for dwell in dwells]
    assert len(set(carriers)) == 3
    assert carriers[0] == carriers[3]
