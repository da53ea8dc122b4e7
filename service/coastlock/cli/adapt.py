"""`coastlock adapt` and `label`: learning from a site's own recordings."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coastlock.cli.app import (
    DataDir,
    MaskFile,
    RadarFile,
    Store,
    app,
)
from coastlock.cli.classify import Files, ModelFolder
from coastlock.cli.train import require_training_extra
from coastlock.errors import InputError


class Method(StrEnum):
    coastline = "coastline"
    cdn = "cdn"
    camsda_rmm = "camsda-rmm"
    dada = "dada"


@app.command()
def adapt(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new model version.")],
    method: Annotated[
        Method | None,
        typer.Option(
            case_sensitive=False,
            help="coastline, the default, needs geometry and a coast in view. cdn and camsda-rmm "
            "need neither. dada alone reads the dwells' own labels, and needs a few.",
        ),
    ] = None,
    model: ModelFolder = None,
    labelled: Annotated[
        list[Path] | None,
        typer.Option(help="A labelled source domain. Repeatable. [default: the simulator]"),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="CONFIG.toml", help="Settings, as for `train`.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="How long to train each model.")] = None,
    replay: Annotated[
        int, typer.Option(min=20, help="Ordinary dwells to simulate, against forgetting.")
    ] = 600,
    seed: Annotated[int | None, typer.Option(help="0 unless set.")] = None,
    land_mask: MaskFile = None,
    radar: RadarFile = None,
    data_dir: DataDir = None,
    model_store: Store = None,
) -> None:
    """Fit a model to recorded dwells, and say whether it is better on those held out."""
    require_training_extra()
    from coastlock.dwell.radar_profile import RadarProfile
    from coastlock.earth.land_mask import LandMask
    from coastlock.runtime.data_folder import active_folder
    from coastlock.settings import Settings
    from coastlock_training.adaptation.command import adapt_version
    from coastlock_training.adaptation.plan import Adaptation
    from coastlock_training.config import read_settings

    settings = Settings.load(land_mask=land_mask, data_dir=data_dir, model_store=model_store)
    from_file = read_settings(config) if config else {}
    # A file written for `train` may name the starting model's method, which is none of these.
    method = method or next((m for m in Method if m == from_file.get("method")), Method.coastline)
    given = {
        "labelled": labelled,
        "schedule": None if steps is None else {"steps": steps},
        "seed": seed,
    }
    adaptation = Adaptation(
        files,
        start=model or active_folder(settings),
        method=method.value,
        settings=(from_file, {name: value for name, value in given.items() if value is not None}),
        replay_dwells=replay,
        land_mask=LandMask.chosen(settings.land_mask),
        start_was_named=model is not None,
        radar=RadarProfile.chosen(radar),
    )
    for line in adapt_version(adaptation, out):
        typer.echo(line)


@app.command()
def label(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write each dwell here, as NAME.npz.")],
    model: ModelFolder = None,
    land_mask: MaskFile = None,
    radar: RadarFile = None,
    data_dir: DataDir = None,
    model_store: Store = None,
) -> None:
    """Label dwells from the coastline. Those whose fix is refused are left out."""
    from dataclasses import replace

    from coastlock.cli.batch import cause_of, each_dwell
    from coastlock.dwell.names import printable
    from coastlock.dwell.radar_profile import RadarProfile
    from coastlock.dwell.read import dwell_files
    from coastlock.dwell.types import UNKNOWN
    from coastlock.dwell.write import dwell_npz
    from coastlock.earth.land_mask import LandMask
    from coastlock.models.model import Model
    from coastlock.pipeline import process
    from coastlock.results.labels import coastline_labels
    from coastlock.runtime.data_folder import active_folder
    from coastlock.settings import Settings
    from coastlock.system.files import write_atomically

    settings = Settings.load(land_mask=land_mask, data_dir=data_dir, model_store=model_store)
    mask = LandMask.chosen(settings.land_mask)
    classifier = Model.load(model or active_folder(settings), "cpu")
    sources: dict[str, Path] = {}
    for path in dwell_files(files):
        _free_target(out, path.stem)
        # Some file systems take names that differ in case for one.
        if (twin := sources.setdefault(path.stem.casefold(), path)) != path:
            raise InputError(f"{twin} and {path} would both be written to {out / path.stem}.npz")

    written = failed = 0
    for origin, read in each_dwell(sources.values(), RadarProfile.chosen(radar), labels=False):
        try:
            result = process(read(), classifier, mask)
            labels = coastline_labels(result, mask)
            if not (count := int((labels != UNKNOWN).sum())):
                raise InputError(result.fix and result.fix.reason)
            out.mkdir(parents=True, exist_ok=True)
            content = dwell_npz(replace(result.dwell, labels=labels))
            target = _free_target(out, origin.stem)  # another run may have taken it since
            write_atomically(target, content, mode=0o600)  # it holds the site's position
        except (InputError, OSError) as error:
            typer.echo(printable(f"{origin}: left out: {cause_of(error, origin.file)}"))
            failed += isinstance(error, OSError)
            continue
        typer.echo(printable(f"{target}: {count} of {labels.size} cells labelled"))
        written += 1
    if failed:
        raise typer.Exit(1)
    if not written:
        raise InputError("no dwell has a trusted fix, so nothing was labelled")


def _free_target(out: Path, stem: str) -> Path:
    if os.path.lexists(target := out / f"{stem}.npz"):
        raise InputError(f"{target} exists, and is never overwritten; choose another --out")
    return target
