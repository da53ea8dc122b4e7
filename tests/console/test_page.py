"""Trials and their maps, in a real browser against a real service."""

import io
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from coastlock.dwell.types import LAND, SEA, bragg_hz
from coastlock.earth.plane import Plane, displacement_km
from coastlock.propagation.mirror import nominal_positions
from tests import forms
from tests.console.actions import MARKUP, PHONE, cell_km, downloaded, enter, on_screen, upload
from tests.servers import wait_until


def figure(page, name):
    text = page.locator("#fix dt", has_text=re.compile(f"^{name}$")).locator("+ dd").inner_text()
    return float(text.split()[0].replace("−", "-"))


def tried(page, content, name="dwell.npz"):
    with page.expect_response("**/trials") as trial:
        upload(page, content, name)
    expect(page.locator("#dwell-title")).to_have_text(name)
    return trial.value.json()


def test_an_operator_tries_a_dwell_and_opens_its_cells(console, quiet_server, scene, file_of):
    page, server = console, quiet_server
    dwell = tried(page, file_of(scene), MARKUP)
    expect(page.locator("#hold")).to_have_text("Trial · not live")
    for panel in ("#nominal", "#corrected"):
        expect(page.locator(f"{panel} .cells[fill='#56b4e9']")).to_be_visible()
        expect(page.locator(f"{panel} .cells[fill='#e69f00']")).to_be_visible()
        expect(page.locator(f"{panel} .coast")).to_be_visible()
    expect(page.locator("#fix .verdict").first).to_have_text("Fix ok")
    expect(page.locator("#fix .ellipse")).to_be_visible()
    assert figure(page, "Virtual height") == pytest.approx(280 + 30, abs=5)
    assert figure(page, "Cross-range") == pytest.approx(12, abs=4)
    assert np.median(dwell["heights"][0]["height_km"]) == pytest.approx(280 + 30, abs=5)
    expect(page.locator("#heights .band")).to_be_visible()

    for label, name in ((LAND, "land"), (SEA, "sea")):
        agreed = (np.array(dwell["labels"]) == label) & (scene.dwell.labels == label)
        row, beam = np.argwhere(agreed)[agreed.sum() // 2]
        page.mouse.click(*on_screen(page, "#corrected", cell_km(dwell, "corrected", row, beam)))
        facts = page.locator("#cell-facts")
        expect(facts).to_contain_text(f"range cell {row}, beam {beam} · {name} ·")
    expect(facts).to_contain_text("corrected to")
    lat, lon = map(float, re.findall(r"([\d.]+)°", facts.inner_text()))
    truth = scene.truth.lat[row, beam], scene.truth.lon[row, beam]
    assert abs(displacement_km(lat, lon, *truth)) < 6
    expect(page.locator("#shares h3")).to_have_text(["Probabilities", "Domain weights"])
    lines = [line.bounding_box()["x"] for line in page.locator("#spectrum .bragg").all()]
    path = f"/v1/console/dwells/{dwell['note']['id']}/cells/{row}/{beam}"
    span_hz = np.ptp(server.http.get(path).json()["bins"])
    width = page.locator("#spectrum .area").bounding_box()["width"]
    assert np.ptp(lines) / width * span_hz == pytest.approx(2 * bragg_hz(15e6), rel=0.02)

    assert page.locator("main img, main h2 b").count() == 0
    assert page.errors == []
    assert [url for url in page.requests if not url.startswith(server.url)] == []


def test_the_maps_pan_and_zoom_without_jumping(console, scene, file_of):
    page, dwell = console, tried(console, file_of(scene))
    sides = "nominal", "corrected"

    def cell_pixels(*cell):
        return np.array([on_screen(page, f"#{s}", cell_km(dwell, s, *cell)) for s in sides])

    at_first = cell_pixels(30, 8).round()
    page.mouse.click(*at_first[1])
    page.mouse.wheel(0, -240 * 5)
    expect(page.locator("#nominal .zoomed")).to_be_attached()
    # 32 times closer, the cell is still under the pointer, and in its place on the other map.
    assert np.abs(cell_pixels(30, 8) - at_first).max() < 32
    assert np.hypot(*(cell_pixels(31, 8) - cell_pixels(30, 8))[0]) > 100
    expect(page.locator("#nominal .graticule text").first).to_have_text(re.compile(r"\d\.\d+°"))

    before = cell_pixels(30, 8)
    page.mouse.down()
    page.mouse.move(*(at_first[1] + [-40, 20]), steps=3)
    page.mouse.up()
    np.testing.assert_allclose(cell_pixels(30, 8) - before, [[-40, 20]] * 2, atol=1)
    for move in (lambda: page.keyboard.press("-"), page.get_by_label("Zoom in").last.click):
        move()
        np.testing.assert_allclose(cell_pixels(30, 8) - before, [[-40, 20]] * 2, atol=1)
    expect(page.locator("#cell-facts")).to_contain_text("range cell 30, beam 8")
    assert page.evaluate("scrollY") == 0

    def cell_length():
        return np.hypot(*(cell_pixels(31, 8) - cell_pixels(30, 8))[0])

    devtools, (x, y), length = page.context.new_cdp_session(page), at_first[0], cell_length()
    for kind, apart in (("touchStart", 80), ("touchMove", 60), ("touchMove", 40), ("touchEnd", 0)):
        fingers = [{"x": x + n * apart, "y": y, "id": n} for n in (0, 1) if apart]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    wait_until(lambda: cell_length() == pytest.approx(length / 2, rel=0.02))


def test_on_a_phone_a_cell_shows_near_its_map_and_no_panel_jumps(console, scene, open_sea, file_of):
    page, boxes = console, []
    page.set_viewport_size(PHONE)
    for each, words in ((scene, "corrected to"), (open_sea, "not corrected")):
        tried(page, file_of(each), name=words)
        expect(page.locator("#cell-facts")).to_contain_text(words)
        expect(page.locator("#cell-facts")).to_be_in_viewport()
        expect(page.locator("#dwell .cells:visible").first).to_be_in_viewport()
        panels = page.locator("#dwell-view > *")
        boxes.append(panels.evaluate_all("all => all.map(p => [p.offsetTop, p.offsetHeight])"))
    assert boxes[0] == boxes[1]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    expect(page.locator("#fix .reason")).to_contain_text("Open sea")


def test_a_cell_never_stands_beside_another_dwells_map(console, scene, open_sea, file_of):
    console.route("**/cells", lambda route: None)  # a slow line
    tried(console, file_of(scene))
    expect(console.locator("#cell-facts")).to_contain_text("corrected to")
    console.route("**/cells/*/*", lambda route: None)
    tried(console, file_of(open_sea), name="sea")
    assert console.locator("#cell-facts").inner_text() == ""


def test_a_dwell_is_dropped_or_simulated_and_studied_by_keyboard(console, scene, file_of, tmp_path):
    page = console
    devtools = page.context.new_cdp_session(page)

    def drop(path):
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 9, "y": 99, "data": data})

    page.get_by_role("button", name="Try a simulated dwell").press("Enter")
    expect(page.locator("#dwell-title")).to_have_text("simulated")
    expect(page.locator("#corrected .coast")).to_be_visible()

    drop(tmp_path)
    expect(page.locator("#complaint")).to_contain_text("is a folder")
    upload(page, b"not a dwell", name="notes.txt")
    expect(page.locator("#complaint")).to_contain_text("notes.txt could not be used")

    page.route("**/trials/simulated", lambda route: None)  # it never ends
    page.get_by_role("button", name="Try a simulated dwell").click()
    variables = dict(np.load(io.BytesIO(file_of(scene))))
    del variables["boresight_deg"]
    np.savez(tmp_path / "lacking.npz", **variables)
    drop(tmp_path / "lacking.npz")
    expect(page.locator("#fix")).to_contain_text("it lacks boresight_deg")
    page.locator("#nominal svg").focus()
    for key in ("ArrowUp", "ArrowRight", "ArrowRight", "+"):
        page.keyboard.press(key)
    expect(page.locator("#cell-facts")).to_contain_text("range cell 25, beam 14")


