"""The pipeline as a plain call, with no server."""

import logging
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from coastlock.dwell.radar_profile import RadarProfile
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
Radar = RadarProfile | str | PathLike[str] | None


def classify(dwell: Source, model: Model | None = None, *, radar: Radar = None) -> LibraryAnswer:
    """Label each cell of a dwell: its variables by name, or a file's path or bytes.

    For many dwells, pass the `model` from `load_model`, which saves loading it each time.
    `radar` is a radar profile, or the path of its file.
    """
    return _answer(_dwell(dwell, radar), model, None)


def register(
    dwell: Source,
    model: Model | None = None,
    land_mask: LandMask | None = None,
    *,
    radar: Radar = None,
) -> LibraryAnswer:
    """Classify a dwell and match its map to the coastline, by default the world's."""
    return _answer(_dwell(dwell, radar), model, land_mask or LandMask.world())


def load_model(folder: str | PathLike[str] | None = None, device: Device | None = None) -> Model:
    """A model version; by default the one that `coastlock serve` would answer with."""
    settings = Settings.load(device=device)
    model = Model.load(active_folder(settings) if folder is None else Path(folder), settings.device)
    if model.fallback_reason is not None:
        log.warning("coastlock: the GPU is not in use: %s", model.fallback_reason)
    return model


def _answer(dwell: Dwell, model: Model | None, land_mask: LandMask | None) -> LibraryAnswer:
    result = process(dwell, model or load_model(), land_mask)
    return {**answer_of(result), "probabilities": result.map.probabilities}


def _dwell(source: Source, radar: Radar) -> Dwell:
    if isinstance(source, Dwell):
        return source
    if not isinstance(radar, RadarProfile):
        radar = RadarProfile.chosen(Path(radar) if radar else None)
    if isinstance(source, Mapping):
        return dwell_from_variables(source, radar)
    if isinstance(source, bytes):
        return read_dwell(source, radar=radar)
    return read_dwell_file(Path(source), radar=radar)
