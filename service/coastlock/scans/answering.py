"""From a queued file to the answer that the direct routes would give."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from threading import RLock, Semaphore
from time import perf_counter

from coastlock.dwell.read import read_dwell
from coastlock.errors import CoastlockError, ModelError
from coastlock.models.manifest import GRAPH_FILE
from coastlock.models.model import Model
from coastlock.results.formats import answer_of, json_bytes
from coastlock.results.schema import without_cells
from coastlock.runtime.engine import Engine
from coastlock.scans.combine import sector
from coastlock.scans.records import Job, Outcome
from coastlock.scans.worker import Handler
from coastlock.settings import LARGE_BYTES


def graph_checksum(model: Model) -> str:
    return model.manifest.checksums[GRAPH_FILE]


class Answerer:
    def __init__(self, engine: Engine, dwells_at_once: int) -> None:
        self._engine = engine
        self._cores = Semaphore(dwells_at_once)
        self._one_large_dwell = RLock()

    def handler_for(self, job: Job) -> Handler:
        models = self._engine.models
        try:
            model = models.get(job.model_version)
            if graph_checksum(model) != job.graph_checksum:  # its folder was replaced meanwhile
                model = models.stored(job.model_version)
        except (CoastlockError, OSError) as error:
            raise ModelError(str(error)) from error
        if graph_checksum(model) != job.graph_checksum:
            raise ModelError(f"version {model.version} is not the one that the scan was sent to")
        return partial(self._answer, model)

    def _answer(self, model: Model, content: bytearray) -> Outcome:
        with self._cores, ExitStack() as held:
            claimed_bytes = 0

            def reserve(more_bytes: int) -> None:
                """A small file may unpack to a large dwell, which then waits for its turn."""
                nonlocal claimed_bytes
                claimed_bytes += more_bytes
                if claimed_bytes > LARGE_BYTES:
                    held.enter_context(self._one_large_dwell)

            reserve(len(content))
            start = perf_counter()
            dwell = read_dwell(memoryview(content), reserve)
            read_s = perf_counter() - start
            any_geometry = dwell.geometry is not None or bool(dwell.missing_geometry)
            result = self._engine.process(dwell, model, register=any_geometry)
            fields = answer_of(result)
            outcome = Outcome(json_bytes(fields), without_cells(fields) | {"sector": sector(dwell)})
        seconds = {"read": read_s, **result.stage_seconds}
        self._engine.feed.publish(replace(result, stage_seconds=seconds))
        return outcome
