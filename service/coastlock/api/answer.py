"""From a request's dwell to its response, off the event loop."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

from fastapi import Request, Response
from starlette.background import BackgroundTask

from coastlock.api.context import exchange_of, service_of
from coastlock.dwell.limits import Reserve
from coastlock.dwell.types import Dwell
from coastlock.pipeline import Result
from coastlock.settings import LARGE_BYTES

_LARGE_CELLS = 16_384


async def answer_dwell(
    request: Request,
    read: Callable[[Reserve], Dwell],
    render: Callable[[Result], Response],
    *,
    register: bool | Callable[[Dwell], bool] = False,
    version: str | None = None,
    live: bool = True,
) -> Response:
    """Read, process and render on another thread; once that is sent, tell the observers.

    `read` is given the function through which it claims memory. A trial is not `live`, and
    neither is an answer by a version other than the active one.
    """
    service, exchange = service_of(request), exchange_of(request)
    engine, seconds = service.engine, exchange.stage_seconds

    def begin() -> Dwell | Response:
        start = perf_counter()
        dwell = read(exchange.claim.reserve)
        seconds["read"] = perf_counter() - start
        return dwell if _is_large(dwell) else finish(dwell)

    def finish(dwell: Dwell) -> Response:
        model = engine.models.get(version)
        wants_fix = register(dwell) if callable(register) else register
        result = engine.process(dwell, model, register=wants_fix)
        start = perf_counter()
        response = render(result)
        seconds.update(result.stage_seconds, render=perf_counter() - start)
        if live and version in (None, engine.models.active.version):
            response.background = BackgroundTask(publish, replace(result, stage_seconds=seconds))
        return response

    async def publish(result: Result) -> None:
        engine.feed.publish(result)

    # A small file may unpack to a large dwell, which then changes lanes.
    outcome = await service.lanes.run(begin, large=exchange.claim.is_large)
    if isinstance(outcome, Response):
        return outcome
    return await service.lanes.run(lambda: finish(outcome), large=True)


def _is_large(dwell: Dwell) -> bool:
    ranges, azimuths = dwell.grid
    return ranges * azimuths > _LARGE_CELLS or dwell.values.nbytes > LARGE_BYTES
