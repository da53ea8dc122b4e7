"""Hostile and very large files, against a service whose address space is capped at 1 GB (Linux).

python -m benchmarks.format_limits
"""

import io
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import hdf5plugin
import numpy as np
import psutil

from benchmarks.formats import dwell_variables
from benchmarks.memory import memory_mib
from benchmarks.overload import CAP_BYTES
from coastlock.dwell.limits import MAX_FILE_BYTES, MIB
from tests import forms
from tests.servers import Server

LARGE_CONTAINERS = ("npz", "MATLAB v6", "MATLAB v7.3", "NetCDF 3", "NetCDF 4")
BURST_CLIENTS = 8


def main(folder: Path) -> None:
    ordinary = forms.npz(dwell_variables(128, 32))
    with Server(folder) as server, ThreadPoolExecutor(BURST_CLIENTS) as pool:
        service = psutil.Process(server.process.pid)
        service.rlimit(psutil.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))

        def post(body: bytes, path: str = "/v1/classify") -> tuple[int, float]:
            start = time.perf_counter()
            status = server.http.post(path, content=io.BytesIO(body)).status_code
            return status, time.perf_counter() - start

        def report(name: str, body: bytes, clients: int = 1, path: str = "/v1/classify") -> None:
            statuses, seconds = zip(
                *pool.map(post, [body] * clients, [path] * clients), strict=True
            )
            counts = ", ".join(f"{n} × {status}" for status, n in sorted(Counter(statuses).items()))
            after = post(ordinary)[0]
            print(f"| {name} | {len(body) / MIB:.2f} | {counts} | {max(seconds):.2f} | {after} |")

        post(ordinary)
        print("| Request | MiB | Statuses | Slowest s | Next dwell |\n|---|---:|---|---:|---|")
        report("Upload past the limit, sent to its end", bytes(MAX_FILE_BYTES + 1))
        for container, write in forms.HUGE_DECLARATIONS.items():
            report(f"{container} that declares 40 GB or more", write())
        report("JSON nested a million deep", b"[" * 10**6)
        report("JSON of 20 million empty lists", b'{"power":[' + b"[]," * 20_000_000)

        report("65,536 cells as npz", forms.npz(dwell_variables(512, 128)))
        large = dwell_variables(1024, 128)
        for container in LARGE_CONTAINERS:
            report(f"131,072 cells as {container}", forms.CONTAINERS[container](large))
        packed = forms.npz(large | {"power": np.ones_like(large["power"])}, compressed=True)
        report("A burst of small files that unpack to 256 MiB", packed, BURST_CLIENTS)
        level = large | {"power": np.ones_like(large["power"])}
        packed = forms.hdf5(level, chunks=(1, 128, 512), **hdf5plugin.Zstd())
        report("The same in zstd", packed, BURST_CLIENTS)
        # Each unpacks to 128 MiB, which fits, so that only the number of dwells can refuse it.
        for dwells in (8192, 256):
            series = {"power": level["power"][:512].reshape(dwells, 4, -1, 512)}
            series["time"] = ["2025-03-14"] * dwells
            packed = forms.npz(large | series, compressed=True)
            report(f"A scan of one file with {dwells:,} dwells", packed, path="/v1/scans")
        peak_mib = sum(memory_mib("VmHWM", each.pid) for each in (service, *service.children()))
    print(f"\nPeak memory of the service and its child processes: {peak_mib:.0f} MiB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
