"""The `coastlock` entry point."""

import importlib
import pkgutil
import sys

from coastlock import cli
from coastlock.cli.app import app
from coastlock.errors import CoastlockError


def main() -> None:
    for module in pkgutil.iter_modules(cli.__path__):
        importlib.import_module(f"{cli.__name__}.{module.name}")
    try:
        app(prog_name="coastlock")
    except (CoastlockError, OSError) as error:
        sys.exit(f"coastlock: {error}")
