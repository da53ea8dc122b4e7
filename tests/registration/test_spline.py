import numpy as np
import pytest
from scipy.interpolate import make_interp_spline

from coastlock.registration.spline import Spline


@pytest.mark.parametrize("shape", [(2, 3), (3, 2), (4, 5), (60, 14)])
def test_it_is_scipys_spline_within_the_knots_and_level_beyond(shape):
    rng = np.random.default_rng(0)
    rows, columns = (rng.uniform(0.1, 30, count).cumsum() for count in shape)
    table = rng.normal(size=(*shape, 5))
    row, column = (rng.uniform(knots[0] - 9, knots[-1] + 9, 40) for knots in (rows, columns))
    expected = table
    for knots, at in ((rows, row), (columns, column)):
        spline = make_interp_spline(knots, expected, k=min(3, len(knots) - 1))
        expected = spline(at.clip(knots[0], knots[-1])).swapaxes(0, 1)
    found = Spline(rows, columns, table)(row[:, None], column)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_one_knot_a_repeated_knot_and_no_place_are_taken():
    spline = Spline(np.array([1.0, 3, 3]), np.array([7.0]), np.array([[[10.0]], [[30]], [[30]]]))
    found = spline(np.array([2, np.inf, np.nan, 2]), np.array([0, 7.5, 7, np.nan]))
    np.testing.assert_allclose(found[:, 0], [20, 30, np.nan, np.nan])
    assert spline(np.zeros(0), np.zeros(0)).shape == (0, 1)
