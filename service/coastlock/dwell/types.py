"""One dwell, in the single form that everything after the readers works on."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Labels = NDArray[np.uint8]
Mask = NDArray[np.bool_]

SEA, LAND, BOUNDARY, UNKNOWN = 0, 1, 2, 255
CLUTTER_CLASSES = ("sea", "land", "boundary")


def label_names(classes: tuple[str, ...]) -> dict[int, str]:
    return {**dict(enumerate(classes)), UNKNOWN: "unknown"}


def bragg_hz(carrier_hz: float) -> float:
    """The Doppler shift of sea waves half a radar wavelength long, at grazing incidence."""
    return 0.102 * float(np.sqrt(carrier_hz / 1e6))


@dataclass(frozen=True)
class DopplerAxis:
    doppler_hz: Doubles  # bin centres, ascending and evenly spaced
    carrier_hz: float

    @property
    def bin_hz(self) -> float:
        return float(self.doppler_hz[-1] - self.doppler_hz[0]) / (len(self.doppler_hz) - 1)

    @property
    def is_whole(self) -> bool:
        """Whether it is centred on zero, as a whole spectrum is, where lines alias."""
        return bool(abs(self.doppler_hz[0] + self.doppler_hz[-1]) < 2.5 * self.bin_hz)

    @property
    def bragg_hz(self) -> float:
        return bragg_hz(self.carrier_hz)


@dataclass(frozen=True)
class RadarGeometry:
    """Where the radar stands and looks."""

    site_lat: float
    site_lon: float
    boresight_deg: float
    range_km: Doubles  # [range], group range
    azimuth_deg: Doubles  # [azimuth], steer angle
    virtual_height_km: float | None = None  # the operator's estimate, which is only a hint
    transmitter: tuple[float, float] | None = None  # latitude, longitude
    beamwidth_deg: float | None = None
    virtual_height_sigma_km: float | None = None

    @property
    def nominal_height_km(self) -> float:
        return self.virtual_height_km or 300.0


@dataclass(frozen=True)
class Positions:
    """A place for each cell; both [range, azimuth]. In a dwell, the operator's own belief.

    Both are NaN for a cell that has no place, but never for all of them.
    """

    lat: Doubles
    lon: Doubles

    @property
    def placed(self) -> Mask:
        return np.isfinite(self.lat)


@dataclass(frozen=True)
class Dwell:
    """The spectra of a grid of range-azimuth cells.

    `values` is [range, azimuth, bin]: linear power at any gain, or bare features when there is
    no `axis`. Missing samples are NaN. It may be a read-only view of a request's body.
    """

    values: Floats
    axis: DopplerAxis | None
    geometry: RadarGeometry | Positions | None = None
    labels: Labels | None = None  # [range, azimuth]
    dwell_id: str | None = None
    time: str | None = None
    ignored_variables: tuple[str, ...] = ()
    missing_geometry: tuple[str, ...] = ()  # what it lacks, where only some of it was given
    radar: str | None = None  # the name of the profile that it was read with
    classes: tuple[str, ...] | None = None  # what an imported table's labels stand for

    @property
    def grid(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def is_simulated(self) -> bool:
        """Whether it has the name that `coastlock simulate --post` gives its dwells."""
        return bool(re.fullmatch(r"simulated-\d{4,}", self.dwell_id or ""))
