"""`coastlock evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from coastlock.cli.app import app


@app.command()
def evaluate(
    model: Annotated[Path, typer.Argument(metavar="DIR", help="A model version.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Dwells, or folders.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, as fractions.")] = False,
) -> None:
    """Score a model on labelled dwells. A cell answered `unknown` counts as wrong."""
    from coastlock import evaluation
    from coastlock.dwell.read import dwell_files
    from coastlock.models.model import Model

    dwells = map(evaluation.read_named, dwell_files(files))
    scores = evaluation.evaluate(Model.load(model), dwells)
    if as_json:
        typer.echo(scores.model_dump_json())
        return
    shares = {
        "accuracy": scores.accuracy,
        "balanced accuracy": scores.balanced_accuracy,
        **{f"  {name}": recall for name, recall in scores.recall.items()},
        "unknown": scores.unknown_share,
        "calibration error": scores.calibration_error,
    }
    typer.echo(f"{'labelled cells':<20}{scores.cells:>7}")
    for name, share in shares.items():
        typer.echo(f"{name:<20}{100 * share:>7.2f} %")
