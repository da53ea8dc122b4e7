"""From a file's bytes to a dwell."""

import io
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from coastlock.dwell.types import Dwell
from coastlock.dwell.validate import dwell_from_variables
from coastlock.errors import InputError

SUFFIXES = (".npz", ".mat", ".nc", ".nc4", ".cdf", ".h5", ".hdf5", ".json")


def read_dwell(body: bytes | memoryview, reserve: Callable[[int], None] | None = None) -> Dwell:
    try:
        variables = dict(np.load(io.BytesIO(body)))
    except Exception as error:
        raise InputError(f"the file is not an .npz: {error}") from error
    return dwell_from_variables(variables)


def read_dwell_file(path: Path) -> Dwell:
    return read_dwell(path.read_bytes())


def dwell_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, with each folder replaced by the dwell files in it, by name."""
    files = []
    for path in paths:
        files += (
            sorted(p for p in path.iterdir() if p.suffix in SUFFIXES) if path.is_dir() else [path]
        )
    return files
