"""Every method's whole loss on one batch, against the same worked out in numpy, sample by sample.

Only the extractor's features and the heads' weights come from the method.
"""

import math
from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import expit, log_softmax, softmax
from scipy.stats import entropy

from coastlock_training.config import configure
from coastlock_training.domains import Batch, Sampler
from coastlock_training.methods import METHODS
from coastlock_training.methods.base import Task

PROGRESS = 0.22
STRENGTH = 0.5 * (2 * expit(10 * PROGRESS) - 1)  # `alignment` is 0.5
SIZE = 16
NONE = 255


class Case:
    """`f` is [stream, sample, feature] of the augmented inputs, and `clean` of the others."""

    def __init__(self, name, bumps, settings=None):
        domains = [bumps("a"), bumps("b", 2), bumps("c", -3)]
        labelled = {"erm": 2, "cdn": 2, "camsda-rmm": 2, "dada": 3}.get(name, 1)
        domains[labelled:] = [domain.without_labels() for domain in domains[labelled:]]
        streams = METHODS[name].streams(domains)
        config = configure({"method": name, "recipe": "plain", "alignment": 0.5}, settings or {})
        torch.manual_seed(3)
        self.method = method = METHODS[name](config, Task((1, 24), 3, streams))
        clean, labels = Sampler(streams, SIZE, seed=0).draw(0)
        self.batch = Batch(clean + 0.5 * torch.randn_like(clean), clean, labels)
        self.x, self.y = self.batch.inputs.numpy(), labels.numpy()
        self.f, self.clean = self.features(self.x), self.features(clean.numpy())
        self.heads = method.network.heads
        for heads in (self.heads, getattr(method, "teacher", None)):
            if heads is not None:
                self._make_decisive(heads)

    def _make_decisive(self, heads):
        """So that some samples, of several classes, pass a threshold of confidence."""
        weight, bias = heads.layers[-1]
        logits = np.stack([dense(heads, self.clean, k) for k in range(heads.count)])
        gain = 4 / logits.std((1, 2)).mean()
        with torch.no_grad():
            weight *= gain
            bias -= gain * torch.tensor(logits.mean((1, 2)))[:, None]

    def features(self, x):
        return self.method.network.shared(torch.tensor(x).float()).detach().double().numpy()

    def losses(self):
        torch.manual_seed(0)
        return self.method.losses(self.batch, PROGRESS)

    def with_guesses(self, scores, threshold):
        guesses = np.where(scores.max(-1) > threshold, scores.argmax(-1), NONE)
        assert 0.1 < (guesses != NONE).mean() < 0.95
        return np.r_[self.y[:1], guesses]


def dense(heads, x, index=0):
    for layer, (weight, bias) in enumerate(heads.layers):
        x = np.maximum(x, 0) if layer else x
        x = x @ weight[index].detach().numpy() + bias[index, 0].detach().numpy()
    return x


def surprise(logits, label):
    return -log_softmax(logits)[label]


def class_loss(logits, labels):
    total = 0
    for own_logits, own_labels in zip(logits, labels, strict=True):
        each = [surprise(z, y) for z, y in zip(own_logits, own_labels, strict=True) if y != NONE]
        total += np.mean(each) if each else 0
    return total / len(labels)


def pairwise_loss(heads, f):
    losses = []
    for index, (a, b) in enumerate(combinations(range(len(f)), 2)):
        first, second = (expit(dense(heads, f[k], index)) for k in (a, b))
        losses.append(-np.log(np.r_[first, 1 - second]).mean())
    return np.mean(losses)


def centroids(f, labels):
    members = [f[labels == label] for label in range(3)]
    return np.stack([own.mean(0) if len(own) else np.zeros(f.shape[-1]) for own in members])


def cosines(f, means):
    return np.nan_to_num(1 - cdist(f, means, "cosine"))


def mixup_loss(case, labels, classify):
    torch.manual_seed(0)
    each = []
    for sample, part in enumerate(torch.empty(SIZE).uniform_().tolist()):
        other = 1 + sample % 2
        blend = part * case.x[0, sample] + (1 - part) * case.x[other, sample]
        logits, first, second = classify(case.features(blend[None])[0]), *labels[[0, other], sample]
        if second != NONE:
            each.append(part * surprise(logits, first) + (1 - part) * surprise(logits, second))
    return sum(each) / SIZE


def erm(case):
    assert len(case.f) == 2
    return {"class": class_loss(dense(case.heads, case.f), case.y)}


def first_domain_loss(case):
    return class_loss(dense(case.heads, case.f[:1]), case.y[:1])


def ddc(case):
    source, pool = case.f
    gap = np.sum((source.mean(0) - pool.mean(0)) ** 2) / np.r_[source, pool].var(0).sum()
    return {"class": first_domain_loss(case), "invariant": 0.25 * STRENGTH * gap}


