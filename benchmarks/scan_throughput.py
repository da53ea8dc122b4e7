"""Dwells a second through the queue, against direct `/v1/register`, on one default service.

    python -m benchmarks.scan_throughput --data FOLDER_OF_DWELLS

Each queued dwell is a scan of its own: posted, synced to disk, processed, and its result fetched.
The two ways take turns, and the best round of each counts. CPU time includes Redis's.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from coastlock.dwell.read import dwell_files
from tests.scans.rig import ended
from tests.servers import Server


def direct(http, clients, files):
    def register(file):
        return http.post("/v1/register", content=file).raise_for_status().json()

    return list(clients.map(register, files))


def queued(http, clients, files):
    def submit(file):
        return http.post("/v1/scans", content=file).raise_for_status().json()["id"]

    ids = list(clients.map(submit, files))
    return list(clients.map(lambda scan_id: ended(http, scan_id)["results"][0], ids))


def cpu_s(server):
    service = psutil.Process(server.process.pid)
    return sum(sum(process.cpu_times()[:4]) for process in (service, *service.children()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="dwells with geometry")
    parser.add_argument("--model-store", type=Path, help="default: the shipped model")
    parser.add_argument("--dwells", type=int, default=104, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clients", type=int, default=4)
    chosen = parser.parse_args()
    distinct = [path.read_bytes() for path in dwell_files([chosen.data])]
    files = [distinct[number % len(distinct)] for number in range(chosen.dwells)]
    rounds = {direct: [], queued: []}

    with (
        TemporaryDirectory() as folder,
        Server(folder, model_store=chosen.model_store or "") as server,
        ThreadPoolExecutor(chosen.clients) as clients,
    ):
        expected = direct(server.http, clients, distinct)
        for way in [direct, queued] * chosen.rounds:
            start, start_cpu = time.perf_counter(), cpu_s(server)
            answers = way(server.http, clients, files)
            rounds[way].append((time.perf_counter() - start, cpu_s(server) - start_cpu))
            assert answers[: len(expected)] == expected[: len(answers)]

    print(f"{len(files)} dwells a round, {chosen.clients} clients")
    print("way     dwells/s  CPU ms a dwell")
    for way, timings in rounds.items():
        wall_s, busy_s = map(min, zip(*timings, strict=True))
        print(f"{way.__name__}  {len(files) / wall_s:8.1f}  {busy_s / len(files) * 1e3:14.1f}")
    print(f"queued / direct: {min(rounds[direct])[0] / min(rounds[queued])[0]:.0%} (target 70 %)")


if __name__ == "__main__":
    main()
