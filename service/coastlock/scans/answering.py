"""From a queued file to the answer that the service which took it would give directly."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache, partial
from threading import Semaphore
from typing import Any

from pydantic import ValidationError

from coastlock.atlas.combine import sector
from coastlock.atlas.entry import LogEntry
from coastlock.dwell.limits import Reserve
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.read import read_dwell
from coastlock.dwell.types import Dwell
from coastlock.earth.land_mask import WORLD, LandMask
from coastlock.errors import CoastlockError, ModelError
from coastlock.models.manifest import GRAPH_FILE, Manifest
from coastlock.models.model import Model
from coastlock.results.formats import answer_of, result_json
from coastlock.results.schema import without_cells
from coastlock.runtime.admission import Claim
from coastlock.runtime.engine import DwellTask, Engine, Rendered
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Job, Outcome, Terms
from coastlock.scans.worker import Handler

_DECIDING = {"front_end", "classes", "domains"}  # of a manifest, beside its graph


def terms_of(engine: Engine, radar: RadarProfile = NO_PROFILE) -> Terms:
    """Those of a scan that is submitted now."""
    model = engine.models.active
    manifest = _deciding(model.manifest)
    return Terms(model.version, model.checksum, manifest, engine.land_mask.name, radar.text)


class Answerer:
    """Gives a worker the function that answers a dwell under its scan's terms."""

    def __init__(self, engine: Engine, queue: ScanQueue, dwells_at_once: int) -> None:
        self._engine = engine
        self._cores = Semaphore(dwells_at_once)
        self._carried_mask = lru_cache(2)(lambda name: LandMask.unpacked(queue.land_mask(name)))

    def __call__(self, job: Job) -> Handler:
        """Raises ModelError if this process lacks the scan's model, or Redis its land mask."""
        answer = self.under(job.terms)
        return lambda content, claim: self.outcome(answer(memoryview(content), claim), job)

    def under(self, terms: Terms) -> Callable[[memoryview | Dwell, Claim], Rendered[bytes]]:
        """What answers a file. It needs no job, so it can run before the scan is stored."""
        model, mask = self._model(terms), self._land_mask(terms.land_mask)
        return partial(self._answer, model, mask, terms.radar)

    def outcome(self, rendered: Rendered[bytes], job: Job) -> Outcome:
        entry = LogEntry.of(rendered.result, job.submitted_s)
        result = replace(rendered.result, log_entry=entry.encoded() if entry else b"")
        summary = without_cells(answer_of(result)) | {"sector": sector(result.dwell)}
        publish = partial(self._engine.feed.publish, result)
        return Outcome(rendered.content, summary, publish, log_entry=result.log_entry)

    def _model(self, terms: Terms) -> Model:
        """Numbers belong to one store, so the model may be here under another."""
        models, cause = self._engine.models, ""
        if _fits((active := models.active).manifest, terms):
            return replace(active, version=terms.model_version)
        for version in sorted(models.store.versions(), key=terms.model_version.__ne__):
            try:
                if _fits(models.store.manifest(version), terms):
                    return replace(models.stored(version), version=terms.model_version)
            except (CoastlockError, OSError) as error:
                cause = f": {error}" if version == terms.model_version else cause
        raise ModelError(
            f"a worker's model store lacks the scan's model, which was version "
            f"{terms.model_version} with the checksum {terms.graph_checksum[:12]}{cause}"
        )

    def _land_mask(self, name: str | None) -> LandMask:
        if name in (None, self._engine.land_mask.name):
            return self._engine.land_mask
        return LandMask.world() if name == WORLD else self._carried_mask(name)

    def _answer(
        self, model: Model, mask: LandMask, radar: str, source: memoryview | Dwell, claim: Claim
    ) -> Rendered[bytes]:
        def read(reserve: Reserve) -> Dwell:
            if isinstance(source, Dwell):
                return source
            return read_dwell(source, reserve, radar=_carried_radar(radar))

        task = DwellTask(
            read,
            result_json,
            lambda: model,
            lambda dwell: mask if dwell.geometry or dwell.missing_geometry else None,
            claim,
        )
        with self._cores:
            rendered = self._engine.answer(task).result()
            try:
                return rendered.result() if isinstance(rendered, Future) else rendered
            finally:
                del rendered  # or its error, this frame and the dwell would keep each other


@lru_cache(8)
def _carried_radar(text: str) -> RadarProfile:
    return RadarProfile.from_text(text) if text else NO_PROFILE


def _deciding(manifest: Manifest) -> dict[str, Any]:
    return manifest.model_dump(mode="json", include=_DECIDING)


def _fits(manifest: Manifest, terms: Terms) -> bool:
    """Read as a manifest, so that terms from another release compare by what they mean."""
    if manifest.checksums[GRAPH_FILE] != terms.graph_checksum:
        return False
    if _deciding(manifest) == terms.manifest:
        return True
    try:
        wanted = Manifest.model_validate(dict(manifest) | terms.manifest)
    except ValidationError:
        return False
    return all(getattr(wanted, name) == getattr(manifest, name) for name in _DECIDING)
