"""The `coastlock` entry point."""

import logging
import sys
from importlib import import_module

from coastlock.cli.app import app
from coastlock.errors import CoastlockError

# Importing a module adds its commands, in the order that `--help` lists them.
_MODULES = "demo classify locate inspect serve models simulate tables train adapt"


def main() -> None:
    for name in _MODULES.split():
        import_module(f"coastlock.cli.{name}")
    if sys.stderr.isatty():  # a person should hear why a first run is slow; a script need not
        logging.basicConfig(format="%(message)s")
        logging.getLogger("coastlock.system.compiled").setLevel(logging.INFO)
    try:
        app(prog_name="coastlock")
    except (CoastlockError, OSError) as error:
        sys.exit(f"coastlock: {error}")
