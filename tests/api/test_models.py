import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from threading import Event

import pytest

from coastlock.cli.admin import Admin
from coastlock.errors import CoastlockError
from coastlock.models.model import Model
from coastlock.pipeline import process
from coastlock.settings import Settings
from tests.servers import Server, wait_until
from tests.tiny_models import DAMAGES, write_tiny_model


@pytest.fixture
def server(tmp_path):
    for version in (1, 2, 3):
        write_tiny_model(tmp_path / "store" / str(version), seed=version)
    with Server(tmp_path, model_store=tmp_path / "store") as server:
        yield server


def change(server, path):
    return server.http.post(f"/v1/models/{path}", headers=server.admin)


def labels_of(server, version, dwell):
    return process(dwell, Model.load(server.settings["model_store"] / version, "cpu")).map.labels


def test_swaps_under_load_fail_nothing_and_each_answer_names_its_maker(
    server, coast_dwell, dwell_file
):
    expected = {version: labels_of(server, version, coast_dwell).tolist() for version in "123"}
    assert expected["1"] != expected["2"] != expected["3"] != expected["1"]
    store = server.settings["model_store"]
    damaged = [str(number) for number, _ in enumerate(DAMAGES, start=10)]
    for version, (damage, _) in zip(damaged, DAMAGES.values(), strict=True):
        damage(shutil.copytree(store / "1", store / version))
    answers, stop = [], Event()

    def post():
        while not stop.is_set():
            answers.append(server.http.post("/v1/classify", content=dwell_file))

    with ThreadPoolExecutor(3) as pool:
        clients = [pool.submit(post) for _ in range(3)]
        try:
            for good, bad in islice(zip(cycle("123"), cycle(damaged)), 18):
                assert change(server, f"{good}/activate").json()["active"] == good
                assert change(server, f"{bad}/activate").status_code == 422
                answers.append(after := server.http.post("/v1/classify", content=dwell_file))
                assert after.json()["model_version"] == good
        finally:
            stop.set()
    assert [client.result() for client in clients] == [None] * 3
    assert len(answers) > 18
    for answer in answers:
        assert answer.status_code == 200
        assert answer.json()["labels"] == expected[answer.json()["model_version"]]
    listed = server.http.get("/v1/models").json()["versions"]
    assert [entry["version"] for entry in listed if entry["active"]] == ["3"]
    assert server.metric('coastlock_swaps_total{outcome="refused"}') == 18


def test_the_choice_and_the_way_back_survive_a_crash(server, dwell_file):
    assert change(server, "1/activate").is_success
    assert change(server, "2/activate").is_success
    assert change(server, "9/activate").status_code == 404
    write_tiny_model(server.settings["model_store"] / "4")
    key = server.admin
    server.kill()
    server.start()
    assert server.admin == key
    assert server.http.post("/v1/classify", content=dwell_file).json()["model_version"] == "2"
    assert server.http.get("/v1/models").json()["rollback_to"] == "1"
    assert [change(server, "rollback").json()["active"] for _ in range(2)] == ["1", "3"]
    assert change(server, "rollback").status_code == 409
    assert server.metric('coastlock_active_model{device="cpu",version="3"}') == 1
    assert server.metric('coastlock_active_model{device="cpu",version="2"}') == 0


def test_a_shadow_reports_its_disagreement_and_changes_no_answer(server, coast_dwell, dwell_file):
    differing = (labels_of(server, "1", coast_dwell) != labels_of(server, "3", coast_dwell)).sum()
    assert change(server, "1/shadow").is_success
    for _ in range(2):
        assert server.http.post("/v1/classify", content=dwell_file).json()["model_version"] == "3"

    def report():
        return server.http.get("/v1/models").json()["shadow"]

    wait_until(lambda: report()["dwells"] == 2)
    assert report()["disagreement"] == pytest.approx(differing / (24 * 8))
    assert report()["shadow_ms"] > 0
    series = 'coastlock_shadow_cells_total{outcome="disagree",version="1"}'
    assert server.metric(series) == 2 * differing > 0
    server.http.delete("/v1/models/shadow", headers=server.admin)
    assert change(server, "1/shadow").json()["shadow"]["dwells"] == 0
    assert change(server, "1/activate").json()["shadow"] is None


def test_a_change_is_made_only_in_the_state_that_it_expects(server):
    for version in "12":
        change(server, f"{version}/activate")
    seen = f"?if_revision={server.http.get('/v1/models').json()['revision']}"
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: change(server, f"rollback{seen}").status_code, range(4))
    assert sorted(answers) == [200, 409, 409, 409]
    change(server, "2/activate")  # as it was, but by another way
    for path in ("rollback", "3/activate", "3/shadow"):
        assert "nothing was done" in change(server, path + seen).json()["error"]
    assert server.http.delete(f"/v1/models/shadow{seen}", headers=server.admin).status_code == 409
    overview = server.http.get("/v1/models").json()
    assert (overview["active"], overview["shadow"]) == ("2", None)

    settings = Settings(data_dir=server.data_dir, model_store=server.settings["model_store"])
    for version in "31":  # through the service, and then in the store
        revision = Admin(settings).overview().revision
        assert Admin(settings, revision=revision).activate(version, force=False) == version
        with pytest.raises(CoastlockError, match="nothing was done"):
            Admin(settings, revision=revision).roll_back()
        server.stop()
