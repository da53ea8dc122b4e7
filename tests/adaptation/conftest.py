from dataclasses import replace

import numpy as np
import pytest

from coastlock.models.model import latest_shipped
from coastlock.simulation.conditions import Conditions, Land
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import simulate_scene
from coastlock_training.versions import read_version
from tests.painted import looking_at


@pytest.fixture(scope="session")
def shipped():
    return read_version(latest_shipped())


@pytest.fixture(scope="session")
def site_dwells():
    """Six labelled dwells whose land line has sidebands where the Bragg lines belong."""
    rng = np.random.default_rng(0)
    conditions = Conditions(55.0, land=Land(level_db=0, sidebands=((0.375, -7), (0.75, -8))))
    scenes = (
        simulate_scene(
            rng,
            looking_at(40.0, 16.0, from_deg, grid=(48, 20)),
            radar=Radar(14e6, 4.0, 128),
            conditions=replace(conditions, clutter_to_noise_db=rng.uniform(45, 60)),
        )
        for from_deg in range(0, 360, 60)
    )
    return [scene.dwell for scene in scenes]
