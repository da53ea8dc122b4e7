import hashlib
import io

import numpy as np
import pytest

from coastlock.api.schemas import Classification, RegisteredClassification
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.models.model import Model
from coastlock.pipeline import process
from coastlock.simulation.scenes import simulate_scene, site_geometry
from tests.servers import Server


@pytest.fixture(scope="module")
def shipped_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("shipped")) as server:
        yield server


def test_the_answer_is_the_pipeline_s(tiny_server, coast_dwell, dwell_file):
    expected = process(
        coast_dwell, Model.load(tiny_server.settings["model_store"] / "1", "cpu")
    ).map
    answer = tiny_server.http.post("/v1/classify", content=dwell_file)
    fields = Classification.model_validate_json(answer.content, strict=True, extra="forbid")
    assert fields.model_version == "1"
    assert fields.labels == expected.labels.tolist()

    packed = tiny_server.http.post(
        "/v1/classify", content=dwell_file, headers={"Accept": "application/x-npz"}
    )
    assert packed.headers["Content-Type"] == "application/x-npz"
    probabilities = np.load(io.BytesIO(packed.content))["probabilities"]
    np.testing.assert_allclose(probabilities, expected.probabilities, atol=1e-5)


def test_an_answer_names_its_model_by_checksum_and_no_file(tiny_server, dwell_file):
    graph = (tiny_server.settings["model_store"] / "1" / "model.onnx").read_bytes()
    answer = tiny_server.http.post("/v1/classify", content=dwell_file).json()
    assert answer["model_checksum"] == hashlib.sha256(graph).hexdigest()
    assert not {"source", "land_mask"} & set(answer)


def test_live_results_are_counted(tiny_server, dwell_file):
    names = ("sea", "land", "boundary", "unknown")

    def cells():
        return np.array(
            [tiny_server.metric(f'coastlock_cells_total{{class="{n}"}}') for n in names]
        )

    before = cells()
    labels = np.array(tiny_server.http.post("/v1/classify", content=dwell_file).json()["labels"])
    assert (cells() - before).tolist() == [(labels == label).sum() for label in (0, 1, 2, 255)]


def test_a_first_start_serves_the_shipped_model(shipped_server, coast_dwell, dwell_file):
    labels = shipped_server.http.post("/v1/classify", content=dwell_file).json()["labels"]
    assert np.mean(labels == coast_dwell.labels) > 0.9


def test_register_moves_cells_towards_their_true_places(shipped_server):
    geometry = site_geometry(-23.5, 133.7, 0.0, first_range_km=1150.0)  # Australia's north coast
    scene = simulate_scene(np.random.default_rng(1), geometry)
    content = npz_bytes(dwell_variables(scene.dwell))
    answer = shipped_server.http.post("/v1/register", content=content)
    fix = RegisteredClassification.model_validate_json(answer.content, extra="forbid").registration
    assert fix.status == "ok"
    assert np.median(np.abs(fix.lat - scene.truth.lat)) < 0.05
    assert shipped_server.metric('coastlock_fixes_total{status="ok"}') == 1
    assert "133.7" not in str([line | {"ms": 0} for line in shipped_server.logs()])


def test_register_without_geometry_says_what_is_missing(tiny_server, dwell_file):
    answer = tiny_server.http.post("/v1/register", content=dwell_file)
    assert answer.status_code == 422
    assert "site_lat" in answer.json()["error"]
