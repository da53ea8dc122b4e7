"""The pipeline as a plain call, with no server."""

import logging
import time
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from coastlock.atlas import questions
from coastlock.atlas.atlas import Atlas, Located
from coastlock.atlas.entry import LogEntry, iso_time
from coastlock.atlas.log import FixLog
from coastlock.atlas.rows import Row, every_row
from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.read import DwellFile, dwell_files, read_dwell, read_dwell_file
from coastlock.dwell.types import Dwell
from coastlock.dwell.validate import dwell_from_variables
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock.inference.devices import Device
from coastlock.models.model import Model
from coastlock.pipeline import Result, process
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


class OfflineAtlas:
    """The live correction with no server. Its calls are the client's, and its log is in memory.

    It begins with the dwells in some files or folders. Where the service would take a missing
    `time` as now, it takes the last dwell's; and a lone radar need not be named.
    """

    def __init__(
        self,
        *paths: str | PathLike[str],
        model: Model | None = None,
        land_mask: LandMask | None = None,
        radar: Radar = None,
    ) -> None:
        self._model, self._land_mask = model or load_model(), land_mask or LandMask.world()
        self._atlas = Atlas(FixLog())
        for file in dwell_files(map(Path, paths)) if paths else ():
            try:
                dwells = DwellFile.at(file, labels=False, radar=_profile(radar))
                for index in range(len(dwells)):
                    self.register(dwells.dwell(index))
            except InputError as error:
                raise type(error)(f"{file}: {error}") from error

    def register(self, dwell: Source, *, radar: Radar = None) -> LibraryAnswer:
        """Register one more dwell, and add its fix to the log."""
        result = process(_dwell(dwell, radar), self._model, self._land_mask)
        if entry := LogEntry.of(result, time.time()):
            self._atlas.log.add(entry)
        return _with_probabilities(result)

    def add_soundings(self, soundings: questions.Soundings) -> dict[str, int]:
        """One sounding's values, a list of those, or a JSON or GIRO file's path or bytes."""
        found, skipped = questions.read_soundings(questions.soundings_bytes(soundings))
        for sounding in found:
            self._atlas.log.add(sounding.entry(time.time()))
        return {"accepted": len(found), "skipped": skipped}

    def locate(self, **question: Any) -> Located:
        """The keywords are the fields of `POST /v1/locate`."""
        return self._atlas.locate(questions.checked(questions.Locate, self._timed(question)))

    def table(self, **question: Any) -> bytes:
        """The registration table's file. The keywords are the parameters of `GET /v1/table`."""
        asked = questions.checked(questions.Table, self._timed(question))
        table = self._atlas.table(asked)
        return table.csv().encode() if asked.format == "csv" else table.netcdf()

    def fixes(self, **filters: Any) -> Iterator[Row]:
        """Every row that passes the filters of `GET /v1/fixes`."""
        return every_row(
            lambda page: self._atlas.fixes(questions.checked(questions.Fixes, page)), filters
        )

    def radars(self) -> list[dict[str, Any]]:
        """Each radar, with its sectors and its steady errors."""
        return self._atlas.describe()

    def _timed(self, question: dict[str, Any]) -> dict[str, Any]:
        setting = {
            name: question[name] for name in questions.Setting.model_fields if name in question
        }
        asked, radars = questions.checked(questions.Setting, setting), self._atlas.radars
        if asked.radar is None and asked.site is None and len(radars.by_site) > 1:
            raise InputError("the dwells are from several radars; expected the site of one")
        if asked.time:
            return question
        last_s = max((radar.last_s for radar in radars.by_site.values()), default=0)
        return question | {"time": iso_time(radars.find(asked.radar, asked.site, last_s).last_s)}


def _answer(dwell: Dwell, model: Model | None, land_mask: LandMask | None) -> LibraryAnswer:
    return _with_probabilities(process(dwell, model or load_model(), land_mask))


def _with_probabilities(result: Result) -> LibraryAnswer:
    return {**answer_of(result), "probabilities": result.map.probabilities}


def _profile(radar: Radar) -> RadarProfile:
    if isinstance(radar, RadarProfile):
        return radar
    return RadarProfile.chosen(Path(radar) if radar else None)


def _dwell(source: Source, radar: Radar) -> Dwell:
    if isinstance(source, Dwell):
        return source
    radar = _profile(radar)
    if isinstance(source, Mapping):
        return dwell_from_variables(source, radar)
    if isinstance(source, bytes):
        return read_dwell(source, radar=radar)
    return read_dwell_file(Path(source), radar=radar)
