"""A fix with four modes, in every form."""

import csv
import io
import json

import numpy as np
import pytest
import xarray

from coastlock.api.schemas import Answer
from coastlock.atlas.entry import LogEntry
from coastlock.dwell.write import npz_bytes
from coastlock.earth.plane import displacement_km
from coastlock.results import formats, gis, netcdf, schema
from coastlock.results.picture import picture
from tests.painted import AEGEAN, by_both_layers, heard, looking_at
from tests.registration.test_radius import with_a_low_layer
from tests.scans.test_uploads import read


@pytest.fixture(scope="module")
def result():
    geometry = looking_at(*AEGEAN, first_range_km=1200, grid=(64, 24))
    return by_both_layers(geometry, 0.3, f_shift_hz=0.2)[0]


def test_json_follows_its_schema_and_fits_the_room_kept_in_the_queue(result):
    content = formats.result_json(result)
    Answer.model_validate_json(content)
    received = schema.with_arrays(json.loads(content))["registration"]
    assert sorted(mode["name"] for mode in received["modes"]) == ["E", "EF", "F", "FE"]
    assert (received["modes"][3]["lat"] == result.fix.fields["modes"][3]["lat"]).all()
    [upload] = read(npz_bytes({"power": np.ones((64, 24, 8), np.float32)}), "")
    assert 0.6 * upload.result_room_bytes < len(content) < upload.result_room_bytes


def test_files_hold_each_modes_cells(result, tmp_path):
    names = [mode["name"] for mode in result.fix.fields["modes"]]
    lat = result.fix.fields["modes"][names.index("E")]["lat"]
    packed = np.load(io.BytesIO(formats.result_npz(result)))
    (tmp_path / "result.nc").write_bytes(netcdf.result_netcdf(result))
    described = xarray.load_dataset(tmp_path / "result.nc", engine="netcdf4")
    for file in (packed, described):
        assert np.asarray(file["mode_name"]).tolist() == names
        assert np.array_equal(file["mode_lat"][names.index("E")], lat)
    row = next(csv.DictReader(io.StringIO(gis.to_csv(result))))
    assert (row["mode"], float(row["E_lat"])) == ("F", round(lat[0, 0], 5))


def test_the_fix_log_keeps_each_layers_solution_once(result):
    solutions = {each.mode: each for _, each in LogEntry.of(result, 0.0).solutions()}
    assert solutions.keys() == {"E", "F"}
    assert solutions["F"].reflection(1500, 0)[0] == pytest.approx(270, abs=4)
    assert solutions["E"].reflection(1500, 0)[0] == pytest.approx(104, abs=5)


def test_the_picture_names_the_modes(result):
    [panel] = [
        a for a in picture(result.dwell, result.map, result.fix).axes if "mode" in a.get_title()
    ]
    named = [text.get_text().partition(":")[0] for text in panel.get_legend().get_texts()]
    assert named == [mode["name"] for mode in result.fix.fields["modes"]]


def test_outlines_keep_their_size_where_the_mode_changes():
    geometry = looking_at(*AEGEAN)
    result = heard(geometry, (with_a_low_layer(geometry, 20).land_share, 1, 0))
    cells = json.loads(gis.to_geojson(result))["features"]
    assert {cell["properties"]["mode"] for cell in cells} == {"E", "F"}
    lon, lat = np.array([cell["geometry"]["coordinates"][0] for cell in cells]).T
    assert np.abs(displacement_km(lat[0], lon[0], lat[2], lon[2])).max() < 30
