"""The one path from a dwell to its result, for HTTP, the queue, commands and evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter

from coastlock.clutter.map import ClutterMap
from coastlock.dwell.types import Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.models.model import Model
from coastlock.registration.fix import Fix
from coastlock.registration.modes import unmixed
from coastlock.registration.register import register


@dataclass(frozen=True)
class Result:
    dwell: Dwell
    model_version: str
    map: ClutterMap
    fix: Fix | None
    stage_seconds: dict[str, float]
    source: str | None = None  # the dwell's file, on the command line
    model_checksum: str | None = None
    land_mask: str | None = None  # its name
    log_entry: bytes = b""  # of a live fix, once it has one: its entry in the fix log, encoded


def process(dwell: Dwell, model: Model, land_mask: LandMask | None = None) -> Result:
    """Classify a dwell and, given a land mask, register it."""
    seconds: dict[str, float] = {}

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        seconds[name] = perf_counter() - start

    with stage("front_end"):
        prepared = model.prepare(dwell)
    with stage("network"):
        clutter_map = model.classify(prepared)
    fix = None
    if land_mask is not None:
        with stage("registration"):
            fix = register(dwell, clutter_map, land_mask)
            clutter_map = unmixed(clutter_map, fix)
    mask_name = land_mask.name if land_mask else None
    return Result(
        dwell,
        model.version,
        clutter_map,
        fix,
        seconds,
        model_checksum=model.checksum,
        land_mask=mask_name,
    )
