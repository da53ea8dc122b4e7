"""Around every request: its id, the guard, its memory claim, metrics and a log line."""

import logging
import re
from http import HTTPMethod
from secrets import token_hex
from time import perf_counter

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coastlock.api.context import Exchange, Service
from coastlock.api.errors import error_response
from coastlock.runtime.admission import Claim
from coastlock.system import logs, metrics

log = logging.getLogger(__name__)

_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class RequestMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = perf_counter()
        service: Service = scope["app"].state.service
        headers = Headers(scope=scope)
        offered_id = headers.get("x-request-id", "")
        request_id = offered_id if _REQUEST_ID.fullmatch(offered_id) else token_hex(8)
        logs.request_id.set(request_id)
        exchange = scope["coastlock.exchange"] = Exchange(Claim(service.engine.memory))
        status = 0

        async def send_stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                stages = exchange.stage_seconds | {"total": perf_counter() - start}
                message["headers"] = [*message.get("headers", ()), *_stamps(request_id, stages)]
            await send(message)

        try:
            handler = service.guard.refusal(scope, headers) or self._app
            await handler(scope, receive, send_stamped)
        except Exception:
            log.exception("request failed")
            if not status:
                message = f"the service failed; its log has the cause under {request_id}"
                await error_response(500, message)(scope, receive, send_stamped)
        finally:
            exchange.claim.release()
            _account(scope, status, perf_counter() - start)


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
