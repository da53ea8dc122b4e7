"""What supervisors and Prometheus ask. None of it needs a key."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from pydantic import BaseModel

from coastlock.api.context import service_of
from coastlock.api.errors import error_docs

router = APIRouter(tags=["Probes"])


class Live(BaseModel):
    live: Literal[True] = True


class Ready(BaseModel):
    ready: Literal[True] = True


@router.get("/v2/health/live", responses=error_docs(503))
async def live(request: Request) -> Live:
    """503 when a dwell is stuck or the device has failed: restart the process."""
    _check_health(request)
    return Live()


@router.get("/v2/health/ready", responses=error_docs(503))
async def ready(request: Request) -> Ready:
    """503 too until the code is compiled and the model is warm, but not while Redis is down."""
    _check_health(request)
    return Ready()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics() -> PlainTextResponse:
    """Prometheus's text format."""
    return PlainTextResponse(generate_latest(), media_type="text/plain; version=0.0.4")


def _check_health(request: Request) -> None:
    if problem := service_of(request).engine.health.problem():
        raise HTTPException(503, problem)
