import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import coastlock
from coastlock.cli import locate  # noqa: F401
from coastlock.cli.app import app
from coastlock.dwell.write import write_dwell
from coastlock.earth.plane import displacement_km
from coastlock.errors import InputError
from tests.atlas.made import coast_scene


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder, scene = tmp_path_factory.mktemp("recording"), coast_scene()
    for name, time in (("a", "2024-03-01T12:01:00Z"), ("b", "2024-03-01T12:00:00Z")):
        write_dwell(replace(scene.dwell, dwell_id=name, time=time), folder / f"{name}.npz")
    return folder, scene


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def test_fixes_are_listed_by_time_and_a_bad_file_costs_only_itself(recording, tmp_path):
    (tmp_path / "bad.npz").write_text("bad")
    ran = run("fixes", recording[0], tmp_path)
    assert [row["dwell_id"] for row in csv.DictReader(io.StringIO(ran.stdout))] == ["b", "a"]
    assert ran.exit_code == 1
    assert "bad.npz" in ran.stderr


def test_points_from_a_spreadsheet_are_placed_as_the_library_places_them(recording, tmp_path):
    folder, scene = recording
    (tmp_path / "points.csv").write_text("Azimuth_deg;Range_km\r\n0,4;1600\r\n;\r\n", "utf-8-sig")
    options = (
        "--carrier-hz",
        15e6,
        "--points",
        tmp_path / "points.csv",
        "--table",
        tmp_path / "t.nc",
    )
    found = json.loads(run("locate", folder, *options, "--json").stdout)
    assert (found["time"], found["mode"]) == ("2024-03-01T12:01:00Z", ["F", None])
    truth = scene.truth.lat[32, 10], scene.truth.lon[32, 10]
    assert np.abs(displacement_km(found["lat"][0], found["lon"][0], *truth)) < 4
    offline = coastlock.OfflineAtlas(folder)
    assert offline.locate(carrier_hz=15e6, range_km=1600, azimuth_deg=0.4)["lat"] == found["lat"][0]
    assert (tmp_path / "t.nc").read_bytes().startswith(b"\x89HDF")


def test_a_faulty_question_is_refused_before_any_dwell_is_read(tmp_path):
    with pytest.raises(InputError, match="`range_km` and `azimuth_deg`"):
        run("locate", tmp_path / "missing", "--carrier-hz", 15e6, "--range-km", 1600)
