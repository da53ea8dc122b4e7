"""Stored models depend on these values, which release 0.1.0 gave. They must never be renewed."""

from pathlib import Path

import numpy as np
import pytest

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import BraggFrontEnd, PaperFrontEnd
from coastlock.dwell.types import DopplerAxis, Dwell

FRONT_ENDS = {
    "bragg": BraggFrontEnd(revision=1),
    "alone": BraggFrontEnd(revision=1, neighbours=False),
    "paper": PaperFrontEnd(revision=1),
}


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@pytest.mark.parametrize("case", ["coast", "weak", "one_beam", "one_cell", "tight_crop", "steep"])
def test_revision_1_gives_what_the_first_release_gave(case, front_end):
    with np.load(Path(__file__).with_name("revision_1.npz")) as file:
        stored = {name.removeprefix(f"{case}."): file[name] for name in file if case in name}
    power = np.where(stored["power_db"] > 0, 10 ** (stored["power_db"] / 10), 0)
    axis = DopplerAxis(stored["doppler_hz"], float(stored["carrier_hz"]))
    prepared = FRONT_ENDS[front_end].prepare(Dwell(power.astype(np.float32), axis))
    np.testing.assert_array_equal(prepared.usable, stored[f"{front_end}.usable"])
    for means, over in (("cell_means", 2), ("bin_means", 0)):
        expected = stored[f"{front_end}.{means}"]
        np.testing.assert_allclose(prepared.inputs.mean(over), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("scaling", "row", "inputs"),
    [
        ({"log_floor": 1e-3, "spread": 0.5}, [0, 1, 10, 100], np.log(10) * np.r_[-3, -1, 1, 3]),
        ({"level": -90, "spread": 5}, [0, -90, -95, -82], [12, 0, -1, 1.6]),
    ],
)
def test_revision_1_scales_features_as_the_first_release_did(scaling, row, inputs):
    front_end = FeaturesFrontEnd(revision=1, bins=4, **scaling)
    found = front_end.prepare(Dwell(np.float32([[row]]), axis=None)).inputs
    np.testing.assert_allclose(found.ravel(), inputs, atol=1e-5)
