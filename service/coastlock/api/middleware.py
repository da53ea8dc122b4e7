"""Around every request: its id, the guard, its memory claim, metrics and a log line."""

import logging
import re
from http import HTTPMethod
from secrets import token_hex
from time import perf_counter

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coastlock.api.connections import PIECE_BYTES
from coastlock.api.context import Exchange, Service
from coastlock.api.errors import error_response
from coastlock.errors import BusyError
from coastlock.runtime.admission import Claim
from coastlock.system import logs, metrics

log = logging.getLogger(__name__)

_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class RequestMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        service: Service = scope["app"].state.service
        headers = Headers(scope=scope)
        offered_id = headers.get("x-request-id", "")
        request_id = offered_id if _REQUEST_ID.fullmatch(offered_id) else token_hex(8)
        logs.request_id.set(request_id)
        exchange = scope["coastlock.exchange"] = Exchange(Claim(service.engine.memory))
        reply = _Reply(scope, receive, send, exchange, request_id)
        try:
            handler = service.guard.refusal(scope, headers) or self._app
            await handler(scope, reply.receive, reply.send)
        except Exception:
            log.exception("request failed")
            if not reply.status:
                message = f"the service failed; its log has the cause under {request_id}"
                await error_response(500, message)(scope, reply.receive, reply.send)
        finally:
            exchange.claim.release()
            _account(scope, reply.status, perf_counter() - reply.start)


class _Reply:
    """Sends an answer in pieces, so that it stays under its claim until the client has taken it."""

    def __init__(
        self, scope: Scope, receive: Receive, send: Send, exchange: Exchange, request_id: str
    ) -> None:
        self.start, self.status = perf_counter(), 0
        self._scope, self._receive, self._send = scope, receive, send
        self._exchange, self._request_id = exchange, request_id
        self._withholds_body = "expect" in Headers(scope=scope)

    async def receive(self) -> Message:
        self._withholds_body = False
        return await self._receive()

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._head = message  # the body's size may yet change the answer
            return
        body = message.get("body", b"")
        if not self.status:
            try:
                if len(body) > PIECE_BYTES:  # a smaller one goes straight to the kernel
                    is_done = self._scope["method"] != "GET"
                    self._exchange.claim.reserve_for_answer(len(body), forced=is_done)
            except BusyError as error:
                refusal = error_response(429, str(error), {"Retry-After": "1"})
                await refusal(self._scope, self.receive, self.send)
                return
            await self._send_head()
        for at in range(0, len(body) or 1, PIECE_BYTES):
            more = at + PIECE_BYTES < len(body) or message.get("more_body", False)
            await self._send({**message, "body": body[at : at + PIECE_BYTES], "more_body": more})

    async def _send_head(self) -> None:
        self.status = self._head["status"]
        stages = self._exchange.stage_seconds | {"total": perf_counter() - self.start}
        headers = [*self._head.get("headers", ()), *_stamps(self._request_id, stages)]
        if self._withholds_body:  # or the client's next request would be taken for that body
            headers.append((b"connection", b"close"))
        await self._send({**self._head, "headers": headers})


def _stamps(request_id: str, stage_seconds: dict[str, float]) -> list[tuple[bytes, bytes]]:
    timing = ", ".join(f"{name};dur={seconds * 1e3:.2f}" for name, seconds in stage_seconds.items())
    return [
        (b"x-request-id", request_id.encode()),
        (b"server-timing", timing.encode()),
        (b"x-content-type-options", b"nosniff"),
    ]


def _account(scope: Scope, status: int, seconds: float) -> None:
    # Only the route's pattern is used: the path and the method are the client's text.
    route = getattr(scope.get("route"), "path", "none")
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    metrics.REQUESTS.labels(route, method, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    is_routine = status < 400 and method == "GET"  # probes, scrapes and polls
    log.log(
        logging.DEBUG if is_routine else logging.INFO,
        "request",
        extra={"method": method, "route": route, "status": status, "ms": round(seconds * 1e3, 1)},
    )
