"""uvicorn's HTTP/1.1, with limits on a request's head and a way to read a body without copies."""

import asyncio
from typing import Any

import httptools
import orjson
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

DIVERT = "coastlock.divert"  # the key of `Protocol.divert` in a request's scope

_MAX_HEAD_BYTES = 64 * 1024
_DISCARD = memoryview(bytearray(256 * 1024))


class Protocol(HttpToolsProtocol):
    _head_bytes = 0  # received since the parser last gave anything to a request
    _closes_after_body = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_if_idle_lasts()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserError:
            self._refuse(400, "the request is not valid HTTP/1.1")
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(data[upgrade.args[0] :])
        else:
            if self._head_bytes > _MAX_HEAD_BYTES:
                self._refuse(431, f"the request's head is over {_MAX_HEAD_BYTES // 1024} KiB")
            self._close_if_idle_lasts()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        scope: Any = self.scope
        scope[DIVERT] = self.divert
        super().on_headers_complete()
        if not self.parser.should_upgrade():
            # To close with a body unread resets the connection, and the client never sees why it
            # was refused. So `Connection: close` takes effect only once the body has ended.
            self._closes_after_body, self.cycle.keep_alive = not self.cycle.keep_alive, True

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            self.end_body()

    def end_body(self) -> None:
        self.cycle.more_body = False
        self.cycle.message_event.set()
        if self._closes_after_body:
            self.cycle.keep_alive = False
            if self.cycle.response_complete:
                self.transport.close()

    def divert(self, rest: memoryview) -> "Diversion":
        """Have the kernel write the rest of a body of known length straight into `rest`.

        By the ordinary route each byte is copied five times. Call this straight after a `receive`;
        later ones bring no bytes, but still wake at each arrival and at the end.
        """
        self.parser = httptools.HttpRequestParser(self)  # the old one would wait for the body
        diversion = Diversion(self, rest)
        self.transport.set_protocol(diversion)
        return diversion

    def _should_upgrade(self) -> bool:
        return True  # makes uvicorn pass over such a request, which is then parsed again

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client and `curl --http2` offer HTTP/2, and the parser then drops their body."""
        kept = [name + b": " + value for name, value in self.headers if name != b"upgrade"]
        if len(kept) == len(self.headers):
            self._refuse(400, "the service is not a proxy")
            return
        first = b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)
        self.parser = httptools.HttpRequestParser(self)
        self.data_received(b"\r\n".join([first, *kept, b"", rest]))

    def _close_if_idle_lasts(self) -> None:
        """uvicorn times only the wait after an answer, not a head or a refused body that stalls."""
        if self.timeout_keep_alive_task is None and (
            self.cycle is None or self.cycle.response_complete
        ):
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def _refuse(self, status: int, message: str) -> None:
        body = orjson.dumps({"error": message})
        head = b"content-type: application/json\r\ncontent-length: %d\r\n" % len(body)
        self.transport.write(STATUS_LINE[status] + head + b"connection: close\r\n\r\n" + body)
        self.transport.close()


class Diversion(asyncio.BufferedProtocol):
    """Stands in for the connection's protocol until the body has arrived."""

    def __init__(self, http: Protocol, target: memoryview) -> None:
        self.missing = len(target)
        self._http = http
        self._target: memoryview | None = target

    def let_go(self) -> None:
        """Drop whatever is still to come, so that the client can finish and read its refusal."""
        self._target = None

    def get_buffer(self, sizehint: int) -> memoryview:
        return (_DISCARD if self._target is None else self._target)[-self.missing :]

    def buffer_updated(self, nbytes: int) -> None:
        self.missing -= nbytes
        self._http.cycle.message_event.set()
        if not self.missing:
            self._http.transport.set_protocol(self._http)
            self._http.end_body()

    def connection_lost(self, exc: Exception | None) -> None:
        self._http.connection_lost(exc)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()
