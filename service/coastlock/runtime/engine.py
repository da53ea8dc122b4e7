"""Everything that `serve` and `worker` need to process dwells, opened once a process."""

from contextlib import suppress
from threading import Event, Thread
from typing import Self

from coastlock.dwell.types import Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.models.model import Model, shipped_store
from coastlock.models.serving import ServingModels
from coastlock.models.store import ModelStore, ReadOnlyStoreError
from coastlock.pipeline import Result, process
from coastlock.registration.register import warm_up
from coastlock.runtime.drift import Drift, count_result
from coastlock.runtime.feed import Feed
from coastlock.runtime.health import Health
from coastlock.runtime.recorder import Recorder
from coastlock.runtime.shadow import ShadowScorer
from coastlock.settings import MIB, Settings
from coastlock.system.process import release_free_memory

_FOLLOW_INTERVAL_S = 0.5
_WARM_UP_DELAY_S = 0.5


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


class Engine:
    """While entered, it follows the model changes that other processes make in the store."""

    def __init__(self, settings: Settings) -> None:
        self.models = ServingModels(open_store(settings), settings.device)
        self.land_mask = LandMask.chosen(settings.land_mask)
        self.health = Health(settings.dwell_deadline_s)
        self.shadow = ShadowScorer(self.models)

        self.feed = Feed()
        self.feed.subscribe("counts", count_result)
        self.feed.subscribe("drift", Drift())
        self.feed.subscribe_in_background("shadow", self.shadow, self.shadow.wanted)
        if settings.record_dir is not None:
            recorder = Recorder(
                settings.record_dir,
                dwells=settings.record_dwells,
                max_bytes=settings.record_mib * MIB,
                interval_s=settings.record_interval_s,
            )
            self.feed.subscribe_in_background("recorder", recorder, recorder.wanted)

        self._closing = Event()
        self._threads = [Thread(target=job) for job in (self._follow_store, self._warm_up)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join()
        self.feed.close()

    def process(self, dwell: Dwell, model: Model, *, register: bool) -> Result:
        result = process(dwell, model, self.land_mask if register else None)
        self.health.device_worked()
        return result

    def _warm_up(self) -> None:
        """Spare the first fix its loading, but only once the process has had time to be ready."""
        if not self._closing.wait(_WARM_UP_DELAY_S):
            warm_up()

    def _follow_store(self) -> None:
        seen = self.models.active
        while not self._closing.wait(_FOLLOW_INTERVAL_S):
            self.models.follow_store()
            if self.models.active is not seen:
                seen = self.models.active
                release_free_memory()
