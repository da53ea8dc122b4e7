"""Which model version a command starts from, found without writing anything."""

from pathlib import Path

from coastlock.data_folder import DataFolder
from coastlock.errors import ModelError
from coastlock.models.model import shipped_store
from coastlock.models.store import ModelStore
from coastlock.settings import Settings


def active_folder(settings: Settings) -> Path:
    """The active version of the named store, else of the running service's, else of the default
    store. Before any has served, the shipped one."""
    running = DataFolder(settings.data_dir).running_service()
    named = settings.model_store or (running.model_store if running else None)
    store = ModelStore(named or settings.store_path)
    active = store.state().active
    if active is None and named is None:
        store = ModelStore(shipped_store())
    if active is None and not store.versions():
        raise ModelError(f"the model store {store.path} holds no version")
    return store.folder(active or store.versions()[-1])
