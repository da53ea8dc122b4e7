"""One training run of a benchmark, and what is kept of it."""

import hashlib
from dataclasses import dataclass, replace
from time import process_time
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel

from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, Labels
from coastlock.results.scores import Scores, score
from coastlock_training.benchmark.data import Data
from coastlock_training.benchmark.studies import ABLATED, Protocol, Scenario
from coastlock_training.classical import score_three_lines
from coastlock_training.config import Config
from coastlock_training.domains import Domain
from coastlock_training.loop import Record
from coastlock_training.train import Trained, train

SHOWN = ABLATED[0]  # the scenario whose features the report draws
TARGET_LABELS_PER_CLASS = 3
_EMBEDDED_CELLS = 150  # of each domain


class RunScores(BaseModel, frozen=True):
    format: Literal[1] = 1
    scores: Scores
    classes: tuple[str, ...]
    cpu_s: float
    domain_weights: dict[str, float] = {}  # their mean on the target
    history: list[Record] = []
    features: list[list[list[float]]] = []  # [domain, cell, feature]
    feature_labels: list[list[int]] = []


@dataclass(frozen=True)
class Run:
    config: Config
    protocol: Protocol
    scenario: Scenario

    def key(self, fingerprint: str) -> str:
        """Equal for runs that would give the same outcome, whichever study asks for them."""
        settings = self.config.model_dump_json(exclude_defaults=True, exclude={"recipe"})
        identity = f"{fingerprint} {settings} {self.protocol} {self.scenario}"
        return f"{self.config.method}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"

    def perform(self, data: Data) -> RunScores:
        began, target = process_time(), self.scenario.target
        front_end = data.front_end(self.config, self.scenario.labelled)
        if self.protocol == "classical":
            scores = score_three_lines(data.dwells[target], front_end)
            return RunScores(scores=scores, classes=CLUTTER_CLASSES, cpu_s=process_time() - began)
        domains = data.domains(front_end)
        given, scored = self.arrange(domains)
        trained = train(given, front_end, self.config)
        probabilities, weights = trained.network.predict(torch.from_numpy(scored.inputs))
        confidence, answers = probabilities.max(-1)
        outcome = RunScores(
            scores=score(_labels(scored), answers.numpy(), confidence.numpy(), trained.classes),
            classes=trained.classes,
            cpu_s=process_time() - began,
            domain_weights=dict(zip(trained.domains, weights.mean(0).tolist(), strict=True)),
            history=list(trained.history),
        )
        shown = self.scenario == SHOWN and self.config.seed == 0
        return _with_features(outcome, trained, domains) if shown else outcome

    def arrange(self, domains: list[Domain]) -> tuple[list[Domain], Domain]:
        """What the method is given, and what it is scored on."""
        source, target = domains[self.scenario.labelled], domains[self.scenario.target]
        others = [domain for domain in domains if domain is not target]
        if self.protocol == "generalise":
            return [
                source,
                *(other.without_labels() for other in others if other is not source),
            ], target

        order = np.random.default_rng(self.config.seed).permutation(len(target.inputs))
        seen, scored = (target.take(half) for half in np.array_split(order, 2))
        if self.protocol == "few-labels":
            return [source, _few_labelled(seen)], scored
        if self.protocol == "missing-class":
            others = [
                other.take(np.flatnonzero(_labels(other) != missing))
                for missing, other in enumerate(others)
            ]
        return [*([source] if self.protocol == "adapt" else others), seen.without_labels()], scored


def _labels(domain: Domain) -> Labels:
    assert domain.labels is not None
    return domain.labels


def _few_labelled(domain: Domain) -> Domain:
    labels = _labels(domain).copy()
    for label in np.unique(labels):
        labels[np.flatnonzero(labels == label)[TARGET_LABELS_PER_CLASS:]] = UNKNOWN
    return replace(domain, labels=labels)


@torch.no_grad()
def _with_features(outcome: RunScores, trained: Trained, domains: list[Domain]) -> RunScores:
    rng = np.random.default_rng(0)
    samples = [d.take(rng.permutation(len(d.inputs))[:_EMBEDDED_CELLS]) for d in domains]
    features = [trained.network.shared(torch.from_numpy(sample.inputs)) for sample in samples]
    update = {
        "features": [part.double().round(decimals=3).tolist() for part in features],
        "feature_labels": [_labels(sample).tolist() for sample in samples],
    }
    return outcome.model_copy(update=update)
