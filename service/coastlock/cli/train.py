"""`coastlock train`, `evaluate` and `benchmark`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from coastlock.cli.app import RadarFile, app
from coastlock.errors import CoastlockError


def require_training_extra() -> None:
    if not all(map(find_spec, ("torch", "onnx", "safetensors", "sklearn"))):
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
    radar: RadarFile = None,
) -> None:
    """Train a model. Options win over CONFIG.toml. After an interrupt, run it again to resume."""
    require_training_extra()
    from coastlock.dwell.radar_profile import RadarProfile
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
    from_file = read_settings(config) if config else {}
    settings = configure(from_file, given)
    for line in train_version(settings, out, RadarProfile.chosen(radar), from_file):
        typer.echo(line)


@app.command()
def evaluate(
    model: Annotated[Path, typer.Argument(metavar="DIR", help="A model version.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Dwells, or folders.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, as fractions.")] = False,
    radar: RadarFile = None,
) -> None:
    """Score a model on labelled dwells. A cell answered `unknown` counts as wrong."""
    from coastlock.dwell.radar_profile import RadarProfile
    from coastlock.dwell.read import dwells_in
    from coastlock.library import load_model
    from coastlock.results.scores import evaluate

    dwells = dwells_in(files, radar=RadarProfile.chosen(radar))
    scores = evaluate(load_model(model), dwells)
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


@app.command()
def benchmark(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the runs and the report.")],
    domains: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DOMAIN]...",
            help="Three or more labelled files or folders, or one folder of them. A domain of "
            "images has a folder for each class. "
            "Without them: simulated clutter of 128, 256, 512 and 1024 pulses.",
        ),
    ] = None,
    study: Annotated[
        list[str] | None,
        typer.Option(
            help="comparison (the default), printed, diagnosis, ablations, alpha, improvements, "
            "skewed, adaptation, cdn, sources or missing-class. Repeatable."
        ),
    ] = None,
    row: Annotated[
        list[str] | None, typer.Option(help="Run only this row, such as ERM. Repeatable.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings for every method, as for train.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="3 or 5, by study.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Of each run; 400 unless set.")] = None,
    cells: Annotated[
        int | None, typer.Option(min=10, help="Simulated, per class and domain; 1000 unless set.")
    ] = None,
    models: Annotated[bool, typer.Option("--models", help="Keep each run's model.")] = False,
    backbone: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="For images: a ResNet-50 in safetensors, in place of the download.",
        ),
    ] = None,
    fine_tune: Annotated[
        bool | None,
        typer.Option("--fine-tune/--frozen", help="The backbone; fine-tuned if there is a GPU."),
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; one a core if unset.")] = None,
    radar: RadarFile = None,
) -> None:
    """Compare the methods, each domain in turn unseen. Run it again to resume or add."""
    require_training_extra()
    from coastlock.dwell.radar_profile import RadarProfile
    from coastlock_training.benchmark.command import read_data, run_benchmark
    from coastlock_training.benchmark.plan import Benchmark
    from coastlock_training.config import read_settings

    given, profile = read_settings(config) if config else {}, RadarProfile.chosen(radar)
    data = read_data(domains or [], out, cells, profile, given, backbone, fine_tune)
    planned = Benchmark(data, out, seeds, [given, {"schedule": {"steps": steps}} if steps else {}])
    for line in run_benchmark(planned, study or ["comparison"], row or [], jobs, models):
        typer.echo(line)
