"""How large a dwell may be. Each limit is checked before the memory that it guards is taken."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from coastlock.dwell import names
from coastlock.errors import TooLargeError

MIB = 2**20

MAX_FILE_BYTES = 320 * MIB
MAX_UNPACKED_BYTES = 320 * MIB
MAX_SAMPLES = MAX_UNPACKED_BYTES // 4  # as float32
MAX_CELLS = 150_000
MAX_DWELLS = 4_096  # in one file
MAX_BINS = 65_536
MAX_VARIABLES = 1_000
MAX_TEXT_LETTERS = 256
MAX_JSON_BYTES = 64 * MIB
MAX_JSON_VALUES = 3_000_000
MAX_JSON_DEPTH = 200  # fixed by the parser

Reserve = Callable[[int], None]


def check_limit(what: str, found: int, limit: int, unit: str) -> None:
    if found > limit:
        raise TooLargeError(f"{what} has {found:,} {unit}; the limit is {limit:,}")


def check_shape(name: str, shape: Sequence[int]) -> None:
    """Refuse a shape that no dwell within the limits could have."""
    limit = MAX_CELLS
    if name in names.DATA or name == names.LAND:
        limit = MAX_SAMPLES
    elif names.RANKS.get(name) == 2:
        limit = MAX_SAMPLES // 32  # the cells of all the dwells in a file
    if name in names.COMPLEX:
        limit *= 2  # it may come as pairs of real numbers
    if (size := math.prod(shape)) > limit:  # wording it takes longer than reading a scalar
        check_limit(f"`{name}` of shape {names.shown(list(shape))}", size, limit, "values")


@dataclass
class Budget:
    """The memory that reading one dwell takes beyond the file itself.

    `reserve` hears of each allocation first, and may raise a `CoastlockError` to prevent it.
    """

    reserve: Reserve | None = None
    unpacked_bytes: int = 0

    def allocate(self, size: int) -> None:
        if self.reserve is not None:
            self.reserve(size)

    def unpack(self, size: int) -> None:
        check_limit("the unpacked file", self.unpacked_bytes + size, MAX_UNPACKED_BYTES, "bytes")
        self.unpacked_bytes += size
        self.allocate(size)
