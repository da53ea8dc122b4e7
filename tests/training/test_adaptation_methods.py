"""The losses of CDN, CAMSDA-RMM and DADA, against values worked out by hand."""

from dataclasses import replace
from math import log

import numpy as np
import pytest
import torch

from coastlock.errors import InputError
from coastlock_training.config import configure
from coastlock_training.domains import Batch, Sampler
from coastlock_training.methods import METHODS
from coastlock_training.methods.base import Task
from coastlock_training.methods.camsda_rmm import moment_distances, shared_class_weights
from coastlock_training.methods.cdn import entropy_weights
from coastlock_training.methods.centroids import Centroids
from coastlock_training.methods.dada import association_losses
from coastlock_training.train import train

T = torch.tensor


def first_losses(settings, domains):
    config = configure(settings)
    streams = METHODS[config.method].streams(domains)
    torch.manual_seed(0)
    method = METHODS[config.method](config, Task((1, 24), 3, streams))
    inputs, labels = Sampler(streams, 16, seed=0).draw(0)
    return method, method.losses(Batch(inputs, inputs, labels), progress=1)


def test_centroids_start_at_the_mean_and_then_move_at_their_rate():
    centroids = Centroids(2, 1, rate=0.25)
    centroids.update(T([[2.0], [6]]), T([0, 0]))
    centroids.update(T([[8.0], [1]]), T([0, 1]))
    assert centroids.means.tolist() == [[5], [1]]


def test_pull_is_the_squared_distance_and_push_is_bounded():
    centroids = Centroids(3, 1, rate=0.25)
    centroids.means[:] = T([[0.0], [4], [100]])
    pull, push = centroids.pull_and_push(T([[1.0], [2], [50]]), T([0, 1, 255]))
    assert pull.item() == pytest.approx((1 + 4) / 2)
    assert push.item() == pytest.approx((1 / (1 + 9) + 4 / (4 + 4)) / 2)


def test_sources_that_could_be_the_target_weigh_most():
    weights = np.array([2, 1.811278, 1])  # 1 + the entropy of 1/2, 3/4 and 1
    found = entropy_weights(T([0, log(3), 40]))
    np.testing.assert_allclose(found, weights / weights.mean(), rtol=1e-5)


def test_cdn_domain_classifier_does_not_move_the_extractor(bumps):
    method, losses = first_losses({"method": "cdn"}, [bumps("a"), bumps("t", 2)])
    losses["domain"].backward()
    assert all(parameter.grad is None for parameter in method.network.parameters())
    assert all(parameter.grad.any() for parameter in method.origin.parameters())


def test_cdn_ablations_drop_their_terms(bumps):
    settings = {"method": "cdn", "cdn": {"weighting": False, "push": 0}}
    _, losses = first_losses(settings, [bumps("a"), bumps("t", 2)])
    assert {name for name, loss in losses.items() if loss} == {"class", "pull"}


def test_moment_distance_adds_the_first_and_second_moments():
    features = T([[[0.0, 0], [2, 0]], [[4, 4], [4, 4]]])
    # Means (1, 0) and (4, 4); mean squares (2, 0) and (16, 16).
    distance = 5 + (14**2 + 16**2) ** 0.5
    found = moment_distances(features, torch.ones(2, 2, 2))
    np.testing.assert_allclose(found, [[0, distance], [distance, 0]], rtol=1e-6)


def test_a_class_that_one_domain_lacks_is_left_out_of_the_match():
    labels = T([[0, 0, 1, 1], [0, 1, 2, 2]])
    weights = shared_class_weights(torch.eye(3)[labels])
    assert weights[0, 1].tolist() == [0.5] * 4
    assert weights[1, 0].tolist() == [1, 1, 0, 0]
    assert moment_distances(labels[..., None].float(), weights)[0, 1] == 0


@pytest.mark.parametrize("reweighting", [True, False])
def test_the_nearer_source_gets_more_weight(bumps, front_end, reweighting):
    settings = {"method": "camsda-rmm", "camsda_rmm": {"reweighting": reweighting, "moments": 0}}
    domains = [bumps("near", 0), bumps("far", 8), bumps("target", 0)]
    trained = train(domains, front_end, configure(settings, {"schedule": {"steps": 40}}))
    near, far = trained.network.fixed_weights.tolist()
    assert trained.domains == ("near", "far")
    assert near + far == pytest.approx(1)
    assert near > 0.6 if reweighting else near == 0.5


def test_camsda_finds_every_class_though_each_source_lacks_one(bumps, front_end):
    sources = [bumps(name) for name in "abc"]
    lacking = [
        replace(source, labels=np.where(source.labels == k, 255, source.labels).astype(np.uint8))
        for k, source in enumerate(sources)
    ]
    target = bumps("t", 1)
    config = configure({"method": "camsda-rmm", "schedule": {"steps": 60}})
    probabilities, _ = train([*lacking, target], front_end, config).network.predict(
        T(target.inputs)
    )
    assert (probabilities.argmax(1).numpy() == target.labels).mean() > 0.9


def test_association_losses():
    source, labels = torch.eye(2), T([0, 1])
    unknown = T([[log(3), 0], [0, 0]])
    # Out: (3/4, 1/4) and (1/2, 1/2). Back: the same. So the round trips home are 11/16 and 3/8.
    found = association_losses(source, labels, T([[0, log(4)]]), T([1]), unknown)
    round_trip = -(log(11 / 16) + log(3 / 8)) / 2
    visits = -(log(5 / 8) + log(3 / 8)) / 2
    assert [loss.item() for loss in found] == pytest.approx([round_trip, -log(0.8), visits], 1e-5)


@pytest.mark.parametrize(("name", "reads"), [("cdn", False), ("camsda-rmm", False), ("dada", True)])
def test_only_dada_reads_the_targets_labels(name, reads, bumps, front_end):
    target = bumps("t", 1)
    config = configure({"method": name, "schedule": {"steps": 5}})
    answers = [
        train([bumps("a"), domain], front_end, config).network.predict(T(target.inputs))[0]
        for domain in (target, replace(target, labels=target.labels[::-1].copy()))
    ]
    assert torch.equal(*answers) != reads


def test_dada_says_when_the_target_has_no_labels(bumps):
    with pytest.raises(InputError, match="dada needs a few `labels`"):
        METHODS["dada"].streams([bumps("a"), bumps("b"), bumps("t").without_labels()])
