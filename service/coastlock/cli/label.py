"""`coastlock label`."""

from pathlib import Path
from typing import Annotated

import typer

from coastlock.cli import options
from coastlock.cli.app import app
from coastlock.cli.classify import Files, ModelFolder
from coastlock.errors import InputError


@app.command()
def label(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Write each dwell here, as NAME.npz.")],
    model: ModelFolder = None,
    land_mask: options.MaskFile = None,
    data_dir: options.DataDir = None,
    model_store: options.Store = None,
) -> None:
    """Label dwells from the coastline. Those whose fix is refused are left out."""
    from dataclasses import replace

    from coastlock.dwell.read import dwell_files, read_dwell_file
    from coastlock.dwell.types import UNKNOWN
    from coastlock.dwell.write import dwell_variables, npz_bytes
    from coastlock.files import write_atomically
    from coastlock.labelling import coastline_labels
    from coastlock.live.active import active_folder
    from coastlock.models.model import Model
    from coastlock.pipeline import process
    from coastlock.registration.land_mask import LandMask
    from coastlock.settings import Settings

    settings = Settings.load(land_mask=land_mask, data_dir=data_dir, model_store=model_store)
    mask = LandMask.chosen(settings.land_mask)
    classifier = Model.load(model or active_folder(settings), "cpu")
    sources: dict[Path, Path] = {}
    for path in dwell_files(files):
        target = out / f"{path.stem}.npz"
        if target.exists():
            raise InputError(f"{target} exists, and is never overwritten; choose another --out")
        if sources.setdefault(target, path) != path:
            raise InputError(f"{sources[target]} and {path} would both be written to {target}")

    written = 0
    for target, path in sources.items():
        try:
            result = process(read_dwell_file(path, labels=False), classifier, mask)
        except InputError as error:
            typer.echo(f"{path}: left out: {error}")
            continue
        labels = coastline_labels(result, mask)
        if not (count := int((labels != UNKNOWN).sum())):
            typer.echo(f"{path}: left out: {result.fix and result.fix.reason}")
            continue
        out.mkdir(parents=True, exist_ok=True)
        content = npz_bytes(dwell_variables(replace(result.dwell, labels=labels)))
        write_atomically(target, content, mode=0o600)  # it holds the site's position
        typer.echo(f"{target}: {count} of {labels.size} cells labelled")
        written += 1
    if not written:
        raise InputError("no dwell has a trusted fix, so nothing was labelled")