def dan(case):
    source, pool = case.f
    scale = cdist(np.r_[source, pool], np.r_[source, pool], "sqeuclidean").mean()

    def kernel(a, b):
        distances = cdist(a, b, "sqeuclidean")
        return np.mean([np.exp(-distances / (scale * 2.0**n)) for n in range(-2, 3)])

    gap = kernel(source, source) + kernel(pool, pool) - 2 * kernel(source, pool)
    return {"class": first_domain_loss(case), "invariant": STRENGTH * gap}


def dann(case):
    assert len(case.f) == 2
    invariant = pairwise_loss(case.method.adversary.heads, case.f)
    return {"class": first_domain_loss(case), "invariant": invariant}


def dsdgn(case):
    labels = case.with_guesses(softmax(dense(case.heads, case.clean[1:]), -1), 0.9)
    return {
        "class": class_loss(dense(case.heads, case.f), labels),
        "invariant": pairwise_loss(case.method.adversary.heads, case.f),
    }


def dfgn(case):
    labels = case.with_guesses(softmax(dense(case.heads, case.clean[1:]), -1), 0.9)
    kept = labels != NONE
    pull = np.sum((case.f[kept] - centroids(case.f, labels)[labels[kept]]) ** 2, axis=1).mean()
    domains = np.arange(3)[:, None].repeat(SIZE, 1)
    return {
        "class": first_domain_loss(case),
        "centre": 0.003 * STRENGTH * pull,
        "invariant": class_loss(dense(case.method.adversary.heads, case.f), domains),
    }


def bpl(case):
    scores = []
    for own in case.clean[1:]:
        taught = softmax(dense(case.method.teacher, own), -1)
        means = centroids(own, np.where(taught.max(1) > 0.9, taught.argmax(1), NONE))
        scores.append((taught + cosines(own, means)) / 2)
    labels = case.with_guesses(np.stack(scores), 0.9)
    return {
        "class": class_loss(dense(case.heads, case.f), labels),
        "teacher": class_loss(dense(case.method.teacher, case.f[:1]), case.y[:1]),
        "mixup": mixup_loss(case, labels, lambda f: dense(case.heads, f)),
        "invariant": pairwise_loss(case.method.adversary.heads, case.f),
    }


def adgn(case):
    first, second = dense(case.heads, case.f), dense(case.method.rival, case.f)
    gaps = [np.abs(softmax(first[k], -1) - softmax(second[k], -1)).mean() for k in (1, 2)]
    return {
        "class": first_domain_loss(case) + class_loss(second[:1], case.y[:1]),
        "discrepancy": -0.1 * STRENGTH * sum(gaps),
    }


def msadgn(case, mixture=0, mixup=0):
    means = centroids(case.clean[0], case.y[0])
    scores = [
        0.2 * softmax(dense(case.heads, own), -1) + 0.8 * cosines(own, means)
        for own in case.clean[1:]
    ]
    labels = case.with_guesses(np.stack(scores), expit(10 * PROGRESS) - 0.1)
    extractor, domain_head = case.method.network.weighted
    origins = dense(domain_head, extractor(case.batch.inputs).detach().numpy())
    logits = np.stack([dense(case.heads, case.f, k) for k in range(3)])
    mixed = np.einsum("kdsc,dsk->dsc", logits, softmax(origins, -1))
    own = class_loss([logits[k, k] for k in range(3)], labels)
    losses = {
        "class": (1 - mixture) * own + mixture * class_loss(mixed, labels),
        "domain": np.mean([surprise(origins[k, i], k) for k, i in np.argwhere(labels != NONE)]),
        "invariant": pairwise_loss(case.method.adversary.heads, case.f),
    }
    if mixup:
        losses["mixup"] = mixup * mixup_loss(
            case, labels, lambda f: np.mean([dense(case.heads, f, k) for k in range(3)], axis=0)
        )
    return losses


def cdn(case):
    labels = np.r_[case.y[:2], dense(case.heads, case.clean[2:]).argmax(-1)].ravel()
    means = centroids(case.f[:2], case.y[:2])
    distances = cdist(np.concatenate(case.f), means, "sqeuclidean")
    own = np.array([row[label] for row, label in zip(distances, labels, strict=True)])
    rival = [np.delete(row, label).min() for row, label in zip(distances, labels, strict=True)]
    is_source = expit(dense(case.method.origin, case.f))[..., 0]
    weights = 1 + entropy([is_source[:2], 1 - is_source[:2]], base=2).ravel()
    each = list(map(surprise, dense(case.heads, np.concatenate(case.f[:2])), case.y[:2].ravel()))
    return {
        "class": np.average(each, weights=weights),
        "pull": STRENGTH * 0.003 * own.mean(),
        "push": STRENGTH * 0.1 * np.mean(own / (own + rival)),
        "domain": -(np.log(is_source[:2]).mean() + np.log(1 - is_source[2]).mean()) / 2,
    }


