"""`coastlock import`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from coastlock.cli.app import app


@app.command("import")
def import_tables(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="CSV, .npy, .npz or MATLAB, or a folder for each class."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DOMAIN.npz", help="The file to write.")],
    labels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN|FILE",
            help="A heading, first, last, a number from 1, or several columns that are one-hot; an "
            "array's name; a file; or `folder` or `file`, for their names. [default: as found]",
        ),
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMNS|ARRAY", help="The bins, such as 2-513 or X. [default: as found]"
        ),
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(help="Their order and names: sea,land,boundary or 1=sea,2=land,3=boundary."),
    ] = None,
    samples: Annotated[
        Literal["rows", "columns"] | None,
        typer.Option(help="Where the spectra lie. [default: rows, or as an array's labels fit]"),
    ] = None,
) -> None:
    """Make one domain of `features`, to train on, score or classify, from tables of spectra."""
    from coastlock.dwell.names import printable
    from coastlock.tables.domain import Import, import_domain

    request = Import(files, labels or (), features, classes.split(",") if classes else (), samples)
    for line in import_domain(request, out):
        typer.echo(printable(line))
