"""The command line on a machine with an NVIDIA driver that cannot serve, played by a stub."""

import json
import shutil
import subprocess
import sys

import pytest

from coastlock.dwell.write import write_dwell
from coastlock.inference.devices import in_one_line, ort
from coastlock.models.model import shipped_store
from tests.servers import clean_environment

needs_stub = pytest.mark.skipif(
    sys.platform != "linux"
    or not shutil.which("cc")
    or "CUDAExecutionProvider" not in ort.get_available_providers(),
    reason="the stub needs Linux, a C compiler and ONNX Runtime's GPU build",
)


@pytest.fixture
def coastlock(tmp_path, coast_dwell):
    """Runs a command under a driver for that version of CUDA, and with a broken cuBLAS."""
    write_dwell(coast_dwell, tmp_path / "d.npz")

    def run(cuda, *arguments):
        source = f"int cuDriverGetVersion(int *version) {{ *version = {cuda}; return 0; }}"
        compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
        subprocess.run(compiler, input=source, text=True, check=True)
        for major in (12, 13):
            (tmp_path / f"libcublasLt.so.{major}").touch()
        env = clean_environment(data_dir=tmp_path / "data") | {"LD_LIBRARY_PATH": str(tmp_path)}
        command = [sys.executable, "-m", "coastlock", *arguments, "d.npz", "--json"]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@needs_stub
@pytest.mark.parametrize(
    ("command", "field"),
    [(["classify"], "labels"), (["evaluate", shipped_store() / "1"], "accuracy")],
)
def test_without_the_libraries_json_stays_clean_and_one_line_says_why(coastlock, command, field):
    done = coastlock(13000, *command)
    assert done.returncode == 0
    assert field in json.loads(done.stdout)
    (line,) = done.stderr.splitlines()
    assert line.startswith("coastlock: the GPU is not in use: ")
    assert line.endswith("install the [cuda] extra")


@needs_stub
@pytest.mark.parametrize(("device", "status", "answers"), [("auto", 0, 1), ("cuda", 1, 0)])
def test_an_old_driver_is_named_in_one_line(coastlock, device, status, answers):
    done = coastlock(11080, "classify", "--device", device)
    assert (done.returncode, len(done.stdout.splitlines())) == (status, answers)
    (line,) = done.stderr.splitlines()
    assert "the NVIDIA driver runs CUDA 11.8" in line
    assert line.endswith(f"driver {580 if ort.cuda_version.startswith('13') else 525} or later")


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (
            "100: no CUDA-capable device is detected",
            "CUDA failure 100: no CUDA-capable device is detected",
        ),
        (
            "209: no kernel image is available for execution on the device",
            "no kernels for this model of GPU",
        ),
    ],
)
def test_the_cause_is_taken_out_of_its_cpp(failure, cause):
    text = (
        "/onnxruntime_src/cuda_call.cc:129 std::conditional_t<THRW, void, Status> CudaCall(ERRTYPE)"
        f"\n[with ERRTYPE = cudaError] CUDA failure {failure} ; GPU=-1 ; hostname=radar ; line=282"
    )
    line = in_one_line(RuntimeError(text))
    assert line.endswith(cause)
    assert "Call" not in line
