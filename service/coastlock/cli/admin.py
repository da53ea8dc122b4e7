"""Managing models from outside the serving process: through it if it runs, else in its store."""

import getpass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from coastlock.errors import CoastlockError
from coastlock.models import promotion
from coastlock.models.store import ModelStore
from coastlock.runtime.data_folder import DataFolder, open_store
from coastlock.runtime.overview import Overview, Serving, overview_of
from coastlock.runtime.shadow import ShadowReport
from coastlock.settings import Settings


class Admin:
    def __init__(self, settings: Settings, url: str | None = None) -> None:
        folder = DataFolder(settings.data_dir)
        running, named = folder.running_service(), settings.model_store
        if running and (named is None or named.resolve() == running.model_store):
            settings = settings.model_copy(update={"model_store": running.model_store})
            url = url or running.url
        self._settings = settings
        self._url = url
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
        state = store.state()
        shadow = None
        if state.shadow and state.active:
            shadow = ShadowReport(version=state.shadow, active_version=state.active)
        return overview_of(store, Serving(active=state.active, device=None, shadow=shadow))

    def add(self, folder: Path) -> str:
        if self._settings.model_store is not None:
            self._settings.model_store.mkdir(parents=True, exist_ok=True)
        return self._store().add(folder, self._actor)

    def activate(self, version: str, force: bool) -> str:
        if self._url:
            return str(self._ask("POST", f"/{_segment(version)}/activate", force=force)["active"])
        return promotion.activate(self._store(), version, "cpu", self._actor, force).version

    def roll_back(self) -> str:
        if self._url:
            return str(self._ask("POST", "/rollback")["active"])
        return promotion.roll_back(self._store(), "cpu", self._actor).version

    def start_shadow(self, version: str) -> None:
        if self._url:
            self._ask("POST", f"/{_segment(version)}/shadow")
        else:
            promotion.start_shadow(self._store(), version, "cpu", self._actor)

    def stop_shadow(self) -> None:
        if self._url:
            self._ask("DELETE", "/shadow")
        else:
            promotion.stop_shadow(self._store(), self._actor)

    def _store(self) -> ModelStore:
        return open_store(self._settings)

    def _ask(self, method: str, path: str, **query: bool) -> Any:
        assert self._url is not None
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
