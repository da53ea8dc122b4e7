"""One training run of a benchmark, and what is kept of it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from time import process_time
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel

import coastlock
import coastlock_training
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, Labels
from coastlock.errors import InputError
from coastlock.results.scores import Scores, score
from coastlock_training.benchmark.data import Data, Dwells
from coastlock_training.benchmark.studies import Protocol, Scenario
from coastlock_training.classical import score_three_lines
from coastlock_training.config import Config
from coastlock_training.domains import Domain
from coastlock_training.loop import Record
from coastlock_training.train import Trained, train
from coastlock_training.versions import write_version

SHOWN = Scenario(0, 1)  # the scenario whose features the report draws
TARGET_LABELS_PER_CLASS = 3
_SCARCE_ONE_IN = 5
_EMBEDDED_CELLS = 150  # of each domain


class RunScores(BaseModel, frozen=True):
    format: Literal[1] = 1
    scores: Scores
    classes: tuple[str, ...]
    cpu_s: float
    source_accuracy: float | None = None  # the mean over the sources that were given no labels
    domain_weights: dict[str, float] = {}  # their mean on the target
    history: list[Record] = []
    features: list[list[list[float]]] = []  # [domain, cell, feature]
    feature_labels: list[list[int]] = []


@cache
def code_fingerprint() -> str:
    """Changes with any file of Coastlock's two packages, and with the libraries that compute."""
    digest = hashlib.sha256(" ".join(map(version, ("torch", "numpy", "scipy"))).encode())
    for package in (coastlock, coastlock_training):
        root = Path(package.__path__[0])
        for path in sorted(root.rglob("[!.]*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Run:
    config: Config
    protocol: Protocol
    scenario: Scenario

    def key(self, data: Data) -> str:
        """Equal only for the same data, code and settings, whichever study asks for the run."""
        identity = (
            data.fingerprint,
            code_fingerprint(),
            self.config.model_dump_json(),
            # What is left unset of these, the data decide.
            self.config.model_dump_json(include={"front_end"}, exclude_unset=True),
            self.protocol,
            self.scenario,
        )
        return f"{self.config.method}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"

    def perform(self, data: Data, model: Path | None = None) -> RunScores:
        """Train and score, and write the network as a model version if given a folder for it."""
        began, (target, labelled) = process_time(), self.scenario
        front_end, domains = data.prepared(self.config, labelled)
        if self.protocol == "classical":
            assert isinstance(data, Dwells)
            scores = score_three_lines(data.dwells[target], front_end)
            return RunScores(scores=scores, classes=CLUTTER_CLASSES, cpu_s=process_time() - began)
        given, scored = self.arrange(domains)
        trained = train(given, front_end, self.config)
        if model:
            write_version(trained, model)
        if self.config.device != "cpu" and torch.cuda.is_available():
            trained.network.cuda()
        scores, weights = _scored(trained, scored)
        source_accuracy = None
        if self.protocol == "generalise":
            sources = [domain for at, domain in enumerate(domains) if at not in self.scenario]
            source_accuracy = float(np.mean([_scored(trained, d)[0].accuracy for d in sources]))
        outcome = RunScores(
            scores=scores,
            classes=trained.classes,
            cpu_s=process_time() - began,
            source_accuracy=source_accuracy,
            domain_weights=dict(zip(trained.domains, weights, strict=True)),
            history=list(trained.history),
        )
        shown = self.scenario == SHOWN and self.config.seed == 0
        return _with_features(outcome, trained, domains) if shown else outcome

    def arrange(self, domains: list[Domain]) -> tuple[list[Domain], Domain]:
        """What the method is given, and what it is scored on."""
        source, target = domains[self.scenario.labelled], domains[self.scenario.target]
        sources = [domain for domain in domains if domain is not target]
        rest = [domain for domain in sources if domain is not source]
        if self.protocol == "all-labelled":
            return [source, *rest], target
        if self.protocol == "skewed":
            rest = [_skewed(domain, parity) for parity, domain in enumerate(rest)]
        if self.protocol in ("generalise", "skewed"):
            return [source, *(domain.without_labels() for domain in rest)], target

        seen, scored = _halves(target, self.config.seed)
        if self.protocol == "few-labels":
            return [source, _few_labelled(seen)], scored
        if self.protocol == "missing-class":
            sources = [_lacking(domain, turn) for turn, domain in enumerate(sources)]
        return [*([source] if self.protocol == "adapt" else sources), seen.without_labels()], scored


def _scored(trained: Trained, domain: Domain) -> tuple[Scores, list[float]]:
    probabilities, weights = trained.network.predict(torch.from_numpy(domain.inputs))
    confidence, answers = probabilities.max(-1)
    scores = score(_labels(domain), answers.numpy(), confidence.numpy(), trained.classes)
    return scores, weights.mean(0).tolist()


def _labels(domain: Domain) -> Labels:
    assert domain.labels is not None
    return domain.labels


def _halves(domain: Domain, seed: int) -> tuple[Domain, Domain]:
    """Dwells go whole, since a cell's input holds its neighbours."""
    members: dict[int, list[int]] = {}
    for row, dwell in enumerate(domain.groups(np.arange(len(domain.inputs))).tolist()):
        members.setdefault(dwell, []).append(row)
    if len(dwells := list(members.values())) < 2:
        raise InputError(
            f"domain {domain.name} has one dwell; adaptation needs one to see and another to score"
        )
    halves = np.array_split(np.random.default_rng(seed).permutation(len(dwells)), 2)
    seen, scored = (domain.take(np.concatenate([dwells[at] for at in half])) for half in halves)
    return seen, scored


def _skewed(domain: Domain, parity: int) -> Domain:
    labels = _labels(domain)
    kept = np.random.default_rng(parity).integers(_SCARCE_ONE_IN, size=len(labels)) == 0
    return domain.take(np.flatnonzero(kept | (labels % 2 == parity % 2)))


def _lacking(domain: Domain, turn: int) -> Domain:
    labels = _labels(domain)
    classes = np.unique(labels[labels != UNKNOWN])
    return domain.take(np.flatnonzero(labels != classes[turn % len(classes)]))


def _few_labelled(domain: Domain) -> Domain:
    labels = _labels(domain).copy()
    for label in np.unique(labels):
        labels[np.flatnonzero(labels == label)[TARGET_LABELS_PER_CLASS:]] = UNKNOWN
    return replace(domain, labels=labels)


@torch.no_grad()
def _with_features(outcome: RunScores, trained: Trained, domains: list[Domain]) -> RunScores:
    rng, like = np.random.default_rng(0), trained.network.temperature
    samples = [d.take(rng.permutation(len(d.inputs))[:_EMBEDDED_CELLS]) for d in domains]
    features = [trained.network.shared(torch.from_numpy(s.inputs).to(like)) for s in samples]
    update = {
        "features": [part.double().round(decimals=3).tolist() for part in features],
        "feature_labels": [_labels(sample).tolist() for sample in samples],
    }
    return outcome.model_copy(update=update)
