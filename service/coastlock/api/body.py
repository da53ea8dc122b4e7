"""Reading a request's body within the limits of size, memory and time."""

import asyncio
from collections.abc import AsyncIterator
from time import perf_counter

import numpy as np
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from coastlock.api.context import exchange_of, service_of
from coastlock.errors import TooLargeError
from coastlock.runtime.admission import LARGE_BYTES
from coastlock.settings import MIB

_ALIGNMENT = 64
_SLOWEST_BYTES_PER_S = 16 * 1024


async def read_body(request: Request, *, align_at: int = 0) -> memoryview:
    """The body in one writable buffer; if its length is declared, byte `align_at` is aligned."""
    if (length := request.headers.get("content-length")) is None:
        gathered = bytearray()
        async for chunk in _chunks(request, 0):
            gathered += chunk
        return memoryview(gathered)
    size, received = int(length), 0
    chunks = _chunks(request, size)
    await anext(chunks)
    spare = np.empty(size + _ALIGNMENT, np.uint8)
    body = spare.data[-(spare.ctypes.data + align_at) % _ALIGNMENT :][:size]
    async for chunk in chunks:
        body[received : received + len(chunk)] = chunk
        received += len(chunk)
    return body


async def _chunks(request: Request, declared_bytes: int) -> AsyncIterator[bytes]:
    """Each chunk once it is within the limits; first an empty one, for the declared length."""
    settings, exchange = service_of(request).settings, exchange_of(request)
    limit, stall_s = settings.max_body_mib * MIB, settings.upload_stall_s
    start, received, stream = perf_counter(), 0, request.stream()
    # A large body is turned away before it is sent. A small one is charged as it arrives, so that
    # uploads which stall hold nothing.
    prepaid = declared_bytes if declared_bytes > min(LARGE_BYTES, limit) else 0
    chunk: bytes | None = b""
    while chunk is not None:
        received += len(chunk)
        if (total := max(received, prepaid)) > limit:
            raise TooLargeError(
                f"the body has {declared_bytes or f'over {limit}'} bytes; "
                f"the limit is {settings.max_body_mib} MiB"
            )
        exchange.claim.reserve(total - exchange.claim.bytes)
        yield chunk
        behind_s = perf_counter() - start - received / _SLOWEST_BYTES_PER_S
        try:
            async with asyncio.timeout(stall_s - max(behind_s, 0)):
                chunk = await anext(stream, None)
        except TimeoutError:
            raise HTTPException(
                408,
                f"the upload stalled after {received} bytes; expected at least "
                f"{_SLOWEST_BYTES_PER_S // 1024} KiB/s and no pause of {stall_s:g} s",
                {"Connection": "close"},
            ) from None
        except ClientDisconnect:
            raise HTTPException(400, "the connection closed before the body ended") from None
    exchange.stage_seconds["receive"] = perf_counter() - start
