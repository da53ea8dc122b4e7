"""Classic NetCDF (CDF-1, CDF-2 and CDF-5), read as views of the file.

SciPy's reader is not used: it copies every variable, wanted or not, and lacks CDF-5.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.containers import cf, objects
from coastlock.dwell.containers.buffers import DamagedError, part
from coastlock.dwell.limits import MAX_VARIABLES, MIB, Budget, check_limit, check_shape
from coastlock.dwell.variable import Entry, Variable

_TYPES = dict(enumerate(("i1", "S1", "i2", "i4", "f4", "f8", "u1", "u2", "u4", "i8", "u8"), 1))
_MAX_HEADER_BYTES = MIB


@dataclass(frozen=True)
class _Layout:
    name: str
    dimensions: list[str]
    shape: list[int]  # 0 first, for a variable that has a part in each record
    attributes: dict[str, Any]
    dtype: np.dtype[Any]
    start: int

    @property
    def in_records(self) -> bool:
        return self.shape[:1] == [0]

    @property
    def part_bytes(self) -> int:
        return math.prod(self.shape[self.in_records :]) * self.dtype.itemsize


def entries(body: memoryview, budget: Budget) -> list[Entry]:
    header = _Header(body)
    records = header.count()
    dimensions = [(header.name(), header.count()) for _ in header.items()]
    attributes = header.attributes()
    layouts = [header.variable(dimensions) for _ in header.items()]
    parts = [layout.part_bytes for layout in layouts if layout.in_records]
    record_bytes = parts[0] if len(parts) == 1 else sum(size + -size % 4 for size in parts)
    load = partial(_load, body, records, record_bytes)
    found = [Entry(each.name, partial(load, each)) for each in layouts]
    return found + objects.attribute_entries(attributes)


def _load(
    body: memoryview, records: int, record_bytes: int, layout: _Layout, name: str
) -> Variable:
    shape = [records, *layout.shape[1:]] if layout.in_records else layout.shape
    check_shape(name, shape)
    if 0 in shape:
        return Variable(np.empty(0))
    strides = [math.prod(shape[axis + 1 :]) * layout.dtype.itemsize for axis in range(len(shape))]
    size = layout.part_bytes
    if layout.in_records:
        strides[0] = record_bytes
        size += (records - 1) * record_bytes
    values = np.ndarray(shape, layout.dtype, part(body, layout.start, size), strides=strides)
    return cf.described(Variable(values), layout.dimensions, layout.attributes)


class _Header:
    def __init__(self, body: memoryview) -> None:
        self._body, self._at = body, 0
        version = self._take(4)[3]
        self._count_bytes = 8 if version == 5 else 4
        self._offset_bytes = 4 if version == 1 else 8

    def count(self) -> int:
        return int.from_bytes(self._take(self._count_bytes))

    def name(self) -> str:
        return str(self._take(self.count()), "utf-8", "replace")

    def items(self) -> Iterator[int]:
        self._take(4)  # says which list this is, which their fixed order does too
        count = self.count()
        check_limit("the NetCDF header", count, MAX_VARIABLES, "items in a list")
        return iter(range(count))

    def attributes(self) -> dict[str, Any]:
        return {self.name(): self._attribute() for _ in self.items()}

    def variable(self, dimensions: list[tuple[str, int]]) -> _Layout:
        name, rank = self.name(), self.count()
        check_limit(f"`{names.shown(name)}`", rank, 32, "dimensions")
        axes = [dimensions[self.count()] for _ in range(rank)]
        attributes, dtype = self.attributes(), self._dtype()
        self.count()  # its size, which the shape gives too
        start = int.from_bytes(self._take(self._offset_bytes))
        return _Layout(name, [a[0] for a in axes], [a[1] for a in axes], attributes, dtype, start)

    def _attribute(self) -> Any:
        dtype = self._dtype()
        content = self._take(self.count() * dtype.itemsize)
        if dtype.kind == "S":
            return str(content, "utf-8", "replace").rstrip("\0")
        return np.frombuffer(content, dtype)

    def _dtype(self) -> np.dtype[Any]:
        code = int.from_bytes(self._take(4))
        if code not in _TYPES:
            raise DamagedError(f"it has the unknown type {code}")
        return np.dtype(">" + _TYPES[code])

    def _take(self, size: int) -> memoryview:
        content = part(self._body, self._at, size)
        self._at += size + -size % 4
        check_limit("the NetCDF header", self._at, _MAX_HEADER_BYTES, "bytes")
        return content
