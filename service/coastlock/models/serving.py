"""The versions that a process serves with, and changing them while it runs.

A request holds the Model that it started with, so an old version drains, and is freed when its
last request ends.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import RLock
from typing import Self

from coastlock.errors import CoastlockError
from coastlock.inference.devices import Device
from coastlock.models import promotion
from coastlock.models.model import Model
from coastlock.models.store import ModelStore, NoSuchVersionError
from coastlock.system import metrics

log = logging.getLogger(__name__)

_SPARE_VERSIONS = 4


class ServingModels:
    """Safe to use from several threads. The methods may read the disk; the attributes do not."""

    def __init__(self, store: ModelStore, device: Device) -> None:
        self.store = store
        self._device = device
        self._changing = RLock()
        # The stamp is in the key, so a version that was replaced is loaded again.
        self._spare = lru_cache(_SPARE_VERSIONS)(lambda version, _: store.load(version, device))
        self._last_trouble = ""
        self.shadow: Model | None = None
        self.active = promotion.load_active(store, device)
        self._serve(self.active)
        self.follow_store()

    def get(self, version: str | None = None) -> Model:
        """Any version of the store; by default the active one."""
        active = self.active
        return active if version is None or version == active.version else self.stored(version)

    def stored(self, version: str) -> Model:
        """What the version's folder holds now."""
        return self._spare(version, self.store.stamp(version))

    @contextmanager
    def expecting(self, revision: int | None) -> Iterator[Self]:
        """Around a change, which is refused if the store is at another revision."""
        with self._changing, promotion.expecting(self.store, revision):
            yield self

    def activate(self, version: str, actor: str, *, force: bool = False) -> None:
        self._swap(lambda: promotion.activate(self.store, version, self._device, actor, force))

    def roll_back(self, actor: str) -> None:
        self._swap(lambda: promotion.roll_back(self.store, self._device, actor))

    def start_shadow(self, version: str, actor: str) -> None:
        with self._changing:
            self.shadow = promotion.start_shadow(self.store, version, self._device, actor)

    def stop_shadow(self, actor: str) -> None:
        with self._changing:
            promotion.stop_shadow(self.store, actor)
            self.shadow = None

    def follow_store(self) -> None:
        """Take up what another process chose. On failure, go on as before and say so once."""
        with self._changing:
            try:
                state = self.store.state()
                if state.active is not None and state.active != self.active.version:
                    self._serve(self.store.load(state.active, self._device))
                    metrics.SWAPS.labels("done").inc()
                if state.shadow is None:
                    self.shadow = None
                elif self.shadow is None or self.shadow.version != state.shadow:
                    self.shadow = self.store.load(state.shadow, self._device)
                self._last_trouble = ""
            except (CoastlockError, OSError) as error:
                if str(error) != self._last_trouble:
                    log.error("cannot follow the model store", extra={"error": str(error)})
                    metrics.SWAPS.labels("refused").inc()
                self._last_trouble = str(error)

    def _swap(self, change: Callable[[], Model]) -> None:
        with self._changing:
            try:
                self._serve(change())
            except CoastlockError as error:
                if not isinstance(error, NoSuchVersionError):  # that one quotes the client
                    log.warning("model refused", extra={"error": str(error)})
                metrics.SWAPS.labels("refused").inc()
                raise
            metrics.SWAPS.labels("done").inc()

    def _serve(self, model: Model) -> None:
        self.active = model
        if self.shadow is not None and self.shadow.version == model.version:
            self.shadow = None
        device = model.network.processor.name
        metrics.ACTIVE_MODEL.clear()
        metrics.ACTIVE_MODEL.labels(model.version, device).set(1)
        metrics.CPU_FALLBACK.set(model.fallback_reason is not None)
        if model.fallback_reason is not None:
            log.warning("the GPU is not in use", extra={"error": model.fallback_reason})
        log.info("model active", extra={"version": model.version, "device": device})
