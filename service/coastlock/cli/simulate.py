"""`coastlock simulate`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from coastlock.cli.app import app
from coastlock.errors import InputError

Kind = Literal["calm", "rough", "open-sea", "unusual", "surface-wave", "cells"]


@app.command()
def simulate(
    out: Annotated[Path, Option(help="The folder to write labelled .npz dwells to.")],
    kind: Annotated[
        Kind,
        Option(
            help="calm, rough, open-sea: sky-wave scenes on the real map. unusual, surface-wave: "
            "any HF radar, over an invented coast. cells: the paper's unrelated single cells."
        ),
    ] = "calm",
    count: Annotated[int, Option(min=1, help="Dwells to make.")] = 1,
    site: Annotated[
        tuple[float, float, float] | None,
        Option(metavar="LAT LON BORESIGHT", help="For scenes. [default: a random one each]"),
    ] = None,
    ranges: Annotated[
        int | None, Option(min=1, help="For scenes; for cells, of each class. [default: 80; 1000]")
    ] = None,
    beams: Annotated[int, Option(min=1, help="For scenes.")] = 24,
    carrier_hz: Annotated[float | None, Option(min=3e6, max=50e6)] = None,
    prf_hz: Annotated[float | None, Option(min=0.5, max=1000)] = None,
    pulses: Annotated[int | None, Option(min=16, max=16384)] = None,
    window: Literal["hann", "hamming", "blackman", "blackman-harris", "rectangular"] | None = None,
    looks: Annotated[int | None, Option(min=1, max=256, help="Spectra averaged.")] = None,
    padding: Annotated[int | None, Option(min=1, max=8, help="Zero-padding factor.")] = None,
    crop_hz: Annotated[tuple[float, float] | None, Option(metavar="LOW HIGH")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Write simulated dwells with their truth. Radar settings left out are drawn at random."""
    import numpy as np
    from rich.progress import track

    from coastlock.dwell.write import write_dwell
    from coastlock.simulation.orders import Order

    radar = {
        "carrier_hz": carrier_hz,
        "prf_hz": prf_hz,
        "pulses": pulses,
        "window": window,
        "looks": looks,
        "padding": padding,
        "crop_hz": crop_hz,
    }
    fixed = {name: value for name, value in radar.items() if value is not None}
    order = Order(kind, site, ranges, beams, fixed)
    paths = [out / f"{kind}-{seed}-{number:03}.npz" for number in range(1, count + 1)]
    if taken := next((path for path in paths if path.exists()), None):
        raise InputError(f"{taken} exists; choose another --out or --seed")
    out.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(track(paths, "Simulating", transient=True)):
        dwell, truth = order.simulate(np.random.default_rng([seed, number]))
        write_dwell(dwell, path, **truth)
        print(path)
