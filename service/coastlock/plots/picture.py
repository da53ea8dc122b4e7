"""A dwell at a glance: its map before and after registration, and a spectrum of each class."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import UNKNOWN, Doubles, Dwell, label_names
from coastlock.plots.colours import ACCENT, INK, label_colours
from coastlock.plots.maps import Ground, draw_grid
from coastlock.plots.spectra import draw_spectrum, typical_cell
from coastlock.registration.coastline import coastline
from coastlock.registration.fix import Fix
from coastlock.registration.geometry import nominal_positions
from coastlock.registration.land_mask import LandMask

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
        shown = fix or Fix("refused", "", nominal_positions(dwell.geometry))
        key += _draw_ground(above, shown, cells, land_mask or LandMask.world())
    above.legend(handles=key, loc="outside lower center", ncols=min(len(key), 7), frameon=False)
    title = [dwell.dwell_id, _headline(fix) if fix else None]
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
    """One panel, or two when there is a correction. Returns their entries for the legend."""
    found = fix.correction
    views = {"Nominal positions": fix.nominal} | ({"Corrected": fix.positions} if found else {})
    ground = Ground(list(views.values()), coastline(fix.nominal, land_mask, margin_km=900))
    for place, (title, positions) in enumerate(views.items(), 1):
        axes = figure.add_subplot(1, len(views), place, title=title)
        ground.draw(axes, positions, cells)
    key = [Line2D([], [], color=INK, linewidth=1, label="coastline")]
    if found:
        ground.outline(axes, fix.positions, found.error95_km)
        key.append(Line2D([], [], color=ACCENT, linewidth=1, label="95 % error radius"))
    return key


def _headline(fix: Fix) -> str:
    if (found := fix.correction) is None:
        return f"Refused: {fix.reason}"
    offset = f"{found.east_offset_km:+.1f} km east, {found.north_offset_km:+.1f} km north"
    if found.virtual_height_km is not None:
        offset += f", virtual height {found.virtual_height_km:.0f} km"
    return f"Fix: {offset}" if fix.status == "ok" else f"Partial fix: {offset}; {fix.reason}"


def plain(text: str) -> str:
    """Users' text, which matplotlib would read as mathematics between dollar signs."""
    return text.replace("$", r"\$")
