"""Every way in, and PyTriton, in turns, against bare inference of the reference network.

python -m benchmarks.speed [--peers PyTriton]      # which is installed into .tools/
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import count, cycle, islice
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

import numpy as np
import orjson
import psutil

from benchmarks import calls
from benchmarks.memory import MB_PER_MIB, memory_mib
from benchmarks.peers.launch import PEERS, peer
from benchmarks.reference import reference_graph, scene_dwell
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.inference.devices import ort
from coastlock.simulation.traced.kinds import draw_watch
from tests.servers import Server

BARE, TRITON, PEER = "Bare inference", "Triton client", "PyTriton, our pipeline"
REGISTER, MODES, SCAN = "`/v1/register`", "`/v1/register`, several modes", "Scan"
LARGE_REGISTER, LARGE_SCAN = "`/v1/register`, ten times the cells", "Scan, ten times the cells"
ONE_POINT, MANY_POINTS = "`/v1/locate`, 1 point", "`/v1/locate`, 10,000 points"
ROUNDS, TURN_S, CLIENTS, LOAD_S = 5, 1.0, 4, 8
OWN_STAGES = ("front_end", "network", "registration", "job")


def turn(call):
    """Round trips, and the server's stages in each, for a second or so."""
    call()  # the other contenders have had the caches
    samples, end = [], time.perf_counter() + TURN_S
    while len(samples) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        stages = call()
        trip = time.perf_counter() - start
        own = sum(stages.get(stage, 0) for stage in OWN_STAGES)
        samples.append({**stages, "round trip": trip, "overhead": trip - own})
    time.sleep(0.1)  # lets spinning threads settle
    return samples


def in_turns(contenders):
    """The samples of each contender in each round."""
    rounds = defaultdict(list)
    for _ in range(ROUNDS):
        for name, call in contenders.items():
            rounds[name].append(turn(call))
    return rounds


def report(rounds):
    def medians(name, key="round trip"):
        return np.array([np.median([s[key] for s in samples]) for samples in rounds[name]])

    def pooled_ms(name, key="round trip"):
        return [1e3 * sample[key] for samples in rounds[name] for sample in samples]

    staged = [name for name in rounds if set(rounds[name][0][0]) & set(OWN_STAGES)]
    print("| | Calls | p50 ms | p99 ms | Times faster than bare | Overhead ms |")
    print("|---|" + "---:|" * 5)
    for name in rounds:
        p50, p99 = np.percentile(pooled_ms(name), [50, 99])
        speed = spread(medians(BARE) / medians(name), 1)
        overhead = spread(1e3 * medians(name, "overhead"), 1) if name in staged else ""
        print(f"| {name} | {len(pooled_ms(name))} | {p50:.1f} | {p99:.1f} | {speed} | {overhead} |")

    print("\nMedian ms in each stage:\n")
    for name in staged:
        parts = (f"{key} {np.median(pooled_ms(name, key)):.1f}" for key in rounds[name][0][0])
        print(f"- {name}: {', '.join(parts)}")

    ratios = [
        ("Bare inference", BARE, TRITON, "round trip", "at least 25, in every round"),
        ("Bare inference", BARE, REGISTER, "round trip", "at least 12"),
        ("Bare inference", BARE, MANY_POINTS, "round trip", "at least 20"),
        ("Bare inference", BARE, ONE_POINT, "round trip", "over 100"),
        ("Our overhead", TRITON, PEER, "overhead", "at most 0.5"),
        (MODES, MODES, REGISTER, "round trip", "at most 2"),
        (SCAN, SCAN, REGISTER, "round trip", "at most 1.6"),
        (LARGE_SCAN, LARGE_SCAN, LARGE_REGISTER, "round trip", "at most 2"),
    ]
    print("\n| Time of | Divided by that of | Median (range) | Each round | Goal |")
    print("|---|---|---:|---:|---|")
    for title, over, under, key, goal in ratios:
        if under in rounds:
            each = medians(over, key) / medians(under, key)
            listed = ", ".join(f"{ratio:.3g}" for ratio in each)
            print(f"| {title} | {under} | {spread(each, 2)} | {listed} | {goal} |")


def spread(values, digits):
    low, middle, high = (f"{value:.{digits}f}" for value in np.percentile(values, [0, 50, 100]))
    return f"{middle} ({low}-{high})"


def peak_rate(connect, clients=CLIENTS, duration_s=LOAD_S / 2):
    """Dwells a second, from clients that each post again as soon as they are answered."""

    def insist(_):
        call, count = connect(), 0
        while time.perf_counter() < start + duration_s:
            call()
            count += 1
        return count

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(insist, range(clients))) / (time.perf_counter() - start)


def paced(connect, gaps_s):
    """p50 and p99 in ms, counted from when each request was due, so that no wait is hidden."""
    idle = SimpleQueue()
    for call in (connect() for _ in range(2 * CLIENTS)):
        call()
        idle.put(call)

    def send(due):
        (call := idle.get())()
        idle.put(call)
        return 1e3 * (time.perf_counter() - due)

    with ThreadPoolExecutor(2 * CLIENTS) as pool:
        sent = []
        for due in time.perf_counter() + np.cumsum(gaps_s):
            time.sleep(max(0, due - time.perf_counter()))
            sent.append(pool.submit(send, due))
    return np.percentile([request.result() for request in sent], [50, 99])


