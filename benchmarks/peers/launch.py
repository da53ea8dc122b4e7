"""PyTriton from PyPI, in a virtual environment of its own, on loopback."""

import os
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import httpx
import psutil

from tests.servers import START_S, wait_until

ROOT = Path(__file__).parents[2]
PEERS = {"PyTriton": "nvidia-pytriton==0.7.0"}
_STARTS = 3
# What the pipeline imports, at our own versions. PyTriton keeps numpy 1, without which it
# misreads tensors.
_PIPELINE = (
    "jiter numba onnxruntime-gpu pydantic pydantic-settings platformdirs threadpoolctl zlib-ng"
)


def install(name: str) -> Path:
    folder = ROOT / ".tools" / "peers" / name.lower()
    python, done = folder / "bin" / "python", folder / "installed"
    pins = [PEERS[name], *(f"{package}=={version(package)}" for package in _PIPELINE.split())]
    if not done.exists() or done.read_text().split() != pins:
        venv.create(folder)
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
        subprocess.run([*pip, *pins], check=True)
        done.write_text("\n".join(pins))
    return python


@contextmanager
def peer(name: str, reference_graph: Path):
    """The running peer's port and process. On a busy machine its own start can time out."""
    with ExitStack() as stack:
        for tries_left in reversed(range(_STARTS)):
            try:
                running = stack.enter_context(_started(name, reference_graph))
                break
            except AssertionError:
                if not tries_left:
                    raise
        yield running


@contextmanager
def _started(name: str, reference_graph: Path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {
        "PYTHONPATH": f"{ROOT}:{ROOT / 'service'}",
        "LD_LIBRARY_PATH": sysconfig.get_config_var("LIBDIR"),  # Triton embeds Python
        "NUMBA_CACHE_DIR": str(ROOT / ".tools" / "peers" / "numba"),  # it has another numpy
        "REFERENCE_GRAPH": str(reference_graph),
    }
    command = [install(name), "-m", f"benchmarks.peers.on_{name.lower()}", str(port)]
    log = reference_graph.with_name(f"{name}.log")

    def ready() -> bool:
        assert process.poll() is None, log.read_text()
        try:
            url = f"http://127.0.0.1:{port}/v2/models/reference/ready"
            return httpx.get(url, trust_env=False, verify=False).is_success
        except httpx.TransportError:
            return False

    with log.open("wb") as sink:
        process = psutil.Popen(command, env=environment, cwd=log.parent, stdout=sink, stderr=sink)
    try:
        wait_until(ready, timeout_s=START_S)
        yield port, process
    finally:
        family = [process, *(process.children(recursive=True) if process.poll() is None else [])]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.terminate()
        for member in psutil.wait_procs(family, timeout=10)[1]:
            member.kill()
