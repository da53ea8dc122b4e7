"""The one runtime: it admits, times, runs and publishes every dwell, direct or queued."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from threading import Event, Thread
from time import perf_counter
from typing import Generic, Self, TypeVar

from coastlock.dwell.limits import Reserve
from coastlock.dwell.radar_profile import RadarProfiles
from coastlock.dwell.types import Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.errors import starting_thread
from coastlock.models.model import Model
from coastlock.models.serving import ServingModels
from coastlock.pipeline import Result, process
from coastlock.registration.register import warm_up
from coastlock.runtime.admission import Claim, MemoryLimit, is_large
from coastlock.runtime.data_folder import open_store
from coastlock.runtime.drift import Drift, count_result
from coastlock.runtime.feed import Feed
from coastlock.runtime.health import Health
from coastlock.runtime.recorder import Recorder
from coastlock.runtime.shadow import ShadowScorer
from coastlock.settings import MIB, Settings
from coastlock.system.process import cpu_quota, release_free_memory

T = TypeVar("T")

_FOLLOW_INTERVAL_S = 0.5
_WARM_UP_DELAY_S = 0.5


@dataclass(frozen=True)
class DwellTask(Generic[T]):
    """What a way in asks of the engine for one dwell."""

    read: Callable[[Reserve], Dwell]  # given the function through which it claims memory
    render: Callable[[Result], T]
    model: Callable[[], Model]  # asked on the engine's thread, since it may read the disk
    land_mask: Callable[[Dwell], LandMask | None]  # None to classify only
    claim: Claim
    stage_seconds: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Rendered(Generic[T]):
    """Once `content` has been sent or stored, the result of a live dwell is to be published."""

    content: T
    result: Result


class Engine:
    """While entered, it follows the model changes that other processes make in the store."""

    def __init__(self, settings: Settings) -> None:
        self.models = ServingModels(open_store(settings), settings.device)
        self.land_mask = LandMask.chosen(settings.land_mask)
        self.radars = RadarProfiles.from_files(settings.radar)
        self.memory = MemoryLimit(settings.max_in_flight_mib * MIB)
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

        # Large dwells go one at a time, which bounds their memory and lets small ones pass them.
        self._small = ThreadPoolExecutor(max(2, cpu_quota(), settings.workers or 0), "small")
        self._large = ThreadPoolExecutor(1, "large")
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

    def run(self, work: Callable[[], T], *, large: bool) -> Future[T]:
        """Any heavy work. Its deadline starts with the work, never while it waits for its turn."""

        def watched() -> T:
            with self.health.watch():
                return work()

        with starting_thread():
            return (self._large if large else self._small).submit(watched)

    def answer(self, task: DwellTask[T]) -> Future[Rendered[T] | Future[Rendered[T]]]:
        """Read, process and render a dwell, and time each stage.

        One that turns out to be large moves to the large dwells' thread, and gives a second future.
        """
        seconds = task.stage_seconds

        def begin() -> Rendered[T] | Future[Rendered[T]]:
            start = perf_counter()
            dwell = task.read(task.claim.reserve)
            seconds["read"] = perf_counter() - start
            if is_large(dwell) and not known_large:
                return self.run(lambda: finish(dwell), large=True)
            return finish(dwell)

        def finish(dwell: Dwell) -> Rendered[T]:
            result = process(dwell, task.model(), task.land_mask(dwell))
            self.health.device_worked()
            start = perf_counter()
            content = task.render(result)
            seconds.update(result.stage_seconds, render=perf_counter() - start)
            return Rendered(content, replace(result, stage_seconds=seconds))

        known_large = task.claim.is_large
        return self.run(begin, large=known_large)

    def _warm_up(self) -> None:
        """Spare the first fix its loading, but only once the process has had time to be ready."""
        if not self._closing.wait(_WARM_UP_DELAY_S):
            warm_up()
            release_free_memory()

    def _follow_store(self) -> None:
        seen = self.models.active
        while not self._closing.wait(_FOLLOW_INTERVAL_S):
            self.models.follow_store()
            if self.models.active is not seen:
                seen = self.models.active
                release_free_memory()
