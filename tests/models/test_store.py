import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from coastlock.errors import ModelError
from coastlock.models.store import ModelStore, NoSuchVersionError
from tests.tiny_models import DAMAGES, write_tiny_model


@pytest.fixture
def store(tmp_path):
    return ModelStore(write_tiny_model(tmp_path / "store" / "2").parent)


def test_versions_are_the_numbered_folders_in_numeric_order(store):
    for name in ("10", "9", "old", ".adding-x", "٣"):
        (store.path / name).mkdir()
    (store.path / "11").touch()
    assert store.versions() == ["2", "9", "10"]


@pytest.mark.parametrize("name", ["1", "", "..", "../store/2", "2/", "2\n", "\0", "9" * 500])
def test_no_other_name_is_a_version(store, name):
    with pytest.raises(NoSuchVersionError):
        store.folder(name)


def test_a_linked_folder_takes_the_name_of_the_link(store, tmp_path):
    (store.path / "5").symlink_to(write_tiny_model(tmp_path / "run"))
    assert store.load("5", "cpu").version == "5"


def test_a_number_is_never_given_twice(store, tmp_path):
    source = write_tiny_model(tmp_path / "run", seed=1)
    with ThreadPoolExecutor(4) as pool:
        added = pool.map(lambda _: ModelStore(store.path).add(source, "me"), range(4))
    assert sorted(added) == ["3", "4", "5", "6"]
    shutil.rmtree(store.path / "6")
    assert store.add(source, "me") == "7"


@pytest.mark.parametrize(("damage", "cause"), DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_model_is_not_added(store, tmp_path, damage, cause):
    damage(write_tiny_model(tmp_path / "run"))
    with pytest.raises(ModelError, match=cause):
        store.add(tmp_path / "run", "me")
    assert store.versions() == ["2"]


def test_only_shipped_models_that_are_missing_are_added(store, tmp_path):
    shipped = ModelStore(tmp_path / "shipped")
    shutil.copytree(store.path / "2", shipped.path / "1")
    write_tiny_model(shipped.path / "2", seed=5)
    for _ in range(2):
        store.add_missing(shipped)
    assert [store.manifest(version).training["seed"] for version in store.versions()] == [0, 5]


def test_the_first_format_of_the_state_file_opens(store):
    steps = [("activate", 1), ("activate", 2), ("activate", 3), ("rollback", 2), ("shadow", 3)]
    changes = ",".join(
        f'{{"time": "2027-01-01T00:00:00Z", "actor": "me", "action": "{action}", "version": "{n}"}}'
        for action, n in steps
    )
    (store.path / "state.json").write_text(f'{{"format": 1, "changes": [{changes}]}}')
    assert (store.state().activations, store.state().shadow) == (["1", "2"], "3")
