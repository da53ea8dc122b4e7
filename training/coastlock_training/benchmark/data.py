"""The domains of a benchmark: simulated clutter, dwell files or folders of images."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np

from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.front_ends import FrontEnd
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.read import dwell_files
from coastlock.dwell.types import UNKNOWN, Dwell, Labels
from coastlock.errors import InputError
from coastlock.simulation.domains import paper_domain
from coastlock_training.benchmark.images import frozen_features, images_by_class, read_pixels
from coastlock_training.config import Augmentation, Config
from coastlock_training.domains import Domain
from coastlock_training.files import (
    domain_names,
    fit_front_end,
    named_classes,
    prepare_domain,
    read_labelled,
)

FEWEST_DOMAINS = 3  # a labelled one, an unlabelled one and the target
PULSES = (128, 256, 512, 1024)

_FINE_TUNING_RATE = 1e-4  # the paper's


def domain_paths(paths: Sequence[Path]) -> list[Path]:
    """Each path is a domain; a single folder holds the domains, as folders or else as files."""
    if len(paths) == 1 and paths[0].is_dir():
        folders = sorted(path for path in paths[0].glob("[!.]*") if path.is_dir())
        paths = folders if len(folders) >= FEWEST_DOMAINS else dwell_files(paths)
    if len(paths) < FEWEST_DOMAINS:
        raise InputError(f"found {len(paths)} domains; expected {FEWEST_DOMAINS} or more")
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a domain is given twice, so it would be its own target")
    return list(paths)


@dataclass
class Dwells:
    names: Sequence[str]
    dwells: Sequence[Sequence[Dwell]]  # by domain
    settings: dict[str, Any] = field(default_factory=dict)  # what these data ask of every run
    _front_ends: dict[tuple[int, str], FrontEnd] = field(default_factory=dict)
    _prepared: dict[FrontEnd, list[Domain]] = field(default_factory=dict)

    @classmethod
    def simulated(cls, cells_per_class: int) -> Self:
        dwells = [[paper_domain(np.random.default_rng(n), n, cells_per_class)] for n in PULSES]
        return cls([str(pulses) for pulses in PULSES], dwells)

    @classmethod
    def read(
        cls,
        paths: Sequence[Path],
        radar: RadarProfile = NO_PROFILE,
        classes: Sequence[str] | None = None,
    ) -> Self:
        """Imported tables are numbered alike, through `classes` or else their own names."""
        classes = classes or named_classes(paths, radar)
        dwells = [list(read_labelled(path, classes or (), radar)) for path in paths]
        for path, domain in zip(paths, dwells, strict=True):
            if not len(_labels(domain)):
                raise InputError(f"{path} has no `labels`, and each domain is scored in turn")
        _check_apart(paths, dwells)
        if not classes and dwells[0][0].axis is None:  # the labelled domain may lack the last one
            labels = np.concatenate([_labels(domain) for domain in dwells])
            classes = [f"class{label}" for label in range(int(labels.max()) + 1)]
        return cls(domain_names(paths), dwells, {"classes": classes})

    @property
    def has_axis(self) -> bool:
        return self.dwells[0][0].axis is not None

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self.names).encode())
        for index, domain in enumerate(self.dwells):
            for dwell in domain:
                digest.update(repr((index, dwell.values.shape, dwell.axis)).encode())
                digest.update(dwell.values.tobytes())
                digest.update(b"" if dwell.labels is None else dwell.labels.tobytes())
        return digest.hexdigest()

    def labelled_cells(self, domain: int) -> int:
        """With those that have no usable clutter."""
        return len(_labels(self.dwells[domain]))

    def prepared(self, config: Config, labelled: int) -> tuple[FrontEnd, list[Domain]]:
        """A front end fitted to the labelled domain alone, and each domain's usable cells."""
        asked = (
            labelled,
            config.model_dump_json(include={"front_end", "features"}, exclude_unset=True),
        )
        if asked not in self._front_ends:
            every = chain(*self.dwells)  # for their widths
            self._front_ends[asked] = fit_front_end(self.dwells[labelled], config, every)
        front_end = self._front_ends[asked]
        if front_end not in self._prepared:
            self._prepared[front_end] = [
                prepare_domain(name, dwells, front_end)
                for name, dwells in zip(self.names, self.dwells, strict=True)
            ]
        return front_end, self._prepared[front_end]


def _check_apart(paths: Sequence[Path], domains: Sequence[Sequence[Dwell]]) -> None:
    owners: dict[bytes, Path] = {}
    for path, dwells in zip(paths, domains, strict=True):
        for dwell in dwells:
            owner = owners.setdefault(hashlib.sha256(dwell.values.tobytes()).digest(), path)
            if owner != path:
                raise InputError(
                    f"{owner} and {path} hold the same dwell or table, so a target would be "
                    "trained on; remove one copy"
                )


def _labels(dwells: Sequence[Dwell]) -> Labels:
    known = [d.labels[d.labels != UNKNOWN] for d in dwells if d.labels is not None]
    return np.concatenate([np.empty(0, np.uint8), *known])


@dataclass
class Scenes:
    """Images as the backbone's features or, where it is fine-tuned, as their pixels."""

    domains: list[Domain]
    settings: dict[str, Any]
    fingerprint: str
    has_axis = False

    @classmethod
    def read(cls, paths: Sequence[Path], backbone: Path, cache: Path, fine_tune: bool) -> Self:
        found = [images_by_class(path) for path in paths]
        classes, domains = sorted(found[0]), []
        for path, images in zip(paths, found, strict=True):
            if sorted(images) != classes:
                raise InputError(
                    f"{path} has images of {sorted(images)}; expected {classes}, as in {paths[0]}"
                )
        digest = hashlib.sha256(backbone.read_bytes())
        for name, images in zip(domain_names(paths), found, strict=True):
            pixels = read_pixels([file for kind in classes for file in images[kind]])
            labels = np.repeat(np.arange(len(classes)), [len(images[kind]) for kind in classes])
            inputs = pixels if fine_tune else frozen_features(pixels, backbone, cache)
            domains.append(Domain(name, inputs, labels.astype(np.uint8)))
            digest.update(name.encode() + inputs.tobytes() + labels.tobytes())
        settings: dict[str, Any] = {
            "classes": classes,
            "network": {"dense": True, "backbone": backbone if fine_tune else None},
            "augmentation": Augmentation().model_dump(),  # it is made for spectra
        }
        if fine_tune:
            settings |= {
                "device": "auto",
                "schedule": {"learning_rate": _FINE_TUNING_RATE},
                "pseudo_labels": {"neighbours": 0},  # like pixels do not make like scenes
            }
        return cls(domains, settings, digest.hexdigest())

    @property
    def names(self) -> Sequence[str]:
        return [domain.name for domain in self.domains]

    def labelled_cells(self, domain: int) -> int:
        return len(self.domains[domain].inputs)

    def prepared(self, config: Config, labelled: int) -> tuple[FrontEnd, list[Domain]]:
        return FeaturesFrontEnd(bins=self.domains[0].inputs.shape[-1]), self.domains


Data = Dwells | Scenes
