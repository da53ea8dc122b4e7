"""A dwell at a glance: its map before and after registration, and a spectrum of each class.

Importing this imports matplotlib, so do it only when drawing.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import UNKNOWN, Doubles, Dwell, Mask, Positions, label_names
from coastlock.earth.coastline import coastline
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane, Points, corners, unwrapped
from coastlock.earth.unplaced import completed
from coastlock.propagation.mirror import nominal_positions
from coastlock.propagation.paths import MODES
from coastlock.registration.fix import Fix

INK = "#1a1a1a"
ACCENT = "#d55e00"

_PALETTE = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#f0e442", ACCENT)
_MODE_COLOURS = dict(zip(MODES, colormaps["Set2"](range(len(MODES))), strict=True))
_MODE_LABEL = "{name}: {share:.0%} of the echo, {virtual_height_km:.0f} km, {status}"
_UNKNOWN = "#c8c8c8"


def label_colours(classes: int) -> Doubles:
    """[label, 4]: RGBA for every value of a label."""
    table = np.repeat(to_rgba_array(_UNKNOWN), UNKNOWN + 1, axis=0)
    table[:classes] = (
        to_rgba_array(_PALETTE[:classes])
        if classes <= len(_PALETTE)
        else colormaps["viridis"](np.linspace(0, 1, classes))
    )
    return table


_MARGIN = 0.06  # of the dwell's size, on each side


class Ground:
    """One view of a dwell's surroundings, north up at its middle, to draw several panels in."""

    def __init__(self, views: list[Positions], shores: list[Doubles]) -> None:
        self._plane = Plane.amid(views[0].lat, views[0].lon)
        cells = np.concatenate(
            [self._mesh(view)[np.pad(view.placed, (0, 1), "edge")] for view in views]
        )
        low, high = (complex(end(cells.real), end(cells.imag)) for end in (np.min, np.max))
        self._centre = (low + high) / 2
        self._half_km = max((high - low).real, (high - low).imag) * (0.5 + _MARGIN)
        self._shores = [_east_north(self._project(line[:, 1], line[:, 0])) for line in shores]

    def draw(self, axes: Axes, parts: Iterable[tuple[Positions, Mask]], colours: Doubles) -> None:
        """Some cells at each of the positions. `colours` is [range, azimuth, RGBA]."""
        for positions, shown in parts:
            mesh = self._mesh(positions)
            axes.pcolormesh(mesh.imag, mesh.real, colours * shown[..., None], rasterized=True)
        axes.add_collection(LineCollection(self._shores, colors=INK, linewidths=0.7))
        self._draw_graticule(axes)
        ends = np.array([-self._half_km, self._half_km])
        axes.set(xlim=self._centre.imag + ends, ylim=self._centre.real + ends, aspect="equal")
        axes.set(xlabel="km east", ylabel="km north")

    def outline(self, axes: Axes, positions: Positions, error95_km: Doubles) -> None:
        """Contours of the error radius."""
        if min(error95_km.shape) < 2:
            return
        whole = completed(positions)
        points = self._project(whole.lat, whole.lon)
        levels = MaxNLocator(3).tick_values(np.nanmin(error95_km), np.nanmax(error95_km))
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

    def _mesh(self, positions: Positions) -> Points:
        whole = completed(positions)
        return corners(self._project(whole.lat, whole.lon))

    def _project(self, lat: Doubles, lon: Doubles) -> Points:
        return self._plane.from_lat_lon(lat, lon)


def draw_grid(axes: Axes, colours: Doubles) -> None:
    axes.imshow(colours, origin="lower", aspect="auto", interpolation="nearest")
    axes.set(xlabel="beam", ylabel="range cell")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _east_north(points: Points) -> Doubles:
    return np.column_stack([points.imag, points.real])


_SHOWN_BRAGG = 4.0  # on each side of the land line
_SHOWN_DB = 80.0


