"""A real `coastlock serve` process, for tests and benchmarks."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

START_S = 240  # a first start compiles, perhaps beside another


def clean_environment(**settings):
    """This process's environment, with exactly these COASTLOCK_* settings."""
    inherited = {name: value for name, value in os.environ.items() if "COASTLOCK_" not in name}
    return inherited | {f"COASTLOCK_{name.upper()}": str(value) for name, value in settings.items()}


def with_descriptors(count):
    return "sh", "-c", f'ulimit -n {count}; exec "$@"', "sh"


def signal_all(process, number):
    """As systemd does: to a service and all that it has started."""
    parent = psutil.Process(process.pid)
    for each in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            each.send_signal(number)


def wait_until(condition, timeout_s=30):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout_s} s"
        time.sleep(0.01)
    return value


class Server:
    """`with Server(tmp_path, "--an-option", model_store=store, api_key="k") as server: ...`

    Keywords are settings, passed as variables. After `stop` or `kill`, `start` brings it back on
    the same port and data folder. `http` sends the API key, if there is one. `prefix` is a
    command that becomes the service, such as `with_descriptors`.
    """

    module = "coastlock"

    def __init__(self, folder, *options, env=None, prefix=(), **settings):
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.data_dir = Path(folder) / "data"
        self.log_file = Path(folder) / "serve.log"
        self.options = [str(option) for option in options]
        self.settings = {"data_dir": self.data_dir, "port": 0, "device": "cpu", **settings}
        self.env, self.prefix = env or {}, prefix

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [*self.prefix, sys.executable, "-m", self.module, "serve", *self.options],
                env=clean_environment(**self.settings) | self.env,
                stdout=log,
                stderr=log,
            )
        key = self.settings.get("api_key")
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=60,
            trust_env=False,
            verify=False,  # no TLS here, and loading certificates is slow
        )
        try:
            self.http.base_url = self.url = wait_until(self._announced_url, timeout_s=START_S)
            self.port = self.settings["port"] = self.http.base_url.port
            self.http.get("/v2/health/ready").raise_for_status()
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        """SIGTERM; gives the exit status."""
        self.http.close()
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def kill(self):
        self.http.close()
        self.process.kill()
        self.process.wait()

    @property
    def admin(self):
        """The headers for a route that changes models."""
        key = self.settings.get("admin_key") or (self.data_dir / "admin.key").read_text().strip()
        return {"Authorization": f"Bearer {key}"}

    def logs(self):
        lines = []
        for line in self.log_file.read_text().splitlines():
            with suppress(ValueError):
                lines.append(json.loads(line))
        return lines

    def metric(self, series):
        """The value of one series, such as 'coastlock_swaps_total{outcome="done"}'; 0 if absent."""
        lines = (line.rpartition(" ") for line in self.http.get("/metrics").text.splitlines())
        return next((float(value) for name, _, value in lines if name == series), 0.0)

    def _announced_url(self):
        assert self.process.poll() is None, f"serve ended: {self.log_file.read_text()}"
        return next((line["url"] for line in self.logs() if line["event"] == "serving"), None)
