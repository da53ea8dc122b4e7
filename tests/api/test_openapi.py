import subprocess
import sys
from pathlib import Path

import yaml

from coastlock.api.app import create_app
from tests.servers import Server
from tests.tiny_models import write_tiny_model

OPENAPI = Path(__file__).parents[2] / "openapi.yaml"
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "ignored_auth",
)


def test_the_committed_description_is_current():
    committed = yaml.safe_load(OPENAPI.read_text())
    assert committed == create_app().openapi(), (
        "run: python -m coastlock.api.openapi > openapi.yaml"
    )


def test_schemathesis_finds_no_fault(tmp_path):
    for version in (1, 2):
        write_tiny_model(tmp_path / "store" / str(version))
    with Server(tmp_path, model_store=tmp_path / "store", api_key="a", admin_key="b") as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", OPENAPI, "--url", server.url]
        command += ["--header", "Authorization: Bearer b", "--checks", ",".join(CHECKS)]
        command += ["--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "1"]
        command += ["--suppress-health-check", "all"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert run.returncode == 0, run.stdout + run.stderr
        assert server.metric('coastlock_request_seconds_count{route="/v1/classify"}') >= 10
