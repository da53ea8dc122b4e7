"""The reference dwell through Coastlock and its peers, in turns, against bare inference of the
reference network.

python -m benchmarks.speed [--peers [NAME...]]      # installs PyTriton and MLServer into .tools/
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks import calls
from benchmarks.memory import MB_PER_MIB, memory_mib
from benchmarks.peers.launch import PEERS, peer
from benchmarks.reference import reference_graph, scene_dwell
from coastlock.dwell.write import dwell_variables, npz_bytes
from coastlock.inference.devices import ort
from tests.servers import Server

BARE = "Bare inference of the reference network"
OURS = "Coastlock, Triton client"
ROUNDS, TURN_S, CLIENTS, LOAD_S = 5, 1.0, 4, 10
OWN_STAGES = ("front_end", "network", "registration", "job")


def turn(call):
    """Round trips, and the server's stages in each, for a second or so."""
    call()  # the other contenders have had the caches
    samples, end = [], time.perf_counter() + TURN_S
    while len(samples) < 2 or time.perf_counter() < end:
        start = time.perf_counter()
        stages = call()
        samples.append({**stages, "round trip": time.perf_counter() - start})
    time.sleep(0.1)  # lets spinning threads settle
    return samples


def latencies(contenders):
    rounds = defaultdict(list)
    for _ in range(ROUNDS):
        for name, call in contenders.items():
            rounds[name].append(turn(call))

    def medians(name, value=lambda sample: sample["round trip"]):
        return np.array([np.median([value(s) for s in samples]) for samples in rounds[name]])

    def overhead(sample):
        return sample["round trip"] - sum(sample.get(stage, 0) for stage in OWN_STAGES)

    print("| | Calls | p50 ms | p99 ms | Times faster than bare | Overhead ms | Ours over it |")
    print("|---|" + "---:|" * 6)
    for name in contenders:
        trips_ms = [1e3 * sample["round trip"] for samples in rounds[name] for sample in samples]
        p50, p99 = np.percentile(trips_ms, [50, 99])
        extra = medians(name, overhead)
        cells = [name, len(trips_ms), f"{p50:.1f}", f"{p99:.1f}"]
        cells.append(spread(medians(BARE) / medians(name), 1) if name != BARE else "1")
        cells.append(spread(1e3 * extra, 1) if name != BARE else "")
        is_peer = name.startswith(tuple(PEERS))
        cells.append(spread(medians(OURS, overhead) / extra, 2) if is_peer else "")
        print("|", " | ".join(map(str, cells)), "|")

    print("\nMedian ms in each stage of the service:\n")
    for name in (name for name in contenders if name.startswith("Coastlock")):
        samples = [sample for samples in rounds[name] for sample in samples]
        parts = (f"{key} {1e3 * np.median([s[key] for s in samples]):.1f}" for key in samples[0])
        print(f"- {name}: {', '.join(parts)}")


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


def main(folder, peers):
    dwell, graph = scene_dwell(), folder / "reference.onnx"
    graph.write_bytes(reference_graph())
    session = ort.InferenceSession(graph, providers=["CPUExecutionProvider"])
    file = npz_bytes(dwell_variables(dwell))

    def bare():
        session.run(None, {"spectra": dwell.values.reshape(-1, 1, 512)})
        return {}

    with ExitStack() as stack:
        server = Server(folder)
        ready_s = seconds(lambda: stack.enter_context(server))
        contenders = {
            BARE: bare,
            OURS: calls.inferring(server.port, "coastlock", dwell),
            "Coastlock, /v1/classify": calls.posting(server.port, "/v1/classify", file),
            "Coastlock, /v1/register": calls.posting(server.port, "/v1/register", file),
        }
        servers = {"Coastlock": (server.port, psutil.Process(server.process.pid), True)}
        for name in peers:
            port, process = stack.enter_context(peer(name, graph))
            binary = name != "MLServer"
            servers[name] = port, process, binary
            for model, job in (("coastlock", "our pipeline"), ("reference", "reference network")):
                contenders[f"{name}, {job}"] = calls.inferring(port, model, dwell, binary)

        print(f"| Our pipeline, {CLIENTS} clients | Cells/s | Peak MB |\n|---|---:|---:|")
        rates = {}
        for name, (port, process, binary) in servers.items():
            rates[name] = peak_rate(calls.framed(port, "coastlock", dwell, binary))
            cells_per_s = rates[name] * dwell.values[..., 0].size
            print(f"| {name} | {cells_per_s:,.0f} | {peak_mb(process):.0f} |")
        print()
        latencies(contenders)

        rate, connect = rates["Coastlock"] / 2, calls.framed(server.port, "coastlock", dwell)
        count = int(rate * LOAD_S)
        print(f"\nAt half of peak load, {rate:.0f} dwells a second:\n")
        for arrivals, gaps_s in (
            ("Evenly spaced", np.full(count, 1 / rate)),
            ("At random (Poisson)", np.random.default_rng(0).exponential(1 / rate, count)),
        ):
            p50, p99 = paced(connect, gaps_s)
            print(f"- {arrivals}: p50 {p50:.1f} ms, p99 {p99:.1f} ms, ratio {p99 / p50:.1f}")
        memory_mb = peak_mb(servers["Coastlock"][1])

    command = [Path(sys.executable).with_name("coastlock"), "--help"]
    help_s = np.median([seconds(lambda: subprocess.check_output(command)) for _ in range(7)])
    print(f"\nReady in {ready_s:.2f} s; {memory_mb:.0f} MB at most; --help in {help_s:.2f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS)
    peers = parser.parse_args().peers
    with TemporaryDirectory() as scratch:
        main(Path(scratch), PEERS if peers == [] else peers or ())
