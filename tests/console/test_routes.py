"""The console's data, and the ways by which dwells reach it."""

import re
import subprocess
import sys

import httpx
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.path import Path

from coastlock.console import STATIC
from coastlock.console.views import CellView, DwellView
from coastlock.dwell.types import UNKNOWN
from coastlock.results.picture import label_colours
from tests.scans.rig import RedisServer, WorkerProcess
from tests.servers import clean_environment, wait_until


def listed(server):
    return server.http.get("/v1/console").json()["dwells"]


def test_trials_leave_no_trace_and_data_needs_the_key(serve, scene, file_of, tmp_path):
    with serve(api_key="key", record_dir=tmp_path / "recorded") as server:
        server.http.post("/v1/models/1/shadow", headers=server.admin).raise_for_status()
        trial = server.http.post("/v1/console/trials", content=file_of(scene)).json()
        DwellView.model_validate(server.http.post("/v1/console/trials/simulated").json())
        # Observers take results in order, so once they have seen this one they have seen all.
        server.http.post("/v1/classify", content=file_of(scene, dwell_id="live"))
        wait_until(lambda: listed(server) and list((tmp_path / "recorded").glob("*.npz")))
        wait_until(lambda: server.http.get("/v1/models").json()["shadow"]["dwells"])

        state = server.http.get("/v1/console").json()
        assert [note["dwell_id"] for note in state["dwells"]] == ["live"]
        assert state["sites"] == []
        assert server.metric("coastlock_dwells_total") == 1
        assert server.metric('coastlock_fixes_total{status="ok"}') == 0
        assert server.http.get("/v1/models").json()["shadow"]["dwells"] == 1
        assert len(list((tmp_path / "recorded").glob("*.npz"))) == 1

        classified = server.http.get(f"/v1/console/dwells/{state['kept'][0]}").json()
        assert classified["ground"]["nominal"] == trial["ground"]["nominal"]
        assert "corrected" not in classified["ground"]

        dwell = f"/v1/console/dwells/{trial['note']['id']}"
        CellView.model_validate(server.http.get(f"{dwell}/cells/47/23").json())
        for missing in (f"{dwell}/cells/48/0", f"{dwell}0", "/static/page.py", "/static/%2e%2e"):
            assert server.http.get(missing).status_code == 404
        with httpx.Client(base_url=server.url, trust_env=False) as stranger:
            for path in (
                "/v1/console",
                "/v1/console/trend?site=x",
                dwell,
                f"{dwell}/cells",
                f"{dwell}/cells/0/0",
            ):
                assert stranger.get(path).status_code == 401
            assert stranger.post("/v1/console/trials/simulated").status_code == 401
            assert "default-src 'none'" in stranger.get("/").headers["content-security-policy"]

    # The drawn coast and the drawn cells agree: after correction, and not before.
    rings = [Path(ring) for ring in trial["ground"]["backdrop"]["land"]]
    clear = np.abs(scene.truth.land_share.ravel() - 0.5) > 0.3
    wrong = {}
    for name in ("nominal", "corrected"):
        mesh = np.array(trial["ground"][name])
        centres = ((mesh[1:, 1:] + mesh[:-1, :-1]) / 2).reshape(-1, 2)
        on_land = sum(ring.contains_points(centres).astype(int) for ring in rings) % 2
        wrong[name] = np.mean((on_land != scene.truth.land_share.ravel().round())[clear])
    assert wrong["corrected"] < 0.01 < 0.1 < wrong["nominal"]


def test_a_played_radar_drifts_and_a_remote_workers_dwells_arrive(serve, scene, file_of, tmp_path):
    def play(*options, key="key"):
        command = [sys.executable, "-m", "coastlock", "simulate", "--post", server.url, *options]
        command += ["--interval-s", "0", "--pulses", "128", "--ranges", "64"]
        environment = clean_environment(api_key=key)
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    with (
        RedisServer() as redis,
        serve(api_key="key", redis_url=redis.url, workers=0) as server,
        WorkerProcess(tmp_path / "worker.log", redis.url, tmp_path / "store"),
    ):
        assert "key is wrong" in play(key="other").stderr
        assert len(play("--kind", "calm", "--count", "3").stdout.splitlines()) == 3

        redis.kill()
        redis.start()
        wait_until(lambda: redis.client.pubsub_channels("coastlock:*console*"))
        assert "queued as" in play("--kind", "calm", "--count", "1", "--queue").stdout
        wait_until(lambda: len(listed(server)) == 4)

        state = server.http.get("/v1/console").json()
        (site,) = state["sites"]
        assert site["sectors"][0]["lock"] == "locked"
        trend = server.http.get("/v1/console/trend", params={"site": site["name"]}).json()
        heights_km = [point["virtual_height_km"] for point in trend]
        assert len(set(heights_km[:3])) == 3
        assert len(heights_km) == 4

        # A played dwell bears the clock's time, which moves its fix, so compare two of one time.
        for route, name in (("/v1/register", "local"), ("/v1/scans", "remote")):
            dwell = file_of(scene, dwell_id=name, time="2027-01-05T12:00:00Z")
            server.http.post(route, content=dwell).raise_for_status()
        wait_until(lambda: len(listed(server)) == 6)
        routes = {note["dwell_id"]: f"/v1/console/dwells/{note['id']}" for note in listed(server)}
        remote, local = routes["remote"], routes["local"]
        theirs, ours = (server.http.get(dwell).json()["ground"] for dwell in (remote, local))
        assert theirs["nominal"] == ours["nominal"]
        assert theirs["corrected"] == ours["corrected"]
        theirs, ours = (server.http.get(f"{dwell}/cells/9/9").json() for dwell in (remote, local))
        for name in ("label", "probabilities", "domain_weights", "bins", "values", "shift_hz"):
            assert theirs[name] == ours[name]
        for name in ("lat", "lon", "error95_km"):
            assert theirs[name] == pytest.approx(ours[name], abs=1e-3)


def test_the_page_has_the_colours_of_the_pictures():
    on_page = re.findall(r'"(#\w{6})"', (STATIC / "colours.js").read_text())
    assert on_page == [to_hex(colour) for colour in label_colours(7)[[*range(7), UNKNOWN]]]
