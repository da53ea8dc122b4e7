"""The report's figures, each with a panel for every method that it is given."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from coastlock.dwell.types import Doubles
from coastlock_training.benchmark.runs import SHOWN, RunScores
from coastlock_training.benchmark.studies import Scenario


def confusions(outcomes: Mapping[str, Sequence[RunScores]]) -> Figure:
    figure, (panels,) = _panels(list(outcomes))
    for axes, runs in zip(panels, outcomes.values(), strict=True):
        counts = np.sum([run.scores.confusion for run in runs], axis=0)[:, :-1]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        _matrix(axes, shares, runs[0].classes, runs[0].classes)
        axes.set(xlabel="answer", ylabel="truth")
    return figure


def domain_weights(
    outcomes: Mapping[str, Sequence[Sequence[RunScores]]],
    scenarios: Sequence[Scenario],
    names: Sequence[str],
) -> Figure:
    """Outcomes are [seed][scenario]."""
    figure, (panels,) = _panels(list(outcomes))
    rows = [f"{names[labelled]} → {names[target]}" for target, labelled in scenarios]
    for axes, seeds in zip(panels, outcomes.values(), strict=True):
        weights = [
            [[run.domain_weights.get(name, np.nan) for name in names] for run in seed]
            for seed in seeds
        ]
        _matrix(axes, np.mean(weights, axis=0), rows, names)
    return figure


def curves(outcomes: Mapping[str, RunScores]) -> Figure:
    figure, (losses, pseudo_labels) = _panels(list(outcomes), rows=2)
    for above, below, outcome in zip(losses, pseudo_labels, outcomes.values(), strict=True):
        for name in dict.fromkeys(key for row in outcome.history for key in row if key != "step"):
            points = [(row["step"], row[name]) for row in outcome.history if name in row]
            axes = below if name.startswith("pseudo_label") else above
            axes.plot(*zip(*points, strict=True), label=name.replace("_", " "))
        above.set(xlabel="step", ylabel="loss")
        below.set(xlabel="step", ylim=(0, 1.05), visible=bool(below.lines))
        for axes in (above, below):
            if axes.lines:
                axes.legend()
    return figure


def embeddings(outcomes: Mapping[str, RunScores], names: Sequence[str]) -> Figure:
    """The same points twice: coloured by class, then by domain. Crosses are the unseen target."""
    figure, (by_class, by_domain) = _panels(list(outcomes), rows=2)
    for above, below, outcome in zip(by_class, by_domain, outcomes.values(), strict=True):
        features = np.concatenate(outcome.features)
        tsne = TSNE(perplexity=min(30, len(features) / 4), max_iter=500, random_state=0)
        ends = np.cumsum([len(part) for part in outcome.features])[:-1]
        parts = np.split(tsne.fit_transform(features), ends)
        for domain, (points, labels) in enumerate(zip(parts, outcome.feature_labels, strict=True)):
            marker = "x" if domain == SHOWN.target else "."
            x, y = points.T
            above.scatter(x, y, 14, [f"C{label}" for label in labels], marker=marker)
            below.scatter(x, y, 14, marker=marker, label=names[domain])
        above.set(xticks=[], yticks=[], ylabel="by class")
        below.set(xticks=[], yticks=[], ylabel="by domain")
    by_domain[0].legend()
    return figure


def _panels(titles: Sequence[str], rows: int = 1) -> tuple[Figure, list[list[Axes]]]:
    figure = Figure(figsize=(4.2 * len(titles), 3.8 * rows), layout="constrained")
    grid: list[list[Axes]] = figure.subplots(rows, len(titles), squeeze=False).tolist()
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title)
    return figure, grid


def _matrix(axes: Axes, shares: Doubles, rows: Sequence[str], columns: Sequence[str]) -> None:
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_yticks(range(len(rows)), rows)
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right")
    for row, column in np.argwhere(shares >= 0.005):
        share = shares[row, column]
        colour = "white" if share > 0.6 else "black"
        axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=colour, size=8)
