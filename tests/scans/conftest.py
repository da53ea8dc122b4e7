import shutil

import pytest

from tests.scans.rig import RedisServer
from tests.tiny_models import write_tiny_model

INSTALLED = [name for name in ("redis-server", "valkey-server") if shutil.which(name)]


@pytest.fixture(params=INSTALLED or ["redis-server"])
def redis_server(request):
    with RedisServer(program=request.param) as server:
        yield server


@pytest.fixture
def store(tmp_path):
    write_tiny_model(tmp_path / "store" / "1")
    return tmp_path / "store"
