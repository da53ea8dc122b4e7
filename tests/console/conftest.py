import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.models.model import shipped_store
from coastlock.simulation.conditions import Conditions
from coastlock.simulation.layer import Layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import simulate_scene
from tests import forms
from tests.console.actions import enter
from tests.painted import AEGEAN, looking_at
from tests.scans.rig import tool
from tests.servers import Server

expect.set_options(timeout=30_000)


def scene_at(*place, **layout):
    return simulate_scene(
        np.random.default_rng(0),
        looking_at(*place, **{"grid": (48, 24)} | layout),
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
def sea_sector():
    """Of the same radar as `scene`, in the Ionian Sea."""
    return scene_at(*AEGEAN, grid=(12, 12), first_range_km=1300, mid_steer_deg=-16)


@pytest.fixture(scope="session")
def file_of():
    return lambda scene, **changes: npz_bytes(dwell_variables(replace(scene.dwell, **changes)))


def service_in(folder, **settings):
    """Its versions 1 to 3 are the shipped model, and 3 serves."""
    for version in "123":
        shutil.copytree(shipped_store() / "1", folder / "store" / version)
    return Server(folder, model_store=folder / "store", **settings)


@pytest.fixture
def serve(tmp_path):
    return partial(service_in, tmp_path)


@pytest.fixture(scope="session")
def quiet_server(tmp_path_factory, scene):
    """No radar sends it dwells. It has one radar profile, and its keys are `key` and `admin`."""
    folder = tmp_path_factory.mktemp("console")
    profile = forms.as_theirs(scene.dwell)[1].replace('"north"', '"N & <b>"')
    (folder / "north.toml").write_text(profile)
    settings = {"api_key": "key", "admin_key": "admin", "radar": folder / "north.toml"}
    with service_in(folder, **settings) as server:
        yield server


@pytest.fixture
def console(page, quiet_server):
    """The page of `quiet_server`, past its gate."""
    page.goto(quiet_server.url)
    enter(page, "API key", "key")
    expect(page.get_by_role("main")).to_be_visible()
    return page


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
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page, crashes = context.new_page(), []
        page.errors, page.requests = [], []
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        page.on("pageerror", lambda error: crashes.append(error.stack))
        context.on("request", lambda request: page.requests.append(request.url))
        yield page
        assert not crashes
