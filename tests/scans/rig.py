"""Real Redis and worker processes, and a load of scans, for tests and benchmarks."""

import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import redis
from prometheus_client.parser import text_string_to_metric_families

from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.scans.private_redis import find_server
from coastlock.scans.queue import PREFIX
from coastlock.simulation.clutter import simulate_dwell
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.radar import Radar
from tests.servers import START_S, clean_environment, wait_until

REPOSITORY = Path(__file__).parents[2]
os.environ["PATH"] += f"{os.pathsep}{REPOSITORY / '.tools' / 'bin'}"


def tool(name):
    found = shutil.which(name)
    assert found, f"{name} is missing; scripts/install-tools.sh installs it"
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def dwell_file(seed, grid=(6, 4)):
    """A small dwell without geometry. Each seed has its own answer."""
    rng = np.random.default_rng(seed)
    radar = Radar(carrier_hz=15e6, prf_hz=4.0, pulses=64)
    dwell = simulate_dwell(rng, rng.random(grid).round(), radar, Conditions(55.0))
    return npz_bytes(dwell_variables(replace(dwell, labels=None, dwell_id=f"dwell-{seed}")))


class Process:
    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()


class RedisServer(Process):
    """An operator's own Redis. After `kill`, `start` brings it back with its data."""

    def __init__(self, *options, program=None):
        self._folder = TemporaryDirectory()
        self._command = [
            *(program or find_server(), REPOSITORY / "docker" / "redis.conf"),
            *("--dir", self._folder.name, "--port", "0", "--unixsocket", "socket", *options),
        ]
        self.url = f"unix://{self._folder.name}/socket"
        self.client = redis.Redis.from_url(self.url, protocol=2)

    def __exit__(self, *_):
        self.kill()
        self.client.close()
        self._folder.cleanup()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_until(self._answers)
        return self

    def keys(self, kind):
        return self.client.keys(f"{PREFIX}{kind}:*")

    def leases(self):
        """How many dwells each worker holds, by its process id."""
        held = self.client.xpending(f"{PREFIX}dwells", "workers")["consumers"]
        return {int(each["name"].split(b"-")[-2]): each["pending"] for each in held}

    def _answers(self):
        assert self.process.poll() is None, "Redis ended"
        try:
            return self.client.ping()
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False


class WorkerProcess(Process):
    """`coastlock worker`. Keywords are settings. `start` does not wait for it; `ready` does."""

    def __init__(self, log_file, redis_url, model_store, **settings):
        self.log_file = log_file
        self._options = ["--redis-url", redis_url, "--model-store", model_store]
        self._settings = {"device": "cpu", **settings}

    def start(self):
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "coastlock", "worker", *self._options, "--metrics-port=0"],
                env=clean_environment(**self._settings),
                stderr=log,
            )
        return self

    def ready(self):
        self.port = wait_until(self._announced_port, timeout_s=START_S)
        return self

    def metric(self, name, **labels):
        text = httpx.get(f"http://127.0.0.1:{self.port}/metrics", trust_env=False).text
        samples = (
            each for family in text_string_to_metric_families(text) for each in family.samples
        )
        return next(each.value for each in samples if (each.name, each.labels) == (name, labels))

    def _announced_port(self):
        assert self.process.poll() is None, f"the worker ended: {self.log_file.read_text()}"
        for line in self.log_file.read_text().splitlines():
            with suppress(ValueError, KeyError):
                return json.loads(line)["metrics_port"]
        return None


def freeze_with_a_dwell_in_hand(process, redis_server):
    """So that a kill which follows is sure to land in mid-work."""

    def caught():
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.05)  # for Redis to act on what the process had sent
        if redis_server.leases().get(process.pid):
            return True
        process.send_signal(signal.SIGCONT)
        return False

    wait_until(caught)


def post_until_accepted(http, files, key):
    """As a radar processor should: the same key again, until there is a 202."""

    def accepted():
        with suppress(httpx.TransportError):
            parts = [("file", (f"{index}.npz", content)) for index, content in enumerate(files)]
            answer = http.post("/v1/scans", files=parts, headers={"Idempotency-Key": key})
            assert answer.status_code in (202, 408, 429, 503), answer.text
            if answer.status_code == 202:
                return answer.json()["id"]
        time.sleep(0.05)
        return None

    return wait_until(accepted, timeout_s=120)


def ended(http, scan_id):
    answer = http.get(f"/v1/scans/{scan_id}", params={"wait": 50})
    assert answer.status_code == 200, answer.text
    return answer.json()


def stalled_reader(port, path, segment_bytes=0):
    """A connection that asks for an answer and takes none of it.

    With a real network's small segments, the kernel takes less of it too.
    """
    connection = socket.socket()
    if segment_bytes:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, segment_bytes)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", port))
    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return connection


def tiled(file, *counts):
    """A dwell repeated along range and azimuth, and compressed."""
    variables, packed = dict(np.load(io.BytesIO(file))), io.BytesIO()
    np.savez_compressed(packed, **variables | {"power": np.tile(variables["power"], (*counts, 1))})
    return packed.getvalue()
