import os
import shutil
import weakref

import pytest

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.errors import ModelError
from coastlock.models.promotion import RefusedChangeError, list_versions
from coastlock.models.serving import ServingModels
from coastlock.models.store import ModelStore, NoSuchVersionError, ReadOnlyStoreError
from tests.tiny_models import DAMAGES, write_tiny_model

NO_BETTER = {"adaptation": {"better": False, "reason": "its error rose"}}


@pytest.fixture
def store(tmp_path):
    for version in (1, 2, 3):
        write_tiny_model(tmp_path / str(version), seed=version)
    return ModelStore(tmp_path)


def test_a_first_start_passes_over_what_is_damaged_or_no_better(store):
    write_tiny_model(store.path / "4", scores=NO_BETTER)
    (store.path / "5").mkdir()
    assert ServingModels(store, "cpu").active.version == "3"
    write_tiny_model(store.path / "6")
    assert ServingModels(store, "cpu").active.version == "3"


def test_a_store_with_nothing_valid_says_why(tmp_path):
    (tmp_path / "1").mkdir()
    with pytest.raises(ModelError, match=r"no valid model version: model 1: manifest\.json"):
        ServingModels(ModelStore(tmp_path), "cpu")


def test_a_lost_active_version_is_never_silently_replaced(store):
    ServingModels(store, "cpu")
    shutil.rmtree(store.path / "3")
    with pytest.raises(ModelError, match="coastlock models activate"):
        ServingModels(store, "cpu")


def test_a_read_only_store_serves_and_refuses_changes(store, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # no mode would stop root
    models = ServingModels(store, "cpu")
    with pytest.raises(ReadOnlyStoreError):
        models.activate("1", "me")
    assert models.active.version == "3"
    assert sorted(path.name for path in store.path.iterdir()) == ["1", "2", "3"]


def test_a_rollback_to_a_deleted_version_says_what_to_do(store):
    models = ServingModels(store, "cpu")
    models.activate("1", "me")
    shutil.rmtree(store.path / "3")
    with pytest.raises(NoSuchVersionError, match=r"bring back version 3.*activate another"):
        models.roll_back("me")
    assert models.active.version == "1"


def test_rollback_steps_back_and_never_toggles(store):
    models = ServingModels(store, "cpu")
    for version in "1221":
        models.activate(version, "me")
    seen = []
    for _ in range(3):
        models.roll_back("me")
        seen.append(models.active.version)
    assert seen == ["2", "1", "3"]
    with pytest.raises(RefusedChangeError):
        models.roll_back("me")


@pytest.mark.parametrize(("damage", "cause"), DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_version_changes_nothing(store, damage, cause):
    models, before = ServingModels(store, "cpu"), store.state()
    models.get("1")  # having once loaded must not excuse it
    damage(store.path / "1")
    with pytest.raises(ModelError, match=cause):
        models.activate("1", "me", force=True)
    assert (models.active.version, store.state()) == ("3", before)


@pytest.mark.parametrize(
    ("difference", "reason"),
    [
        ({"classes": ("sea", "land")}, "has the classes sea, land, but"),
        ({"front_end": FeaturesFrontEnd(bins=8)}, "takes `features` of 8 bins"),
        ({"scores": NO_BETTER}, "no better.*its error rose"),
    ],
)
def test_an_unsuitable_version_must_be_forced(store, difference, reason):
    models = ServingModels(store, "cpu")
    write_tiny_model(store.path / "4", **difference)
    assert [entry.version for entry in list_versions(store, "3") if entry.objection] == ["4"]
    with pytest.raises(RefusedChangeError, match=reason):
        models.activate("4", "me")
    models.activate("4", "me", force=True)
    assert (models.active.version, store.state().changes[-1].forced) == ("4", True)
    models.roll_back("me")
    assert models.active.version == "3"


def test_another_process_follows_the_store_but_not_into_damage(store):
    leader, follower = ServingModels(store, "cpu"), ServingModels(ModelStore(store.path), "cpu")
    leader.activate("1", "me")
    leader.start_shadow("2", "me")
    follower.follow_store()
    assert (follower.active.version, follower.shadow.version) == ("1", "2")
    leader.stop_shadow("me")
    leader.roll_back("me")
    (store.path / "3" / "model.onnx").unlink()
    follower.follow_store()
    assert follower.active.version == "1"


def test_an_old_version_is_freed_with_its_last_user(store):
    models = ServingModels(store, "cpu")
    in_hand = models.get()
    network = weakref.ref(in_hand.network)
    models.activate("1", "me")
    assert network() is not None
    del in_hand
    assert network() is None
