"""What a release left in its data folder opens whole, so the files beside this never change.

`0ca3a40/data` was written by that release's service, with Redis 7.0: it started on two small
models, activated the first, answered one scan and was stopped with another still queued.
`expected.json` holds what it answered. Only the host's name has been blanked.
"""

import json
import shutil
from pathlib import Path

import numpy as np

from tests.scans.rig import ended
from tests.servers import Server

STORED = Path(__file__).with_name("0ca3a40")


def test_the_first_release_s_models_state_and_scans_are_whole(tmp_path):
    expected = json.loads((STORED / "expected.json").read_text())
    shutil.copytree(STORED / "data", tmp_path / "data")
    with Server(tmp_path) as server:
        models = server.http.get("/v1/models").json()
        assert (models["active"], models["rollback_to"]) == ("1", "2")
        assert models["changes"][:2] == expected["changes"]
        assert [entry["error"] for entry in models["versions"][:2]] == [None, None]

        finished = server.http.get(f"/v1/scans/{expected['finished']['id']}").json()
        assert {name: finished[name] for name in expected["finished"]} == expected["finished"]

        (answer,), before = (
            ended(server.http, expected["queued_id"])["results"],
            expected["queued_answer"],
        )
        for name in ("dwell_id", "model_version", "labels"):
            assert answer[name] == before[name]
        np.testing.assert_allclose(answer["confidence"], before["confidence"], atol=1e-4)

        assert server.http.post("/v1/models/rollback", headers=server.admin).json()["active"] == "2"
    for file in (STORED / "data" / "models").glob("?/*"):
        assert (tmp_path / file.relative_to(STORED)).read_bytes() == file.read_bytes()
