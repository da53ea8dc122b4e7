"""One dwell in, its map or its fix out."""

from typing import Any

from fastapi import APIRouter, Request, Response

from coastlock.api.body import read_body
from coastlock.api.context import ChosenRadar, answer_dwell
from coastlock.api.schemas import (
    BINARY,
    DWELL_BODY,
    DWELL_ERRORS,
    NPZ,
    Classification,
    RegisteredClassification,
    saved_as,
)
from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.read import read_dwell
from coastlock.pipeline import Result
from coastlock.results.formats import result_json, result_npz

router = APIRouter(prefix="/v1", tags=["Dwells"])

_RESPONSES: dict[int | str, dict[str, Any]] = {200: {"content": {NPZ: BINARY}}, **DWELL_ERRORS}


@router.post(
    "/classify", response_model=Classification, responses=_RESPONSES, openapi_extra=DWELL_BODY
)
async def classify(request: Request, radar: ChosenRadar) -> Response:
    """Label each cell. `Accept: application/x-npz` adds probabilities and weights by cell."""
    return await _answer(request, radar, register=False)


@router.post(
    "/register",
    response_model=RegisteredClassification,
    responses=_RESPONSES,
    openapi_extra=DWELL_BODY,
)
async def register(request: Request, radar: ChosenRadar) -> Response:
    """Label each cell and match the map to the coastline. A refused fix is still a 200."""
    return await _answer(request, radar, register=True)


async def _answer(request: Request, radar: RadarProfile, *, register: bool) -> Response:
    # Handed over rather than shared, so that a converted dwell's file can be freed.
    bodies = [await read_body(request)]
    render = _as_npz if NPZ in request.headers.get("accept", "").lower() else _as_json
    return await answer_dwell(
        request,
        lambda reserve: read_dwell(bodies.pop(), reserve, radar=radar),
        render,
        register=lambda _: register,
    )


def _as_json(result: Result) -> Response:
    return Response(result_json(result), media_type="application/json")


def _as_npz(result: Result) -> Response:
    return Response(result_npz(result), media_type=NPZ, headers=saved_as("result.npz"))
