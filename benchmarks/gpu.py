"""CUDA against the CPU: the same answers, and how much faster, for inference and for training.

python -m benchmarks.gpu      # exits 1 if the answers differ, or if there is no GPU
"""

import copy
import sys
import time

import numpy as np
import torch

from benchmarks.reference import scene_dwell
from coastlock.errors import DeviceError
from coastlock.models.model import Model, shipped_store
from coastlock_training.config import configure
from coastlock_training.shipped import DWELLS, simulated_domain
from coastlock_training.train import train
from coastlock_training.versions import read_version

SHIPPED, TOLERANCE, STEPS = shipped_store() / "1", 5e-3, 500


def runtimes(devices):
    """Each way to run the shipped network on this machine."""
    network = read_version(SHIPPED).network
    for device in ("cpu", "cuda"):
        try:
            session = Model.load(SHIPPED, device).network
            yield f"ONNX Runtime, {device}", lambda inputs, session=session: session.run(inputs)[0]
        except DeviceError as error:
            print(f"| ONNX Runtime, {device} | {error} | |")
    for device in devices:
        moved = copy.deepcopy(network).to(device)

        def predict(inputs, moved=moved, device=device):
            return moved.predict(torch.from_numpy(inputs).to(device))[0].cpu().numpy()

        yield f"torch, {device}", predict


def main():
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    model = Model.load(SHIPPED, "cpu")
    inputs = model.manifest.front_end.prepare(scene_dwell()).inputs
    expected, gaps = model.network.run(inputs)[0], {}
    print("| Inference | Cells/s | Largest gap in probability |\n|---|---:|---:|")
    for name, run in runtimes(devices):
        gaps[name] = np.abs(run(inputs) - expected).max()
        start = time.perf_counter()
        for _ in range(50):
            run(inputs)
        cells_per_s = 50 * len(inputs) / (time.perf_counter() - start)
        print(f"| {name} | {cells_per_s:,.0f} | {gaps[name]:.1e} |")

    print("\n| Training | Steps/s | Held-out accuracy |\n|---|---:|---:|")
    domains, accuracies = [simulated_domain(kind, 50, seed=0) for kind in DWELLS], []
    for device in devices:
        recipe = model.manifest.training["config"]
        config = configure(recipe, {"device": device, "schedule": {"steps": STEPS}})
        start = time.perf_counter()
        trained = train(domains, model.manifest.front_end, config)
        accuracies.append(trained.scores["held_out"]["accuracy"])
        print(f"| {device} | {STEPS / (time.perf_counter() - start):.0f} | {accuracies[-1]:.3f} |")

    if max(gaps.values()) > TOLERANCE or np.ptp(accuracies) > 0.02:
        sys.exit("The devices disagree.")
    if not any(name.endswith("cuda") for name in gaps):
        sys.exit("No GPU could be used, so nothing was compared with one.")


if __name__ == "__main__":
    main()
