"""Prints pip constraints that hold each range in pyproject.toml at its lowest end."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["train"]:
    lowest = re.match(r"([\w.-]+)[^;]*?(?:>=|~=|==) *([\w.]+)", requirement)
    if lowest is None:
        raise SystemExit(f"{requirement} states no lowest version")
    print(f"{lowest[1]}=={lowest[2]}")
