import csv
import io
import json

import numpy as np
import pytest
from matplotlib.path import Path

from coastlock.dwell.types import Dwell
from coastlock.earth.coastline import coastline
from coastlock.pipeline import Result
from coastlock.propagation.mirror import nominal_positions
from coastlock.results.gis import to_csv, to_geojson
from coastlock.simulation.layer import Layer
from coastlock.simulation.scenes import trace
from tests.painted import AEGEAN, WORLD, fix_of, looking_at, paint


def result(geometry):
    clutter_map = paint(trace(geometry, Layer(extra_height_km=30)).land_share)
    clutter_map.usable[0, 0] = False
    dwell = Dwell(np.ones((*clutter_map.usable.shape, 1)), None, geometry, dwell_id="=1+1")
    return Result(dwell, "1", clutter_map, fix_of(geometry, clutter_map), {})


def area(ring):
    x, y = (np.array(ring) - ring[0]).T
    return (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def test_csv_has_a_row_for_each_cell():
    fix = (found := result(looking_at(*AEGEAN))).fix
    rows = list(csv.DictReader(io.StringIO(to_csv(found))))
    assert len(rows) == 80 * 24
    assert rows[0]["class"] == "unknown"
    row = rows[3 * 24 + 5]
    assert (row["range_index"], row["azimuth_index"]) == ("3", "5")
    assert float(row["lat"]) == pytest.approx(fix.corrected.lat[3, 5], abs=1e-5)
    assert float(row["nominal_lon"]) == pytest.approx(fix.nominal.lon[3, 5], abs=1e-5)
    assert float(row["north_offset_km"]) == fix.fields["north_offset_km"]
    assert row["dwell_id"] == "'=1+1"


def test_a_refused_fix_exports_no_corrected_position():
    refused = result(looking_at(0, -120))
    row = next(csv.DictReader(io.StringIO(to_csv(refused))))
    assert (row["status"], row["lat"], row["error95_km"]) == ("refused", "", "")
    assert json.loads(to_geojson(refused))["features"][0]["properties"]["lat"] is None


@pytest.mark.parametrize("layout", [{}, {"beam_deg": -0.5}, {"grid": (80, 1)}])
def test_geojson_outlines_hold_their_cells_and_are_cut_at_the_antimeridian(layout):
    fix = (found := result(looking_at(65.5, 180, **layout))).fix
    features = json.loads(to_geojson(found))["features"]
    assert {feature["geometry"]["type"] for feature in features} == {"Polygon", "MultiPolygon"}
    centres = zip(fix.positions.lon.ravel(), fix.positions.lat.ravel(), strict=True)
    for feature, centre in zip(features, centres, strict=True):
        kind, parts = feature["geometry"].values()
        rings = parts if kind == "Polygon" else [part[0] for part in parts]
        assert any(Path(ring).contains_point(centre) for ring in rings)
        for ring in rings:
            assert ring[0] == ring[-1]
            assert np.abs(ring).max() <= 180
            assert 0 <= area(ring) < 0.1


def test_the_coastline_draws_iceland_at_its_size():
    lines = coastline(nominal_positions(looking_at(65, -19)), WORLD, margin_km=300)
    square_degrees = max(abs(area(line)) for line in lines)
    assert square_degrees * 111.4**2 * np.cos(np.radians(65)) == pytest.approx(103_000, rel=0.03)
