import json

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from coastlock.errors import InputError, ModelError
from coastlock.inference.network import Network
from coastlock.models.model import Model
from coastlock_training import versions
from coastlock_training.config import Architecture, Layer, configure
from coastlock_training.export import to_onnx
from coastlock_training.networks import Classifier, Extractor
from coastlock_training.train import train
from coastlock_training.versions import read_version, write_version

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
    monkeypatch.setattr(versions, "to_onnx", lambda _: to_onnx(other))
    with pytest.raises(ModelError, match="disagree"):
        write_version(trained, tmp_path / "1")
    assert not list(tmp_path.iterdir())
