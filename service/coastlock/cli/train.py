"""`coastlock train`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from coastlock.cli.app import app
from coastlock.errors import CoastlockError


def require_training_extra() -> None:
    if not all(map(find_spec, ("torch", "safetensors", "sklearn"))):
        raise CoastlockError("this needs the [train] extra; in a clone: pip install '.[train]'")


@app.command()
def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new model version.")],
    config: Annotated[Path | None, typer.Argument(metavar="[CONFIG.toml]")] = None,
    labelled: Annotated[
        list[Path] | None, typer.Option(help="A labelled domain: a file or a folder. Repeatable.")
    ] = None,
    unlabelled: Annotated[
        list[Path] | None, typer.Option(help="A domain whose labels are never learned. Repeatable.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="msadgn (the default), erm, ddc, dan, dann, dsdgn, dfgn, bpl, adgn; "
            "or, with the target as the last domain, cdn, camsda-rmm, dada."
        ),
    ] = None,
    recipe: Annotated[
        str | None, typer.Option(help="default (for msadgn), plain (for the rest) or paper.")
    ] = None,
    classes: Annotated[
        str | None, typer.Option(help="Names for the classes of `features`: sea,land,boundary.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="How long to train.")] = None,
    seed: Annotated[int | None, typer.Option(help="0 unless set.")] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu or cuda.")] = None,
) -> None:
    """Train a model. Options win over CONFIG.toml. After an interrupt, run it again to resume."""
    require_training_extra()
    from coastlock_training.command import train_version
    from coastlock_training.config import configure, read_settings

    options = {
        "labelled": labelled,
        "unlabelled": unlabelled,
        "method": method,
        "recipe": recipe,
        "classes": None if classes is None else [name.strip() for name in classes.split(",")],
        "schedule": None if steps is None else {"steps": steps},
        "seed": seed,
        "device": device,
    }
    given = {name: value for name, value in options.items() if value is not None}
    for line in train_version(configure(read_settings(config) if config else {}, given), out):
        typer.echo(line)
