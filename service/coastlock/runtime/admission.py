"""Which work is let in now: the memory that it may hold, and what counts as large."""

from threading import Lock
from typing import Self

from coastlock.dwell.types import Dwell
from coastlock.errors import BusyError
from coastlock.settings import MIB
from coastlock.system import metrics

LARGE_BYTES = 32 * MIB
_LARGE_CELLS = 16_384
_LARGE_ANSWER_BYTES = 2 * MIB  # slow readers of these must not crowd out a radar's dwells


def is_large(dwell: Dwell) -> bool:
    ranges, azimuths = dwell.grid
    return ranges * azimuths > _LARGE_CELLS or dwell.values.nbytes > LARGE_BYTES


class MemoryLimit:
    """Half is for large work and half for small, so neither kind can crowd out the other.

    Work that is alone in its half always fits: the limits on one dwell bound it.
    """

    def __init__(self, limit_bytes: int) -> None:
        self.half_bytes = limit_bytes // 2
        self.claims: set[Claim] = set()  # those that hold anything
        self.lock = Lock()
        metrics.IN_FLIGHT_BYTES.set_function(lambda: sum(c.bytes for c in self.claims.copy()))


class Claim:
    """One request's or queued dwell's share. It grows from any thread, until its block ends."""

    def __init__(self, limit: MemoryLimit, *, queued: bool = False) -> None:
        self.bytes = 0
        self.is_large = False
        self.wanted_bytes = 0  # in all, by the last call of `reserve`
        self._limit, self._is_queued = limit, queued
        self._used_bytes, self._released = 0, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def reserve(self, more_bytes: int, *, large: bool = False, forced: bool = False) -> None:
        """Before memory is taken. Raises BusyError, and changes nothing, if there is no room."""
        with self._limit.lock:
            if self._released:  # work that outlived its deadline
                raise BusyError("the request has ended")
            self.wanted_bytes = self._used_bytes + more_bytes
            if (total := self.wanted_bytes) <= self.bytes:
                self._used_bytes = total
                return
            large = large or self.is_large or total > LARGE_BYTES
            others = [c for c in self._limit.claims if c is not self and c.is_large == large]
            held = sum(other.bytes for other in others)
            # A backlog can wait in Redis, so it must not fill the half that uploads need.
            is_second = large and self._is_queued and any(other._is_queued for other in others)
            if not forced and (is_second or (held and held + total > self._limit.half_bytes)):
                raise BusyError(
                    f"the service is busy: other {'large' if large else 'small'} requests hold "
                    f"{held / MIB:.0f} MiB, this one needs {total / MIB:.0f} MiB, and the limit is "
                    f"{self._limit.half_bytes / MIB:.0f} MiB; try again"
                )
            self.bytes, self.is_large, self._used_bytes = total, large, total
            self._limit.claims.add(self)

    def reserve_for_answer(self, answer_bytes: int, *, forced: bool = False) -> None:
        """Grow to hold an answer until it has been sent; `forced` if it is too late to refuse."""
        self.reuse()
        self.reserve(answer_bytes, large=answer_bytes > _LARGE_ANSWER_BYTES, forced=forced)

    def reuse(self, kept_bytes: int = 0) -> None:
        """The rest of its memory is free again. It stays claimed, for what is reserved next."""
        self._used_bytes = kept_bytes

    def release(self) -> None:
        with self._limit.lock:
            self._released, self.bytes = True, 0
            self._limit.claims.discard(self)
