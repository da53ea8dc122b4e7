"""The geometry of hops off a mirror at height h, over a sphere of radius R.

A hop of group path P covers the arc 2 acos[(R² + (R+h)² - (P/2)²) / (2R(R+h))], and by coning
sin(azimuth) = sin(steer) / cos(elevation). An angle is kept as its cosine + i sine, so that the
loops call no trigonometry and take several cells at once.
"""

from math import cos, sin, sqrt

import numpy as np

from coastlock.dwell.types import Doubles
from coastlock.earth.plane import EARTH_RADIUS_KM as R
from coastlock.earth.plane import Points
from coastlock.system.compiled import Doubles1, inner, kernel


@kernel
def landings(
    group_km: Doubles1,
    steer_sine: Doubles1,
    height_km: Doubles1,
    push_km: Doubles1,
    hops: int,
    boresight: complex,
) -> Points:
    """In a plane around the receiver, where `boresight` is a unit vector."""
    points = np.empty(len(group_km), np.complex128)
    for i in range(len(points)):
        arc, angle, heading = _come_down(group_km[i], steer_sine[i], height_km[i], hops)
        push = push_km[i] / (R * angle.imag)
        tangent = push / 2 * (1 + push * push * (1 / 12 + push * push / 120))  # of its half
        scale = R * arc / (1 + tangent * tangent)
        pushed = complex(scale * (1 - tangent * tangent), scale * 2 * tangent)
        points[i] = heading * boresight * pushed
    return points


@kernel
def mean_legs_km(
    receive_km: Doubles1,
    steer_sine: Doubles1,
    back_km: Doubles1,
    out_km: Doubles1,
    hops: int,
    transmitter: complex,
) -> Doubles:
    """The mean of each receiver's leg and the transmitter's leg to the same ground.

    The legs turn at `back_km` and `out_km`. The transmitter's real axis is the boresight.
    """
    baseline = abs(transmitter) / R
    near, towards = (
        cos(baseline),
        transmitter.conjugate() * (sin(baseline) / (R * baseline + 1e-99)),
    )
    means_km = np.empty(len(receive_km))
    for i in range(len(means_km)):
        _, angle, heading = _come_down(receive_km[i], steer_sine[i], back_km[i], hops)
        cosine = sqrt((1 + angle.real * near + angle.imag * (heading * towards).real) / 2)
        cosine = sqrt((1 + cosine) / 2) if hops == 2 else cosine  # of half a hop
        top = R + out_km[i]
        means_km[i] = receive_km[i] / 2 + hops * sqrt(R * R + top * top - 2 * R * top * cosine)
    return means_km


@kernel
def elevation_sines(hop_km: Doubles1, height_km: Doubles1) -> Doubles:
    """Beyond ±1 where the hop cannot exist."""
    sines = np.empty(len(hop_km))
    for i in range(len(sines)):
        sines[i] = _elevation_sine(hop_km[i], height_km[i])
    return sines


@inner
def _elevation_sine(hop_km: float, height_km: float) -> float:
    return (height_km * (2 * R + height_km) - hop_km * hop_km / 4) / (R * hop_km)


@inner
def _come_down(
    group_km: float, steer_sine: float, height_km: float, hops: int
) -> tuple[float, complex, complex]:
    """The arc on the ground in radians and as an angle, and the azimuth from boresight.

    There are one or two hops. A path that cannot exist goes as near as it can.
    """
    hop_km = group_km / hops
    # The squared sines of a quarter of a hop's arc, and of an eighth, whose arcsine is a series.
    quarter = (hop_km * hop_km / 4 - height_km * height_km) / (4 * R * (R + height_km))
    quarter = _within(quarter, 5e-10, 0.5)
    x = quarter / (2 + 2 * sqrt(1 - quarter))
    series = 1 + x * (1 / 6 + x * (3 / 40 + x * (5 / 112 + x * (35 / 1152 + x * 63 / 2816))))
    half = complex(1 - 2 * quarter, 2 * sqrt(quarter * (1 - quarter)))
    angle = half * half
    rise = _elevation_sine(hop_km, height_km)
    sine = _within(steer_sine / sqrt(_within(1 - rise * rise, 1e-9, 1.0)), -1.0, 1.0)
    heading = complex(sqrt(1 - sine * sine), sine)
    return 8 * hops * sqrt(x) * series, angle * angle if hops == 2 else angle, heading


@inner
def _within(value: float, low: float, high: float) -> float:
    """NaN stays NaN."""
    return low if value < low else high if value > high else value
