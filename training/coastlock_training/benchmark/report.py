"""One Markdown page of a benchmark's tables and figures, from whatever runs are done."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from coastlock_training.benchmark import figures
from coastlock_training.benchmark.runner import Benchmark
from coastlock_training.benchmark.runs import SHOWN, RunScores
from coastlock_training.benchmark.studies import STUDIES, Study

REPORT_FILE = "report.md"
_DRAWN = ("ERM", "DSDGN", "MSADGN, paper", "MSADGN, default")


def write_report(benchmark: Benchmark) -> Path:
    names = benchmark.data.names
    lines = [
        f"# Benchmark on {', '.join(names)}",
        "",
        "Each figure is the error in % on the usable cells of the target, as the mean ± the "
        "standard deviation over seeds. `a → b` has labels in `a` and is scored on `b`. Unless a "
        f"table says otherwise, every method trained for {benchmark.steps} steps.",
    ]
    for study in STUDIES.values():
        if table := list(study_table(benchmark, study)):
            lines += ["", f"## {study.title}", "", *table]
    lines += _figures(benchmark)
    path = benchmark.folder / REPORT_FILE
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def study_table(benchmark: Benchmark, study: Study) -> Iterator[str]:
    """Nothing, if no row has a finished seed."""
    names, body = benchmark.data.names, []
    for row in benchmark.rows(study):
        if outcomes := benchmark.outcomes(study, row):
            errors = 100 * (1 - np.array([[o.scores.accuracy for o in seed] for seed in outcomes]))
            mean = f"**{_spread(errors.mean(axis=1))}**"
            body.append([row.name, mean, *map(_spread, errors.T), str(len(errors))])
    if body:
        many = study.rows[0].protocol in ("sources", "missing-class")
        columns = [
            f"{'rest' if many else names[labelled]} → {names[target]}"
            for target, labelled in study.scenarios
        ]
        yield from _table(["", "Mean", *columns, "Seeds"], body)


def _spread(errors: Sequence[float] | np.ndarray) -> str:
    mean = f"{np.mean(errors):.1f}"
    return f"{mean} ± {np.std(errors, ddof=1):.1f}" if len(errors) > 1 else mean


def _table(header: Sequence[str], body: Iterable[Sequence[str]]) -> Iterator[str]:
    for cells in (header, ["---", *["---:"] * (len(header) - 1)], *body):
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _figures(benchmark: Benchmark) -> Iterator[str]:
    study, names = STUDIES["comparison"], benchmark.data.names
    done = {row.name: benchmark.outcomes(study, row) for row in study.rows if row.name in _DRAWN}
    done = {name: seeds for name, seeds in done.items() if seeds}
    if not done:
        return
    at = study.scenarios.index(SHOWN)
    shown: dict[str, RunScores] = {name: seeds[0][at] for name, seeds in done.items()}
    pooled = {name: [outcome for seed in seeds for outcome in seed] for name, seeds in done.items()}
    scenario = f"{names[SHOWN.labelled]} → {names[SHOWN.target]}"
    drawn = {
        "confusion": ("Confusion matrices, over all runs", figures.confusions(pooled)),
        "losses": (f"Losses and pseudo-labels, {scenario}", figures.curves(shown)),
        "features": (f"t-SNE of the shared features, {scenario}", figures.embeddings(shown, names)),
    }
    if mixing := {name: seeds for name, seeds in done.items() if name.startswith("MSADGN")}:
        weights = figures.domain_weights(mixing, study.scenarios, names)
        drawn["domain-weights"] = "Mean weight of each source domain on the target", weights
    for name, (title, figure) in drawn.items():
        figure.savefig(benchmark.folder / f"{name}.png", dpi=100)
        yield from ("", f"## {title}", "", f"![{title}]({name}.png)")
