"""From a queued file to the answer that the direct routes would give."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from threading import Semaphore

from coastlock.dwell.read import read_dwell
from coastlock.errors import CoastlockError, ModelError
from coastlock.models.model import Model
from coastlock.pipeline import Result
from coastlock.results.formats import answer_of, json_bytes
from coastlock.results.schema import without_cells
from coastlock.runtime.admission import Claim
from coastlock.runtime.engine import DwellTask, Engine
from coastlock.scans.combine import sector
from coastlock.scans.records import Job, Outcome
from coastlock.scans.worker import Handler


class Answerer:
    def __init__(self, engine: Engine, dwells_at_once: int) -> None:
        self._engine = engine
        self._cores = Semaphore(dwells_at_once)

    def handler_for(self, job: Job) -> Handler:
        models = self._engine.models
        try:
            model = models.get(job.model_version)
            if model.checksum != job.graph_checksum:  # its folder was replaced meanwhile
                model = models.stored(job.model_version)
        except (CoastlockError, OSError) as error:
            raise ModelError(str(error)) from error
        if model.checksum != job.graph_checksum:
            raise ModelError(f"version {model.version} is not the one that the scan was sent to")
        return partial(self._answer, model)

    def _answer(self, model: Model, content: bytearray, claim: Claim) -> Outcome:
        mask = self._engine.land_mask
        task = DwellTask(
            partial(read_dwell, memoryview(content)),
            _outcome,
            lambda: model,
            lambda dwell: mask if dwell.geometry or dwell.missing_geometry else None,
            claim,
        )
        with self._cores:
            rendered = self._engine.answer(task).result()
            if isinstance(rendered, Future):
                rendered = rendered.result()
        publish = partial(self._engine.feed.publish, rendered.result)
        return replace(rendered.content, on_stored=publish)


def _outcome(result: Result) -> Outcome:
    answer = answer_of(result)
    return Outcome(json_bytes(answer), without_cells(answer) | {"sector": sector(result.dwell)})
