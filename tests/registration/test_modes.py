from dataclasses import replace

import numpy as np
import pytest

from coastlock.dwell.types import Dwell
from coastlock.propagation.mirror import Mirror
from coastlock.registration.register import register
from coastlock.simulation.layer import Layer
from coastlock.simulation.scenes import trace
from tests.painted import AEGEAN, WORLD, errors_km, looking_at, paint


@pytest.mark.parametrize(
    ("mode", "height_km"),
    [("E", 104), ("F", 270), ("F-high", 430), ("EF", 270), ("FE", 270), ("2F", 270)],
)
def test_a_modes_own_map_gives_its_height_and_its_ground(mode, height_km):
    geometry = looking_at(*AEGEAN, first_range_km=1700 if mode == "2F" else 1400)
    geometry = replace(
        geometry, boresight_deg=geometry.boresight_deg - 20, azimuth_deg=geometry.azimuth_deg + 20
    )
    path = Mirror(geometry, mode=mode)
    truth = trace(geometry, Layer(height_km - path.height_km, 8), propagation=lambda *_: path)
    dwell = Dwell(np.ones((80, 24, 1), np.float32), None, geometry)
    fix = register(dwell, paint(truth.land_share), WORLD, mode=mode)
    assert errors_km(fix.corrected, truth).mean() < 2
    assert fix.fields["virtual_height_km"] == pytest.approx(height_km, abs=3)
    assert fix.solution.mode == mode
