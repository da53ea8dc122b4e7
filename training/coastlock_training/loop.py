"""The one training loop."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import torch
from torch import Tensor

from coastlock.dwell.types import UNKNOWN
from coastlock.errors import InputError
from coastlock.system.files import write_atomically
from coastlock_training.augmentation import augment
from coastlock_training.config import Schedule
from coastlock_training.domains import Batch, Sampler, Stream
from coastlock_training.methods.base import Losses, Method

Record = dict[str, float]
OnStep = Callable[[int, int], None]  # steps done, steps in all

_RECORDS = 50
_WARM_UP = 0.05


@dataclass(frozen=True)
class Checkpoint:
    """Where a run keeps its state. A state with another fingerprint is from another run."""

    path: Path
    fingerprint: str
    interval_s: float = 2


def total_steps(schedule: Schedule, streams: Sequence[Stream]) -> int:
    if schedule.epochs is None:
        return schedule.steps
    largest = max(len(stream.rows) for stream in streams if stream.labelled)
    return schedule.epochs * math.ceil(largest / schedule.batch)


def learning_rate(schedule: Schedule, progress: float) -> float:
    if schedule.decay == "halving":
        return schedule.learning_rate * 0.5 ** int(5 * progress)
    warmth = min(1, 0.1 + 0.9 * progress / _WARM_UP)
    return schedule.learning_rate * warmth * (1 + math.cos(math.pi * progress)) / 2


def fit(
    method: Method,
    streams: Sequence[Stream],
    checkpoint: Checkpoint | None = None,
    on_step: OnStep | None = None,
) -> list[Record]:
    """Train the method's network, and return its losses and pseudo-labels along the way."""
    config, device = method.config, method.network.temperature.device
    schedule, steps = config.schedule, total_steps(config.schedule, streams)
    sampler = Sampler(streams, schedule.batch, config.seed)
    optimiser = torch.optim.AdamW(
        method.parameters(), weight_decay=schedule.weight_decay, fused=True
    )
    first, history = _restore(checkpoint, method, optimiser) if checkpoint else (0, [])
    saved_at = monotonic()
    for step in range(first, steps):
        progress = step / steps
        optimiser.param_groups[0]["lr"] = learning_rate(schedule, progress)
        clean, labels = (part.to(device) for part in sampler.draw(step))
        losses = method.losses(Batch(augment(clean, config.augmentation), clean, labels), progress)
        optimiser.zero_grad()
        torch.autograd.backward(list(losses.values()))
        optimiser.step()
        if (steps - 1 - step) % math.ceil(steps / _RECORDS) == 0:
            history.append(_record(step, losses, method.pseudo_labels, sampler.truth(step)))
        if checkpoint and monotonic() - saved_at >= checkpoint.interval_s:
            _save(checkpoint, method, optimiser, step + 1, history)
            saved_at = monotonic()
        if on_step:
            on_step(step + 1, steps)
    return history


def _record(step: int, losses: Losses, pseudo_labels: Tensor | None, truth: Tensor) -> Record:
    record = {"step": step + 1, **{name: loss.item() for name, loss in losses.items()}}
    if not math.isfinite(sum(record.values())):
        raise InputError(f"training diverged by step {step + 1}; lower `schedule.learning_rate`")
    if pseudo_labels is not None:
        guessed, truth = pseudo_labels.cpu(), truth[-len(pseudo_labels) :]
        kept = guessed != UNKNOWN
        record["pseudo_label_share"] = kept.float().mean().item()
        if (checked := kept & (truth != UNKNOWN)).any():
            record["pseudo_label_precision"] = (guessed == truth)[checked].float().mean().item()
    return record


def _save(
    checkpoint: Checkpoint,
    method: Method,
    optimiser: torch.optim.Optimizer,
    step: int,
    history: list[Record],
) -> None:
    on_cuda = method.network.temperature.is_cuda
    state = {
        "fingerprint": checkpoint.fingerprint,
        "step": step,
        "history": history,
        "method": method.state_dict(),
        "optimiser": optimiser.state_dict(),
        "random": torch.get_rng_state(),
        "cuda_random": torch.cuda.get_rng_state() if on_cuda else None,
    }
    torch.save(state, content := io.BytesIO())
    write_atomically(checkpoint.path, content.getvalue())


def _restore(
    checkpoint: Checkpoint, method: Method, optimiser: torch.optim.Optimizer
) -> tuple[int, list[Record]]:
    if not checkpoint.path.exists():
        return 0, []
    try:
        state = torch.load(checkpoint.path, map_location="cpu", weights_only=True)
        fingerprint = state["fingerprint"]
    except Exception as error:  # torch's reader raises many kinds
        raise InputError(f"{checkpoint.path} is damaged; delete it to start again") from error
    if fingerprint != checkpoint.fingerprint:
        raise InputError(
            f"{checkpoint.path} is from an interrupted run with other data or settings; "
            "repeat that command to finish it, or delete the file"
        )
    method.load_state_dict(state["method"])
    optimiser.load_state_dict(state["optimiser"])
    torch.set_rng_state(state["random"])
    if state["cuda_random"] is not None and method.network.temperature.is_cuda:
        torch.cuda.set_rng_state(state["cuda_random"])
    return state["step"], state["history"]
