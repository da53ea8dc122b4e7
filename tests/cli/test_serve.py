import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import httpx
import numpy as np
import pytest
import typer

from coastlock.cli import serve
from coastlock.cli.app import app
from coastlock.dwell.read import read_dwell_file
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.settings import Settings
from tests.scans.rig import free_port
from tests.servers import Server, clean_environment, wait_until
from tests.tiny_models import write_tiny_model


@pytest.fixture
def store(tmp_path):
    return write_tiny_model(tmp_path / "store" / "1").parent


def refusal(**settings):
    command = [sys.executable, "-m", "coastlock", "serve"]
    environment = clean_environment(**settings)
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    (line,) = ended.stderr.splitlines()
    return line


def test_a_service_that_starts_is_live_and_not_ready_and_other_requests_wait(tmp_path, store):
    os.mkfifo(profile := tmp_path / "radar.toml")  # holds up the start, as compiling does
    port = free_port()
    server = Server(tmp_path, model_store=store, radar=profile, port=port)
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        started = pool.submit(stack.enter_context, server)
        with profile.open("w") as release:
            get = partial(httpx.get, trust_env=False, timeout=60)
            waiting = pool.submit(get, f"http://127.0.0.1:{port}/v1/models")
            assert get(f"http://127.0.0.1:{port}/v2/health/live").json() == {"live": True}
            not_ready = get(f"http://127.0.0.1:{port}/v2/health/ready")
            assert (not_ready.status_code, list(not_ready.json())) == (503, ["error"])
            assert not waiting.done()
            release.write('name = "north"')
        started.result()
        assert waiting.result().json()["active"] == "1"


def test_a_start_compiles_every_kernel_that_a_request_can_reach():
    """A start compiles those of the modules that the server has imported."""
    listing = "import sys, coastlock.api.server; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    root = Path(serve.__file__).parents[2]
    with_kernels = {
        ".".join(file.relative_to(root).with_suffix("").parts)
        for file in root.rglob("*.py")
        if re.search(r"^\s*@(kernel|cached)", file.read_text(), re.MULTILINE)
    }
    assert {name for name in with_kernels if ".traced." not in name} <= set(imported)


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_every_option_is_a_setting(command):
    options = {option.name for option in typer.main.get_command(app).commands[command].params}
    assert "model_store" in options
    assert options <= set(Settings.model_fields)


def test_it_does_not_listen_beyond_loopback_without_a_key(tmp_path):
    # With a file as its data folder, a service that lost this check would still bind nothing.
    (tmp_path / "file").touch()
    assert "COASTLOCK_API_KEY" in refusal(host="0.0.0.0", api_key="", data_dir=tmp_path / "file")


def test_a_folder_that_all_users_share_is_left_as_it_is(tmp_path):
    tmp_path.chmod(0o1777)
    assert "shared by all users" in refusal(data_dir=tmp_path, port=0)
    assert tmp_path.stat().st_mode & 0o1777 == 0o1777


def test_a_data_folder_or_port_in_use_is_refused_in_one_line(tmp_path, store):
    with Server(tmp_path, model_store=store) as first:
        assert "another service is using" in refusal(data_dir=first.data_dir, port=0)
        assert "cannot listen" in refusal(data_dir=tmp_path / "other", port=first.port)
        assert first.http.get("/v2/health/live").status_code == 200


def test_sigterm_finishes_the_request_in_hand_and_its_recording(tmp_path, store, coast_dwell):
    content = npz_bytes(dwell_variables(coast_dwell))
    with Server(tmp_path, "--record-dir", tmp_path / "kept", model_store=store) as server:
        connection = HTTPConnection("127.0.0.1", server.port, timeout=30)
        connection.putrequest("POST", "/v1/classify")
        connection.putheader("Content-Length", len(content))
        connection.endheaders(content[:1000])
        wait_until(lambda: server.metric("coastlock_in_flight_bytes"))
        server.process.terminate()
        wait_until(lambda: any(line["event"] == "stopping" for line in server.logs()))
        connection.send(content[1000:])
        assert json.load(connection.getresponse())["model_version"] == "1"
        assert server.process.wait(30) == 0
    (recording,) = (tmp_path / "kept").iterdir()
    np.testing.assert_array_equal(read_dwell_file(recording).values, coast_dwell.values)


def test_sigterm_ends_a_service_that_has_a_stuck_dwell(tmp_path, store, coast_dwell):
    with Server(tmp_path, model_store=store, dwell_deadline_s=1) as server:
        (store / "2").mkdir()
        os.mkfifo(store / "2" / "manifest.json")  # as on a network disk that hangs
        inputs = [
            {"name": name, "datatype": "FP64", "shape": np.shape(value), "data": value.tolist()}
            for name, value in (
                ("power", coast_dwell.values[0].astype(float)),
                ("doppler_hz", coast_dwell.axis.doppler_hz),
                ("carrier_hz", np.array([15e6])),
            )
        ]
        stuck = server.http.post("/v2/models/coastlock/versions/2/infer", json={"inputs": inputs})
        assert stuck.status_code == 503
        wait_until(lambda: server.http.get("/v2/health/live").status_code == 503)
        server.process.terminate()
        assert server.process.wait(15) == 1
