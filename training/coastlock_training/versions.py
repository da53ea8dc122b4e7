"""Writing a trained network as a model version, and reading one back to train it further."""

import math
import shutil
import uuid
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.dwell.types import Dwell, Floats
from coastlock.errors import InputError, ModelError
from coastlock.inference.network import Network
from coastlock.models.manifest import GRAPH_FILE, Manifest, checksum
from coastlock.models.model import read_verified
from coastlock.models.probes import Probes
from coastlock_training.config import Architecture
from coastlock_training.export import to_onnx
from coastlock_training.networks import Classifier
from coastlock_training.train import Trained

WEIGHTS_FILE = "weights.safetensors"

_CHECKED_BATCHES = {1: 0.3, 2: 2.0, 7: 1.4, 600: 1.0}  # cells: a table's width, over the model's
_TOLERANCE = 1e-3


def refuse_to_overwrite(folder: Path) -> None:
    """Call before training too, so that a taken name costs no time. An empty folder is free."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and a model is never overwritten")


def write_version(trained: Trained, folder: Path) -> Manifest:
    """The folder appears whole or not at all, and only if the graph agrees with torch."""
    refuse_to_overwrite(folder)
    front_end, scaling = trained.front_end, None
    if isinstance(front_end, FeaturesFrontEnd):  # also where training began from revision 1
        front_end = scaling = front_end.model_copy(update={"revision": 2})
    metadata = {
        "classes": trained.classes,
        "domains": trained.domains,
        "front_end": front_end.model_dump(mode="json"),
    }
    files = {
        GRAPH_FILE: to_onnx(trained.network, scaling, metadata),
        WEIGHTS_FILE: safetensors.torch.save(trained.network.state_dict()),
    }
    _check_graph(files[GRAPH_FILE], trained.network, scaling)
    manifest = Manifest(
        checksums={name: checksum(content) for name, content in files.items()},
        front_end=front_end,
        classes=trained.classes,
        domains=trained.domains,
        training={
            **trained.training,
            "network": trained.network.architecture.model_dump(mode="json"),
        },
        scores=trained.scores,
        probes=Probes.recorded(front_end, Network(files[GRAPH_FILE]).run),
    )
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
    draft.mkdir(parents=True)
    try:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        manifest.write(draft)
        draft.rename(folder)  # fails if another run has filled it meanwhile
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return manifest


def read_version(folder: Path) -> Trained:
    manifest = Manifest.read(folder)
    read_verified(folder, manifest)
    if WEIGHTS_FILE not in manifest.checksums:
        raise ModelError(f"model {folder.name} has no {WEIGHTS_FILE} to train further")
    state = safetensors.torch.load_file(folder / WEIGHTS_FILE)
    network = Classifier(
        Architecture.model_validate(manifest.training["network"]),
        manifest.front_end.shape,
        len(manifest.classes),
        len(manifest.domains),
        heads=len(state["heads.weight0"]),
        weighted="weighted_head.weight0" in state,
    )
    network.load_state_dict(state)
    return Trained(
        network,
        manifest.front_end,
        manifest.classes,
        manifest.domains,
        manifest.training,
        manifest.scores,
    )


def _synthetic(cells: int, shape: tuple[int, int]) -> Floats:
    """Noise from faint to strong, so that not every answer is saturated."""
    noise = torch.randn(cells, *shape, generator=torch.Generator().manual_seed(cells))
    return (noise * torch.linspace(0.1, 1, cells)[:, None, None]).numpy()


def _check_graph(graph: bytes, network: Classifier, scaling: FeaturesFrontEnd | None) -> None:
    runtime = Network(graph)
    for cells, stretch in _CHECKED_BATCHES.items():
        given = seen = _synthetic(cells, network.shape)
        if scaling:
            bins = math.ceil(stretch * scaling.bins) if scaling.resizes else scaling.bins
            table = Dwell(scaling.features_like(_synthetic(cells, (1, bins))), axis=None)
            prepared = scaling.prepare(table)
            rows = prepared.usable.ravel()
            given, seen = table.values[rows], prepared.inputs[rows]
        pairs = zip(runtime.run(given), network.predict(torch.from_numpy(seen)), strict=True)
        if not all(np.allclose(found, wanted.numpy(), atol=_TOLERANCE) for found, wanted in pairs):
            raise ModelError(f"the exported graph and torch disagree on a batch of {cells}")
