"""Failures that a user can act on. Their text is shown as it is, so it names the cause."""

# What a lack of memory, descriptors or files raises. It says nothing about the dwell in hand.
MACHINE_FAULTS = ImportError, MemoryError, OSError


class CoastlockError(Exception):
    """The base of every error meant for a user."""


class InputError(CoastlockError):
    """A dwell, file or setting is not what was expected."""


class TooLargeError(InputError):
    """Input is past a stated limit."""


class ModelError(CoastlockError):
    """A model version is damaged or does not fit."""


class DeviceError(CoastlockError):
    """The device cannot run the model."""
