"""Coordinate registration for sky-wave radar, from sea and land clutter."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coastlock.client import Client, ServiceError
    from coastlock.errors import CoastlockError, InputError
    from coastlock.library import OfflineAtlas, classify, load_model, register

__all__ = [
    "Client",
    "CoastlockError",
    "InputError",
    "OfflineAtlas",
    "ServiceError",
    "classify",
    "load_model",
    "register",
]

_MODULES = {
    "client": ("Client", "ServiceError"),
    "errors": ("CoastlockError", "InputError"),
    "library": ("OfflineAtlas", "classify", "load_model", "register"),
}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that the command line starts at once."""
    for module, exported in _MODULES.items():
        if name in exported:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