def camsda_rmm(case):
    pairs = dense(case.method.class_aware, case.f)
    members = [*np.eye(3)[case.y[:2]], softmax(pairs[2], -1).reshape(SIZE, 2, 3).sum(1)]
    scaled = case.f / np.sqrt(np.mean(case.f**2))

    def moment(order, own, other):
        kept = np.minimum(1, members[other].mean(0) / members[own].mean(0))
        return np.average(scaled[own] ** order, axis=0, weights=members[own] @ kept)

    def distance(a, b):
        gaps = [moment(order, a, b) - moment(order, b, a) for order in (1, 2)]
        return sum(map(np.linalg.norm, gaps)) / math.sqrt(scaled.shape[-1])

    to_target = np.array([distance(0, 2), distance(1, 2)])
    weights = 0.95 * 0.5 + 0.05 * (1 / to_target) / (1 / to_target).sum()
    logits = [dense(case.heads, case.f[:2], k) for k in range(2)]
    mixed = weights[0] * logits[0] + weights[1] * logits[1]
    own = class_loss([logits[0][0], logits[1][1]], case.y[:2])
    return {
        "class": own + class_loss(mixed, case.y[:2]),
        "moments": 0.5 * STRENGTH * weights @ (distance(0, 1) + to_target),
        "class_aware": class_loss(pairs[:2], case.y[:2] + np.array([[0], [3]])),
    }


def dada(case):
    source, known, unknown = np.concatenate(case.f[:2]), case.f[2], case.f[3]
    ends = case.y[:2].ravel()

    def walk(start, end):
        return softmax(start @ end.T / math.sqrt(start.shape[1]), 1)

    def astray(chances, starts):
        rows = zip(chances, starts, strict=True)
        return np.mean([-np.log(row[ends == label] + 1e-8).mean() for row, label in rows])

    round_trip = astray(walk(source, unknown) @ walk(unknown, source), ends)
    step = astray(walk(known, source), case.y[2])
    return {
        "class": class_loss(dense(case.heads, case.f[:3]), case.y[:3]),
        "divergence": STRENGTH * 0.5 * max(round_trip, step),
        "synchronisation": STRENGTH * 0.5 * -np.log(walk(source, unknown).mean(0)).mean(),
    }


WORKED = {
    worked.__name__.replace("_", "-"): worked
    for worked in (erm, ddc, dan, dann, dsdgn, dfgn, bpl, adgn, msadgn, cdn, camsda_rmm, dada)
}


def values(losses):
    return {name: loss.item() for name, loss in losses.items()}


@pytest.mark.parametrize("name", METHODS)
def test_the_loss_is_as_worked_out(name, bumps):
    case = Case(name, bumps)
    assert values(case.losses()) == pytest.approx(WORKED[name](case), rel=1e-3)


def test_the_loss_with_our_additions_is_as_worked_out(bumps):
    case = Case("msadgn", bumps, {"msadgn": {"mixture": 0.3, "mixup": 2}})
    assert values(case.losses()) == pytest.approx(msadgn(case, 0.3, 2), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "term", "factor"),
    [
        *((name, "invariant", -STRENGTH) for name in ("dann", "dsdgn", "dfgn", "bpl", "msadgn")),
        ("adgn", "discrepancy", -1),
        ("ddc", "invariant", 1),
        ("camsda-rmm", "class_aware", 1),
        ("dada", "divergence", 1),
        ("dada", "synchronisation", 1),
    ],
)
def test_the_extractor_gets_each_terms_gradient_or_its_reverse(name, term, factor, bumps):
    """A value cannot show a reversal, so set the gradient beside the worked loss's own slope."""
    case = Case(name, bumps)
    last = case.method.network.shared.layers[-1]
    weight_slope, bias_slope = torch.autograd.grad(case.losses()[term], (last.weight, last.bias))
    # Scaling a channel's weights and bias scales its feature, which comes last in `f`.
    slopes = (weight_slope * last.weight).sum(1) + bias_slope * last.bias
    channel, f, ends = slopes.abs().argmax().item(), case.f, []
    for step in (1e-5, -1e-5):
        case.f = f.copy()
        case.f[..., channel :: len(slopes)] *= 1 + step
        ends.append(WORKED[name](case)[term])
    assert slopes[channel].item() == pytest.approx(factor * (ends[0] - ends[1]) / 2e-5, rel=0.01)
