"""Scoring live dwells with a candidate version, beside the active one."""

from typing import Self
from weakref import ref

import numpy as np
from pydantic import BaseModel, Field, computed_field

from coastlock.errors import InputError
from coastlock.models.model import Model
from coastlock.models.promotion import mismatch
from coastlock.models.serving import ServingModels
from coastlock.pipeline import Result, process
from coastlock.system import metrics


class ShadowReport(BaseModel, frozen=True):
    """What this process has seen since either version last changed."""

    version: str
    active_version: str
    dwells: int = 0
    refused_dwells: int = Field(0, description="Dwells that only the active version could take.")
    cells: int = Field(0, description="Cells that either version found usable.")
    disagreeing_cells: int = 0
    active_ms: float | None = Field(None, description="Mean time to classify a dwell.")
    shadow_ms: float | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def disagreement(self) -> float | None:
        """The share of cells on which the two differ."""
        return self.disagreeing_cells / self.cells if self.cells else None

    def plus(self, cells: int, disagreeing: int, active_s: float, shadow_s: float) -> Self:
        def mean_ms(so_far_ms: float | None, latest_s: float) -> float:
            return ((so_far_ms or 0) * self.dwells + latest_s * 1e3) / (self.dwells + 1)

        return self.model_copy(
            update={
                "dwells": self.dwells + 1,
                "cells": self.cells + cells,
                "disagreeing_cells": self.disagreeing_cells + disagreeing,
                "active_ms": mean_ms(self.active_ms, active_s),
                "shadow_ms": mean_ms(self.shadow_ms, shadow_s),
            }
        )


class ShadowScorer:
    def __init__(self, models: ServingModels) -> None:
        self._models = models
        self._report = ShadowReport(version="", active_version="")
        # Each start loads the shadow anew, so the object tells one run of a version from the next.
        self._scored: ref[Model] | None = None

    def wanted(self) -> bool:
        return self._models.shadow is not None

    def report(self) -> ShadowReport | None:
        shadow = self._models.shadow
        return None if shadow is None else self._so_far(shadow, self._models.active)

    def __call__(self, result: Result) -> None:
        shadow, active = self._models.shadow, self._models.active
        if shadow is None or result.model_version != active.version:
            return
        if mismatch(shadow.manifest, active.manifest):  # possible after a forced swap
            return
        so_far = self._so_far(shadow, active)
        self._report, self._scored = so_far, ref(shadow)
        try:
            rival = process(result.dwell, shadow)
        except InputError:
            self._report = so_far.model_copy(update={"refused_dwells": so_far.refused_dwells + 1})
            return
        cells = int(np.count_nonzero(result.map.usable | rival.map.usable))
        disagreeing = int(np.count_nonzero(result.map.labels != rival.map.labels))
        active_s = sum(result.stage_seconds[stage] for stage in rival.stage_seconds)
        shadow_s = sum(rival.stage_seconds.values())

        metrics.SHADOW_CELLS.labels(shadow.version, "agree").inc(cells - disagreeing)
        metrics.SHADOW_CELLS.labels(shadow.version, "disagree").inc(disagreeing)
        metrics.SHADOW_SECONDS.labels("active").observe(active_s)
        metrics.SHADOW_SECONDS.labels("shadow").observe(shadow_s)
        self._report = so_far.plus(cells, disagreeing, active_s, shadow_s)

    def _so_far(self, shadow: Model, active: Model) -> ShadowReport:
        is_same_run = self._scored is not None and self._scored() is shadow
        if is_same_run and self._report.active_version == active.version:
            return self._report
        return ShadowReport(version=shadow.version, active_version=active.version)
