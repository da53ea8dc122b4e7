import getpass
import json

import pytest
from typer.testing import CliRunner

from coastlock.cli.models import models
from coastlock.errors import CoastlockError
from tests.servers import Server, wait_until
from tests.tiny_models import write_tiny_model


def run(*arguments):
    return CliRunner().invoke(models, list(map(str, arguments)), catch_exceptions=False).stdout


def test_the_commands_find_the_running_service_its_store_and_its_key(tmp_path):
    store = write_tiny_model(tmp_path / "store" / "1").parent
    candidate = write_tiny_model(tmp_path / "run", 1, scores={"adaptation": {"better": False}})
    with Server(tmp_path, model_store=store, api_key="another") as server:
        where = "--data-dir", server.data_dir

        def active():
            return server.http.get("/v1/models").json()["active"]

        assert run("add", candidate, *where) == "Added version 2.\n"
        run("shadow", 2, *where)
        first, second = run("list", *where).splitlines()
        assert first.split()[:2] == ["1", "active"]
        assert second.split()[:2] == ["2", "shadow"]
        assert "not offered" in second
        run("unshadow", *where)
        with pytest.raises(CoastlockError, match="no better"):
            run("activate", 2, *where)
        run("activate", 2, "--force", *where)
        assert active() == "2"
        assert run("rollback", *where) == "Version 1 is active.\n"
        assert active() == "1"
        log = run("log", *where).splitlines()
        actions = ["activate", "add", "shadow", "unshadow", "activate", "rollback"]
        assert [line.split()[3] for line in log] == actions
        assert log[-1].endswith(f"{getpass.getuser()} from 127.0.0.1")

        elsewhere = "--data-dir", tmp_path / "elsewhere"
        with pytest.raises(CoastlockError, match="COASTLOCK_ADMIN_KEY"):
            run("rollback", "--url", server.url, *elsewhere)
        run("activate", 2, "--force", "--model-store", store, *elsewhere)
        wait_until(lambda: active() == "2")
    run("rollback", "--model-store", store, *where)  # the service has gone, but not its notice
    assert json.loads(run("list", "--json", "--model-store", store, *where))["active"] == "1"
