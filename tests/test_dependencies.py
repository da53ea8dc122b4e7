"""What pyproject.toml claims. `make test-lowest` runs the other tests at these lowest ends."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def requirements(*extras):
    chosen = (line for extra in extras for line in PROJECT["optional-dependencies"][extra])
    return list(map(Requirement, [*PROJECT["dependencies"], *chosen]))


def versions(lines):
    pairs = (line.split("==") for line in lines.split())
    return {canonicalize_name(name): version for name, version in pairs}


def test_every_range_is_held_at_its_lowest_end():
    script = [sys.executable, ROOT / "scripts/lowest_versions.py"]
    lowest = versions(subprocess.check_output(script, text=True))
    for each in requirements(*PROJECT["optional-dependencies"].keys() - {"cuda", "dev"}):
        ends = [end.version for end in each.specifier if end.operator in (">=", "~=", "==")]
        assert [lowest[canonicalize_name(each.name)]] == ends


def test_every_range_holds_the_version_that_is_usually_tested():
    tested = versions((ROOT / "constraints.txt").read_text())
    tested.setdefault("onnxruntime", tested["onnxruntime-gpu"])
    for each in requirements("train", "cuda"):
        assert tested[canonicalize_name(each.name)] in each.specifier, each


@pytest.mark.parametrize(
    ("system", "machine", "build"),
    [
        ("linux", "x86_64", "onnxruntime-gpu"),
        ("win32", "AMD64", "onnxruntime-gpu"),
        ("linux", "aarch64", "onnxruntime"),
        ("darwin", "arm64", "onnxruntime"),
        ("darwin", "x86_64", "onnxruntime"),
    ],
)
def test_cuda_brings_one_onnx_runtime_and_only_bounded_nvidia_wheels(system, machine, build):
    platform = {"sys_platform": system, "platform_machine": machine}
    chosen = [x for x in requirements("cuda") if not x.marker or x.marker.evaluate(platform)]
    assert {each.name for each in chosen if each.name.startswith("onnxruntime")} == {build}
    nvidia = [each for each in chosen if each.name.startswith("nvidia-")]
    assert bool(nvidia) == (build == "onnxruntime-gpu")
    assert not any("99" in each.specifier for each in nvidia)
