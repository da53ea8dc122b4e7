"""Whether small concurrent requests would gain by sharing one run of the network.

python -m benchmarks.batching
"""

import os
import sys
import time
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread

import numpy as np

from benchmarks import calls
from benchmarks.reference import scene_dwell
from benchmarks.speed import peak_rate, spread
from coastlock.cli.main import main as command_line
from coastlock.inference.network import Network
from coastlock.runtime import engine
from tests.servers import Server

SIZES = [(1, 1, 512), (8, 8, 512), (25, 20, 128)]
WAITS_MS = (0, 2)  # for more requests to join the first
CLIENTS, ROUNDS, TURN_S = 8, 5, 1.5


class BatchingServer(Server):
    module = "benchmarks.batching"


def serve_in_batches(wait_s):
    """The real service, with one thread that runs the network on all the inputs that wait."""
    run, waiting = Network.run, SimpleQueue()

    def submit(network, inputs):
        waiting.put((network, inputs, answer := Future()))
        return answer.result()

    def work():
        while True:
            batch = [waiting.get()]
            time.sleep(wait_s)
            batch += [waiting.get() for _ in range(waiting.qsize())]
            networks, inputs, answers = zip(*batch, strict=True)
            ends = np.cumsum([len(each) for each in inputs])[:-1]
            outputs = (np.split(each, ends) for each in run(networks[0], np.concatenate(inputs)))
            for answer, *own in zip(answers, *outputs, strict=True):
                answer.set_result(own)

    Network.run = submit
    engine.cpu_quota = lambda: CLIENTS  # a thread for each request, so that all can wait together
    Thread(target=work, daemon=True).start()
    command_line()


def main(folder):
    with ExitStack() as stack:
        plain = stack.enter_context(Server(folder / "plain"))
        batching = [
            stack.enter_context(BatchingServer(folder / str(ms), env={"WAIT_MS": str(ms)}))
            for ms in WAITS_MS
        ]
        columns = " | ".join(f"Batched, waiting {ms} ms" for ms in WAITS_MS)
        print(f"| Cells × bins | Dwells/s, {CLIENTS} clients | Network's share | {columns} |")
        print("|---|" + "---:|" * (2 + len(WAITS_MS)))
        for size in SIZES:
            dwell = scene_dwell(*size)
            ways = [calls.framed(each.port, "coastlock", dwell) for each in (plain, *batching)]
            rates = np.array(
                [[peak_rate(way, CLIENTS, TURN_S) for way in ways] for _ in range(ROUNDS)]
            ).T
            alone = ways[0]()
            stages = [alone() for _ in range(100)]
            share = np.median([each["network"] / each["total"] for each in stages])
            ratios = " | ".join(spread(rate / rates[0], 2) for rate in rates[1:])
            name = f"{size[0] * size[1]} × {size[2]}"
            print(f"| {name} | {np.median(rates[0]):.0f} | {share:.0%} | {ratios} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        serve_in_batches(float(os.environ["WAIT_MS"]) / 1e3)
    else:
        with TemporaryDirectory() as scratch:
            main(Path(scratch))
