"""From what the user asked for to a starting model, its sources and a way to learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.types import CLUTTER_CLASSES, UNKNOWN, Dwell, Labels
from coastlock.earth.land_mask import LandMask
from coastlock.errors import InputError
from coastlock_training.adaptation.recordings import Recording
from coastlock_training.adaptation.replay import fine_tune
from coastlock_training.adaptation.site_domain import SITE, site_domain
from coastlock_training.adaptation.sources import (
    Sources,
    knows_the_simulator,
    labelled_sources,
    simulated_sources,
)
from coastlock_training.applicable import check_input_settings, check_start_settings
from coastlock_training.config import Config, configure
from coastlock_training.domains import pooled
from coastlock_training.files import choose_front_end, named_classes, prepare_domain, read_domains
from coastlock_training.progress import progress_bar
from coastlock_training.train import Trained, train
from coastlock_training.versions import read_version

_FOR_SPECTRA = {"schedule": {"steps": 500, "batch": 192, "learning_rate": 5e-4, "decay": "cosine"}}


@dataclass(frozen=True)
class Adaptation:
    files: Sequence[Path]
    start: Path  # a model version
    method: str = "coastline"
    settings: Sequence[Mapping[str, Any]] = ()  # layers for `configure`
    replay_dwells: int = 600
    land_mask: LandMask = field(default_factory=LandMask.world)
    start_was_named: bool = True  # else it may give way to a model of the labelled sources
    radar: RadarProfile = NO_PROFILE  # of `files` and the labelled sources

    @property
    def given(self) -> dict[str, Any]:
        """The user's own settings, by section."""
        return {key: value for layer in self.settings for key, value in layer.items()}

    def config(self, spectra: bool = False) -> Config:
        method = "erm" if self.method == "coastline" else self.method
        return configure(_FOR_SPECTRA if spectra else {}, *self.settings, {"method": method})


def starting_model(
    adaptation: Adaptation, config: Config, dwells: Sequence[Dwell]
) -> tuple[Trained, bool]:
    """Also whether it is new: `features` that no model yet takes start from their sources alone."""
    start = read_version(adaptation.start)
    front_end, sample = start.front_end, dwells[0]
    fits = isinstance(front_end, FeaturesFrontEnd) and (
        front_end.resizes or front_end.bins == sample.values.shape[-1]
    )
    if sample.axis is not None or fits or adaptation.start_was_named:
        check_start_settings(adaptation.given, start)
        return start, False
    if not config.labelled:
        raise InputError(
            "the active model does not take these `features`; give --labelled FILE for each "
            "source, and --model DIR if one has been trained on them"
        )
    check_input_settings(adaptation.given, spectra=False)
    front_end = choose_front_end(config.labelled, config, adaptation.radar, dwells)
    classes = config.classes or named_classes(config.labelled, adaptation.radar)
    sources = labelled_sources(
        read_domains(config.labelled, (), front_end, adaptation.radar, classes), config.seed
    )
    alone = config.model_copy(update={"method": "erm", "classes": classes})
    with progress_bar("Training on the sources alone") as advance:
        return train(
            sources.replay, front_end, alone, held_out=sources.checks, on_step=advance
        ), True


def find_sources(adaptation: Adaptation, config: Config, start: Trained) -> Sources:
    """The labelled files, else the simulator. A model that knows the simulator is checked on it."""
    front_end, seed = start.front_end, config.seed
    if not config.labelled:
        if isinstance(front_end, FeaturesFrontEnd) or start.classes != CLUTTER_CLASSES:
            raise InputError(
                "the simulator cannot make this model's input or classes; "
                "give the data that it learned from as --labelled FILE"
            )
        return simulated_sources(front_end, adaptation.replay_dwells, seed)
    domains = read_domains(config.labelled, (), front_end, adaptation.radar, start.classes)
    given = labelled_sources(domains, seed)
    for domain in (*given.replay, *given.checks):
        check_labels(domain.name, np.asarray(domain.labels), start)
    if not knows_the_simulator(start.domains):
        return given
    simulated = simulated_sources(front_end, adaptation.replay_dwells, seed)
    replay = (
        [*simulated.replay, *given.replay] if adaptation.method == "coastline" else given.replay
    )
    return Sources(replay, [*simulated.checks, *given.checks])


def check_labels(name: str, labels: Labels, start: Trained) -> None:
    if (top := labels[labels != UNKNOWN].max(initial=0)) >= len(start.classes):
        raise InputError(
            f"{name}: `labels` holds {top}; "
            f"expected the model's classes, 0 to {len(start.classes) - 1}, or {UNKNOWN}"
        )


@dataclass(frozen=True)
class Plan:
    method: str
    config: Config
    start: Trained
    sources: Sources

    def learn(self, recordings: Sequence[Recording], title: str) -> Trained:
        """Always from the starting model, so that early labels leave no trace in later rounds."""
        start, config, replay = self.start, self.config, self.sources.replay
        with progress_bar(title) as advance:
            if self.method == "coastline":
                site = site_domain(recordings, start.front_end, config.seed)
                return fine_tune(start, pooled("replay", replay), site, config, advance)
            site = prepare_domain(SITE, (each.dwell for each in recordings), start.front_end)
            return train(
                [*replay, site],
                start.front_end,
                config,
                start=start,
                held_out=self.sources.checks,
                on_step=advance,
            )
