"""Real processes, a real Redis, and `kill -9` while there is work in hand."""

import itertools
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import psutil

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

FILES = [dwell_file(seed, (40, 10)) for seed in range(5)]


@contextmanager
def radar(server):
    """Posts scans of two dwells without a pause. Gives the accepted ids, with their files."""
    accepted, enough = {}, threading.Event()

    def post():
        with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http:
            for number in itertools.takewhile(lambda _: not enough.wait(0.02), itertools.count()):
                chosen = [number % 5, number // 5 % 5]
                scan_id = post_until_accepted(http, [FILES[n] for n in chosen], str(number))
                accepted[scan_id] = chosen

    with ThreadPoolExecutor() as pool:
        posting = pool.submit(post)
        try:
            yield accepted
        finally:
            enough.set()
        posting.result()


def wait_for_more(accepted):
    goal = len(accepted) + 10
    wait_until(lambda: len(accepted) >= goal)


def check_every_answer(server, accepted):
    direct = [server.http.post("/v1/classify", content=file).json() for file in FILES]
    for scan_id, chosen in accepted.items():
        scan = ended(server.http, scan_id)
        assert (scan["status"], scan["results"]) == ("done", [direct[n] for n in chosen])
    listing = server.http.get("/v1/scans", params={"limit": 1000}).json()
    assert [scan["id"] for scan in listing["scans"]] == list(accepted)[::-1][:1000]  # no twins
    assert listing["queue"]["waiting_dwells"] == listing["queue"]["running_dwells"] == 0


@contextmanager
def deployment(tmp_path, store, **settings):
    """A Redis, an API without workers of its own, and two workers."""
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer())
        server = Server(tmp_path, model_store=store, redis_url=redis.url, workers=0, **settings)
        stack.enter_context(server)
        workers = [
            stack.enter_context(WorkerProcess(tmp_path / f"{n}.log", redis.url, store, **settings))
            for n in range(2)
        ]
        yield redis, server, [worker.ready() for worker in workers]


def test_no_scan_is_lost_when_a_worker_the_api_and_redis_are_killed(tmp_path, store):
    with deployment(tmp_path, store, lease_s=2) as (redis, server, (victim, survivor)):
        with radar(server) as accepted:
            wait_for_more(accepted)
            freeze_with_a_dwell_in_hand(victim.process, redis)
            victim.kill()
            wait_for_more(accepted)

            server.kill()
            server.start()
            wait_for_more(accepted)

            freeze_with_a_dwell_in_hand(survivor.process, redis)
            redis.kill()
            survivor.process.send_signal(signal.SIGCONT)
            time.sleep(0.3)
            redis.start()
            wait_for_more(accepted)
        check_every_answer(server, accepted)
        endings = redis.client.xinfo_stream(f"{PREFIX}finished")["entries-added"]
        assert endings == 2 * len(accepted)  # so no dwell was answered twice
        assert redis.keys("input") == []


def test_no_scan_is_lost_when_the_service_or_its_private_redis_is_killed(tmp_path, store):
    with Server(tmp_path, model_store=store, lease_s=1) as server:
        with radar(server) as accepted:
            wait_for_more(accepted)
            (private_redis,) = psutil.Process(server.process.pid).children()
            private_redis.kill()
            wait_for_more(accepted)
            server.kill()
            server.start()
            wait_for_more(accepted)
        check_every_answer(server, accepted)
        (private_redis,) = psutil.Process(server.process.pid).children()
    assert not private_redis.is_running()


def test_two_workers_split_a_queue(tmp_path, store):
    with deployment(tmp_path, store) as (_, server, workers):
        ids = [post_until_accepted(server.http, FILES * 8, str(number)) for number in range(5)]
        assert {ended(server.http, scan_id)["status"] for scan_id in ids} == {"done"}

        def shares():
            return [
                each.metric("coastlock_queue_finished_total", outcome="done") for each in workers
            ]

        wait_until(lambda: sum(shares()) == 200)
        assert min(shares()) >= 20
