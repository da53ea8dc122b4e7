"""The process that runs the HDF5 library, under limits on processor time and memory.

It reads requests as JSON lines, `[method, *arguments]`, and answers `["done", answer]` or
`["failed", reason]`, or `["unable", reason]` where the machine is at fault. It never holds the
whole file: `["fetch", start, size]` asks the parent for those bytes. `["values", size]` is followed
by that many bytes of an array.
"""

import io
import json
import math
import signal
import sys
from collections.abc import Collection
from itertools import islice
from typing import Any, cast

import h5py
import numpy as np

from coastlock.dwell import names
from coastlock.dwell.containers import cf
from coastlock.dwell.limits import MAX_CELLS, MAX_DWELLS, MAX_TEXT_LETTERS, MAX_VARIABLES, MIB
from coastlock.dwell.variable import complex_fields

_CPU_SECONDS = 2
_SLOWEST_BYTES_A_SECOND = 16 * MIB
_BASE_MEMORY_BYTES = 256 * MIB
_SLAB_BYTES = MIB
_BYTES_A_REFERENCE = 2**14  # that could be read in the time that following one takes
_BUILT_IN_FILTERS = (1, 2, 3, 4, 5, 6, 32000)
_BZIP2 = 307  # which is several times slower than any other
_PACKAGED_CODECS = {
    **{_BZIP2: "bzip2", 32001: "blosc", 32004: "lz4"},
    **{32008: "bitshuffle", 32015: "zstd", 32026: "blosc2"},
}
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
        cast(io.BufferedReader, sys.stdin.buffer).readinto(memoryview(buffer)[:size])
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
        """Each member's name and whether it is a group, and the names of the attributes."""
        group = self._file[_encoded(path or "/")]
        members = {}
        for name in map(_name, group if len(group) <= MAX_VARIABLES else ()):
            if "/" in name or name.startswith("#"):  # the latter are MATLAB's own
                continue
            member = group[_encoded(name)] if _is_hard_link(group, name) else None
            if member is None or not (
                isinstance(member, h5py.Datatype) or _is_bare_dimension(member)
            ):
                members[name] = isinstance(member, h5py.Group)
        attributes = [_name(name) for name in islice(group.attrs, MAX_VARIABLES)]
        return {"count": len(group), "members": members, "attributes": attributes}

    def attribute(self, path: str, name: str) -> Any:
        return _attribute(self._file[_encoded(path or "/")], _encoded(name))

    def describe(self, path: str) -> dict[str, Any]:
        """An array's layout, or its text, or why it cannot be read; empty if it is neither."""
        if not _is_hard_link(self._file, path):
            return {"elsewhere": "an HDF5 link"}
        dataset = self._file[_encoded(path)]
        if not isinstance(dataset, h5py.Dataset):
            is_wrapped = isinstance(dataset, h5py.Group) and dataset.id.links.exists(b"value")
            return {"wrapped": True} if is_wrapped else {}
        if dataset.is_virtual or dataset.external:
            return {"elsewhere": "in HDF5 external or virtual storage"}
        if codec := _unknown_codec(dataset):
            return {"codec": codec}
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
            "dimensions": _dimensions(dataset),
            "attributes": _attributes(dataset, cf.ATTRIBUTES) | _own_fill(dataset),
        }

    def texts(self, path: str) -> list[str] | None:
        """A table's labels: a long vector of strings, or a MATLAB cell array of texts."""
        dataset = self._file[_encoded(path)]
        if (
            not isinstance(dataset, h5py.Dataset)
            or not max(dataset.shape or [0]) == dataset.size <= MAX_CELLS
        ):
            return None
        _set_limits(dataset.size * _BYTES_A_REFERENCE)
        if h5py.check_string_dtype(dataset.dtype):
            texts = list(map(_decoded, dataset[...].ravel().tolist()))
        elif h5py.check_ref_dtype(dataset.dtype):
            texts = []
            for cell in map(self._file.__getitem__, dataset[...].ravel()):
                about = _attributes(cell, ("matlab_class", "matlab_empty"))
                is_text = about.get("MATLAB_class") == "char" and cell.size <= MAX_TEXT_LETTERS
                if not (is_text or about.get("MATLAB_empty")) or cell.is_virtual or cell.external:
                    return None
                texts.append("" if about.get("MATLAB_empty") else _text(cell)["letters"])
        else:
            return None
        return texts if max(map(len, texts), default=0) <= MAX_TEXT_LETTERS else None

    def send(self, path: str) -> None:
        dataset = self._file[_encoded(path)]
        rows, working_bytes = _slabs(dataset)
        _set_limits(dataset.nbytes * (8 if _BZIP2 in _filters(dataset) else 1), working_bytes)
        parts = complex_fields(dataset.dtype)
        for row in range(0, len(dataset) if dataset.ndim else 1, rows):
            slab = dataset[row : row + rows] if dataset.ndim else dataset[...]
            if parts:
                slab = np.stack([slab[part] for part in parts], -1, dtype=slab.dtype[parts[0]])
            _say("values", slab.nbytes)
            sys.stdout.buffer.write(slab.reshape(-1).view(np.uint8).data)


