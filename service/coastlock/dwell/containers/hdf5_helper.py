"""The process that runs the HDF5 library, under limits on processor time and memory.

It reads requests as JSON lines, `[method, *arguments]`, and answers `["done", answer]` or
`["failed", reason]`. It never holds the whole file: `["fetch", start, size]` asks the parent for
those bytes. `["values", size]` is followed by that many bytes of an array.
"""

import io
import json
import math
import signal
import sys
from typing import Any

import h5py
import numpy as np

from coastlock.dwell import names
from coastlock.dwell.limits import MAX_TEXT_LETTERS, MAX_VARIABLES, MIB
from coastlock.dwell.variable import complex_fields

_CPU_SECONDS = 2
_SLOWEST_BYTES_A_SECOND = 16 * MIB
_BASE_MEMORY_BYTES = 256 * MIB
_SLAB_BYTES = MIB
_CONVENTIONS = ("_fillvalue", "missing_value", "scale_factor", "add_offset", "units", "_unsigned")
_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")


class _RemoteFile(io.RawIOBase):
    def __init__(self, size: int) -> None:
        self._size, self._position = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._size - self._position)
        if size <= 0 or self._position < 0:
            return 0
        _say("fetch", self._position, size)
        memoryview(buffer)[:size] = sys.stdin.buffer.read(size)
        self._position += size
        return size


class _Reader:
    _file: Any = None

    def open(self, size: int) -> None:
        self._file = h5py.File(io.BufferedReader(_RemoteFile(size), 2**16), "r")

    def close(self) -> bool:
        """Whether the library has let go of everything, and so is fit for another file."""
        file, self._file = self._file, None
        if file is not None:
            file.close()
        return not h5py.h5f.get_obj_count(types=h5py.h5f.OBJ_FILE)

    def members(self, path: str) -> dict[str, Any]:
        """Each member's name, and whether it is a group."""
        group = self._file[path or "/"]
        members = {}
        for name in group if len(group) <= MAX_VARIABLES else ():
            if "/" in name or name.startswith("#"):  # the latter are MATLAB's own
                continue
            member = group[name] if _is_hard_link(group, name) else None
            if member is None or not _is_bare_dimension(member):
                members[name] = isinstance(member, h5py.Group)
        attributes = _attributes(group, names.KNOWN)
        return {"count": len(group), "members": members, "attributes": attributes}

    def describe(self, path: str) -> dict[str, Any]:
        """An array's layout, or its text, or where else it is kept; empty if it is none of them."""
        if not _is_hard_link(self._file, path):
            return {"elsewhere": "an HDF5 link"}
        dataset = self._file[path]
        if not isinstance(dataset, h5py.Dataset):
            return {}
        if dataset.is_virtual or dataset.external:
            return {"elsewhere": "in HDF5 external or virtual storage"}
        matlab = _attributes(dataset, ("matlab_class", "matlab_empty"))
        matlab_class = matlab.get("MATLAB_class", "double")
        if matlab.get("MATLAB_empty") or dataset.shape is None:
            return {"text": []}
        if matlab_class == "char" or h5py.check_string_dtype(dataset.dtype):
            return _text(dataset)
        parts = complex_fields(dataset.dtype)
        dtype = dataset.dtype[parts[0]] if parts else dataset.dtype
        if dtype.kind not in "iufcb" or not matlab_class.startswith(_MATLAB_NUMBERS):
            return {}
        chunk = dataset.chunks or [max(1, length) for length in dataset.shape]
        return {
            "dtype": dtype.str,
            "pairs": parts is not None,
            "shape": dataset.shape,
            "chunks": math.prod(-(-n // c) for n, c in zip(dataset.shape, chunk, strict=True)),
            "working_bytes": _slabs(dataset)[1],
            "dimensions": [_dimension_name(axis) for axis in dataset.dims],
            "attributes": _attributes(dataset, _CONVENTIONS),
        }

    def send(self, path: str) -> None:
        dataset = self._file[path]
        rows, working_bytes = _slabs(dataset)
        _set_limits(dataset.nbytes, working_bytes)
        parts = complex_fields(dataset.dtype)
        for row in range(0, len(dataset) if dataset.ndim else 1, rows):
            slab = dataset[row : row + rows] if dataset.ndim else dataset[...]
            if parts:
                slab = np.stack([slab[part] for part in parts], -1, dtype=slab.dtype[parts[0]])
            _say("values", slab.nbytes)
            sys.stdout.buffer.write(slab.reshape(-1).view(np.uint8).data)


def _is_hard_link(group: Any, name: str) -> bool:
    return bool(group.id.links.get_info(name.encode()).type == h5py.h5l.TYPE_HARD)


def _is_bare_dimension(member: Any) -> bool:
    return str(_attributes(member, ("name",)).get("NAME")).startswith("This is a netCDF dimension")


def _dimension_name(axis: Any) -> str:
    return str(axis[0].name.rpartition("/")[2] if len(axis) else axis.label)


def _attributes(holder: Any, wanted: Any) -> dict[str, Any]:
    found = {}
    for name in holder.attrs:
        if names.canonical(name) in wanted:
            value = np.asarray(holder.attrs[name])
            if value.dtype.kind in "iuf":
                found[name] = value.tolist()
            elif value.size == 1 and isinstance(text := value.item(), str | bytes):
                found[name] = _decoded(text)
    return found


def _text(dataset: Any) -> dict[str, Any]:
    if dataset.nbytes > 4 * MAX_TEXT_LETTERS or dataset.size != max(dataset.shape, default=1):
        return {}
    letters = dataset[...].ravel()
    if letters.dtype.kind == "u":
        return {"text": letters.astype("<u2").tobytes().decode("utf-16-le", "replace")}
    if letters.size > 1 and letters.dtype != "S1":
        return {}
    return {"text": _decoded(b"".join(letters.tolist()))}


def _decoded(text: str | bytes) -> str:
    return text.decode("utf-8", "replace") if isinstance(text, bytes) else text


def _slabs(dataset: Any) -> tuple[int, int]:
    """How many rows to read at once, in whole chunks, and the memory that this takes."""
    row_bytes = max(1, math.prod(dataset.shape[1:]) * dataset.dtype.itemsize)
    chunk = dataset.chunks or (1,)
    rows = chunk[0] * max(1, _SLAB_BYTES // (chunk[0] * row_bytes))
    slab_bytes = min(rows * row_bytes, dataset.nbytes) * (2 if dataset.dtype.names else 1)
    return rows, slab_bytes + 3 * math.prod(chunk) * dataset.dtype.itemsize


def _set_limits(array_bytes: int = 0, working_bytes: int = 0) -> None:
    """Processor time rather than the clock, so that a busy machine refuses no good file."""
    if sys.platform != "win32":
        seconds = _CPU_SECONDS + array_bytes / _SLOWEST_BYTES_A_SECOND
        signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        soft = _BASE_MEMORY_BYTES + working_bytes
        resource.setrlimit(resource.RLIMIT_DATA, (soft if hard < 0 else min(soft, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _say(*message: object) -> None:
    sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()


def main() -> None:
    # A supervisor signals all of a service's processes. This one ends when its parent has finished.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    reader = _Reader()
    _say("ready")
    while line := sys.stdin.buffer.readline():
        method, *arguments = json.loads(line)
        _set_limits()
        try:
            _say("done", getattr(reader, method)(*arguments))
        except Exception as error:  # h5py raises nearly every built-in type
            _say("failed", str(error))


if __name__ == "__main__":
    main()
