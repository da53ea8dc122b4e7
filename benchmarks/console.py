"""How fast the console opens on a day's history, and what it costs the radar's requests.

python -m benchmarks.console
"""

import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import psutil
import typer
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.reference import scene_dwell
from coastlock.atlas.database import Database
from coastlock.atlas.entry import LogEntry, first_id
from coastlock.dwell.types import Dwell
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.runtime.data_folder import DataFolder
from tests.servers import Server

DAY_S, PACE_S, OPENINGS = 86_400, 2, 5

# Each view, and what shows that it has been drawn.
VIEWS = {
    "view=coverage&point=38,23": "#coverage .sector",
    "view=dwell": "#corrected :is(.cells, .footprint)",
    "view=history&span=86400": "#history-view:has(.dots):has(.row)",
}


def write_a_day(path: Path, dwell: Dwell) -> None:
    """Two radars, each with a fix every PACE_S until now. The second is the first, renamed."""
    result = process(dwell, Model.load(latest_shipped(), "cpu"), LandMask.world())
    entry, now_s = LogEntry.of(result, 0), time.time()
    entries = [
        entry._replace(id=first_id(at_s) + token_hex(5), time_s=at_s, digest=token_hex(8), **radar)
        for at_s in np.arange(now_s - DAY_S, now_s, PACE_S).tolist()
        for radar in ({}, {"site": "60.0 0.0 0.0"})
    ]
    database = Database(path)
    database.insert(entries, {})
    database.close()


def used_s() -> float:
    """The processor time of the service and the browser."""
    total_s = 0.0
    driver = min(psutil.Process().children(), key=psutil.Process.create_time)  # Playwright's
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total_s += sum(child.cpu_times()[:2]) if child != driver else 0
    return total_s


def opened(browser: Browser, server: Server, view: str) -> tuple[Page, float, float]:
    """With an empty cache; and the seconds until the view is drawn, by clock and by processor."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"{server.url}/v2/health/live")  # as a tab that is already open
    before_s = used_s()
    page.goto(f"{server.url}/#{view}", wait_until="commit")
    script = "(mark) => document.querySelector(mark) && performance.now()"
    drawn_ms = page.wait_for_function(script, arg=VIEWS[view], polling=50).json_value()
    return page, drawn_ms / 1e3, used_s() - before_s


def play(server: Server, content: bytes, seconds: int) -> tuple[float, list[float]]:
    """A dwell each second: the service's share of a core, and each round trip in ms."""
    service, times_ms = psutil.Process(server.process.pid), []
    start_s, before_s = time.monotonic(), sum(service.cpu_times()[:2])
    for second in range(1, seconds + 1):
        answer = server.http.post("/v1/register", content=content).raise_for_status()
        times_ms.append(answer.elapsed.total_seconds() * 1e3)
        time.sleep(max(0, start_s + second - time.monotonic()))
    return (sum(service.cpu_times()[:2]) - before_s) / (time.monotonic() - start_s), times_ms


def main(seconds: Annotated[int, typer.Option(help="Of dwells, for each view.")] = 30) -> None:
    """The console's cost is the processor time that it takes from a core full of dwells."""
    dwell = replace(scene_dwell(), time=None)
    content = npz_bytes(dwell_variables(dwell))
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        server = Server(scratch)
        server.data_dir.mkdir(0o700)
        write_a_day(DataFolder(server.data_dir).fix_log, dwell)
        program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))))
        browser = playwright.chromium.launch(executable_path=program)
        with server:
            play(server, content, 3)
            idle, times_ms = play(server, content, seconds)
            print("view        first open    then  processor    cost  median dwell")
            print(f"{'closed':<49}{np.median(times_ms):>11.1f} ms")
            for view in VIEWS:
                openings_s = []
                for _ in range(OPENINGS):
                    page, *opening_s = opened(browser, server, view)
                    openings_s.append(opening_s)
                    page.close()
                clock_s, processor_s = np.median(openings_s[1:], axis=0)
                page, *_ = opened(browser, server, view)
                used, times_ms = play(server, content, seconds)
                page.close()
                print(
                    f"{view.split('&')[0][5:]:<10}{openings_s[0][0]:>10.2f} s"
                    f"{clock_s:>6.2f} s{processor_s:>9.2f} s{used - idle:>8.1%}"
                    f"{np.median(times_ms):>11.1f} ms"
                )


if __name__ == "__main__":
    typer.run(main)
