"""Real model versions with random weights, for tests of everything but accuracy."""

from functools import partial

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from scipy.special import softmax

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import BraggFrontEnd
from coastlock.dwell.types import CLUTTER_CLASSES
from coastlock.inference.network import INPUT, OUTPUTS
from coastlock.models.manifest import GRAPH_FILE, MANIFEST_FILE, Manifest, checksum
from coastlock.models.probes import Probes


def write_tiny_model(folder, seed=0, *, front_end=None, classes=CLUTTER_CLASSES, scores=None):
    """Each head is one linear layer. Different seeds give different maps."""
    front_end = front_end or BraggFrontEnd()
    domains = ("calm", "rough")
    rng = np.random.default_rng(seed)
    nodes = [helper.make_node("Flatten", [INPUT], ["flat"])]
    weights, outputs, matrices = [], [], []
    for name, width in zip(OUTPUTS, (len(classes), len(domains)), strict=True):
        matrix = rng.standard_normal((np.prod(front_end.shape), width), np.float32) / 4
        matrix -= matrix.mean(axis=0)
        weights.append(numpy_helper.from_array(matrix, f"{name}_matrix"))
        nodes.append(helper.make_node("MatMul", ["flat", f"{name}_matrix"], [f"{name}_logits"]))
        nodes.append(helper.make_node("Softmax", [f"{name}_logits"], [name]))
        outputs.append(_floats(name, width))
        matrices.append(matrix)
    graph = helper.make_graph(nodes, "tiny", [_floats(INPUT, *front_end.shape)], outputs, weights)
    opsets = [helper.make_opsetid("", 18)]
    content = helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def run(inputs):
        return [softmax(inputs.reshape(len(inputs), -1) @ each, axis=1) for each in matrices]

    folder.mkdir(parents=True)
    (folder / GRAPH_FILE).write_bytes(content)
    Manifest(
        checksums={GRAPH_FILE: checksum(content)},
        front_end=front_end,
        classes=classes,
        domains=domains,
        training={"seed": seed},
        scores=scores or {},
        probes=Probes.recorded(front_end, run),
    ).write(folder)
    return folder


def _floats(name, *shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["cell", *shape])


def _cut(file):
    file.write_bytes(file.read_bytes()[:200])


def _swap_graph(folder, **changes):
    """Another model's graph, with the checksum made to match."""
    other = write_tiny_model(folder / "other", seed=99, **changes)
    (other / GRAPH_FILE).replace(folder / GRAPH_FILE)
    checksums = Manifest.read(other).checksums
    Manifest.read(folder).model_copy(update={"checksums": checksums}).write(folder)


def _sign_a_cut_graph(folder):
    _cut(folder / GRAPH_FILE)
    checksums = {GRAPH_FILE: checksum((folder / GRAPH_FILE).read_bytes())}
    Manifest.read(folder).model_copy(update={"checksums": checksums}).write(folder)


# Ways to spoil a version's folder, and what the refusal then says.
DAMAGES = {
    "truncated graph": (lambda folder: _cut(folder / GRAPH_FILE), "checksum"),
    "no graph": (_sign_a_cut_graph, "does not load"),
    "truncated manifest": (lambda folder: _cut(folder / MANIFEST_FILE), "not valid"),
    "graph not yet copied": (lambda folder: (folder / GRAPH_FILE).unlink(), "missing"),
    "manifest not yet copied": (lambda folder: (folder / MANIFEST_FILE).unlink(), "cannot be read"),
    "wrong input": (partial(_swap_graph, front_end=FeaturesFrontEnd(bins=7)), "the graph takes"),
    "wrong output": (partial(_swap_graph, classes=("a", "b")), "outputs"),
    "wrong weights": (_swap_graph, "outputs"),
}
