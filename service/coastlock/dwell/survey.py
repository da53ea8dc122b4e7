"""A file described for a person: everything that it holds, and what we would make of that."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from coastlock.dwell import names
from coastlock.dwell.containers.detect import container_of, refusing_damage
from coastlock.dwell.limits import MAX_CELLS, MAX_VARIABLES, Budget
from coastlock.dwell.lookup import MAX_DEPTH
from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.read import DWELL_FILE, DwellFile
from coastlock.dwell.types import Doubles, Positions
from coastlock.dwell.variable import Entry, Variable
from coastlock.errors import InputError


@dataclass(frozen=True)
class Item:
    """One variable or attribute of a file."""

    path: str
    variable: Variable | None
    obstacle: str = ""  # why there is no variable

    @property
    def shown(self) -> str:
        return names.shown(self.path)

    @property
    def numbers(self) -> Doubles:
        """Its finite values, or an even sample of very many; empty if it is not numeric."""
        if self.variable is None or self.variable.values.dtype.kind not in "iuf":
            return np.empty(0)
        values = self.variable.values
        with np.errstate(all="ignore"):
            sample = self.variable.decoded(values.flat[:: 1 + values.size // MAX_CELLS | 1])
        return np.asarray(sample[np.isfinite(sample)])

    @property
    def summary(self) -> str:
        """Its type, shape, values and units, on one line."""
        if (variable := self.variable) is None:
            return self.obstacle
        values, numbers = variable.values, self.numbers
        if values.dtype.kind in "USM" and values.size == 1:
            return f"'{names.shown(values.flat[0])}'"
        labels = [f"{d} " if d else "" for d in variable.dimensions] or [""] * values.ndim
        axes = ", ".join(f"{d}{n}" for d, n in zip(labels, values.shape, strict=False))
        kind = "complex" if variable.imaginary is not None else values.dtype.name
        words = [] if values.size == len(numbers) == 1 else [f"{kind} [{axes}]"]
        if numbers.size and variable.imaginary is None:
            words.append(" to ".join(dict.fromkeys(f"{f(numbers):.10g}" for f in (np.min, np.max))))
        return names.shown(" ".join([*words, variable.units]).strip())


def survey(body: memoryview) -> tuple[str, list[Item]]:
    """The file's container, and its variables and attributes at every depth."""
    container = container_of(body, DWELL_FILE)
    with container.opened(body, Budget()) as entries:
        return container.name, list(islice(_items(entries, "", 0), 2 * MAX_VARIABLES))


def _items(entries: list[Entry], prefix: str, depth: int) -> Iterator[Item]:
    for entry in entries:
        path = prefix + entry.name
        if entry.is_attribute and entry.name.startswith("_"):  # the NetCDF library's own
            continue
        try:
            with refusing_damage("it"):
                members = entry.members() if entry.members and depth < MAX_DEPTH else None
                found = None if members else _load(entry)
        except InputError as error:
            yield Item(path, None, str(error).replace("`iq`", "it").replace("`dwell_id`", "it"))
        else:
            yield from _items(members, f"{path}/", depth + 1) if members else [Item(path, found)]


def _load(entry: Entry) -> Variable:
    """As data, which may be the largest; or else as text."""
    try:
        return entry.load("iq")
    except InputError as error:
        try:
            return entry.load("dwell_id")
        except InputError:
            raise error from None


def reading(body: memoryview, radar: RadarProfile) -> list[str]:
    """What the file's first dwell is read as, and what it lacks for a fix; or the refusal."""
    file = DwellFile.read(body, radar=radar)
    dwell, name = file.dwell(0), file.contents.data_name
    ranges, beams, bins = dwell.values.shape
    count = f"{len(file)} dwells, the first with " if len(file) > 1 else ""
    lines = [f"{count}`{name}` of {ranges} ranges, {beams} beams and {bins} bins"]
    if missing := np.isnan(dwell.values).mean():
        lines.append(f"missing samples: {100 * missing:.3g} %")
    if axis := dwell.axis:
        lines.append(
            f"Doppler {axis.doppler_hz[0]:g} to {axis.doppler_hz[-1]:g} Hz, "
            f"at a carrier of {axis.carrier_hz / 1e6:g} MHz"
        )
    lines.append(f"time: {dwell.time or 'none'}")
    if (geometry := dwell.geometry) is None:
        lacking = ", ".join(dwell.missing_geometry or names.RADAR_GEOMETRY)
        lines.append(f"missing for a fix: {lacking}; or else lat and lon")
    elif isinstance(geometry, Positions):
        lines.append(f"its own lat and lon, for {np.isfinite(geometry.lat).sum()} cells")
    else:
        lines.append(
            f"site {geometry.site_lat:g}, {geometry.site_lon:g}; "
            f"boresight {geometry.boresight_deg:g} degrees"
        )
        lines.append(
            f"range {geometry.range_km[0]:g} to {geometry.range_km[-1]:g} km; "
            f"steered {geometry.azimuth_deg[0]:g} to {geometry.azimuth_deg[-1]:g} degrees"
        )
    if dwell.ignored_variables:
        lines.append(f"ignored: {', '.join(dwell.ignored_variables)}")
    return lines
