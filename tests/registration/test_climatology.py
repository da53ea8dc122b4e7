from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import PyIRI
import pytest

from coastlock.dwell.types import Dwell
from coastlock.registration.cells import cells_of
from coastlock.registration.climatology import f2_peak
from coastlock.registration.departures import departures
from coastlock.registration.field import Field
from coastlock.simulation.scenes import site_geometry


@pytest.mark.parametrize("month", [6, 1])  # a month of the table, and one between its two ends
def test_the_table_follows_pyiri_between_its_nodes_and_over_the_antimeridian(month):
    lat, lon = np.linspace(-70, 70, 40), (np.linspace(100, 460, 40) + 180) % 360 - 180
    f2, *_ = PyIRI.main_library.IRI_monthly_mean_par(
        2020, month, np.array([23.5]), lon, lat, PyIRI.coeff_dir
    )
    height_km, log_mhz = f2_peak(datetime(2020, month, 15, 23, 30, tzinfo=UTC), lat, lon)
    assert np.abs(height_km - f2["hm"][0].mean(-1)).mean() < 5
    assert np.abs(log_mhz - np.log(f2["fo"][0]).mean(-1)).mean() < 0.06


def expected_push_km(geometry, time):
    dwell = replace(Dwell(np.ones(1), None, geometry), time=time)
    field = Field(cells := cells_of(dwell))
    mean, _ = departures(dwell, None, cells, field, 300 + 0 * field.curve_km)
    return field.at(cells.every, mean)[1].reshape(cells.grid)


@pytest.mark.parametrize(("boresight_deg", "sign"), [(0, -1), (180, 1)])
def test_sunrise_pushes_echoes_away_from_the_denser_east(boresight_deg, sign):
    geometry = site_geometry(35 + 5 * sign, 0, boresight_deg)
    assert sign * expected_push_km(geometry, "2024-03-15T06:45:00Z").mean() > 3


def test_without_a_time_only_coning_pushes_and_away_from_the_boresight():
    geometry = replace(site_geometry(35, 0, 0), azimuth_deg=np.linspace(-40, 40, 21))
    push_km = expected_push_km(geometry, None)
    np.testing.assert_allclose(push_km, -push_km[:, ::-1], atol=1e-6)
    assert (push_km[:, -1] > 1).all()