def peak_mb(process):
    family = [process, *process.children(recursive=True)]
    return sum(memory_mib("VmHWM", member.pid) for member in family) * MB_PER_MIB


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def several_modes(server, dwells=3):
    """A call that posts, in turn, the first few dwells under sporadic E that get several modes.

    They have the reference dwell's size, but each has a coast of its own.
    """

    def drawn(seed):
        rng = np.random.default_rng(seed)
        watch = draw_watch(
            rng, "sporadic", grid=(128, 32), radar=lambda r: replace(r, prf_hz=10.0, pulses=512)
        )
        return npz_bytes(dwell_variables(replace(watch.scene(rng).dwell, labels=None)))

    def has_several(file):
        fix = server.http.post("/v1/register", content=file).json()["registration"]
        return len(fix.get("modes", ())) > 1

    files = islice(filter(has_several, map(drawn, count())), dwells)
    turns = cycle([calls.posting(server.port, "/v1/register", file) for file in files])
    return lambda: next(turns)()


def locating(server, dwell, points):
    rng = np.random.default_rng(0)
    question = {
        **{key: getattr(dwell.geometry, key) for key in ("site_lat", "site_lon", "boresight_deg")},
        "carrier_hz": dwell.axis.carrier_hz,
        "range_km": rng.uniform(1200, 2100, points).tolist(),
        "azimuth_deg": rng.uniform(-9, 9, points).tolist(),
    }
    return calls.posting(server.port, "/v1/locate", orjson.dumps(question))


def under_load(servers, dwell):
    print(f"\n| Our pipeline, {CLIENTS} clients | Cells/s | Peak MB |\n|---|---:|---:|")
    rates = {}
    for name, (port, process) in servers.items():
        rates[name] = peak_rate(calls.framed(port, "coastlock", dwell))
        print(f"| {name} | {rates[name] * np.prod(dwell.grid):,.0f} | {peak_mb(process):.0f} |")
    rate = rates["Coastlock"] / 2
    connect, dwells = calls.framed(servers["Coastlock"][0], "coastlock", dwell), int(rate * LOAD_S)
    print(f"\nAt half of peak load, {rate:.0f} dwells a second:\n")
    for arrivals, gaps_s in (
        ("Evenly spaced", np.full(dwells, 1 / rate)),
        ("At random (Poisson)", np.random.default_rng(0).exponential(1 / rate, dwells)),
    ):
        p50, p99 = paced(connect, gaps_s)
        print(f"- {arrivals}: p50 {p50:.1f} ms, p99 {p99:.1f} ms, ratio {p99 / p50:.1f}")


def main(folder, peers):
    dwell, graph = scene_dwell(), folder / "reference.onnx"
    graph.write_bytes(reference_graph())
    session = ort.InferenceSession(graph, providers=["CPUExecutionProvider"])
    file = npz_bytes(dwell_variables(dwell))

    def bare():
        session.run(None, {"spectra": dwell.values.reshape(-1, 1, 512)})
        return {}

    with Server(folder) as server, ExitStack() as stack:  # this first start may compile
        ready_s = []
        for _ in range(3):
            server.stop()
            ready_s.append(seconds(server.start))
        port, service = server.port, psutil.Process(server.process.pid)
        contenders = {
            BARE: bare,
            TRITON: calls.inferring(port, "coastlock", dwell),
            "`/v1/classify`": calls.posting(port, "/v1/classify", file),
            REGISTER: calls.posting(port, "/v1/register", file),
            SCAN: calls.scanning(port, file),
            MODES: several_modes(server),
            ONE_POINT: locating(server, dwell, 1),
            MANY_POINTS: locating(server, dwell, 10_000),
        }
        servers = {"Coastlock": (port, service)}
        for name in peers:
            servers[name] = stack.enter_context(peer(name, graph))
            for model, job in (("coastlock", "our pipeline"), ("reference", "reference network")):
                contenders[f"{name}, {job}"] = calls.inferring(servers[name][0], model, dwell)
        rounds = in_turns(contenders)
        under_load(servers, dwell)
        stack.close()
        memory_mb, own_mb = peak_mb(service), memory_mib("VmHWM", service.pid) * MB_PER_MIB

        large = npz_bytes(dwell_variables(scene_dwell(320, 128)))
        direct, queued = calls.posting(port, "/v1/register", large), calls.scanning(port, large)
        rounds |= in_turns({LARGE_REGISTER: direct, LARGE_SCAN: queued})
        large_memory_mb = peak_mb(service)

    print()
    report(rounds)
    command = [Path(sys.executable).with_name("coastlock"), "--help"]
    help_s = np.median([seconds(lambda: subprocess.check_output(command)) for _ in range(7)])
    print(
        f"\nReady, from the second start, in {spread(ready_s, 2)} s (goal: 2). Peak memory of the "
        f"service and its Redis: {memory_mb:.0f} MB (goal: 500), of which the service has "
        f"{own_mb:.0f}; {large_memory_mb:.0f} MB once it has had the large dwell. "
        f"`coastlock --help` takes {help_s:.2f} s."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS)
    peers = parser.parse_args().peers
    with TemporaryDirectory() as scratch:
        main(Path(scratch), PEERS if peers == [] else peers or ())
