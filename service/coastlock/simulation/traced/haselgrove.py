"""Haselgrove's ray equations without a magnetic field, compiled.

With X = (plasma frequency / carrier)², and the group path P as the variable,

    dr/dP = k,    dk/dP = -∇X / 2,    d(phase path)/dt = -∫ ∂X/∂t dP / 2.

The earth is a sphere, and the axes point north, east and up at the radar's receiver.
"""

from math import asin, cos, exp, sin, sqrt
from typing import NamedTuple

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.system.compiled import cached

# The grid of `Medium.plasma`. Its nodes are spaced evenly as seen from far above the receiver.
BASE_KM, TOP_KM, LEVEL_KM = 50.0, 650.0, 2.0
NODE_KM, NODES = 500.0, 17

LIGHT_KM_S = 299_792.458
HOPS = 2  # by the F region; a ray that turns lower makes one
E_REGION_TOP_KM = 125.0
_LONGEST_STEP_KM, _HIGHEST_STEP_KM = 12.0, 4.0
_MOST_BEND = 3e-4  # step × the second difference of dk/dP; a sharper ledge shortens the step
_ESCAPES = 4  # once so many rays in a row have escaped, all steeper ones will

Vector = tuple[float, float, float]


class Medium(NamedTuple):
    """The ionosphere at one moment, for one carrier."""

    plasma: Doubles  # [north, east, height, 2]: spline coefficients of X and of its rate per second
    waves: Doubles  # [wave, 7]: lift in km, density share, wave vector, angular frequency, phase
    sheet_km: float  # the height of a thin sheet that turns every ray back; 0 for none
    sheet_rise_km_s: float


@cached
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@cached
def _add(a: Vector, scale: float, b: Vector) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@cached
def _across(km: float) -> tuple[int, Vector, Vector]:
    """The first of three nodes, their quadratic B-spline weights, and the weights' slopes."""
    place = min(max(km / NODE_KM + (NODES - 1) / 2, 0.5), NODES - 1.5001)
    node = int(place + 0.5)
    t = place - node
    weights = (t - 0.5) ** 2 / 2, 0.75 - t * t, (t + 0.5) ** 2 / 2
    return node - 1, weights, ((t - 0.5) / NODE_KM, -2 * t / NODE_KM, (t + 0.5) / NODE_KM)


@cached
def _background(
    plasma: Doubles, north: float, east: float, height: float
) -> tuple[float, Vector, float]:
    """X before any wave, its slopes to the north, the east and upwards, and its rate."""
    place = min(max((height - BASE_KM) / LEVEL_KM, 1.0), plasma.shape[2] - 2.0001)
    level = int(place)
    t = place - level
    s = 1 - t
    cubic = s**3 / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t**3 / 6
    slopes = -s * s / 2, t * (1.5 * t - 2), s * (2 - 1.5 * s), t * t / 2
    row, row_weights, row_slopes = _across(north)
    column, column_weights, column_slopes = _across(east)
    x = by_north = by_east = by_height = rate = 0.0
    for i in range(3):
        for j in range(3):
            value = slope = change = 0.0
            for k in range(4):
                # Unsigned indices spare the test for negative ones.
                a, b, c = np.uint64(row + i), np.uint64(column + j), np.uint64(level - 1 + k)
                value += cubic[k] * plasma[a, b, c, 0]
                slope += slopes[k] * plasma[a, b, c, 0]
                change += cubic[k] * plasma[a, b, c, 1]
            weight = row_weights[i] * column_weights[j]
            x += weight * value
            by_north += row_slopes[i] * column_weights[j] * value
            by_east += row_weights[i] * column_slopes[j] * value
            by_height += weight * slope
            rate += weight * change
    return x, (by_north, by_east, by_height / LEVEL_KM), rate


@cached
def _refraction(plasma: Doubles, waves: Doubles, r: Vector) -> tuple[Vector, float, float]:
    """dk/dP, X and ∂X/∂t. Waves lift the background and scale its density."""
    radius = sqrt(_dot(r, r))
    up = r[0] / radius, r[1] / radius, r[2] / radius
    north, east, height = R * up[0], R * up[1], radius - R

    lift = lift_rate = density = density_rate = 0.0
    lift_slope = density_slope = (0.0, 0.0, 0.0)
    for n in range(len(waves)):
        vector = waves[n, 2], waves[n, 3], waves[n, 4]
        phase = _dot(vector, (north, east, height)) + waves[n, 6]
        sine, cosine = sin(phase), cos(phase)
        lift += waves[n, 0] * sine
        lift_slope = _add(lift_slope, waves[n, 0] * cosine, vector)
        lift_rate -= waves[n, 0] * cosine * waves[n, 5]
        density += waves[n, 1] * sine
        density_slope = _add(density_slope, waves[n, 1] * cosine, vector)
        density_rate -= waves[n, 1] * cosine * waves[n, 5]

    # Waves grow with height: a tenth of their size at 90 km, and all of it from 220 km.
    t = min(max((height - 90) / 130, 0.0), 1.0)
    size, growth = 0.1 + 0.9 * t * t * (3 - 2 * t), 5.4 * t * (1 - t) / 130
    x, slope, rate = _background(plasma, north, east, height - size * lift)
    scale = 1 + size * density
    by_lift = -scale * slope[2]
    slope = _add((0.0, 0.0, growth * (by_lift * lift + x * density)), scale, slope)
    slope = _add(_add(slope, size * by_lift, lift_slope), size * x, density_slope)
    rate = scale * rate + size * (by_lift * lift_rate + x * density_rate)

    level = -slope[0] * R / radius / 2, -slope[1] * R / radius / 2, 0.0
    return _add(level, -slope[2] / 2 - _dot(level, up), up), scale * x, rate


