import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.models.model import shipped_store
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.layer import Layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import simulate_scene
from tests.painted import AEGEAN, looking_at
from tests.scans.rig import tool
from tests.servers import Server

expect.set_options(timeout=30_000)


def scene_at(*place):
    return simulate_scene(
        np.random.default_rng(0),
        looking_at(*place, grid=(48, 24)),
        radar=Radar(carrier_hz=15e6, prf_hz=4.0, pulses=128),
        conditions=Conditions(55.0),
        layer=Layer(extra_height_km=30, sideways_km=12),
    )


@pytest.fixture(scope="session")
def scene():
    return scene_at(*AEGEAN)


@pytest.fixture(scope="session")
def open_sea():
    return scene_at(-40, -130)


@pytest.fixture(scope="session")
def file_of():
    return lambda scene, **changes: npz_bytes(dwell_variables(replace(scene.dwell, **changes)))


@pytest.fixture
def serve(tmp_path):
    """A service whose versions 1 and 2 are the shipped model, and 2 serves."""
    for version in "12":
        shutil.copytree(shipped_store() / "1", tmp_path / "store" / version)
    return lambda **settings: Server(tmp_path, model_store=tmp_path / "store", **settings)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(shutil.which, ("chromium-browser", "google-chrome")), "chromium")
    with sync_playwright() as playwright:
        # Chromium's own services are given nowhere to go, so that the tests stay on this machine.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=tool(program), args=[rules])


@pytest.fixture
def page(browser):
    """It lists its console's `errors` and its `requests`. An uncaught exception fails the test."""
    with browser.new_context(viewport={"width": 1366, "height": 1000}) as context:
        page, crashes = context.new_page(), []
        page.errors, page.requests = [], []
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        page.on("pageerror", lambda error: crashes.append(error.stack))
        context.on("request", lambda request: page.requests.append(request.url))
        yield page
        assert not crashes
