"""What a dwell shows of the ionosphere without any coast: its echo's power and Doppler shift."""

from typing import Self

import numpy as np

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Doubles, Floats, Mask
from coastlock.registration.evidence import Classes

_BAND_KM, _MOST_BANDS = 30.0, 32
_SPECKLE_DB = 4.5  # of one cell
_LAND_DB = -7.0  # over the sea, where the dwell does not tell
# What changes the power besides focusing: antennas, absorption, wind and terrain.
_SLOPE_DB = -11.0, 9.0  # mean and standard deviation over 1,000 km
_TEXTURES = (3.0, 250.0), (1.3, 60.0)  # dB and km
_TAIL = 4.0
_TRUST = 0.75  # the library is too sparse to hold the one curve that fits the power best
_EDGE_DB = 12.0


class Channel:
    """Power is in dB, as if every cell were sea."""

    def __init__(
        self,
        power: Floats | Doubles,
        shift_hz: Floats | Doubles,
        land: Doubles,
        usable: Mask,
        axes_km: tuple[Doubles, Doubles],
    ) -> None:
        """All are [range, azimuth], but for the `land` [cell] that each cell shows."""
        self._range_km, self._across_km = axes_km
        self.usable, self._land = usable, land.reshape(usable.shape)
        total = np.nan_to_num(power, posinf=0)
        level_db = np.log(total.clip(1e-30), dtype=float) * (10 / np.log(10))
        land, level = (_about_row_mean(values, usable) for values in (self._land, level_db))
        land_db = (np.vdot(land, level) + _LAND_DB) / (np.vdot(land, land) + 1)
        self.power_db = level_db - land_db * self._land * usable
        self.shift_hz = np.where(usable, shift_hz, 0).astype(float)

    @classmethod
    def of(
        cls, clutter_map: ClutterMap, classes: Classes, axes_km: tuple[Doubles, Doubles]
    ) -> Self:
        """Of each cell's strongest mode."""
        echoes, land = clutter_map.echoes, classes.measured
        assert echoes is not None
        return cls(echoes.land + echoes.sea, echoes.shift_hz, land, clutter_map.usable, axes_km)

    def skip_edge_km(self) -> float | None:
        """The group range at which the echo sets in, if that lies within the dwell."""
        order = np.argsort(self._range_km)
        if not (lit := (self.usable[order].mean(axis=1) > 0.5).argmax()):
            return None
        power_db = np.median(self.power_db[order[: lit + 6]], axis=1)
        is_edge = power_db[lit:].max() >= power_db[:lit].min() + _EDGE_DB
        return float(self._range_km[order[lit]]) if is_edge else None

    def bands(self) -> tuple[Doubles, Doubles, Doubles]:
        """The range of each lit band, its power less the usual slope, and that power's whitener."""
        range_km, usable = self._range_km, self.usable
        width_km = max(_BAND_KM, np.ptp(range_km) / _MOST_BANDS)
        band = ((range_km - range_km.min()) / width_km).astype(int)
        rows = usable.sum(axis=1) * (usable.mean(axis=1) > 0.5)
        count = np.bincount(band, rows)
        means = (
            range_km,
            *((v * usable).sum(1) / rows.clip(1) for v in (self.power_db, self._land)),
        )
        x, power_db, land = (
            np.bincount(band, v * rows)[count > 0] / count[count > 0] for v in means
        )
        far = (x - range_km.mean()) / 1000
        covariance = 1e4 + _SLOPE_DB[1] ** 2 * np.outer(far, far) + 9 * np.outer(land, land)
        for size_db, scale_km in _TEXTURES:
            covariance += size_db**2 * np.exp(-(((x - x[:, None]) / scale_km) ** 2) / 2)
        covariance += np.diag(0.5**2 + _SPECKLE_DB**2 / count[count > 0])
        power_db -= _SLOPE_DB[0] * far
        return x, power_db - power_db[:1], np.linalg.inv(np.linalg.cholesky(covariance))

    def shift_waves(self) -> tuple[Doubles, Doubles]:
        """[range, azimuth] in Hz: the shift's slope across the dwell, and what it adds to that."""
        usable = self.usable
        weight, x, y = usable.ravel() / np.count_nonzero(usable), self._range_km, self._across_km
        rows = np.array([x.repeat(len(y)), np.tile(y, len(x)), self.shift_hz.ravel()])
        rows -= (rows @ weight)[:, None]
        sums = rows * weight @ rows.T
        plane = np.linalg.solve(sums[:2, :2] + 1e-3 * np.eye(2), sums[2, :2]) @ rows[:2]
        return plane.reshape(usable.shape), (rows[2] - plane).reshape(usable.shape) * usable


def focusing_log_likelihood(power_db: Doubles, expected_db: Floats, whitener: Doubles) -> Doubles:
    """[curve]. Each band's surprise, given the nearer ones, follows Student's t."""
    gaps_db = power_db.astype(np.float32) - expected_db + expected_db[:, :1]
    surprise = (whitener / _TAIL**0.5).astype(np.float32) @ gaps_db.T
    return np.asarray(-_TRUST * (_TAIL + 1) / 2 * np.log(1 + surprise**2).sum(axis=0), float)


def _about_row_mean(values: Doubles, among: Mask) -> Doubles:
    mean = (values * among).sum(axis=1) / among.sum(axis=1).clip(1)
    return np.asarray((values - mean[:, None]) * among)
