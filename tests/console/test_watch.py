"""A watch over two radars, whose dwells a separate worker answers."""

import csv
import io
import json
import re
import signal

import numpy as np
import pytest
from playwright.sync_api import expect

from coastlock.earth.plane import Plane
from coastlock.scans.queue import ScanQueue
from coastlock.scans.records import Terms, Upload
from coastlock.settings import Settings
from tests.console.actions import MARKUP, downloaded, enter, on_screen, open_view
from tests.scans.rig import RedisServer, WorkerProcess
from tests.servers import wait_until


@pytest.fixture
def redis():
    with RedisServer() as redis:
        yield redis


@pytest.fixture
def server(serve, redis, tmp_path):
    # No radar falls silent, however slowly the test runs.
    service = serve(redis_url=redis.url, workers=0, redis_timeout_s=2, stale_fix_s=86400)
    with WorkerProcess(tmp_path / "worker.log", redis.url, tmp_path / "store"), service:
        wait_until(lambda: redis.client.pubsub_channels("coastlock:*console*"))
        yield service


def test_a_watch(page, server, redis, scene, sea_sector, open_sea, file_of):
    def send(**files):
        parts = [("file", (name, content)) for name, content in files.items()]
        scan_id = server.http.post("/v1/scans", files=parts).json()["id"]
        server.http.get(f"/v1/scans/{scan_id}?wait=60")
        return scan_id

    def look(each, name):
        send(dwell=file_of(each, dwell_id=name))

    cards, title = page.locator("#sites .verdict"), page.locator("#dwell-title")
    recent, logged = (page.locator(f"{panel} .row") for panel in ("#recent", "#fixes"))
    page.goto(server.url)
    expect(page.get_by_text("No dwell yet")).to_be_visible()
    look(scene, "coast 1")
    look(sea_sector, MARKUP)

    # The sector without a fix is neither hidden nor unplaced, and a new radar takes nothing over.
    expect(cards).to_have_text(["Coast lock"])
    look(open_sea, "other radar")
    expect(cards).to_have_text(["Coast lock", "No lock"])
    expect(page).to_have_title("No lock · Coastlock")
    sea, coast = page.locator(".sector-row").all()
    expect(sea).to_contain_text("placed from neighbours")
    expect(sea).to_contain_text("No coast")
    expect(coast).to_contain_text("Locked")
    expect(page.locator("#coverage .sector")).to_have_count(2)
    radii_km = [float(row.locator("b").inner_text()[1:-3]) for row in (coast, sea)]
    assert radii_km[0] < 6 < radii_km[1] < 50

    site = server.http.get("/v1/console").json()["sites"][0]["name"]
    (radar,) = server.http.get("/v1/radars", params={"radar": site}).json()["radars"]
    expect(page.locator("#calibration")).to_contain_text("from 1 of the week's fixes")
    errors = re.findall(r"error (\S+)", page.locator("#calibration").inner_text().replace("−", "-"))
    assert float(errors[0]) == pytest.approx(radar["boresight_error_deg"], abs=0.01)
    assert float(errors[1]) == pytest.approx(radar["delay_error_km"], abs=0.51)
    centre = server.http.get("/v1/console/coverage", params={"site": site}).json()["backdrop"]
    km = Plane(*centre["centre"]).from_lat_lon(scene.truth.lat[24, 12], scene.truth.lon[24, 12])
    page.mouse.click(*on_screen(page, "#coverage", [float(km.imag), float(km.real)]))
    by_f = page.locator("#point tbody tr").first.inner_text().replace("−", "-")
    range_km, steer_deg, _ = map(float, re.findall(r"-?[\d.]+", by_f))
    assert range_km == pytest.approx(scene.dwell.geometry.range_km[24], abs=8)
    assert steer_deg == pytest.approx(scene.dwell.geometry.azimuth_deg[12], abs=0.3)

    # The view stays with one sector, and the list stays under the pointer.
    open_view(page, "Dwell")
    expect(recent).to_contain_text([MARKUP, "coast 1"])
    expect(title).to_have_text("coast 1")
    recent.last.hover()
    look(scene, "coast 2")
    look(sea_sector, "sea 2")
    expect(page.locator("#recent .newer")).to_have_text("Show 2 newer")
    expect(title).to_have_text("coast 2")
    page.mouse.down()
    with page.expect_response("**/cells") as copy:
        page.mouse.up()
    copy.value.finished()
    expect(title).to_have_text("coast 1")
    link = page.url

    # Nothing takes a held dwell away, and in an outage no other is claimed to be held.
    server.kill()
    expect(cards).to_have_text(["Unknown", "Unknown"])
    expect(page.locator("#outage")).to_be_visible()
    page.locator("#corrected svg").press("ArrowUp")
    expect(page.locator("#cell-facts")).to_contain_text("range cell 25, beam 12")
    page.locator("#recent .newer").click()
    recent.filter(has_text="coast 2").click()
    expect(page.locator("#dwell")).to_contain_text("cannot be shown")
    expect(page.locator("#recent [aria-current=true]")).to_have_count(0)

    # After the restart both radars are still there, and so is each fix.
    server.settings["stale_fix_s"] = 1
    server.start()
    expect(cards).to_have_text(["Silent", "Silent"])
    page.goto(link)
    page.reload()
    expect(title).to_have_text("coast 1")
    expect(page.locator("#cell")).to_contain_text("not kept")
    expect(page.locator("#corrected .footprint")).to_be_visible()
    saved = json.loads(downloaded(page, page.locator("#save-fix")))
    row = server.http.get(f"/v1/fixes/{saved['id']}").json()
    assert (row["dwell_id"], row["range_offset_km"]) == ("coast 1", saved["fix"]["range_offset_km"])

    open_view(page, "History")
    expect(logged).to_contain_text(["sea 2", "coast 2", MARKUP, "coast 1"])
    page.get_by_label("Status").select_option("refused")
    expect(logged).to_have_count(2)
    table = downloaded(page, page.locator("#save-fixes")).decode("utf-8-sig")
    assert [row["dwell_id"] for row in csv.DictReader(io.StringIO(table))] == [MARKUP, "sea 2"]
    page.get_by_label("Status").select_option("")
    second = server.http.get("/v1/fixes", params={"radar": site}).json()["fixes"][1]
    enter(page, "Before, UTC", second["time"])
    expect(logged).to_have_text([re.compile("coast 1")])
    dot = page.locator("#trend .dots[d^=M]").first.bounding_box()
    page.mouse.click(*np.add([dot["x"], dot["y"]], 3))
    expect(title).to_have_text("coast 1")
    page.locator(".site").last.click()
    expect(title).to_have_text("other radar")

    # A failed dwell is listed under its own file, however many scans follow.
    scan_id = send(first=file_of(sea_sector), **{MARKUP: b"broken"}, last=file_of(sea_sector))
    expect(page.locator("#views .badge")).to_have_text("1")
    open_view(page, "Queue")
    expect(page.locator(".trouble strong")).to_have_text([MARKUP])
    expect(page.locator(".trouble")).to_contain_text(f"Dwell 2 of 3 in scan {scan_id}")
    assert page.locator("main img, main .name b, main strong b").count() == 0

    # One that must wait says why, and can be cancelled.
    queue = ScanQueue(redis.url, Settings())
    queue.submit([Upload("late.npz", file_of(sea_sector), 1000)], Terms("9", "another graph"))
    queue.close()
    late = page.locator(".trouble", has_text="late.npz")
    expect(late).to_contain_text(re.compile("waiting.*model"))
    late.get_by_role("button", name="Cancel scan").click()
    page.get_by_role("button", name="Cancel the scan").click()
    expect(late).to_contain_text("The scan was cancelled")

    redis.process.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#troubles")).to_contain_text("queue is down, but the service is up")
        expect(page.locator("#outage")).to_be_hidden()
    finally:
        redis.process.send_signal(signal.SIGCONT)
