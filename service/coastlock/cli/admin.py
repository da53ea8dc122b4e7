"""Managing models from outside the serving process: through it if it runs, else in its store."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from coastlock.errors import CoastlockError
from coastlock.models import promotion
from coastlock.models.store import ModelStore
from coastlock.runtime.data_folder import DataFolder, open_store
from coastlock.runtime.overview import Overview, Serving, overview_of
from coastlock.settings import Settings


class Admin:
    """Given a `revision`, it changes nothing unless the store is at that one."""

    def __init__(
        self, settings: Settings, url: str | None = None, revision: int | None = None
    ) -> None:
        folder = DataFolder(settings.data_dir)
        running, named = folder.running_service(), settings.model_store
        if running and (named is None or named.resolve() == running.model_store):
            settings = settings.model_copy(update={"model_store": running.model_store})
            url = url or running.url
        self._settings = settings
        self._url, self._revision = url, revision
        self._key = settings.admin_key
        if running and url == running.url:  # the folder's key goes to no other service
            self._key = self._key or folder.admin_key()
        try:
            self._actor = getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            self._actor = "admin"

    def overview(self) -> Overview:
        if self._url:
            return Overview.model_validate(self._ask("GET", ""))
        store = self._store()
        return overview_of(store, Serving(active=store.state().active, device=None, shadow=None))

    def add(self, folder: Path) -> str:
        if self._settings.model_store is not None:
            self._settings.model_store.mkdir(parents=True, exist_ok=True)
        return self._store().add(folder, self._actor)

    def activate(self, version: str, force: bool) -> str:
        if self._url:
            return str(self._ask("POST", f"/{_segment(version)}/activate", force=force)["active"])
        with self._changing() as store:
            return promotion.activate(store, version, "cpu", self._actor, force).version

    def roll_back(self) -> str:
        if self._url:
            return str(self._ask("POST", "/rollback")["active"])
        with self._changing() as store:
            return promotion.roll_back(store, "cpu", self._actor).version

    def start_shadow(self, version: str) -> None:
        if self._url:
            self._ask("POST", f"/{_segment(version)}/shadow")
        else:
            with self._changing() as store:
                promotion.start_shadow(store, version, "cpu", self._actor)

    def stop_shadow(self) -> None:
        if self._url:
            self._ask("DELETE", "/shadow")
        else:
            with self._changing() as store:
                promotion.stop_shadow(store, self._actor)

    def _store(self) -> ModelStore:
        return open_store(self._settings)

    @contextmanager
    def _changing(self) -> Iterator[ModelStore]:
        with promotion.expecting(store := self._store(), self._revision):
            yield store

    def _ask(self, method: str, path: str, **query: int) -> Any:
        assert self._url is not None
        if self._revision is not None:
            query["if_revision"] = self._revision
        headers = {b"X-Actor": self._actor.encode()[:64]}
        if self._key:
            headers[b"Authorization"] = f"Bearer {self._key.get_secret_value()}".encode()
        try:
            # No proxy from the environment: it would see the key.
            with httpx.Client(base_url=self._url, timeout=120, trust_env=False) as http:
                answer = http.request(method, f"/v1/models{path}", params=query, headers=headers)
            content = answer.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise CoastlockError(f"no Coastlock service answers at that URL: {error}") from error
        if answer.status_code == httpx.codes.UNAUTHORIZED:
            raise CoastlockError("the service wants its admin key; set COASTLOCK_ADMIN_KEY")
        if answer.is_error:
            raise CoastlockError(content.get("error", answer.reason_phrase))
        return content


def _segment(version: str) -> str:
    return quote(version, safe="")
