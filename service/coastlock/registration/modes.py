"""The fixes of a dwell's modes, joined into the one fix that is answered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import BOUNDARY, LAND, SEA, UNKNOWN, Doubles, Mask, Positions
from coastlock.earth.plane import displacement_km
from coastlock.registration.fix import Fix
from coastlock.registration.fix_fields import ModeFields

MOST_MODES = 4  # in one answer

_UNMIXED_CONFIDENCE = 0.85
_DEGREE_DIGITS, _KM_DIGITS = 7, 4  # about a centimetre; more would only lengthen the answer


@dataclass(frozen=True)
class ModeFix:
    """One mode. Arrays are [range, azimuth]."""

    name: str
    fix: Fix
    share: Doubles  # of each cell's echo, if all ground scattered alike
    reach: Mask
    contends: Mask  # where it may be the strongest
    claim: Doubles  # each cell goes to the mode with the largest
    unmixed_land: Doubles | None = None  # as in `Fix`, were this mode the strongest

    @classmethod
    def alone(cls, fix: Fix, usable: Mask) -> "ModeFix":
        """The only mode. It reaches every range from the first that echoes to the last."""
        assert fix.solution is not None
        lit = np.asarray(usable.any(axis=1, keepdims=True))
        reach = np.logical_or.accumulate(lit) & np.logical_or.accumulate(lit[::-1])[::-1]
        everywhere, whole = np.ones_like(usable), np.ones(usable.shape)
        return cls(fix.solution.mode, fix, whole, reach & everywhere, everywhere, whole)


def joined(modes: Sequence[ModeFix], usable: Mask) -> Fix:
    """The status and offsets of the strongest mode that has a fix, and each cell's own mode.

    Every mode has positions, if only its prior's. A cell's radius takes in all that contend for it.
    """
    if len(modes) > MOST_MODES:  # FE lands beside EF, which then stands for both
        modes = [
            replace(m, share=m.share * (1 + (m.name == "EF"))) for m in modes if m.name != "FE"
        ]
    modes = sorted(modes, key=lambda mode: -mode.share[usable].mean())
    shares = [float(mode.share[usable].mean()) for mode in modes]
    cells = np.array([_rounded(mode.fix) for mode in modes])
    strongest = np.argmax([mode.claim for mode in modes], axis=0)
    lat, lon, error95_km = np.take_along_axis(cells, strongest[None, None], 0)[0]
    for index, mode in enumerate(modes):
        if (rival := mode.contends & (strongest != index)).any():
            gap_km = np.abs(displacement_km(lat[rival], lon[rival], *cells[index, :2, rival].T))
            widened_km = (gap_km + cells[index, 2, rival]).round(_KM_DIGITS)
            error95_km[rival] = np.maximum(error95_km[rival], widened_km)

    fixed = [(s, m.fix) for s, m in zip(shares, modes, strict=True) if m.fix.status != "refused"]
    fields = fixed[0][1].fields.copy()
    fields["lat"], fields["lon"], fields["error95_km"] = lat, lon, error95_km
    fields["modes"] = list(map(_fields, modes, shares, cells))
    fields["mode"] = np.where(usable, strongest, UNKNOWN).astype(np.uint8)
    solutions = tuple((share, fix.solution) for share, fix in fixed if fix.solution)
    unmixed_land = np.full(usable.shape, np.nan)
    for index, mode in enumerate(modes):
        if mode.unmixed_land is not None:
            np.copyto(unmixed_land, mode.unmixed_land, where=fields["mode"] == index)
    grounds = tuple((Positions(*own[:2]), strongest == k) for k, own in enumerate(cells))
    return replace(
        fixed[0][1], fields=fields, solutions=solutions, unmixed_land=unmixed_land, grounds=grounds
    )


def unmixed(clutter_map: ClutterMap, fix: Fix) -> ClutterMap:
    """The map of each cell's strongest mode. Where the echoes of two grounds share one spectrum,
    only the fit can tell which line is whose."""
    if fix.unmixed_land is None or not (known := np.isfinite(fix.unmixed_land)).any():
        return clutter_map
    land = fix.unmixed_land[known]
    labels = np.select([land < 0.1, land > 0.9], [SEA, LAND], BOUNDARY)
    probabilities = clutter_map.probabilities.copy()
    probabilities[known] = _UNMIXED_CONFIDENCE * np.eye(3)[labels] + (1 - _UNMIXED_CONFIDENCE) / 3
    return replace(clutter_map, probabilities=probabilities)


def _rounded(fix: Fix) -> list[Doubles]:
    fields = fix.fields
    degrees = [fields["lat"].round(_DEGREE_DIGITS), fields["lon"].round(_DEGREE_DIGITS)]
    return [*degrees, fields["error95_km"].round(_KM_DIGITS)]


def _fields(mode: ModeFix, share: float, cells: Doubles) -> ModeFields:
    fields = ModeFields(
        name=mode.name,
        status=mode.fix.status,
        share=share,
        virtual_height_km=mode.fix.fields["virtual_height_km"],
        virtual_height_sigma_km=mode.fix.fields["virtual_height_sigma_km"],
    )
    if mode.fix.status != "refused":
        fields["lat"], fields["lon"], fields["error95_km"] = np.where(mode.reach, cells, np.nan)
    return fields
