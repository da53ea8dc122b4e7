"""The one validation, from named variables to a dwell, whatever container they came in."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coastlock.dwell import names, near_misses
from coastlock.dwell.containers import objects
from coastlock.dwell.contents import Contents
from coastlock.dwell.doppler import read_axis
from coastlock.dwell.gather import gather
from coastlock.dwell.geometry import missing_geometry, read_geometry
from coastlock.dwell.limits import MAX_BINS, MAX_CELLS, MAX_SAMPLES, Budget, check_limit
from coastlock.dwell.power import Order, bare_features, linear_power, without_marks
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, DopplerAxis, Dwell, Floats, Labels
from coastlock.dwell.variable import Variable
from coastlock.errors import InputError, SeveralDwellsError


def dwell_from_variables(variables: Mapping[str, Any], radar: RadarProfile = NO_PROFILE) -> Dwell:
    """A dwell from arrays, numbers and text. The arrays are never changed, and may be shared."""
    budget = Budget()
    return only_dwell(gather(objects.entries(variables), budget, radar), budget)


def only_dwell(contents: Contents, budget: Budget) -> Dwell:
    """The dwell of contents that should hold just one."""
    check_single(contents)
    return dwell_at(contents, 0, budget)


def check_single(contents: Contents) -> None:
    """Refuse several dwells where one answer is due."""
    if contents.count != 1:
        raise SeveralDwellsError(
            f"`{contents.data_name}` holds {contents.count} dwells along `time`; expected one. "
            "Send several as a scan, to POST /v1/scans, or give them to the command line"
        )


@np.errstate(all="ignore")  # NaN, zero and infinity are all expected in the data
def dwell_at(contents: Contents, index: int, budget: Budget) -> Dwell:
    """One of a file's dwells, checked and converted."""
    contents = contents.of_dwell(index)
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
        time=contents.time() if "time" in contents else None,
        values=_power(contents, data, axis, order, budget) if axis else bare_features(data, budget),
        axis=axis,
        geometry=geometry,
        labels=labels,
        ignored_variables=contents.ignored,
        missing_geometry=missing_geometry(contents),
        radar=contents.radar.name,
        classes=_classes(contents, labels) if name == "features" else None,
    )


def _power(
    contents: Contents, data: Variable, axis: DopplerAxis, order: Order, budget: Budget
) -> Floats:
    name, shape = contents.data_name, data.values.shape
    data = near_misses.checked_scale(name, without_marks(data))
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
    labels = contents.per_cell("labels", grid)
    labels[np.isnan(labels)] = UNKNOWN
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


def _classes(contents: Contents, labels: Labels | None) -> tuple[str, ...] | None:
    if labels is None or names.CLASSES not in contents:
        return None
    texts, needed = contents[names.CLASSES].values, labels[labels != UNKNOWN].max(initial=0) + 1
    if texts.dtype.kind != "U" or not needed <= texts.size <= UNKNOWN:
        raise InputError(
            f"`{names.CLASSES}` holds {texts.size} values of type {names.shown(texts.dtype)}; "
            f"expected a text for each of the {needed} classes in `labels`"
        )
    return tuple(map(names.printable, texts.ravel().tolist()))
