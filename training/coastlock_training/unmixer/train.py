"""The unmixer's training, on scenes that are never shown twice."""

from collections.abc import Iterator
from time import monotonic

import torch
from torch import Tensor, nn

from coastlock_training.unmixer.comparer import Comparer
from coastlock_training.unmixer.losses import losses
from coastlock_training.unmixer.reader import Reader
from coastlock_training.unmixer.scenes import Batch, Scenes

_GRIDS = (96, 24), (80, 32), (128, 32), (64, 16), (80, 24)
_WEIGHTS = {"shift": 0.1, "land": 4.0, "map": 1.5, "first share": 0.7, "second share": 1.0}
_OTHER_WEIGHT, _FIT_WEIGHT = 0.4, 0.05
_WARM_STEPS, _PLAIN_STEPS, _REPORT_S = 60, 300, 20.0


class Unmixer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reader, self.comparer = Reader(), Comparer()
        self.steps = 0  # of training so far

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with torch.autocast(batch.band.device.type, torch.bfloat16):
            *reading, shifts = self.reader(batch.band, batch.range_km, batch.facts)
            land = torch.cat([batch.first.land, batch.second.land])
            answers = self.comparer(
                *(torch.cat([part, part]).bfloat16() for part in reading),
                land.contiguous(memory_format=torch.channels_last),
                torch.cat([batch.first.short_km, batch.second.short_km]),
            )
        return losses(
            batch, reading[-1].float(), shifts.float(), *answers.float().contiguous().chunk(2)
        )


def train(
    unmixer: Unmixer, scenes: Scenes, seconds: float, cells: int, rate: float
) -> Iterator[dict[str, float]]:
    """Trains for so long on batches of about so many cells, and yields the losses as it goes."""
    matrices = [weight for weight in unmixer.parameters() if weight.ndim == 2]
    biases = [bias for bias in unmixer.parameters() if bias.ndim == 1]
    optimisers: tuple[torch.optim.Optimizer, ...] = (
        torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(biases),
    )
    start, step, recent, reported = monotonic(), 0, [], 0.0
    while (done := (monotonic() - start) / seconds) < 1:
        step, grid = step + 1, _GRIDS[step % len(_GRIDS)]
        found = unmixer(scenes.draw(cells // (grid[0] * grid[1]), grid))
        # Until the spectra are read, the fit would only learn to give them no weight.
        weights = _WEIGHTS | {"fit": _FIT_WEIGHT * min(max(unmixer.steps / _PLAIN_STEPS - 1, 0), 1)}
        unmixer.steps += 1
        total = sum(weights.get(name, _OTHER_WEIGHT) * loss for name, loss in found.items())
        unmixer.zero_grad()
        torch.as_tensor(total).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(unmixer.parameters(), 1.0)
        for parameter in unmixer.parameters():
            assert parameter.grad is not None
            parameter.grad.nan_to_num_(0.0, 0.0, 0.0)  # to test for them would make a GPU wait
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / _WARM_STEPS, 1, 1.5 * (1 - done))
            optimiser.step()
        recent.append(torch.stack(list(found.values())).detach())
        if done * seconds > reported + _REPORT_S:
            means = torch.stack(recent).nanmean(0).tolist()
            yield {"step": step, **dict(zip(found, means, strict=True))}
            recent, reported = [], done * seconds
