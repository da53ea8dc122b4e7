"""One cell's spectrum, with the lines that tell its class."""

import numpy as np
from matplotlib.axes import Axes

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Doubles, Dwell
from coastlock.plots.colours import INK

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
