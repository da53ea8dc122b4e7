import csv
import json
import subprocess
import sys

import h5netcdf
import numpy as np
import pytest

from coastlock.dwell.write import dwell_variables
from coastlock.pipeline import process
from tests import forms
from tests.servers import clean_environment
from tests.tiny_models import write_tiny_model


@pytest.fixture
def coastlock(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "coastlock", *arguments]
        env = clean_environment(data_dir=tmp_path / "data")
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_a_folder_with_a_bad_file_and_twin_names(coastlock, tmp_path, coast_dwell, shipped_model):
    variables, folder = dwell_variables(coast_dwell), tmp_path / "dwells"
    folder.mkdir()
    (folder / "a.MAT").write_bytes(forms.mat5(variables))
    (folder / "a.npz").write_bytes(forms.npz(variables))
    (folder / "bad.npz").write_bytes(forms.npz(variables | {"carrier_hz": 15}))
    (folder / "[b].nc").write_bytes(forms.netcdf3(variables))
    for other in ("notes.txt", "._a.npz", "old.result.npz"):
        (folder / other).write_text("not a dwell")

    done = coastlock("classify", "dwells", "--out", "dwells", "--format", "npz")

    assert done.returncode == 1
    (complaint,) = done.stderr.splitlines()
    assert "bad.npz: `carrier_hz` is 15" in complaint
    labels = process(coast_dwell, shipped_model).map.labels
    _, *rows, total = done.stdout.splitlines()
    assert total.startswith("3 of 4 dwells")
    for name, row in zip(("[b]", "a", "a-2"), rows, strict=True):
        assert row.split()[:5] == [name, "24", "x", "8", f"{100 * np.mean(labels == 0):.1f}"]
        np.testing.assert_array_equal(np.load(folder / f"{name}.result.npz")["labels"], labels)


def test_register_writes_the_same_fix_in_every_format(coastlock, tmp_path):
    variables = dwell_variables(forms.scene_dwell()) | {"dwell_id": "Nørd 7"}
    (tmp_path / "d.npz").write_bytes(forms.npz(variables))
    formats = [f"--format={kind}" for kind in ("json", "npz", "netcdf", "geojson", "csv", "png")]

    done = coastlock("register", "d.npz", *formats)

    assert (done.returncode, done.stderr) == (0, "")
    fix = json.loads((tmp_path / "d.result.json").read_text())["registration"]
    assert done.stdout.splitlines()[1].split()[-3:-1] == ["ok", f"{fix['range_offset_km']:+.1f}"]
    np.testing.assert_array_equal(np.load(tmp_path / "d.result.npz")["lat"], fix["lat"])
    with h5netcdf.File(tmp_path / "d.result.nc") as file:
        assert (file.attrs["status"], file.attrs["dwell_id"]) == ("ok", "Nørd 7")
        assert file["probabilities"].dimensions == ("range", "azimuth", "class")
        np.testing.assert_array_equal(file["lat"][...], fix["lat"])
    rows = csv.DictReader((tmp_path / "d.result.csv").read_text().splitlines())
    np.testing.assert_allclose([float(row["lat"]) for row in rows], np.ravel(fix["lat"]), atol=1e-5)
    assert len(json.loads((tmp_path / "d.result.geojson").read_text())["features"]) == 48 * 16
    assert (tmp_path / "d.result.png").read_bytes().startswith(b"\x89PNG")


def test_json_lines_with_a_chosen_model(coastlock, tmp_path, coast_dwell):
    write_tiny_model(tmp_path / "mine")
    (tmp_path / "d.npz").write_bytes(forms.npz(dwell_variables(coast_dwell) | {"boresight_deg": 3}))
    done = coastlock("classify", "gone.npz", "d.npz", "--model", "mine", "--json")
    gone, answer = map(json.loads, done.stdout.splitlines())
    assert gone == {"file": "gone.npz", "error": "No such file or directory"}
    assert (answer["file"], answer["model_version"], done.returncode) == ("d.npz", "mine", 1)
    assert "lacks site_lat" in answer["warnings"][0]
