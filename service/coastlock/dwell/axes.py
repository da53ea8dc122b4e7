"""Which axis of an array is range, azimuth or Doppler, and which runs over several dwells."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from coastlock.dwell import names
from coastlock.dwell.variable import Variable
from coastlock.errors import InputError

_ORDER = tuple(names.COORDINATES)


def labelled(
    variables: Mapping[str, Variable], data_name: str, order: Sequence[str]
) -> dict[str, Variable]:
    """The variables, with each dimension called `range`, `azimuth`, `doppler`, `time` or "".

    A coordinate says what its dimension is; failing that the dimension's name does, and then a
    profile's `order`.
    """
    data = variables[data_name]
    roles = _dimension_roles(variables, data)
    axes = [roles.get(d, "") for d in data.dimensions]
    if not any(data.dimensions) and "time" not in order:
        axes = _with_dwells(data.values.shape, variables.get("time"))
    axes = _in_order(axes, data.values.shape, order)
    if order and any(n > 1 and not axis for axis, n in zip(axes, data.values.shape, strict=True)):
        raise InputError(
            f"`{data_name}` has shape {list(data.values.shape)}, but the radar profile's `axes` "
            f"are only {', '.join(order)}; expected a name for each axis that is longer than one"
        )
    roles |= {name: axis for name, axis in zip(data.dimensions, axes, strict=False) if name}
    count = data.values.shape[axes.index("time")] if "time" in axes else 0
    found = {data_name: replace(data, dimensions=tuple(axes))}
    for name, variable in variables.items():
        if name == data_name:
            continue
        shape, rank = variable.values.shape, names.RANKS.get(name, 0)
        own = [roles.get(d, names.axis_of(d)) for d in variable.dimensions] or [""] * len(shape)
        if count > 1 and not any(own) and count in shape:
            long = [axis for axis, length in enumerate(shape) if length > 1]
            place = long[-1 if axes[-1] == "time" else 0]
            if len(long) > rank and shape[place] == count:
                own[place] = "time"
        if rank == 2:
            cells = [axis for axis in order if axis in _ORDER[:2] or axis in own]
            own = _in_order(own, shape, cells)
        found[name] = replace(variable, dimensions=tuple(own))
    return found


def along_time(variables: Mapping[str, Variable], stamp: str) -> dict[str, Variable]:
    """With a dimension called `time` if its own coordinate, called `stamp`, holds the times."""
    if variables["time"].dimensions != (stamp,):
        return dict(variables)
    return {
        name: replace(v, dimensions=tuple("time" if d == stamp else d for d in v.dimensions))
        for name, v in variables.items()
    }


def _dimension_roles(variables: Mapping[str, Variable], data: Variable) -> dict[str, str]:
    """What the data's named dimensions are."""
    lengths = {name: n for name, n in zip(data.dimensions, data.values.shape, strict=False) if name}
    stamps = variables["time"].dimensions if "time" in variables else ()
    timed = [d for d in lengths if names.axis_of(d) == "time" or stamps == (d,)]
    is_series = sum(length > 1 for length in lengths.values()) > 3 or len(lengths) > 3
    roles = dict.fromkeys(timed[:1] if is_series else (), "time")
    for axis, name in names.COORDINATES.items():
        along = variables[name].dimensions if name in variables else ()
        along = tuple(d for d in along if d in lengths and d not in roles)
        if len(along) > 1:
            along = tuple(d for d in along if d not in timed and lengths[d] > 1)
        if len(along) == 1 and not (along[0] in timed and _is_repeated(variables[name])):
            roles[along[0]] = axis
    for name in lengths.keys() - roles.keys():
        if (axis := names.axis_of(name)) in _ORDER and axis not in roles.values():
            roles[name] = axis
    # Among three dimensions, `time` may also count the pulses or stamp the beams.
    free = [name for name in lengths if name not in roles]
    for name in free if "time" not in roles.values() else ():
        is_last_free = name == free[-1] and "doppler" not in roles.values()
        if names.axis_of(name) == "time" and not is_last_free:
            roles[name] = "time"
    return roles


def _is_repeated(coordinate: Variable) -> bool:
    """As the angle of a single beam is, for each of its dwells."""
    values = coordinate.values
    return values.size > 1 and bool((values == values.flat[0]).all())


def _in_order(known: list[str], shape: Sequence[int], order: Sequence[str]) -> list[str]:
    """The axes that are not `known` take the other names of `order`, if they fit them."""
    axes = known or [""] * len(shape)
    blank = [place for place, axis in enumerate(axes) if not axis]
    left = [axis for axis in order if axis not in axes]
    for optional in ("time", "azimuth", "range"):  # an axis of one may be left out
        if len(left) > len(blank) and optional in left:
            left.remove(optional)
    if len(blank) > len(left):
        blank = [place for place in blank if shape[place] > 1]
    given = dict(zip(blank, left, strict=True)) if len(blank) == len(left) else {}
    return [given.get(place, axis) for place, axis in enumerate(axes)]


def _with_dwells(shape: Sequence[int], time: Variable | None) -> list[str]:
    """Of four unnamed axes, the first runs over dwells if `time` fits it; else the last may."""
    axes = [""] * len(shape)
    if len(shape) == 4 and time is not None and time.values.size > 1:
        for place in [end for end in (0, -1) if shape[end] == time.values.size][:1]:
            axes[place] = "time"
    return axes


def of_dwell(variable: Variable, index: int) -> Variable:
    """One dwell's part of a labelled variable."""
    if "time" not in variable.dimensions:
        return variable
    axis = variable.dimensions.index("time")
    part: Any = (*[slice(None)] * axis, index, ...)
    others = variable.dimensions[:axis] + variable.dimensions[axis + 1 :]
    return replace(variable.viewed(lambda values: values[part]), dimensions=others)


def arranged(variable: Variable, rank: int) -> Variable | None:
    """With exactly the first `rank` of range, azimuth and Doppler as its axes, if it fits them.

    Labelled axes take their own places. The others keep their order, with Doppler always last.
    """
    shape = variable.values.shape
    if len(shape) == rank and not any(variable.dimensions):
        return variable
    places = {_ORDER.index(d): n for n, d in enumerate(variable.dimensions) if d in _ORDER[:rank]}
    unnamed = [axis for axis in range(len(shape)) if axis not in places.values()]
    spare = [axis for axis in unnamed if shape[axis] == 1][: max(0, len(shape) - rank)]
    unnamed = [axis for axis in unnamed if axis not in spare]
    if rank == 3 and 2 not in places and unnamed:
        places[2] = unnamed.pop()
    free = [place for place in range(rank) if place not in places]
    if len(unnamed) > len(free):
        return None
    places |= zip(free, unnamed, strict=False)
    order = [places[place] for place in sorted(places)] + spare
    target = [shape[places[place]] if place in places else 1 for place in range(rank)]
    return variable.viewed(lambda values: values.transpose(order).reshape(target))
