"""Every interface that users call, on dwells from one cell to 40,000 and 128 to 2,048 bins (Linux).

python -m benchmarks.width
"""

import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks import calls
from benchmarks.reference import scene_dwell
from benchmarks.speed import seconds
from coastlock.client import Client
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.simulation.fields import phasor
from tests.servers import Server, clean_environment

SIZES = [
    (1, 1, 512),
    (25, 20, 128),
    (25, 20, 2048),
    (128, 32, 128),
    (128, 32, 512),
    (128, 32, 2048),
    (400, 100, 128),
    (400, 100, 512),
]
FOLDER_DWELLS = 10


def as_iq(dwell):
    """Samples with the dwell's spectra, under random phases."""
    phases = np.random.default_rng(0).random(dwell.values.shape, np.float32) * 2 * np.pi
    iq = np.fft.ifft(np.fft.ifftshift(np.sqrt(dwell.values) * phasor(phases), axes=-1))
    prf_hz = dwell.axis.bin_hz * iq.shape[-1]
    return npz_bytes({"iq": iq, "prf_hz": prf_hz, "carrier_hz": dwell.axis.carrier_hz})


def interfaces(server, client, dwell, folder):
    """Each interface's call, and how many times to make it."""
    file, path = npz_bytes(dwell_variables(dwell)), folder / "dwell.npz"
    labels = (np.arange(dwell.values[..., 0].size) % 3).astype(np.uint8).reshape(dwell.grid)
    path.write_bytes(npz_bytes(dwell_variables(replace(dwell, labels=labels))))
    (config := folder / "train.toml").write_text("schedule.steps = 200")

    def command(*words):
        line = [sys.executable, "-m", "coastlock", *map(str, words)]
        environment = clean_environment(data_dir=folder / "data")
        return lambda: subprocess.run(line, env=environment, capture_output=True, check=True)

    setting = {k: getattr(dwell.geometry, k) for k in ("site_lat", "site_lon", "boresight_deg")}
    setting["carrier_hz"] = dwell.axis.carrier_hz
    (many := folder / "many").mkdir()
    for number in range(FOLDER_DWELLS):
        (many / f"{number}.npz").hardlink_to(path)

    train = command(
        "train", config, "--labelled", path, "--unlabelled", path, "--out", folder / "m"
    )
    return {
        "Triton client": (calls.inferring(server.port, "coastlock", dwell), 7),
        "classify": (calls.posting(server.port, "/v1/classify", file), 7),
        "classify, I/Q": (calls.posting(server.port, "/v1/classify", as_iq(dwell)), 5),
        "register": (calls.posting(server.port, "/v1/register", file), 5),
        "scan": (calls.scanning(server.port, file), 5),
        "scan, Python client": (lambda: client.wait(client.submit(file)), 3),
        "table": (lambda: server.http.get("/v1/table", params=setting).raise_for_status(), 3),
        "`classify` command": (command("classify", path), 1),
        f"`register` command, {FOLDER_DWELLS} dwells": (command("register", many), 1),
        "`train`, 200 steps": (train, int(labels.size > 1)),  # one cell has one class
    }


def costs_ms(call, server):
    """By the clock, and in the processor time of client, commands, service and Redis together."""
    service = psutil.Process(server.process.pid)

    def used_s():
        threads = (
            thread
            for each in (service, *service.children())
            for thread in Path(f"/proc/{each.pid}/task").glob("*/schedstat")
        )
        serving_s = sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
        return serving_s + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s, own_s = used_s(), time.process_time()
    clock_s, own_s = seconds(call), time.process_time() - own_s
    return 1e3 * clock_s, 1e3 * (own_s + used_s() - before_s)


def main(folder):
    rows = {}
    with Server(folder) as server, Client(server.url, api_key="") as client:
        for number, size in enumerate(SIZES):
            (scratch := folder / str(number)).mkdir()
            ways = interfaces(server, client, scene_dwell(*size), scratch)
            rows[f"{size[0] * size[1]:,} × {size[2]}"] = [
                [costs_ms(call, server) for _ in range(count)] for call, count in ways.values()
            ]
    for kind, title in enumerate(("Median ms by the clock", "Median ms of processor time")):
        print(f"\n{title}:\n\n| Cells × bins |", " | ".join(ways), "|")
        print("|---|" + "---:|" * len(ways))
        for size, row in rows.items():
            cells = (f"{np.median(costs, axis=0)[kind]:,.0f}" if costs else "" for costs in row)
            print(f"| {size} |", " | ".join(cells), "|")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
