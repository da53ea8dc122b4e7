"""What a model should still know after adapting: to replay, and to check for forgetting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coastlock.clutter.front_ends import FrontEnd
from coastlock_training.adaptation.site_domain import SITE
from coastlock_training.domains import Domain, Stream, pooled
from coastlock_training.shipped import DWELLS, simulated_domain
from coastlock_training.simulated import Source

_CHECKED_DWELLS = 0.25  # for each replayed one
_CHECKED_CELLS = 0.1  # of a labelled source
_FIRST_SEED = 1000  # the shipped model was trained and scored on lower ones
# What the first shipped model learned from. It has nothing to forget of the later kinds.
_FIRST_DWELLS: dict[Source, int] = {"calm": 3, "rough": 10, "unusual": 10, "surface-wave": 14}


@dataclass(frozen=True)
class Sources:
    replay: Sequence[Domain] = ()
    checks: Sequence[Domain] = ()  # never trained on; the guard looks at each by itself


def knows_the_simulator(domains: Sequence[str]) -> bool:
    """Whether a model with these domains is a shipped one, or was adapted from one."""
    return _FIRST_DWELLS.keys() <= set(domains)


def simulated_sources(front_end: FrontEnd, dwells: int, seed: int) -> Sources:
    """The simulator's kinds of dwell, in the shipped model's proportions."""
    counts = _FIRST_DWELLS if front_end.revision == 1 else DWELLS

    def domains(total: float, seed: int) -> list[Domain]:
        share = total / sum(counts.values())
        return [
            simulated_domain(kind, max(2, round(share * count)), seed, front_end)
            for kind, count in counts.items()
        ]

    seed = _FIRST_SEED + 2 * seed
    checks = domains(_CHECKED_DWELLS * dwells, seed + 1)
    return Sources(domains(dwells, seed), [pooled("simulated", checks)])


def labelled_sources(domains: Sequence[Domain], seed: int) -> Sources:
    rng, replay, checks = np.random.default_rng(seed), [], []
    for domain in domains:
        named = replace(domain, name=f"earlier {SITE}") if domain.name == SITE else domain
        kept, held = Stream.of(named).split(_CHECKED_CELLS, rng)
        replay.append(named.take(kept.rows))
        checks += [named.take(held.rows)] if len(held.rows) else []
    return Sources(replay, [pooled("labelled", checks)] if checks else [])
