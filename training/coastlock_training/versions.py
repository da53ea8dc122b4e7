"""Writing a trained network as a model version, and reading one back to train it further."""

import shutil
import uuid
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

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

_CHECKED_BATCHES = (1, 2, 7, 600)
_TOLERANCE = 1e-3


def refuse_to_overwrite(folder: Path) -> None:
    """Call before training too, so that a taken name costs no time. An empty folder is free."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and a model is never overwritten")


def write_version(trained: Trained, folder: Path) -> Manifest:
    """The folder appears whole or not at all, and only if the graph agrees with torch."""
    refuse_to_overwrite(folder)
    files = {
        GRAPH_FILE: to_onnx(trained.network),
        WEIGHTS_FILE: safetensors.torch.save(trained.network.state_dict()),
    }
    _check_graph(files[GRAPH_FILE], trained.network)
    manifest = Manifest(
        checksums={name: checksum(content) for name, content in files.items()},
        front_end=trained.front_end,
        classes=trained.classes,
        domains=trained.domains,
        training={
            **trained.training,
            "network": trained.network.architecture.model_dump(mode="json"),
        },
        scores=trained.scores,
        probes=Probes.recorded(trained.front_end, Network(files[GRAPH_FILE]).run),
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


def _synthetic(network: Classifier, cells: int) -> torch.Tensor:
    """Noise from faint to strong, so that not every answer is saturated."""
    noise = torch.randn(cells, *network.shape, generator=torch.Generator().manual_seed(cells))
    return noise * torch.linspace(0.1, 1, cells)[:, None, None]


def _check_graph(graph: bytes, network: Classifier) -> None:
    runtime = Network(graph)
    for cells in _CHECKED_BATCHES:
        inputs = _synthetic(network, cells)
        pairs = zip(runtime.run(inputs.numpy()), network.predict(inputs), strict=True)
        if not all(np.allclose(found, wanted.numpy(), atol=_TOLERANCE) for found, wanted in pairs):
            raise ModelError(f"the exported graph and torch disagree on a batch of {cells}")
