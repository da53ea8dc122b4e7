"""The folder that one running service owns, and the model store that goes with it."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_urlsafe

from filelock import FileLock, Timeout
from pydantic import BaseModel, SecretStr

from coastlock.errors import InputError, ModelError
from coastlock.models.model import shipped_store
from coastlock.models.store import ModelStore, ReadOnlyStoreError
from coastlock.settings import Settings
from coastlock.system.files import write_atomically

_OWNER_ONLY = 0o600


class RunningService(BaseModel, frozen=True):
    """How the command line finds the service."""

    url: str
    model_store: Path


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.fix_log = path / "fixes.sqlite"
        self._key_file = path / "admin.key"
        self._notice = path / "service.json"
        self._lock = FileLock(path / "service.lock", mode=_OWNER_ONLY)

    @contextmanager
    def owned(self) -> Iterator[None]:
        """The kernel drops the lock with the process, so a crash leaves nothing to clear."""
        self.path.mkdir(parents=True, exist_ok=True)
        if self.path.stat().st_mode & stat.S_ISVTX:  # closing /tmp would break the whole host
            raise InputError(f"{self.path} is shared by all users; give --data-dir a folder in it")
        self.path.chmod(0o700)
        try:
            held = self._lock.acquire(timeout=0.2)  # `running_service` holds it for an instant
        except Timeout:
            raise InputError(
                f"another service is using {self.path}; stop it, or pass another --data-dir"
            ) from None
        with held:
            self._notice.unlink(missing_ok=True)
            yield

    def ensure_admin_key(self) -> SecretStr:
        if (key := self.admin_key()) is None:
            key = SecretStr(token_urlsafe(32))
            write_atomically(self._key_file, f"{key.get_secret_value()}\n".encode(), _OWNER_ONLY)
        return key

    def admin_key(self) -> SecretStr | None:
        text = self._key_file.read_text("utf-8").strip() if self._key_file.exists() else ""
        return SecretStr(text) if text else None

    def announce(self, service: RunningService) -> None:
        write_atomically(self._notice, service.model_dump_json().encode(), _OWNER_ONLY)

    def running_service(self) -> RunningService | None:
        if not self._notice.exists():
            return None
        try:
            with self._lock.acquire(timeout=0):
                return None
        except Timeout:
            return RunningService.model_validate_json(self._notice.read_bytes())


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


def open_store(settings: Settings) -> ModelStore:
    """The operator's store as it is, or the default one with the shipped models in it."""
    store = ModelStore(settings.store_path)
    if settings.model_store is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        store.path.mkdir(exist_ok=True)
        with suppress(ReadOnlyStoreError):
            store.add_missing(ModelStore(shipped_store()))
    elif not store.path.is_dir():
        raise InputError(f"the model store {store.path} is not a folder")
    return store
