"""Dwells that are stored first and answered later."""

from datetime import datetime
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import BaseModel, Field

from coastlock.api.body import read_body
from coastlock.api.context import ChosenRadar, exchange_of, in_time, service_of
from coastlock.api.errors import Error, error_docs
from coastlock.api.schemas import BINARY, DWELL_ERRORS, Answer, Registration
from coastlock.atlas.combine import combine
from coastlock.results.schema import ScanStatus
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Load, Scan
from coastlock.scans.uploads import read_uploads

router = APIRouter(prefix="/v1/scans", tags=["Scans"])

_LONGEST_WAIT_S = 60
_SCAN_BODY = {
    "requestBody": {
        "required": True,
        "description": "One dwell file, or several as the parts of a form, under any field names. "
        "A file may hold several dwells along `time`.",
        "content": {
            "application/octet-stream": BINARY,
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "properties": {"files": {"type": "array", "items": BINARY["schema"]}},
                }
            },
        },
    }
}


class Accepted(BaseModel):
    id: str


class CombinedFix(Registration):  # type: ignore[misc]
    """The fixes of one sector as one. It has no per-cell fields."""

    dwells: list[int] = Field(description="The dwells that it is made of, counted from 0.")
    left_out: list[int] = Field(description="Those whose fixes disagree with it.")


class ScanHead(Accepted):
    status: ScanStatus = Field(description="`failed` only if every dwell failed.")
    model_version: str
    submitted_at: datetime
    finished_at: datetime | None
    expires_at: datetime | None
    files: list[str | None] = Field(description="The name of each dwell's file, in order.")
    waiting: list[str | None] = Field(description="For each dwell, why it cannot run at present.")


class ScanResult(ScanHead):
    results: list[Answer | Error | None] = Field(
        description="For each dwell in upload order: its direct answer, its error, or null so far."
    )
    combined: list[CombinedFix] = Field(description="Empty until the scan has ended.")


class ScanSummary(ScanHead):
    summaries: list[dict[str, Any] | None] = Field(
        description="The results without their per-cell arrays. Equal `sector`s share their cells."
    )


class RecentScans(BaseModel):
    scans: list[ScanSummary]
    queue: Load


@router.post(
    "", status_code=202, responses=DWELL_ERRORS | error_docs(409), openapi_extra=_SCAN_BODY
)
async def submit_scan(
    request: Request,
    response: Response,
    radar: ChosenRadar,
    idempotency_key: Annotated[
        str | None, Header(description="Sent again with the same files, it gives the same id.")
    ] = None,
) -> Accepted:
    """Queue dwells; 202 means that they are on disk. Those with geometry are also registered."""
    service, claim = service_of(request), exchange_of(request).claim
    await service.scans.require_redis()
    body = await read_body(request)
    content_type = request.headers.get("content-type", "")
    reading = service.engine.run(
        lambda: read_uploads(body, content_type, service.settings, claim, radar),
        large=claim.is_large,
    )
    uploads = await in_time(reading, service.settings.dwell_deadline_s)
    scan_id = await service.scans.submit(uploads, idempotency_key, radar)
    response.headers["Location"] = f"{router.prefix}/{scan_id}"
    return Accepted(id=scan_id)


@router.get("", response_model=RecentScans, responses=error_docs(422, 429, 503))
async def list_scans(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    troubled: Annotated[
        bool, Query(description="Only those with a failed or waiting dwell.")
    ] = False,
) -> Response:
    """The recent scans, newest first, and the queue's load."""

    def render(queue: ScanQueue) -> Response:
        load = queue.load()  # first, since it also forgets the scans that have expired
        reserve = exchange_of(request).claim.reserve_for_answer
        recent = queue.recent(limit, reserve, troubled=troubled)
        scans = [_head(scan) | {"summaries": scan.summaries} for scan in recent]
        return _json({"scans": scans, "queue": load})

    return await service_of(request).scans.call(render)


@router.get("/{id}", response_model=ScanResult, responses=error_docs(404, 422, 429, 503))
async def get_scan(
    request: Request,
    id: str,
    wait: Annotated[
        float,
        Query(ge=0, allow_inf_nan=False, description="Seconds to wait for its end; 60 at most."),
    ] = 0,
) -> Response:
    """A scan's status, and the results so far."""
    scans = service_of(request).scans
    scan = await scans.wait_for_end(id, min(wait, _LONGEST_WAIT_S), request.is_disconnected)
    await scans.catch_up(insist=True)  # so that the log has these results if Redis then fails
    # It is held as it arrives from Redis, once parsed, and as the response.
    exchange_of(request).claim.reserve_for_answer(3 * scan.result_bytes)

    def render(queue: ScanQueue) -> Response:
        results = [answer and orjson.Fragment(answer) for answer in queue.answers(scan)]
        combined = combine(scan.summaries, scan.submitted_at) if scan.has_ended else []
        return _json({"id": scan.id, "results": results} | _head(scan) | {"combined": combined})

    return await scans.call(render)


@router.delete("/{id}", responses=error_docs(404, 422, 503))
async def cancel_scan(request: Request, id: str) -> ScanHead:
    """End the dwells that have no result yet, each with an error. Finished ones are kept."""
    scans = service_of(request).scans
    await scans.call(lambda queue: queue.cancel(id))
    return ScanHead(**_head(await scans.scan(id)))


def _head(scan: Scan) -> dict[str, Any]:
    return {name: getattr(scan, name) for name in ScanHead.model_fields}


def _json(content: object) -> Response:
    return Response(orjson.dumps(content), media_type="application/json")
