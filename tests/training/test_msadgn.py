"""Each equation of arXiv 2402.06315, against arithmetic done without torch."""

import math
from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.special import expit, log_softmax, softmax

from coastlock_training.config import configure
from coastlock_training.domains import Batch, Sampler
from coastlock_training.loop import learning_rate, total_steps
from coastlock_training.methods.adversary import reverse_gradient
from coastlock_training.methods.base import Task, class_loss
from coastlock_training.methods.msadgn import Msadgn
from coastlock_training.methods.pseudo_labels import (
    Prototypes,
    above,
    dynamic_threshold,
    top_share,
)

T = torch.tensor


def dense(heads, index, x):
    for layer, (weight, bias) in enumerate(heads.layers):
        x = np.maximum(x, 0) if layer else x
        x = x @ weight[index].detach().numpy() + bias[index].detach().numpy()
    return x


@pytest.fixture
def build(bumps):
    def method_and_batch(settings=None, labelled=1):
        domains = [bumps(name, slope) for name, slope in zip("abc", (0, 2, -3), strict=True)]
        domains[labelled:] = [domain.without_labels() for domain in domains[labelled:]]
        streams = Msadgn.streams(domains)
        torch.manual_seed(1)
        method = Msadgn(configure({"recipe": "paper"}, settings or {}), Task((1, 24), 3, streams))
        inputs, labels = Sampler(streams, 16, seed=0).draw(0)
        return method, Batch(inputs, inputs, labels)

    return method_and_batch


def test_prototypes_start_as_the_class_means():
    prototypes = Prototypes(2, 2)
    prototypes.update(T([[1.0, 0], [3, 0], [0, 5], [9, 9]]), T([0, 0, 1, 255]))
    assert prototypes.means.tolist() == [[2, 0], [0, 5]]


@pytest.mark.parametrize(("remember", "expected"), [(True, [2.36, 1.44]), (False, [3, 4])])
def test_prototypes_move_by_the_squared_cosine_and_keep_a_missing_class(remember, expected):
    prototypes = Prototypes(2, 2)
    prototypes.means[:] = T([[2.0, 0], [0, 5]])
    prototypes.update(T([[3.0, 4]]), T([0]), remember)  # ρ = 0.6
    np.testing.assert_allclose(prototypes.means, [expected, [0, 5]], rtol=1e-6)


def test_similarity_is_the_cosine():
    prototypes = Prototypes(2, 2)
    prototypes.means[:] = T([[2.0, 0], [0, 5]])
    np.testing.assert_allclose(prototypes.similarity(T([[3.0, 4]])), [[0.6, 0.8]], rtol=1e-6)


@pytest.mark.parametrize(
    ("progress", "threshold", "strength"),
    [(0, 0.4, 0), (0.1, 0.631059, 0.462117), (1, 0.899955, 0.999909)],
)
def test_threshold_and_reversal_follow_the_progress(build, progress, threshold, strength):
    assert dynamic_threshold(progress) == pytest.approx(threshold, abs=1e-6)
    assert build()[0].strength(progress) == pytest.approx(strength, abs=1e-6)


def test_a_score_must_exceed_the_threshold():
    assert above(T([[0.1, 0.75], [0.5, 0.25], [0.625, 0]]), 0.5).tolist() == [1, 255, 0]


def test_top_share_keeps_the_clearest_of_each_class_however_weak_the_class():
    scores = T([[[0.9, 0.1], [0.99, 0], [0.4, 0.6], [0.45, 0.55]]])
    assert top_share(scores, 0.5).tolist() == [[255, 0, 1, 255]]
    assert top_share(scores, 0).tolist() == [[255] * 4]
    assert top_share(scores, 1).tolist() == [[0, 0, 1, 1]]


def test_reversal_is_the_identity_with_a_negative_gradient():
    x = T([1.0, 2], requires_grad=True)
    reversed_x = reverse_gradient(x, 0.25)
    (reversed_x @ T([4.0, 8]) + x.sum()).backward()
    assert reversed_x.tolist() == [1, 2]
    assert x.grad.tolist() == [0, -1]


def test_a_domain_without_labels_adds_nothing_but_still_counts():
    logits = T([[[0.0, math.log(3)], [0, 0]], [[5, 0], [0, 5]]])
    loss = class_loss(logits, T([[1, 255], [255, 255]]))
    assert loss.item() == pytest.approx(-math.log(0.75) / 2)


