import json
import random
import re
import socket
from itertools import pairwise

import pytest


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
