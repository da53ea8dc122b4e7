"""The one validation, from named variables to a dwell, whatever container they came in."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from coastlock.dwell import near_misses
from coastlock.dwell.contents import Contents
from coastlock.dwell.doppler import read_axis
from coastlock.dwell.geometry import missing_geometry, read_geometry
from coastlock.dwell.limits import MAX_BINS, MAX_CELLS, MAX_SAMPLES, Budget, check_limit
from coastlock.dwell.names import shown
from coastlock.dwell.power import Order, bare_features, linear_power
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, DopplerAxis, Dwell, Floats, Labels
from coastlock.dwell.variable import Variable, entries_of
from coastlock.errors import InputError


def dwell_from_variables(variables: Mapping[str, Any]) -> Dwell:
    """A dwell from arrays, numbers and text. The arrays are never changed, and may be shared."""
    return dwell_from_contents(Contents(entries_of(variables)), Budget())


@np.errstate(all="ignore")  # NaN, zero and infinity are all expected in the data
def dwell_from_contents(contents: Contents, budget: Budget) -> Dwell:
    name, data = contents.data_name, contents.data()
    shape = data.values.shape
    grid = shape[0], shape[1]
    axis, order = (None, None) if name == "features" else read_axis(contents, shape)
    geometry = read_geometry(contents, grid)
    labels = _labels(contents, grid) if "labels" in contents else None
    what = f"`{name}` of shape {list(shape)}"
    check_limit(what, shape[0] * shape[1], MAX_CELLS, "cells")
    check_limit(what, shape[2], MAX_BINS, "bins")
    check_limit(what, data.values.size, MAX_SAMPLES, "samples")
    return Dwell(
        dwell_id=(contents.text("dwell_id") or None) if "dwell_id" in contents else None,
        time=_time(contents) if "time" in contents else None,
        values=_power(contents, data, axis, order, budget) if axis else bare_features(data, budget),
        axis=axis,
        geometry=geometry,
        labels=labels,
        ignored_variables=contents.ignored,
        missing_geometry=missing_geometry(contents),
    )


def _power(
    contents: Contents, data: Variable, axis: DopplerAxis, order: Order, budget: Budget
) -> Floats:
    name, shape = contents.data_name, data.values.shape
    near_misses.check_scale(name, data)
    power = linear_power(name, data, order, budget)
    axis_given = "doppler_hz" in contents and name != "iq"
    # Where lengths tie an axis down, a swap has been refused already.
    loose = [
        place
        for place, partner in enumerate(("range_km", "azimuth_deg"))
        if shape[place] == shape[2] or not (axis_given or partner in contents)
    ]
    remedy = None
    if not axis_given and name != "iq":
        remedy = "`prf_hz` implies that: apply fftshift, or give `doppler_hz` instead"
    elif axis.doppler_hz[0] == 0:
        remedy = "`doppler_hz` starts at 0: subtract the repetition frequency from its upper half"
    if loose or remedy:
        lines_db = near_misses.mean_lines_db(power)
        near_misses.check_doppler_last(name, data, lines_db, axis, loose)
        if remedy:
            near_misses.check_shifted(name, lines_db, axis, remedy)
    typical = near_misses.typical_spectrum(power)
    if axis_given:
        near_misses.check_order_matches(name, power, typical, axis)
    near_misses.check_not_padded(name, typical, axis)
    return power


def _labels(contents: Contents, grid: tuple[int, int]) -> Labels:
    labels = np.nan_to_num(contents.per_cell("labels", grid), nan=UNKNOWN)
    bare = contents.data_name == "features"
    allowed = [*range(UNKNOWN if bare else len(CLUTTER_CLASSES)), UNKNOWN]
    wrong = labels[~np.isin(labels, allowed)]
    if wrong.size:
        expected = "class numbers from 0" if bare else "0 sea, 1 land, 2 boundary"
        cause = ". They seem to count from 1, as MATLAB does" if wrong.max() == 3 else ""
        raise InputError(
            f"`labels` holds {wrong[0]:g}; expected {expected}, or 255 for no label{cause}"
        )
    return labels.astype(np.uint8)


def _time(contents: Contents) -> str | None:
    text = contents.text("time").strip()
    unit, since, epoch = contents["time"].units.partition(" since ")  # NetCDF's way
    try:
        if since:
            start = datetime.fromisoformat(epoch.removesuffix("UTC").strip())
            return (start + _duration(contents.scalar("time"), unit.lower())).isoformat()
        if text:
            datetime.fromisoformat(text.upper())
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f"`time` is '{shown(f'{text} {unit}{since}{epoch}'.strip())}'; "
            "expected ISO 8601 text, such as 2025-03-14T09:30:00Z"
        ) from error
    return text or None


def _duration(count: float, unit: str) -> timedelta:
    if unit == "nanoseconds":
        count, unit = count / 1000, "microseconds"
    return timedelta(**{unit.removesuffix("s") + "s": count})