def test_only_the_api_key_is_stored(page, quiet_server):
    page.goto(quiet_server.url)
    enter(page, "API key", "wrong")
    expect(page.get_by_text("did not accept that key")).to_be_visible()
    for key, stored in (("admin", []), ("key", ["key"])):
        enter(page, "API key", key)
        expect(page.get_by_role("main")).to_be_visible()
        assert page.evaluate("Object.values({...sessionStorage, ...localStorage})") == stored
        page.reload()


def test_the_reference_downloads_an_answer_whole(page, quiet_server, scene, file_of, tmp_path):
    (tmp_path / "dwell.npz").write_bytes(file_of(scene))
    page.goto(f"{quiet_server.url}/docs/#/Dwells/classify")
    page.set_extra_http_headers({"Authorization": "Bearer key"})
    operation = page.locator("#operations-Dwells-classify")
    operation.get_by_role("button", name="Try it out").click()
    operation.locator("input[type=file]").set_input_files(tmp_path / "dwell.npz")
    operation.get_by_label("Media Type").first.select_option("application/x-npz")
    operation.get_by_role("button", name="Execute").click()
    content = downloaded(page, operation.get_by_text("Download file"))
    assert np.load(io.BytesIO(content))["labels"].shape == (48, 24)
    own = quiet_server.url, "data:", "blob:"
    assert [url for url in page.requests if not url.startswith(own)] == []


