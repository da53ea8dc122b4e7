"""From a file's bytes to a dwell. The container is told from the first bytes, never the name."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import numpy as np

from coastlock.dwell.containers import hdf5, json_text, matlab, netcdf3, npz
from coastlock.dwell.contents import Contents
from coastlock.dwell.limits import MAX_CELLS, MAX_FILE_BYTES, Budget, Reserve, check_limit
from coastlock.dwell.names import shown
from coastlock.dwell.types import Dwell
from coastlock.dwell.validate import dwell_from_contents
from coastlock.dwell.variable import Entry
from coastlock.errors import MACHINE_FAULTS, CoastlockError, InputError

SUFFIXES = (".npz", ".mat", ".nc", ".nc3", ".nc4", ".cdf", ".h5", ".hdf5", ".json")
RESULT_MARK = ".result"  # ends the stem of a result's file, which a folder of dwells may hold

_Opener = Callable[[memoryview, Budget], AbstractContextManager[list[Entry]]]


def _in_memory(entries: Callable[[memoryview, Budget], list[Entry]]) -> _Opener:
    return lambda body, budget: nullcontext(entries(body, budget))


_CONTAINERS: tuple[tuple[bytes, str, _Opener], ...] = (
    (rb"PK(\x03\x04|\x05\x06)", ".npz", _in_memory(npz.entries)),
    (rb"MATLAB 7\.3", "MATLAB v7.3", hdf5.opened),
    (rb"MATLAB|.{124}(\x00\x01IM|\x01\x00MI)", "MATLAB", _in_memory(matlab.entries)),
    (rb"(.{512})?\x89HDF", "NetCDF 4 or HDF5", hdf5.opened),
    (rb"CDF[\x01\x02\x05]", "NetCDF 3", _in_memory(netcdf3.entries)),
    (rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\x00]*[{\[]", "JSON", _in_memory(json_text.entries)),
)
_NEAR_MISSES = (
    (rb"$", "it is empty"),
    (rb"\x93NUMPY", "it is one bare .npy array; use numpy.savez, with the axis and carrier"),
    (rb"\x1f\x8b", "it is gzipped; unpack it first"),
    (rb"\x80[\x02-\x05]", "it is a pickle, which is never loaded"),
    (rb"# Created by Octave|Octave-1", "it is in Octave's own format; save with -v7"),
    (rb"--", "it is a form; send the file itself, as with curl --data-binary @FILE"),
    (rb"[^\x00\n]+\.(npz|mat|nc|json)$", "it is a file's name; with curl, write @ before that"),
)


def read_dwell(
    body: bytes | memoryview, reserve: Reserve | None = None, *, labels: bool = True
) -> Dwell:
    """Read and check one dwell file, copying its data only if that needs converting.

    A writable memoryview is given up: its bytes may be moved. `reserve` is told of the memory
    that reading takes, before it is taken. Without `labels`, any in the file are left unread.
    """
    view = body.cast("B") if isinstance(body, memoryview) else memoryview(body).toreadonly()
    check_limit("the file", len(view), MAX_FILE_BYTES, "bytes")
    container, opener = _container(bytes(view[:1024]))
    budget = Budget(reserve)
    with refusing_damage(f"the {container} file"), opener(view, budget) as entries:
        contents = Contents(entries, skip=() if labels else ("labels",))
    del body, view, entries  # an unpacked file can be freed before its data is converted
    return dwell_from_contents(contents, budget)


def read_dwell_file(path: Path, *, labels: bool = True) -> Dwell:
    if not path.is_file():  # a pipe has no size to go by
        with path.open("rb") as file:
            return read_dwell(file.read(MAX_FILE_BYTES + 1), labels=labels)
    check_limit("the file", path.stat().st_size, MAX_FILE_BYTES, "bytes")
    return read_dwell(np.fromfile(path, np.uint8).data, labels=labels)


def count_cells(body: bytes | memoryview, reserve: Reserve | None = None) -> int:
    """No fewer than the dwell's cells. The body is left as it is, and an `.npz` is not unpacked."""
    view = memoryview(body).toreadonly()
    if _container(bytes(view[:1024]))[0] != ".npz":
        return math.prod(read_dwell(view, reserve).grid)
    with refusing_damage("the .npz file"):
        shape = npz.data_shape(view)
    spectrum_axes = 2 if shape[-1:] == (2,) and len(shape) > 3 else 1  # 2 for complex pairs
    return min(abs(math.prod(shape[:-spectrum_axes])), MAX_CELLS)


def dwell_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, with each folder replaced by the dwell files directly in it, by name."""
    files = []
    for path in paths:
        found = sorted(filter(_is_dwell_file, path.iterdir())) if path.is_dir() else [path]
        if not found:
            raise InputError(f"the folder {path} holds no dwell file ({', '.join(SUFFIXES)})")
        files += found
    return files


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """Parsers meet damage as nearly any exception, and to a user they all mean the same."""
    try:
        yield
    except (CoastlockError, *MACHINE_FAULTS):
        raise
    except Exception as error:
        raise InputError(f"{what} is truncated or damaged: {shown(error)}") from error


def _is_dwell_file(path: Path) -> bool:
    aside = path.name.startswith(".") or path.stem.endswith(RESULT_MARK)
    return path.suffix.lower() in SUFFIXES and not aside and not path.is_dir()


def _container(head: bytes) -> tuple[str, _Opener]:
    for signature, name, opener in _CONTAINERS:
        if re.match(signature, head, re.DOTALL):
            return name, opener
    causes = (cause for signature, cause in _NEAR_MISSES if re.match(signature, head))
    cause = next(causes, f"it starts with {head[:12]!r}")
    raise InputError(f"expected a dwell file (.npz, MATLAB, NetCDF or JSON), but {cause}")
