"""Which runs a benchmark needs, and which it has. Each outcome is a file, so it resumes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coastlock.errors import InputError
from coastlock_training.benchmark.data import Data
from coastlock_training.benchmark.runs import Run, RunScores
from coastlock_training.benchmark.studies import Row, Scenario, Settings, Study, each_target
from coastlock_training.config import Config, configure

TUNING_SEED = 2**31  # no table uses it

# The same four trials for every method, as factors of the learning rate and of `alignment`.
# ERM has nothing to align, so it spends them all on the rate.
_TRIALS = (1, 1), (1, 0.1), (1 / 3, 1), (1 / 3, 0.1)
_ERM_TRIALS = (1, 1), (3, 1), (1 / 3, 1), (1 / 9, 1)
_SET_BY_THE_STUDIES = {"method", "recipe", "seed", "labelled", "unlabelled"}


@dataclass(frozen=True)
class Benchmark:
    data: Data
    folder: Path
    seeds: int | None = None  # unset: each study's own number
    settings: Sequence[Settings] = field(default_factory=list)  # the user's, for every row

    def __post_init__(self) -> None:
        for name in _SET_BY_THE_STUDIES & {key for layer in self.settings for key in layer}:
            raise InputError(f"the setting `{name}` cannot apply: a benchmark sets it for each run")

    def rows(self, study: Study) -> list[Row]:
        return [row for row in study.rows if self.data.has_axis or row.protocol != "classical"]

    def scenarios(self, study: Study) -> list[Scenario]:
        return study.scenarios(len(self.data.names))

    def trials(self, study: Study, row: Row) -> list[list[Run]]:
        """[target][trial]: the runs among which a row's rate and alignment are chosen."""
        if not study.tuned or row.protocol == "classical":
            return []
        row = row.tuned_as or row
        configs = [self._config(study, row, TUNING_SEED, t) for t in self._choices(study, row)]
        return [
            [Run(config, row.protocol, scenario) for config in configs]
            for scenario in each_target(len(self.data.names))
        ]

    def runs(self, study: Study, row: Row) -> list[list[Run]]:
        """[seed][scenario], or nothing until the row's trials are done.

        For each target, the trial that does best on the other sources gives the settings. No
        cell of that target has any part in the choice.
        """
        trials = self.trials(study, row)
        if not all(self.is_done(run) for runs in trials for run in runs):
            return []
        choices, chosen = self._choices(study, row.tuned_as or row), {}
        for target, runs in enumerate(trials):
            accuracies = [self.outcome(run).source_accuracy or 0 for run in runs]
            chosen[target] = choices[accuracies.index(max(accuracies))]
        return [
            [
                Run(self._config(study, row, seed, chosen.get(at.target, {})), row.protocol, at)
                for at in self.scenarios(study)
            ]
            for seed in range(self.seeds or study.seeds)
        ]

    def outcomes(self, study: Study, row: Row) -> dict[int, list[RunScores]]:
        """By seed and scenario, for the seeds whose runs are all done."""
        return {
            seed: list(map(self.outcome, runs))
            for seed, runs in enumerate(self.runs(study, row))
            if all(map(self.is_done, runs))
        }

    def finished(self, study: Study, row: Row) -> Iterator[Run]:
        """The trials, then the runs of the table."""
        for runs in (*self.trials(study, row), *self.runs(study, row)):
            yield from filter(self.is_done, runs)

    def path(self, run: Run) -> Path:
        return self.folder / "runs" / f"{run.key(self.data)}.json"

    def model_path(self, run: Run) -> Path:
        return self.folder / "models" / run.key(self.data)

    def is_done(self, run: Run) -> bool:
        return self.path(run).exists()

    def outcome(self, run: Run) -> RunScores:
        return RunScores.model_validate_json(self.path(run).read_bytes())

    def _choices(self, study: Study, row: Row) -> list[Settings]:
        config = self._config(study, row, TUNING_SEED, {})
        return [
            {
                "schedule": {"learning_rate": rate * config.schedule.learning_rate},
                "alignment": alignment * config.alignment,
            }
            for rate, alignment in (_ERM_TRIALS if config.method == "erm" else _TRIALS)
        ]

    def _config(self, study: Study, row: Row, seed: int, tuning: Settings) -> Config:
        # Every label trains, as in the paper. Networks this small are quickest on the CPU.
        base = {"seed": seed, "device": "cpu", "schedule": {"held_out": 0}}
        shared = base, study.treatment, self.data.settings, *self.settings
        return configure(*shared, tuning, row.settings)
