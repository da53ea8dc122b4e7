import numpy as np
import pytest

from coastlock.dwell.types import BOUNDARY
from coastlock.simulation.domains import draw_setting
from coastlock.simulation.sites import SITES

STRANGENESS = {
    "sidebands": lambda conditions: len(conditions.land.sidebands),
    "multipath": lambda conditions: len(conditions.ionosphere.modes),
    "interference": lambda conditions: conditions.noise.interference_db,
    "leakage": lambda conditions: conditions.noise.leak_db,
}


@pytest.mark.parametrize("name", SITES)
def test_a_site_sees_a_coast_under_conditions_that_the_ordinary_kinds_never_draw(name):
    rng, site, measure = np.random.default_rng(0), SITES[name], STRANGENESS[name]
    kinds = ("calm", "rough", "unusual", "surface-wave") * 25
    usual = [draw_setting(rng, kind).conditions for kind in kinds]
    assert min(measure(site.peculiarity(rng, each)) for each in usual) > max(map(measure, usual))
    assert (site.simulate(rng).dwell.labels == BOUNDARY).sum() >= 20  # what a fix needs
