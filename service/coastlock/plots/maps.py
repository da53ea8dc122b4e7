"""The classified cells, on the ground or on their own grid."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from coastlock.dwell.types import Doubles, NominalPositions
from coastlock.plots.colours import ACCENT, INK
from coastlock.registration.plane import Plane, Points, corners, unwrapped

_MARGIN = 0.06  # of the dwell's size, on each side


class Ground:
    """One view of a dwell's surroundings, north up at its middle, to draw several panels in."""

    def __init__(self, views: list[NominalPositions], shores: list[Doubles]) -> None:
        self._plane = Plane.amid(views[0].lat, views[0].lon)
        cells = np.array([corners(self._project(view.lat, view.lon)) for view in views])
        low, high = (complex(end(cells.real), end(cells.imag)) for end in (np.min, np.max))
        self._centre = (low + high) / 2
        self._half_km = max((high - low).real, (high - low).imag) * (0.5 + _MARGIN)
        self._shores = [_east_north(self._project(line[:, 1], line[:, 0])) for line in shores]

    def draw(self, axes: Axes, positions: NominalPositions, colours: Doubles) -> None:
        """`colours` is [range, azimuth, RGBA]."""
        mesh = corners(self._project(positions.lat, positions.lon))
        axes.pcolormesh(mesh.imag, mesh.real, colours, rasterized=True)
        axes.add_collection(LineCollection(self._shores, colors=INK, linewidths=0.7))
        self._draw_graticule(axes)
        ends = np.array([-self._half_km, self._half_km])
        axes.set(xlim=self._centre.imag + ends, ylim=self._centre.real + ends, aspect="equal")
        axes.set(xlabel="km east", ylabel="km north")

    def outline(self, axes: Axes, positions: NominalPositions, error95_km: Doubles) -> None:
        """Contours of the error radius."""
        if min(error95_km.shape) < 2:
            return
        points = self._project(positions.lat, positions.lon)
        levels = MaxNLocator(3).tick_values(error95_km.min(), error95_km.max())
        lines = axes.contour(
            points.imag, points.real, error95_km, levels, colors=ACCENT, linewidths=0.9
        )
        axes.clabel(lines, fmt="±%g km", fontsize=8, colors=INK)

    def _draw_graticule(self, axes: Axes) -> None:
        steps = np.linspace(-self._half_km, self._half_km, 60)
        points = self._centre + steps[:, None] + 1j * steps
        lat, lon = self._plane.to_lat_lon(points)
        for degrees, sides in ((lat, "NS"), (unwrapped(lon, self._plane.lon), "EW")):
            lines = axes.contour(
                points.imag, points.real, degrees, 4, colors="0.6", linewidths=0.4, linestyles=":"
            )
            levels = np.asarray(lines.levels)
            names = {
                level: f"{abs(value):g}°{sides[int(value < 0)]}"
                for level, value in zip(levels, unwrapped(levels, 0), strict=True)
            }
            axes.clabel(lines, fmt=names, fontsize=7, colors="0.35")

    def _project(self, lat: Doubles, lon: Doubles) -> Points:
        return self._plane.from_lat_lon(lat, lon)


def draw_grid(axes: Axes, colours: Doubles) -> None:
    axes.imshow(colours, origin="lower", aspect="auto", interpolation="nearest")
    axes.set(xlabel="beam", ylabel="range cell")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _east_north(points: Points) -> Doubles:
    return np.column_stack([points.imag, points.real])
