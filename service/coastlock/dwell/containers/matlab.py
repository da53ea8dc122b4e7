"""MATLAB's level 5 format, which `save` writes by default and with `-v6` or `-v7`.

SciPy's reader is not used: it allocates what a file declares, and damaged files can crash it.
"""

import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.containers import buffers
from coastlock.dwell.containers.buffers import DamagedError, part
from coastlock.dwell.limits import (
    MAX_CELLS,
    MAX_TEXT_LETTERS,
    MAX_VARIABLES,
    Budget,
    check_limit,
    check_shape,
)
from coastlock.dwell.variable import Array, Entry, Variable
from coastlock.errors import InputError

_HEADER_BYTES = 128
_HEAD_BYTES = 1024  # holds a matrix's flags, shape and name
# Types of data element.
_NUMBERS = {
    **{1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4"},
    **{7: "f4", 9: "f8", 12: "i8", 13: "u8"},
}
_ENCODINGS = {1: "latin-1", 2: "latin-1", 4: "utf-16", 16: "utf-8", 17: "utf-16", 18: "utf-32"}
_COMPRESSED = 15
# Classes of matrix.
_CELL, _STRUCT, _CHAR, _DOUBLE, _UINT64, _OPAQUE = 1, 2, 4, 6, 15, 17
_COMPLEX_FLAG = 0x800

_Element = tuple[int, memoryview]  # type and content


def entries(body: memoryview, budget: Budget) -> list[Entry]:
    order = {b"IM": "<", b"MI": ">"}.get(bytes(part(body, _HEADER_BYTES - 2, 2)))
    if order is None:
        raise DamagedError("its header has no byte-order mark")
    reader = _Reader(order, budget)
    found: list[Entry] = []
    for count, (kind, content) in enumerate(reader.elements(body[_HEADER_BYTES:]), 1):
        check_limit("the file", count, MAX_VARIABLES, "variables")
        found.append(reader.packed(content) if kind == _COMPRESSED else reader.plain(content))
    return [entry for entry in found if entry.name]  # MATLAB's own object store has no name


@dataclass(frozen=True)
class _Matrix:
    name: str
    kind: int
    is_complex: bool
    shape: list[int]
    parts: Iterator[_Element]  # those after the name


@dataclass(frozen=True)
class _Reader:
    order: str
    budget: Budget

    def elements(self, content: memoryview) -> Iterator[_Element]:
        at = 0
        while at < len(content):
            kind, size = struct.unpack(f"{self.order}II", part(content, at, 8))
            if kind >> 16:  # up to four bytes share the tag's eight
                yield kind & 0xFFFF, part(content[at : at + 8], 4, kind >> 16)
                at += 8
            else:
                yield kind, part(content, at + 8, size)
                at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)

    def plain(self, content: memoryview, name: str | None = None) -> Entry:
        head = self._matrix(content)
        return self._entry(name or head.name, head, lambda: content)

    def packed(self, packed: memoryview) -> Entry:
        start = memoryview(next(buffers.inflated_pieces(packed, buffers.ZLIB, _HEAD_BYTES), b""))
        size = 8 + struct.unpack(f"{self.order}II", part(start, 0, 8))[1]

        def unpack() -> memoryview:
            self.budget.unpack(size)
            return buffers.inflate(packed, buffers.ZLIB, size)[8:]

        head = self._matrix(start[8:])
        return self._entry(head.name, head, unpack)

    def _entry(self, name: str, head: _Matrix, content: Callable[[], memoryview]) -> Entry:
        load = partial(self._load, head, content)
        fields = cache(partial(self._fields, name, head, content))  # each call would unpack it
        return Entry(name, load, fields if head.kind == _STRUCT else None)

    def _matrix(self, content: memoryview) -> _Matrix:
        parts = self.elements(content)
        if not content:
            return _Matrix("", _DOUBLE, False, [0, 0], parts)
        (flags,) = struct.unpack_from(f"{self.order}I", _next(parts)[1])
        kind = flags & 0xFF
        lengths = _next(parts)[1][:_HEAD_BYTES] if kind != _OPAQUE else b""
        shape = np.frombuffer(lengths, f"{self.order}i4").tolist()
        name = str(_next(parts)[1][:_HEAD_BYTES], "latin-1")
        return _Matrix(name, kind, bool(flags & _COMPLEX_FLAG), shape, parts)

    def _load(self, head: _Matrix, content: Callable[[], memoryview], name: str) -> Variable:
        if head.kind == _CELL and name == "labels":
            return Variable(self._cell_texts(name, head, content()))
        if head.kind != _CHAR and not _DOUBLE <= head.kind <= _UINT64:
            raise InputError(not_an_array(name))
        check_shape(name, head.shape)
        if 0 in head.shape:
            return Variable(np.empty(0))
        parts = self._matrix(content()).parts
        if head.kind == _CHAR:
            return Variable(self._text(name, head, _next(parts)))
        real = self._numbers(name, head, _next(parts))
        return Variable(real, self._numbers(name, head, _next(parts)) if head.is_complex else None)

    def _cell_texts(self, name: str, head: _Matrix, content: memoryview) -> Array:
        """A cell array with one text in each cell, as `cellstr` makes it."""
        check_limit(f"`{name}`", math.prod(head.shape), MAX_CELLS, "cells")
        parts, texts = self._matrix(content).parts, []
        for _ in range(math.prod(head.shape)):
            cell = self._matrix(_next(parts)[1])
            if 0 not in cell.shape and (cell.kind != _CHAR or cell.shape[0] != 1):
                raise InputError(not_an_array(name))
            texts.append("" if 0 in cell.shape else str(self._text(name, cell, _next(cell.parts))))
        return np.array(texts, str).reshape(head.shape, order="F")

    def _numbers(self, name: str, head: _Matrix, element: _Element) -> Array:
        kind, content = element
        if kind not in _NUMBERS:
            raise DamagedError(f"`{name}` has the unknown number type {kind}")
        dtype = np.dtype(self.order + _NUMBERS[kind])
        return buffers.array_in(name, content, dtype, head.shape, "F")

    def _text(self, name: str, head: _Matrix, element: _Element) -> Array:
        kind, content = element
        rows = 1 if math.prod(head.shape) == max(head.shape) else head.shape[0]
        check_limit(f"`{name}`", len(content) // rows, 4 * MAX_TEXT_LETTERS, "bytes of text")
        encoding = _ENCODINGS[kind]
        if encoding in ("utf-16", "utf-32"):
            encoding += "-le" if self.order == "<" else "-be"
        return text_rows(str(content, encoding, "replace"), rows)

    def _fields(self, name: str, head: _Matrix, content: Callable[[], memoryview]) -> list[Entry]:
        if math.prod(head.shape) != 1:
            raise InputError(
                f"`{names.shown(name)}` is a struct array of shape {head.shape}; "
                "expected one struct, or several dwells along a `time` axis"
            )
        parts = self._matrix(content()).parts
        (width,) = struct.unpack(f"{self.order}i", _next(parts)[1])
        labels, width = _next(parts)[1], width or 1  # it may be 0 where there is no field
        check_limit("the struct", len(labels) // width, MAX_VARIABLES, "variables")
        fields = (bytes(labels[at : at + width][:64]) for at in range(0, len(labels), width))
        return [
            self.plain(_next(parts)[1], field.partition(b"\0")[0].decode("latin-1"))
            for field in fields
        ]


def text_rows(letters: str, rows: int) -> Array:
    """The texts of a character matrix, which is stored by columns and padded with spaces."""
    return np.array(letters if rows == 1 else [letters[row::rows].rstrip() for row in range(rows)])


def not_an_array(name: str) -> str:
    return (
        f"`{name}` is a MATLAB string, cell, struct, sparse matrix or object; "
        "expected a plain array. For text, use char()"
    )


def _next(parts: Iterator[_Element]) -> _Element:
    element = next(parts, None)
    if element is None:
        raise DamagedError("a variable ends early")
    return element