@cached
def _collisions_hz(height_km: float) -> float:
    """Of an electron: with neutral air low down, and with ions in the F region."""
    return 1e5 * exp((100 - height_km) / 6.5) + 400


@cached
def _to_sphere(r: Vector, k: Vector, radius: float, side: float) -> float:
    """The straight path to a sphere's near (-1) or far (+1) side; NaN if it passes by."""
    along = _dot(r, k)
    square = along * along - _dot(r, r) + radius * radius
    return -along + side * sqrt(square) if square >= 0 else np.nan


@cached
def _hop(
    medium: Medium, r: Vector, k: Vector, longest_km: float
) -> tuple[Vector, Vector, float, float, float, float]:
    """From the ground to the ground: r, k, group path, phase path's rate, loss in dB, and apex.

    The group path is NaN for a ray that does not land, and the apex shows whether it escaped.
    """
    plasma, waves, sheet_km = medium.plasma, medium.waves, medium.sheet_km
    group = _to_sphere(r, k, R + BASE_KM, 1.0)
    r = _add(r, group, k)
    step = usual = min(_LONGEST_STEP_KM, _HIGHEST_STEP_KM * (R + BASE_KM) / _dot(r, k))
    force, _, rate = _refraction(plasma, waves, r)
    jerk = (0.0, 0.0, 0.0)
    phase_rate = loss = 0.0
    height = apex = BASE_KM
    below_sheet = sheet_km > 0
    while height >= BASE_KM:
        if height > TOP_KM or group > longest_km:
            return r, k, np.nan, 0.0, 0.0, apex
        step, climb = min(usual, 1.5 * step), _dot(r, k) / (R + height)
        if below_sheet and climb > 0:
            if sheet_km - height < 0.005:
                k = _add(k, -2 * climb / (R + height), r)
                phase_rate += 2 * climb * medium.sheet_rise_km_s
                below_sheet = False
            else:
                step = min(step, (sheet_km - height) / climb)

        # Simpson's rule for r'' = force(r): of fourth order, for two evaluations a step.
        middle = _add(_add(_add(r, step / 2, k), step**2 / 8, force), step**3 / 48, jerk)
        middle_force, x, middle_rate = _refraction(plasma, waves, middle)
        end = _add(_add(r, step, k), step**2 / 6, _add(force, 2.0, middle_force))
        end_force, _, end_rate = _refraction(plasma, waves, end)
        bend = _add(_add(force, -2.0, middle_force), 1.0, end_force)
        if step**2 * _dot(bend, bend) > _MOST_BEND**2:
            step /= 3
            continue
        k = _add(k, step / 6, _add(_add(force, 4.0, middle_force), 1.0, end_force))
        jerk = _add((0.0, 0.0, 0.0), 2 / step, _add(end_force, -1.0, middle_force))
        phase_rate -= step * (rate + 4 * middle_rate + end_rate) / 12
        r, force, rate = end, end_force, end_rate

        last_height, height = height, sqrt(_dot(r, r)) - R
        loss += 4.343 * step * x * _collisions_hz((height + last_height) / 2) / LIGHT_KM_S
        apex = max(apex, height)
        group += step
    if below_sheet:
        return r, k, np.nan, 0.0, 0.0, apex

    # The level part of k is the accurate one, and in free space |k| = 1 gives the rest.
    climb = _dot(r, k) / (R + height)
    k = _add(k, -(climb + sqrt(1 - _dot(k, k) + climb * climb)) / (R + height), r)
    down = _to_sphere(r, k, R, -1.0)
    return _add(r, down, k), k, group + down, phase_rate, loss, apex


@cached
def trace(
    medium: Medium, origin: Vector, directions: Doubles, longest_km: float, out: Doubles
) -> None:
    """Follows unit `directions` [column, elevation, 3], with elevations rising in each column.

    Each landing fills `out` [hop, column, elevation] with x, y and z, the group path, the phase
    path's rate in km/s, the loss in dB, the hop's apex in km and the grazing angle in radians.
    """
    for column in range(directions.shape[0]):
        escapes = 0
        for row in range(directions.shape[1]):
            r = origin
            k = directions[column, row, 0], directions[column, row, 1], directions[column, row, 2]
            if escapes == _ESCAPES or np.isnan(k[0]):
                break
            group = phase_rate = loss = 0.0
            for hop in range(HOPS):
                r, k, hop_km, hop_rate, hop_loss, apex = _hop(medium, r, k, longest_km - group)
                if hop == 0:
                    escapes = escapes + 1 if apex > TOP_KM else 0
                if np.isnan(hop_km):
                    break
                group, phase_rate, loss = group + hop_km, phase_rate + hop_rate, loss + hop_loss
                descent = -_dot(r, k) / R
                landing = r[0], r[1], r[2], group, phase_rate, loss, apex, asin(descent)
                for index in range(len(landing)):
                    out[hop, column, row, index] = landing[index]
                if apex < E_REGION_TOP_KM or group + 0.7 * hop_km > longest_km:
                    break
                k = _add(k, 2 * descent / R, r)
