"""`coastlock adapt`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coastlock.cli import options
from coastlock.cli.app import app
from coastlock.cli.classify import Files, ModelFolder
from coastlock.cli.train import require_training_extra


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
    land_mask: options.MaskFile = None,
    data_dir: options.DataDir = None,
    model_store: options.Store = None,
) -> None:
    """Fit a model to recorded dwells, and say whether it is better on those held out."""
    require_training_extra()
    from coastlock.live.active import active_folder
    from coastlock.registration.land_mask import LandMask
    from coastlock.settings import Settings
    from coastlock_training.adaptation.command import adapt_version
    from coastlock_training.adaptation.plan import Job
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
    job = Job(
        files,
        start=model or active_folder(settings),
        method=method.value,
        settings=(from_file, {name: value for name, value in given.items() if value is not None}),
        replay_dwells=replay,
        land_mask=LandMask.chosen(settings.land_mask),
        start_was_named=model is not None,
    )
    for line in adapt_version(job, out):
        typer.echo(line)
