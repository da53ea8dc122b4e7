"""What each table of the report compares, on which scenarios."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, Literal, NamedTuple

from coastlock_training.benchmark.data import DOMAINS
from coastlock_training.config import Augmentation

Settings = Mapping[str, Any]

# What a run is given. Adaptation sees half of the target, and is scored on the other half.
Protocol = Literal[
    "generalise",  # one labelled domain and two unlabelled ones
    "classical",  # nothing
    "adapt",  # one labelled source, and the target without labels
    "few-labels",  # the same, with a few target labels
    "sources",  # three labelled sources, and the target without labels
    "missing-class",  # the same, with another class taken out of each source
]


class Scenario(NamedTuple):
    target: int
    labelled: int


@dataclass(frozen=True)
class Row:
    name: str
    settings: Settings
    protocol: Protocol = "generalise"
    needs_axis: bool = False


@dataclass(frozen=True)
class Study:
    title: str
    scenarios: Sequence[Scenario]
    rows: Sequence[Row]
    short: bool = True  # on the short schedule, rather than the rows' own


ALL = [Scenario(*pair) for pair in permutations(range(DOMAINS), 2)]
EACH_TARGET = [Scenario(0, 2), Scenario(1, 0), Scenario(2, 3), Scenario(3, 1)]
ABLATED = EACH_TARGET[2:]  # the paper's LRS → M and SRM → L

_ERM = Row("ERM", {"method": "erm"})
_PAPER = Row("MSADGN, paper", {"recipe": "paper"})
_DEFAULT = Row("MSADGN, default", {"recipe": "default"})
_RIVALS = ("ddc", "dan", "dann", "dsdgn", "dfgn", "bpl", "adgn")
_PRINTED_CHOICE = {"alpha": 0.2, "selection": "dynamic"}
_FIFTY_EPOCHS = {"schedule": {"epochs": 50}}


def _paper(name: str, **changes: Settings) -> Row:
    return Row(name, {"recipe": "paper", **changes})


def _default(name: str, **changes: Settings) -> Row:
    return Row(name, {"recipe": "default", **changes})


def _multi_source(title: str, protocol: Protocol) -> Study:
    method = {"method": "camsda-rmm"}
    rows: dict[str, Settings] = {
        "Sources only": {"method": "erm"},
        "CAMSDA-RMM": method,
        "Not class-aware": {**method, "camsda_rmm": {"class_aware": False}},
        "Equal weights": {**method, "camsda_rmm": {"reweighting": False}},
    }
    return Study(title, EACH_TARGET, [Row(*row, protocol) for row in rows.items()])


STUDIES = {
    "comparison": Study(
        "Methods on the 12 scenarios",
        ALL,
        [
            Row("Three lines, no learning", {"front_end": {"name": "bragg"}}, "classical", True),
            _ERM,
            *(Row(method.upper(), {"method": method}) for method in _RIVALS),
            _PAPER,
            Row(
                "ERM, Bragg axis",
                {"method": "erm", "front_end": {"name": "bragg"}},
                needs_axis=True,
            ),
            Row(
                "MSADGN, default, paper's input", {"front_end": {"name": "paper"}}, needs_axis=True
            ),
            _DEFAULT,
        ],
    ),
    "long": Study(
        "The paper's 50 epochs",
        EACH_TARGET,
        [
            Row("ERM", {"method": "erm", "recipe": "paper"}),
            _PAPER,
            _default(_DEFAULT.name, **_FIFTY_EPOCHS),
        ],
        short=False,
    ),
    "ablations": Study(
        "The paper's ablations",
        ABLATED,
        [
            Row("M1: ERM", _ERM.settings),
            _paper("M2: no similarity score", pseudo_labels={"alpha": 1}),
            _paper("M3: fixed threshold", pseudo_labels={"selection": "fixed"}),
            _paper("M4: local prototypes", pseudo_labels={"prototypes": "local"}),
            _paper("M5: no invariant module", msadgn={"discriminators": "none"}),
            _paper("M6: no specific module", msadgn={"specific": False}),
            _paper("M7: in full"),
            _paper("One K-class discriminator", msadgn={"discriminators": "single"}),
        ],
    ),
    "alpha": Study(
        "The classifier's part of the pseudo-label score",
        ABLATED,
        [_paper(f"α = {n / 10}", pseudo_labels={"alpha": n / 10}) for n in range(11)],
    ),
    "improvements": Study(
        "The default recipe, less one improvement at a time",
        ABLATED,
        [
            _DEFAULT,
            _default("No augmentation", augmentation=Augmentation().model_dump()),
            _default("The paper's score and threshold", pseudo_labels=_PRINTED_CHOICE),
            _default("No delay", pseudo_labels={"delay": 0}),
            _default("No balancing", pseudo_labels={"balance": 0}),
            _default("Full reversal", msadgn={"reversal": 1}),
            _default("No loss on the mixture", msadgn={"mixture": 0}),
            _default("Halving rate", schedule={"decay": "halving"}),
            Row("ERM with the improvements", {"method": "erm", "recipe": "default"}),
            _ERM,
        ],
    ),
    "adaptation": Study(
        "Adapting one source to the target",
        ALL,
        [
            Row("Source only", {"method": "erm"}, "adapt"),
            Row("CDN", {"method": "cdn"}, "adapt"),
            Row("Source and the few labels", {"method": "erm"}, "few-labels"),
            Row("DADA", {"method": "dada"}, "few-labels"),
        ],
    ),
    "cdn": Study(
        "CDN's ablations",
        EACH_TARGET,
        [
            Row("CDN", {"method": "cdn"}, "adapt"),
            Row("No weighting", {"method": "cdn", "cdn": {"weighting": False}}, "adapt"),
            Row("Nor pushing", {"method": "cdn", "cdn": {"weighting": False, "push": 0}}, "adapt"),
        ],
    ),
    "sources": _multi_source("Adapting three sources to the target", "sources"),
    "missing-class": _multi_source("The same with a class missing from each", "missing-class"),
}
