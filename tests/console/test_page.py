"""The console in a real browser, against a real service."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from coastlock.dwell.types import LAND, SEA, bragg_hz
from coastlock.earth.plane import displacement_km

MARKUP = "<img src=x onerror=alert(1)><b>bold"


def upload(page, content, name="dwell.npz"):
    with page.expect_file_chooser() as choice:
        page.get_by_role("button", name="Open a dwell file").click()
    choice.value.set_files({"name": name, "mimeType": "application/x-npz", "buffer": content})


def figure(page, name):
    text = page.locator("#fix dt", has_text=re.compile(f"^{name}$")).locator("+ dd").inner_text()
    return float(text.split()[0].replace("−", "-"))


def confirm(page, key):
    page.get_by_label("Admin key").fill(key)
    page.keyboard.press("Enter")


def click_cell(page, dwell, row, beam):
    """Where the corrected map draws it."""
    middle = np.array(dwell["ground"]["corrected"])[row : row + 2, beam : beam + 2].mean((0, 1))
    x, y = page.locator("#corrected .world").evaluate(
        "(world, at) => (({x, y}) => [x, y])(new DOMPoint(...at).matrixTransform(world.getCTM()))",
        middle.tolist(),
    )
    page.locator("#corrected svg").click(position={"x": x, "y": y})


def test_an_operator_tries_a_dwell_opens_a_cell_and_swaps_the_model(page, serve, scene, file_of):
    with serve(api_key="key", admin_key="admin") as server:
        page.goto(server.url)
        page.get_by_label("API key").fill("key")
        page.keyboard.press("Enter")
        expect(page.get_by_text("No dwell yet")).to_be_visible()

        with page.expect_response("**/trials") as trial:
            upload(page, file_of(scene), name=MARKUP)
        expect(page.locator("#mode")).to_have_text("Trial · not live")
        expect(page.locator("#dwell-title")).to_have_text(MARKUP)
        for panel in ("#nominal", "#corrected"):
            expect(page.locator(f"{panel} .cells[fill='#56b4e9']")).to_be_visible()
            expect(page.locator(f"{panel} .cells[fill='#e69f00']")).to_be_visible()
            expect(page.locator(f"{panel} .coast")).to_be_visible()
        expect(page.locator("#fix .verdict")).to_have_text("Fix ok")
        expect(page.locator("#fix .ellipse")).to_be_visible()
        assert figure(page, "Virtual height") == pytest.approx(280 + 30, abs=5)
        assert figure(page, "Cross-range") == pytest.approx(12, abs=4)

        dwell = trial.value.json()
        for label, name in ((LAND, "land"), (SEA, "sea")):
            agreed = (np.array(dwell["labels"]) == label) & (scene.dwell.labels == label)
            row, beam = np.argwhere(agreed)[agreed.sum() // 2]
            click_cell(page, dwell, row, beam)
            facts = page.locator("#cell-facts")
            expect(facts).to_contain_text(f"range cell {row}, beam {beam} · {name} ·")
        lat, lon = map(float, re.findall(r"([\d.]+)°", facts.inner_text()))
        truth = scene.truth.lat[row, beam], scene.truth.lon[row, beam]
        assert abs(displacement_km(lat, lon, *truth)) < 6
        expect(page.locator("#shares h3")).to_have_text(["Probabilities", "Domain weights"])
        lines = [line.bounding_box()["x"] for line in page.locator("#spectrum .bragg").all()]
        path = f"/v1/console/dwells/{dwell['note']['id']}/cells/{row}/{beam}"
        span_hz = np.ptp(server.http.get(path).json()["bins"])
        width = page.locator("#spectrum .area").bounding_box()["width"]
        assert np.ptp(lines) / width * span_hz == pytest.approx(2 * bragg_hz(15e6), rel=0.02)

        page.get_by_role("button", name="Activate version 1").click()
        confirm(page, "admin")
        expect(page.locator("#serving")).to_have_text("model 1 on CPU")
        assert server.http.get("/v1/models").json()["active"] == "1"

        files = {"file": (MARKUP, file_of(scene, dwell_id=f"{MARKUP}!"))}
        server.http.post("/v1/scans", files=files).raise_for_status()
        expect(page.locator("#load .name")).to_have_text(f"{MARKUP}! · {MARKUP}")
        expect(page.locator("#recent .name")).to_have_text(f"{MARKUP}!")
        expect(page.locator("#sites .verdict")).to_have_text("Locked")
        expect(page.locator("#mode")).to_have_text("Trial · not live")  # until the operator leaves
        page.get_by_role("button", name="Back to live").click()
        expect(page.locator("#dwell-facts")).to_contain_text("model 1")
        expect(page.locator("#trend .chart")).to_have_count(3)
        assert page.locator("main img, .name b").count() == 0

        page.get_by_role("button", name="Roll back").click()
        expect(page.get_by_role("dialog")).to_contain_text("version 2 takes over")
        confirm(page, "admin")
        expect(page.locator("#serving")).to_have_text("model 2 on CPU")

        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.get_by_role("link", name="API").click()
        expect(page.get_by_text("/v1/register").first).to_be_visible()
        assert page.errors == []
        assert [url for url in page.requests if not url.startswith((server.url, "data:"))] == []


def test_trouble_is_named_and_never_shown_as_a_lock(page, serve, scene, open_sea, file_of):
    with serve(api_key="key", admin_key="admin", stale_fix_s=1) as server:
        page.goto(server.url)
        for key in ("wrong", "key"):
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_text("did not accept that key")).to_be_visible(visible=key != "key")

        server.http.post("/v1/register", content=file_of(scene))
        server.http.post("/v1/register", content=file_of(open_sea))
        expect(page.locator("#sites .verdict")).to_have_text(["Stale", "No lock"])
        expect(page).to_have_title("Stale · Coastlock")
        expect(page.locator("#fix .reason")).to_contain_text("Open sea")
        expect(page.locator("#corrected")).to_be_hidden()
        page.locator(".site", has_text="Stale").click()
        expect(page.locator("#fix .verdict")).to_have_text("Fix ok")

        upload(page, b"not a dwell", name="notes.txt")
        expect(page.locator("#trial-error")).to_contain_text("notes.txt could not be used")

        page.get_by_role("button", name="Activate version 1").click()
        confirm(page, "key")
        expect(page.get_by_role("dialog")).to_contain_text("not the admin key")
        page.keyboard.press("Escape")
        assert server.http.get("/v1/models").json()["active"] == "2"

        server.kill()
        expect(page.locator("#outage")).to_be_visible()
        expect(page.locator("#sites .verdict")).to_have_text(["Unknown", "Unknown"])
        server.start()
        expect(page.get_by_text("No dwell yet")).to_be_visible()
        expect(page.locator("#outage")).to_be_hidden()


def test_a_dwell_is_dropped_or_simulated_and_studied_by_keyboard(page, serve, scene, file_of):
    with serve() as server:
        page.goto(server.url)
        expect(page.get_by_text("No dwell yet")).to_be_visible()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#dwell-title")).to_have_text("simulated")
        expect(page.locator("#corrected .coast")).to_be_visible()

        bare = file_of(scene, geometry=None, labels=None, values=scene.dwell.values[:5, :3])
        page.evaluate(
            """(bytes) => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([new Uint8Array(bytes)], "bare.npz"));
                document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
            }""",
            list(bare),
        )
        expect(page.locator("#fix")).to_contain_text("no geometry")
        page.locator("#nominal svg").focus()
        for key in ("ArrowUp", "ArrowRight", "ArrowRight", "+"):
            page.keyboard.press(key)
        expect(page.locator("#cell-facts")).to_contain_text("range cell 3, beam 2")
        assert page.errors == []

        # Range points east here, so an error along range must be drawn east and west.
        fix = {"range_offset_km": 3, "cross_range_offset_km": 4, "east_offset_km": 3}
        fix |= {"north_offset_km": -4, "covariance_km2": [[9, 0], [0, 1]]}
        on_map = {"covariance_km2": [[5, -4], [-4, 5]]}  # east and north: long towards north-west
        for given, bearing_deg in ((fix, 90), (on_map, 135)):
            drawn = page.evaluate(
                "async (fix) => (await import('./static/ellipse.js')).errorEllipse(fix)", given
            )
            assert drawn["bearingDeg"] % 180 == pytest.approx(bearing_deg)
            assert (drawn["majorKm"], drawn["minorKm"]) == pytest.approx((7.343, 2.448), abs=2e-3)
