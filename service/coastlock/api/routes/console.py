"""The console's page, which is open, and its data, which needs the API key."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from coastlock.api.body import read_body
from coastlock.api.context import ChosenRadar, answer_dwell, exchange_of, service_of
from coastlock.api.errors import error_docs
from coastlock.api.schemas import DWELL_BODY, DWELL_ERRORS
from coastlock.atlas.database import Selection
from coastlock.atlas.radars import LoggedRadar
from coastlock.console import STATIC, history
from coastlock.console.cache import KeptDwell
from coastlock.console.coverage import Coverage, PointView, coverage, point_view
from coastlock.console.history import FixList, TrendPoint
from coastlock.console.recent import Latest
from coastlock.console.sites import SiteState
from coastlock.console.views import CellView, DwellView, cell_view, dwell_view
from coastlock.dwell.limits import Reserve
from coastlock.dwell.read import read_dwell
from coastlock.dwell.types import Dwell
from coastlock.pipeline import Result
from coastlock.registration.fix_fields import Status
from coastlock.results.formats import json_bytes
from coastlock.scans.records import Load
from coastlock.settings import MIB

# Named here, since the system's table of types is wrong for scripts on some machines.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_ASSETS = {
    file.name: (file.read_bytes(), _TYPES[file.suffix])
    for file in STATIC.iterdir()
    if file.suffix in _TYPES
}

# The last two make the browser itself refuse to read any text as markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}


def page(*, needs_key: bool) -> Response:
    html = (STATIC / "index.html").read_text(encoding="utf-8")
    # Otherwise the browser would find the scripts one round of imports at a time.
    scripts = (name for name in _ASSETS if name.endswith(".js"))
    links = "".join(f'<link rel="modulepreload" href="static/{name}">' for name in scripts)
    html = html.replace("</head>", f"{links}</head>")
    if needs_key:
        html = html.replace("<body>", "<body data-needs-key>")
    return HTMLResponse(html, headers=_HEADERS)


def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404, "the console has no such file")
    content, media_type = _ASSETS[name]
    return Response(content, media_type=media_type, headers=_HEADERS)


router = APIRouter(tags=["Console"])

Index = Annotated[int, Path(ge=0)]

_SIMULATION_BYTES = 30 * MIB
_ERRORS = error_docs(404, 422)
_PRIVATE = {"Cache-Control": "no-store"}  # the answers show where the radar looks


@router.get("/", include_in_schema=False)
async def console_page(request: Request) -> Response:
    return page(needs_key=service_of(request).settings.api_key is not None)


@router.get("/static/{name}", include_in_schema=False)
async def console_asset(name: str) -> Response:
    return asset(name)


class ConsoleState(Latest):
    now_s: float = Field(description="The service's clock, in Unix time.")
    stale_fix_s: float
    retention_s: float = Field(description="How long the fix log keeps a fix, at most.")
    sites: list[SiteState] = Field(description="The radars of the fix log.")
    log_trouble: str | None = Field(description="Why the fix log is down, if it is.")
    queue: Load | None
    queue_trouble: str | None = Field(description="Why scans cannot be taken, if they cannot.")
    radars: list[str] = Field(description="The names of the radar profiles, for a trial.")
    model_version: str
    device: str
    key_is_admin: bool = Field(description="If so, the page does not store the key that it sent.")


def _site(
    request: Request, site: Annotated[str, Query(description="A `name` from `/v1/console`.")]
) -> LoggedRadar:
    return service_of(request).sites.called(site)


Site = Annotated[LoggedRadar, Depends(_site)]
SectorName = Annotated[str | None, Query(description="The `name` of one of its sectors.")]
Until = Annotated[float | None, Query(ge=-1e12, le=1e12, description="Unix time, not included.")]


async def _selection(
    site: Site, sector: SectorName = None, status: Status | None = None
) -> Selection:
    return Selection(site.sites, sector=sector, statuses=(status,) if status else ())


Filters = Annotated[Selection, Depends(_selection)]


@router.get("/v1/console")
def console_state(request: Request, response: Response) -> ConsoleState:
    """Each radar's lock, and the latest live dwells."""
    service, now_s = service_of(request), time.time()
    latest, radars, model = (
        service.recent.latest(),
        service.atlas.radars,
        service.engine.models.active,
    )
    response.headers.update(_PRIVATE)
    return ConsoleState(
        **dict(latest) | {"dwells": [note.named(radars) for note in latest.dwells]},
        now_s=now_s,
        stale_fix_s=service.settings.stale_fix_s,
        retention_s=service.settings.fix_log_days * 86400,
        sites=service.sites.states(now_s),
        log_trouble=service.atlas.log.trouble,
        queue=service.scans.load,
        queue_trouble=service.scans.trouble,
        radars=list(service.engine.radars),
        model_version=model.version,
        device=model.network.processor.name,
        key_is_admin=service.guard.is_admin(request.headers),
    )


