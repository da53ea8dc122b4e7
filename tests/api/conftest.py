import socket
from contextlib import contextmanager
from http.client import HTTPResponse

import pytest

from coastlock.dwell.write import dwell_variables, npz_bytes
from tests.servers import Server
from tests.tiny_models import write_tiny_model


@pytest.fixture(scope="session")
def dwell_file(coast_dwell):
    return npz_bytes(dwell_variables(coast_dwell))


@pytest.fixture(scope="session")
def tiny_server(tmp_path_factory):
    """No key, low limits, and one random model. Tests must leave it as they found it."""
    folder = tmp_path_factory.mktemp("tiny_server")
    store = write_tiny_model(folder / "store" / "1").parent
    limits = {"max_body_mib": 48, "max_in_flight_mib": 100, "upload_stall_s": 2}
    with Server(folder, model_store=store, **limits) as server:
        yield server


class Wire:
    """A connection on which a test writes each byte itself."""

    def __init__(self, connection):
        self.send = connection.sendall
        self._connection = connection

    def post_head(self, *headers, path="/v1/classify"):
        lines = [f"POST {path} HTTP/1.1", "Host: localhost", *headers, "", ""]
        self.send("\r\n".join(lines).encode())

    def wait_for_continue(self):
        assert self._connection.recv(25, socket.MSG_WAITALL) == b"HTTP/1.1 100 Continue\r\n\r\n"

    def stream(self):
        return self._connection.makefile("rb")

    def is_closed(self):
        return self._connection.recv(1) == b""

    def answer(self):
        with HTTPResponse(self._connection) as response:
            response.begin()
            response.content = response.read()
        return response


@pytest.fixture
def wire():
    @contextmanager
    def connect(server):
        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
            yield Wire(connection)

    return connect
