"""CUDA against the CPU: the same answers, and how much faster, for inference and for training.

python -m benchmarks.gpu      # exits 1 if the answers differ, or if there is no GPU
"""

import copy
import sys
import time
from dataclasses import replace

import numpy as np
import torch

from benchmarks.reference import scene_dwell
from coastlock.errors import DeviceError
from coastlock.inference.devices import Processor
from coastlock.inference.network import Network
from coastlock.models.manifest import GRAPH_FILE
from coastlock.models.model import Model, latest_shipped
from coastlock.models.probes import TOLERANCE, gap
from coastlock.pipeline import process
from coastlock.system.process import tune_process
from coastlock_training.config import configure
from coastlock_training.shipped import DWELLS, simulated_domain
from coastlock_training.train import train
from coastlock_training.versions import read_version

SHIPPED, STEPS, CALLS = latest_shipped(), 500, 20
SIZES = [(25, 20, 128), (128, 32, 512), (400, 100, 512)]
TORCH_DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def loadings(on_cpu):
    """The shipped model on each processor. Loading on CUDA would refuse one that disagrees."""
    graph = (SHIPPED / GRAPH_FILE).read_bytes()
    models = {"CPU": on_cpu}
    for name, device in (("CPU, with padded chunks", "cpu"), ("CUDA", "cuda")):
        try:
            models[name] = replace(
                on_cpu, network=Network(graph, Processor(device, pads_chunks=True))
            )
        except DeviceError as error:
            print(f"ONNX Runtime cannot use CUDA: {error}.\n")
    return models


def pipelines(models):
    print("| Cells × bins | On | Front end ms | Network ms | Cells/s | Largest gap |")
    print("|---|---|" + "---:|" * 4)
    for size in SIZES:
        dwell, cells = scene_dwell(*size), size[0] * size[1]
        inputs = models["CPU"].prepare(dwell).inputs
        for name, model in models.items():
            largest = max(map(gap, model.network.run(inputs), models["CPU"].network.run(inputs)))
            stages = [list(process(dwell, model).stage_seconds.values()) for _ in range(CALLS)]
            front_end_s, network_s = np.median(stages, axis=0)
            times = f"{1e3 * front_end_s:.1f} | {1e3 * network_s:.1f}"
            rate = cells / (front_end_s + network_s)
            print(f"| {cells:,} × {size[2]} | {name} | {times} | {rate:,.0f} | {largest:.0e} |")
            yield largest


def networks_in_torch(on_cpu):
    """For a machine whose ONNX Runtime has no CUDA provider."""
    print("\n| The network alone, in torch | Cells/s | Largest gap |\n|---|---:|---:|")
    inputs = on_cpu.prepare(scene_dwell()).inputs
    expected, network = on_cpu.network.run(inputs)[0], read_version(SHIPPED).network
    for device in TORCH_DEVICES:
        moved, taken_s = copy.deepcopy(network).to(device), []
        for _ in range(CALLS):
            start = time.perf_counter()
            found = moved.predict(torch.from_numpy(inputs).to(device))[0].cpu().numpy()
            taken_s.append(time.perf_counter() - start)
        largest = gap(found, expected)
        print(f"| {device} | {len(inputs) / np.median(taken_s):,.0f} | {largest:.0e} |")
        yield largest


def training_accuracies(manifest):
    print("\n| Training | Steps/s | Held-out accuracy |\n|---|---:|---:|")
    domains = [simulated_domain(kind, 50, seed=0) for kind in DWELLS]
    for device in TORCH_DEVICES:
        changes = {"device": device, "schedule": {"steps": STEPS}}
        start = time.perf_counter()
        trained = train(
            domains, manifest.front_end, configure(manifest.training["config"], changes)
        )
        accuracy = trained.scores["held_out"]["accuracy"]
        print(f"| {device} | {STEPS / (time.perf_counter() - start):.0f} | {accuracy:.3f} |")
        yield accuracy


def main():
    tune_process()
    on_cpu = Model.load(SHIPPED, "cpu")
    models = loadings(on_cpu)
    gaps = [*pipelines(models), *networks_in_torch(on_cpu)]
    accuracies = list(training_accuracies(on_cpu.manifest))
    if not (np.max(gaps) <= TOLERANCE and np.ptp(accuracies) <= 0.02):
        sys.exit("The devices disagree.")
    if "CUDA" not in models and "cuda" not in TORCH_DEVICES:
        sys.exit("No GPU could be used, so nothing was compared with one.")


if __name__ == "__main__":
    main()