def test_the_whole_loss_and_its_pseudo_labels(build):
    method, batch = build()
    network, progress = method.network, 0.15
    losses = method.losses(batch, progress)

    f = network.shared(batch.inputs).detach().numpy()
    labels = batch.labels.numpy().copy()
    means = np.stack([f[0][labels[0] == label].mean(0) for label in range(3)])
    for k in (1, 2):
        cosine = f[k] @ means.T / np.outer(*(np.linalg.norm(x, axis=1) for x in (f[k], means)))
        score = 0.2 * softmax(dense(network.heads, 0, f[k]), axis=1) + 0.8 * cosine
        threshold = expit(10 * progress) - 0.1
        labels[k] = np.where(score.max(1) > threshold, score.argmax(1), 255)
    assert method.pseudo_labels.tolist() == labels[1:].tolist()
    assert (labels[1:] != 255).any()

    extractor, domain_head = network.weighted
    g = extractor(batch.inputs).detach().numpy()
    own, domain = [], []
    for k, kept in enumerate(labels != 255):
        logs = log_softmax(dense(network.heads, k, f[k][kept]), axis=1)
        own.append(-logs[np.arange(kept.sum()), labels[k][kept]].sum() / max(kept.sum(), 1))
        domain.extend(-log_softmax(dense(domain_head, 0, g[k][kept]), axis=1)[:, k])
    pairs = []
    for index, (a, b) in enumerate(combinations(range(3), 2)):
        first, second = (expit(dense(method.adversary.heads, index, f[k])) for k in (a, b))
        pairs.append(-np.log(np.r_[first, 1 - second]).mean())

    expected = {"class": np.mean(own), "domain": np.mean(domain), "invariant": np.mean(pairs)}
    assert {name: loss.item() for name, loss in losses.items()} == pytest.approx(expected, 1e-4)


def test_rejected_samples_do_not_teach_the_domain_classifier(build):
    method, batch = build({"pseudo_labels": {"alpha": 1}})
    loss = method.losses(batch, 1)["domain"].item()
    assert (method.pseudo_labels == 255).all()
    logits = method.network.domain_logits(batch.inputs[0]).detach().numpy()
    assert loss == pytest.approx(-log_softmax(logits, axis=1)[:, 0].mean(), 1e-5)


def test_the_extractor_climbs_the_loss_that_the_discriminators_descend(build):
    method, batch = build()
    method.losses(batch, 1)["invariant"].backward()
    before = method.losses(batch, 1)["invariant"].item()
    changes = []
    for part in (method.network.shared, method.adversary):
        with torch.no_grad():
            for parameter in part.parameters():
                parameter -= 1e-3 * parameter.grad
        after = method.losses(batch, 1)["invariant"].item()
        changes.append(np.sign(after - before))
        before = after
    assert changes == [1, -1]


def test_prediction_mixes_the_classifiers_by_the_domain_weights(build):
    method, batch = build(labelled=3)
    network, inputs = method.network, batch.inputs[1]
    extractor, domain_head = network.weighted
    w = softmax(dense(domain_head, 0, extractor(inputs).detach().numpy()), axis=1)
    f = network.shared(inputs).detach().numpy()
    z = sum(w[:, [k]] * dense(network.heads, k, f) for k in range(3))
    probabilities, weights = network.predict(inputs)
    np.testing.assert_allclose(weights, w, atol=1e-6)
    np.testing.assert_allclose(probabilities, softmax(z, axis=1), atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "terms", "classifiers", "discriminators"),
    [
        ({}, {"class", "domain", "invariant"}, 3, 3),
        ({"discriminators": "single"}, {"class", "domain", "invariant"}, 3, 1),
        ({"discriminators": "none"}, {"class", "domain"}, 3, 0),
        ({"specific": False}, {"class", "invariant"}, 1, 3),
    ],
)
def test_ablations_remove_their_modules(build, settings, terms, classifiers, discriminators):
    method, batch = build({"msadgn": settings})
    assert set(method.losses(batch, 0.5)) == terms
    assert method.network.heads.count == classifiers
    assert (method.adversary.heads.count if method.adversary else 0) == discriminators


def test_balancing_wins_back_a_class_that_a_domain_is_losing(build):
    method, batch = build({"pseudo_labels": {"alpha": 1, "balance": 0.3, "selection": "fixed"}})
    batch = Batch(batch.inputs[:, :3], batch.clean[:, :3], batch.labels[:, :3])
    features = torch.ones(3, 3, method.network.shared.width)
    probabilities = T([[0.9, 0.1, 0], [0.55, 0.45, 0], [0, 0, 1]]).expand(2, 3, 3)
    rounds = [method.labeller(batch, features, probabilities, 0) for _ in range(9)]
    assert rounds[0].tolist() == [[0, 0, 2]] * 2
    assert rounds[-1].tolist() == [[0, 1, 2]] * 2


def test_the_paper_recipe_halves_its_rate_every_ten_of_fifty_epochs(build):
    method, _ = build()
    schedule = method.config.schedule
    assert total_steps(schedule, method.task.streams) == 50 * math.ceil(150 / 32)
    rates = [learning_rate(schedule, epoch / 50) for epoch in (0, 9.9, 10, 30, 49.9)]
    assert rates == pytest.approx([1e-4, 1e-4, 5e-5, 1.25e-5, 6.25e-6])
