"""Which container a file is, told from its first bytes and never from its name."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coastlock.dwell.containers import hdf5, json_text, matlab, netcdf3, npz
from coastlock.dwell.limits import MAX_FILE_BYTES, Budget, check_limit
from coastlock.dwell.names import shown
from coastlock.dwell.variable import Entry
from coastlock.errors import MACHINE_FAULTS, CoastlockError, InputError

_Opener = Callable[[memoryview, Budget], AbstractContextManager[list[Entry]]]


@dataclass(frozen=True)
class Container:
    """One kind of file."""

    name: str
    opener: _Opener

    @contextmanager
    def opened(self, body: memoryview, budget: Budget) -> Iterator[list[Entry]]:
        """The file's entries, which can be loaded until the block ends."""
        with refusing_damage(f"the {self.name} file"), self.opener(body, budget) as entries:
            yield entries


def _in_memory(name: str, entries: Callable[[memoryview, Budget], list[Entry]]) -> Container:
    return Container(name, lambda body, budget: nullcontext(entries(body, budget)))


NPZ = _in_memory(".npz", npz.entries)
NPY = _in_memory(".npy", npz.lone_entry)  # a table may be one, but never a dwell
JSON = _in_memory("JSON", json_text.entries)
_HDF5 = Container("NetCDF 4 or HDF5", hdf5.opened)
_MATLAB_HDF5 = Container("MATLAB v7.3", hdf5.opened)
_SIGNATURES = (
    (rb"MATLAB 7\.3|MATLAB.{118}(\x00\x02IM|\x02\x00MI)", _MATLAB_HDF5),
    (rb"MATLAB|.{124}(\x00\x01IM|\x01\x00MI)", _in_memory("MATLAB", matlab.entries)),
    (rb"CDF[\x01\x02\x05]", _in_memory("NetCDF 3", netcdf3.entries)),
    (rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\x00]*[{\[]", JSON),
)
_NEAR_MISSES = (
    (rb"$", "it is empty"),
    (rb"\x93NUMPY", "it is one bare .npy array; use numpy.savez, with the axis and carrier"),
    (rb"\x1f\x8b", "it is gzipped; unpack it first"),
    (rb"BZh[1-9]|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf", "it is compressed; unpack it first"),
    (rb"\x80[\x02-\x05]", "it is a pickle, which is never loaded"),
    (rb"# Created by Octave|Octave-1", "it is in Octave's own format; save with -v7"),
    (
        rb"[\x00-\x34]\0\0\0.{8}[\0\1]\0\0\0[\2-\x41]\0\0\0[A-Za-z]"
        rb"|\0\0[\3\4].{9}\0\0\0[\0\1]\0\0\0[\2-\x41][A-Za-z]",
        "it is a MATLAB v4 file, which cannot hold three axes; save with -v7",
    ),
    (rb"\x0e\x03\x13\x01", "it is HDF4; convert it to HDF5, as h4toh5 does"),
    (rb"SR\x00[\x04\x06]", "it is an IDL save file; write NetCDF instead"),
    (rb"version https://git-lfs", "it is a Git LFS pointer; fetch the file with git lfs pull"),
    (rb"--", "it is a form; send the file itself, as with curl --data-binary @FILE"),
    (rb"[^\x00\n]+\.(npz|mat|nc|json)$", "it is a file's name; with curl, write @ before that"),
)


def container_of(body: memoryview, expected: str) -> Container:
    """`expected` words the refusal of a file that is none of them."""
    check_limit("the file", len(body), MAX_FILE_BYTES, "bytes")
    head = bytes(body[:1024])
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return NPZ
    # HDF5 may follow a user's own block of 512, 1,024, 2,048 or more bytes.
    starts = (0, *(2**power for power in range(9, len(body).bit_length())))
    if any(bytes(body[start : start + 8]) == b"\x89HDF\r\n\x1a\n" for start in starts):
        return _MATLAB_HDF5 if head.startswith(b"MATLAB") else _HDF5
    for signature, container in (*_SIGNATURES, (rb"\x89HDF", _HDF5)):
        if re.match(signature, head, re.DOTALL):
            return container
    causes = (cause for signature, cause in _NEAR_MISSES if re.match(signature, head, re.DOTALL))
    raise InputError(f"expected {expected}, but {next(causes, f'it starts with {head[:12]!r}')}")


def file_bytes(path: Path) -> memoryview:
    """A file's content, if it is within the limit. It is writable unless the file is a pipe."""
    if not path.is_file():  # a pipe has no size to go by
        with path.open("rb") as file:
            return memoryview(file.read(MAX_FILE_BYTES + 1))
    check_limit("the file", path.stat().st_size, MAX_FILE_BYTES, "bytes")
    return np.fromfile(path, np.uint8).data


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """Parsers meet damage as nearly any exception, and to a user they all mean the same."""
    try:
        yield
    except (CoastlockError, *MACHINE_FAULTS):
        raise
    except Exception as error:
        raise InputError(f"{what} is truncated or damaged: {shown(error)}") from error
