"""The service's memory and latency over 200 model swaps under load.

python -m benchmarks.swaps
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import numpy as np
import psutil

from benchmarks.overload import dwell_file
from coastlock.models.model import latest_shipped
from tests.servers import Server, wait_until

SWAPS = 200
VERSIONS = ("1", "2", "3")
WARM_UP_DWELLS = 150


def main(folder: Path) -> None:
    for version in VERSIONS:
        shutil.copytree(latest_shipped(), folder / "store" / version)
    content, stop = dwell_file(128, 32), Event()
    answers: list[tuple[int, float]] = []

    with Server(folder, model_store=folder / "store") as server, ThreadPoolExecutor(2) as pool:

        def post() -> None:
            while not stop.is_set():
                answer = server.http.post("/v1/classify", content=content)
                answers.append((answer.status_code, answer.elapsed.total_seconds() * 1e3))

        def swap(number: int) -> float:
            path = f"/v1/models/{VERSIONS[number % len(VERSIONS)]}/activate"
            answer = server.http.post(path, headers=server.admin).raise_for_status()
            return answer.elapsed.total_seconds() * 1e3

        def memory_mb() -> float:
            """The median over 30 dwells, since those in flight come and go."""
            samples = []
            for count in range(len(answers), len(answers) + 30):
                wait_until(lambda count=count: len(answers) > count)
                samples.append(psutil.Process(server.process.pid).memory_info().rss / 1e6)
            return float(np.median(samples))

        clients = [pool.submit(post) for _ in range(2)]
        try:
            wait_until(lambda: len(answers) > WARM_UP_DWELLS, timeout_s=120)
            before_mb, first = memory_mb(), len(answers)
            swap_ms = [swap(number) for number in range(SWAPS)]
            last, after_mb = len(answers), memory_mb()
        finally:
            stop.set()
        for client in clients:
            client.result()

    statuses, times_ms = np.array(answers).T
    print(f"Memory: {before_mb:.0f} MB before {SWAPS} swaps, {after_mb:.0f} MB after", end=" ")
    print(f"({after_mb / before_mb - 1:+.1%})")
    print(f"Failed requests: {np.count_nonzero(statuses != 200)} of {len(answers)}")
    print(f"Median swap: {np.median(swap_ms):.0f} ms")
    quiet_ms, swapping_ms = np.median(times_ms[:first]), np.median(times_ms[first:last])
    print(f"Median answer while swapping: {swapping_ms / quiet_ms:.2f} times that before")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
