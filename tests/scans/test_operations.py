"""What operators and their machines ordinarily do to a real service, with scans in its queue."""

import shutil
import signal
import socket
from contextlib import ExitStack

import numpy as np
import psutil
import pytest

from coastlock import Client
from coastlock.dwell.read import read_dwell
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import latest_shipped
from coastlock.scans.private_redis import PrivateRedis
from coastlock.simulation.scenes import simulate_scene
from tests import forms
from tests.painted import looking_at
from tests.scans.rig import (
    RedisServer,
    WorkerProcess,
    dwell_file,
    ended,
    post_until_accepted,
    stalled_reader,
    tiled,
)
from tests.servers import Server, signal_all, wait_until, with_descriptors
from tests.tiny_models import write_tiny_model

DWELL = dwell_file(0)
NETCDF = forms.netcdf4(dwell_variables(read_dwell(dwell_file(1, (40, 20)))))


def results(server, scan_id):
    return ended(server.http, scan_id)["results"]


def direct(server, file, route="classify"):
    return server.http.post(f"/v1/{route}", content=file).json()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_every_process_of_the_service_fails_no_dwell(tmp_path, store, stop):
    with Server(tmp_path, model_store=store, lease_s=1) as server:
        scan_id = post_until_accepted(server.http, [NETCDF] * 60, "key")
        wait_until(lambda: server.metric('coastlock_queue_finished_total{outcome="done"}'))
        signal_all(server.process, stop)
        assert server.process.wait(60) == (0 if stop == signal.SIGTERM else -stop)
        server.start()
        assert results(server, scan_id) == [direct(server, NETCDF)] * 60


def test_a_reader_that_is_killed_in_mid_file_only_delays_it(tmp_path, store):
    with Server(tmp_path, model_store=store, lease_s=0.4) as server:
        scan_id = post_until_accepted(server.http, [NETCDF] * 60, "key")

        def kill_readers():
            for child in psutil.Process(server.process.pid).children():
                if "hdf5_helper" in str(child.cmdline() if child.status() != "zombie" else ""):
                    child.kill()
            return any(line["event"] == "a queued dwell must wait" for line in server.logs())

        wait_until(kill_readers)
        assert results(server, scan_id) == [direct(server, NETCDF)] * 60


def test_a_scan_is_answered_with_its_own_mask_whatever_the_worker_has(tmp_path):
    lat, lon = np.arange(-6, 6, 0.02), np.arange(-126, -114, 0.02)
    for name, radius in (("ours", 1.5), ("theirs", 1.6)):
        island = np.hypot(lat[:, None], lon + 120) < radius
        np.savez(tmp_path / name, lat=lat, lon=lon, land=island)
    mask = LandMask.from_file(tmp_path / "ours.npz")
    scene = simulate_scene(np.random.default_rng(0), looking_at(0, -120), land_mask=mask)
    file = npz_bytes(dwell_variables(scene.dwell))
    shutil.copytree(latest_shipped(), tmp_path / "renumbered" / "7")
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer())
        log, store = tmp_path / "worker.log", tmp_path / "renumbered"
        stack.enter_context(WorkerProcess(log, redis.url, store, land_mask=tmp_path / "theirs.npz"))
        for own, status, name in (
            (tmp_path / "ours.npz", "ok", mask.name),
            ("", "refused", "world"),
        ):
            with Server(tmp_path, redis_url=redis.url, workers=0, land_mask=own) as server:
                (result,) = results(server, post_until_accepted(server.http, [file], name))
                assert result == direct(server, file, "register")
                assert (result["registration"]["status"], result["land_mask"]) == (status, name)


def test_scans_wait_visibly_through_a_start_with_the_wrong_store(tmp_path, store):
    with Server(tmp_path, model_store=store, workers=0) as server:
        kept, dropped = (post_until_accepted(server.http, [DWELL], key) for key in "ab")
    # The same graph, read as other classes, would give another answer.
    wrong = write_tiny_model(tmp_path / "wrong" / "1", classes=("land", "sea", "boundary")).parent
    with Server(tmp_path, model_store=wrong, lease_s=0.2) as server, Client(server.url) as client:
        wait_until(lambda: server.metric("coastlock_queue_blocked") == 2)
        with pytest.raises(TimeoutError, match=r"still queued .* lacks the scan's model"):
            client.wait(kept, timeout_s=1)
        client.cancel(dropped)
        assert client.scan(dropped)["results"] == [{"error": "the scan was cancelled"}]
        assert server.http.delete(f"/v1/scans/{'0' * 32}").status_code == 404
    with Server(tmp_path, model_store=store) as server:
        again = post_until_accepted(server.http, [DWELL], "b")
        assert results(server, kept) == results(server, again) == [direct(server, DWELL)]


