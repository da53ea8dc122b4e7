import numpy as np
import pytest

from coastlock.earth.land_mask import LandMask
from coastlock.propagation.mirror import nominal_positions
from coastlock.simulation.layer import Layer, Wave
from coastlock.simulation.scenes import draw_geometry, simulate_scene, site_geometry, trace
from tests.painted import errors_km


def test_a_higher_layer_brings_the_cells_nearer_at_the_textbook_rate():
    geometry = site_geometry(0, -150, 0, grid=(1, 1), first_range_km=2000, virtual_height_km=295)
    nominal, truth = nominal_positions(geometry), trace(geometry, Layer(extra_height_km=10))
    assert truth.lat < nominal.lat
    assert errors_km(nominal, truth).item() == pytest.approx(7.6, abs=0.05)


def test_a_wave_ripples_the_height_at_its_wavelength():
    layer = Layer(waves=(Wave(3, 0, wavelength_km=400, heading_deg=90, phase=0),))
    height, _ = layer.departure(np.array([100, 100j, 200j, 300j]))
    np.testing.assert_allclose(height, [0, 3, 0, -3], atol=1e-9)


def test_a_coast_down_the_middle_beam_halves_its_footprint():
    east_is_land = LandMask.from_grid(
        np.array([0, 30]), np.array([-150, -130]), np.array([[0, 1], [0, 1]])
    )
    share = trace(site_geometry(0, -140, 0.001, grid=(4, 5)), Layer(), east_is_land).land_share
    np.testing.assert_allclose(share, np.tile([0, 0, 0.5, 1, 1], (4, 1)), atol=0.15)


def test_drawn_scenes_show_what_was_asked_and_repeat_with_their_seed():
    coast, again = (simulate_scene(np.random.default_rng(4)) for _ in range(2))
    np.testing.assert_array_equal(coast.dwell.values, again.dwell.values)
    assert set(np.unique(coast.dwell.labels)) == {0, 1, 2}
    rng = np.random.default_rng(4)
    assert not trace(draw_geometry(rng, "sea"), Layer()).land_share.any()
