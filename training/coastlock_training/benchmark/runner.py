"""Running the studies in parallel processes. Each outcome is a file, so a benchmark resumes."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import torch

from coastlock.system.files import write_atomically
from coastlock_training.benchmark.data import Data
from coastlock_training.benchmark.runs import Run, RunScores
from coastlock_training.benchmark.studies import Row, Study
from coastlock_training.config import Schedule, configure
from coastlock_training.loop import OnStep


@dataclass(frozen=True)
class Benchmark:
    data: Data
    folder: Path
    seeds: int
    steps: int

    def rows(self, study: Study) -> list[Row]:
        return [row for row in study.rows if self.data.has_axis or not row.needs_axis]

    def runs(self, study: Study, row: Row, seed: int) -> list[Run]:
        """One for each of the study's scenarios."""
        # Every row gets the same rate on the short schedule: the paper's needs its 50 epochs.
        short = {"steps": self.steps, "learning_rate": Schedule().learning_rate}
        schedule = short if study.short else {}
        config = configure(row.settings, {"schedule": schedule, "seed": seed, "device": "cpu"})
        return [Run(config, row.protocol, scenario) for scenario in study.scenarios]

    def outcomes(self, study: Study, row: Row) -> list[list[RunScores]]:
        """[seed][scenario], for the seeds whose runs are all done."""
        paths = [list(map(self._path, self.runs(study, row, seed))) for seed in range(self.seeds)]
        return [
            [RunScores.model_validate_json(path.read_bytes()) for path in seed]
            for seed in paths
            if all(path.exists() for path in seed)
        ]

    def complete(
        self, studies: Sequence[Study], only: Sequence[str], jobs: int, on_run: OnStep
    ) -> None:
        """Perform the runs that are not done yet, of the rows in `only` if it names any."""
        runs = {
            self._path(run): run
            for seed in range(self.seeds)
            for study in studies
            for row in self.rows(study)
            for run in self.runs(study, row, seed)
            if not only or row.name in only
        }
        pending = {path: run for path, run in runs.items() if not path.exists()}
        done = len(runs) - len(pending)
        on_run(done, len(runs))
        (self.folder / "runs").mkdir(parents=True, exist_ok=True)
        for path, outcome in _perform(pending, self.data, jobs):
            write_atomically(path, outcome.model_dump_json().encode())
            on_run(done := done + 1, len(runs))

    def _path(self, run: Run) -> Path:
        return self.folder / "runs" / f"{run.key(self.data.fingerprint)}.json"


def _perform(runs: dict[Path, Run], data: Data, jobs: int) -> Iterator[tuple[Path, RunScores]]:
    context = multiprocessing.get_context("spawn")  # torch's thread pool does not survive a fork
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (data,))
    try:
        paths = {pool.submit(_work, run): path for path, run in runs.items()}
        for future in as_completed(paths):
            yield paths[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)


_data: Data


def _start_worker(data: Data) -> None:
    global _data
    _data = data
    torch.set_num_threads(1)


def _work(run: Run) -> RunScores:
    return run.perform(_data)
