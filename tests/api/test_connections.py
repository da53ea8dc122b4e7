import json
import random
import re
import socket
import time
from contextlib import suppress
from itertools import pairwise
from subprocess import TimeoutExpired

import psutil
import pytest

from tests.scans.rig import dwell_file as small_dwell
from tests.scans.rig import stalled_reader, tiled
from tests.servers import Server, wait_until


def test_an_offer_of_http2_is_declined_and_the_body_kept(tiny_server, wire, dwell_file):
    with wire(tiny_server) as connection:
        for _ in range(2):
            connection.post_head(
                "Connection: Upgrade, HTTP2-Settings",
                "Upgrade: h2c",
                "HTTP2-Settings: AAMAAABk",
                f"Content-Length: {len(dwell_file)}",
            )
            connection.send(dwell_file)
            assert connection.answer().status == 200


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"not http at all\r\n\r\n", 400),
        (b"POST /v1/classify HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400),
        (b"CONNECT localhost:1 HTTP/1.1\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nLong: ".ljust(64 * 1024 + 1, b"x"), 431),
    ],
    ids=["junk", "length", "connect", "long head"],
)
def test_a_bad_head_gets_the_usual_error_object(tiny_server, wire, sent, status):
    with wire(tiny_server) as connection:
        connection.send(sent)
        answer = connection.answer()
    assert answer.status == status
    assert list(json.loads(answer.content)) == ["error"]


@pytest.mark.parametrize(("mebibytes", "status"), [(0, 422), (8, 422), (49, 413)])
def test_a_client_that_asks_to_close_still_gets_its_answer(tiny_server, wire, mebibytes, status):
    with wire(tiny_server) as connection:
        connection.post_head("Connection: close", f"Content-Length: {mebibytes << 20}")
        connection.send(bytes(mebibytes << 20))
        assert connection.answer().status == status
        assert connection.is_closed()


def test_requests_sent_back_to_back_and_cut_anywhere_are_each_answered(tiny_server, dwell_file):
    head = b"POST /v1/classify HTTP/1.1\r\nHost: localhost\r\n"
    sized = b"Content-Length: %d\r\n\r\n%s" % (len(dwell_file), dwell_file)
    kinds = [
        head + sized,
        head + b"Connection: Upgrade\r\nUpgrade: h2c\r\n" + sized,
        head
        + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n"
        % (len(dwell_file), dwell_file),
    ]
    rng = random.Random(0)
    for _ in range(10):
        stream = b"".join(rng.choices(kinds, k=4)) + head + b"Connection: close\r\n" + sized
        edges = [0, *sorted(rng.sample(range(len(stream)), 8)), None]
        with socket.create_connection(("127.0.0.1", tiny_server.port), timeout=30) as connection:
            for start, end in pairwise(edges):
                connection.sendall(stream[start:end])
                tiny_server.http.get("/v2/health/live")  # lets the server take the piece
            with connection.makefile("rb") as answers:
                assert re.findall(rb"HTTP/1.1 (\d+)", answers.read()) == [b"200"] * 5


@pytest.mark.parametrize("path", ["/v1/classify", "/v1/models/1/activate"])
def test_a_refusal_of_a_body_that_was_held_back_closes_the_connection(tiny_server, wire, path):
    with wire(tiny_server) as connection:
        connection.post_head(f"Content-Length: {49 << 20}", "Expect: 100-continue", path=path)
        answer = connection.answer()
        assert (answer.status in (401, 413), answer.headers["Connection"]) == (True, "close")
        assert connection.is_closed()


def test_a_body_that_was_asked_for_leaves_the_connection_open(tiny_server, wire, dwell_file):
    with wire(tiny_server) as connection:
        for _ in range(2):
            connection.post_head(f"Content-Length: {len(dwell_file)}", "Expect: 100-continue")
            connection.wait_for_continue()
            connection.send(dwell_file)
            assert connection.answer().status == 200


