"""Which dwells make one radar."""

import pytest
from prometheus_client import REGISTRY

from coastlock.atlas.monitor import monitored
from coastlock.atlas.questions import Fixes
from coastlock.console.sites import Sites
from coastlock.results.formats import json_bytes
from tests.atlas.made import NOON_S, SITE, atlas_of, entry, errors_km, locate, sector, solution
from tests.painted import WORLD


@pytest.fixture(scope="module")
def played():
    return [
        entry(30 * n, name="north", dwell_id=f"simulated-{n:04}", height_km=340, push_km=20)
        for n in range(3)
    ]


def monitored_radars(atlas):
    with monitored(atlas):
        families = (f for f in REGISTRY.collect() if f.name.startswith("coastlock_sector_"))
        return {sample.labels["radar"] for family in families for sample in family.samples}


@pytest.mark.parametrize("status", ["ok", "refused"])
def test_simulated_dwells_change_nothing_of_a_real_radar_at_their_site(played, status):
    real = entry(0, sector(site_lat=27.004), name="north", status=status)
    alone, both = atlas_of([real]), atlas_of([real, *played])
    for which in (SITE, {"radar_name": "north"}):
        assert json_bytes(locate(both, 70, **which)) == json_bytes(locate(alone, 70, **which))
    assert both.biases(*both.radars.called("north")) == alone.biases(*alone.radars.called("north"))
    assert both.fixes(Fixes(radar="north")) == alone.fixes(Fixes(radar="north"))
    assert monitored_radars(both) == {"north"}
    assert len(both.fixes(Fixes())["fixes"]) == 4


@pytest.mark.parametrize("beside_a_real_one", [False, True])
def test_simulated_dwells_are_located_and_shown_as_such(played, beside_a_real_one):
    atlas = atlas_of(played + [entry(0)] * beside_a_real_one)
    (radar,) = (each for each in atlas.describe() if each["is_simulated"])
    found = locate(atlas, 70, **({"radar_name": radar["id"]} if beside_a_real_one else SITE))
    assert errors_km(found, solution(sector(), 340, 20)).mean() < 3
    assert "simulated" in found["warnings"][0]
    assert (radar["id"] in monitored_radars(atlas)) != beside_a_real_one
    titles = {state.name: state.title for state in Sites(atlas, WORLD, 600).states(NOON_S)}
    assert titles[radar["id"]] == "Simulated 27.00°N 31.00°E, 330°"


@pytest.mark.parametrize("stray_s", [-NOON_S, 1e11])
def test_a_dwell_from_a_clock_that_is_far_out_leaves_the_calibration_alone(stray_s):
    entries = [entry(100 * n, push_km=n) for n in range(4)]
    alone, both = atlas_of(entries), atlas_of([*entries, entry(stray_s)])
    (radar,) = alone.radars.by_site.values()
    assert alone.biases(radar)["calibration_fixes"] == 4
    assert both.biases(both.radars.by_site[radar.site]) == alone.biases(radar)


@pytest.mark.parametrize(
    "jitter",
    [
        {"site_lat": (27.00049, 27.00051)},
        {"site_lon": (179.9992, -179.9993)},
        {"boresight_deg": (329.994, 329.996)},
    ],
)
def test_a_site_that_jitters_is_one_radar(jitter):
    ((name, values),) = jitter.items()
    entries = [entry(60 * n, sector(**{name: values[n % 2]}), name="north") for n in range(4)]
    atlas = atlas_of(entries)
    (radar,) = atlas.describe()
    assert radar["calibration_fixes"] > 2
    assert [locate(atlas, s, radar_name="north")["age_s"] for s in (130, 190)] == [10, 10]
    assert len(atlas.fixes(Fixes(radar="north"))["fixes"]) == 4
    assert atlas.radars.called("north")[0].opaque_id == (
        atlas_of(entries[:1]).radars.called("north")[0].opaque_id
    )


@pytest.mark.parametrize("stray_s", [-NOON_S, 1e11])
@pytest.mark.parametrize("stray_deg", [330, 329.5, 100])
def test_a_dwell_from_a_clock_that_is_far_out_leaves_the_name_alone(stray_s, stray_deg):
    visits = [(0, 330), (60, 330), (120, 329.5), (180, 329.5), (stray_s, stray_deg)]
    atlas = atlas_of(
        entry(seconds, sector(boresight_deg=deg), name="north", arrival_s=NOON_S + 30)
        for seconds, deg in visits
    )
    assert (atlas.describe()[0]["id"], atlas.describe()[0]["boresight_deg"]) == ("north", 329.5)
    assert [locate(atlas, s, radar_name="north")["age_s"] for s in (50, 200)] == [10, 20]


def test_a_jittering_radar_answers_to_its_id_after_its_earliest_dwell_expires():
    entries = [entry(60 * n, sector(site_lat=(27.0, 27.001)[n % 2])) for n in range(4)]
    (radar,) = atlas_of(entries).radars.by_site.values()
    later = atlas_of(entries[1:])
    assert locate(later, 70, radar_name=radar.id)["age_s"] == 10
    assert len(later.fixes(Fixes(radar=radar.id))["fixes"]) == 3
