"""What `coastlock adapt` does: from recorded dwells to a judged model version."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from coastlock.dwell.classes import renumbered
from coastlock.errors import InputError
from coastlock.models.manifest import GRAPH_FILE
from coastlock.models.model import Model
from coastlock.system.files import write_atomically
from coastlock_training.adaptation import guard, report
from coastlock_training.adaptation.plan import (
    Adaptation,
    Plan,
    check_labels,
    find_sources,
    starting_model,
)
from coastlock_training.adaptation.recordings import Recording, read_dwells
from coastlock_training.adaptation.rounds import cross_fit, served
from coastlock_training.applicable import check_method_settings
from coastlock_training.versions import refuse_to_overwrite, write_version

PICTURE_FILE = "adaptation.png"

_MOST_ROUNDS = 3


def adapt_version(adaptation: Adaptation, out: Path) -> Iterator[str]:
    """Yields the lines to show. The version is written whatever the verdict."""
    refuse_to_overwrite(out)
    out.resolve().parent.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    # A file written for `train` may hold the settings of the starting model's own method.
    check_method_settings(adaptation.given, adaptation.method, "msadgn")
    dwells, notes = read_dwells(
        adaptation.files,
        adaptation.config().labelled,
        labels=adaptation.method == "dada",
        radar=adaptation.radar,
    )
    yield from notes
    config = adaptation.config(spectra=next(iter(dwells.values())).axis is not None)
    start, is_new = starting_model(adaptation, config, list(dwells.values()))
    old = served(start) if is_new else Model.load(adaptation.start, "cpu")
    yield f"Starting from {'the sources alone' if is_new else adaptation.start}"

    land_mask = None if adaptation.method == "dada" else adaptation.land_mask
    recordings, faults = [], []
    for name, dwell in dwells.items():
        try:
            recordings.append(Recording.of(renumbered(dwell, start.classes), old, land_mask))
        except InputError as error:
            faults.append(f"{name}: {error}")
        else:
            check_labels(name, recordings[-1].labels, start)
    if not recordings:
        raise InputError(faults[0])
    yield from (f"Left out {fault}" for fault in faults)
    if land_mask is None and not any(recording.is_labelled for recording in recordings):
        raise InputError("dada needs a few `labels` in the dwells; found none")

    plan = Plan(
        adaptation.method, config, start, sources := find_sources(adaptation, config, start)
    )
    most_rounds = _MOST_ROUNDS if adaptation.method == "coastline" else 1
    recordings, rounds = cross_fit(recordings, plan.learn, land_mask, most_rounds)
    new = plan.learn(recordings, "Training on all dwells")
    evidence = guard.gather(recordings, sources.checks, start, new)
    verdict = guard.judge(evidence, _why_unscored(recordings))
    parent = old.manifest.checksums[GRAPH_FILE]
    judged = replace(
        new,
        training={**new.training, "adaptation": {"method": adaptation.method, "parent": parent}},
        scores={"adaptation": verdict.model_dump(mode="json")},
    )
    write_version(judged, out)
    picture = report.picture(verdict, recordings, Model.load(out, "cpu"))
    write_atomically(out / PICTURE_FILE, picture)

    labelled = sum(recording.is_labelled for recording in recordings)
    yield (
        f"Method: {adaptation.method}. Dwells: {len(recordings)}. With labels: {labelled}. "
        f"Rounds of holding out: {rounds}."
    )
    yield from report.report(verdict)
    yield f"Wrote {out}, with the picture {PICTURE_FILE}"


def _why_unscored(recordings: Sequence[Recording]) -> str:
    refusals = Counter(r.before.fix.reason for r in recordings if r.before.fix)
    if any(recording.is_labelled and recording.after for recording in recordings):
        return "no cell has a label that both models' fixes give, or that needs neither"
    if any(recording.is_labelled for recording in recordings):
        return "only one dwell has labels, so none could be held out; record 16 or more"
    if refusals:
        return (
            "no dwell has a trusted fix, so there are no labels to compare the models on "
            f"({refusals.most_common(1)[0][0]})"
        )
    return (
        "the dwells cannot be registered, so there are no labels to compare the models on; "
        "use `coastlock evaluate` on labelled dwells to judge it"
    )
