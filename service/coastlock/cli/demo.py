"""`coastlock demo`."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from coastlock.cli.app import app
from coastlock.errors import CoastlockError

_START_S = 240


@app.command()
def demo(
    out: Annotated[Path, Option(help="Where the picture goes.")] = Path("coastlock-demo.png"),
) -> None:
    """Ray-trace a dwell over the Aegean, and register it through a temporary service."""
    import numpy as np

    from coastlock.client import Client
    from coastlock.dwell.write import dwell_variables
    from coastlock.earth.land_mask import LandMask
    from coastlock.earth.plane import displacement_km
    from coastlock.models.model import Model, shipped_store
    from coastlock.pipeline import process
    from coastlock.propagation.mirror import nominal_positions
    from coastlock.results.picture import save_picture
    from coastlock.simulation.traced.scenarios import example_scene
    from coastlock.system.compiled import compile_kernels

    compile_kernels()  # here, where the user sees why it takes a while
    scene = example_scene()
    dwell, truth = scene.dwell, scene.truth
    print("Simulated a dwell of {} ranges, {} beams and {} bins.".format(*dwell.values.shape))
    with _temporary_service() as url, Client(url, api_key="") as client:
        answer = client.register(dwell_variables(dwell))
    counts = np.bincount(answer["labels"].ravel(), minlength=256)
    cells = [f"{count} {name}" for count, name in zip(counts, answer["classes"], strict=False)]
    print(f"Model {answer['model_version']} at {url}: {', '.join(cells)}, {counts[255]} unknown.")

    fix = answer["registration"]
    if fix["status"] == "refused":
        raise CoastlockError(f"the fix was refused: {fix['reason']}")
    print(
        f"Fix: {fix['status']}. Range {fix['range_offset_km']:+.1f} km, cross-range "
        f"{fix['cross_range_offset_km']:+.1f} km, virtual height {fix['virtual_height_km']:.0f} km."
    )
    assert dwell.geometry is not None
    nominal = nominal_positions(dwell.geometry)
    before_km, after_km = (
        np.nanmean(np.abs(displacement_km(lat, lon, truth.lat, truth.lon)))
        for lon, lat in ((nominal.lon, nominal.lat), (fix["lon"], fix["lat"]))
    )
    print(f"Cells lay {before_km:.1f} km from their true places; corrected, {after_km:.1f} km.")

    # The picture marks each cell's spectral lines, which only the pipeline itself holds.
    model = Model.load(shipped_store() / answer["model_version"], "cpu")
    result = process(dwell, model, LandMask.world())
    save_picture(out, dwell, result.map, result.fix)
    print(f"Wrote {out}.")


@contextmanager
def _temporary_service() -> Iterator[str]:
    """The URL of `coastlock serve` on a free port, untouched by the user's settings."""
    from coastlock.runtime.data_folder import DataFolder

    settings = {k: v for k, v in os.environ.items() if not k.upper().startswith("COASTLOCK_")}
    with TemporaryDirectory(prefix="coastlock-") as folder:
        data, log = DataFolder(Path(folder, "data")), Path(folder, "serve.log")
        command = [
            sys.executable,
            "-m",
            "coastlock",
            "serve",
            "--port=0",
            f"--data-dir={data.path}",
        ]
        with log.open("wb") as sink, subprocess.Popen(command, env=settings, stderr=sink) as serve:
            try:
                deadline = time.monotonic() + _START_S
                while (running := data.running_service()) is None:
                    if serve.poll() is not None or time.monotonic() > deadline:
                        last_line = log.read_text().strip().rpartition("\n")[2]
                        raise CoastlockError(f"the service did not start: {last_line}")
                    time.sleep(0.05)
                yield running.url
            finally:
                serve.terminate()
