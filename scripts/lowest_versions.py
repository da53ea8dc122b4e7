"""Prints pip constraints that hold each range in pyproject.toml at its lowest end."""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
del extras["cuda"], extras["dev"]  # the tests need no GPU, and their own tools are no claim
for requirement in chain(project["dependencies"], *extras.values()):
    lowest = re.match(r"([\w.-]+)[^;]*?(?:>=|~=|==) *([\w.]+)", requirement)
    if lowest is None:
        raise SystemExit(f"{requirement} states no lowest version")
    print(f"{lowest[1]}=={lowest[2]}")
