import numpy as np
import pytest
import torch

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock_training.domains import Domain

BINS = 24


@pytest.fixture(autouse=True)
def _one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def front_end():
    return FeaturesFrontEnd(bins=BINS)


@pytest.fixture(scope="session")
def bumps():
    """Makes a domain of three classes, each a bump in its own place on a slope."""

    def make(name, slope=0.0, cells=150):
        rng = np.random.default_rng(list(name.encode()))
        labels = (np.arange(cells) % 3).astype(np.uint8)
        bins = np.arange(BINS)
        bump = 3 * np.exp(-0.5 * ((bins - 4 - 8.0 * labels[:, None]) / 1.5) ** 2)
        inputs = bump + slope * (bins / BINS - 0.5) + rng.normal(0, 0.3, bump.shape)
        return Domain(name, inputs[:, None].astype(np.float32), labels)

    return make
