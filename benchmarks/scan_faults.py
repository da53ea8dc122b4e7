"""Is any accepted scan lost, failed or answered wrongly while things go wrong at random?

    python -m benchmarks.scan_faults [--scans 10000] [--faults 60] [--seed 0]

Half of the scans go to a lone service with its private Redis, and half to a service with an outside
Redis and two workers. The files come in every format. Most are tiny, so the time goes to the queue;
one in fifty is registered, on a land mask that only the service is given, and one in five is large
enough for the private Redis to keep it as a file. All other settings are the defaults. Exits with 1
unless every scan has one result, equal to the direct one, and no such file is left.
"""

import argparse
import random
import resource
import signal
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil
import redis

from coastlock.dwell.read import read_dwell
from coastlock.dwell.write import dwell_variables
from coastlock.earth.land_mask import LandMask
from coastlock.scans.queue import PREFIX
from coastlock.scans.spool import SPOOLED_BYTES
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import simulate_scene
from tests import forms
from tests.painted import looking_at
from tests.scans.rig import RedisServer, WorkerProcess, dwell_file, post_until_accepted
from tests.servers import Server, signal_all, wait_until, with_descriptors
from tests.tiny_models import write_tiny_model


def dwell_files(folder):
    """Fifty files for each format, and the mask of the island that one of those looks at."""
    lat, lon, mask = np.arange(-4, 4, 0.02), np.arange(-124, -116, 0.02), folder / "island.npz"
    np.savez(mask, lat=lat, lon=lon, land=np.hypot(lat[:, None], lon + 120) < 0.6)
    scene = simulate_scene(
        np.random.default_rng(0),
        looking_at(0, -120, grid=(32, 14), first_range_km=1640),
        radar=Radar(15e6, 4.0, 64),
        land_mask=LandMask.from_file(mask),
    )
    plain = (dwell_file(n, (60, 24) if n % 5 == 0 else (6, 4)) for n in range(49))
    dwells = [replace(scene.dwell, labels=None), *map(read_dwell, plain)]
    writers = forms.CONTAINERS.values()
    return [write(dwell_variables(dwell)) for dwell in dwells for write in writers], mask


class Deployment:
    """Each fault is a method, which leaves all processes running as they should."""

    FAULTS = "kill", "terminate", "freeze", "lose_redis", "exhaust_descriptors", "start_wrongly"

    def __init__(self, stack, folder, mask, rng, *, lone):
        self.rng = rng
        self.wrong_store = write_tiny_model(folder / "wrong" / "1").parent
        self.redis = None if lone else stack.enter_context(RedisServer())
        queue = {} if lone else {"redis_url": self.redis.url, "workers": 0}
        self.api = Server(folder, land_mask=mask, prefix=with_descriptors(1024), **queue)
        stack.enter_context(self.api)
        self.url = f"unix://{self.api.data_dir}/redis/redis.sock" if lone else self.redis.url
        self.store = self.api.data_dir / "models"
        self.workers = [
            stack.enter_context(WorkerProcess(folder / f"{n}.log", self.url, self.store)).ready()
            for n in range(0 if lone else 2)
        ]

    def kill(self):
        self._restart(lambda process: process.kill())

    def terminate(self):
        self._restart(lambda process: signal_all(process, signal.SIGTERM))

    def freeze(self):
        """For less than a lease, or for more."""
        victim = self.rng.choice([self.api, *self.workers, *filter(None, [self.redis])])
        signal_all(victim.process, signal.SIGSTOP)
        time.sleep(self.rng.choice([2, 11]))
        signal_all(victim.process, signal.SIGCONT)

    def lose_redis(self):
        if self.redis is None:
            with redis.Redis.from_url(self.url) as private:
                psutil.Process(private.info()["process_id"]).kill()
            return
        self.redis.kill()
        time.sleep(self.rng.choice([1, 1, 26]))
        self.redis.start()

    def exhaust_descriptors(self):
        """More connections than the service has descriptors; then a process with none to spare."""
        with ExitStack() as crowd:
            for _ in range(1100):
                crowd.enter_context(socket.create_connection(("127.0.0.1", self.api.port)))
            time.sleep(1)
        victim = psutil.Process(self.rng.choice([self.api, *self.workers]).process.pid)
        usual = victim.rlimit(resource.RLIMIT_NOFILE)
        victim.rlimit(resource.RLIMIT_NOFILE, (3, usual[1]))
        for child in victim.children():  # so that it needs a new reader of HDF5
            with suppress(psutil.NoSuchProcess):
                if "hdf5_helper" in str(child.cmdline()):
                    child.kill()
        time.sleep(3)
        victim.rlimit(resource.RLIMIT_NOFILE, usual)

    def start_wrongly(self):
        """With another model store and no mask."""
        victim = self.rng.choice(self.workers or [self.api])
        log = self.wrong_store.with_name("wrong.log")
        wrong = (
            WorkerProcess(log, self.url, self.wrong_store)
            if self.workers
            else Server(self.api.data_dir.parent, model_store=self.wrong_store)  # on another port
        )
        victim.kill()
        with wrong:
            time.sleep(10)
        self._start(victim)

    def _restart(self, end):
        victim = self.rng.choice([self.api, *self.workers])
        end(victim.process)
        victim.process.wait(90)
        self._start(victim)

    def _start(self, victim):
        victim.start()
        if victim is not self.api:
            victim.ready()


