"""Before and after, in words and as a picture."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from coastlock.dwell.types import Labels, label_names
from coastlock.models.model import Model
from coastlock.pipeline import process
from coastlock.results.picture import ACCENT, INK, draw_grid, label_colours, plain
from coastlock_training.adaptation.guard import Verdict, scored_cells
from coastlock_training.adaptation.recordings import Recording


def report(verdict: Verdict) -> Iterator[str]:
    evidence = verdict.evidence
    rows = (
        ("Error on held-out dwells", evidence.error, ".2%"),
        ("  with the classes balanced", evidence.balanced_error, ".2%"),
        ("Trusted fixes", evidence.trusted_fixes, ".0f"),
        ("  median 95 % radius, km", evidence.error95_km, ".1f"),
        ("Error on the sources", evidence.source_error, ".2%"),
    )
    yield f"{'':<28}{'before':>9}{'after':>9}"
    for title, change, form in rows:
        if change:
            yield f"{title:<28}{change.before:>9{form}}{change.after:>9{form}}"
    if evidence.error:
        yield "The errors leave out cells whose class is in doubt, or unlabelled."
    yield _headline(verdict)


def picture(verdict: Verdict, recordings: Sequence[Recording], model: Model) -> bytes:
    """A PNG of each scored dwell's error, and of the dwell with the median gain. It has no place.

    With no scored dwell, it shows how the new model reads the first one.
    """
    figure = Figure(figsize=(12, 5), layout="constrained")
    figure.suptitle(plain(_headline(verdict)), wrap=True)
    maps: dict[str, Labels] = {}
    if scored := [r for r in recordings if r.is_scored]:
        errors = np.array([(c[1:] != c[0]).mean(axis=1) for c in map(scored_cells, scored)])
        middle = np.argsort(errors[:, 0] - errors[:, 1])[len(scored) // 2]
        chart, *panels = figure.subplots(1, 4, width_ratios=[2, 1, 1, 1])
        _draw_errors(chart, 100 * errors)
        shown = scored[middle]
        maps[f"Dwell {middle + 1}: labels"] = shown.labels
    else:
        shown, panels = recordings[0], list(figure.subplots(1, 2))
    maps["Before"] = shown.before.map.labels
    maps["After"] = (shown.after or process(shown.dwell, model)).map.labels

    classes = model.manifest.classes
    colours = label_colours(len(classes))
    for axes, (title, labels) in zip(panels, maps.items(), strict=True):
        draw_grid(axes, colours[labels])
        axes.set_title(title)
    names = label_names(classes)
    key = [Patch(color=colours[k], label=plain(name)) for k, name in names.items()]
    figure.legend(handles=key[:24], loc="outside lower right", ncols=8, frameon=False)
    figure.savefig(file := io.BytesIO(), format="png", dpi=120)
    return file.getvalue()


def _draw_errors(axes: Axes, percent: np.ndarray) -> None:
    numbers = np.arange(1, len(percent) + 1)
    axes.vlines(numbers, percent[:, 0], percent[:, 1], color="0.7", zorder=1)
    axes.scatter(numbers, percent[:, 0], facecolors="white", edgecolors=INK, label="before")
    axes.scatter(numbers, percent[:, 1], color=ACCENT, label="after")
    axes.set(title="Each dwell, held out", xlabel="dwell", ylabel="wrong cells, %")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)


def _headline(verdict: Verdict) -> str:
    return f"{'Better' if verdict.better else 'Not offered for promotion'}: {verdict.reason}."
