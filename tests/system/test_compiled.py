import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from coastlock.system.compiled import Floats2, inner, kernel


@inner
def _square(x):
    return x * x


@kernel
def _sum_of_squares(values: Floats2, scale: float) -> float:
    total = 0.0
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            total += _square(values[row, column])
    return scale * total


def test_a_kernel_takes_any_layout_and_type_of_its_arrays():
    values = np.array([[1, 2], [3, 4]], np.float32)
    at_odd_offset = np.frombuffer(b"x" + values.tobytes(), np.float32, offset=1).reshape(2, 2)
    for form in (values, values.T, values.astype(">f8"), at_odd_offset, values.tolist()):
        assert _sum_of_squares(form, np.int8(2)) == 60


def test_only_a_first_run_says_that_it_compiles(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from coastlock.system.compiled import compile_kernels, kernel\n"
        "@kernel\n"
        "def twice(x: float) -> float: return 2 * x\n"
        "import logging; logging.basicConfig(level='INFO')\n"
        "compile_kernels()"
    )
    run = partial(subprocess.run, [sys.executable, script], capture_output=True, check=True)
    assert (run().stderr.count(b"compiling"), run().stderr) == (1, b"")


@pytest.mark.parametrize(("helper", "compiled_here"), [(["child"], 0), (["fail"], 1)])
def test_a_long_lived_process_leaves_compiling_to_another(tmp_path, helper, compiled_here):
    (script := tmp_path / "script.py").write_text(
        "import sys\n"
        "from numba.core import event\n"
        "from coastlock.system.compiled import compile_kernels_apart, kernel\n"
        "@kernel\n"
        "def twice(x: float) -> float: return 2 * x\n"
        "if sys.argv[1] == 'parent':\n"
        "    with event.install_recorder('numba:run_pass') as passes:\n"
        "        compile_kernels_apart([sys.executable, __file__, *sys.argv[2:]])\n"
        "        print(twice(2), int(bool(passes.buffer)))\n"
        "elif sys.argv[1] == 'child':\n"
        "    twice(1)"
    )
    printed = subprocess.check_output([sys.executable, script, "parent", *helper], text=True)
    assert printed == f"4.0 {compiled_here}\n"


def test_a_change_in_another_file_is_compiled_in(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from coastlock.system.compiled import kernel\n"
        "from other import SCALE, shifted\n"
        "@kernel\n"
        "def scaled(x: int) -> int: return SCALE * shifted(x)\n"
        "print(scaled(1))"
    )
    (tmp_path / "other.py").write_text(
        "from coastlock.system.compiled import inner\n"
        "from last import SCALE, shift\n"
        "@inner\n"
        "def shifted(x): return x + shift()"
    )

    def run(scale, shift):
        (tmp_path / "last.py").write_text(
            "import os\n"
            "from coastlock.system.compiled import inner\n"
            "SCALE = int(os.environ['SCALE'])\n"
            "@inner\n"
            f"def shift(): return {shift}"
        )
        command = ["env", f"SCALE={scale}", sys.executable, "-B", script]
        return int(subprocess.check_output(command))

    assert [run(2, 1), run(3, 1), run(3, 2)] == [4, 6, 9]
