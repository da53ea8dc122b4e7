"""Arrays as views of a file's bytes, and unpacking that stops at a known size."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from zlib_ng import zlib_ng

from coastlock.dwell.limits import MIB, check_shape
from coastlock.dwell.variable import Array

RAW_DEFLATE, ZLIB, ZLIB_OR_GZIP = -15, 15, 47  # zlib's `wbits`

_FEED_BYTES = 2**17


class DamagedError(ValueError):
    """A container contradicts itself. Whoever knows which container it is words the refusal."""


def part(body: memoryview, start: int, size: int) -> memoryview:
    if start < 0 or size < 0 or start + size > len(body):
        raise DamagedError(f"it needs {start + size:,} bytes where there are {len(body):,}")
    return body[start : start + size]


def array_in(
    name: str,
    content: memoryview,
    dtype: np.dtype[Any],
    shape: Sequence[int],
    order: Literal["C", "F"] = "C",
) -> Array:
    """A view of all of `content`."""
    check_shape(name, shape)
    size = math.prod(shape) * dtype.itemsize
    if size != len(content) or min(shape, default=0) < 0:
        raise DamagedError(
            f"`{name}` has {len(content):,} bytes, but shape {list(shape)} of {dtype.name} "
            f"needs {size:,}"
        )
    return np.ndarray(shape, dtype, content, order=order)


def aligned(body: memoryview, start: int, size: int) -> memoryview:
    """Part of a body, moved back in place to a multiple of 4 bytes if the body is writable.

    numpy is twenty times slower on unaligned floats, and a copy would double the memory. The
    up to three bytes before `start` are overwritten.
    """
    content = part(body, start, size)
    excess = np.frombuffer(content, np.uint8).ctypes.data % 4
    if body.readonly or not 0 < excess <= start:
        return content
    moved = part(body, start - excess, size)
    moved[:] = content
    return moved


def inflated_pieces(packed: memoryview, wbits: int, piece_bytes: int = MIB) -> Iterator[bytes]:
    stream = zlib_ng.decompressobj(wbits)
    for start in range(0, len(packed), _FEED_BYTES):
        piece = stream.decompress(packed[start : start + _FEED_BYTES], piece_bytes)
        while piece:
            yield piece
            piece = b"" if stream.eof else stream.decompress(stream.unconsumed_tail, piece_bytes)
        if stream.eof:
            return
    raise DamagedError("its compressed data ends early")


def inflate(packed: memoryview, wbits: int, size: int) -> memoryview:
    content = np.empty(size, np.uint8).data
    filled = 0
    for piece in inflated_pieces(packed, wbits):
        if filled + len(piece) > size:
            raise DamagedError(f"it unpacks to more than the {size:,} bytes that it declares")
        content[filled : filled + len(piece)] = piece
        filled += len(piece)
    if filled < size:
        raise DamagedError(f"it unpacks to {filled:,} bytes, but declares {size:,}")
    return content
