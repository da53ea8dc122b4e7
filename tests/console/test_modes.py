"""A dwell whose echo came by E, by F and by both."""

import time

import numpy as np
import pytest
from playwright.sync_api import expect

from coastlock.console.backdrop import Backdrops
from coastlock.console.cache import KeptDwell
from coastlock.console.coverage import Coverage, coverage, point_view
from coastlock.console.sites import Sites
from coastlock.console.views import DwellView, cell_view, dwell_view
from coastlock.earth.plane import Plane
from coastlock.results.formats import json_bytes
from tests.atlas.made import atlas_of
from tests.painted import AEGEAN, WORLD, by_both_layers, looking_at

HEIGHTS_KM = {"E": pytest.approx(104, abs=5), "F": pytest.approx(270, abs=5)}


@pytest.fixture(scope="module")
def result():
    geometry = looking_at(*AEGEAN, first_range_km=1200, grid=(64, 24))
    return by_both_layers(geometry, 0.3, f_shift_hz=0.2)[0]


def test_the_coverage_has_each_layer_and_a_point_each_mode(result):
    atlas = atlas_of([KeptDwell.of(result).entry])
    sites = Sites(atlas, WORLD, stale_fix_s=600)
    radar = sites.called(sites.states(time.time())[0].name)
    found = coverage(atlas, radar, sites.sectors(radar), Backdrops(WORLD))
    (sector,) = Coverage.model_validate_json(json_bytes(found)).sectors
    assert {curve.mode: np.median(curve.height_km) for curve in sector.heights} == HEIGHTS_KM

    for mode in result.fix.fields["modes"]:
        place = mode["lat"][30, 9], mode["lon"][30, 9]
        view = point_view(atlas, radar, sites.sectors(radar), *place, sector=None)
        (own,) = [each for each in view.modes if each.mode == mode["name"]]
        assert own.is_seen
        assert own.range_km == pytest.approx(result.dwell.geometry.range_km[30], abs=5)


def test_the_page_shows_each_mode_on_its_own_ground(result, console, quiet_server):
    kept, modes = KeptDwell.of(result), result.fix.fields["modes"]
    content = json_bytes(dwell_view(kept, Backdrops(WORLD)))
    view = DwellView.model_validate_json(content)
    assert {curve.mode: np.median(curve.height_km) for curve in view.heights} == HEIGHTS_KM
    for mode, mesh in zip(modes, view.ground.modes, strict=True):
        own = Plane(*view.ground.backdrop.centre).from_lat_lon(mode["lat"], mode["lon"])[30, 9]
        drawn = np.array(mesh)[30:32, 9:11].mean((0, 1))
        assert drawn == pytest.approx([own.imag, own.real], abs=0.3)

    path, cells = f"**/dwells/{kept.note.id}", json_bytes(cell_view(kept, ...))
    console.route(f"{path}?*", lambda route: route.fulfill(body=content))
    console.route(f"{path}/cells", lambda route: route.fulfill(body=cells))
    console.goto(f"{quiet_server.url}/#view=dwell&fix={kept.note.id}")
    expect(console.locator("#fix td:first-child")).to_have_text([mode["name"] for mode in modes])
    expect(console.locator("#heights .band")).to_have_count(2)
    expect(console.locator("#cell-facts")).to_contain_text("mode F")
    console.get_by_role("button", name="Modes").click()
    expect(console.locator("#dwell .legend")).to_contain_text("mode EF")
