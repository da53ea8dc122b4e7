"""The operator's loop of docs/adapting.md, against a real service."""

import json
import shutil

import numpy as np
from typer.testing import CliRunner

from coastlock.cli import adapt, models  # noqa: F401
from coastlock.cli.app import app
from coastlock.dwell.types import UNKNOWN
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.models.model import shipped_store
from tests.servers import Server, wait_until


def test_record_adapt_add_shadow_activate_and_roll_back(tmp_path, site_dwells):
    *recorded, later = site_dwells
    kept, out, brief = tmp_path / "recorded", tmp_path / "adapted", tmp_path / "brief.toml"
    brief.write_text("schedule = { steps = 200, batch = 96 }")
    store = shutil.copytree(shipped_store(), tmp_path / "store")
    with Server(tmp_path, "--record-dir", kept, model_store=store) as server:

        def coastlock(*arguments):
            words = map(str, (*arguments, "--data-dir", server.data_dir))
            return CliRunner().invoke(app, list(words), catch_exceptions=False).stdout

        def send(dwell):
            """The version that answered, its share of wrong cells, and its fix's status."""
            body = npz_bytes(dwell_variables(dwell))
            answer = server.http.post("/v1/register", content=body).raise_for_status().json()
            wrong = (answer["labels"] != dwell.labels)[dwell.labels != UNKNOWN]
            return answer["model_version"], np.mean(wrong), answer["registration"]["status"]

        for count, dwell in enumerate(recorded, 1):
            send(dwell)
            wait_until(lambda count=count: len(list(kept.glob("*.npz"))) == count)

        report = coastlock("adapt", kept, "--out", out, "--config", brief, "--replay", 200)
        assert "Better: the error on held-out dwells went from" in report
        assert coastlock("models", "add", out) == "Added version 3.\n"

        coastlock("models", "shadow", 3)
        before = send(later)
        assert (before[0], before[2]) == ("2", "refused")

        def shadow():
            return json.loads(coastlock("models", "list", "--json"))["shadow"]

        wait_until(lambda: shadow()["dwells"])
        assert shadow()["disagreement"] > 0.1

        coastlock("models", "activate", 3)
        version, error, status = send(later)
        assert (version, status) == ("3", "ok")
        assert error < before[1] / 2

        coastlock("models", "rollback")
        assert send(later) == before
