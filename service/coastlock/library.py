"""The pipeline as a plain call, with no server."""

import logging
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from coastlock.dwell.read import read_dwell, read_dwell_file
from coastlock.dwell.types import Dwell
from coastlock.dwell.validate import dwell_from_variables
from coastlock.earth.land_mask import LandMask
from coastlock.inference.devices import Device
from coastlock.models.model import Model
from coastlock.pipeline import process
from coastlock.results.formats import answer_of
from coastlock.results.schema import LibraryAnswer
from coastlock.runtime.data_folder import active_folder
from coastlock.settings import Settings

log = logging.getLogger(__name__)

Source = Mapping[str, Any] | str | PathLike[str] | bytes | Dwell


def classify(dwell: Source, model: Model | None = None) -> LibraryAnswer:
    """Label each cell of a dwell: its variables by name, or a file's path or bytes.

    For many dwells, pass the `model` from `load_model`, which saves loading it each time.
    """
    return _answer(dwell, model, None)


def register(
    dwell: Source, model: Model | None = None, land_mask: LandMask | None = None
) -> LibraryAnswer:
    """Classify a dwell and match its map to the coastline, by default the world's."""
    return _answer(dwell, model, land_mask or LandMask.world())


def load_model(folder: str | PathLike[str] | None = None, device: Device | None = None) -> Model:
    """A model version; by default the one that `coastlock serve` would answer with."""
    settings = Settings.load(device=device)
    model = Model.load(active_folder(settings) if folder is None else Path(folder), settings.device)
    if model.fallback_reason is not None:
        log.warning("coastlock: the GPU is not in use: %s", model.fallback_reason)
    return model


def _answer(source: Source, model: Model | None, land_mask: LandMask | None) -> LibraryAnswer:
    result = process(_dwell(source), model or load_model(), land_mask)
    return {**answer_of(result), "probabilities": result.map.probabilities}


def _dwell(source: Source) -> Dwell:
    if isinstance(source, Dwell):
        return source
    if isinstance(source, Mapping):
        return dwell_from_variables(source)
    return read_dwell(source) if isinstance(source, bytes) else read_dwell_file(Path(source))
