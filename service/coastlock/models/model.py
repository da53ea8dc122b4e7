"""A model version, verified and ready to classify."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.clutter.prepared import Prepared
from coastlock.dwell.types import Dwell
from coastlock.errors import DeviceError, ModelError
from coastlock.inference import devices
from coastlock.inference.devices import Device
from coastlock.inference.network import Network
from coastlock.models.manifest import GRAPH_FILE, Manifest, checksum
from coastlock.models.parity import TOLERANCE, gaps, readings, trial_dwell


def shipped_store() -> Path:
    """The models inside the package, or the checkout's under an editable install."""
    package = Path(__file__).parents[1]
    packaged = package / "model_store"
    return packaged if packaged.is_dir() else package.parents[1] / "model_store"


@dataclass(frozen=True)
class Model:
    version: str
    manifest: Manifest
    network: Network
    fallback_reason: str | None = None  # why `auto` passed over a GPU that is there

    @classmethod
    def load(cls, folder: Path, device: Device = "auto") -> Self:
        """Check the files, open the graph and run the probes, which also warms it up."""
        try:
            manifest = Manifest.read(folder)
            graph = read_verified(folder, manifest)
            model = cls(folder.resolve().name, manifest, _verified_network(graph, manifest))
        except ModelError as error:
            raise ModelError(f"model {folder.name}: {error}") from error
        if device == "cpu" or (device == "auto" and not devices.has_nvidia_driver()):
            return model
        try:
            return model._moved(Network(graph, devices.CUDA))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            if device == "cuda":
                raise DeviceError(f"CUDA cannot be used: {error}") from error
            return replace(model, fallback_reason=str(error))

    def prepare(self, dwell: Dwell) -> Prepared:
        return self.manifest.front_end.prepare(dwell, self.network.processor)

    def classify(self, prepared: Prepared) -> ClutterMap:
        probabilities, weights = self.network.run(prepared.placed_inputs)
        grid = prepared.usable.shape
        probabilities[~prepared.usable.ravel()] = 1 / len(self.manifest.classes)
        return ClutterMap(
            classes=self.manifest.classes,
            domains=self.manifest.domains,
            probabilities=probabilities.reshape(*grid, -1),
            domain_weights=weights.reshape(*grid, -1),
            usable=prepared.usable,
            echoes=prepared.echoes,
            land_line_notched=prepared.land_line_notched,
        )

    def gaps_from(self, other: Self, dwell: Dwell) -> dict[str, float]:
        """How far apart two loadings of one version come out on a dwell."""
        prepared = [(model, model.prepare(dwell)) for model in (self, other)]
        return gaps(*(readings(each, model.classify(each)) for model, each in prepared))

    def _moved(self, network: Network) -> Self:
        """The model on another processor, once it has answered a dwell there as it does here."""
        moved = replace(self, network=network)
        for name, gap in moved.gaps_from(self, trial_dwell(self.manifest.front_end)).items():
            if gap > TOLERANCE:
                raise DeviceError(f"its {name} differ from the CPU's by {gap:.2g}")
        return moved


def read_verified(folder: Path, manifest: Manifest) -> bytes:
    """The graph's bytes, once every file of the version matches its checksum."""
    present = {path.name: path for path in folder.iterdir() if path.is_file()}
    contents = {}
    for name in {GRAPH_FILE, *manifest.checksums}:
        if name not in present:
            raise ModelError(f"{name} is missing")
        contents[name] = present[name].read_bytes()
        if checksum(contents[name]) != manifest.checksums.get(name):
            raise ModelError(f"{name} does not match its checksum; it is damaged or half copied")
    return contents[GRAPH_FILE]


def _verified_network(graph: bytes, manifest: Manifest) -> Network:
    try:
        network = Network(graph)
    except Exception as error:
        raise ModelError(f"{GRAPH_FILE} does not load: {error}") from error
    if network.shape != manifest.front_end.shape:
        raise ModelError(
            f"the graph takes {network.shape}, but its front end gives {manifest.front_end.shape}"
        )
    probes = manifest.probes
    try:
        probabilities, weights = network.run(np.array(probes.inputs, np.float32))
        pairs = (
            (probabilities, np.array(probes.probabilities), manifest.classes),
            (weights, np.array(probes.domain_weights), manifest.domains),
        )
    except (DeviceError, ValueError) as error:
        raise ModelError(f"the manifest's probes do not run: {error}") from error
    for found, expected, names in pairs:
        fits = found.shape == expected.shape == (len(probes.inputs), len(names))
        if not (fits and np.allclose(found, expected, atol=TOLERANCE)):
            raise ModelError("the graph does not give the outputs that its manifest expects")
    return network
