"""Is any accepted scan lost while workers, the API and Redis are killed at random?

    python -m benchmarks.scan_kills [--scans 10000] [--kills 45]

The dwells are tiny and the model has random weights, so the time goes to the queue. Leases and
attempts are the defaults. Exits with 1 unless every scan has one result, equal to the direct one.
"""

import argparse
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from coastlock.scans.queue import PREFIX
from tests.scans.rig import (
    RedisServer,
    WorkerProcess,
    dwell_file,
    ended,
    freeze_with_a_dwell_in_hand,
    post_until_accepted,
)
from tests.servers import Server, wait_until
from tests.tiny_models import write_tiny_model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=45)
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    rng = random.Random(chosen.seed)
    files = [dwell_file(seed) for seed in range(50)]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        store = write_tiny_model(folder / "store" / "1").parent
        redis = stack.enter_context(RedisServer())
        api = stack.enter_context(Server(folder, model_store=store, redis_url=redis.url, workers=0))
        workers = [
            stack.enter_context(WorkerProcess(folder / f"{n}.log", redis.url, store)).ready()
            for n in range(2)
        ]
        http = stack.enter_context(httpx.Client(base_url=api.url, timeout=60, trust_env=False))
        direct = [http.post("/v1/classify", content=file).json() for file in files]
        accepted = {}

        def post(number):
            which = number % len(files)
            accepted[post_until_accepted(http, [files[which]], str(number))] = which

        kills, orphans = Counter(), 0
        with ThreadPoolExecutor(4) as clients:
            for batch in np.array_split(np.arange(chosen.scans), chosen.kills):
                posts = [clients.submit(post, int(number)) for number in batch]
                rng.choice(posts[: len(posts) // 2]).result()  # so the kill falls in mid-load
                kind = rng.choice(["worker", "API", "Redis"])
                victim = {"worker": rng.choice(workers), "API": api, "Redis": redis}[kind]
                kills[kind] += 1
                if kind == "worker":  # which is idle most of the time, with dwells this small
                    freeze_with_a_dwell_in_hand(victim.process, redis)
                    orphans += redis.leases()[victim.process.pid]
                victim.kill()
                victim.start()
                for each in posts:
                    each.result()
                for worker in workers:
                    worker.ready()
        wait_until(lambda: redis.client.xlen(f"{PREFIX}dwells") == 0, timeout_s=120)

        def verdict(scan_id):
            scan = http.get(f"/v1/scans/{scan_id}").json()
            if scan.get("status") != "done":
                return scan.get("status", "lost")
            return "right" if scan["results"] == [direct[accepted[scan_id]]] else "wrong"

        verdicts = Counter(map(verdict, accepted))
        stored = redis.client.xinfo_stream(f"{PREFIX}finished")["entries-added"]
        takeover_s = time_a_takeover(redis, workers[0], http, files)

    print(f"kill -9: {', '.join(f'{kind} {count}' for kind, count in sorted(kills.items()))}")
    print(f"dwells in the hands of killed workers  {orphans}")
    print(f"scans accepted                         {len(accepted)}")
    print(f"results stored                         {stored}")
    print(f"done and equal to the direct answer    {verdicts.pop('right', 0)}")
    print(f"lost, failed or different              {dict(verdicts) or 0}")
    print(f"from a kill to its dwells' results     {takeover_s:.1f} s")
    sys.exit(bool(verdicts) or not stored == len(accepted) == chosen.scans)


def time_a_takeover(redis, victim, http, files):
    with ThreadPoolExecutor(1) as client:
        posting = client.submit(post_until_accepted, http, files * 5, "takeover")
        freeze_with_a_dwell_in_hand(victim.process, redis)
    victim.kill()
    start = time.monotonic()
    assert ended(http, posting.result())["status"] == "done"
    return time.monotonic() - start


if __name__ == "__main__":
    main()
