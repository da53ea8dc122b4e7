"""NetCDF 4, MATLAB v7.3 and plain HDF5, read through a helper process.

On a damaged file the HDF5 library can loop for ever or crash, so it runs where that harms nothing.
A helper is kept for the next file, which makes a good file cost little more than its reading.
"""

import atexit
import json
import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import IO, Any, cast

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.containers import cf, objects
from coastlock.dwell.containers.buffers import DamagedError
from coastlock.dwell.containers.matlab import not_an_array, text_rows
from coastlock.dwell.limits import MAX_CELLS, MAX_VARIABLES, Budget, check_limit, check_shape
from coastlock.dwell.variable import Entry, Variable
from coastlock.errors import InputError, starting_thread

_MAX_HELPERS = 2
_MAX_CHUNKS = 2 * MAX_CELLS
_MAX_REPLY_BYTES = 2**22
_WALL_SECONDS = 60  # the helper's own limit on processor time normally comes far sooner
_CRASHES = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGPROF", "SIGSEGV")
_HELPER_ENVIRONMENT = {"HDF5_PLUGIN_PRELOAD": "::", "OPENBLAS_NUM_THREADS": "1"}  # no plug-ins

_slots = threading.BoundedSemaphore(_MAX_HELPERS)
_idle: list["_Helper"] = []


@contextmanager
def opened(body: memoryview, budget: Budget) -> Iterator[list[Entry]]:
    """The file's entries, which can be loaded until the block ends."""
    with _slots:
        helper = _idle_helper() or _Helper()
        deadline = threading.Timer(_WALL_SECONDS, helper.process.kill)
        deadline.daemon = True
        try:
            with starting_thread():
                deadline.start()
            yield _File(helper, body, budget).entries()
        finally:
            reusable = helper.in_step and _closes(helper, body)
            deadline.cancel()
            if reusable:
                _idle.append(helper)
            else:
                helper.stop()


def _closes(helper: "_Helper", body: memoryview) -> bool:
    with suppress(DamagedError, OSError):
        return bool(helper.ask(body, "close"))
    return False


class _File:
    def __init__(self, helper: "_Helper", body: memoryview, budget: Budget) -> None:
        self._ask = partial(helper.ask, body)
        self._budget = budget
        self._from_matlab = bytes(body[:6]) == b"MATLAB"
        self._ask("open", len(body))

    def entries(self, group: str = "") -> list[Entry]:
        listing = self._ask("members", group)
        check_limit("the file", listing["count"], MAX_VARIABLES, "variables")
        found = []
        for name, is_group in listing["members"].items():
            path = f"{group}/{name}"
            label = name.removeprefix("_nc4_non_coord_")
            members = cache(partial(self.entries, path)) if is_group else None
            found.append(Entry(label, partial(self._load, path), members))
        for name in listing["attributes"]:
            found.append(Entry(name, partial(self._attribute, group, name), is_attribute=True))
        return found

    def _attribute(self, group: str, key: str, name: str) -> Variable:
        value = self._ask("attribute", group, key)
        if value is None:
            raise InputError(f"the attribute `{name}` is neither numbers nor one short text")
        return objects.from_python(value, name)

    def _load(self, path: str, name: str) -> Variable:
        about = self._ask("describe", path)
        if "codec" in about:
            raise InputError(
                f"`{name}` is compressed with the HDF5 filter {names.shown(about['codec'])}; "
                "expected none, gzip, szip, lzf, zstd, bzip2, lz4, blosc, blosc2 or bitshuffle"
            )
        if "wrapped" in about:
            raise InputError(
                f"`{name}` is a group that holds a `value`, as Octave's -hdf5 writes it; "
                "expected an array. In Octave, save with -v7"
            )
        if "elsewhere" in about:
            raise InputError(
                f"`{name}` is {about['elsewhere']}, which is never followed; "
                "expected its values in the file itself"
            )
        if "text" in about:
            return Variable(np.array(about["text"]), dimensions=tuple(about.get("dimensions", ())))
        if "letters" in about:
            return Variable(text_rows(about["letters"], about["rows"]))
        if "dtype" not in about:
            if name == "labels" and (texts := self._ask("texts", path)) is not None:
                return Variable(np.array(texts, str))
            plain = f"`{name}` is not a plain array; expected numbers or one short text"
            raise InputError(not_an_array(name) if self._from_matlab else plain)
        dtype, shape = np.dtype(about["dtype"]), about["shape"]
        check_shape(name, shape)
        check_limit(f"`{name}`", about["chunks"], _MAX_CHUNKS, "HDF5 chunks")
        if about["pairs"]:
            dtype = np.dtype([("real", dtype), ("imag", dtype)])
        self._budget.unpack(math.prod(shape) * dtype.itemsize)
        self._budget.allocate(about["working_bytes"])
        values = np.empty(shape, dtype)
        if values.size:
            self._ask("send", path, into=values.reshape(-1).view(np.uint8).data)
        if self._from_matlab:  # which stores its axes in reverse
            return Variable.of(values.T)
        return cf.described(Variable.of(values), about["dimensions"], about["attributes"])


class _Helper:
    """The near end of the conversation that `hdf5_helper` describes."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.hdf5_helper"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _HELPER_ENVIRONMENT,
            start_new_session=True,  # Ctrl-C is for the parent, whose exit ends the helper
            pipesize=2**18,
        )
        self.parent_id = os.getpid()
        self.in_step = True
        self._requests = cast(IO[bytes], self.process.stdin)
        self._replies = cast(Any, self.process.stdout)
        if not self._replies.readline():
            self.stop()
            raise OSError("the process that reads HDF5 did not start; is h5py installed?")

    def ask(self, body: memoryview, *request: object, into: memoryview | None = None) -> Any:
        self.in_step = False
        with suppress(BrokenPipeError):
            self._write(json.dumps(request).encode() + b"\n")
            while (line := self._replies.readline(_MAX_REPLY_BYTES)).endswith(b"\n"):
                match json.loads(line):
                    case ["fetch", start, size]:
                        self._write(body[start : start + size])
                    case ["values", size] if into is not None:
                        into = into[self._replies.readinto(into[:size]) :]
                    case ["done", answer] if not into:
                        self.in_step = True
                        return answer
                    case ["failed", reason]:
                        self.in_step = True
                        raise DamagedError(reason)
                    case ["unable", reason]:
                        raise OSError(f"the process that reads HDF5 lacks a library: {reason}")
                    case _:
                        raise DamagedError("the HDF5 library went astray in it")
            if len(line) == _MAX_REPLY_BYTES:
                raise DamagedError("its description is too long")
        # Only what a file can bring about is blamed on the file.
        if (status := self.process.wait()) < 0 and signal.Signals(-status).name in _CRASHES:
            raise DamagedError("the HDF5 library hung or crashed on it")
        raise OSError(f"the process that reads HDF5 was ended, with status {status}")

    def stop(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass  # leaving the block closes the pipes and reaps it

    def _write(self, content: bytes | memoryview) -> None:
        self._requests.write(content)
        self._requests.flush()


def _idle_helper() -> _Helper | None:
    with suppress(IndexError):
        while True:
            helper = _idle.pop()
            if helper.parent_id == os.getpid():  # else it was inherited through a fork
                if helper.process.poll() is None:
                    return helper
                helper.stop()
    return None


@atexit.register
def _stop_idle_helpers() -> None:
    while helper := _idle_helper():
        helper.stop()
