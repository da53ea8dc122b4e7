"""Reading a request's body within the limits of size, memory and time."""

import asyncio
from collections.abc import Callable
from time import perf_counter

import numpy as np
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from coastlock.api.connections import Connection
from coastlock.api.context import exchange_of, service_of
from coastlock.errors import BusyError, TooLargeError
from coastlock.runtime.admission import LARGE_BYTES
from coastlock.settings import MIB

_ALIGNMENT = 64
_NPZ_POWER_AT = 187  # where `numpy.savez` puts the values of `power`, if that is its first array
_SLOWEST_BYTES_PER_S = 16 * 1024


async def read_body(request: Request, *, align_at: int = _NPZ_POWER_AT) -> memoryview:
    """The body in one writable buffer; if its length is declared, byte `align_at` is aligned."""
    length = request.headers.get("content-length")
    upload = _Upload(request, size := int(length or 0))
    if length is None:
        gathered = bytearray()
        await upload.read(gathered.extend)
        return memoryview(gathered)
    spare, filled = np.empty(size + _ALIGNMENT, np.uint8), 0
    body = spare.data[-(spare.ctypes.data + align_at) % _ALIGNMENT :][:size]
    connection: Connection = request.scope["coastlock.connection"]

    def keep(chunk: bytes) -> None:
        nonlocal filled
        body[filled : filled + len(chunk)] = chunk
        filled += len(chunk)

    with connection.diverted(body, upload.on_diverted):
        await upload.read(keep)
    return body


class _Upload:
    """Holds a body to the limits: first its declared length, then each piece as it arrives."""

    def __init__(self, request: Request, declared_bytes: int) -> None:
        self._request, self._declared_bytes = request, declared_bytes
        self._settings, self._exchange = service_of(request).settings, exchange_of(request)
        self._start, self._received = perf_counter(), 0
        self._stall = asyncio.timeout(self._settings.upload_stall_s)
        self._refusal: str | None = None
        self._charge()

    async def read(self, keep: Callable[[bytes], None]) -> None:
        """To the body's end. `keep` is given each piece that is not diverted."""
        try:
            async with self._stall:
                async for chunk in self._request.stream():
                    self._count(len(chunk))
                    keep(chunk)
        except TimeoutError:
            self._raise_refusal()
            raise HTTPException(
                408,
                f"the upload stalled after {self._received} bytes; expected at least "
                f"{_SLOWEST_BYTES_PER_S // 1024} KiB/s and no pause of "
                f"{self._settings.upload_stall_s:g} s",
                {"Connection": "close"},
            ) from None
        except ClientDisconnect:
            raise HTTPException(400, "the connection closed before the body ended") from None
        self._exchange.stage_seconds["receive"] = perf_counter() - self._start

    def on_diverted(self, count: int) -> bool:
        """Called by the connection, so a refusal has to reach the request through its timer."""
        try:
            self._count(count)
        except BusyError as error:
            self._refusal = str(error)
            self._wait_at_most(0)
        return self._refusal is None

    def _count(self, count: int) -> None:
        self._raise_refusal()
        self._received += count
        self._charge()
        behind_s = perf_counter() - self._start - self._received / _SLOWEST_BYTES_PER_S
        self._wait_at_most(self._settings.upload_stall_s - max(behind_s, 0))

    def _raise_refusal(self) -> None:
        if self._refusal:
            raise BusyError(self._refusal)

    def _wait_at_most(self, seconds: float) -> None:
        if not self._stall.expired():
            self._stall.reschedule(asyncio.get_running_loop().time() + seconds)

    def _charge(self) -> None:
        # A large body is turned away before it is sent. A small one is charged as it arrives, so
        # that uploads which stall hold nothing.
        limit, declared = self._settings.max_body_mib * MIB, self._declared_bytes
        prepaid = declared if declared > min(LARGE_BYTES, limit) else 0
        if (total := max(self._received, prepaid)) > limit:
            raise TooLargeError(
                f"the body has {declared or f'over {limit}'} bytes; "
                f"the limit is {self._settings.max_body_mib} MiB"
            )
        self._exchange.claim.reserve(total - self._exchange.claim.bytes)
