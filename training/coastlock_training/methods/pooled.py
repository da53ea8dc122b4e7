"""The base of the adaptation methods that the MSADGN paper uses for generalisation."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from coastlock_training.domains import Batch, Domain, Stream
from coastlock_training.methods.base import Losses, Method, class_loss


class PooledAlignment(Method):
    """Aligns the labelled domains' features with those of all the unlabelled ones, taken as one."""

    needs_unlabelled = True

    @classmethod
    def streams(cls, domains: Sequence[Domain]) -> list[Stream]:
        streams = super().streams(domains)
        labelled = [stream for stream in streams if stream.labelled]
        rest = [stream.domain for stream in streams if not stream.labelled]
        if len(rest) < 2:
            return streams
        inputs = np.concatenate([domain.inputs for domain in rest])
        pool = Domain(" + ".join(domain.name for domain in rest), inputs)
        return [*labelled, Stream.unlabelled(pool)]

    def losses(self, batch: Batch, progress: float) -> Losses:
        features = self.network.shared(batch.inputs)
        sources, pool = features[:-1], features[-1]
        return {
            "class": class_loss(self.classify(sources), batch.labels[:-1]),
            "invariant": self.discrepancy(sources.flatten(0, 1), pool, progress),
        }

    def discrepancy(self, source: Tensor, pool: Tensor, progress: float) -> Tensor:
        """Between two sets of [sample, feature]."""
        raise NotImplementedError
