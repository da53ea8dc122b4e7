"""What the console costs the radar's requests.

python -m benchmarks.console
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from time import monotonic, process_time

import numpy as np

from benchmarks.reference import scene_dwell
from coastlock.console.history import History
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model, shipped_store
from coastlock.pipeline import process
from tests.servers import Server

ROUNDS, ROUND_S = 3, 3.0


def cpu_ms(work, repeats: int) -> float:
    work()
    start = process_time()
    for _ in range(repeats):
        work()
    return 1e3 * (process_time() - start) / repeats


def refresh(http) -> None:
    """All that the page asks for in its busiest second."""
    state = http.get("/v1/console").raise_for_status().json()
    dwell = f"/v1/console/dwells/{state['kept'][-1]}"
    trend = f"/v1/console/trend?site={state['sites'][0]['name']}"
    for path in (dwell, f"{dwell}/cells/0/0", trend, "/v1/scans?limit=12", "/v1/models"):
        http.get(path).raise_for_status()


def round_trips_ms(server: Server, content: bytes, watched: bool) -> list[float]:
    stop, times_ms, end = Event(), [], monotonic() + ROUND_S

    def watch() -> None:
        while watched and not stop.wait(1):
            refresh(server.http)

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        while monotonic() < end:
            answer = server.http.post("/v1/register", content=content)
            times_ms.append(answer.elapsed.total_seconds() * 1e3)
        stop.set()
        watching.result()
    return times_ms


def main(folder: Path) -> None:
    dwell, model = scene_dwell(), Model.load(shipped_store() / "1", "cpu")
    result, history = process(dwell, model, LandMask.world()), History(600)
    dwell_ms = cpu_ms(lambda: process(dwell, model, LandMask.world()), 10)
    history_ms = cpu_ms(lambda: history(result), 200)
    print(f"history: {history_ms:.2f} ms of CPU a dwell, {history_ms / dwell_ms:.1%} of its work")

    content, times_ms = npz_bytes(dwell_variables(dwell)), {False: [], True: []}
    with Server(folder) as server:
        round_trips_ms(server, content, watched=False)
        refresh(server.http)
        for watched in (False, True) * ROUNDS:
            times_ms[watched] += round_trips_ms(server, content, watched)
    print(f"{'POST /v1/register':<20}{'dwells':>8}{'median ms':>11}{'p95 ms':>9}")
    for name, watched in (("console closed", False), ("console open", True)):
        median, p95 = np.percentile(times_ms[watched], [50, 95])
        print(f"{name:<20}{len(times_ms[watched]):>8}{median:>11.1f}{p95:>9.1f}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
