"""Performing a benchmark's runs in parallel processes."""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from itertools import chain, zip_longest
from pathlib import Path

import torch

from coastlock.system.files import write_atomically
from coastlock_training.benchmark.data import Data
from coastlock_training.benchmark.plan import Benchmark
from coastlock_training.benchmark.runs import Run, RunScores
from coastlock_training.benchmark.studies import Row, Study
from coastlock_training.loop import OnStep


def complete(
    benchmark: Benchmark,
    rows: Sequence[tuple[Study, Row]],
    jobs: int,
    on_run: OnStep,
    models: bool = False,
) -> None:
    """Perform what is not done yet: the rows' trials, and then their runs, a seed at a time."""
    (benchmark.folder / "runs").mkdir(parents=True, exist_ok=True)
    context = multiprocessing.get_context("spawn")  # torch's thread pool does not survive a fork
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (benchmark.data,))
    try:
        for stage, keep in ((benchmark.trials, False), (benchmark.runs, models)):
            rounds = zip_longest(*(stage(study, row) for study, row in rows), fillvalue=())
            runs = list(chain.from_iterable(chain.from_iterable(rounds)))
            if runs:
                _perform(benchmark, runs, keep, pool, on_run)
    finally:
        pool.shutdown(cancel_futures=True)


def _perform(
    benchmark: Benchmark, runs: list[Run], models: bool, pool: Executor, on_run: OnStep
) -> None:
    distinct, paths = {benchmark.path(run): run for run in runs}, {}
    for path, run in distinct.items():
        model = benchmark.model_path(run)
        lacks_model = models and run.protocol != "classical" and not model.exists()
        if lacks_model or not path.exists():
            paths[pool.submit(_work, run, model if lacks_model else None)] = path
    on_run(done := len(distinct) - len(paths), len(distinct))
    for future in as_completed(paths):
        write_atomically(paths[future], future.result().model_dump_json().encode())
        on_run(done := done + 1, len(distinct))


_data: Data


def _start_worker(data: Data) -> None:
    global _data
    _data = data
    torch.set_num_threads(1)


def _work(run: Run, model: Path | None) -> RunScores:
    return run.perform(_data, model)
