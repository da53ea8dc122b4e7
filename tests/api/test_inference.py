"""Open Inference Protocol v2, as the stock Triton client and plain HTTP see it."""

import gzip
import io
import json

import numpy as np
import pytest
from tritonclient.http import InferenceServerClient, InferRequestedOutput
from tritonclient.utils import InferenceServerException

from coastlock.api.tensors import HEADER_LENGTH, read_request
from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.dwell.limits import MAX_UNPACKED_BYTES, MIB, Budget
from coastlock.dwell.write import dwell_variables
from coastlock.errors import InputError
from tests import forms
from tests.servers import Server
from tests.tiny_models import DAMAGES, write_tiny_model

INFER = "/v2/models/coastlock/infer"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Version 1 takes features, 3 is active, and 4 is damaged."""
    folder = tmp_path_factory.mktemp("inference")
    store = folder / "store"
    write_tiny_model(store / "1", front_end=FeaturesFrontEnd(bins=7), classes=("a", "b"))
    for version in (2, 3, 4):
        write_tiny_model(store / str(version), seed=version)
    DAMAGES["truncated graph"][0](store / "4")
    with Server(folder, model_store=store) as server:
        yield server


@pytest.fixture
def triton(server):
    with InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        yield client


@pytest.fixture(scope="module")
def variables(coast_dwell):
    return dwell_variables(coast_dwell)


@pytest.fixture(scope="module")
def direct(server, variables):
    headers = {"Accept": "application/x-npz"}
    answer = server.http.post("/v1/classify", content=forms.npz(variables), headers=headers)
    return np.load(io.BytesIO(answer.content))


def test_health_metadata_and_index(triton):
    assert triton.is_server_live() and triton.is_server_ready()
    assert "binary_tensor_data" in triton.get_server_metadata()["extensions"]
    ready = {version: triton.is_model_ready("coastlock", version) for version in ("", *"2345")}
    assert ready == {"": True, "2": True, "3": True, "4": False, "5": False}
    assert not triton.is_model_ready("other")
    assert triton.get_model_metadata("coastlock")["versions"] == ["1", "2", "3", "4"]
    features = triton.get_model_metadata("coastlock", "1")
    assert features["inputs"] == [{"name": "features", "datatype": "FP32", "shape": [-1, -1, 7]}]
    assert features["outputs"][1]["shape"] == [-1, -1, 2]
    states = [entry["state"] for entry in triton.get_model_repository_index()]
    assert states == ["READY", "READY", "READY", "UNAVAILABLE"]


def test_the_configuration_is_in_triton_s_form(triton):
    assert triton.get_model_config("coastlock")["input"][0]["name"] == "power"
    config = triton.get_model_config("coastlock", "1")
    assert config["input"] == [{"name": "features", "data_type": "TYPE_FP32", "dims": [-1, -1, 7]}]
    assert (config["max_batch_size"], config["output"][0]["data_type"]) == (0, "TYPE_UINT8")


@pytest.mark.parametrize(
    "outputs",
    [
        None,
        [{"name": "labels", "parameters": None}],
        [{"name": "labels", "parameters": {"content_type": "np", "headers": None}}],
    ],
)
def test_nulls_and_mlserver_s_hints_are_passed_over(server, outputs):
    tensor = {"name": "features", "datatype": "FP32", "shape": [1, 7], "data": [*range(7)]}
    path = "/v2/models/coastlock/versions/1/infer"
    plain = server.http.post(path, json={"inputs": [tensor]}).json()
    request = {"id": None, "parameters": None, "inputs": [tensor | {"parameters": None}]}
    answer = server.http.post(path, json=request | {"outputs": outputs})
    assert answer.json()["outputs"][0] == plain["outputs"][0]


def test_the_index_can_leave_out_damaged_versions(server):
    index = server.http.post("/v2/repository/index", json={"ready": True}).json()
    assert [entry["version"] for entry in index] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("binary", "compression"), [(True, None), (False, None), (True, "gzip"), (True, "deflate")]
)
def test_inference_gives_the_direct_answer(triton, variables, direct, binary, compression):
    inputs = forms.infer_inputs(variables | {"dwell_id": "Nørd 7", "gain": 2.0}, binary)
    result = triton.infer(
        "coastlock", inputs, request_id="r1", request_compression_algorithm=compression
    )
    for name in ("labels", "probabilities", "domain_weights"):
        np.testing.assert_array_equal(result.as_numpy(name), direct[name], strict=True)
    response = result.get_response()
    assert (response["id"], response["model_version"]) == ("r1", "3")
    assert response["parameters"] == {"dwell_id": "Nørd 7", "ignored_variables": "gain"}


def test_outputs_are_chosen_and_may_be_json(triton, variables, direct):
    outputs = [InferRequestedOutput("labels", False), InferRequestedOutput("domain_weights")]
    result = triton.infer("coastlock", forms.infer_inputs(variables), outputs=outputs)
    assert result.get_output("labels")["data"] == direct["labels"].ravel().tolist()
    np.testing.assert_array_equal(result.as_numpy("domain_weights"), direct["domain_weights"])
    assert result.as_numpy("probabilities") is None


def test_inference_by_version(triton, variables, direct):
    result = triton.infer("coastlock", forms.infer_inputs(variables), model_version="2")
    assert result.get_response()["model_version"] == "2"
    assert not np.allclose(result.as_numpy("probabilities"), direct["probabilities"])
    result = triton.infer("coastlock", forms.infer_inputs({"features": np.ones((5, 7))}), "1")
    assert result.as_numpy("probabilities").shape == (5, 1, 2)


@pytest.mark.parametrize(
    ("version", "change", "message"),
    [
        ("", {"carrier_hz": 15.0}, r"\[422\] `carrier_hz`.*MHz"),
        ("1", {}, r"\[422\].*`features`"),
        ("4", {}, r"\[422\].*checksum"),
        ("9", {}, r"\[404\].*no model version"),
    ],
)
def test_the_client_shows_why_it_was_refused(triton, variables, version, change, message):
    with pytest.raises(InferenceServerException, match=message):
        triton.infer("coastlock", forms.infer_inputs(variables | change), version)


def request(payload=b"", outputs=(), **tensor):
    inputs = [{"name": "power", "datatype": "FP32", "shape": [1, 4]} | tensor]
    header = json.dumps({"inputs": inputs, "outputs": outputs}).encode()
    return header + payload, len(header)


SIZED = {"parameters": {"binary_data_size": 16}}


@pytest.mark.parametrize(
    ("body", "header_bytes", "status", "message"),
    [
        (b"{}", 3, 422, "the body has only 2 bytes"),
        (b"{}", -1, 422, HEADER_LENGTH),
        (b"{}", 2, 422, "`inputs` is not valid"),
        (*request(bytes(15), **SIZED), 422, "add up to"),
        (*request(bytes(17), **SIZED), 422, "add up to"),
        (*request(bytes(16), **SIZED, shape=[2, 4]), 422, "`power` has 16 bytes"),
        (*request(bytes(16), **SIZED, shape=[-1, 4]), 422, "`inputs.0.shape.0`"),
        (*request(bytes(16), **SIZED, shape=[10**6] * 3), 413, "`power` of shape"),
        (*request(bytes(16), **SIZED, datatype="BF16"), 422, "datatype 'BF16'"),
        (*request(data=[1, 2, 3]), 422, "`power` has 3 values"),
        (*request(), 422, "either `data` or"),
        (*request(outputs=[{"name": "targets"}]), 422, "no output `targets`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_framing_is_named(server, body, header_bytes, status, message):
    answer = server.http.post(INFER, content=body, headers={HEADER_LENGTH: str(header_bytes)})
    assert (answer.status_code, message in answer.json()["error"]) == (status, True), answer.text


def test_a_compressed_body_is_limited_by_its_unpacked_size(server):
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1) as file:
        for _ in range(MAX_UNPACKED_BYTES // MIB + 1):
            file.write(bytes(MIB))
    answer = server.http.post(
        INFER, content=packed.getvalue(), headers={"Content-Encoding": "gzip"}
    )
    assert (answer.status_code, "unpacked" in answer.json()["error"]) == (413, True)


def test_fuzzed_framing_gives_a_dwell_or_a_refusal():
    power = np.random.default_rng(0).exponential(size=(2, 1, 8)).astype(np.float32)
    small = {"dwell_id": "abc", "prf_hz": 1.0, "carrier_hz": 1e7, "power": power}
    as_json = InferenceServerClient.generate_request_body(forms.infer_inputs(small, False))
    outcomes = set()
    for body, header_bytes in (forms.tensors(small), as_json):
        for mutant in forms.mutants(body, 1500):
            try:
                outcomes.add(read_request(mutant, header_bytes, Budget())[1].values.dtype.name)
            except InputError:
                outcomes.add("refused")
    assert outcomes == {"float32", "refused"}


@pytest.mark.parametrize("write", forms.CONTAINERS.values(), ids=forms.CONTAINERS)
def test_every_container_gives_the_same_answer_over_http(server, variables, direct, write):
    answer = server.http.post("/v1/classify", content=write(variables)).json()
    assert answer["labels"] == direct["labels"].tolist()
