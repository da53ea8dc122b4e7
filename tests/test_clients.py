"""The Python client, the library call, and the examples as a user would run them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

import coastlock
from coastlock.dwell.write import dwell_variables
from coastlock.errors import InputError
from coastlock.models.store import ModelStore
from tests import forms
from tests.servers import Server, clean_environment
from tests.tiny_models import write_tiny_model

EXAMPLES = Path(__file__).parents[1] / "examples"
KEY = "a-key"


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("COASTLOCK_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("COASTLOCK_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("clients"), api_key=KEY) as server:
        yield server


@pytest.fixture(scope="module")
def variables():
    return dwell_variables(forms.scene_dwell())


@pytest.fixture
def dwell_path(tmp_path, variables):
    (tmp_path / "dwell.npz").write_bytes(forms.npz(variables))
    return tmp_path / "dwell.npz"


@pytest.fixture
def run(tmp_path):
    def run(*command, **settings):
        env = clean_environment(data_dir=tmp_path / "data", **settings)
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_client_and_library_agree(server, variables, dwell_path):
    local = coastlock.register(variables)
    assert local["registration"]["status"] == "ok"
    np.testing.assert_array_equal(coastlock.classify(dwell_path)["labels"], local["labels"])
    masked = variables | {"power": np.ma.masked_invalid(variables["power"])}
    with coastlock.Client(server.url, KEY) as client:
        direct = client.register(variables)
        scan = client.wait(client.submit(dwell_path, masked, b"not a dwell"))
        assert "registration" not in client.classify(forms.mat5(variables))
    assert scan["files"][0] == "dwell.npz"
    assert "expected a dwell file" in scan["results"][2]["error"]
    for answer in (direct, *scan["results"][:2]):
        np.testing.assert_array_equal(answer["labels"], local["labels"], strict=True)
        np.testing.assert_allclose(answer["registration"]["lat"], local["registration"]["lat"])


def test_a_refusal_carries_the_services_words(server, variables):
    with coastlock.Client(server.url, KEY) as client:
        with pytest.raises(coastlock.ServiceError, match="MHz") as refusal:
            client.classify(variables | {"carrier_hz": 15})
        assert refusal.value.status == 422
    with coastlock.Client(server.url) as client, pytest.raises(coastlock.ServiceError, match="key"):
        client.scan("any")


@pytest.fixture
def scripted(monkeypatch):
    """A client whose requests get these replies in turn; also its requests and its pauses."""

    def script(*replies, **options):
        requests, pauses = [], []

        def reply(_, request):
            requests.append(request)
            if isinstance(found := replies[min(len(requests), len(replies)) - 1], Exception):
                raise found
            return found

        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", reply)
        monkeypatch.setattr("coastlock.client.time.sleep", pauses.append)
        return coastlock.Client(**options), requests, pauses

    return script


def test_a_scan_is_retried_under_one_key_and_after_the_asked_pause(scripted):
    busy = httpx.Response(429, json={"error": "busy"}, headers={"Retry-After": "7"})
    accepted = httpx.Response(202, json={"id": "s1"})
    client, requests, pauses = scripted(httpx.ReadError("lost"), busy, accepted)
    assert client.submit(b"dwell") == "s1"
    keys = [request.headers["Idempotency-Key"] for request in requests]
    assert keys == [keys[0]] * 3
    assert pauses[0] < 1 and 7 <= pauses[1] <= 10.5
    client.submit(b"dwell")
    assert requests[3].headers["Idempotency-Key"] != keys[0]


@pytest.mark.parametrize(("status", "attempts"), [(503, 3), (422, 1), (409, 1)])
def test_retries_end_and_skip_what_cannot_succeed(scripted, status, attempts):
    client, requests, _ = scripted(httpx.Response(status, text="<html>"), retries=2)
    with pytest.raises(coastlock.ServiceError) as refusal:
        client.classify(b"dwell")
    assert (refusal.value.status, len(requests)) == (status, attempts)


def test_a_mistyped_url_is_named():
    with pytest.raises(InputError, match="URL is not valid"):
        coastlock.Client("http://127.0.0.1:abc")


def test_waiting_gives_up_at_its_timeout(scripted):
    client, _, _ = scripted(httpx.Response(200, json={"status": "queued", "results": [None]}))
    with pytest.raises(TimeoutError, match="still queued"):
        client.wait("s1", timeout_s=0)


def test_the_default_model_is_the_active_one_else_the_shipped(tmp_path, shipped_model):
    assert coastlock.load_model().manifest == shipped_model.manifest
    assert not (tmp_path / "data").exists()
    for version in ("7", "8"):
        write_tiny_model(tmp_path / "data" / "models" / version)
    ModelStore(tmp_path / "data" / "models").record("activate", "7", "test")
    assert coastlock.load_model().version == "7"


def test_importing_the_package_imports_nothing_heavy(run):
    script = "import sys, coastlock; print({'numpy', 'httpx'} & set(sys.modules))"
    assert run(sys.executable, "-c", script) == "set()\n"


def test_the_curl_example(server, run, dwell_path, tmp_path):
    run("sh", EXAMPLES / "curl.sh", dwell_path, server.url, api_key=KEY)
    labels = json.loads((tmp_path / "map.json").read_text())["labels"]
    assert np.load(tmp_path / "fix.npz")["labels"].tolist() == labels
    assert json.loads((tmp_path / "scan.json").read_text())["results"][0]["labels"] == labels


def test_the_python_examples(server, run, dwell_path):
    printed = run(sys.executable, EXAMPLES / "client.py", dwell_path, server.url, api_key=KEY)
    assert "fix ok" in printed and "scan done: 2 dwells" in printed
    assert run(sys.executable, EXAMPLES / "arrays.py") == "range 0: sea\nrange 19: land\n"
    address = f"127.0.0.1:{server.port}"
    printed = run(sys.executable, EXAMPLES / "tensors.py", dwell_path, address, api_key=KEY)
    assert printed == "cells: (48, 16)\n"


@pytest.mark.skipif(not shutil.which("octave"), reason="Octave is not installed")
def test_the_matlab_example_under_octave(server, run, variables, tmp_path):
    (tmp_path / "dwell.mat").write_bytes(forms.mat5(variables))
    script = (
        f"a = coastlock_register(load('dwell.mat'), '{server.url}'); disp(a.registration.status)"
    )
    assert run("octave", "--norc", "--path", EXAMPLES, "--eval", script, api_key=KEY) == "ok\n"
