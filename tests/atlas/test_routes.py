import csv
import io
import sqlite3
import stat
import zlib
from contextlib import closing
from dataclasses import replace

import h5netcdf
import numpy as np
import pytest

import coastlock
from coastlock.api.routes.atlas import FixPage, RadarList, WholeFix
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.earth.plane import displacement_km
from tests.atlas.made import SITE, coast_scene
from tests.scans.rig import RedisServer, WorkerProcess, ended
from tests.servers import Server, wait_until

TIME = "2024-03-01T12:00:00"
POINT = {"range_km": [1600], "azimuth_deg": [0], "carrier_hz": 15e6, "time": TIME}


@pytest.fixture(scope="module")
def scene():
    return coast_scene()


def file_of(scene, **changes):
    return npz_bytes(dwell_variables(replace(scene.dwell, labels=None, time=TIME)) | changes)


@pytest.fixture(scope="module")
def server(tmp_path_factory, scene):
    """One radar with a direct fix, a queued fix and a refusal; and one with only a refusal."""
    folder = tmp_path_factory.mktemp("atlas")
    (folder / "south.toml").write_text('name = "south"')
    with Server(folder, "--radar", folder / "south.toml") as server:
        http, noise = server.http, np.ones_like(scene.dwell.values)
        later = file_of(scene, dwell_id="=queued", time="2024-03-01T14:01:00+02:00")
        assert ended(http, http.post("/v1/scans", content=later).json()["id"])["status"] == "done"
        for path, file in (
            ("/v1/register", file_of(scene, dwell_id="direct")),
            (
                "/v1/register",
                file_of(scene, dwell_id="blank", power=noise, time="2024-03-01T12:02Z"),
            ),
            (
                "/v1/register?radar=south",
                file_of(scene, power=noise, site_lat=-20, time="2020-01-01"),
            ),
            ("/v1/classify", file_of(scene)),
        ):
            http.post(path, content=file).raise_for_status()
        yield server


@pytest.fixture(scope="module")
def client(server):
    with coastlock.Client(server.url) as client:
        yield client


def test_each_registered_dwell_is_one_row_in_order_of_its_own_time(server, client):
    page = server.http.get("/v1/fixes").json()
    FixPage.model_validate(page)
    assert [(row["dwell_id"], row["time"], row["status"]) for row in page["fixes"]] == [
        (None, "2020-01-01T00:00:00Z", "refused"),
        ("direct", "2024-03-01T12:00:00Z", "ok"),
        ("=queued", "2024-03-01T12:01:00Z", "ok"),
        ("blank", "2024-03-01T12:02:00Z", "refused"),
    ]
    assert "range_offset_km" in page["fixes"][1]
    assert not {"lat", "range_offset_km"} & page["fixes"][0].keys()
    assert list(client.fixes()) == page["fixes"]
    whole = WholeFix.model_validate(server.http.get(f"/v1/fixes/{page['fixes'][1]['id']}").json())
    assert whole.solutions[0]["solution"]["mode"] == "F"
    assert server.http.get("/v1/fixes/0").status_code == 404


def test_fixes_are_filtered_paged_and_given_as_csv(server):
    def ids(query):
        return [row["dwell_id"] for row in server.http.get(f"/v1/fixes?{query}").json()["fixes"]]

    assert ids(f"since={TIME}&until=2024-03-01T13:02:00+01:00") == ["direct", "=queued"]
    assert ids("status=refused") == [None, "blank"]
    assert (ids("radar=south"), ids("radar=west")) == ([None], [])
    for order, rest in (("oldest", ["blank"]), ("newest", [None])):
        cursor = server.http.get(f"/v1/fixes?limit=3&order={order}").json()["next"]
        assert ids(f"next={cursor}&order={order}") == rest
    answer = server.http.get("/v1/fixes?limit=3", headers={"Accept": "text/csv"})
    assert [row["dwell_id"] for row in csv.DictReader(io.StringIO(answer.text))][2] == "'=queued"
    assert ids(f"next={answer.headers['x-next']}") == ["blank"]
    for query in ("since=yesterday", "next=1", "limit=0", "status=good", "sinse=2024-01-01"):
        refused = server.http.get(f"/v1/fixes?{query}")
        assert refused.status_code == 422
        assert f"`{query.split('=')[0]}`" in refused.json()["error"]
        assert "Value error" not in refused.json()["error"]


def test_locate_places_the_cells_and_goes_back(scene, client):
    radar = scene.dwell.geometry
    range_km, steer_deg = (
        a.ravel() for a in np.meshgrid(radar.range_km, radar.azimuth_deg, indexing="ij")
    )
    setting = SITE | {"carrier_hz": 15e6, "time": "2024-03-01T12:00:20", "mode": "F"}
    there = client.locate(**setting, range_km=[*range_km, 300], azimuth_deg=[*steer_deg, 0])
    assert there["age_s"] == 20
    assert there["mode"] == ["F"] * len(range_km) + [None]
    truth = scene.truth.lat.ravel(), scene.truth.lon.ravel()
    assert np.abs(displacement_km(there["lat"][:-1], there["lon"][:-1], *truth)).mean() < 3
    back = client.locate(**setting, lat=there["lat"], lon=there["lon"])
    np.testing.assert_allclose(back["range_km"], [*range_km, np.nan], atol=0.01)
    np.testing.assert_allclose(back["azimuth_deg"], [*steer_deg, np.nan], atol=1e-3)


