"""A radar's own files give the clean file's answer by every way in."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

import coastlock
import coastlock.cli.adapt
from coastlock.cli.app import app
from coastlock.dwell.read import read_dwell_file
from coastlock.models.model import shipped_store
from tests import forms
from tests.scans.rig import RedisServer, WorkerProcess
from tests.servers import Server

NORTH = {"radar": "north"}


@pytest.fixture(scope="module")
def radar(tmp_path_factory, shipped_model):
    """One dwell and a series of three as the radar writes them, and the clean file's answer."""

    class Radar:
        folder, scene = tmp_path_factory.mktemp("radar"), forms.scene_dwell()
        variables, text = forms.as_theirs(scene)
        file = forms.mat5(variables)
        clean = coastlock.register(replace(scene, time="2025-03-14T09:30:00Z"), shipped_model)
        series = xr.Dataset(
            {
                "RDmap": (("time", "b", "g", "f"), [variables["RDmap"]] * 3),
                "labels": (("b", "g"), variables["labels"]),
                "freq": ("time", [15.0, 99.0, 15.0]),
                "gain": 3.0,
            },
            {
                "time": 1741944600.0 + 0.25 * np.arange(3),
                "gates": ("g", variables["gates"]),
                "beams": ("b", variables["beams"]),
                "doppler_hz": ("f", variables["doppler_hz"]),
            },
        )
        profile = folder / "north.toml"

    Radar.profile.write_text(Radar.text)
    (Radar.folder / "south.toml").write_text('name = "south"')
    (Radar.folder / "one.mat").write_bytes(Radar.file)
    Radar.series.to_netcdf(Radar.folder / "day.nc")
    return Radar


@pytest.fixture(scope="module")
def server(radar):
    """Its scans are answered by a worker that was given no profile."""
    profiles = f"{radar.profile},{radar.folder / 'south.toml'}"
    with (
        RedisServer() as redis,
        Server(
            radar.folder, radar=profiles, redis_url=redis.url, workers=0, max_scan_dwells=4
        ) as server,
        WorkerProcess(radar.folder / "worker.log", redis.url, server.data_dir / "models"),
    ):
        yield server


def assert_is_clean(answer, radar):
    np.testing.assert_array_equal(answer["labels"], radar.clean["labels"])
    for name in ("lat", "lon", "east_offset_km"):
        expected = radar.clean["registration"][name]
        np.testing.assert_allclose(answer["registration"][name], expected, atol=1e-3)
    assert (answer["radar"], answer["carrier_hz"]) == ("north", 15e6)


def test_the_library_and_the_client(radar, server, shipped_model):
    assert_is_clean(coastlock.register(radar.variables, shipped_model, radar=radar.profile), radar)
    masked = radar.variables | {"RDmap": np.ma.masked_array(radar.variables["RDmap"])}
    with coastlock.Client(str(server.url)) as client:
        for dwell in (radar.file, masked, radar.series.isel(time=0)):
            assert_is_clean(answer := client.register(dwell, **NORTH), radar)
            assert answer["time"] == "2025-03-14T09:30:00Z"
        with pytest.raises(coastlock.ServiceError, match="profiles are 'north', 'south'"):
            client.classify(radar.file, radar="east")
        with pytest.raises(coastlock.ServiceError, match=r"3 dwells along `time`.*/v1/scans"):
            client.classify(radar.series, **NORTH)


def test_tensors_and_trials(radar, server):
    body, header_bytes = forms.tensors(radar.variables)
    headers = {"Inference-Header-Content-Length": str(header_bytes)}
    done = server.http.post(
        "/v2/models/coastlock/infer", content=body, headers=headers, params=NORTH
    )
    assert radar.clean["labels"].tobytes() in done.content
    assert server.http.post("/v1/console/trials", content=radar.file, params=NORTH).is_success
    assert server.http.post("/v1/console/trials", content=radar.file).status_code == 422


def test_a_scan_has_a_result_for_each_dwell_and_carries_its_profile(radar, server):
    files = radar.folder / "one.mat", radar.folder / "day.nc"
    with coastlock.Client(str(server.url)) as client:
        scan = client.wait(client.submit(*files, idempotency_key="k", **NORTH))
        assert client.submit(*files, idempotency_key="k", **NORTH) == scan["id"]
        with pytest.raises(coastlock.ServiceError, match="already used"):
            client.submit(*files, idempotency_key="k", radar="south")
        with pytest.raises(coastlock.ServiceError, match="more than 4 dwells"):
            client.submit(files[1], files[1], **NORTH)
    assert scan["files"] == ["one.mat", "day.nc", "day.nc", "day.nc"]
    one, first, wrong, last = scan["results"]
    for answer in (one, first, last):
        assert_is_clean(answer, radar)
    assert "`carrier_hz` is 9.9e+07" in wrong["error"]
    assert (last["time"], last["ignored_variables"]) == ("2025-03-14T09:30:00.500Z", ["gain"])
    assert f"{radar.scene.geometry.site_lat:.4f}"[:-1] not in server.log_file.read_text()


def test_the_commands(radar, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COASTLOCK_DATA_DIR", str(tmp_path / "data"))

    def run(*words):
        return CliRunner().invoke(app, [*map(str, words), f"--radar={radar.profile}"])

    def table():
        with (tmp_path / "r/coastlock-summary.csv").open() as file:
            return {row["result_name"]: row for row in csv.DictReader(file)}

    radar.series.to_netcdf(day := tmp_path / "day.nc")
    done = run("register", radar.folder / "one.mat", day, "--out", "r")
    assert (done.exit_code, f"{day}#1: `carrier_hz`" in done.stderr) == (1, True)
    assert_is_clean(json.loads((tmp_path / "r/day.0002.result.json").read_text()), radar)
    rows = table()
    assert list(rows) == ["one", "day.0000", "", "day.0002"]
    assert (rows["day.0002"]["source"], rows["day.0002"]["status"]) == (f"{day}#2", "ok")
    assert float(rows["one"]["east_offset_km"]) == pytest.approx(
        radar.clean["registration"]["east_offset_km"], abs=1e-3
    )

    radar.series.isel(time=[0, 2]).to_netcdf(day)
    assert run("register", day, "--out", "r").exit_code == 0
    assert list(table()) == ["one", "day.0000", "day.0001"]
    assert table()["one"] == rows["one"]
    assert (tmp_path / "r/day.0002.result.json.old").exists()

    assert run("label", day, "--out", "labelled").exit_code == 0
    np.testing.assert_allclose(
        read_dwell_file(tmp_path / "labelled/day.0001.npz").values, radar.scene.values, rtol=1e-5
    )
    scores = json.loads(run("evaluate", shipped_store() / "1", day, "--json").stdout)
    assert scores["cells"] == 2 * (radar.scene.labels != 255).sum()
    assert scores["accuracy"] > 0.85
