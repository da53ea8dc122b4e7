import numpy as np
import pytest

from coastlock.propagation.mirror import Mirror
from coastlock.registration.cells import RadarCells
from coastlock.registration.field import Field
from tests.painted import AEGEAN, looking_at


@pytest.mark.parametrize("grid", [(40, 24), (30, 1), (1, 9)])
def test_sums_by_beams_and_ranges_equal_those_over_single_cells(grid):
    cells, rng = RadarCells(Mirror(looking_at(*AEGEAN, grid=grid))), np.random.default_rng(0)
    field = Field(cells)
    along, across = np.stack([field.at(cells.every, unit) for unit in np.eye(field.size)], -1)
    rates = rng.normal(size=(2, len(cells.every)))
    design = rates[0, :, None] * along + rates[1, :, None] * across
    np.testing.assert_allclose(field.gram(rates), design.T @ design, atol=1e-9)
    np.testing.assert_allclose(field.total(rates), design.sum(axis=0), atol=1e-9)

    covariance = np.cov(rng.normal(size=(field.size, 50)))
    pairs = (along, along), (across, across), (along, across)
    expected = [(left @ covariance * right).sum(axis=1) for left, right in pairs]
    np.testing.assert_allclose(field.covariances(covariance), expected, atol=1e-9)
