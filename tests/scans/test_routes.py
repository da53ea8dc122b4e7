import io
import json
import shutil
import signal
import subprocess
import sys
from http.client import HTTPConnection

import numpy as np
import pytest

from coastlock.api.routes.scans import RecentScans, ScanResult
from coastlock.dwell.read import read_dwell
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.runtime.admission import Claim, MemoryLimit
from coastlock.scans.uploads import read_uploads
from coastlock.settings import Settings
from coastlock.simulation.scenes import simulate_scene
from tests import forms
from tests.scans.rig import RedisServer, WorkerProcess, dwell_file, ended, post_until_accepted
from tests.servers import Server, clean_environment, wait_until
from tests.tiny_models import write_tiny_model

DWELL = dwell_file(0)


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """Of a service with no set-up: the shipped model, a private Redis and its own workers."""
    with Server(tmp_path_factory.mktemp("scans"), max_scan_dwells=4) as server:
        yield server.http


@pytest.mark.parametrize("container", ["npz", "MATLAB v7", "NetCDF 3"])
def test_one_file_gets_the_direct_answer(http, container):
    file = forms.CONTAINERS[container](dwell_variables(read_dwell(DWELL)))
    accepted = http.post("/v1/scans", content=file)
    assert accepted.status_code == 202
    scan = http.get(accepted.headers["location"], params={"wait": 1e6}).json()
    assert (scan["id"], scan["status"]) == (accepted.json()["id"], "done")
    assert scan["results"] == [http.post("/v1/classify", content=file).json()]
    ScanResult.model_validate(scan)


def test_each_file_of_a_form_gets_its_own_result_or_error(http):
    files = [("a", ("<b>.npz", DWELL)), ("b", ("junk", b"junk")), ("a", ("2", dwell_file(2)))]
    scan = ended(http, http.post("/v1/scans", files=files).json()["id"])
    assert (scan["status"], scan["files"]) == ("done", ["<b>.npz", "junk", "2"])
    assert scan["results"] == [http.post("/v1/classify", content=f[1]).json() for _, f in files]
    assert list(scan["results"][1]) == ["error"]
    assert ended(http, http.post("/v1/scans", content=b"junk").json()["id"])["status"] == "failed"


def test_dwells_with_geometry_are_registered_and_combined(http):
    dwell = simulate_scene(np.random.default_rng(3)).dwell
    file = npz_bytes(dwell_variables(dwell))
    scan = ended(http, post_until_accepted(http, [file, DWELL, file], "geometry"))
    direct = http.post("/v1/register", content=file)
    assert scan["results"][0] == scan["results"][2] == direct.json()
    (combined,) = ScanResult.model_validate(scan).combined
    assert combined.dwells == [0, 2]
    for name in ("range_offset_km", "east_offset_km", "north_offset_km", "virtual_height_km"):
        assert getattr(combined, name) == pytest.approx(direct.json()["registration"][name], 1e-3)
    (upload,) = read_uploads(memoryview(file), "", Settings(), Claim(MemoryLimit(1 << 30)))
    assert len(direct.content) < upload.result_room_bytes


def test_a_dwell_with_part_of_a_geometry_is_told_what_it_lacks(http):
    file = npz_bytes({**np.load(io.BytesIO(DWELL)), "site_lat": -23.0, "site_lon": 133.0})
    (result,) = ended(http, post_until_accepted(http, [file], "part"))["results"]
    assert result == http.post("/v1/register", content=file).json()
    assert "boresight_deg" in result["error"]


def test_an_idempotency_key_names_its_files_however_they_are_wrapped(http):
    key = {"Idempotency-Key": "again"}
    first = http.post("/v1/scans", content=DWELL, headers=key)
    again = http.post("/v1/scans", files={"file": ("other name", DWELL)}, headers=key)
    assert (again.status_code, again.json()) == (202, first.json())
    assert http.post("/v1/scans", content=dwell_file(1), headers=key).status_code == 409


def test_recent_scans_are_listed_without_their_cells(http):
    ids = [ended(http, post_until_accepted(http, [DWELL], f"recent {n}"))["id"] for n in range(3)]
    listing = RecentScans.model_validate(http.get("/v1/scans", params={"limit": 2}).json())
    assert [scan.id for scan in listing.scans] == ids[:0:-1]
    (summary,) = listing.scans[0].summaries
    assert summary["dwell_id"] == "dwell-0"
    assert "labels" not in summary
    assert (listing.queue.workers, listing.queue.limit_bytes) == (1, 2 << 30)


