"""What the service does with more than it can take, with its address space capped at 1 GB (Linux).

python -m benchmarks.overload
"""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.memory import MB_PER_MIB, memory_mib
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.simulation.clutter import simulate_dwell
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.radar import Radar
from tests.servers import Server

CAP_BYTES = 10**9
BURST_CLIENTS, BURST_ROUNDS = 8, 4


def dwell_file(ranges: int, beams: int) -> bytes:
    """An .npz of 512 bins a cell: one simulated beam across a coast, repeated."""
    land_share = np.linspace(-5, 5, ranges).clip(0, 1)[:, None]
    beam = simulate_dwell(
        np.random.default_rng(0), land_share, Radar(15e6, 20, 512), Conditions(50)
    )
    variables = dwell_variables(beam) | {"power": np.tile(beam.values, (1, beams, 1))}
    del variables["labels"]
    return npz_bytes(variables)


def main(folder: Path) -> None:
    small, large = dwell_file(128, 32), dwell_file(500, 200)
    with Server(folder) as server, ThreadPoolExecutor(BURST_CLIENTS) as pool:
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))

        def ask(path: str, body: bytes | None = None, **headers: str) -> tuple[int, float]:
            connection = HTTPConnection("127.0.0.1", server.port, timeout=120)
            start = time.perf_counter()
            connection.request("GET" if body is None else "POST", path, body, headers)
            (answer := connection.getresponse()).read()
            connection.close()
            return answer.status, (time.perf_counter() - start) * 1e3

        def bystanders(carry_on: Callable[[int], bool]) -> list[list[tuple[int, float]]]:
            dwells, probes = [], []
            while carry_on(len(dwells)):
                dwells.append(ask("/v1/classify", small))
                probes.append(ask("/v2/health/live"))
            return [dwells, probes]

        def insist() -> list[tuple[int, float]]:
            answers = []
            for _ in range(BURST_ROUNDS):
                answers.append(ask("/v1/classify", large))
                time.sleep(1)  # as Retry-After asks
            return answers

        bystanders(lambda done: done < 100)  # warms the service
        quiet = bystanders(lambda done: done < 100)
        oversized = ask("/v1/classify", b"", **{"Content-Length": str(10**10)})
        burst = [pool.submit(insist) for _ in range(BURST_CLIENTS)]
        busy = bystanders(lambda _: not all(client.done() for client in burst))
        peak_mb = memory_mib("VmHWM", process.pid) * MB_PER_MIB

    rows = {
        "8 MiB dwell, alone": quiet[0],
        "Probe, alone": quiet[1],
        "Upload declared as 10 GB": [oversized],
        f"{len(large) >> 20} MiB dwells from {BURST_CLIENTS} clients at once": [
            answer for client in burst for answer in client.result()
        ],
        "8 MiB dwell, in the burst": busy[0],
        "Probe, in the burst": busy[1],
    }
    print("| Request | Statuses | Median ms | Slowest ms |\n|---|---|---:|---:|")
    for name, answers in rows.items():
        statuses, times_ms = zip(*answers, strict=True)
        counts = ", ".join(f"{n} × {status}" for status, n in sorted(Counter(statuses).items()))
        print(f"| {name} | {counts} | {np.median(times_ms):.1f} | {max(times_ms):.1f} |")
    print(f"\nPeak memory: {peak_mb:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
