"""Each traced kind, as `coastlock simulate` and a caller get it."""

import os
import shutil
import subprocess
import sys
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from typer.testing import CliRunner

import coastlock
from coastlock.cli import simulate
from coastlock.earth.plane import displacement_km
from coastlock.errors import InputError
from coastlock.simulation.traced.kinds import KINDS, draw_watch
from coastlock.simulation.traced.paths import MODES
from coastlock.simulation.traced.profiles import read_profiles
from coastlock.simulation.traced.scenarios import TracedScenario
from tests.simulation.layers import two_layers_mhz

HEIGHT_KM = np.arange(90.0, 500, 5)
PLASMA_MHZ = two_layers_mhz(HEIGHT_KM)


def saved(tmp_path, **variables):
    np.savez(path := tmp_path / "profiles.npz", **variables)
    return path


def write(folder, **options):
    simulate.simulate(**{"out": folder, "ranges": 30, "beams": 4, "pulses": 128} | options)
    return dict(np.load(next(folder.iterdir())))


@pytest.mark.parametrize(
    ("kind", "modes"),
    [("quiet", "F"), ("day", "F"), ("waves", "F"), ("two-hop", "2F"), ("blanket", "E EF FE F")],
)
def test_a_kind_has_its_modes_and_can_be_read(kind, modes, tmp_path, shipped_model):
    file = write(tmp_path, kind=kind)
    shares = dict(zip(file["true_modes"], file["true_mode_share"].mean(axis=(1, 2)), strict=True))
    assert min(shares[mode] for mode in modes.split()) > 0.01
    assert sum(shares[mode] for mode in modes.split()) > 0.6
    assert np.array_equal(np.isnan(file["true_lat"]), file["labels"] == 255)
    assert datetime.fromisoformat(str(file["time"])).tzinfo
    assert "registration" in coastlock.register(tmp_path / f"{kind}-0-001.npz", shipped_model)


@pytest.mark.parametrize("kind", ["calm", "quiet"])
def test_a_dwell_may_be_one_cell(kind, tmp_path):
    assert write(tmp_path, kind=kind, ranges=1, beams=1)["power"].shape == (1, 1, 128)


def test_the_command_offers_every_kind():
    assert get_args(simulate.TracedKind) == KINDS
    assert "two-hop" in CliRunner().invoke(simulate.app, ["simulate", "--help"]).output


def test_a_seed_gives_one_dwell_and_a_chosen_carrier_is_kept(tmp_path):
    profiles = saved(tmp_path, height_km=HEIGHT_KM, plasma_mhz=PLASMA_MHZ)
    options = {"kind": "measured", "profiles": profiles, "carrier_hz": 18e6, "site": (27, 31, 330)}
    first, again, other = (
        write(tmp_path / n, seed=s, **options) for n, s in zip("abc", (1, 1, 2), strict=True)
    )
    assert first["carrier_hz"] == 18e6
    assert np.array_equal(first["power"], again["power"])
    assert not np.array_equal(first["range_km"], other["range_km"])
    with pytest.raises(InputError, match="lit the sector"):
        write(tmp_path / "d", **options | {"carrier_hz": 50e6})


def test_the_drawn_hint_misleads_by_tens_of_km(tmp_path):
    profiles = read_profiles(saved(tmp_path, height_km=HEIGHT_KM, plasma_mhz=PLASMA_MHZ))
    errors_km = []
    for seed in range(8):
        watch = draw_watch(np.random.default_rng(seed), "measured", grid=(40, 2), profiles=profiles)
        true_km = np.nanmedian(watch.truth.mode_height_km[MODES.index("F")])
        errors_km.append(watch.geometry.virtual_height_km - true_km)
    assert 15 < np.sqrt(np.mean(np.square(errors_km))) < 60


def test_a_played_radar_keeps_its_ionosphere():
    scenario = TracedScenario("quiet", None, 20, 4, {"pulses": 128})
    first, second = (scene.truth for scene in islice(scenario.play(np.random.default_rng(0)), 2))
    moved_km = np.abs(displacement_km(first.lat, first.lon, second.lat, second.lon))
    assert 0 < np.nanmedian(moved_km) < 2


def test_profiles_are_read_in_any_order_and_around_gaps(tmp_path):
    gapped = np.where(HEIGHT_KM == 150, np.nan, PLASMA_MHZ)
    (profile,) = read_profiles(saved(tmp_path, Height_km=HEIGHT_KM[::-1], plasma_mhz=gapped[::-1]))
    assert np.array_equal(profile.plasma_mhz, PLASMA_MHZ[HEIGHT_KM != 150])


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"height_km": HEIGHT_KM}, "plasma_mhz"),
        ({"height_km": HEIGHT_KM[1:], "plasma_mhz": PLASMA_MHZ}, "has shape"),
        ({"height_km": 1e3 * HEIGHT_KM, "plasma_mhz": PLASMA_MHZ}, "at 290000 km"),
        ({"height_km": HEIGHT_KM, "plasma_mhz": 1e6 * PLASMA_MHZ}, "0.5 to 30 MHz"),
        ({"height_km": HEIGHT_KM, "plasma_mhz": np.nan * PLASMA_MHZ}, "no peak"),
    ],
)
def test_wrong_profiles_are_refused_by_their_cause(variables, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_profiles(saved(tmp_path, **variables))


def test_open_sea_is_refused_at_a_site_that_sees_land(tmp_path):
    with pytest.raises(InputError, match="sector is land"):
        write(tmp_path, kind="open-sea", site=(27, 31, 330))
    assert not write(tmp_path, kind="open-sea", site=(-45, -130, 180))["true_land_share"].any()


def test_only_the_tracer_loads_pyiri():
    code = "import coastlock.cli.simulate, coastlock.cli.demo, coastlock.api.app, coastlock.library"
    code += ", coastlock.simulation.scenarios, sys; print({'PyIRI'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_the_tracer_compiles_where_its_own_folder_takes_no_cache(home_is_writable, tmp_path):
    from coastlock.simulation.traced import haselgrove

    shutil.copy(haselgrove.__file__, tmp_path)
    (tmp_path / "__pycache__").touch()  # a file in a folder's place stops even the root user
    home = tmp_path / ("home" if home_is_writable else "__pycache__")
    environment = {name: v for name, v in os.environ.items() if not name.startswith("NUMBA")}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    code = "import haselgrove; print(haselgrove._collisions_hz(100.0))"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert float(output) == pytest.approx(100_400)
    assert any(Path(tmp_path).rglob("*.nbi")) == home_is_writable