def test_after_refusals_alone_the_prior_answers_and_only_an_unknown_radar_is_missing(server):
    found = server.http.post("/v1/locate", json=POINT | {"radar": "south"}).json()
    assert (found["age_s"], found["mode"]) == (None, ["F"])
    assert found["error95_km"][0] > 50
    for unknown in ({"radar": "west"}, SITE | {"boresight_deg": 331}):
        assert server.http.post("/v1/locate", json=POINT | unknown).status_code == 404


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"carrier_hz": 15}, "`carrier_hz` is 15"),
        ({"site_lon": None}, "`site_lon` is missing"),
        (dict.fromkeys(SITE), "no radar"),
        ({"range_km": [1, 2]}, "`range_km` has 2 values"),
        ({"lat": [1], "lon": [1]}, "or `lat` and `lon`"),
        ({"mode": "G"}, "`mode` is 'G'"),
        ({"time": "noon"}, "`time` is 'noon'"),
        ({"range_km": ["far"]}, "`range_km` holds 'far'"),
        ({"tme": TIME}, "`tme`"),
    ],
)
def test_a_faulty_question_is_refused_by_name(server, change, named):
    refused = server.http.post("/v1/locate", json=POINT | SITE | change)
    assert refused.status_code == 422
    assert named in refused.json()["error"]


def test_the_table_holds_what_locate_answers(client):
    setting = SITE | {"carrier_hz": 15e6, "time": TIME}
    with h5netcdf.File(io.BytesIO(client.table(**setting, range_step_km=100))) as file:
        range_km, steer_deg, lat = (file[name][...] for name in ("range_km", "azimuth_deg", "lat"))
        assert (file.attrs["age_s"], lat.shape) == (0, (1, 9, 17))
    assert (range_km[[0, -1]].tolist(), steer_deg[[0, -1]].tolist()) == ([1200, 2000], [-8, 8])
    assert client.locate(**POINT, **SITE)["lat"] == pytest.approx(lat[0, 4, 8], abs=1e-6)
    grid = {"range_min_km": 100, "range_max_km": 1600, "range_step_km": 1500, "azimuth_step_deg": 8}
    text = client.table(**setting, **grid, mode=["E", "F"], format="csv").decode()
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["mode"] for row in rows] == ["E"] * 6 + ["F"] * 6
    assert (rows[6]["lat"], float(rows[10]["lat"])) == ("", pytest.approx(lat[0, 4, 8], abs=1e-6))
    with pytest.raises(coastlock.ServiceError, match="250"):
        client.table(**setting, range_step_km=0.01)


def test_radars_have_states_and_ids_that_hide_their_sites(server):
    unnamed, named = RadarList.model_validate(server.http.get("/v1/radars").json()).radars
    assert (named.id, named.sectors[0].state, named.calibration_fixes) == ("south", "unlocked", 0)
    (sector,) = unnamed.sectors
    assert (sector.state, sector.latest_fix.dwell_id) == ("stale", "=queued")
    assert unnamed.boresight_interval_deg[0] < 0 < unnamed.boresight_interval_deg[1]
    assert server.http.post("/v1/locate", json=POINT | {"radar": unnamed.id}).json()["age_s"] == 0
    labels = f'{{radar="{unnamed.id}",sector="1300..1900 km, -8..8 deg"}}'
    assert server.metric(f"coastlock_sector_last_ok_fix_timestamp_seconds{labels}") == 1709294460
    assert "330.0" not in server.log_file.read_text()
    assert stat.S_IMODE((server.data_dir / "fixes.sqlite-wal").stat().st_mode) == 0o600


def test_a_sounding_narrows_the_prior(client):
    asked = POINT | {"radar": "south", "time": "2021-01-01T00:05", "carrier_hz": 12e6}
    before = client.locate(**asked)["error95_km"]
    sounding = {"lat": -14, "lon": 28, "time": "2021-01-01T00:00", "fof2_mhz": 7, "hmf2_km": 330}
    assert client.add_soundings(sounding) == {"accepted": 1, "skipped": 0}
    assert client.locate(**asked)["error95_km"] < 0.7 * before
    assert len(list(client.fixes())) == 4


def test_services_on_one_redis_agree_through_outages_and_kills(tmp_path, scene):
    def view(server):
        located = server.http.post("/v1/locate", json=POINT | SITE).json()
        return server.http.get("/v1/fixes").json(), located

    def names(server):
        return sorted(row["dwell_id"] for row in view(server)[0]["fixes"])

    def register(server, name):
        file = file_of(scene, dwell_id=name, time=f"2024-03-01T12:00:{len(name):02}")
        server.http.post("/v1/register", content=file).raise_for_status()

    with RedisServer() as redis:
        one, two = (Server(tmp_path / n, redis_url=redis.url, workers=0) for n in "12")
        with one, two:
            register(one, "a")
            wait_until(lambda: names(two) == ["a"])
            two.kill()
            scan = one.http.post("/v1/scans", content=file_of(scene, dwell_id="queued")).json()
            with WorkerProcess(tmp_path / "worker.log", redis.url, one.data_dir / "models"):
                assert ended(one.http, scan["id"])["status"] == "done"
            redis.kill()
            register(one, "unshared")
            assert names(one) == ["a", "queued", "unshared"]
            assert "Redis" in view(one)[1]["warnings"][0]

            wait_until(lambda: b"unshared" in stored_summaries(one))
            one.kill()
            redis.start()
            for server in (one, two):
                server.start()
            wait_until(lambda: view(one) == view(two))
            assert names(two) == ["a", "queued", "unshared"]


def stored_summaries(server):
    with closing(sqlite3.connect(server.data_dir / "fixes.sqlite")) as file:
        return b"".join(
            zlib.decompress(row[0]) for row in file.execute("SELECT summary FROM entries")
        )
