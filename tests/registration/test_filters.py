import numpy as np
import pytest
from scipy import ndimage

from coastlock.registration.filters import bell, smoothed, spread

SHAPES = [(1, 1), (1, 40), (40, 1), (3, 5), (130, 70)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sigma", [0.1, 1.3, 6])
def test_smoothing_equals_scipys_even_where_it_is_wider_than_the_image(shape, sigma):
    images = np.random.default_rng(0).random((2, *shape))
    expected = ndimage.gaussian_filter(images, (0, sigma, sigma), truncate=3)
    np.testing.assert_allclose(smoothed(images, bell(sigma)), expected, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_marks_spread_to_their_eight_neighbours(shape):
    marked = np.random.default_rng(0).random(shape) < 0.1
    assert (spread(marked.ravel(), shape) == ndimage.maximum_filter(marked, 3).ravel()).all()
