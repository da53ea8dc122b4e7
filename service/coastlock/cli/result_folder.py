"""The folder that `classify` and `register` write to, where a name belongs to one dwell file."""

import csv
import io
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import orjson

from coastlock.dwell.read import RESULT_MARK, SUFFIXES
from coastlock.earth.land_mask import LandMask
from coastlock.pipeline import Result
from coastlock.results.formats import flat_values, result_json, result_npz
from coastlock.results.gis import to_csv, to_geojson
from coastlock.results.netcdf import result_netcdf
from coastlock.results.summary import Row, summary_csv, summary_rows
from coastlock.system.files import write_atomically

_SUFFIXES = {kind: kind for kind in ("json", "npz", "csv", "geojson", "png")} | {"netcdf": "nc"}
_PICTURE_TEXTS = {"Source": "source", "Time": "time", "Carrier Hz": "carrier_hz", "Radar": "radar"}
_NUMBERED = r"-\d+$", r"\.\d{4}(-\d+)?$"  # as a second file of one name, or as one dwell of several
_SUMMARY = "coastlock-summary.csv"


def source_of(file: Path) -> str:
    """A dwell file's whole path, as a result names it. What cannot be printed is escaped."""
    path = str(Path(os.path.realpath(file.parent), file.name))
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in path)


@dataclass(frozen=True)
class Origin:
    """Where a dwell is from."""

    file: Path
    index: int | None = None  # along `time`, in a file of several dwells

    def __str__(self) -> str:
        return f"{self.file}{self._mark}"

    @property
    def source(self) -> str:
        return source_of(self.file) + self._mark

    @property
    def stem(self) -> str:
        """What its results are called, unless that is taken."""
        return self.file.stem + ("" if self.index is None else f".{self.index:04d}")

    @property
    def _mark(self) -> str:
        return "" if self.index is None else f"#{self.index}"


def render(kind: str, result: Result, land_mask: LandMask | None) -> bytes:
    """The content of a result file of one format."""
    if kind == "png":
        from coastlock.results.picture import picture

        figure, file = picture(result.dwell, result.map, result.fix, land_mask), io.BytesIO()
        values = flat_values(result)
        texts = {key: str(values[name]) for key, name in _PICTURE_TEXTS.items() if name in values}
        figure.savefig(file, format="png", dpi=120, metadata=texts)
        return file.getvalue()
    if kind == "csv":
        return to_csv(result).encode()
    writers = {"json": result_json, "npz": result_npz, "netcdf": result_netcdf}
    return (writers | {"geojson": to_geojson})[kind](result)


class ResultFolder:
    """A file keeps the name that its results have. A new one takes its stem, numbered if need be.

    The results themselves say whose they are, so nothing else has to remember it.
    """

    def __init__(self, path: Path, files: Sequence[Path]) -> None:
        self._path = path
        path.mkdir(parents=True, exist_ok=True)
        stems = {source_of(file): file.stem for file in files}
        self._sources = stems.keys()
        self._stem_counts = Counter(stem.casefold() for stem in stems.values())
        self._names: dict[str, str] = {}  # by source
        for name in sorted({each.name.rpartition(f"{RESULT_MARK}.")[0] for each in path.iterdir()}):
            forms = name.casefold(), *(re.sub(end, "", name).casefold() for end in _NUMBERED)
            if any(form in self._stem_counts for form in forms) and (owner := self._owner(name)):
                self._names.setdefault(owner, name)
        self._taken = {name.casefold() for name in self._names.values()}

    def write(self, origin: Origin, contents: Mapping[str, bytes]) -> str:
        """Write a dwell's results, given by format, and return their name."""
        with self._locked():
            name = self._name(origin)
            for kind, content in contents.items():
                write_atomically(self._results(name)[kind], content)
        return name

    def set_aside(self, origin: Origin) -> list[Path]:
        """Rename the results of a dwell that has now failed, so that none passes for new."""
        with self._locked():
            return self._set_aside(self._name(origin))

    def finish(self, rows: Sequence[Row]) -> None:
        """Put the run's rows in the folder's table, in place of any earlier ones of its files.

        Results of dwells that those files no longer hold are set aside.
        """
        table, answered = self._path / _SUMMARY, {row["source"] for row in rows}
        with self._locked():
            for source, name in self._names.items():
                if source not in answered and self._is_of_this_run(source):
                    self._set_aside(name)
            if len(rows) > 1 or _is_file(table):
                text = table.read_text("utf-8-sig", "replace") if _is_file(table) else ""
                kept = [r for r in summary_rows(text) if not self._is_of_this_run(r.get("source"))]
                write_atomically(table, summary_csv([*kept, *rows]).encode(errors="replace"))

    def has_twin(self, file: Path) -> bool:
        """Whether another file of this run has the same stem."""
        return self._stem_counts[file.stem.casefold()] > 1

    def _is_of_this_run(self, source: object) -> bool:
        return source in self._sources or re.sub(r"#\d+$", "", str(source)) in self._sources

    def _set_aside(self, name: str) -> list[Path]:
        stale = [each for each in self._results(name).values() if _is_file(each)]
        return [each.replace(f"{each}.old") for each in stale]

    def _name(self, origin: Origin) -> str:
        name = self._names.get(origin.source)
        if name is None or not self._may_use(name, origin):
            free = self._free_names(origin.stem)
            name = next(each for each in free if self._may_use(each, origin))
            self._names[origin.source] = name
            self._taken.add(name.casefold())
        return name

    def _free_names(self, stem: str) -> Iterator[str]:
        for copy in count(1):
            name = stem if copy == 1 else f"{stem}-{copy}"
            is_anothers_stem = copy > 1 and name.casefold() in self._stem_counts
            if not (is_anothers_stem or name.casefold() in self._taken):
                yield name

    def _may_use(self, name: str, origin: Origin) -> bool:
        file, owner = origin.file, self._owner(name)
        if owner != "":
            return owner in (None, origin.source)
        # Release 0.1.0 named no source. Such a result is this file's if it can be no other's.
        twins = (file.with_suffix(suffix) for suffix in SUFFIXES if suffix != file.suffix.lower())
        return name == file.stem and not self.has_twin(file) and not any(map(_is_file, twins))

    def _owner(self, name: str) -> str | None:
        """The source of a name's results: empty if they name none, and None if there are none."""
        found = [each for each in self._results(name).values() if _is_file(each)]
        return next(filter(None, map(_stored_source, found)), "") if found else None

    def _results(self, name: str) -> dict[str, Path]:
        return {kind: self._path / f"{name}{RESULT_MARK}.{end}" for kind, end in _SUFFIXES.items()}

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Against another run that is choosing a name here. It leaves no lock file behind."""
        if sys.platform == "win32":
            yield
            return
        import fcntl

        folder = os.open(self._path, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


_is_file = os.path.isfile  # unlike Path's, it is false for a name that is too long


def _stored_source(result: Path) -> str:
    with suppress(Exception):  # parsers meet damage as nearly any exception
        if result.suffix == ".npz":
            with np.load(result) as arrays:
                return str(arrays["source"])
        if result.suffix == ".nc":
            import h5netcdf

            with h5netcdf.File(result, "r") as netcdf:
                return str(netcdf.attrs["source"])
        if result.suffix == ".png":
            from PIL import Image

            with Image.open(result) as image:
                return str(image.info["Source"])
        if result.suffix == ".csv":
            with result.open(encoding="utf-8-sig", newline="") as table:
                return next(csv.DictReader(table))["source"]
        return str(orjson.loads(result.read_bytes())["source"])
    return ""
