"""Dwells a second through one and two workers, and what each part of a deployment spends on one.

    python -m benchmarks.scan_throughput [--dwells 60]

A service without workers of its own takes the scans into a shared Redis while the workers are
paused. They then drain it, each on one dwell at a time, and the results are fetched. So the rate is
the workers' own, and the costs cover a dwell's whole way. The best of the rounds counts.
"""

import argparse
import signal
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.reference import scene_dwell
from coastlock.atlas.entry import LogEntry
from coastlock.atlas.log import FixLog
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.scans.queue import PREFIX
from coastlock.system.process import tune_process
from tests.scans.rig import RedisServer, WorkerProcess, ended
from tests.servers import Server, wait_until

SIZES = {"80 × 24 × 256": (80, 24, 256), "128 × 32 × 512": (128, 32, 512)}
ROUNDS = 2


def spent(redis, server, workers):
    """Running totals. Redis has one thread, and forks to compact its log."""

    def cpu_ms(*parts):
        return 1e3 * sum(sum(psutil.Process(each.process.pid).cpu_times()[:2]) for each in parts)

    info = redis.client.info()
    return {
        "Worker ms": cpu_ms(*workers),
        "Service ms": cpu_ms(server),
        "Redis ms": cpu_ms(redis),
        "Its compacting, ms": 1e3 * sum(info[f"used_cpu_{of}_children"] for of in ("sys", "user")),
        "Its traffic, MB": sum(info[f"total_net_{way}put_bytes"] for way in ("in", "out")) / 1e6,
        "Its disk writes, MB": psutil.Process(redis.process.pid).io_counters().write_bytes / 1e6,
        "Kept in it, MB": int(redis.client.get(f"{PREFIX}held") or 0) / 1e6,
    }


def one_round(redis, server, workers, file, dwells):
    """Dwells a second, and the costs of each."""
    before = spent(redis, server, workers)
    for worker in workers:
        worker.process.send_signal(signal.SIGSTOP)
    ids = [server.http.post("/v1/scans", content=file).json()["id"] for _ in range(dwells)]
    start = time.perf_counter()
    for worker in workers:
        worker.process.send_signal(signal.SIGCONT)
    wait_until(lambda: not redis.client.xlen(f"{PREFIX}dwells"), timeout_s=600)
    rate = dwells / (time.perf_counter() - start)
    for scan_id in ids:
        assert ended(server.http, scan_id)["results"][0]["registration"]["status"] == "ok"
    after = spent(redis, server, workers)
    return rate, {name: (after[name] - before[name]) / dwells for name in after}


def deployments(folder, files, dwells):
    """The rounds of each size and number of workers."""
    with ExitStack() as stack:
        redis, workers = stack.enter_context(RedisServer()), []
        server = stack.enter_context(Server(folder, redis_url=redis.url, workers=0))
        store = server.data_dir / "models"
        for number in (1, 2):
            log = folder / f"{number}.log"
            worker = WorkerProcess(log, redis.url, store, workers=1, lease_s=600)
            workers.append(stack.enter_context(worker).ready())
            for size, file in files.items():
                one_round(redis, server, workers, file, 4)  # loads what a first fix needs
                rounds = [one_round(redis, server, workers, file, dwells) for _ in range(ROUNDS)]
                yield size, number, *max(rounds, key=lambda each: each[0])


def fix_log_cost(path, dwell, fixes=20):
    """Processor ms and bytes for each fix. Each is synced alone, as at a radar's pace."""
    tune_process()  # as the service does, or idle BLAS threads would be counted
    result = process(dwell, Model.load(latest_shipped(), "cpu"), LandMask.world())
    with FixLog(path):
        pass
    empty_bytes, start = path.stat().st_size, time.process_time()
    with FixLog(path) as log:
        for _ in range(fixes):
            log.add(LogEntry.of(result, time.time()))
            time.sleep(0.15)
    return 1e3 * (time.process_time() - start) / fixes, (path.stat().st_size - empty_bytes) / fixes


def main(folder, count):
    dwells = {name: scene_dwell(*size) for name, size in SIZES.items()}
    files = {name: npz_bytes(dwell_variables(dwell)) for name, dwell in dwells.items()}
    for row, (size, workers, rate, costs) in enumerate(deployments(folder, files, count)):
        if not row:
            print("| Dwell | Workers | Dwells/s |", " | ".join(costs), "|")
            print("|---|" + "---:|" * (2 + len(costs)))
        figures = (f"{cost:.{2 if 'MB' in name else 1}f} |" for name, cost in costs.items())
        print(f"| {size} | {workers} | {rate:.1f} |", *figures, flush=True)
    print()
    for number, (size, dwell) in enumerate(dwells.items()):
        ms, size_bytes = fix_log_cost(folder / f"{number}.sqlite", dwell)
        print(f"The fix log, for each fix of {size}: {ms:.1f} ms and {size_bytes / 1e3:.1f} kB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dwells", type=int, default=60, help="in each round")
    with TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().dwells)
