"""Limits on HTTP connections that uvicorn does not have.

Each connection passes its bytes on to uvicorn's own protocol, and meets that only through
asyncio's interfaces, so any release of uvicorn will do.
"""

import asyncio
import socket
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, cast

import httptools
import orjson
from starlette.types import ASGIApp, Receive, Scope, Send

from coastlock.api.errors import error_response
from coastlock.api.guard import is_open

IDLE_S = 75
PIECE_BYTES = 256 * 1024  # of an answer; a reader that takes less in its time has stalled
_MAX_HEAD_BYTES = 64 * 1024
_MAX_CONNECTIONS = 4096
_OTHER_DESCRIPTORS = 256  # for Redis, the HDF5 helpers and files
_READ_BYTES, _LONGEST_READ_BYTES = 64 * 1024, 2 * 1024 * 1024
_DECLARED = b"x-declared-length"  # `Content-Length`, on its way through uvicorn

_Headers = list[tuple[bytes, bytes]]


class Connections:
    """Wraps an application, to learn when each connection has a request in progress.

    At the limit, a new connection takes the place of the one that has been idle for longest.
    """

    def __init__(self, app: ASGIApp, descriptors: int, stall_s: float) -> None:
        self._app, self.stall_s = app, stall_s
        self.limit = min(_MAX_CONNECTIONS, descriptors - min(descriptors // 2, _OTHER_DESCRIPTORS))
        self.open: dict[object, Connection] = {}  # by the addresses of both ends
        self.idle: dict[Connection, asyncio.TimerHandle] = {}  # oldest first
        self.scratch = memoryview(bytearray(_READ_BYTES))  # each read is used before the next

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (connection := self.open.get((scope["client"], scope["server"]))) is None:
            return  # it has closed already
        app, scope["coastlock.connection"] = self._app, connection
        if length := dict(scope["headers"]).get(_DECLARED):
            scope["headers"] = _framed(scope["headers"], b"content-length", length)
        # Some are always left idle, so that a probe finds a place.
        if len(self.open) - len(self.idle) > 0.9 * self.limit and not is_open(scope["path"]):
            message = f"the service is busy: it has nearly its {self.limit} connections; try again"
            app = error_response(429, message, {"Retry-After": "1", "Connection": "close"})
        try:
            await app(scope, receive, send)
        finally:
            connection.take_next_request()


class Connection(asyncio.BufferedProtocol):
    """Stands between a socket and uvicorn. The `on_` methods are httptools's callbacks.

    uvicorn is given one request at a time, since it would take in any number that are sent ahead.
    It is given every body as chunks, so that it need not see the bytes that `diverted` takes.
    """

    def __init__(self, stock: Callable[..., Any], peers: Connections, **arguments: Any) -> None:
        self._http: asyncio.Protocol | None = stock(**arguments)  # None once it is done
        self._peers = peers
        self._is_busy = False  # with a request
        self._sent_ahead: deque[list[bytes]] = deque()  # the pieces of each request that waits
        self._stall_timer: asyncio.TimerHandle | None = None
        self._diversion: tuple[memoryview, Callable[[int], bool]] | None = None
        self._expect_head()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._socket = transport.get_extra_info("socket")
        ends = (transport.get_extra_info(end) or () for end in ("peername", "sockname"))
        self._ends = tuple(address[:2] for address in ends)
        self._peers.open[self._ends] = self
        self._set_busy(False)
        if len(self._peers.open) > self._peers.limit:
            next(iter(self._peers.idle)).abort()
        self.transport.set_write_buffer_limits(0)  # so that anything unsent starts the stall timer
        assert self._http is not None
        self._http.connection_made(cast(asyncio.Transport, _Transport(self)))

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        if self._stall_timer:
            self._stall_timer.cancel()
        del self._parser  # which refers to this, and would keep it until a garbage collection
        if http := self._detach():
            http.connection_lost(exc)

    def take_next_request(self) -> None:
        """The one in progress has been answered."""
        if not (self._sent_ahead and self._http) or self.transport.is_closing():
            self._set_busy(False)
            return
        pieces = self._sent_ahead.popleft()
        if not self._sent_ahead:
            self.transport.resume_reading()
        self._http.data_received(b"".join(pieces))

    def abort(self) -> None:
        self._forget()
        self.transport.abort()

    def close(self) -> None:
        """To close with a body unread resets the connection, and the client never sees why it
        was refused. So only our half is closed, until the body has ended."""
        if not self._in_body or self.transport.is_closing():
            self.transport.close()  # uvicorn hears of it, and may stop, once all has been sent
        elif http := self._detach():
            asyncio.get_running_loop().call_soon(http.connection_lost, None)
            self._set_busy(False)
            self.transport.write_eof()
            self.transport.resume_reading()

    def pause_writing(self) -> None:
        self._watch_reader()
        if self._http:
            self._http.pause_writing()

    def resume_writing(self) -> None:
        if self._stall_timer:
            self._stall_timer.cancel()
        if self._http:
            self._http.resume_writing()

    @contextmanager
    def diverted(self, body: memoryview, on_arrival: Callable[[int], bool]) -> Iterator[None]:
        """What is still to come of the request's body goes from the socket straight to its place.

        `on_arrival` is told how many bytes each read brought, and says whether to go on.
        """
        if self._missing_bytes and not self._sent_ahead:
            self._diversion = body, on_arrival
        try:
            yield
        finally:
            self._diversion = None

    def get_buffer(self, sizehint: int) -> memoryview:
        if self._diversion is None:
            return self._peers.scratch
        return self._diversion[0][-self._missing_bytes :][:_LONGEST_READ_BYTES]

    def buffer_updated(self, nbytes: int) -> None:
        if sys.platform == "linux":
            # A sender may hold back the end of a body until the rest is acknowledged, which Linux
            # would otherwise put off for 40 ms.
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        if self._diversion is None:
            self._parse(bytes(self._peers.scratch[:nbytes]))
            return
        self._missing_bytes -= nbytes
        if not (self._diversion[1](nbytes) and self._missing_bytes):
            self._diversion = None
        if not self._missing_bytes:
            self.on_message_complete()
            self._expect_head()

    def _parse(self, data: bytes) -> None:
        if self._missing_bytes:  # the parser may not have seen all of this body
            body, data = data[: self._missing_bytes], data[self._missing_bytes :]
            self.on_body(body)
            if self._missing_bytes:
                return
            self.on_message_complete()
            self._expect_head()
        self._head_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserError:
            self._refuse(400, "the request is not valid HTTP/1.1")
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(data[upgrade.args[0] :])
        else:
            if self._head_bytes > _MAX_HEAD_BYTES:
                self._refuse(431, f"the request's head is over {_MAX_HEAD_BYTES // 1024} KiB")

    def on_message_begin(self) -> None:
        self._url, self._headers = b"", _Headers()

    def on_url(self, url: bytes) -> None:
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() != _DECLARED:
            self._headers.append((name.lower(), value))

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        if not self._parser.should_upgrade():
            # uvicorn would refuse these two in plain text.
            headers, path = dict(self._headers), httptools.parse_url(self._url).path
            coding = headers.get(b"transfer-encoding", b"chunked").rpartition(b",")[2]
            if not path.isascii() or coding.strip().lower() != b"chunked":
                raise ValueError
            self._missing_bytes = int(headers.get(b"content-length", 0))
            if self._missing_bytes:
                self._headers = _framed(self._headers, _DECLARED, b"%d" % self._missing_bytes)
                self._headers.append((b"transfer-encoding", b"chunked"))
            self._in_body, self._is_chunked = True, b"transfer-encoding" in dict(self._headers)
            if self._is_busy:
                self._sent_ahead.append([])
            self._set_busy(True)
            self._pass_on(self._head())

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._missing_bytes = max(0, self._missing_bytes - len(body))
        self._pass_on(b"%x\r\n%s\r\n" % (len(body), body))

    def on_message_complete(self) -> None:
        if self._in_body and self._is_chunked:
            self._pass_on(b"0\r\n\r\n")
        self._in_body = False
        if self._http is None:
            self.transport.close()

    def _forget(self) -> None:
        if self._peers.open.get(self._ends) is self:
            del self._peers.open[self._ends]
        self._set_busy(False)

    def _set_busy(self, is_busy: bool) -> None:
        """With no request in progress, a connection is closed in time, whatever trickles in."""
        self._is_busy = is_busy
        if timer := self._peers.idle.pop(self, None):
            timer.cancel()
        if not is_busy and self._peers.open.get(self._ends) is self:
            self._peers.idle[self] = asyncio.get_running_loop().call_later(IDLE_S, self.abort)

    def _watch_reader(self, untaken_before: int = sys.maxsize) -> None:
        if (untaken := _untaken_bytes(self.transport)) > untaken_before - PIECE_BYTES:
            self.abort()
            return
        later = asyncio.get_running_loop().call_later
        self._stall_timer = later(self._peers.stall_s, self._watch_reader, untaken)

    def _expect_head(self) -> None:
        self._parser = httptools.HttpRequestParser(self)
        self._parser.set_dangerous_leniencies(lenient_data_after_close=True)  # it is dropped
        self._head_bytes = self._missing_bytes = 0
        self._in_body = self._is_chunked = False

    def _head(self) -> bytes:
        version = self._parser.get_http_version().encode()
        first = b"%s %s HTTP/%s" % (self._parser.get_method(), self._url, version)
        lines = (name + b": " + value for name, value in self._headers if name != b"upgrade")
        return b"\r\n".join([first, *lines, b"", b""])

    def _pass_on(self, data: bytes) -> None:
        if self._http and self._sent_ahead:
            self._sent_ahead[-1].append(data)
            self.transport.pause_reading()
        elif self._http:
            self._http.data_received(data)

    def _detach(self) -> asyncio.Protocol | None:
        http, self._http = self._http, None
        return http

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client and `curl --http2` offer HTTP/2, and the parser then drops their body."""
        if self._parser.get_method() == b"CONNECT":
            self._refuse(400, "the service is not a proxy")
            return
        head = self._head()
        self._expect_head()
        self._parse(head + rest)

    def _refuse(self, status: int, message: str) -> None:
        if self._http:
            body = orjson.dumps({"error": message})
            head = (
                f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
                f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
            )
            self.transport.write(head.encode() + body)
        self.transport.close()


def _framed(headers: _Headers, name: bytes, value: bytes) -> _Headers:
    """With this one in place of those that say where the body ends."""
    framing = b"content-length", b"transfer-encoding", _DECLARED
    return [*(each for each in headers if each[0] not in framing), (name, value)]


def _untaken_bytes(transport: asyncio.Transport) -> int:
    """Linux may hold megabytes of an answer, and asks for more only once a third has gone."""
    in_kernel = 0
    if sys.platform == "linux":
        import fcntl
        import termios

        count = fcntl.ioctl(transport.get_extra_info("socket"), termios.TIOCOUTQ, bytes(4))
        in_kernel = int.from_bytes(count, sys.byteorder)
    return transport.get_write_buffer_size() + in_kernel


class _Transport:
    """The socket as uvicorn sees it: the same but for how it closes."""

    def __init__(self, connection: Connection) -> None:
        self._transport, self.close = connection.transport, connection.close

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
