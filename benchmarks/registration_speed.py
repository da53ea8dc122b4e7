"""The processor time and memory of `register` alone, on one thread, as the dwell grows.

python -m benchmarks.registration_speed
"""

import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.registration.register import register, warm_up
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import draw_geometry, simulate_scene

GRIDS = {(80, 24): 15, (128, 32): 15, (200, 64): 5, (400, 100): 5}  # and the dwells of each


def main() -> None:
    model, world = Model.load(latest_shipped(), "cpu"), LandMask.world()
    rng = np.random.default_rng(0)
    warm_up()
    print("| Cells | Dwells | Median ms | Slowest ms | Peak MB |\n|---|" + "---:|" * 4)
    for grid, dwells in GRIDS.items():
        times_ms = []
        for _ in range(dwells):
            geometry = draw_geometry(rng, grid=grid)
            dwell = simulate_scene(rng, geometry, radar=Radar(15e6, 4.0, 128)).dwell
            clutter_map = process(dwell, model).map
            start = time.process_time()
            register(dwell, clutter_map, world)
            times_ms.append((time.process_time() - start) * 1e3)
        tracemalloc.start()
        register(dwell, clutter_map, world)
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        figures = dwells, np.median(times_ms), max(times_ms), peak_mb
        print(f"| {grid[0]} × {grid[1]} |", *(f"{figure:.0f} |" for figure in figures))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