def test_refusals(http):
    for path, status in (("0" * 32, 404), ("*", 404), ("x?wait=-1", 422), ("x?wait=nan", 422)):
        answer = http.get(f"/v1/scans/{path}")
        assert (answer.status_code, list(answer.json())) == (status, ["error"])
    assert http.post("/v1/scans").status_code == 422
    assert http.post("/v1/scans", files=[("f", DWELL)] * 5).status_code == 413
    one = dict(np.load(io.BytesIO(dwell_file(0, (1, 1)))))
    for dwells in (5, 5000):  # past the scan's limit, and past that of any file
        series = {
            "power": np.tile(one["power"], (dwells, 1, 1, 1)),
            "time": ["2025-03-14"] * dwells,
        }
        assert http.post("/v1/scans", content=npz_bytes(one | series)).status_code == 413


def test_scans_wait_for_a_worker_and_keep_their_version(tmp_path, store):
    with (
        RedisServer() as redis,
        Server(tmp_path, model_store=store, redis_url=redis.url, workers=0, queue_mib=1) as server,
    ):
        http, padded = server.http, io.BytesIO()
        np.savez(padded, padding=np.zeros(600_000, np.uint8), **np.load(io.BytesIO(DWELL)))
        old_id = http.post("/v1/scans", content=padded.getvalue()).json()["id"]
        old_answer = http.post("/v1/classify", content=padded.getvalue()).json()
        full = http.post("/v1/scans", content=padded.getvalue())
        assert (full.status_code, full.headers["retry-after"]) == (429, "1")
        waiting = http.get(f"/v1/scans/{old_id}", params={"wait": 0.1}).json()
        assert (waiting["status"], waiting["results"]) == ("queued", [None])
        wait_until(lambda: server.metric("coastlock_queue_depth") == 1)
        assert server.metric("coastlock_queue_oldest_age_seconds") > 0

        write_tiny_model(store / "2", seed=2)
        http.post("/v1/models/2/activate", headers=server.admin).raise_for_status()
        with WorkerProcess(tmp_path / "worker.log", redis.url, store) as worker:
            assert ended(http, old_id)["results"] == [old_answer]
            new = ended(http, http.post("/v1/scans", content=padded.getvalue()).json()["id"])
            assert [old_answer["model_version"], new["results"][0]["model_version"]] == ["1", "2"]

            shutil.rmtree(store / "2")  # the worker has this version loaded
            write_tiny_model(store / "2", seed=3)
            http.post("/v1/models/2/activate", headers=server.admin).raise_for_status()
            replaced = ended(http, post_until_accepted(http, [DWELL], "replaced"))
            assert replaced["results"] == [http.post("/v1/classify", content=DWELL).json()]
            worker.process.terminate()
            assert worker.process.wait(30) == 0

        unanswered = http.post("/v1/scans", content=DWELL).json()["id"]
        poll = HTTPConnection("127.0.0.1", server.port, timeout=30)
        poll.request("GET", f"/v1/scans/{unanswered}?wait=60")
        http.get("/v1/scans")  # by its answer, the service has read the poll
        server.process.terminate()
        assert json.load(poll.getresponse())["status"] == "queued"
        assert server.process.wait(30) == 0


def test_direct_answers_go_on_while_redis_is_down_or_hung(tmp_path, store):
    with RedisServer() as redis:
        redis.kill()
        with Server(tmp_path, model_store=store, redis_url=redis.url, redis_timeout_s=1) as server:
            http = server.http

            def check_outage():
                assert http.post("/v1/scans", content=DWELL).status_code == 503
                assert http.post("/v1/classify", content=DWELL).status_code == 200
                assert http.get("/v2/health/ready").status_code == 200
                wait_until(lambda: server.metric("coastlock_queue_up") == 0)

            check_outage()
            assert http.get("/v1/scans").status_code == 503
            redis.start()
            assert ended(http, post_until_accepted(http, [DWELL], "1"))["status"] == "done"
            redis.process.send_signal(signal.SIGSTOP)
            check_outage()
            redis.process.send_signal(signal.SIGCONT)


def test_without_a_redis_program_only_scans_are_refused(tmp_path, store):
    with Server(tmp_path, model_store=store, env={"PATH": str(tmp_path)}) as server:
        for answer in (server.http.post("/v1/scans", content=DWELL), server.http.get("/v1/scans")):
            assert answer.status_code == 503
            assert "apt install redis-server" in answer.json()["error"]
        assert server.http.post("/v1/classify", content=DWELL).status_code == 200


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_a_lossy_redis_is_refused_at_start(tmp_path, store, command):
    with RedisServer("--appendonly", "no") as redis:
        ran = subprocess.run(
            [sys.executable, "-m", "coastlock", command, "--redis-url", redis.url],
            env=clean_environment(model_store=store, data_dir=tmp_path / "data", port=0),
            capture_output=True,
            text=True,
            timeout=60,
        )
    assert ran.returncode == 1
    assert ran.stderr.splitlines()[-1].startswith("coastlock: this Redis could lose accepted scans")
