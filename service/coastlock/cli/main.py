"""The `coastlock` entry point."""

import sys
from importlib import import_module

from coastlock.cli.app import app
from coastlock.errors import CoastlockError

# Importing a module adds its commands, in the order that `--help` lists them.
_MODULES = "demo classify locate inspect serve models simulate train adapt"


def main() -> None:
    for name in _MODULES.split():
        import_module(f"coastlock.cli.{name}")
    try:
        app(prog_name="coastlock")
    except (CoastlockError, OSError) as error:
        sys.exit(f"coastlock: {error}")
