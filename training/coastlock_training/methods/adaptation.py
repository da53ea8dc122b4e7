"""The base of the methods that see the target's own spectra. The target is the last domain."""

from collections.abc import Sequence

from coastlock.errors import InputError
from coastlock_training.domains import Domain, Stream
from coastlock_training.methods.base import Method


class Adaptation(Method):
    """Batches hold the labelled sources, then the target without its labels."""

    @classmethod
    def streams(cls, domains: Sequence[Domain]) -> list[Stream]:
        sources = [stream for stream in map(Stream.of, domains[:-1]) if stream.labelled]
        if not sources:
            raise InputError(
                "adaptation needs a labelled source domain, then the target as the last"
            )
        return [*sources, Stream.unlabelled(domains[-1])]
