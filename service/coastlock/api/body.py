"""Reading a request's body within the limits of size, memory and time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from time import perf_counter
from typing import TypeVar

import numpy as np
from fastapi import HTTPException, Request

from coastlock.api.budget import LARGE_BYTES
from coastlock.api.context import exchange_of, service_of
from coastlock.errors import TooLargeError
from coastlock.settings import MIB

T = TypeVar("T")

_ALIGNMENT = 64
_SLOWEST_BYTES_PER_S = 16 * 1024


async def read_body(request: Request, *, align_at: int = 0) -> memoryview:
    """The whole body in one writable buffer, whose byte `align_at` is 64-byte aligned."""
    upload = _Upload(request)
    if upload.declared is None:
        grown = bytearray()
        async for chunk in upload.chunks():
            grown += chunk
        return memoryview(grown)
    spare = np.empty(upload.declared + _ALIGNMENT, np.uint8)
    start = -(spare.ctypes.data + align_at) % _ALIGNMENT
    body = spare.data[start : start + upload.declared]
    async for chunk in upload.chunks():
        body[upload.received - len(chunk) : upload.received] = chunk
    return body


def stream_body(request: Request) -> AsyncIterator[bytes]:
    """The body piece by piece, under the same limits."""
    return _Upload(request).chunks()


class _Upload:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._settings = service_of(request).settings
        self._exchange = exchange_of(request)
        self._start = perf_counter()
        self._claimed = 0
        self.received = 0
        length = request.headers.get("content-length")
        self.declared = None if length is None else int(length)
        # A large body is turned away before it is sent. A small one is charged as it arrives, so
        # that uploads which stall hold nothing.
        if self.declared is not None and self.declared > min(LARGE_BYTES, self._limit):
            self._claim(self.declared)

    async def chunks(self) -> AsyncIterator[bytes]:
        more = True
        while more:
            message = await self._in_time(self._request.receive())
            if message["type"] == "http.disconnect":
                raise HTTPException(400, "the connection closed before the body ended")
            more = message["more_body"]
            self._count(len(message["body"]))
            yield message["body"]

    @property
    def _limit(self) -> int:
        return self._settings.max_body_mib * MIB

    def _count(self, new_bytes: int) -> None:
        self.received += new_bytes
        self._claim(self.received)
        self._exchange.stage_seconds["receive"] = perf_counter() - self._start

    def _claim(self, total_bytes: int) -> None:
        if total_bytes > self._limit:
            raise TooLargeError(
                f"the body has {self.declared or f'over {self._limit}'} bytes; "
                f"the limit is {self._settings.max_body_mib} MiB"
            )
        if total_bytes > self._claimed:
            self._exchange.claim.reserve(total_bytes - self._claimed)
            self._claimed = total_bytes

    async def _in_time(self, arrival: Awaitable[T]) -> T:
        stall_s = self._settings.upload_stall_s
        behind_s = perf_counter() - self._start - self.received / _SLOWEST_BYTES_PER_S
        try:
            async with asyncio.timeout(stall_s - max(behind_s, 0)):
                return await arrival
        except TimeoutError:
            raise HTTPException(
                408,
                f"the upload stalled after {self.received} bytes; expected at least "
                f"{_SLOWEST_BYTES_PER_S // 1024} KiB/s and no pause of {stall_s:g} s",
                {"Connection": "close"},
            ) from None
