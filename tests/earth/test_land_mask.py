import numpy as np
import pytest

from coastlock.dwell.types import LAND, SEA
from coastlock.earth.land_mask import LAKE, LandMask
from coastlock.errors import InputError


def at(mask, *places):
    return mask.surface(*np.array(places, float).T).tolist()


def test_latitudes_and_longitudes_broadcast():
    lat, lon = np.array([[48.86], [-60.0]]), np.array([2.35, -30.0, 100.0])
    assert LandMask.world().surface(lat, lon).tolist() == [[LAND, SEA, LAND], [SEA] * 3]


def test_the_world_knows_sea_land_and_lakes():
    known = {
        (48.86, 2.35): LAND,  # Paris
        (35.95, -5.6): SEA,  # the Strait of Gibraltar, 14 km wide
        (-15.96, -5.7): LAND,  # St Helena, as wide
        (42.0, 51.0): LAKE,  # the Caspian
        (67.0, 180.0): LAND,  # Chukotka, by each of its names
        (67.0, -180.0): LAND,
        (48.86, 362.35): LAND,
        (90.0, 0.0): SEA,
        (-90.0, 0.0): LAND,
    }
    assert at(LandMask.world(), *known) == list(known.values())


@pytest.mark.parametrize("lon", [[179, 180, 181], [179, -180, -179]])
@pytest.mark.parametrize("flip", [1, -1])
def test_an_own_mask_lies_over_the_world_however_its_axes_run(tmp_path, lon, flip):
    land = np.array([[1, 0.8, 0.2], [np.nan, 0, 2]])
    path = tmp_path / "ice.npz"
    np.savez(path, LAT=[66, 67][::flip], Lon=lon[::flip], land=land[::flip, ::flip])
    places = (66, 179), (66.4, -179.6), (66, -179), (67, 179), (67, 180), (67, -179), (0, -30)
    assert at(LandMask.from_file(path), *places) == [LAND, LAND, SEA, LAND, SEA, LAKE, SEA]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"land": np.ones((3, 2))}, "expected numbers of shape"),
        ({"land": np.full((2, 3), 100)}, "holds 100"),
        ({"lat": [0, 91]}, "holds 91"),
        ({"lat": [0, np.nan]}, "holds nan"),
        ({"lat": np.zeros((2, 3))}, "expected a vector"),
        ({"lon": [0, 2, 1]}, "out of order"),
        ({"lon": None}, "lacks `lon`"),
    ],
)
def test_a_bad_mask_is_refused_with_its_cause(tmp_path, change, complaint):
    variables = {"lat": [0, 1], "lon": [0, 1, 2], "land": np.ones((2, 3))} | change
    np.savez(tmp_path / "mask.npz", **{k: v for k, v in variables.items() if v is not None})
    with pytest.raises(InputError, match=complaint):
        LandMask.from_file(tmp_path / "mask.npz")


def test_a_damaged_mask_file_loads_or_is_refused(tmp_path):
    path, rng = tmp_path / "mask.npz", np.random.default_rng(0)
    np.savez(path, lat=[0, 1], lon=[0, 1, 2], land=np.ones((2, 3)))
    whole, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    for _ in range(100):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=2)] = rng.integers(256, size=2)
        path.write_bytes(damaged.tobytes())
        try:
            assert at(LandMask.from_file(path), (0, 0)) == [LAND]
        except InputError:
            refused += 1
    assert refused > 50