def test_the_pages_geometry_and_typed_values(console):
    def call(module, script, *arguments):
        whole = f"async (a) => {{ const m = await import('./static/{module}'); return {script}; }}"
        return console.evaluate(whole, list(arguments))

    # Range points east here, so an error along range must be drawn east and west.
    fix = {"range_offset_km": 3, "cross_range_offset_km": 4, "east_offset_km": 3}
    fix |= {"north_offset_km": -4, "covariance_km2": [[9, 0], [0, 1]]}
    on_map = {"covariance_km2": [[5, -4], [-4, 5]]}  # east and north: long towards north-west
    for given, bearing_deg in ((fix, 90), (on_map, 135)):
        drawn = call("ellipse.js", "m.errorEllipse(a[0])", given)
        assert drawn["bearingDeg"] % 180 == pytest.approx(bearing_deg)
        assert (drawn["majorKm"], drawn["minorKm"]) == pytest.approx((7.343, 2.448), abs=2e-3)

    for centre in ((38, 24.5), (-20, 179.5), (0, 0), (84, -60)):
        for km in (1000j, 700 - 700j, -1000):
            degrees = [float(part) for part in Plane(*centre).to_lat_lon(km)]
            east_north = [complex(km).imag, complex(km).real]
            found = call("plane.js", "new m.Plane(a[0]).fromDegrees(a[1])", centre, degrees)
            assert found == pytest.approx(east_north, abs=0.05)
            back = call("plane.js", "new m.Plane(a[0]).toDegrees(a[1])", centre, east_north)
            assert abs(displacement_km(*back, *degrees)) < 0.05

    noon_s = 1_798_891_200  # 2027-01-02T12:00Z
    times = {"9:30": -9000, "23:00": -46800, "2027-01-01": -129600, "2027-01-02T14:00+02:00": 0}
    assert call("format.js", "a[0].map((t) => m.parseTime(t, a[1]) - a[1])", [*times], noon_s) == [
        *times.values()
    ]
    typed = "38.25, -21.75", "38.25°N 21.75°W", "38.25 −21.75", "95, 1", "38,25 21,75"
    assert call("format.js", "a.map(m.parsePosition)", *typed) == [[38.25, -21.75]] * 3 + [None] * 2


def test_a_file_is_tried_with_a_profile_and_drawn_without_its_skip_zone(console, scene, tmp_path):
    variables, _ = forms.as_theirs(scene.dwell)
    nominal = nominal_positions(scene.dwell.geometry)
    variables |= {"lat": np.where(np.arange(48) < 5, np.nan, nominal.lat.T), "lon": nominal.lon.T}
    (tmp_path / "theirs.npz").write_bytes(forms.npz(variables))
    console.select_option("#profile", "N & <b>")
    console.set_input_files("#file", tmp_path / "theirs.npz")
    expect(console.locator("#corrected .offset")).to_be_attached()
    drawn = console.locator(".cells").evaluate_all("all => all.map(p => p.getAttribute('d'))")
    assert drawn and not any("NaN" in path or "null" in path for path in drawn)
    assert console.errors == []


def test_beside_a_real_radar_a_simulation_that_has_ended_raises_no_alarm(page, quiet_server):
    state = quiet_server.http.get("/v1/console").json()
    site = {"heard_at_s": state["now_s"], "last_ok_at_s": None, "sectors": []}
    site["latest"] = {"time_s": state["now_s"], "fix": {"status": "ok"}}
    state["sites"] = [
        site | {"name": name, "title": name, "lock": lock, "is_simulated": name == "played"}
        for name, lock in (("played", "silent"), ("real", "locked"))
    ]
    page.route("**/v1/console", lambda route: route.fulfill(json=state))
    page.goto(quiet_server.url)
    enter(page, "API key", "key")
    expect(page).to_have_title("Locked · Coastlock")
    expect(page.locator("#following strong")).to_have_text("real")
    del state["sites"][1]
    expect(page).to_have_title("Silent · Coastlock")
