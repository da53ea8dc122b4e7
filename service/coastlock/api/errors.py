"""Every failure becomes a status and `{"error": "..."}`."""

import logging
import traceback
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from coastlock.errors import (
    BusyError,
    DeviceError,
    InputError,
    KeyReusedError,
    ModelError,
    NoSuchScanError,
    NotInLogError,
    QueueUnavailableError,
    TooLargeError,
)
from coastlock.models.promotion import RefusedChangeError
from coastlock.models.store import NoSuchVersionError, ReadOnlyStoreError

log = logging.getLogger(__name__)


class Error(BaseModel):
    error: str


_STATUSES: dict[type, int] = {
    NoSuchVersionError: 404,
    RefusedChangeError: 409,
    ReadOnlyStoreError: 409,
    TooLargeError: 413,
    InputError: 422,
    ModelError: 422,
    BusyError: 429,
    DeviceError: 503,
    OSError: 503,
    NoSuchScanError: 404,
    NotInLogError: 404,
    KeyReusedError: 409,
    QueueUnavailableError: 503,
}


def error_response(
    status: int, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    if status == 503:  # other messages may quote the dwell, which stays out of the log
        log.error("unavailable", extra={"error": message})
    # A message may quote input, and input may hold a lone surrogate.
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)


def error_docs(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    return {code: {"model": Error, "description": HTTPStatus(code).phrase} for code in statuses}


def handle_errors(app: FastAPI) -> None:
    for kind in (*_STATUSES, MemoryError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _answer)


async def _answer(_: Request, error: Exception) -> JSONResponse:
    _forget_locals(error)
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        if first["loc"] == ("query",):  # about several parameters at once
            return error_response(422, reason)
        value = "missing" if first["type"] == "missing" else f"{first['input']!r:.80}"
        found = f"`{[part for part in first['loc'] if isinstance(part, str)][-1]}` is {value}"
        return error_response(422, f"{found}: {reason}")
    if isinstance(error, MemoryError):
        error = BusyError("there is no memory for this request now")
    status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
    wait = {"Retry-After": str(getattr(error, "retry_after_s", 1))}
    return error_response(status, str(error), wait if status in (429, 503) else None)


def _forget_locals(error: BaseException | None) -> None:
    """Free a refused dwell now. Its frames are in a cycle, which might wait long for collection."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
