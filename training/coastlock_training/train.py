"""From prepared domains to a trained, calibrated network."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import JsonValue

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import FrontEnd
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN
from coastlock.errors import DeviceError, InputError
from coastlock_training.calibration import calibrate
from coastlock_training.config import Config
from coastlock_training.domains import Domain, Stream
from coastlock_training.loop import Checkpoint, OnStep, Record, fit
from coastlock_training.methods import METHODS
from coastlock_training.methods.base import Task
from coastlock_training.networks import Classifier
from coastlock_training.warm_start import inherit


@dataclass(frozen=True)
class Trained:
    network: Classifier
    front_end: FrontEnd
    classes: tuple[str, ...]
    domains: tuple[str, ...]
    training: dict[str, JsonValue]  # how, for the manifest
    scores: dict[str, JsonValue]
    history: Sequence[Record] = ()


def train(
    domains: Sequence[Domain],
    front_end: FrontEnd,
    config: Config,
    *,
    start: Trained | None = None,
    held_out: Sequence[Domain] | None = None,
    checkpoint: Path | None = None,
    on_step: OnStep | None = None,
) -> Trained:
    """Train on what `front_end` has prepared.

    `start` gives the architecture, the classes and the first weights; the domains may differ from
    its own. The temperature and the scores come from `held_out`, or else from a share of each
    labelled domain. A run that finds its `checkpoint` goes on from there, to the same result.
    """
    config = _settled(config, front_end, start)
    streams = METHODS[config.method].streams(domains)
    classes = _classes(streams, config.classes, front_end)
    if held_out is None:
        rng = np.random.default_rng(config.seed)
        parts = [stream.split(config.schedule.held_out, rng) for stream in streams]
        streams, checks = [kept for kept, _ in parts], [held for _, held in parts]
    else:
        checks = [Stream.of(domain) for domain in held_out]
    task = Task(front_end.shape, len(classes), streams)
    with _seeded(config.seed):
        method = METHODS[config.method](config, task)
        if start:
            inherit(method.network, method.task, start.network, start.domains)
        method.to(_device(config))
        state = Checkpoint(checkpoint, _fingerprint(config, streams)) if checkpoint else None
        history = fit(method, streams, state, on_step)
    network = method.network.cpu()
    scores = calibrate(network, checks, classes)
    training: dict[str, JsonValue] = {
        "config": config.model_dump(mode="json", exclude={"labelled", "unlabelled", "front_end"}),
        "labelled": [stream.domain.name for stream in streams if stream.labelled],
        "cells": {stream.domain.name: len(stream.rows) for stream in streams},
        "last_step": dict(history[-1]),
        "temperature": network.temperature.item(),
        "torch": str(torch.__version__),
    }
    return Trained(network, front_end, classes, method.task.domains, training, scores, history)


def _settled(config: Config, front_end: FrontEnd, start: Trained | None) -> Config:
    changes: dict[str, object] = {}
    if isinstance(front_end, FeaturesFrontEnd):  # nothing says that their axis is symmetric
        changes["augmentation"] = config.augmentation.model_copy(update={"mirror": False})
    if start:
        if start.front_end != front_end:
            raise InputError("further training needs the front end of the model it starts from")
        changes |= {"network": start.network.architecture, "classes": start.classes}
    return config.model_copy(update=changes)


def _classes(
    streams: Sequence[Stream], names: tuple[str, ...] | None, front_end: FrontEnd
) -> tuple[str, ...]:
    """The class names, once the streams are seen to be fit to learn from."""
    for stream in streams:
        if not len(stream.rows):
            raise InputError(f"domain {stream.domain.name} has no usable cell")
    labels = [stream.labels(stream.rows).numpy() for stream in streams if stream.labelled]
    if not labels:
        raise InputError("training needs a labelled domain; found none")
    found: list[int] = np.unique(np.concatenate(labels)).tolist()
    if names is None and not isinstance(front_end, FeaturesFrontEnd):
        names = CLUTTER_CLASSES
    if names is None:
        if found[0] > 0:
            raise InputError(f"`labels` holds {found}; expected classes counted from 0")
        names = tuple(f"class{label}" for label in range(found[-1] + 1))
    if len(found) < 2 or found[-1] >= len(names) or len(set(names)) < len(names):
        raise InputError(
            f"`labels` holds {found}; expected at least two of 0 to {max(len(names), 2) - 1}, "
            f"or {UNKNOWN}, and a different name for each class ({', '.join(names)})"
        )
    return names


def _device(config: Config) -> str:
    if config.device == "cuda" and not torch.cuda.is_available():
        raise DeviceError("CUDA cannot be used: torch finds no device")
    return "cuda" if config.device != "cpu" and torch.cuda.is_available() else "cpu"


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    torch.set_flush_denormal(True)  # Adam's moments of idle weights would slow a CPU tenfold
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(False)


def _fingerprint(config: Config, streams: Sequence[Stream]) -> str:
    digest = hashlib.sha256(config.model_dump_json(exclude={"labelled", "unlabelled"}).encode())
    for stream in streams:
        sample = stream.rows[:: 1 + len(stream.rows) // 4096]
        digest.update(stream.domain.inputs[sample].tobytes())
        digest.update(stream.labels(stream.rows).numpy().tobytes())
    return digest.hexdigest()
