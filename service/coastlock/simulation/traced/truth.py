"""What is true of each cell of a traced dwell, for each mode and for the strongest."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from coastlock.dwell.types import UNKNOWN, Doubles, Labels
from coastlock.earth.plane import Plane
from coastlock.simulation.clutter import labels_of
from coastlock.simulation.scenes import Truth
from coastlock.simulation.traced.paths import MODES, Paths
from coastlock.simulation.traced.rays import strongest

_DOMINANT_SHARE = 2 / 3
_WEAKEST_CLUTTER_DB = 20.0


@dataclass(frozen=True)
class TracedTruth(Truth):
    """`lat`, `lon` and `land_share` are NaN unless one path has two thirds of a strong echo.

    Each `mode_*` is [mode, range, azimuth], in the order of MODES. But for the share, they are NaN
    where the mode does not arrive, or folds so that no path has two thirds of its power.
    """

    mode: Labels  # [range, azimuth]: that one path's, or UNKNOWN
    clutter_db: Doubles  # [range, azimuth]: the echo of an open sea, over the noise in one bin
    mode_share: Doubles  # of the cell's echo, if all ground scattered alike
    mode_lat: Doubles
    mode_lon: Doubles
    mode_land_share: Doubles
    mode_shift_hz: Doubles
    mode_height_km: Doubles  # of the equivalent mirror, for each hop
    mode_grazing_deg: Doubles

    @classmethod
    def of(cls, paths: Paths, land_share: Doubles, plane: Plane, grid: tuple[int, int]) -> Self:
        """From paths whose power is over the noise, and the land in each one's footprint."""
        cells = grid[0] * grid[1]
        slot = paths.mode * cells + paths.cell
        mode_power = np.bincount(slot, paths.power, len(MODES) * cells)
        power = np.bincount(paths.cell, paths.power, cells)
        best = strongest(slot, paths.power)
        best = best[paths.power[best] >= _DOMINANT_SHARE * mode_power[slot[best]]]
        alone = paths.power >= _DOMINANT_SHARE * power[paths.cell]
        alone &= power[paths.cell] >= 10 ** (_WEAKEST_CLUTTER_DB / 10)

        def by_mode(values: Doubles) -> Doubles:
            spread = np.full(len(mode_power), np.nan)
            spread[slot[best]] = values[best]
            return spread.reshape(-1, *grid)

        def by_cell(values: Any) -> Doubles:
            spread = np.full(cells, np.nan)
            spread[paths.cell[alone]] = values[alone]
            return spread.reshape(grid)

        lat, lon = plane.to_lat_lon(paths.ground)
        echo = power.clip(1e-10).reshape(grid)
        return cls(
            lat=by_cell(lat),
            lon=by_cell(lon),
            land_share=by_cell(land_share),
            mode=np.nan_to_num(by_cell(paths.mode), nan=UNKNOWN).astype(np.uint8),
            clutter_db=10 * np.log10(echo),
            mode_share=mode_power.reshape(-1, *grid) / echo,
            mode_lat=by_mode(lat),
            mode_lon=by_mode(lon),
            mode_land_share=by_mode(land_share),
            mode_shift_hz=by_mode(paths.shift_hz),
            mode_height_km=by_mode(paths.height_km),
            mode_grazing_deg=by_mode(paths.grazing_deg),
        )

    @property
    def labels(self) -> Labels:
        return np.where(self.mode == UNKNOWN, UNKNOWN, labels_of(self.land_share)).astype(np.uint8)

    def variables(self) -> dict[str, Any]:
        """Under the names that they have in a dwell file."""
        arrays = {f"true_{name}": values for name, values in vars(self).items()}
        return {"true_modes": np.array(MODES), **arrays}
