import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.dwell.types import Dwell
from coastlock.errors import InputError, ModelError
from coastlock.inference.devices import ort
from coastlock.inference.network import Network
from coastlock.models.model import Model
from coastlock.pipeline import process
from coastlock_training import versions
from coastlock_training.config import Architecture, Layer, configure
from coastlock_training.export import to_onnx
from coastlock_training.networks import Classifier, Extractor
from coastlock_training.train import train
from coastlock_training.versions import read_version, write_version

RELEASED = Path(__file__).parents[1] / "stored" / "0ca3a40" / "features"

layers = st.lists(
    st.builds(
        Layer,
        channels=st.integers(1, 5),
        kernel=st.none() | st.integers(1, 5),
        stride=st.integers(1, 3),
        padding=st.integers(0, 2),
        pool=st.sampled_from([1, 1, 2]),
    ),
    min_size=1,
    max_size=3,
)


def assert_agrees(network):
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            if "bias" in name:
                parameter.normal_(0, 0.3)
    inputs = torch.randn(5, *network.shape)
    found = Network(to_onnx(network)).run(inputs.numpy())
    for ours, wanted in zip(found, network.predict(inputs), strict=True):
        np.testing.assert_allclose(ours, wanted, atol=1e-4)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(layers, layers, st.lists(st.integers(1, 6), max_size=2), st.booleans(), st.booleans())
def test_the_graph_agrees_with_torch_for_any_architecture(shared, weighted, head, many, weighs):
    torch.manual_seed(0)
    architecture = Architecture(shared=shared, weighted=weighted, head=head)
    try:
        network = Classifier(architecture, (2, 21), 4, 3, 3 if many else 1, weighs)
    except InputError:
        return
    network.temperature.fill_(1.7)
    network.fixed_weights[:] = torch.tensor([0.5, 0.3, 0.2])
    assert_agrees(network)


@pytest.mark.parametrize("bins", [1, 2, 7, 56, 191, 333, 512, 4097])
def test_the_default_network_suits_any_width(bins):
    assert_agrees(Classifier(Architecture(), (1, bins), 3, 2, heads=2, weighted=True))


def test_a_layer_is_a_convolution_then_pooling_then_a_relu():
    extractor = Extractor([Layer(channels=1, kernel=2, stride=1, padding=1, pool=2)], (1, 5))
    with torch.no_grad():
        extractor.layers[0].weight[:] = torch.tensor([1.0, -1])
    # The differences of 0 1 4 2 2 7 0 are -1 -3, 2 0, -5 7.
    assert extractor(torch.tensor([[[1.0, 4, 2, 2, 7]]])).tolist() == [[0, 2, 7]]


def test_dense_layers_and_all_the_heads_are_single_products():
    shared = [Layer(channels=4, kernel=4, stride=4), Layer(channels=8, kernel=6)]
    architecture = Architecture(shared=shared, head=[8])
    graph = onnx.load_from_string(to_onnx(Classifier(architecture, (3, 24), 3, 5, heads=5))).graph
    kinds = [node.op_type for node in graph.node]
    assert (kinds.count("Conv"), kinds.count("Gemm")) == (1, 4)  # one is the fixed weights


@pytest.fixture(scope="module")
def trained(bumps, front_end):
    return train([bumps("a"), bumps("b")], front_end, configure({"schedule": {"steps": 5}}))


def test_a_version_serves_and_reads_back(trained, tmp_path):
    write_version(trained, tmp_path / "store" / "7")
    model = Model.load(tmp_path / "store" / "7")
    assert (model.version, model.manifest.domains) == ("7", ("a", "b"))
    assert to_onnx(read_version(tmp_path / "store" / "7").network) == to_onnx(trained.network)
    assert [path.name for path in (tmp_path / "store").iterdir()] == ["7"]
    assert json.loads(model.manifest.model_dump_json())["training"]["config"]["method"] == "msadgn"


def test_a_version_is_never_overwritten(trained, tmp_path):
    write_version(trained, tmp_path)  # an empty folder is free
    with pytest.raises(InputError, match="never overwritten"):
        write_version(trained, tmp_path)


def test_a_graph_that_disagrees_is_not_written(trained, tmp_path, monkeypatch):
    other = Classifier(Architecture(), (1, 24), 3, 2)
    monkeypatch.setattr(versions, "to_onnx", lambda *_: to_onnx(other))
    with pytest.raises(ModelError, match="disagree"):
        write_version(trained, tmp_path / "1")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("width", [2, 5, 23, 24, 25, 48, 100, 384])
@pytest.mark.parametrize(
    "scaling",
    [{"log_floor": 1e-3, "spread": 1.3}, {"spread": 0.2}, {"level": 0.7, "log_floor": 0.1}],
)
def test_the_graph_alone_answers_a_table_as_the_trained_network_does(
    trained, scaling, width, tmp_path
):
    front_end = FeaturesFrontEnd(bins=24, resizes=width != 24, **scaling)
    write_version(replace(trained, front_end=front_end, classes=("é", "b,c", '"')), tmp_path)
    rows = np.random.default_rng(0).exponential(size=(20, 1, width)).astype(np.float32)
    rows[0], rows[1, 0, 1], rows[2, 0, 0], rows[3, 0, 0] = 0, np.nan, np.inf, 0
    rows[4] *= 1e-25 if "log_floor" in scaling else 1
    table = Dwell(rows, None)
    wanted = trained.network.predict(torch.from_numpy(front_end.prepare(table).inputs))[0].numpy()
    wanted[:3] = 1 / 3

    alone = ort.InferenceSession(tmp_path / "model.onnx", providers=["CPUExecutionProvider"])
    np.testing.assert_allclose(alone.run(None, {"spectra": rows})[0], wanted, atol=1e-4)
    served = process(table, Model.load(tmp_path, "cpu")).map.probabilities[:, 0]
    np.testing.assert_allclose(served, wanted, atol=1e-4)
    assert json.loads(alone.get_modelmeta().custom_metadata_map["classes"]) == ["é", "b,c", '"']


def test_a_released_model_of_features_is_scaled_once_before_and_after_more_training(tmp_path):
    """The version and its answers were written by release 0.1.0."""
    stored = np.load(RELEASED / "answers.npz")
    write_version(read_version(RELEASED / "model"), tmp_path)
    for folder in (RELEASED / "model", tmp_path):
        found = process(Dwell(stored["features"], None), Model.load(folder, "cpu")).map
        np.testing.assert_allclose(found.probabilities, stored["probabilities"], atol=1e-4)
    alone = Network((tmp_path / "model.onnx").read_bytes()).run(stored["features"])[0]
    np.testing.assert_allclose(alone, stored["probabilities"][:, 0], atol=1e-4)