def _is_hard_link(group: Any, name: str) -> bool:
    return bool(group.id.links.get_info(_encoded(name)).type == h5py.h5l.TYPE_HARD)


def _is_bare_dimension(member: Any) -> bool:
    return str(_attributes(member, ("name",)).get("NAME")).startswith("This is a netCDF dimension")


def _dimensions(dataset: Any) -> list[str]:
    """A NetCDF coordinate is its own dimension."""
    found = [_name(a[0].name if len(a) else a.label).rpartition("/")[2] for a in dataset.dims]
    if dataset.is_scale and found and not found[0]:
        found[0] = _name(dataset.name).rpartition("/")[2]
    return found


def _attributes(holder: Any, wanted: Collection[str]) -> dict[str, Any]:
    keys = (key for key in holder.attrs if names.canonical(_name(key)) in wanted)
    return {_name(key): value for key in keys if (value := _attribute(holder, key)) is not None}


def _attribute(holder: Any, key: str | bytes) -> Any:
    value = np.asarray(holder.attrs[key])
    if value.dtype.kind in "iuf":
        return value.tolist() if value.size <= MAX_CELLS else None
    if value.size == 1 and isinstance(text := value.item(), str | bytes):
        return _decoded(text[: 16 * MAX_TEXT_LETTERS])
    return None


def _own_fill(dataset: Any) -> dict[str, Any]:
    """What HDF5 gives for values never written, unless it is zero or too small a type to spare."""
    is_wide = dataset.dtype.kind in "iuf" and dataset.dtype.itemsize > 1
    return {"fillvalue": dataset.fillvalue.item()} if is_wide and dataset.fillvalue else {}


def _text(dataset: Any) -> dict[str, Any]:
    """One text, or one for each dwell or beam."""
    if dataset.nbytes > MAX_DWELLS * 64 or dataset.size > MAX_DWELLS * 32 or dataset.ndim > 2:
        return {}
    items = dataset[...]
    is_vector = items.size == max(items.shape, default=1)
    if items.dtype.kind == "u":  # MATLAB's
        letters = items.astype("<u2").tobytes().decode("utf-16-le", "replace")
        return {"letters": letters, "rows": 1 if is_vector else items.shape[-1]}
    if items.dtype == "S1":
        rows = [row.tobytes() for row in items.reshape(1 if is_vector else len(items), -1)]
    else:
        rows = items.ravel().tolist()
    if len(rows) > MAX_DWELLS or max(map(len, rows), default=0) > 4 * MAX_TEXT_LETTERS:
        return {}
    texts = [_decoded(row) for row in rows]
    if len(texts) == 1:
        return {"text": texts[0]}
    return {"text": texts, "dimensions": _dimensions(dataset)[:1]}


def _decoded(text: str | bytes) -> str:
    return text.decode("utf-8", "replace") if isinstance(text, bytes) else text


def _name(name: str | bytes) -> str:
    """h5py gives bytes for a name that is not UTF-8. This text leads back to those bytes."""
    return name.decode("utf-8", "surrogateescape") if isinstance(name, bytes) else name


def _encoded(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


def _filters(dataset: Any) -> dict[int, bytes]:
    """The name of each filter that the values pass through, by its number."""
    plist = dataset.id.get_create_plist()
    return {f[0]: f[3] for f in map(plist.get_filter, range(plist.get_nfilters()))}


def _unknown_codec(dataset: Any) -> str | None:
    """The codecs beyond h5py's own come from hdf5plugin, which is imported when one is met."""
    for number, name in _filters(dataset).items():
        if number in _PACKAGED_CODECS:
            import hdf5plugin  # noqa: F401  (importing it registers them)

            if not h5py.h5z.filter_avail(number):
                raise ImportError(f"hdf5plugin could not load {_PACKAGED_CODECS[number]}")
        elif number not in _BUILT_IN_FILTERS or not h5py.h5z.filter_avail(number):
            return f"{number} {_decoded(name).partition(';')[0]}".strip()
    return None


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
        except ImportError as error:
            _say("unable", str(error))
        except Exception as error:  # h5py raises nearly every built-in type
            _say("failed", str(error))


if __name__ == "__main__":
    main()
