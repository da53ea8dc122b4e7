"""A real service on a full fix log: its start, its queries, `locate`, and a kill.

python -m benchmarks.fix_log [--fixes 1000000]      # writes about 4 kB a fix, in a temporary folder
"""

import argparse
import sqlite3
import time
import timeit
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import orjson
import psutil

from benchmarks.memory import MB_PER_MIB, memory_mib
from benchmarks.reference import reference_graph, scene_dwell
from coastlock.atlas.database import Database
from coastlock.atlas.entry import LogEntry, iso_time
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.earth.land_mask import LandMask
from coastlock.inference.devices import ort
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from tests.servers import Server

APART_S = 7.0  # a million fixes span 81 days


def fill(path, entry, count, end_s):
    """Copies of one real fix, each with its own id, time and digest, in three sectors."""
    (database := Database(path)).insert([], {})
    database.close()
    copies = """
        WITH RECURSIVE numbers(n) AS (SELECT ? UNION ALL SELECT n - 1 FROM numbers WHERE n > 1),
        times(n, s) AS (SELECT n, ? - ? * n FROM numbers)
        INSERT INTO entries SELECT printf('%014x%010x', s * 1e6, n), s, ?, '', ? || (n % 3), 'ok',
        printf('%016x', n), ?, ? FROM times
    """
    with closing(sqlite3.connect(path)) as file, file:
        file.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        file.execute(copies, (count, end_s, APART_S, entry.site, entry.sector, *entry[-2:]))


def timed(title, call, process, repeats=20, yardstick_ms=None):
    """The median round trip, and the processor time that the service spent on each."""
    seconds, before = [], sum(process.cpu_times()[:2])
    for number in range(repeats):
        start = time.perf_counter()
        call(number).raise_for_status()
        seconds.append(time.perf_counter() - start)
    ms, cpu_ms = 1e3 * np.median(seconds), 1e3 * (sum(process.cpu_times()[:2]) - before) / repeats
    ratio = f"; bare inference takes {yardstick_ms / cpu_ms:.0f} times that" if yardstick_ms else ""
    print(f"{title:<46}{ms:7.1f} ms, with {cpu_ms:6.1f} ms of processor time{ratio}", flush=True)


def bare_inference_ms():
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = ort.InferenceSession(reference_graph(), options, providers=["CPUExecutionProvider"])
    run = partial(session.run, None, {"spectra": np.zeros((4096, 1, 512), np.float32)})
    return 1e3 * min(timeit.repeat(run, timer=time.process_time, repeat=3, number=1))


def main(folder, count):
    dwell, end_s = scene_dwell(bins=256), time.time() // 1
    result = process(dwell, Model.load(latest_shipped(), "cpu"), LandMask.world())
    server, entry = Server(folder, fix_log_mib=16384), LogEntry.of(result, end_s)
    server.data_dir.mkdir()
    fill(server.data_dir / "fixes.sqlite", entry, count, end_s)
    size = (server.data_dir / "fixes.sqlite").stat().st_size
    print(f"{count} fixes of the reference dwell's grid take {size / 1e6:.0f} MB")
    bare_ms, rng, radar = bare_inference_ms(), np.random.default_rng(0), dwell.geometry
    setting = {name: getattr(radar, name) for name in ("site_lat", "site_lon", "boresight_deg")}
    setting["carrier_hz"] = 15e6

    def locate(points, **more):
        body = orjson.dumps(setting | points | more, option=orjson.OPT_SERIALIZE_NUMPY)
        return server.http.post("/v1/locate", content=body)

    def hour(number):
        since_s = end_s - 3600 - number / 20 * APART_S * count
        filters = {"since": iso_time(since_s), "until": iso_time(since_s + 3600), "limit": 1000}
        return server.http.get("/v1/fixes", params=filters)

    def answers():
        return locate(many, time=iso_time(end_s + 60)).json(), server.http.get(
            "/v1/fixes", params={"order": "newest"}
        ).json()

    many = {"range_km": rng.uniform(1200, 2100, 10_000), "azimuth_deg": rng.uniform(-9, 9, 10_000)}
    one, start = {"range_km": [1600], "azimuth_deg": [0]}, time.perf_counter()
    with server:
        service = psutil.Process(server.process.pid)
        cpu_s = sum(service.cpu_times()[:2])
        print(f"Ready in {time.perf_counter() - start:.1f} s, with {cpu_s:.1f} s of processor time")
        time.sleep(3)
        timed(f"One hour of fixes ({len(hour(0).json()['fixes'])} rows)", hour, service)
        ground = {name: locate(many).json()[name] for name in ("lat", "lon")}
        timed("locate, one point", lambda _: locate(one), service, 500, bare_ms)
        timed("locate, 10,000 points", lambda _: locate(many), service, 50, bare_ms)
        timed(
            "locate, 10,000 places back to the radar",
            lambda _: locate(ground),
            service,
            20,
            bare_ms,
        )
        timed(
            "locate, one point at a new time",
            lambda n: locate(one, time=iso_time(end_s - 9000 * n - 900)),
            service,
            5,
        )
        timed("table, as NetCDF", lambda _: server.http.get("/v1/table", params=setting), service)
        timed("radars, the first time", lambda _: server.http.get("/v1/radars"), service, 1)
        timed("radars", lambda _: server.http.get("/v1/radars"), service)
        print(f"Peak memory: {memory_mib('VmHWM', service.pid) * MB_PER_MIB:.0f} MB")

        last = npz_bytes(dwell_variables(replace(dwell, time=iso_time(end_s))))
        server.http.post("/v1/register", content=last).raise_for_status()
        before = answers()
        time.sleep(1)
        server.kill()
        server.start()
        print("After kill -9, the answers are", "the same" if answers() == before else "DIFFERENT")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fixes", type=int, default=1_000_000)
    with TemporaryDirectory() as temporary:
        main(Path(temporary), parser.parse_args().fixes)
