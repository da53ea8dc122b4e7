"""From a file to its dwell, or to each of its dwells."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from coastlock.dwell import remarks
from coastlock.dwell.containers import npz
from coastlock.dwell.containers.detect import NPZ, container_of, file_bytes, refusing_damage
from coastlock.dwell.contents import Contents
from coastlock.dwell.gather import gather
from coastlock.dwell.limits import MAX_CELLS, Budget, Reserve
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.types import Dwell
from coastlock.dwell.validate import check_single, dwell_at
from coastlock.errors import InputError

SUFFIXES = (".npz", ".mat", ".nc", ".nc3", ".nc4", ".cdf", ".h5", ".hdf5", ".json")
RESULT_MARK = ".result"  # ends the stem of a result's file, which a folder of dwells may hold
DWELL_FILE = "a dwell file (.npz, MATLAB, NetCDF or JSON)"


@dataclass(frozen=True)
class DwellFile:
    """A file's dwells: usually one, or several along `time`. Each is checked as it is taken."""

    contents: Contents
    budget: Budget
    remarks: remarks.Remarks

    @classmethod
    def read(
        cls,
        body: bytes | memoryview,
        reserve: Reserve | None = None,
        *,
        labels: bool = True,
        radar: RadarProfile = NO_PROFILE,
    ) -> "DwellFile":
        """A writable memoryview is given up: its bytes may be moved.

        `reserve` is told of the memory that reading takes, before it is taken. Without `labels`,
        any in the file are left unread.
        """
        view = body.cast("B") if isinstance(body, memoryview) else memoryview(body).toreadonly()
        budget = Budget(reserve)
        with container_of(view, DWELL_FILE).opened(view, budget) as entries:
            if noted := remarks.read(entries):  # we wrote it, so only the profile's name applies
                radar = RadarProfile(radar.name)
            return cls(gather(entries, budget, radar, () if labels else ("labels",)), budget, noted)

    @classmethod
    def at(
        cls, path: Path, *, labels: bool = True, radar: RadarProfile = NO_PROFILE
    ) -> "DwellFile":
        """The file at a path."""
        return cls.read(file_bytes(path), labels=labels, radar=radar)

    def __len__(self) -> int:
        return self.contents.count

    def dwell(self, index: int) -> Dwell:
        """One of them, whose data is copied only if it needs converting."""
        dwell = dwell_at(self.contents, index, self.budget)
        return replace(dwell, **self.remarks) if self.remarks else dwell

    def only(self) -> Dwell:
        """The dwell of a file that should hold just one."""
        check_single(self.contents)
        return self.dwell(0)


def read_dwell(
    body: bytes | memoryview,
    reserve: Reserve | None = None,
    *,
    labels: bool = True,
    radar: RadarProfile = NO_PROFILE,
) -> Dwell:
    """Read and check a file of one dwell. The arguments are those of `DwellFile.read`."""
    file = DwellFile.read(body, reserve, labels=labels, radar=radar)
    del body  # an unpacked file can be freed before its data is converted
    return file.only()


def read_dwell_file(path: Path, *, labels: bool = True, radar: RadarProfile = NO_PROFILE) -> Dwell:
    """Read and check the file of one dwell at a path."""
    return DwellFile.at(path, labels=labels, radar=radar).only()


def declared_cells(body: memoryview, radar: RadarProfile = NO_PROFILE) -> int | None:
    """No fewer than the cells of a plain `.npz` of one dwell, which is not unpacked for it.

    None for any other file.
    """
    if container_of(body, DWELL_FILE) is not NPZ or radar.axes or radar.names:
        return None
    with refusing_damage("the .npz file"):
        shape = npz.data_shape(body)
    return min(abs(math.prod(shape[:-1])), MAX_CELLS) if len(shape) <= 3 else None


def dwell_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, with each folder replaced by the dwell files directly in it, by name."""
    files = []
    for path in paths:
        found = sorted(filter(_is_dwell_file, path.iterdir())) if path.is_dir() else [path]
        if not found:
            raise InputError(f"the folder {path} holds no dwell file ({', '.join(SUFFIXES)})")
        files += found
    return files


def named_dwells(
    paths: Iterable[Path], *, labels: bool = True, radar: RadarProfile = NO_PROFILE
) -> Iterator[tuple[str, Dwell]]:
    """Each dwell of these files and folders, with where it is from. A refusal says where too."""
    for path in dwell_files(paths):
        name = str(path)
        try:
            file = DwellFile.at(path, labels=labels, radar=radar)
            for index in range(len(file)):
                name = f"{path}#{index}" if len(file) > 1 else name
                yield name, file.dwell(index)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error


def dwells_in(
    paths: Iterable[Path], *, labels: bool = True, radar: RadarProfile = NO_PROFILE
) -> Iterator[Dwell]:
    """The dwells of a data set, one at a time."""
    return (dwell for _, dwell in named_dwells(paths, labels=labels, radar=radar))


def _is_dwell_file(path: Path) -> bool:
    aside = path.name.startswith(".") or path.stem.endswith(RESULT_MARK)
    return path.suffix.lower() in SUFFIXES and not aside and not path.is_dir()
