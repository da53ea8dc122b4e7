"""NaN in a dwell's own `lat` and `lon` leaves only those cells unplaced, in every form."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path

from coastlock.console.backdrop import Backdrops
from coastlock.console.cache import KeptDwell
from coastlock.console.views import DwellView, cell_view, dwell_view
from coastlock.dwell.types import UNKNOWN, Positions, RadarGeometry
from coastlock.dwell.validate import dwell_from_variables
from coastlock.dwell.write import dwell_variables
from coastlock.earth.plane import displacement_km
from coastlock.earth.unplaced import completed
from coastlock.pipeline import process
from coastlock.propagation.mirror import nominal_positions
from coastlock.results.formats import json_bytes, result_json
from coastlock.results.gis import to_csv, to_geojson
from coastlock.results.labels import coastline_labels
from coastlock.results.picture import picture
from tests import forms
from tests.painted import WORLD

ROW, BEAM = np.indices((48, 16))
UNPLACED = (ROW < 6 + BEAM // 3) | ((ROW == 24) & (BEAM == 8))  # a skip zone, and the middle cell


@pytest.fixture(scope="module")
def scene():
    return forms.scene_dwell()


@pytest.fixture(scope="module")
def nominal(scene):
    return nominal_positions(scene.geometry)


def with_positions(scene, lat, lon):
    return dwell_from_variables(dwell_variables(scene) | {"lat": lat, "lon": lon})


@pytest.fixture(scope="module")
def result(scene, nominal, shipped_model):
    dwell = with_positions(scene, nominal.lat, np.where(UNPLACED, np.nan, nominal.lon))
    return process(dwell, shipped_model, WORLD)


def test_the_other_cells_get_the_fix_of_the_whole_dwell(scene, nominal, result, shipped_model):
    whole = process(replace(scene, geometry=nominal), shipped_model, WORLD)
    np.testing.assert_array_equal(result.map.labels, whole.map.labels)
    fix = json.loads(result_json(result))["registration"]
    assert fix["status"] == whole.fix.status == "ok"
    for name in ("lat", "lon", "error95_km"):
        np.testing.assert_array_equal(np.equal(fix[name], None), UNPLACED)
    apart_km = np.abs(
        displacement_km(*vars(whole.fix.corrected).values(), *vars(result.fix.corrected).values())
    )
    assert np.nanmedian(apart_km) < 1
    assert (apart_km < result.fix.fields["error95_km"])[~UNPLACED].all()


def test_a_grid_is_carried_on_through_its_gaps(nominal):
    whole = completed(Positions(*(np.where(UNPLACED, np.nan, x) for x in vars(nominal).values())))
    assert np.abs(displacement_km(whole.lat, whole.lon, nominal.lat, nominal.lon)).max() < 3


@pytest.mark.parametrize("placed", [(ROW == 3) & (BEAM == 4), ROW == 40, ROW == 3 * BEAM])
def test_too_few_positions_give_a_refusal_that_can_be_drawn(scene, nominal, shipped_model, placed):
    dwell = with_positions(scene, np.where(placed, nominal.lat, np.nan), nominal.lon)
    result = process(dwell, shipped_model, WORLD)
    assert result.fix.status == "refused"
    features = json.loads(to_geojson(result))["features"]
    assert [each["geometry"] is not None for each in features] == placed.ravel().tolist()
    DwellView.model_validate_json(json_bytes(dwell_view(KeptDwell.of(result), Backdrops(WORLD))))


def test_no_position_at_all_leaves_the_radar_s_geometry(scene):
    blank = np.full(scene.grid, np.nan)
    assert isinstance(with_positions(scene, blank, blank).geometry, RadarGeometry)


def test_maps_and_tables_leave_those_cells_out(result):
    features = json.loads(to_geojson(result))["features"]
    rows = csv.DictReader(io.StringIO(to_csv(result)))
    for feature, row, is_unplaced in zip(features, rows, UNPLACED.ravel(), strict=True):
        centre = feature["properties"]["lon"], feature["properties"]["lat"]
        if is_unplaced:
            assert (feature["geometry"], centre, row["lat"]) == (None, (None, None), "")
        else:
            assert Path(feature["geometry"]["coordinates"][0]).contains_point(centre)
    labels = coastline_labels(result, WORLD)
    assert (labels[UNPLACED] == UNKNOWN).all()
    assert (labels != UNKNOWN).mean() > 0.4


def test_pictures_and_the_console_leave_those_cells_out(result):
    axes = picture(result.dwell, result.map, result.fix, WORLD).subfigs[0].axes[1]
    np.testing.assert_array_equal(axes.collections[0].get_array()[..., 3] == 0, UNPLACED)
    kept = KeptDwell.of(result)
    view = DwellView.model_validate_json(json_bytes(dwell_view(kept, Backdrops(WORLD))))
    assert view.ground.unplaced == list(zip(*np.nonzero(UNPLACED), strict=True))
    assert np.isfinite([*view.ground.backdrop.centre, *np.ravel(view.ground.corrected)]).all()
    assert [np.isfinite(cell_view(kept, (row, 0))["lat"]) for row in (0, 30)] == [False, True]
