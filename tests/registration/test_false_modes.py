import numpy as np

from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.simulation.traced.kinds import draw_watch
from tests.painted import errors_km


def test_a_day_that_passes_for_a_weak_e_beside_an_unfixed_f_is_refused_or_right():
    rng = np.random.default_rng([2027, 2, 6])
    scene = draw_watch(rng, "day").scene(rng)
    fix = process(scene.dwell, Model.load(latest_shipped(), "cpu"), LandMask.world()).fix
    assert fix.status == "refused" or np.nanmean(errors_km(fix.corrected, scene.truth)) < 10


def test_two_hops_that_pass_for_one_on_another_coast_are_refused_or_right():
    rng = np.random.default_rng([11, 6, 80])
    scene = draw_watch(rng, "two-hop").scene(rng)
    fix = process(scene.dwell, Model.load(latest_shipped(), "cpu"), LandMask.world()).fix
    assert fix.status == "refused" or np.nanmean(errors_km(fix.corrected, scene.truth)) < 10
