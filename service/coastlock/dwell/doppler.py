"""The Doppler axis: where each stored bin belongs."""

import numpy as np

from coastlock.dwell.contents import Contents
from coastlock.dwell.power import Order
from coastlock.dwell.types import DopplerAxis, Doubles
from coastlock.dwell.units import checked_carrier
from coastlock.errors import InputError

_PRF_HZ = (0.01, 1e5)
_MIN_BINS = 4
_SPACING_TOLERANCE_BINS = 0.3  # lets an axis be rounded, but no bin be left out


def read_axis(contents: Contents, shape: tuple[int, ...]) -> tuple[DopplerAxis, Order]:
    """The rising axis of data with this shape, and the order that puts its bins on it."""
    name, bins = contents.data_name, shape[-1]
    carrier_hz = checked_carrier(contents.scalar("carrier_hz"))
    if "doppler_hz" in contents and name != "iq":
        doppler_hz, order = _sorted_axis(_stored_axis(contents, shape))
        return DopplerAxis(doppler_hz, carrier_hz), order
    if "prf_hz" not in contents:
        needed = "`prf_hz`, which `iq` needs," if name == "iq" else "`doppler_hz` (or `prf_hz`)"
        raise contents.missing(needed)
    prf_hz = contents.scalar("prf_hz")
    if not _PRF_HZ[0] <= prf_hz <= _PRF_HZ[1]:
        raise InputError(f"`prf_hz` is {prf_hz:g}; expected the pulse repetition frequency in Hz")
    _check_enough_bins(name, bins)
    if "doppler_hz" in contents and contents["doppler_hz"].values.size == bins:
        stated_hz, _ = _sorted_axis(contents.vector("doppler_hz"))  # it wins for `iq` too
        prf_hz = DopplerAxis(stated_hz, carrier_hz).bin_hz * bins
    doppler_hz = np.fft.fftshift(np.fft.fftfreq(bins, 1 / prf_hz)).astype(np.float64)
    return DopplerAxis(doppler_hz, carrier_hz), None


def _stored_axis(contents: Contents, shape: tuple[int, ...]) -> Doubles:
    stored = contents.vector("doppler_hz")
    if len(stored) != shape[-1]:
        swapped = len(stored) in shape and len(stored) > 1
        cause = ". Its axes seem swapped: expected [range, azimuth, doppler]" if swapped else ""
        raise InputError(
            f"`doppler_hz` has {len(stored)} values, but `{contents.data_name}` of shape "
            f"{list(shape)} has {shape[-1]} along its last axis{cause}"
        )
    _check_enough_bins(contents.data_name, len(stored))
    return stored


def _check_enough_bins(name: str, bins: int) -> None:
    if bins < _MIN_BINS:
        raise InputError(
            f"`{name}` has {bins} bins along its last axis, too few to resolve the Bragg lines; "
            "expected [range, azimuth, doppler]"
        )


def _sorted_axis(stored: Doubles) -> tuple[Doubles, Order]:
    order = np.argsort(stored)
    rising = stored[order]
    if max(-rising[0], rising[-1]) > _PRF_HZ[1]:
        raise InputError(
            f"`doppler_hz` runs from {rising[0]:g} to {rising[-1]:g}; "
            "expected shifts from the carrier, in Hz"
        )
    even, step = np.linspace(rising[0], rising[-1], len(rising), retstep=True)
    if not (step > 1e-9 and np.abs(rising - even).max() < _SPACING_TOLERANCE_BINS * step):
        steps = np.diff(rising)
        raise InputError(
            f"`doppler_hz` has steps of {steps.min():g} to {steps.max():g} Hz; expected evenly "
            "spaced bins. Keep blanked bins in place, as NaN or zero power"
        )
    return even, None if (rising == stored).all() else order
