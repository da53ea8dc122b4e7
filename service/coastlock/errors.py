"""Failures that a user can act on. Their text is shown as it is, so it names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager

# What a lack of memory, descriptors or files raises. It says nothing about the dwell in hand.
MACHINE_FAULTS = ImportError, MemoryError, OSError


@contextmanager
def starting_thread() -> Iterator[None]:
    """Python reports a lack of threads as a RuntimeError, which would pass for a dwell's fault."""
    try:
        yield
    except RuntimeError as error:
        raise OSError(str(error)) from error


class CoastlockError(Exception):
    """The base of every error meant for a user."""


class InputError(CoastlockError):
    """A dwell, file or setting is not what was expected."""


class TooLargeError(InputError):
    """Input is past a stated limit."""


class TooManyDwellsError(TooLargeError):
    """A file holds more dwells than even a scan may."""


class SeveralDwellsError(InputError):
    """A file holds several dwells, where one answer is due."""


class ModelError(CoastlockError):
    """A model version is damaged or does not fit."""


class DeviceError(CoastlockError):
    """The device cannot run the model."""


class BusyError(CoastlockError):
    """There is no room for the work now; the same may succeed shortly."""

    def __init__(self, message: str, retry_after_s: int = 1) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class QueueFullError(BusyError):
    """The scan queue, or its Redis, holds all that it may."""


class QueueUnavailableError(CoastlockError):
    """Redis is missing, down or cannot write. Asking again later may work."""


class UnfitRedisError(QueueUnavailableError):
    """Redis answers, but is not one that scans can be trusted to."""


class KeyReusedError(CoastlockError):
    """An idempotency key came again with other files."""


class NotInLogError(CoastlockError):
    """The fix log holds nothing of a radar, or no such fix."""


class NoSuchScanError(CoastlockError):
    """The scan never existed, or has expired."""
