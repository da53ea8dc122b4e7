"""Data like the paper's: trained on, scored and served."""

import json

import numpy as np
from typer.testing import CliRunner

from coastlock.cli import train  # noqa: F401
from coastlock.cli.app import app
from tests.servers import Server


def coastlock(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_http_gives_the_labels_that_evaluate_scored(tmp_path):
    rng, labels, names = np.random.default_rng(0), np.arange(200) % 4, ["w", "x", "y", "z"]
    lines = np.exp(-(((np.arange(512) - 100 * labels[:, None] - 100) / 12) ** 2))
    first, second, unseen = (tmp_path / f"{name}.npz" for name in "abc")
    # The unseen lines are faint, so that some answers are wrong and a change of scaling would show.
    for path, height in ((first, 30), (second, 20), (unseen, 3)):
        features = height * (1 + height * lines) * rng.exponential(size=lines.shape)
        features[0] = np.nan
        np.savez(path, features=features, labels=labels)
    model = tmp_path / "store" / "1"
    domains = "--labelled", first, "--unlabelled", second
    coastlock("train", *domains, "--classes", ",".join(names), "--steps", 60, "--out", model)
    scores = json.loads(coastlock("evaluate", model, unseen, "--json"))

    with Server(tmp_path, model_store=model.parent) as server:
        answer = server.http.post("/v1/classify", content=unseen.read_bytes()).json()
    served = np.ravel(answer["labels"])
    assert answer["classes"] == names
    assert served[0] == 255
    assert 0.4 < np.mean(served == labels) == scores["accuracy"] < 0.99
    confusion = [[np.sum(served[labels == k] == j) for j in (0, 1, 2, 3, 255)] for k in range(4)]
    assert confusion == scores["confusion"]
