from itertools import islice

import numpy as np
import pytest

from coastlock.errors import InputError
from coastlock.simulation.scenarios import Playback, drifting_layers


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
