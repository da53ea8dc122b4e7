"""A folder of numbered model versions, and the record of which one serves."""

import os
import re
from collections.abc import Hashable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from filelock import BaseFileLock, FileLock
from pydantic import BaseModel, ValidationError

from coastlock.errors import CoastlockError, ModelError
from coastlock.inference.devices import Device
from coastlock.models.manifest import GRAPH_FILE, MANIFEST_FILE, Manifest
from coastlock.models.model import Model, read_verified
from coastlock.system.files import write_atomically

_STATE_FILE = "state.json"
_VERSION = re.compile(r"[0-9]{1,18}")

Action = Literal["add", "activate", "rollback", "shadow", "unshadow"]


class NoSuchVersionError(CoastlockError):
    """The store has no version of that number."""


class ReadOnlyStoreError(CoastlockError):
    """This process may serve from the store, but not change it."""


class Change(BaseModel, frozen=True):
    time: datetime
    actor: str
    action: Action
    version: str
    forced: bool = False


class StoreState(BaseModel, frozen=True):
    """The log is the whole state, so what serves and who chose it cannot disagree."""

    format: Literal[1] = 1
    changes: tuple[Change, ...] = ()

    @cached_property
    def activations(self) -> list[str]:
        """Oldest first, without those that were rolled back."""
        stack = []
        for change in self.changes:
            if change.action == "activate":
                stack.append(change.version)
            elif change.action == "rollback":
                del stack[-1:]
        return stack

    @property
    def active(self) -> str | None:
        return next(reversed(self.activations), None)

    @property
    def previous(self) -> str | None:
        """What a rollback brings back."""
        return self.activations[-2] if len(self.activations) > 1 else None

    @property
    def revision(self) -> int:
        """It grows with every change to what serves or shadows. Adding a version is not one."""
        return sum(change.action != "add" for change in self.changes)

    @cached_property
    def shadow(self) -> str | None:
        """A shadow ends when it is promoted."""
        shadow = None
        for change in self.changes:
            if change.action == "shadow":
                shadow = change.version
            elif change.version == shadow:
                shadow = None
        return shadow


# Workers and the console poll the store, and it seldom changes.
_parse_state = lru_cache(1)(StoreState.model_validate_json)


@lru_cache(256)
def _verified_manifest(folder: Path, _stamp: Hashable) -> Manifest:
    manifest = Manifest.read(folder)
    read_verified(folder, manifest)
    return manifest


class ModelStore:
    """Several processes, on several hosts, may share one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / ".lock")

    @property
    def lock(self) -> BaseFileLock:
        """Held around every change; re-entrant."""
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise ReadOnlyStoreError(f"the model store {self.path} is read-only")
        return self._lock

    def versions(self) -> list[str]:
        """Lowest first, whole or not."""
        names = (entry.name for entry in self.path.glob("*") if entry.is_dir())
        return sorted(filter(_VERSION.fullmatch, names), key=int)

    def folder(self, version: str) -> Path:
        if not (_VERSION.fullmatch(version) and (self.path / version).is_dir()):
            held = ", ".join(self.versions()) or "none"
            raise NoSuchVersionError(f"there is no model version {version!r}; the store has {held}")
        return self.path / version

    def manifest(self, version: str) -> Manifest:
        """The manifest of a version whose files match their checksums."""
        return _verified_manifest(self.folder(version), self.stamp(version))

    def stamp(self, version: str) -> Hashable:
        """Changes when any of a version's files does."""
        found = (file.stat() for file in self.folder(version).iterdir() if file.is_file())
        return frozenset((stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in found)

    def load(self, version: str, device: Device) -> Model:
        # The folder may be a link to one of another name.
        return replace(Model.load(self.folder(version), device), version=version)

    def state(self) -> StoreState:
        file = self.path / _STATE_FILE
        try:
            return _parse_state(file.read_bytes())
        except FileNotFoundError:
            return StoreState()
        except ValidationError as error:
            raise ModelError(f"{file} is not valid: {error.errors()[0]['msg']}") from error

    def record(self, action: Action, version: str, actor: str, *, forced: bool = False) -> None:
        now = datetime.now(UTC).replace(microsecond=0)
        change = Change(time=now, actor=actor, action=action, version=version, forced=forced)
        with self.lock:
            state = StoreState(changes=(*self.state().changes, change))
            write_atomically(self.path / _STATE_FILE, state.model_dump_json(indent=1).encode())

    def add(self, source: Path, actor: str) -> str:
        """Copy a trained model in, under a number that has never been used. It does not serve."""
        manifest = Model.load(source, "cpu").manifest
        with self.lock, TemporaryDirectory(prefix=".adding-", dir=self.path) as scratch:
            copy = Path(scratch, "version")
            copy.mkdir()
            for name in (MANIFEST_FILE, *manifest.checksums):
                write_atomically(copy / name, (source / name).read_bytes())
            used = [*self.versions(), *(change.version for change in self.state().changes)]
            version = str(max(map(int, used), default=0) + 1)
            copy.rename(self.path / version)
            self.record("add", version, actor)
        return version

    def add_missing(self, shipped: "ModelStore") -> None:
        """Add each of another store's models whose graph this one lacks."""
        with self.lock:
            held = self._graphs()
            for graph, version in shipped._graphs().items():
                if graph not in held:
                    self.add(shipped.folder(version), actor="coastlock")

    def _graphs(self) -> dict[str, str]:
        """The whole versions, by their graph's checksum."""
        graphs = {}
        for version in self.versions():
            try:
                graphs[self.manifest(version).checksums[GRAPH_FILE]] = version
            except ModelError:
                continue
        return graphs
