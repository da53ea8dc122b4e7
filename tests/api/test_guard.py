import stat

import httpx
import pytest

from coastlock.api.app import create_app
from tests.servers import Server
from tests.tiny_models import write_tiny_model

OPEN = {"/v2/health/live", "/v2/health/ready", "/metrics"}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed")
    store = write_tiny_model(folder / "store" / "1").parent
    with Server(
        folder, model_store=store, api_key="api-secret", admin_key="admin-secret"
    ) as server:
        yield server


def test_with_a_key_every_documented_route_but_the_probes_needs_it(keyed):
    with httpx.Client(base_url=keyed.url, trust_env=False) as stranger:
        for path, operations in create_app().openapi()["paths"].items():
            for method in operations:
                answer = stranger.request(method, path)
                assert answer.status_code == (200 if path in OPEN else 401), path
        assert stranger.get("/docs").status_code == 200


@pytest.mark.parametrize(
    ("authorization", "listing", "change"),
    [
        (b"Bearer api-secret", 200, 401),
        (b"bearer  api-secret", 200, 401),
        (b"Bearer admin-secret", 200, 200),
        (b"Bearer api-secre", 401, 401),
        (b"Basic admin-secret", 401, 401),
        (b"Bearer", 401, 401),
        (b"Bearer \xff\xfe", 401, 401),
    ],
)
def test_what_each_key_opens(keyed, authorization, listing, change):
    headers = {"Authorization": authorization}
    assert keyed.http.get("/v1/models", headers=headers).status_code == listing
    assert keyed.http.post("/v1/models/1/activate", headers=headers).status_code == change
    assert "secret" not in keyed.log_file.read_text()


def test_the_key_is_checked_before_the_body_is_read(keyed, wire):
    with wire(keyed) as connection:
        connection.post_head("Content-Length: 1000000")
        assert connection.answer().status == 401


def test_with_a_key_any_host_name_will_do(keyed):
    assert keyed.http.get("/v1/models", headers={"Host": "radar.example"}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Host": "radar.example"}, 403),
        ({"Host": "127.0.0.1.radar.example"}, 403),
        ({"Host": "radar.example", "Origin": "http://radar.example"}, 403),
        ({"Origin": "https://radar.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_a_key_only_this_host_s_own_pages_are_served(tiny_server, headers, status):
    assert tiny_server.http.get("/v1/models", headers=headers).status_code == status


def test_without_a_key_changing_models_still_needs_the_private_admin_key(tiny_server):
    for path in ("/v1/models/1/activate", "/v1/models/rollback", "/v1/%6dodels/1/shadow"):
        assert tiny_server.http.post(path).status_code == 401
    assert tiny_server.http.post("/v1/models/1/activate", headers=tiny_server.admin).is_success
    assert stat.S_IMODE((tiny_server.data_dir / "admin.key").stat().st_mode) == 0o600
    assert stat.S_IMODE(tiny_server.data_dir.stat().st_mode) == 0o700
