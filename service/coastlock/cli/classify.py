"""`coastlock classify` and `coastlock register`: files in, results out, with no server."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coastlock.cli.app import Device, MaskFile, RadarFile, app, loading


class MapFormat(StrEnum):
    json = "json"
    npz = "npz"
    netcdf = "netcdf"
    png = "png"


class FixFormat(StrEnum):
    json = "json"
    npz = "npz"
    netcdf = "netcdf"
    png = "png"
    geojson = "geojson"
    csv = "csv"


_FORMAT = typer.Option(
    "--format", help="What to write; may be repeated. [default with --out: json]"
)

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Dwells, or folders of them.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write each result here, as NAME.result.SUFFIX."),
]
AsJson = Annotated[
    bool, typer.Option("--json", help="Print each answer as one line of JSON, not the table.")
]
ModelFolder = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="A model version. [default: the active one, else the shipped]"
    ),
]


@app.command()
def classify(
    files: Files,
    out: Out = None,
    formats: Annotated[list[MapFormat] | None, _FORMAT] = None,
    as_json: AsJson = False,
    model: ModelFolder = None,
    device: Device = None,
    radar: RadarFile = None,
) -> None:
    """Label each cell of each dwell as sea, land, boundary or unknown."""
    with loading():
        from coastlock.cli.batch import run_batch

    run_batch(files, model, device, None, out, formats or [], radar, as_json=as_json)


@app.command()
def register(
    files: Files,
    out: Out = None,
    formats: Annotated[list[FixFormat] | None, _FORMAT] = None,
    as_json: AsJson = False,
    model: ModelFolder = None,
    device: Device = None,
    radar: RadarFile = None,
    land_mask: MaskFile = None,
) -> None:
    """Classify each dwell, and match its map to the coastline."""
    with loading():
        from coastlock.cli.batch import run_batch
        from coastlock.earth.land_mask import LandMask
        from coastlock.settings import Settings

    mask_file = Settings.load(land_mask=land_mask).land_mask
    mask = LandMask.chosen(mask_file)
    run_batch(files, model, device, mask, out, formats or [], radar, as_json=as_json)
