"""The console's page, which is open, and its data, which needs the API key."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from coastlock.api.body import read_body
from coastlock.api.context import ChosenRadar, answer_dwell, service_of
from coastlock.api.errors import error_docs
from coastlock.api.schemas import DWELL_BODY, DWELL_ERRORS
from coastlock.console import STATIC
from coastlock.console.cache import KeptDwell
from coastlock.console.history import TrendPoint
from coastlock.console.views import CellView, ConsoleState, DwellView, cell_view, dwell_view
from coastlock.dwell.limits import Reserve
from coastlock.dwell.read import read_dwell
from coastlock.dwell.types import Dwell
from coastlock.pipeline import Result
from coastlock.results.formats import json_bytes
from coastlock.settings import MIB

# Named here, since the system's table of types is wrong for scripts on some machines.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_ASSETS = {file.name: file for file in STATIC.iterdir() if file.suffix in _TYPES}

# The last two make the browser itself refuse to read any text as markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}


def page(*, needs_key: bool) -> Response:
    html = (STATIC / "index.html").read_text(encoding="utf-8")
    if needs_key:
        html = html.replace("<body>", "<body data-needs-key>")
    return HTMLResponse(html, headers=_HEADERS)


def asset(name: str) -> Response:
    if (file := _ASSETS.get(name)) is None:
        raise HTTPException(404, "the console has no such file")
    return FileResponse(file, media_type=_TYPES[file.suffix], headers=_HEADERS)


router = APIRouter(tags=["Console"])

Index = Annotated[int, Path(ge=0)]

_SIMULATION_BYTES = 30 * MIB


@router.get("/", include_in_schema=False)
async def console_page(request: Request) -> Response:
    return page(needs_key=service_of(request).settings.api_key is not None)


@router.get("/static/{name}", include_in_schema=False)
async def console_asset(name: str) -> Response:
    return asset(name)


@router.get("/v1/console")
async def console_state(request: Request) -> ConsoleState:
    """Each site's lock, and the latest live dwells."""
    service = service_of(request)
    return ConsoleState(
        **dict(service.history.snapshot()),
        queue_trouble=service.scans.trouble,
        radars=list(service.engine.radars),
    )


@router.get("/v1/console/trend", responses=error_docs(422))
async def site_trend(
    request: Request, site: Annotated[str, Query(description="A `name` from `/v1/console`.")]
) -> list[TrendPoint]:
    """A site's last 720 fixes, oldest first."""
    return service_of(request).history.trend(site)


@router.get("/v1/console/dwells/{id}", response_model=DwellView, responses=error_docs(404, 422))
def kept_dwell(
    request: Request,
    id: str,
    hold: Annotated[bool, Query(description="Keep its cells while newer dwells arrive.")] = False,
) -> Response:
    """The map of a recent dwell or trial, with the coast around it."""
    console, kept = service_of(request), _kept(request, id)
    if hold:
        console.history.hold(kept)
    return _json(dwell_view(kept, console.backdrops))


@router.get(
    "/v1/console/dwells/{id}/cells/{row}/{beam}",
    response_model=CellView,
    responses=error_docs(404, 422),
)
async def kept_cell(request: Request, id: str, row: Index, beam: Index) -> Response:
    """One cell's spectrum, probabilities and domain weights."""
    kept = _kept(request, id)
    rows, beams = kept.arrays["labels"].shape
    if row >= rows or beam >= beams:
        raise HTTPException(404, f"there is no such cell; the dwell has {rows} × {beams}")
    return _json(cell_view(kept, row, beam))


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
    console = service_of(request)

    def render(result: Result) -> Response:
        console.history.hold(kept := KeptDwell.of(result))
        return _json(dwell_view(kept, console.backdrops))

    return await answer_dwell(
        request, read, render, register=lambda dwell: dwell.geometry is not None, live=False
    )


def _kept(request: Request, summary_id: str) -> KeptDwell:
    if (kept := service_of(request).history.kept(summary_id)) is None:
        raise HTTPException(404, "this dwell's cells are not kept; only the latest dwells' are")
    return kept


def _json(content: object) -> Response:
    headers = {"Cache-Control": "no-store"}  # it shows where the radar looks
    return Response(json_bytes(content), media_type="application/json", headers=headers)
