import numpy as np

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
