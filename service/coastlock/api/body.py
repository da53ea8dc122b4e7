"""Reading a request's body within the limits of size, memory and time."""

import asyncio
from time import perf_counter

import numpy as np
from fastapi import HTTPException, Request

from coastlock.api.context import exchange_of, service_of
from coastlock.api.protocol import DIVERT, Diversion
from coastlock.errors import TooLargeError
from coastlock.settings import LARGE_BYTES, MIB

_ALIGNMENT = 64
_SLOWEST_BYTES_PER_S = 16 * 1024


async def read_body(request: Request, *, align_at: int = 0) -> memoryview:
    """The body in one writable buffer; if its length is declared, byte `align_at` is aligned."""
    upload = _Upload(request)
    if upload.declared is None:
        return await upload.gather()
    spare = np.empty(upload.declared + _ALIGNMENT, np.uint8)
    start = -(spare.ctypes.data + align_at) % _ALIGNMENT
    body = spare.data[start : start + upload.declared]
    await upload.fill(body)
    return body


class _Upload:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._settings = service_of(request).settings
        self._exchange = exchange_of(request)
        self._start = perf_counter()
        self._claimed = 0
        self._received = 0
        self._ended = False
        length = request.headers.get("content-length")
        self.declared = None if length is None else int(length)
        # A large body is turned away before it is sent. A small one is charged as it arrives, so
        # that uploads which stall hold nothing.
        if self.declared is not None and self.declared > min(LARGE_BYTES, self._limit):
            self._claim(self.declared)

    async def gather(self) -> memoryview:
        body = bytearray()
        while not self._ended:
            chunk = await self._receive()
            self._count(len(body) + len(chunk))
            body += chunk
        return memoryview(body)

    async def fill(self, body: memoryview) -> None:
        first = await self._receive()
        body[: len(first)] = first
        self._count(len(first))
        if self._ended:
            return
        diversion: Diversion = self._request.scope[DIVERT](body[len(first) :])
        try:
            while not self._ended:
                await self._receive()
                self._count(len(body) - diversion.missing)
        finally:
            diversion.let_go()

    @property
    def _limit(self) -> int:
        return self._settings.max_body_mib * MIB

    def _count(self, received: int) -> None:
        self._received = received
        self._claim(received)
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

    async def _receive(self) -> bytes:
        stall_s = self._settings.upload_stall_s
        behind_s = perf_counter() - self._start - self._received / _SLOWEST_BYTES_PER_S
        try:
            async with asyncio.timeout(stall_s - max(behind_s, 0)):
                message = await self._request.receive()
        except TimeoutError:
            raise HTTPException(
                408,
                f"the upload stalled after {self._received} bytes; expected at least "
                f"{_SLOWEST_BYTES_PER_S // 1024} KiB/s and no pause of {stall_s:g} s",
                {"Connection": "close"},
            ) from None
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "the connection closed before the body ended")
        self._ended = not message["more_body"]
        return bytes(message["body"])
