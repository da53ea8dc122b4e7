from dataclasses import replace

import numpy as np
import pytest

from coastlock.dwell.types import BOUNDARY, LAND, SEA, UNKNOWN, Dwell, Positions
from coastlock.earth.land_mask import LAKE, LandMask
from coastlock.pipeline import Result
from coastlock.registration.fix import Fix
from coastlock.results.labels import coastline_labels, offshore_and_inland_labels
from coastlock.simulation.clutter import labels_of
from coastlock.simulation.layer import Layer, draw_layer
from coastlock.simulation.scenes import trace
from tests.painted import AEGEAN, WORLD, fix_of, looking_at, paint

KM_PER_DEGREE = 110.57  # of latitude, at the equator
NORTH_KM = 10.0 * np.arange(-10, 11)


def result_of(geometry, clutter_map, fix):
    dwell = Dwell(np.ones((*clutter_map.usable.shape, 1), np.float32), None, geometry)
    return Result(dwell, "1", clutter_map, fix, {})


def across_the_equator(radius_km, north=LAND):
    """One beam's labels, where a shore runs along the equator and the fix moved it 30 km north."""
    lat, lon = np.meshgrid(NORTH_KM / KM_PER_DEGREE, -120 + 0.09 * np.arange(5), indexing="ij")
    nominal = Positions(lat - 30 / KM_PER_DEGREE, lon)
    found = {"status": "ok", "lat": lat, "lon": lon, "error95_km": np.full(lat.shape, radius_km)}
    degrees = np.linspace(-3, 3, 600)
    surface = np.where(degrees[:, None] > 0, north, SEA) * np.ones(600, int)
    mask = LandMask.from_grid(degrees, degrees - 120, surface)
    result = result_of(nominal, paint(np.zeros(lat.shape)), Fix(found, nominal))
    return coastline_labels(result, mask)[:, 2]


def test_an_exact_fix_labels_each_side_and_the_shore_between():
    assert across_the_equator(0.5).tolist() == [SEA] * 10 + [BOUNDARY] + [LAND] * 10


@pytest.mark.parametrize(("radius_km", "left_out"), [(9, 3), (19, 5), (39, 9)])
def test_the_error_radius_sets_how_far_from_the_shore_labels_begin(radius_km, left_out):
    # A 10 km footprint is over a tenth land from 5.4 km offshore.
    side = (len(NORTH_KM) - left_out) // 2
    expected = [SEA] * side + [UNKNOWN] * left_out + [LAND] * side
    assert across_the_equator(radius_km).tolist() == expected


def test_a_lake_gets_no_label_since_it_may_echo_like_either_surface():
    assert across_the_equator(0.5, LAKE).tolist() == [SEA] * 10 + [UNKNOWN] * 11


def test_a_real_fix_gives_true_labels_of_every_class_but_none_where_there_is_no_clutter():
    geometry = looking_at(*AEGEAN)
    share = trace(geometry, Layer(extra_height_km=-35, sideways_km=14)).land_share
    clutter_map = paint(share)
    clutter_map.usable[:3] = False
    result = result_of(geometry, clutter_map, fix_of(geometry, clutter_map))
    labels = coastline_labels(result, WORLD)
    known = labels != UNKNOWN
    assert not known[:3].any()
    assert np.bincount(labels[known]).min() > 100
    assert np.mean(labels[known] == labels_of(share)[known]) > 0.995

    refused = replace(result, fix=Fix.refused("", result.fix.nominal))
    assert (coastline_labels(refused, WORLD) == UNKNOWN).all()


def test_labels_far_from_the_coast_hold_under_any_usual_layer():
    geometry, rng = looking_at(33.0, 13.0), np.random.default_rng(0)
    labels = offshore_and_inland_labels(result_of(geometry, paint(np.zeros((80, 24))), None), WORLD)
    known = labels != UNKNOWN
    assert min((labels == SEA).sum(), (labels == LAND).sum()) > 300
    for _ in range(5):
        truth = labels_of(trace(geometry, draw_layer(rng)).land_share)
        assert np.mean(labels[known] == truth[known]) > 0.99