def test_more_idle_connections_than_descriptors_hold_up_nothing(tmp_path, store):
    with (
        Server(tmp_path, model_store=store, prefix=with_descriptors(256)) as server,
        ExitStack() as crowd,
    ):
        for number in range(300):
            idle = crowd.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            idle.sendall(b"GET / HTTP/1.1\r\nHost:"[: number % 2 * 30])
        with Client(server.url, retries=0) as client:
            scan = client.wait(client.submit(*[NETCDF] * 4))
        assert [result.get("error") for result in scan["results"]] == [None] * 4
        assert not [line for line in server.logs() if line["level"] == "error"]


def test_long_polls_leave_room_for_probes(tmp_path, store):
    with (
        Server(tmp_path, model_store=store, workers=0, prefix=with_descriptors(128)) as server,
        ExitStack() as crowd,
    ):
        path = f"/v1/scans/{post_until_accepted(server.http, [DWELL], 'key')}?wait=60"
        for _ in range(80):
            crowd.enter_context(stalled_reader(server.port, path))
            assert server.http.get("/v2/health/live").status_code == 200
        assert server.http.get("/v1/scans").status_code == 429


def test_a_long_poll_ends_when_its_client_has_left(tmp_path, store):
    with Server(tmp_path, model_store=store, workers=0) as server:
        path = f"/v1/scans/{post_until_accepted(server.http, [DWELL], 'key')}?wait=60"
        with stalled_reader(server.port, path):
            server.http.get("/v2/health/live")  # by now the poll has begun
        wait_until(lambda: server.metric('coastlock_request_seconds_count{route="/v1/scans/{id}"}'))


def test_answers_count_against_the_limit_and_stalled_readers_are_closed(tmp_path, store):
    limits = {"max_in_flight_mib": 64, "download_stall_s": 3}
    with Server(tmp_path, model_store=store, **limits) as server, ExitStack() as crowd:
        scan_id = post_until_accepted(server.http, [tiled(DWELL, 60, 60)] * 6, "key")
        size = len(server.http.get(path := f"/v1/scans/{scan_id}", params={"wait": 60}).content)
        assert size > 6 << 20  # more than the kernel takes
        readers = [crowd.enter_context(stalled_reader(server.port, path)) for _ in range(20)]
        statuses = [reader.recv(12) for reader in readers]
        assert set(statuses) == {b"HTTP/1.1 200", b"HTTP/1.1 429"}
        assert size <= server.metric("coastlock_in_flight_bytes") <= 32 << 20
        assert "labels" in direct(server, DWELL)
        wait_until(lambda: server.metric("coastlock_in_flight_bytes") == 0)
        assert len(server.http.get(path).content) == size


def test_dwells_that_wait_for_their_turn_are_not_taken_to_hang(tmp_path, store):
    file = tiled(dwell_file(0, (8, 4)), 70, 64)  # it unpacks to 35 MiB
    with (
        RedisServer() as redis,
        Server(tmp_path, model_store=store, redis_url=redis.url, workers=0) as server,
    ):
        scan_id = post_until_accepted(server.http, [file] * 8, "key")
        log = tmp_path / "worker.log"
        with WorkerProcess(log, redis.url, store, workers=8, dwell_deadline_s=5) as worker:
            assert results(server, scan_id) == [direct(server, file)] * 8
            assert worker.ready().metric("coastlock_queue_takeovers_total") == 0
            wait_until(lambda: worker.metric("coastlock_dwells_total") == 8)


def test_a_private_redis_that_cannot_start_says_why_and_spares_direct_answers(tmp_path, store):
    with PrivateRedis(folder := tmp_path / "data" / "redis"):
        (base,) = folder.glob("appendonlydir/*.base.*")
    base.write_bytes(b"REDIS0010" + bytes(range(200)))
    with Server(tmp_path, model_store=store) as server:
        refusal = server.http.post("/v1/scans", content=DWELL)
        assert (refusal.status_code, "the private Redis" in refusal.text) == (503, True)
        assert "labels" in direct(server, DWELL)
    assert base.read_bytes().endswith(bytes(range(200)))
