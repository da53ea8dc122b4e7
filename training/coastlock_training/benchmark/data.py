"""The four domains of a benchmark, simulated or from files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from coastlock.clutter.front_ends import FrontEnd
from coastlock.dwell.read import dwell_files, dwells_in
from coastlock.dwell.types import UNKNOWN, Dwell
from coastlock.errors import InputError
from coastlock.simulation.domains import paper_domain
from coastlock_training.config import Config
from coastlock_training.domains import Domain
from coastlock_training.files import domain_names, fit_front_end, prepare_domain

DOMAINS = 4
PULSES = (128, 256, 512, 1024)


@dataclass
class Data:
    names: Sequence[str]
    dwells: Sequence[Sequence[Dwell]]  # by domain
    _prepared: dict[FrontEnd, list[Domain]] = field(default_factory=dict)

    @classmethod
    def simulated(cls, cells_per_class: int) -> Self:
        dwells = [[paper_domain(np.random.default_rng(n), n, cells_per_class)] for n in PULSES]
        return cls([str(pulses) for pulses in PULSES], dwells)

    @classmethod
    def read(cls, paths: Sequence[Path]) -> Self:
        """Four files or folders, or one folder of four files."""
        paths = dwell_files(paths) if len(paths) == 1 else paths
        if len(paths) != DOMAINS:
            raise InputError(f"found {len(paths)} domains; expected {DOMAINS}")
        dwells = [list(dwells_in([path])) for path in paths]
        for path, domain in zip(paths, dwells, strict=True):
            if all(dwell.labels is None or (dwell.labels == UNKNOWN).all() for dwell in domain):
                raise InputError(f"{path} has no `labels`, and each domain is scored in turn")
        return cls(domain_names(paths), dwells)

    @property
    def has_axis(self) -> bool:
        return self.dwells[0][0].axis is not None

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for dwell in (dwell for domain in self.dwells for dwell in domain):
            digest.update(dwell.values.tobytes() + np.asarray(dwell.labels).tobytes())
        return digest.hexdigest()

    def front_end(self, config: Config, labelled: int) -> FrontEnd:
        return fit_front_end(self.dwells[labelled], config)

    def domains(self, front_end: FrontEnd) -> list[Domain]:
        """Each domain's usable cells, with their labels."""
        if front_end not in self._prepared:
            self._prepared[front_end] = [
                prepare_domain(name, dwells, front_end)
                for name, dwells in zip(self.names, self.dwells, strict=True)
            ]
        return self._prepared[front_end]
