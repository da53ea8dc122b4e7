"""A model version, verified and ready to classify."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from coastlock.clutter.consensus import agreed, without_guesses
from coastlock.clutter.front_ends import for_graph, graph_shape
from coastlock.clutter.map import ClutterMap, Prepared, of_strongest
from coastlock.dwell.types import CLUTTER_CLASSES, Dwell
from coastlock.errors import DeviceError, InputError, ModelError
from coastlock.inference import devices
from coastlock.inference.devices import Device
from coastlock.inference.network import OUTPUTS, Network
from coastlock.models.manifest import GRAPH_FILE, Manifest, checksum
from coastlock.models.probes import TOLERANCE, gap, synthetic_dwell

_PARITY_GRID = (140, 30)  # a whole chunk of cells, and a part of another


def shipped_store() -> Path:
    """The models inside the package, or the checkout's under an editable install."""
    package = Path(__file__).parents[1]
    packaged = package / "model_store"
    return packaged if packaged.is_dir() else package.parents[1] / "model_store"


def latest_shipped() -> Path:
    """The folder of the newest shipped model."""
    return max(shipped_store().glob("[0-9]*"), key=lambda folder: int(folder.name))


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
            reason = devices.in_one_line(error)
            if device == "cuda":
                raise DeviceError(f"CUDA cannot be used: {reason}") from error
            return replace(model, fallback_reason=reason)

    @property
    def checksum(self) -> str:
        """The graph's SHA-256, which unlike the version is the same in every store."""
        return self.manifest.checksums[GRAPH_FILE]

    def prepare(self, dwell: Dwell) -> Prepared:
        return for_graph(self.manifest.front_end, dwell)

    def classify(self, prepared: Prepared) -> ClutterMap:
        """The map of each cell's strongest mode, and of each mode by itself."""
        found = self._mapped(prepared)
        return without_guesses(found, prepared) if self._seeks_consensus(prepared) else found

    def _seeks_consensus(self, prepared: Prepared) -> bool:
        return prepared.by_consensus and self.manifest.classes == CLUTTER_CLASSES

    def _mapped(self, prepared: Prepared) -> ClutterMap:
        modes = tuple(map(self._mapped, prepared.separated))
        if modes and prepared.separation:
            strongest = prepared.separation.strongest.ravel()
            probabilities, weights = (
                of_strongest([values.reshape(len(strongest), -1) for values in output], strongest)
                for output in zip(
                    *((m.probabilities, m.domain_weights) for m in modes), strict=True
                )
            )
        else:
            probabilities, weights = self.network.run(prepared.inputs)
            if self._seeks_consensus(prepared):
                probabilities = agreed(probabilities, prepared.usable)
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
            separated=modes,
            separation=prepared.separation,
            unseen_share=prepared.unseen_share,
            garbled=prepared.garbled,
        )

    def _moved(self, network: Network) -> Self:
        """The model on another processor, once it has answered a dwell there as it does here."""
        inputs = self.prepare(synthetic_dwell(self.manifest.front_end, _PARITY_GRID)).inputs
        gaps = map(gap, network.run(inputs), self.network.run(inputs))
        for name, largest in zip(OUTPUTS, gaps, strict=True):
            if largest > TOLERANCE:
                raise DeviceError(f"its {name} differ from the CPU's by {largest:.2g}")
        return replace(self, network=network)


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
    if network.shape != (shape := graph_shape(manifest.front_end)):
        raise ModelError(f"the graph takes {network.shape}, but its front end gives {shape}")
    probes = manifest.probes
    try:
        outputs = network.run(probes.network_inputs(manifest.front_end))
        largest = max(map(gap, outputs, (probes.probabilities, probes.domain_weights)))
    except (DeviceError, InputError, ArithmeticError, LookupError, ValueError) as error:
        raise ModelError(f"the manifest's probes do not run: {error}") from error
    widths = [each.shape[1:] for each in outputs]
    if largest > TOLERANCE or widths != [(len(manifest.classes),), (len(manifest.domains),)]:
        raise ModelError("the graph does not give the outputs that its manifest expects")
    return network
