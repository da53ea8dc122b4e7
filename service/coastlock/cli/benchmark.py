"""`coastlock benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from coastlock.cli.app import app
from coastlock.cli.train import require_training_extra
from coastlock.errors import InputError


@app.command()
def benchmark(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the runs and the report.")],
    domains: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DOMAIN]...",
            help="Four labelled files or folders, or one folder of four files. "
            "Without them: simulated clutter of 128, 256, 512 and 1024 pulses.",
        ),
    ] = None,
    study: Annotated[
        list[str] | None,
        typer.Option(
            help="comparison (the default), long, ablations, alpha, improvements, adaptation, "
            "cdn, sources or missing-class. Repeatable."
        ),
    ] = None,
    row: Annotated[
        list[str] | None, typer.Option(help="Run only this row, such as ERM. Repeatable.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    steps: Annotated[int, typer.Option(min=1, help="Of the short schedule.")] = 500,
    cells: Annotated[int, typer.Option(min=10, help="Simulated, per class and domain.")] = 1000,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; one a core if unset.")] = None,
) -> None:
    """Compare the methods on the MSADGN paper's 12 scenarios. Run it again to resume or add."""
    require_training_extra()
    from coastlock.clutter.processors import cpu_quota
    from coastlock_training.benchmark.data import Data
    from coastlock_training.benchmark.report import study_table, write_report
    from coastlock_training.benchmark.runner import Benchmark
    from coastlock_training.benchmark.studies import STUDIES
    from coastlock_training.progress import progress_bar

    studies = [STUDIES[name] for name in _known("study", study or ["comparison"], list(STUDIES))]
    rows = _known("row", row or [], [each.name for chosen in studies for each in chosen.rows])
    bench = Benchmark(Data.read(domains) if domains else Data.simulated(cells), out, seeds, steps)
    with progress_bar("Runs") as advance:
        bench.complete(studies, rows, jobs or cpu_quota(), advance)
    for chosen in studies:
        typer.echo("\n".join([f"{chosen.title}: error in %", *study_table(bench, chosen), ""]))
    typer.echo(f"Wrote {write_report(bench)}")


def _known(kind: str, names: list[str], choices: list[str]) -> list[str]:
    for name in names:
        if name not in choices:
            raise InputError(f"there is no {kind} {name!r}; expected one of: {'; '.join(choices)}")
    return names