def typical_cell(clutter_map: ClutterMap, label: int) -> tuple[int, int]:
    """A cell of the class that is surer than three in four of them."""
    cells = np.argwhere(clutter_map.labels == label)
    row, beam = cells[np.argsort(clutter_map.confidence[*cells.T])[len(cells) * 3 // 4]]
    return int(row), int(beam)


def draw_spectrum(
    axes: Axes, dwell: Dwell, clutter_map: ClutterMap, cell: tuple[int, int], colour: Doubles
) -> None:
    values, axis = dwell.values[cell], dwell.axis
    if axis is None:
        axes.plot(values, color=colour)
        axes.set(xlabel="bin", ylabel="feature")
        return
    shift_hz = float(clutter_map.echoes.shift_hz[cell]) if clutter_map.echoes else 0.0
    shown = np.abs(axis.doppler_hz - shift_hz) <= _SHOWN_BRAGG * axis.bragg_hz
    shown |= clutter_map.echoes is None  # the clutter could be anywhere
    level_db = 10 * np.log10(np.maximum(values / np.nanmax(values), 10 ** (-_SHOWN_DB / 10)))
    axes.plot(axis.doppler_hz[shown], level_db[shown], color=colour, linewidth=1.4)
    caveat = "" if clutter_map.echoes else ", if unshifted"
    marks = (0, ":", f"land line{caveat}"), (-1, "--", f"Bragg lines{caveat}"), (1, "--", None)
    for side, style, name in marks:
        line_hz = shift_hz + side * axis.bragg_hz
        axes.axvline(line_hz, color=INK, linewidth=0.7, linestyle=style, label=name)
    axes.set(xlabel="Doppler (Hz)", ylabel="dB")


_MOST_SPECTRA = 4


def save_picture(
    path: Path,
    dwell: Dwell,
    clutter_map: ClutterMap,
    fix: Fix | None = None,
    land_mask: LandMask | None = None,
) -> None:
    """Write the picture in the format of the path's suffix."""
    picture(dwell, clutter_map, fix, land_mask).savefig(path, dpi=120)


def picture(
    dwell: Dwell, clutter_map: ClutterMap, fix: Fix | None = None, land_mask: LandMask | None = None
) -> Figure:
    """Without geometry the map is drawn on its range-azimuth grid."""
    figure = Figure(figsize=(12, 9), layout="constrained")
    above, below = np.ravel(np.asarray(figure.subfigures(2, height_ratios=[3, 1])))
    colours = label_colours(len(clutter_map.classes))
    names = label_names(clutter_map.classes)
    present = np.unique(clutter_map.labels).tolist()
    key: list[Patch | Line2D] = [Patch(color=colours[k], label=plain(names[k])) for k in present]

    cells = colours[clutter_map.labels]
    if dwell.geometry is None:
        draw_grid(above.subplots(), cells)
    else:
        shown = fix or Fix.refused("", nominal_positions(dwell.geometry))
        key += _draw_ground(above, shown, cells, land_mask or LandMask.world())
    above.legend(handles=key, loc="outside lower center", ncols=min(len(key), 7), frameon=False)
    carrier = f"{dwell.axis.carrier_hz / 1e6:g} MHz" if dwell.axis else None
    about = ", ".join(filter(None, [dwell.radar, dwell.time, carrier]))
    title = [dwell.dwell_id, _headline(fix) if fix else None, about]
    above.suptitle(plain("\n".join(filter(None, title))), wrap=True)

    labels = [label for label in present if label != UNKNOWN][:_MOST_SPECTRA]
    for place, label in enumerate(labels, 1):
        axes, cell = below.add_subplot(1, len(labels), place), typical_cell(clutter_map, label)
        draw_spectrum(axes, dwell, clutter_map, cell, colours[label])
        axes.set_title(plain(f"{names[label]}: range cell {cell[0]}, beam {cell[1]}"), size=10)
        if place == 1 and dwell.axis:
            axes.legend(fontsize=7, loc="upper left")
    return figure


def _draw_ground(figure: SubFigure, fix: Fix, cells: Doubles, land_mask: LandMask) -> list[Line2D]:
    """A panel, a second for a correction, and a third for several modes. Returns their key."""
    modes = fix.fields.get("modes", [])
    ground = Ground([fix.nominal, fix.positions], coastline(fix.nominal, land_mask, margin_km=900))
    panels = 1 + bool(fix.corrected) + (len(modes) > 1)
    axes = figure.add_subplot(1, panels, 1, title="Nominal positions")
    ground.draw(axes, [(fix.nominal, fix.nominal.placed)], cells)
    key = [Line2D([], [], color=INK, linewidth=1, label="coastline")]
    if fix.corrected:
        axes = figure.add_subplot(1, panels, 2, title="Corrected")
        ground.draw(axes, fix.smooth_parts, cells)
        ground.outline(axes, fix.positions, fix.fields["error95_km"])
        key.append(Line2D([], [], color=ACCENT, linewidth=1, label="95 % error radius"))
    if len(modes) > 1:
        axes = figure.add_subplot(1, panels, 3, title="Strongest mode")
        colours = label_colours(0)
        colours[: len(modes)] = to_rgba_array([_MODE_COLOURS[mode["name"]] for mode in modes])
        ground.draw(axes, fix.smooth_parts, colours[fix.fields["mode"]])
        entries = [
            Patch(color=colours[k], label=_MODE_LABEL.format(**m)) for k, m in enumerate(modes)
        ]
        axes.legend(handles=entries, fontsize=8, loc="upper center", bbox_to_anchor=(0.5, -0.18))
    return key


def _headline(fix: Fix) -> str:
    if fix.status == "refused":
        return f"Refused: {fix.reason}"
    offset = "{east_offset_km:+.1f} km east, {north_offset_km:+.1f} km north".format(**fix.fields)
    if height_km := fix.fields.get("virtual_height_km"):
        offset += f", virtual height {height_km:.0f} km"
    if modes := fix.fields.get("modes"):
        offset += ", by " + ", ".join(mode["name"] for mode in modes)
    return f"Fix: {offset}" if fix.status == "ok" else f"Partial fix: {offset}; {fix.reason}"


def plain(text: str) -> str:
    """Users' text, which matplotlib would read as mathematics between dollar signs."""
    return text.replace("$", r"\$")
