"""Hot loops, compiled by numba.

A `kernel` is called from Python. Its annotations are its one signature, to which each argument is
converted, so no input can make it compile again. It lets go of the GIL while it runs. An `inner`
function is called only by kernels and other inner functions.
"""

import hashlib
import logging
import pickle
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial, wraps
from pathlib import Path
from types import CodeType
from typing import Annotated, Any, ParamSpec, TypeVar, cast, get_args, get_type_hints

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted
from numpy.typing import NDArray

from coastlock.system.process import loading_for_good

# Contiguous arrays, with their type and number of axes. A kernel returns what it makes.
Floats1 = Annotated[NDArray[np.float32], np.float32, 1]
Floats2 = Annotated[NDArray[np.float32], np.float32, 2]
Floats3 = Annotated[NDArray[np.float32], np.float32, 3]
Doubles1 = Annotated[NDArray[np.float64], np.float64, 1]
Doubles2 = Annotated[NDArray[np.float64], np.float64, 2]
Doubles3 = Annotated[NDArray[np.float64], np.float64, 3]
Points1 = Annotated[NDArray[np.complex128], np.complex128, 1]
Points2 = Annotated[NDArray[np.complex128], np.complex128, 2]
Indices1 = Annotated[NDArray[np.intp], np.intp, 1]
Indices2 = Annotated[NDArray[np.intp], np.intp, 2]
Bytes2 = Annotated[NDArray[np.uint8], np.uint8, 2]
Mask1 = Annotated[NDArray[np.bool_], np.bool_, 1]
Mask2 = Annotated[NDArray[np.bool_], np.bool_, 2]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them use vector instructions. NaN and infinity keep their rules.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract", "reassoc", "arcp"}, "error_model": "numpy"}
_kernels: list[Callable[[], object]] = []


class _Notice(event.Listener):
    """Says once why the process is slow. Numba does not call it for what comes from the cache."""

    is_given = False

    def on_start(self, _: object) -> None:
        if not self.is_given:
            self.is_given = True
            logging.getLogger(__name__).info("compiling for this machine, for up to a minute")

    def on_end(self, _: object) -> None:
        pass


class _NotInCacheError(Exception):
    pass


class _Veto(_Notice):
    """Stops a compilation before it begins."""

    def on_start(self, details: object) -> None:
        _NOTICE.on_start(details)
        raise _NotInCacheError


_NOTICE = _Notice()
_uncached: list[object] = []  # the functions for which there is nowhere to write


def inner(function: _Function) -> _Function:
    """Compiled into each kernel that calls it."""
    return cast(_Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def cached(function: _Function) -> _Function:
    """Kept beside the source, else in the user's cache folder, else for this process only."""
    # Numba watches only the function's own file, and would go on using what it had taken from
    # others before a `git pull`. It files the code under this name.
    taken = b"".join(_taken(function.__code__, function.__globals__, {function}))
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(taken).hexdigest()[:8]}"
    try:
        return cast(_Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found nowhere to write
        _uncached.append(function)
        return cast(_Function, numba.njit(nogil=True, **_OPTIONS)(function))


def kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compiled by `compile_kernels`, or else at its first call. Arguments go by position."""
    hints = get_type_hints(function, include_extras=True)
    del hints["return"]
    types, converters = zip(*map(_parameter, hints.values()), strict=True)

    @cache
    def compiled() -> Any:
        dispatcher: Any = cached(function)
        with event.install_listener("numba:compile", _NOTICE):
            dispatcher.compile(types)
        dispatcher.disable_compile()
        return dispatcher

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled()(*[to(value) for to, value in zip(converters, arguments, strict=True)])

    _kernels.append(compiled)
    return cast(Callable[_Arguments, _Result], call)


def compile_kernels() -> None:
    """Those of every module imported so far."""
    for compiled in _kernels:
        compiled()


def compile_kernels_apart(command: Sequence[str]) -> None:
    """For a process that lives long: the compiler never gives back its 130 MB.

    Whatever the cache lacks is first put there by `command`, which calls `compile_kernels`.
    """
    try:
        with event.install_listener("numba:compile", _Veto()), loading_for_good():
            compile_kernels()
    except _NotInCacheError:
        if not _uncached:
            subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        compile_kernels()


def _taken(code: CodeType, scope: dict[str, Any], seen: set[object]) -> Iterator[bytes]:
    """The constants, and the files of the inner functions, that are compiled into some code."""
    for value in (*code.co_consts, *(scope[name] for name in code.co_names if name in scope)):
        if isinstance(value, CodeType):
            yield from _taken(value, scope, seen)
        elif isinstance(value, int | float | complex | tuple | np.generic | np.ndarray):
            yield pickle.dumps(value)
        elif is_jitted(value) and (callee := value.py_func) not in seen:
            seen.add(callee)
            yield Path(callee.__code__.co_filename).read_bytes()
            yield from _taken(callee.__code__, callee.__globals__, seen)


def _parameter(hint: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Numba's type, and what converts a value to it."""
    if hint in (bool, int, float, complex):
        return numba.from_dtype(np.dtype(hint)), hint
    _, dtype, axes = get_args(hint)
    array = numba.types.Array(numba.from_dtype(np.dtype(dtype)), axes, "C", readonly=True)
    return array, partial(np.ascontiguousarray, dtype=dtype)
