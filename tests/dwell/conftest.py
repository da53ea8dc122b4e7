import numpy as np
import pytest

from coastlock.dwell.write import dwell_variables


@pytest.fixture
def spectra(coast_dwell):
    """The least that a dwell needs: 24 × 8 cells of 256 bins, at 8 pulses a second."""
    variables = dwell_variables(coast_dwell)
    return {name: variables[name] for name in ("power", "doppler_hz", "carrier_hz")}


@pytest.fixture
def geometry():
    return {
        "site_lat": -23.5,
        "site_lon": 144.1,
        "boresight_deg": 325.0,
        "range_km": 1500 + 10.0 * np.arange(24),
        "azimuth_deg": 0.5 * np.arange(8),
        "virtual_height_km": 280.0,
    }


@pytest.fixture
def small():
    """Few enough bytes that damage often hits the structure."""
    return {
        "power": np.random.default_rng(0).exponential(size=(3, 2, 16)).astype(np.float32),
        "doppler_hz": np.linspace(-1, 1, 16),
        "carrier_hz": 12e6,
        "dwell_id": "Nørd 7",
    }
