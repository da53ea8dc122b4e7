import json
from dataclasses import replace

import numpy as np
import pytest

from coastlock.dwell.types import Positions
from coastlock.registration.solution import Solution
from coastlock.simulation.layer import Layer
from coastlock.simulation.scenes import trace
from tests.painted import AEGEAN, errors_km, looking_at, registered

LAYER = Layer(extra_height_km=-35, sideways_km=14, height_slope=20)
PLAIN = looking_at(*AEGEAN)
GEOMETRIES = {
    "plain": PLAIN,
    "bistatic": replace(PLAIN, transmitter=(25.0, 20.0)),
    "descending": replace(PLAIN, range_km=PLAIN.range_km[::-1], azimuth_deg=-PLAIN.azimuth_deg),
}


@pytest.fixture(scope="module", params=GEOMETRIES)
def reloaded(request):
    geometry = GEOMETRIES[request.param]
    fix, _ = registered(geometry, LAYER)
    text = json.dumps(fix.solution.stored(), allow_nan=False)
    assert len(text) < 16_000
    return geometry, fix, Solution.from_stored(json.loads(text))


def test_a_reloaded_solution_gives_the_fixs_own_cells(reloaded):
    geometry, fix, solution = reloaded
    cells = geometry.range_km[:, None], geometry.azimuth_deg
    assert errors_km(Positions(*solution.to_ground(*cells)), fix.corrected).max() < 0.1
    np.testing.assert_allclose(solution.error95_km(*cells), fix.fields["error95_km"], rtol=0.04)


def test_it_gives_the_true_place_between_cells_and_finds_its_way_back(reloaded):
    geometry, _, solution = reloaded
    range_km, steer_deg = ((x[1:] + x[:-1]) / 2 for x in (geometry.range_km, geometry.azimuth_deg))
    truth = trace(replace(geometry, range_km=range_km, azimuth_deg=steer_deg), LAYER)
    lat, lon = solution.to_ground(range_km[:, None], steer_deg)
    assert errors_km(Positions(lat, lon), truth).mean() < 1.5
    back_km, back_deg = solution.to_radar(lat, lon)
    assert np.abs(back_km - range_km[:, None]).max() < 0.01
    assert np.abs(back_deg - steer_deg).max() < 0.001


def test_its_radius_grows_beyond_the_dwell_and_is_nan_without_a_path(reloaded):
    inside, beyond, beside, none = reloaded[2].error95_km([1800, 2700, 1800, 300], [0, 0, 25, 0])
    assert min(beyond, beside) > 5 * inside
    assert np.isnan(none)


def test_a_later_format_is_not_misread(reloaded):
    with pytest.raises(ValueError, match="format 2; expected 1"):
        Solution.from_stored(reloaded[2].stored() | {"format": 2})
