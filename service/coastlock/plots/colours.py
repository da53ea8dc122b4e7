"""From the palette of Okabe and Ito, which stays distinct under colour blindness."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array

from coastlock.dwell.types import UNKNOWN, Doubles

INK = "#1a1a1a"
ACCENT = "#d55e00"

_PALETTE = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#f0e442", ACCENT)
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
