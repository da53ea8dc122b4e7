"""`coastlock simulate`."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from typer import Option

from coastlock.cli.app import app
from coastlock.errors import InputError

if TYPE_CHECKING:
    from coastlock.simulation.scenarios import Playback, Scenario

TracedKind = Literal["quiet", "day", "waves", "measured", "sporadic", "blanket", "two-hop"]
Kind = Literal[TracedKind, "calm", "rough", "open-sea", "unusual", "surface-wave", "cells"]


@app.command()
def simulate(
    out: Annotated[Path | None, Option(help="The folder to write labelled .npz dwells to.")] = None,
    post: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="Play one radar under a drifting ionosphere to this service, with the key in "
            "COASTLOCK_API_KEY.",
        ),
    ] = None,
    queue: Annotated[bool, Option("--queue", help="With --post: send each as a scan.")] = False,
    interval_s: Annotated[
        float, Option(min=0, max=86400, help="With --post: from one dwell to the next.")
    ] = 2.0,
    sectors: Annotated[
        int | None,
        Option(
            min=1,
            max=9,
            help="With --post: sectors to visit in turn, each on its own carrier. "
            "[default: 3; under a mirror, 1]",
        ),
    ] = None,
    kind: Annotated[
        Kind | None,
        Option(
            "--kind",
            metavar="KIND",
            help="quiet, day, waves, measured, sporadic, blanket, two-hop: ray-traced scenes on "
            "the real map. calm, rough, open-sea: scenes under a mirror. unusual, surface-wave: "
            "any HF radar, over an invented coast. cells: the paper's unrelated single cells. "
            "[default: calm; with --post, quiet]",
        ),
    ] = None,
    profiles: Annotated[
        Path | None,
        Option(metavar="FILE", help="For --kind measured: an .npz of height_km and plasma_mhz."),
    ] = None,
    count: Annotated[
        int | None, Option(min=1, help="Dwells to make. [default: 1; with --post, until Ctrl-C]")
    ] = None,
    site: Annotated[
        tuple[float, float, float] | None,
        Option(
            metavar="LAT LON BORESIGHT",
            help="For scenes. [default: a random one each; with --post, one that sees Greece]",
        ),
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
    """Write simulated dwells with their truth, or play them to a service.

    In files, the radar settings left out are drawn at random.
    """
    if (out is None) == (post is None):
        raise InputError("give either --out DIR, to write dwells, or --post URL, to play them")
    if math.isnan(interval_s):
        raise InputError("--interval-s is nan; expected a number of seconds")
    if sectors and not post:
        raise InputError("--sectors goes with --post; each file of --out has a radar of its own")
    kind = kind or ("quiet" if post else "calm")
    if (kind == "measured") != (profiles is not None):
        raise InputError("--kind measured and --profiles FILE go together; give both or neither")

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
    scenario: Playback
    if kind in get_args(TracedKind):
        from coastlock.simulation.traced.profiles import read_profiles
        from coastlock.simulation.traced.scenarios import TracedScenario

        measured = read_profiles(profiles) if profiles else ()
        scenario = TracedScenario(kind, site, ranges, beams, fixed, measured, sectors or 3)
    elif (sectors or 1) > 1:
        raise InputError(f"--kind {kind} has one sector; for more, expected a ray-traced kind")
    else:
        from coastlock.simulation import scenarios

        scenario = scenarios.Playback(kind, site, ranges, beams, fixed)
    if out is not None:
        _write(scenario, out, count or 1, seed)
    elif post is not None:
        _play(scenario, post, count, seed, interval_s, queue)


def _write(scenario: "Scenario", out: Path, count: int, seed: int) -> None:
    import numpy as np
    from rich.progress import track

    from coastlock.dwell.write import write_dwell

    paths = [out / f"{scenario.kind}-{seed}-{number:03}.npz" for number in range(1, count + 1)]
    if taken := next((path for path in paths if path.exists()), None):
        raise InputError(f"{taken} exists; choose another --out or --seed")
    out.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(track(paths, "Simulating", transient=True)):
        dwell, truth = scenario.simulate(np.random.default_rng([seed, number]))
        write_dwell(dwell, path, **truth)
        print(path)


def _play(
    playback: "Playback", url: str, count: int | None, seed: int, interval_s: float, queue: bool
) -> None:
    import numpy as np

    from coastlock.client import Client, ServiceError
    from coastlock.dwell.write import dwell_variables

    due = time.monotonic()
    with Client(url) as client, suppress(KeyboardInterrupt):
        for sent, scene in enumerate(islice(playback.play(np.random.default_rng(seed)), count)):
            time.sleep(max(0, due - time.monotonic()))
            due = time.monotonic() + interval_s
            dwell = dwell_variables(scene.dwell)
            dwell["time"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            try:
                if queue:
                    outcome = f"queued as {client.submit(dwell)}"
                else:
                    outcome = _in_words(client.register(dwell)["registration"])
            except ServiceError as error:
                if not sent or count or error.status not in (None, 503):
                    raise
                outcome = f"lost: {error}"  # like a radar, it plays on through an outage
            print(f"{scene.dwell.dwell_id}  {outcome}", flush=True)


def _in_words(fix: Mapping[str, Any]) -> str:
    if fix["status"] == "refused":
        return f"refused: {fix['reason']}"
    return (
        "{status:<8} range {range_offset_km:+6.1f} km  cross-range {cross_range_offset_km:+6.1f} km"
        "  height {virtual_height_km:3.0f} km"
    ).format(**fix)