@router.get("/v1/console/coverage", response_model=Coverage, responses=_ERRORS)
def site_coverage(request: Request, site: Site) -> Response:
    """A radar's sectors as they lie now, with their error radii and heights."""
    service = service_of(request)
    return _json(coverage(service.atlas, site, service.sites.sectors(site), service.backdrops))


@router.get("/v1/console/point", responses=_ERRORS)
def site_point(
    request: Request,
    site: Site,
    lat: Annotated[float, Query(ge=-90, le=90)],
    lon: Annotated[float, Query(ge=-360, le=360)],
    sector: SectorName = None,
) -> PointView:
    """A point's radar coordinates by each mode, now."""
    service = service_of(request)
    return point_view(service.atlas, site, service.sites.sectors(site), lat, lon, sector)


@router.get("/v1/console/fixes", responses=_ERRORS)
def site_fixes(request: Request, filters: Filters, until_s: Until = None) -> FixList:
    """A radar's last 100 fixes, or those before a time."""
    before = filters if until_s is None else replace(filters, until=(until_s, ""))
    return history.page(service_of(request).atlas, before)


@router.get("/v1/console/trend", responses=_ERRORS)
def site_trend(
    request: Request,
    filters: Filters,
    until_s: Until = None,
    span_s: Annotated[float | None, Query(ge=1, le=1e9)] = None,
) -> list[TrendPoint]:
    """A radar's last 720 fixes, or at most so many from a span of time; oldest first."""
    if until_s is None:
        until_s = time.time() if span_s else math.inf
    return history.trend(service_of(request).atlas.log, filters, until_s, span_s)


@router.get("/v1/console/dwells/{id}", response_model=DwellView, responses=_ERRORS)
def kept_dwell(
    request: Request,
    id: str,
    hold: Annotated[bool, Query(description="Keep its cells while newer dwells arrive.")] = False,
) -> Response:
    """The map of a recent dwell or trial, with the coast around it; or any fix of the log."""
    service = service_of(request)
    if kept := service.recent.kept(id):
        if hold:
            service.recent.hold(kept)
    elif logged := list(
        filter(service.atlas.log.is_sound, service.atlas.log.select(Selection(id=id)))
    ):
        kept = KeptDwell.logged(logged[0])
    else:
        raise HTTPException(404, "it is no longer kept; only live fixes are, for a limited time")
    return _view(request, kept)


@router.get(
    "/v1/console/dwells/{id}/cells",
    response_model=dict[str, Any],
    responses=error_docs(404, 422, 429),
)
def kept_cells(request: Request, id: str) -> Response:
    """Every cell at once: the fields of one cell, each of them [range][azimuth]."""
    kept = _with_cells(request, id)
    exchange_of(request).claim.reserve(4 * kept.nbytes)
    return _json(cell_view(kept, ...))


@router.get(
    "/v1/console/dwells/{id}/cells/{row}/{beam}", response_model=CellView, responses=_ERRORS
)
def kept_cell(request: Request, id: str, row: Index, beam: Index) -> Response:
    """One cell's spectrum, probabilities and domain weights."""
    kept = _with_cells(request, id)
    rows, beams = kept.arrays["labels"].shape
    if row >= rows or beam >= beams:
        raise HTTPException(404, f"there is no such cell; the dwell has {rows} × {beams}")
    return _json(cell_view(kept, (row, beam)))


@router.post(
    "/v1/console/trials", response_model=DwellView, responses=DWELL_ERRORS, openapi_extra=DWELL_BODY
)
async def try_dwell(request: Request, radar: ChosenRadar) -> Response:
    """Map a dwell, and register it if it has geometry, leaving no trace in anything live."""
    return await _trial(request, partial(read_dwell, await read_body(request), radar=radar))


@router.post(
    "/v1/console/trials/simulated", response_model=DwellView, responses=error_docs(422, 429, 503)
)
async def try_simulated_dwell(request: Request) -> Response:
    """The same for a simulated dwell, under a new ionosphere each time."""

    def simulate(reserve: Reserve) -> Dwell:
        from coastlock.simulation.scenarios import sample_dwell  # it imports scipy

        reserve(_SIMULATION_BYTES)
        return sample_dwell(np.random.default_rng(), service_of(request).engine.land_mask)

    return await _trial(request, simulate)


async def _trial(request: Request, read: Callable[[Reserve], Dwell]) -> Response:
    def render(result: Result) -> Response:
        service_of(request).recent.hold(kept := KeptDwell.of(result, is_trial=True))
        return _view(request, kept)

    return await answer_dwell(
        request, read, render, register=lambda dwell: dwell.geometry is not None, live=False
    )


def _view(request: Request, kept: KeptDwell) -> Response:
    service = service_of(request)
    named = replace(kept, note=kept.note.named(service.atlas.radars))
    return _json(dwell_view(named, service.backdrops))


def _with_cells(request: Request, summary_id: str) -> KeptDwell:
    if (kept := service_of(request).recent.kept(summary_id)) is None:
        raise HTTPException(404, "this dwell's cells are not kept; only the latest dwells' are")
    return kept


def _json(content: object) -> Response:
    return Response(json_bytes(content), media_type="application/json", headers=_PRIVATE)
