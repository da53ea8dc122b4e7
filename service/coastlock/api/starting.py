"""What answers while a process starts, which takes up to a minute when it has to compile."""

import asyncio

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from coastlock.api.guard import Guard

_POLL_S = 0.05


class Starting:
    """Until it is opened, the process is live and not ready, and other requests wait."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._app: ASGIApp | None = None

    def open(self, app: ASGIApp) -> None:
        self._app = app

    def give_up(self) -> None:
        """Turn away those that wait for a start which has failed."""
        self._app = self._app or _unavailable("the service did not start")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        while (app := self._app or self._at_once(scope)) is None:
            await asyncio.sleep(_POLL_S)
        await app(scope, receive, send)

    def _at_once(self, scope: Scope) -> ASGIApp | None:
        if refusal := self._guard.refusal(scope, Headers(scope=scope)):
            return refusal
        if scope["path"] == "/v2/health/live":
            return JSONResponse({"live": True})
        if scope["path"].endswith("/ready"):
            return _unavailable("the service is starting; its first start compiles for a while")
        return None


def _unavailable(message: str) -> JSONResponse:
    return JSONResponse({"error": message}, 503, {"Retry-After": "1"})
