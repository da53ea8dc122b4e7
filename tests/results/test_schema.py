import csv
import io
import json
from dataclasses import replace
from typing import Annotated

import h5netcdf
import numpy as np
import pytest

from coastlock.api.schemas import model_of
from coastlock.dwell.types import Doubles, Dwell
from coastlock.pipeline import Result
from coastlock.registration.fix_fields import Registration
from coastlock.results import formats, gis, netcdf, schema
from tests.painted import fix_of, looking_at, paint


@pytest.fixture
def two_more_fields(monkeypatch):
    monkeypatch.setitem(Registration.__annotations__, "tilt_deg", Annotated[float, "The tilt."])
    monkeypatch.setitem(Registration.__annotations__, "depth_km", Annotated[Doubles, "A depth."])
    for cached in (schema.fields_of, model_of):
        cached.cache_clear()
    yield
    for cached in (schema.fields_of, model_of):
        cached.cache_clear()


def test_a_field_declared_once_reaches_every_form(two_more_fields):
    geometry, clutter_map = looking_at(0, -120, grid=(3, 2)), paint(np.zeros((3, 2)))
    fix, depth_km = fix_of(geometry, clutter_map), np.arange(6.0).reshape(3, 2)
    fix = replace(fix, fields=fix.fields | {"tilt_deg": 1.5, "depth_km": depth_km})
    result = Result(Dwell(np.ones((3, 2, 1)), None, geometry), "1", clutter_map, fix, {})

    received = schema.with_arrays(json.loads(formats.result_json(result)))["registration"]
    assert (received["tilt_deg"], received["depth_km"][2, 1]) == (1.5, 5)
    packed = np.load(io.BytesIO(formats.result_npz(result)))
    assert (packed["tilt_deg"], packed["depth_km"][2, 1]) == (1.5, 5)
    with h5netcdf.File(io.BytesIO(netcdf.result_netcdf(result))) as file:
        assert (file["tilt_deg"][...], file["tilt_deg"].attrs["units"]) == (1.5, "degree")
        assert file["depth_km"].dimensions == ("range", "azimuth")
    *_, row = csv.DictReader(io.StringIO(gis.to_csv(result)))
    assert (row["tilt_deg"], row["depth_km"]) == ("1.5", "5.0")
    described = model_of(Registration).model_json_schema()["properties"]
    assert described["tilt_deg"]["description"] == "The tilt."
    assert described["depth_km"]["items"]["type"] == "array"