def which_file(number, files):
    return number * 17 % len(files)


def files_left(deployment):
    """Once the sweep has had time for those that a crash left without a dwell."""
    spooled = partial(deployment.api.data_dir.glob, "redis/inputs/*")
    with suppress(AssertionError):
        wait_until(lambda: not any(spooled()), timeout_s=180)
    return len(list(spooled()))


def run(deployment, files, scans, faults, backlogs):
    """How the scans ended, and how many results were stored for them."""
    rng, accepted = deployment.rng, {}
    with httpx.Client(base_url=deployment.api.url, timeout=60, trust_env=False) as http:
        routes = ["register"] * len(forms.CONTAINERS) + ["classify"] * len(files)
        direct = [
            http.post(f"/v1/{route}", content=file).raise_for_status().json()
            for route, file in zip(routes, files, strict=False)
        ]
        assert direct[0]["registration"]["status"] == "ok"

        def post(number):
            which = which_file(number, files)
            accepted[post_until_accepted(http, [files[which]], str(number))] = which

        with ThreadPoolExecutor(4) as clients:
            for batch, fault in zip(np.array_split(range(scans), len(faults)), faults, strict=True):
                posts = [clients.submit(post, int(number)) for number in batch]
                # The workers are held up at first, so that the fault meets a backlog.
                for worker in deployment.workers:
                    worker.process.send_signal(signal.SIGSTOP)
                rng.choice(posts[len(posts) // 4 : len(posts) // 2]).result()
                for worker in deployment.workers:
                    worker.process.send_signal(signal.SIGCONT)
                with redis.Redis.from_url(deployment.url) as queue:
                    backlogs.append(queue.xlen(f"{PREFIX}dwells"))
                getattr(deployment, fault)()
                for each in posts:
                    each.result()

        with redis.Redis.from_url(deployment.url) as queue:
            wait_until(lambda: queue.xlen(f"{PREFIX}dwells") == 0, timeout_s=300)
            stored = queue.xinfo_stream(f"{PREFIX}finished")["entries-added"]

        def verdict(scan_id):
            scan = http.get(f"/v1/scans/{scan_id}").json()
            if scan.get("status") != "done":
                return f"{scan.get('status', 'lost')}: {scan.get('results')}"
            return "right" if scan["results"] == [direct[accepted[scan_id]]] else "wrong"

        return Counter(map(verdict, accepted)), stored


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=int, default=10_000)
    parser.add_argument("--faults", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    rng, verdicts, stored, met = random.Random(chosen.seed), Counter(), 0, Counter()
    backlogs, left = [], 0
    for lone in (True, False):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            files, mask = dwell_files(folder)
            faults = list(islice(cycle(Deployment.FAULTS), chosen.faults // 2))
            rng.shuffle(faults)
            deployment = Deployment(stack, folder, mask, rng, lone=lone)
            found, results = run(deployment, files, chosen.scans // 2, faults, backlogs)
            left += files_left(deployment)
        verdicts, stored, met = verdicts + found, stored + results, met + Counter(faults)

    print(f"faults                               {dict(sorted(met.items()))}")
    print(f"dwells unfinished as faults struck   {sum(backlogs)}")
    print(f"file formats                         {len(forms.CONTAINERS)}")
    print(f"scans accepted                       {verdicts.total()}")
    large = sum(len(files[which_file(n, files)]) >= SPOOLED_BYTES for n in range(chosen.scans // 2))
    print(f"kept as files, and left at the end   {large}, {left}")
    print(f"results stored                       {stored}")
    print(f"done and equal to the direct answer  {(right := verdicts.pop('right', 0))}")
    print(f"lost, failed or different            {dict(verdicts) or 0}")
    sys.exit(left > 0 or not right == stored == chosen.scans // 2 * 2)


if __name__ == "__main__":
    main()
