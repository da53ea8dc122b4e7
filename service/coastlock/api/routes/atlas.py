"""The live correction: what the fix log says of any point, at any time."""

import time
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, create_model

from coastlock.api.body import read_body
from coastlock.api.context import exchange_of, in_time, service_of
from coastlock.api.errors import error_docs
from coastlock.api.schemas import BINARY, DWELL_ERRORS, Registration, model_of, saved_as
from coastlock.atlas import questions
from coastlock.atlas.atlas import Atlas, Located
from coastlock.atlas.biases import Biases
from coastlock.atlas.log import MOST_UNWRITTEN
from coastlock.atlas.radars import State
from coastlock.atlas.rows import rows_csv
from coastlock.atlas.soundings import Sounding
from coastlock.errors import BusyError, InputError
from coastlock.results.formats import json_bytes
from coastlock.results.schema import fields_of

router = APIRouter(prefix="/v1", tags=["Live correction"])

CSV, NETCDF = "text/csv", "application/x-netcdf"

_TEXT = {"schema": {"type": "string"}}
_BEHIND = "Redis cannot be read, so the latest queued dwells, and other services', may be missing"
_BYTES_PER_BYTE, _BYTES_PER_ROW, _TABLE_BYTES = 24, 4096, 96 << 20  # held while answering
_LARGE_BODY_BYTES = 1 << 20


class FixRow(Registration):  # type: ignore[misc]
    """One registered dwell. The fix has no per-cell fields."""

    id: str
    dwell_id: str | None
    time: str = Field(description="The dwell's own, else its arrival; in UTC.")
    arrival: str
    radar: str | None
    sector: str = Field(description="Its extent, rounded to 50 km and 1°.")
    carrier_hz: float | None
    model_version: str
    range_km: list[float] | None = Field(None, description="The nearest and the farthest.")
    azimuth_deg: list[float] | None = Field(None, description="The lowest and the highest.")


class WholeFix(FixRow):
    geometry: dict[str, Any] | None = Field(description="The dwell's, with the ends of each axis.")
    solutions: list[dict[str, Any]] = Field(
        description="Each mode's heights and pushes, as stored."
    )


class FixPage(BaseModel):
    fixes: list[FixRow]
    next: str | None = Field(description="Send it as `next` for more rows; null at the end.")
    warnings: list[str]


class SectorState(BaseModel):
    sector: str
    state: State = Field(
        description="`locked`: the latest fix is ok. `holding`: it is not, but a recent one was. "
        "`stale`: the last ok fix is too old. `unlocked`: there has been none."
    )
    age_s: float | None = Field(description="Of `latest_fix`.")
    latest: FixRow | None = Field(description="Its latest dwell.")
    latest_fix: FixRow | None = Field(description="Its latest that was not refused.")


class RadarState(model_of(Biases)):  # type: ignore[misc]
    """One site and boresight. Each error is what the radar states less what is true."""

    id: str = Field(description="Its profile's name, or else opaque.")
    names: list[str] = Field(description="Of the profiles that its dwells were read with.")
    is_simulated: bool = Field(description="Whether its dwells are those of `simulate --post`.")
    site_lat: float | None
    site_lon: float | None
    boresight_deg: float | None
    first_time: str
    last_time: str
    sectors: list[SectorState]


class RadarList(BaseModel):
    radars: list[RadarState]
    warnings: list[str]


class SoundingsTaken(BaseModel):
    accepted: int
    skipped: int = Field(description="Rows of a GIRO export that lack values or confidence.")


_LOCATED: dict[str, Any] = {
    name: (list[float | None] if field.cell_type else field.kind, Field(description=field.meaning))
    for name, field in fields_of(Located).items()
}


def _body(model: type[BaseModel], **more: Any) -> dict[str, Any]:
    content = {"application/json": {"schema": model.model_json_schema()}, **more}
    return {"requestBody": {"required": True, "content": content}}


@router.post(
    "/locate",
    response_model=create_model("Located", __doc__=Located.__doc__, **_LOCATED),
    responses=DWELL_ERRORS | error_docs(404),
    openapi_extra=_body(questions.Locate),
)
async def locate(request: Request) -> Response:
    """Radar coordinates to the ground, or the reverse, from every dwell answered so far."""
    body = await _small_body(request)

    def answer(atlas: Atlas, warnings: list[str]) -> Response:
        located = atlas.locate(_with_radar(questions.checked(questions.Locate, body)))
        return _json({**located, "warnings": located["warnings"] + warnings})

    return await _ask(request, answer, large=len(body) > _LARGE_BODY_BYTES)


