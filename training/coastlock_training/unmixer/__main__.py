"""Trains the unmixer, and writes its two graphs.

python -m coastlock_training.unmixer FOLDER [--skies 2700] [--minutes 90]

The graphs belong in coastlock/registration/multipath/. The folder keeps the traced skies and the
weights, so a second run carries on from the first.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_model, save_model

from coastlock_training.unmixer import skies
from coastlock_training.unmixer.export import export
from coastlock_training.unmixer.scenes import Scenes
from coastlock_training.unmixer.train import Unmixer, train

_SEED = 77
_CELLS, _RATES = {"cpu": 20_000, "cuda": 240_000}, {"cpu": 0.0015, "cuda": 0.003}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--skies", type=int, default=2700)
    parser.add_argument("--minutes", type=float, default=90)
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    traced, weights = options.folder / "skies.npz", options.folder / "weights.safetensors"
    if not traced.exists():
        with ProcessPoolExecutor() as pool:
            rngs = np.random.default_rng(_SEED).spawn(options.skies)
            skies.save(list(pool.map(skies.trace, rngs)), traced)
    device, unmixer = torch.device("cuda" if torch.cuda.is_available() else "cpu"), Unmixer()
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high")
    if weights.exists():
        load_model(unmixer, weights)
        unmixer.steps = 10**6
    scenes, seconds = Scenes(traced, device), 60 * options.minutes
    for losses in train(
        unmixer.to(device), scenes, seconds, _CELLS[device.type], _RATES[device.type]
    ):
        print(", ".join(f"{name} {value:.4g}" for name, value in losses.items()), flush=True)
        save_model(unmixer, str(weights))
    save_model(unmixer, str(weights))
    export(unmixer.cpu(), options.folder)


if __name__ == "__main__":
    main()
