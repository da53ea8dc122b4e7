"""NumPy's `.npz`: a zip archive of `.npy` arrays, which `np.load` would copy twice."""

import io
import re
import struct
import zipfile
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
from zlib_ng import zlib_ng

from coastlock.dwell import names
from coastlock.dwell.containers import buffers
from coastlock.dwell.containers.buffers import DamagedError, part
from coastlock.dwell.limits import MIB, Budget, check_limit, check_shape
from coastlock.dwell.variable import Entry, Variable
from coastlock.errors import InputError

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # signature, then the lengths of name and extra field
_HEAD_BYTES = 4096  # holds any header of a plain array
# How the pickle of a lone None ends: a list, None appended, and the array's state closed.
_PICKLED_NONE = re.compile(rb"\](q.|\x94)?Nat(q.|\x94)?b\.\Z", re.DOTALL)


def entries(body: memoryview, budget: Budget) -> list[Entry]:
    return [Entry(name, partial(_load, body, member, budget)) for name, member in _members(body)]


def lone_entry(body: memoryview, budget: Budget) -> list[Entry]:
    """That of a bare `.npy` file."""

    def load(name: str) -> Variable:
        header = bytes(body[: bytes(body[:_HEAD_BYTES]).find(b"\n", 10) + 1])
        shape, column_major, dtype = _parse_header(header)
        if dtype.hasobject:
            raise _pickled(name)
        order: Literal["C", "F"] = "F" if column_major else "C"
        return Variable.of(buffers.array_in(name, body[len(header) :], dtype, shape, order))

    return [Entry("the array", load)]


def data_shape(body: memoryview) -> tuple[int, ...]:
    """The shape that the data variable declares, without unpacking it; () if there is none."""
    for name, member in _members(body):
        if names.canonical(name) in names.DATA:
            return _parse_header(_locate(names.canonical(name), body, member)[1])[0]
    return ()


def _members(body: memoryview) -> list[tuple[str, zipfile.ZipInfo]]:
    try:
        members = zipfile.ZipFile(_Directory(body)).infolist()
    except zipfile.BadZipFile as error:
        raise DamagedError("the list of arrays at its end is missing or broken") from error
    return [(m.filename.rpartition("/")[2].removesuffix(".npy"), m) for m in members if m.file_size]


class _Directory(io.RawIOBase):
    """The body as a file, for `zipfile` to read the archive's directory from."""

    def __init__(self, body: memoryview) -> None:
        self._body, self._position = body, 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(0, offset + (0, self._position, len(self._body))[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        content = self._body[self._position :][: None if size < 0 else size]
        check_limit("the archive's list of arrays", len(content), MIB, "bytes")
        self._position += len(content)
        return bytes(content)


def _locate(name: str, body: memoryview, member: zipfile.ZipInfo) -> tuple[memoryview, bytes]:
    """A member as stored, and its `.npy` header."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"`{name}` is packed in an unusual way; expected numpy.savez[_compressed]")
    signature, *lengths = _LOCAL_HEADER.unpack(part(body, member.header_offset, _LOCAL_HEADER.size))
    if signature != b"PK\3\4":
        raise DamagedError(f"`{name}` is not where the archive lists it")
    start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
    content = part(body, start, member.compress_size)
    head = bytes(content[:_HEAD_BYTES])
    if member.compress_type == zipfile.ZIP_DEFLATED:
        head = next(buffers.inflated_pieces(content, buffers.RAW_DEFLATE, _HEAD_BYTES), b"")
    return content, head[: head.find(b"\n", 10) + 1]


def _load(body: memoryview, member: zipfile.ZipInfo, budget: Budget, name: str) -> Variable:
    content, header = _locate(name, body, member)
    shape, column_major, dtype = _parse_header(header)
    if dtype.hasobject and (shape or member.file_size > _HEAD_BYTES):
        raise _pickled(name)
    check_shape(name, shape)
    if member.compress_type == zipfile.ZIP_DEFLATED:
        budget.unpack(member.file_size)
        content = buffers.inflate(content, buffers.RAW_DEFLATE, member.file_size)
    if zlib_ng.crc32(content) != member.CRC:
        raise DamagedError(f"`{name}` does not match its checksum")
    payload = content[len(header) :]
    if dtype.hasobject:
        if _PICKLED_NONE.search(bytes(payload)):
            return Variable(np.empty(0))
        raise _pickled(name)
    if name in names.DATA:
        payload = buffers.aligned(content, len(header), len(payload))
    return Variable.of(buffers.array_in(name, payload, dtype, shape, "F" if column_major else "C"))


def _pickled(name: str) -> InputError:
    return InputError(f"`{name}` holds pickled objects, which are never loaded; save an array")


@lru_cache(maxsize=256)  # a radar sends the same few headers, and parsing one takes 40 µs
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file = io.BytesIO(header)
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)
