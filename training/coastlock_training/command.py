"""What `coastlock train` does: from files to a model version."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.errors import InputError
from coastlock_training.applicable import check_input_settings, check_method_settings
from coastlock_training.config import Config
from coastlock_training.files import choose_front_end, named_classes, read_domains
from coastlock_training.progress import progress_bar
from coastlock_training.train import train
from coastlock_training.versions import refuse_to_overwrite, write_version


def train_version(
    config: Config,
    out: Path,
    radar: RadarProfile = NO_PROFILE,
    given: Mapping[str, Any] | None = None,
) -> Iterator[str]:
    """Yields the lines to show. Until it is done, the run's state lies beside `out`.

    `given` holds the user's own settings, which must all apply.
    """
    refuse_to_overwrite(out)
    check_method_settings(given or {}, config.method)
    if not config.labelled:
        raise InputError("training needs a labelled domain: give --labelled FILE")
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)  # a batch this small gains nothing from more, and they spin
    front_end = choose_front_end(config.labelled, config, radar)
    check_input_settings(given or {}, spectra=not isinstance(front_end, FeaturesFrontEnd))
    classes = config.classes or named_classes(config.labelled, radar)
    config = config.model_copy(update={"classes": classes})
    unlabelled = () if config.method == "erm" else config.unlabelled
    domains = read_domains(config.labelled, unlabelled, front_end, radar, classes)
    checkpoint = out.resolve().with_name(f"{out.resolve().name}.checkpoint")
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        yield f"Found an interrupted run in {checkpoint}"
    with progress_bar(f"Training {config.method}") as advance:
        trained = train(domains, front_end, config, checkpoint=checkpoint, on_step=advance)
    write_version(trained, out)
    checkpoint.unlink(missing_ok=True)

    yield f"Wrote {out}: {config.method}, {config.recipe} recipe, {front_end.name} front end"
    if isinstance(front_end, FeaturesFrontEnd) and front_end.resizes:
        yield f"Tables of other widths are resized to {front_end.bins} bins"
    yield f"Domains: {', '.join(trained.domains)}"
    yield f"Classes: {', '.join(trained.classes)}"
    late = trained.history[-5:]
    for name in ("share", "precision"):
        if values := [row[key] for row in late if (key := f"pseudo_label_{name}") in row]:
            yield f"Pseudo-label {name} at the end: {sum(values) / len(values):.0%}"
    if isinstance(held_out := trained.scores.get("held_out"), dict):
        yield (
            f"Accuracy on held-out cells of the labelled domains: {held_out['accuracy']:.1%} of "
            f"{held_out['cells']}. That leaves out cells with no label or no usable clutter, and a "
            "new domain may score lower: `coastlock evaluate` measures one"
        )
    else:
        yield "Nothing was held out, so there is no score, and the confidence is not calibrated"
