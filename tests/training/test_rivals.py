import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from coastlock.errors import InputError
from coastlock_training.config import configure
from coastlock_training.domains import Batch, Sampler
from coastlock_training.methods import METHODS
from coastlock_training.methods.base import Task
from coastlock_training.train import train

T = torch.tensor


@pytest.fixture
def domains(bumps):
    return [bumps("a"), bumps("b", 1).without_labels(), bumps("c", -1).without_labels()]


def build(name, domains):
    streams = METHODS[name].streams(domains)
    return METHODS[name](configure({"method": name}), Task((1, 24), 3, streams))


@pytest.mark.parametrize("name", METHODS)
def test_every_method_learns_a_task_that_carries_over(name, domains, bumps, front_end):
    if name == "dada":
        domains[-1] = bumps("c", -1)
    trained = train(domains, front_end, configure({"method": name, "schedule": {"steps": 60}}))
    unseen = bumps("d", 0.5)
    probabilities, weights = trained.network.predict(T(unseen.inputs))
    assert (probabilities.argmax(1).numpy() == unseen.labels).mean() > 0.9
    assert weights.shape == (150, len(trained.domains))


@pytest.mark.parametrize("name", ["ddc", "dan", "dann", "dsdgn", "dfgn", "bpl", "adgn"])
def test_a_semisupervised_rival_says_when_it_has_nothing_unlabelled(name, bumps):
    with pytest.raises(InputError, match=f"{name} needs an unlabelled domain"):
        build(name, [bumps("a"), bumps("b")])


def test_the_adaptation_rivals_pool_the_unlabelled_domains(domains):
    streams = METHODS["dann"].streams(domains)
    assert [(s.domain.name, len(s.rows)) for s in streams] == [("a", 150), ("b + c", 300)]


def test_ddc_is_the_distance_of_the_means_over_the_variance(domains):
    # The means are 1 and 5, and the variance of all four is 5.
    found = build("ddc", domains).discrepancy(T([[0.0], [2]]), T([[4.0], [6]]), progress=9)
    assert found.item() == pytest.approx(0.25 * 16 / 5)


def test_dan_is_the_maximum_mean_discrepancy(domains):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(6, 4)), rng.normal(1, size=(3, 4))
    scale = cdist(np.r_[x, y], np.r_[x, y], "sqeuclidean").mean()

    def kernel(a, b):
        distances = cdist(a, b, "sqeuclidean")
        return np.mean([np.exp(-distances / (scale * 2.0**n)) for n in range(-2, 3)])

    found = build("dan", domains).discrepancy(T(x), T(y), progress=9)
    assert found.item() == pytest.approx(kernel(x, x) + kernel(y, y) - 2 * kernel(x, y))


def test_adgn_sums_its_classifiers_gap_over_the_unlabelled_domains(domains):
    method = build("adgn", domains)
    with torch.no_grad():
        for heads, shares in ((method.network.heads, [2, 1, 1]), (method.rival, [1, 1, 2])):
            weight, bias = heads.layers[-1]
            weight[:], bias[:] = 0, T(shares).log()
    inputs, labels = Sampler(method.task.streams, 4, seed=0).draw(0)
    found = method.losses(Batch(inputs, inputs, labels), progress=9)["discrepancy"]
    assert found.item() == pytest.approx(-0.1 * 2 * (0.25 + 0 + 0.25) / 3)
