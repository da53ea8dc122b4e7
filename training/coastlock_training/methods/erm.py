"""Empirical risk minimisation: cross-entropy on the labelled domains, and nothing else."""

from collections.abc import Sequence

from coastlock_training.domains import Batch, Domain, Stream
from coastlock_training.methods.base import Losses, Method, class_loss


class Erm(Method):
    @classmethod
    def streams(cls, domains: Sequence[Domain]) -> list[Stream]:
        return [stream for stream in super().streams(domains) if stream.labelled]

    def losses(self, batch: Batch, progress: float) -> Losses:
        return {"class": class_loss(self.classify(self.network.shared(batch.inputs)), batch.labels)}
