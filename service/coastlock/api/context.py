"""What a route can reach from its request, and how it has the engine work for it."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, cast

from fastapi import Depends, HTTPException, Query, Request, Response
from starlette.background import BackgroundTask

from coastlock.api.guard import Guard
from coastlock.atlas.atlas import Atlas
from coastlock.atlas.entry import LogEntry
from coastlock.console.backdrop import Backdrops
from coastlock.console.recent import RecentDwells
from coastlock.console.sites import Sites
from coastlock.dwell.limits import Reserve
from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.types import Dwell
from coastlock.pipeline import Result
from coastlock.runtime.admission import Claim
from coastlock.runtime.engine import DwellTask, Engine, Rendered
from coastlock.scans.service import ScanService
from coastlock.settings import Settings
from coastlock.system import metrics


@dataclass(frozen=True)
class Service:
    """The parts that last as long as the process."""

    settings: Settings
    engine: Engine
    guard: Guard
    scans: ScanService
    recent: RecentDwells
    backdrops: Backdrops
    atlas: Atlas
    sites: Sites

    def record(self, entry: LogEntry) -> None:
        """Add to the fix log, and to those of the other services. It waits for neither."""
        if not self.atlas.log.add(entry):
            metrics.FIX_LOG_LOST.labels("unwritten").inc()
        self.scans.share(entry)


@dataclass
class Exchange:
    """The parts that last as long as one request."""

    claim: Claim
    stage_seconds: dict[str, float] = field(default_factory=dict)  # sent as Server-Timing


def service_of(request: Request) -> Service:
    return cast(Service, request.app.state.service)


def exchange_of(request: Request) -> Exchange:
    return cast(Exchange, request.scope["coastlock.exchange"])


async def _chosen_radar(
    request: Request,
    radar: Annotated[
        str | None, Query(description="The name of the radar profile to read the dwell with.")
    ] = None,
) -> RadarProfile:
    return service_of(request).engine.radars.named(radar)


ChosenRadar = Annotated[RadarProfile, Depends(_chosen_radar)]


async def in_time(pending: Future[Any], deadline_s: float) -> Any:
    """What the engine's threads give, or 503. Work that has not begun by then never does."""
    outcome: Any = pending
    try:
        async with asyncio.timeout(deadline_s):
            while isinstance(outcome, Future):
                outcome = await asyncio.wrap_future(outcome)
    except TimeoutError:
        raise HTTPException(503, f"the dwell was not done within {deadline_s:g} s") from None
    return outcome


async def answer_dwell(
    request: Request,
    read: Callable[[Reserve], Dwell],
    render: Callable[[Result], Response],
    *,
    register: Callable[[Dwell], bool] = lambda _: False,
    version: str | None = None,
    live: bool = True,
) -> Response:
    """A trial is not `live`, and neither is an answer by a version other than the active one."""
    engine, exchange = service_of(request).engine, exchange_of(request)
    arrival_s = time.time()
    task = DwellTask(
        read,
        lambda result: (render(result), LogEntry.of(result, arrival_s) if live else None),
        lambda: engine.models.get(version),
        lambda dwell: engine.land_mask if register(dwell) else None,
        exchange.claim,
        exchange.stage_seconds,
    )
    rendered: Rendered[tuple[Response, LogEntry | None]] = await in_time(
        engine.answer(task), engine.health.deadline_s
    )
    response, entry = rendered.content

    async def publish(result: Result) -> None:
        engine.feed.publish(replace(result, log_entry=entry.encoded() if entry else b""))

    if live and version in (None, engine.models.active.version):
        response.background = BackgroundTask(publish, rendered.result)
        if entry:  # before the answer goes, since whoever has it may ask `locate` at once
            service_of(request).record(entry)
    return response