def test_mangled_requests_get_error_objects_and_never_a_fault(tiny_server):
    whole = (
        b"POST /v1/classify HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n"
        b"Transfer-Encoding: chunked\r\n\r\n4\r\njunk\r\n0\r\nA: trailer\r\n\r\n"
    )
    rng, logged = random.Random(0), len(tiny_server.logs())
    for _ in range(200):
        at = rng.randrange(len(whole))
        mangled = whole[:at] + rng.randbytes(rng.randrange(3)) + whole[at + rng.randrange(4) :]
        with socket.create_connection(("127.0.0.1", tiny_server.port), timeout=30) as connection:
            connection.sendall(mangled)
            connection.shutdown(socket.SHUT_WR)
            answer = connection.recv(4096)
        assert not answer or (answer[9:10] == b"4" and b"application/json" in answer)
    assert not [line for line in tiny_server.logs()[logged:] if line["level"] == "error"]


def test_requests_that_are_sent_ahead_wait_outside_the_service(tiny_server):
    process = psutil.Process(tiny_server.process.pid)
    before = process.memory_info().rss
    request = b"GET /v2/health/live HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with socket.create_connection(("127.0.0.1", tiny_server.port), timeout=0.5) as connection:
        with suppress(TimeoutError):
            connection.sendall(request * 100_000)
        connection.settimeout(30)
        with connection.makefile("rb") as answers:
            assert answers.read(20_000).count(b"HTTP/1.1 200") > 50
        # Taken in, they fill 270 MiB. The service may also still be loading its shoreline.
        assert process.memory_info().rss - before < 120 << 20


def test_a_client_that_leaves_with_requests_sent_ahead_is_no_fault(tiny_server, wire, dwell_file):
    logged = len(tiny_server.logs())
    head = b"POST /v1/classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    for _ in range(3):
        with wire(tiny_server) as connection:
            connection.send((head % len(file := small_dwell(0)) + file) * 3)
    assert tiny_server.http.post("/v1/classify", content=dwell_file).status_code == 200
    wait_until(lambda: tiny_server.metric("coastlock_in_flight_bytes") == 0)
    assert not [line for line in tiny_server.logs()[logged:] if line["level"] == "error"]


def test_a_slow_reader_is_not_taken_to_have_stalled(tmp_path, tiny_server, wire):
    store = tiny_server.settings["model_store"]
    with Server(tmp_path, model_store=store, download_stall_s=2) as server:
        files = [("file", tiled(small_dwell(0), 60, 60))] * 6
        path = server.http.post("/v1/scans", files=files).headers["Location"]
        size = len(server.http.get(path, params={"wait": 60}).content)
        with wire(server) as connection:
            connection.send(f"GET {path} HTTP/1.0\r\n\r\n".encode())
            with connection.stream() as answer:
                taken = 0
                for _ in range(25):  # too slowly for the kernel to ask for more meanwhile
                    taken += len(answer.read(50_000))
                    time.sleep(0.1)
                assert taken + len(answer.read()) > size


def test_a_shutdown_waits_for_the_end_of_an_answer_to_be_taken(tmp_path, tiny_server):
    with Server(tmp_path, model_store=tiny_server.settings["model_store"]) as server:
        files = {"file": tiled(small_dwell(0), 30, 25)}  # its answer is sent in one piece
        path = server.http.post("/v1/scans", files=files).headers["Location"]
        content = server.http.get(path, params={"wait": 60}).content
        with stalled_reader(server.port, path, segment_bytes=536) as reader:
            assert reader.recv(12) == b"HTTP/1.1 200"
            server.process.terminate()
            with suppress(TimeoutExpired):
                server.process.wait(1.5)
            with reader.makefile("rb") as answer:
                assert answer.read().endswith(content)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_only_content_length_says_how_long_a_body_is(tiny_server, wire, dwell_file, version):
    with wire(tiny_server) as connection:
        head = f"Content-Length: {len(dwell_file)}\r\nX-Declared-Length: 5"
        connection.send(f"POST /v1/classify HTTP/{version}\r\n{head}\r\n\r\n".encode() + dwell_file)
        assert connection.answer().status == 200