@router.get(
    "/table",
    response_class=Response,
    responses={
        200: {"content": {NETCDF: BINARY, CSV: _TEXT}},
        **error_docs(404, 413, 422, 429, 503),
    },
)
async def table(request: Request, question: Annotated[questions.Table, Query()]) -> Response:
    """Each mode's positions over a grid of range and steer angle, as NetCDF or CSV."""
    exchange_of(request).claim.reserve(_TABLE_BYTES)
    as_csv = question.format == "csv" or (not question.format and _wants_csv(request))

    def answer(atlas: Atlas, warnings: list[str]) -> Response:
        found = atlas.table(_with_radar(question))
        found.setting["warnings"].extend(warnings)
        return (
            Response(found.csv(), media_type=CSV)
            if as_csv
            else Response(found.netcdf(), media_type=NETCDF, headers=saved_as("table.nc"))
        )

    return await _ask(request, answer, large=True)


@router.get(
    "/fixes",
    response_model=FixPage,
    responses={200: {"content": {CSV: _TEXT}}, **error_docs(422, 429, 503)},
)
async def list_fixes(request: Request, question: Annotated[questions.Fixes, Query()]) -> Response:
    """A row for each registered dwell. With CSV, the cursor is in the header `X-Next`."""
    exchange_of(request).claim.reserve(_BYTES_PER_ROW * question.limit)

    def answer(atlas: Atlas, warnings: list[str]) -> Response:
        page = atlas.fixes(question)
        if _wants_csv(request):
            headers = {"X-Next": page["next"]} if page["next"] else None
            return Response(rows_csv(page["fixes"]), headers=headers, media_type=CSV)
        return _json({**page, "warnings": page["warnings"] + warnings})

    return await _ask(request, answer)


@router.get("/fixes/{id}", response_model=WholeFix, responses=error_docs(404, 422, 429, 503))
async def get_fix(request: Request, id: str) -> Response:
    """One row, with all else that the log keeps of its dwell."""
    return await _ask(request, lambda atlas, _: _json(atlas.fix(id)))


@router.get("/radars", response_model=RadarList, responses=error_docs(422, 429, 503))
async def list_radars(
    request: Request, question: Annotated[questions.Question, Query()]
) -> Response:
    """The 32 most recently heard radars, with their sectors' states and their steady errors."""

    def answer(atlas: Atlas, warnings: list[str]) -> Response:
        return _json(
            {"radars": atlas.describe(question.radar), "warnings": atlas.warnings + warnings}
        )

    return await _ask(request, answer)


@router.post(
    "/soundings", responses=DWELL_ERRORS, openapi_extra=_body(Sounding, **{"text/plain": _TEXT})
)
async def add_soundings(request: Request) -> SoundingsTaken:
    """An ionosonde's reading, a list of them, or a GIRO text export. All radars near it gain."""
    service, body, arrival_s = service_of(request), await _small_body(request), time.time()

    def take() -> SoundingsTaken:
        soundings, skipped = questions.read_soundings(body)
        if service.atlas.log.added - service.atlas.log.written + len(soundings) > MOST_UNWRITTEN:
            raise BusyError("the fix log is behind with its writing; try again")
        for sounding in soundings:
            service.record(sounding.entry(arrival_s))
        return SoundingsTaken(accepted=len(soundings), skipped=skipped)

    taking = service.engine.run(take, large=len(body) > _LARGE_BODY_BYTES)
    taken: SoundingsTaken = await in_time(taking, service.settings.dwell_deadline_s)
    return taken


async def _ask(
    request: Request, answer: Callable[[Atlas, list[str]], Response], *, large: bool = False
) -> Response:
    service = service_of(request)
    warnings = [] if await service.scans.catch_up() else [_BEHIND]
    pending = service.engine.run(lambda: answer(service.atlas, warnings), large=large)
    response: Response = await in_time(pending, service.settings.dwell_deadline_s)
    return response


async def _small_body(request: Request) -> bytes:
    questions.check_size(int(request.headers.get("content-length", 0)))
    body = await read_body(request)
    questions.check_size(len(body))
    exchange_of(request).claim.reserve(_BYTES_PER_BYTE * len(body))
    return bytes(body)


def _with_radar(question: questions.AnySetting) -> questions.AnySetting:
    if question.radar is None and question.site is None:
        raise InputError(
            "no radar is given; expected `radar`, or `site_lat`, `site_lon` and `boresight_deg`"
        )
    return question


def _wants_csv(request: Request) -> bool:
    return CSV in request.headers.get("accept", "").lower()


def _json(content: object) -> Response:
    return Response(json_bytes(content), media_type="application/json")
