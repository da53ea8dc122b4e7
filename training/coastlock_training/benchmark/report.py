"""A page of a benchmark's tables and figures, and a CSV, from whatever runs are done."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from scipy import stats

from coastlock.results.summary import csv_text
from coastlock_training.benchmark import figures
from coastlock_training.benchmark.plan import TUNING_SEED, Benchmark
from coastlock_training.benchmark.runs import SHOWN, Run
from coastlock_training.benchmark.studies import DEFAULT, ERM, PAPER, STUDIES, Study

REPORT_FILE, RUNS_FILE = "report.md", "runs.csv"
_DRAWN = (ERM.name, "DSDGN", PAPER.name, DEFAULT.name)


def write_report(benchmark: Benchmark) -> Path:
    lines = [
        f"# Benchmark on {_as_text(', '.join(benchmark.data.names))}",
        "",
        "Each figure is the error in % on the target, as the mean over seeds ± its 95 % interval. "
        "`a → b` has labels in `a` and is scored on `b`. A difference is from the first row, seed "
        f"by seed. [{RUNS_FILE}]({RUNS_FILE}) lists every run.",
    ]
    records: list[dict[str, object]] = []
    for name, study in STUDIES.items():
        if table := list(study_table(benchmark, study)):
            lines += ["", f"## {study.title}", "", *table]
        for row in benchmark.rows(study):
            heading = {"study": name, "row": row.name}
            records += [heading | _record(benchmark, run) for run in benchmark.finished(study, row)]
    rows = [*records[:1], *(record.values() for record in records)]
    (benchmark.folder / RUNS_FILE).write_text(csv_text(rows), encoding="utf-8-sig")
    with matplotlib.rc_context({"text.parse_math": False}):  # a name may hold a $
        lines += _figures(benchmark)
    path = benchmark.folder / REPORT_FILE
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def study_table(benchmark: Benchmark, study: Study) -> Iterator[str]:
    """Nothing, if no row has a finished seed."""
    data, scenarios = benchmark.data, benchmark.scenarios(study)
    first: dict[int, float] = {}  # the first row's mean error, by seed
    body, scored = [], {}
    for index, row in enumerate(benchmark.rows(study)):
        if not (outcomes := benchmark.outcomes(study, row)):
            continue
        errors = 100 * (1 - np.array([[o.scores.accuracy for o in s] for s in outcomes.values()]))
        means = dict(zip(outcomes, errors.mean(axis=1), strict=True))
        gaps = [means[seed] - first[seed] for seed in means if seed in first]
        first = first if index else means
        mean, gap = interval(list(means.values())), interval(gaps, "+") if gaps else ""
        by_scenario = [f"{error:.1f}" for error in errors.mean(axis=0)]
        body.append([row.name, f"**{mean}**", gap, *by_scenario, str(len(errors))])
        if row.protocol in ("generalise", "skewed"):
            runs = zip(scenarios, next(iter(outcomes.values())), strict=True)
            scored = {scenario.target: outcome.scores.cells for scenario, outcome in runs}
    if not body:
        return
    many = study.rows[0].protocol in ("sources", "missing-class")
    columns = [
        _as_text(f"{'rest' if many else data.names[labelled]} → {data.names[target]}")
        for target, labelled in scenarios
    ]
    yield from _table(["", "Mean", "Difference", *columns, "Seeds"], body)
    if left_out := [
        f"{1 - cells / data.labelled_cells(target):.1%} of {_as_text(data.names[target])}"
        for target, cells in scored.items()
        if cells < data.labelled_cells(target)
    ]:
        yield from ("", f"Cells that no method can use are left out: {', '.join(left_out)}.")


def interval(values: Sequence[float], sign: str = "") -> str:
    """The mean ± half of Student's 95 % interval for it."""
    mean = f"{np.mean(values):{sign}.1f}"
    if len(values) < 2:
        return mean
    return f"{mean} ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.1f}"


def _as_text(names: str) -> str:
    """On one line, and with nothing that Markdown would take for a link, a tag or emphasis."""
    return re.sub(r"[\\`*\[\]<>$&]", r"\\\g<0>", " ".join(names.split()))


def _table(header: Sequence[str], body: Iterable[Sequence[str]]) -> Iterator[str]:
    for cells in (header, ["---", *["---:"] * (len(header) - 1)], *body):
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _record(benchmark: Benchmark, run: Run) -> dict[str, object]:
    config, outcome, names = run.config, benchmark.outcome(run), benchmark.data.names
    model = benchmark.model_path(run)
    return {
        "purpose": "tuning" if config.seed == TUNING_SEED else "table",
        "method": config.method,
        "protocol": run.protocol,
        "labelled": names[run.scenario.labelled],
        "target": names[run.scenario.target],
        "seed": config.seed,
        "steps": int(outcome.history[-1]["step"]) if outcome.history else 0,
        "learning_rate": config.schedule.learning_rate,
        "alignment": config.alignment,
        "accuracy": outcome.scores.accuracy,
        "balanced_accuracy": outcome.scores.balanced_accuracy,
        "source_accuracy": outcome.source_accuracy,
        "cells": outcome.scores.cells,
        "cpu_s": round(outcome.cpu_s, 2),
        "run": run.key(benchmark.data),
        "model": model.relative_to(benchmark.folder).as_posix() if model.exists() else "",
    }


def _figures(benchmark: Benchmark) -> Iterator[str]:
    study, names = STUDIES["comparison"], benchmark.data.names
    found = {row.name: benchmark.outcomes(study, row) for row in study.rows if row.name in _DRAWN}
    done = {name: list(seeds.values()) for name, seeds in found.items() if 0 in seeds}
    if not done:
        return
    scenarios = benchmark.scenarios(study)
    shown = {name: seeds[0][scenarios.index(SHOWN)] for name, seeds in done.items()}
    pooled = {name: [outcome for seed in seeds for outcome in seed] for name, seeds in done.items()}
    scenario = _as_text(f"{names[SHOWN.labelled]} → {names[SHOWN.target]}")
    drawn = {
        "confusion": ("Confusion matrices, over all runs", figures.confusions(pooled)),
        "losses": (f"Losses and pseudo-labels, {scenario}", figures.curves(shown)),
        "features": (f"t-SNE of the shared features, {scenario}", figures.embeddings(shown, names)),
    }
    if mixing := {name: seeds for name, seeds in done.items() if name.startswith("MSADGN")}:
        weights = figures.domain_weights(mixing, scenarios, names)
        drawn["domain-weights"] = "Mean weight of each source domain on the target", weights
    for name, (title, figure) in drawn.items():
        figure.savefig(benchmark.folder / f"{name}.png", dpi=100)
        yield from ("", f"## {title}", "", f"![{title}]({name}.png)")
