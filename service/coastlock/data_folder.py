"""The folder that one running service owns."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_urlsafe

from filelock import FileLock, Timeout
from pydantic import BaseModel

from coastlock.errors import InputError
from coastlock.files import write_atomically

_OWNER_ONLY = 0o600


class RunningService(BaseModel, frozen=True):
    """How the command line finds the service."""

    url: str
    model_store: Path


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.admin_key_file = path / "admin.key"
        self._notice = path / "service.json"
        self._lock = FileLock(path / "service.lock", mode=_OWNER_ONLY)

    @contextmanager
    def owned(self) -> Iterator[None]:
        """The kernel drops the lock with the process, so a crash leaves nothing to clear."""
        self.path.mkdir(parents=True, exist_ok=True)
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

    def ensure_admin_key(self) -> str:
        if (key := self.admin_key()) is None:
            key = token_urlsafe(32)
            write_atomically(self.admin_key_file, f"{key}\n".encode(), _OWNER_ONLY)
        return key

    def admin_key(self) -> str | None:
        file = self.admin_key_file
        return (file.read_text("utf-8").strip() or None) if file.exists() else None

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
