"""The front end as a GPU runs it, against numpy."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from coastlock.clutter.bragg import BraggFrontEnd
from coastlock.clutter.graph import Graph
from coastlock.clutter.recorded import channels_graph
from coastlock.errors import InputError
from coastlock.simulation.domains import draw_setting


def assert_same_as_numpy(dwell, front_end, processor):
    expected, found = front_end.prepare(dwell), front_end.prepare(dwell, processor)
    assert found.placed_inputs.padded.shape()[0] % 4096 == 0
    np.testing.assert_allclose(found.inputs, expected.inputs, atol=1e-4)
    np.testing.assert_array_equal(found.usable, expected.usable)
    for name, powers in vars(expected.echoes).items():
        np.testing.assert_allclose(getattr(found.echoes, name), powers, rtol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from(["calm", "rough", "unusual", "surface-wave"]),
    blank_share=st.sampled_from([0, 0.2, 1]),
    neighbours=st.booleans(),
)
def test_any_dwell_gives_what_numpy_gives(resident_processor, seed, kind, blank_share, neighbours):
    rng = np.random.default_rng(seed)
    dwell = draw_setting(rng, kind).simulate(rng)
    dwell.values[rng.random(dwell.grid) < blank_share] = rng.choice([0, np.nan])
    front_end = BraggFrontEnd(neighbours=neighbours)
    try:
        assert_same_as_numpy(dwell, front_end, resident_processor)
    except InputError:
        with pytest.raises(InputError, match="cropped"):
            front_end.prepare(dwell)


@pytest.mark.parametrize(
    "cut", [np.s_[:1, :1], np.s_[:1], np.s_[:, :1], np.s_[:2, :3], np.s_[::-1]]
)
@pytest.mark.parametrize("gain", [1e-12, 1])
def test_edges_and_views_give_what_numpy_gives(resident_processor, coast_dwell, cut, gain):
    values = (coast_dwell.values * np.float32(gain))[cut]
    values.flags.writeable = False  # as a request's body is
    assert_same_as_numpy(replace(coast_dwell, values=values), BraggFrontEnd(), resident_processor)


@pytest.mark.parametrize("neighbours", [True, False])
def test_the_graph_is_valid_onnx(neighbours):
    onnx.checker.check_model(channels_graph(neighbours=neighbours), full_check=True)


@pytest.mark.parametrize(
    "use",
    [np.sort, np.exp, np.add.reduce, np.asarray, bool, list, lambda x: x[::2], lambda x: x[0]],
)
def test_what_cannot_be_recorded_raises(use):
    with pytest.raises(TypeError):
        use(Graph().input("x", [4]))
