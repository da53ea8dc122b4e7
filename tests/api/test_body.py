import json
from itertools import pairwise

import numpy as np
import pytest

from coastlock.dwell.write import dwell_variables, npz_bytes
from tests.servers import wait_until

MIB = 1 << 20


def in_flight(server):
    return server.metric("coastlock_in_flight_bytes")


def test_a_body_gives_the_same_answer_however_it_is_cut(tiny_server, wire, dwell_file):
    expected = tiny_server.http.post("/v1/classify", content=dwell_file).content
    rng = np.random.default_rng(0)
    with wire(tiny_server) as connection:  # one connection, so a stray byte would spoil the next
        for cuts in (0, 1, 2, 40):
            connection.post_head(f"Content-Length: {len(dwell_file)}")
            edges = [0, *sorted(rng.integers(0, len(dwell_file), cuts)), len(dwell_file) - 1, None]
            for start, end in pairwise(edges):
                connection.send(dwell_file[start:end])
                tiny_server.http.get("/v2/health/live")  # lets the server take the piece
            assert connection.answer().content == expected
    chunked = tiny_server.http.post("/v1/classify", content=iter([dwell_file[:9], dwell_file[9:]]))
    assert chunked.content == expected


def test_a_body_declared_too_large_is_refused_before_it_is_sent(tiny_server, wire):
    with wire(tiny_server) as connection:
        connection.post_head(f"Content-Length: {10**15}")
        answer = connection.answer()
    assert answer.status == 413
    assert "limit is 48 MiB" in json.loads(answer.content)["error"]


def test_an_undeclared_body_is_refused_once_it_passes_the_limit(tiny_server, wire):
    with wire(tiny_server) as connection:
        connection.post_head("Transfer-Encoding: chunked")
        for _ in range(49):  # and never the chunk that ends it
            connection.send(b"100000\r\n" + bytes(MIB) + b"\r\n")
        assert connection.answer().status == 413


def test_a_second_large_upload_waits_its_turn_while_small_ones_pass(tiny_server, wire, dwell_file):
    with wire(tiny_server) as first, wire(tiny_server) as second:
        first.post_head(f"Content-Length: {40 * MIB}", "Expect: 100-continue")
        first.wait_for_continue()
        second.post_head(f"Content-Length: {40 * MIB}")
        refusal = second.answer()
        assert (refusal.status, refusal.headers["Retry-After"]) == (429, "1")
        assert tiny_server.http.post("/v1/classify", content=dwell_file).status_code == 200
    wait_until(lambda: in_flight(tiny_server) == 0)


def test_a_connection_is_still_good_after_a_refusal_in_mid_body(tiny_server, wire, dwell_file):
    with wire(tiny_server) as first, wire(tiny_server) as second:
        first.post_head(f"Content-Length: {30 * MIB}")
        first.send(bytes(29 * MIB))
        wait_until(lambda: in_flight(tiny_server) == 29 * MIB)
        second.post_head(f"Content-Length: {31 * MIB}")
        second.send(bytes(31 * MIB))
        assert second.answer().status == 429
        second.post_head(f"Content-Length: {len(dwell_file)}")
        second.send(dwell_file)
        assert second.answer().status == 200
    wait_until(lambda: in_flight(tiny_server) == 0)


def test_what_a_small_file_unpacks_to_counts_too(tiny_server, wire, coast_dwell, tmp_path):
    variables = dwell_variables(coast_dwell) | {"power": np.ones((200, 200, 256), np.float32)}
    del variables["labels"]
    np.savez_compressed(tmp_path / "packed.npz", **variables)
    packed = (tmp_path / "packed.npz").read_bytes()
    with wire(tiny_server) as other:
        other.post_head(f"Content-Length: {40 * MIB}", "Expect: 100-continue")
        other.wait_for_continue()
        answer = tiny_server.http.post("/v1/classify", content=packed)
    assert answer.status_code == 429
    wait_until(lambda: in_flight(tiny_server) == 0)


def test_a_large_dwell_is_answered_like_a_small_one(tiny_server, coast_dwell):
    variables = dwell_variables(coast_dwell) | {"power": np.tile(coast_dwell.values, (9, 10, 1))}
    del variables["labels"]
    answer = tiny_server.http.post("/v1/classify", content=npz_bytes(variables))
    assert np.shape(answer.json()["labels"]) == (216, 80)


def test_a_stalled_upload_is_ended_and_holds_only_what_it_sent(tiny_server, wire):
    with wire(tiny_server) as connection:
        connection.post_head(f"Content-Length: {30 * MIB}")
        connection.send(bytes(1000))
        assert wait_until(lambda: in_flight(tiny_server)) == 1000
        answer = connection.answer()
    assert (answer.status, answer.headers["Connection"]) == (408, "close")
    assert "after 1000 bytes" in json.loads(answer.content)["error"]


@pytest.mark.parametrize("content", [b"", b"x", b"PK\x03\x04" + bytes(100)])
def test_a_body_that_is_no_dwell_gets_a_message(tiny_server, content):
    answer = tiny_server.http.post("/v1/classify", content=content)
    assert answer.status_code == 422
    assert list(answer.json()) == ["error"]
