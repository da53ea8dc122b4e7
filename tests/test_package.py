"""What a user installs: a wheel built from the source distribution, run without torch."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.servers import clean_environment

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs Python on the unpacked wheel, outside the checkout, where importing torch fails."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(site := folder / "site")
    for compiled in (ROOT / "service").rglob("*.nb[ic]"):  # spares compiling the same source again
        (copy := site / compiled.relative_to(ROOT / "service")).parent.mkdir(
            parents=True, exist_ok=True
        )
        copy.write_bytes(compiled.read_bytes())
    (site / "torch.py").write_text("raise ModuleNotFoundError('no torch', name='torch')")

    def run(*words):
        environment = clean_environment(port=1, api_key="ignored") | {"PYTHONPATH": str(site)}
        command = [sys.executable, *words]
        return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)

    run.folder = folder
    return run


def test_the_wheel_carries_the_model_and_every_other_file(installed):
    store = installed("-c", "from coastlock.models.model import *; print(shipped_store())").stdout
    assert Path(store.strip()) == installed.folder / "site/coastlock/model_store"
    for source in (ROOT / "service", ROOT / "training"):
        for file in source.rglob("*.*"):
            if "__pycache__" not in file.parts:  # Python's and numba's caches
                assert (installed.folder / "site" / file.relative_to(source)).is_file()


def test_the_demo_corrects_its_dwell_and_draws_it(installed):
    demo = installed("-m", "coastlock", "demo")
    assert demo.returncode == 0, demo.stderr
    before_km, after_km = re.search(r"lay (\S+) km .* corrected, (\S+) km", demo.stdout).groups()
    assert "Fix: ok" in demo.stdout
    assert float(before_km) > 30
    assert float(after_km) < 2
    assert (installed.folder / "coastlock-demo.png").read_bytes().startswith(b"\x89PNG")


def test_help_imports_nothing_heavy(installed):
    imports = installed("-X", "importtime", "-m", "coastlock", "--help").stderr
    assert "typer" in imports
    assert not re.search(r"\| +(numpy|pydantic|fastapi|httpx)$", imports, re.MULTILINE)


def test_the_client_imports_no_part_of_the_pipeline(installed):
    imports = installed("-X", "importtime", "-c", "from coastlock import Client").stderr
    assert "httpx" in imports
    heavy = r"\| +(scipy|numba|onnxruntime|coastlock\.pipeline)$"
    assert not re.search(heavy, imports, re.MULTILINE)
