import numpy as np
import pytest
from scipy.stats import multivariate_normal

from coastlock.dwell.types import Dwell
from coastlock.propagation.stratified import Stratified
from coastlock.registration.cells import cells_of
from coastlock.registration.curves import RANGES_KM, Library
from coastlock.registration.field import Field
from coastlock.registration.learn_curves import learn
from coastlock.registration.mixture import Family, Posterior
from coastlock.simulation.layer import Layer
from coastlock.simulation.scenes import trace
from tests.painted import AEGEAN, errors_km, fix_of, looking_at, paint


def test_the_shipped_library_is_what_its_command_rebuilds(tmp_path):
    Library.save(learn(150), tmp_path / "curves.npz")
    for leg in ("F", "F-high"):
        rebuilt, shipped = Library.load(leg, tmp_path / "curves.npz"), Library.load(leg)
        count = len(rebuilt.skip_km)
        assert count > 1
        np.testing.assert_allclose(rebuilt.height_km[:], shipped.height_km[:count], atol=0.26)
        np.testing.assert_allclose(rebuilt.skip_km, shipped.skip_km[:count], atol=1)


def test_the_librarys_low_rays_rise_and_focus_towards_the_skip_edge():
    library = Library.load("F")
    curve, edge = np.arange(len(library.skip_km)), RANGES_KM.searchsorted(library.skip_km) + 1
    for values in (library.height_km, library.power_db):
        assert np.mean(values[curve, edge] > values[curve, edge + 6]) > 0.85


def test_the_steep_rise_near_the_skip_edge_is_followed():
    height_km = np.arange(80.0, 500)
    plasma_mhz = 6 * np.sqrt((1 - ((height_km - 330) / 100) ** 2).clip(0))
    geometry = looking_at(*AEGEAN)
    path = Stratified(height_km, plasma_mhz, geometry, 9.6e6)
    assert np.ptp(path.reflection(geometry.range_km, 0)[0]) > 25
    truth = trace(geometry, Layer(sideways_km=5), propagation=lambda *_: path)
    assert errors_km(fix_of(geometry, paint(truth.land_share)).corrected, truth).mean() < 1.5


@pytest.mark.parametrize("readings", [0, 3, 9])
def test_the_posterior_is_bayes_rule_member_by_member(readings):
    rng = np.random.default_rng(readings)
    design, seen, at = rng.normal(size=(readings, 6)), rng.normal(size=readings), rng.normal(size=6)
    roots = rng.normal(size=(2, 6, 6))
    families = [
        Family(rng.normal(size=4), rng.normal(size=(4, 2)), r @ r.T, rng.normal(size=6))
        for r in roots
    ]
    found = Posterior(families, at, design.T @ design, design.T @ (seen - design @ at))

    weights, means, moments = [], [], []
    for family in families:
        covariance = np.linalg.inv(np.linalg.inv(family.covariance) + design.T @ design)
        foretold = design @ family.covariance @ design.T + np.eye(readings)
        for log_odds, mean in zip(
            family.log_odds, np.pad(family.means, [(0, 0), (0, 4)]) + family.centre, strict=True
        ):
            fit = multivariate_normal.pdf(seen, design @ mean, foretold) if readings else 1
            weights.append(np.exp(log_odds) * fit)
            means.append(mean + covariance @ design.T @ (seen - design @ mean))
            moments.append(covariance + np.outer(means[-1], means[-1]))
    mean, moment = (np.average(values, 0, weights) for values in (means, moments))
    np.testing.assert_allclose(found.mean, mean, atol=0.01)
    np.testing.assert_allclose(found.covariance(), moment - np.outer(mean, mean), atol=0.03)


@pytest.mark.parametrize("grid", [(40, 12), (3, 1)])
def test_a_fields_shortcuts_agree_with_its_whole_jacobian(grid):
    field = Field(cells := cells_of(Dwell(np.ones(1), None, looking_at(*AEGEAN, grid=grid))))
    root = np.random.default_rng(0).normal(size=(field.size, field.size))
    along, across = (
        field.jacobian(cells.every, np.outer(one, cells.every >= 0)) @ root for one in np.eye(2)
    )
    expected = [(a * b).sum(axis=1) for a, b in ((along, along), (across, across), (along, across))]
    np.testing.assert_allclose(field.covariances(root @ root.T), expected, atol=1e-8)
    np.testing.assert_allclose(field.at(cells.every, root[:, 0]), [along[:, 0], across[:, 0]])
