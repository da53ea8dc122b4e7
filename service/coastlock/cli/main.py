"""The `coastlock` entry point."""

import sys
from importlib import import_module

from coastlock.cli.app import app
from coastlock.errors import CoastlockError

# Importing a module adds its commands, in the order that `--help` lists them.
_MODULES = "demo classify serve worker models simulate train evaluate adapt label benchmark"


def main() -> None:
    for name in _MODULES.split():
        import_module(f"coastlock.cli.{name}")
    try:
        app(prog_name="coastlock")
    except (CoastlockError, OSError) as error:
        sys.exit(f"coastlock: {error}")
