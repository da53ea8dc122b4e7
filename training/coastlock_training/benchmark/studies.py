"""What each table of the report compares, under which treatment and on which scenarios."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any, Literal, NamedTuple

from coastlock_training.config import Augmentation, Msadgn, PseudoLabelling

Settings = Mapping[str, Any]

# What a run is given. Adaptation sees half of the target, and is scored on the other half.
Protocol = Literal[
    "generalise",  # one source with labels, and the others without
    "skewed",  # the same, with half of the classes scarce in each unlabelled source
    "all-labelled",  # every source with its labels
    "classical",  # nothing
    "adapt",  # one labelled source, and the target without labels
    "few-labels",  # the same, with a few target labels
    "sources",  # every source with its labels, and the target without
    "missing-class",  # the same, with another class taken out of each source
]


class Scenario(NamedTuple):
    target: int
    labelled: int


def every_scenario(domains: int) -> list[Scenario]:
    return [Scenario(*pair) for pair in permutations(range(domains), 2)]


def each_target(domains: int) -> list[Scenario]:
    """Each domain is the target once, and the labelled source once."""
    return [Scenario(target, (target + 1) % domains) for target in range(domains)]


@dataclass(frozen=True)
class Row:
    name: str
    settings: Settings  # they win over the study's treatment and the user's settings
    protocol: Protocol = "generalise"
    tuned_as: "Row | None" = None  # the row whose tuning it takes, in place of its own


@dataclass(frozen=True)
class Study:
    """Every row is compared with the first."""

    title: str
    treatment: Settings
    rows: Sequence[Row]
    scenarios: Callable[[int], list[Scenario]] = each_target
    seeds: int = 5
    tuned: bool = False


_EQUAL = {
    "recipe": "default",
    "network": {"dense": True, "head": [32], "weighted_head": [], "discriminator": [32]},
    "schedule": {"steps": 400},
}
# The paper's own rate of 10⁻⁴ needs its 50 epochs.
_PRINTED = {"recipe": "plain", "schedule": {"steps": 400}}
_OWN_SCHEDULE = {"schedule": {"epochs": 50, "learning_rate": 1e-4}}
_WIDE = {"network": {"width": 4}}
_PRINTED_CHOICE = {"alpha": 0.2, "selection": "dynamic"}
_PRINTED_RULES = {"pseudo_labels": PseudoLabelling().model_dump(), "msadgn": Msadgn().model_dump()}

DEFAULT = Row("MSADGN, default", {})
PAPER = Row("MSADGN, paper", _PRINTED_RULES)
ERM, *_RIVALS = (
    Row(method.upper(), {"method": method})
    for method in ("erm", "ddc", "dan", "dann", "dsdgn", "dfgn", "bpl", "adgn")
)


def _changed(row: Row, name: str, **changes: Any) -> Row:
    settings = dict(row.settings)
    for key, change in changes.items():
        settings[key] = {**settings[key], **change} if key in settings else change
    return Row(name, settings, row.protocol, tuned_as=row)


def _under(name: str, **changes: Any) -> list[Row]:
    return [_changed(row, f"{row.name}, {name}", **changes) for row in (ERM, PAPER)]


def _multi_source(title: str, protocol: Protocol) -> Study:
    whole = Row("CAMSDA-RMM", {"method": "camsda-rmm"}, protocol)
    rows = [
        whole,
        _changed(whole, "Not class-aware", camsda_rmm={"class_aware": False}),
        _changed(whole, "Equal weights", camsda_rmm={"reweighting": False}),
        _changed(whole, "No moment matching", camsda_rmm={"moments": 0}),
        Row("Sources only", ERM.settings, protocol),
    ]
    return Study(title, _EQUAL, rows)


_CDN = Row("CDN", {"method": "cdn"}, "adapt")

STUDIES = {
    "comparison": Study(
        "The methods under equal treatment",
        _EQUAL,
        [
            DEFAULT,
            PAPER,
            ERM,
            *_RIVALS,
            Row("Three lines, no learning", {"front_end": {"name": "bragg"}}, "classical"),
            Row("ERM with every source labelled", ERM.settings, "all-labelled", ERM),
        ],
        every_scenario,
        seeds=3,
        tuned=True,
    ),
    "printed": Study("The methods as printed", _PRINTED, [ERM, *_RIVALS, PAPER], seeds=3),
    "diagnosis": Study(
        "What holds back MSADGN as printed",
        _PRINTED,
        [
            ERM,
            PAPER,
            _changed(PAPER, "Pseudo-labels from half-way", pseudo_labels={"delay": 0.5}),
            _changed(PAPER, "No reversed gradient", msadgn={"reversal": 0}),
            _changed(PAPER, "Both of these", pseudo_labels={"delay": 0.5}, msadgn={"reversal": 0}),
            Row("True labels for pseudo-labels", PAPER.settings, "all-labelled"),
            *_under("wide", **_WIDE),
            *_under("50 epochs", **_OWN_SCHEDULE),
            *_under("wide, 50 epochs", **_WIDE, **_OWN_SCHEDULE),
        ],
        seeds=3,
    ),
    "ablations": Study(
        "The paper's ablations",
        _EQUAL,
        [
            replace(PAPER, name="M7: in full"),
            replace(ERM, name="M1: ERM"),
            _changed(PAPER, "M2: no similarity score", pseudo_labels={"alpha": 1}),
            _changed(PAPER, "M3: fixed threshold", pseudo_labels={"selection": "fixed"}),
            _changed(PAPER, "M4: local prototypes", pseudo_labels={"prototypes": "local"}),
            _changed(PAPER, "M5: no invariant module", msadgn={"discriminators": "none"}),
            _changed(PAPER, "M6: no specific module", msadgn={"specific": False}),
            _changed(PAPER, "One K-class discriminator", msadgn={"discriminators": "single"}),
        ],
        tuned=True,
    ),
    "alpha": Study(
        "The classifier's part of the pseudo-label score",
        _EQUAL,
        [
            _changed(PAPER, f"α = {alpha}", pseudo_labels={"alpha": alpha})
            for alpha in (0.2, 0, 0.4, 0.6, 0.8, 1)
        ],
        tuned=True,
    ),
    "improvements": Study(
        "The default recipe, less one improvement at a time",
        _EQUAL,
        [
            DEFAULT,
            _changed(DEFAULT, "No augmentation", augmentation=Augmentation().model_dump()),
            _changed(DEFAULT, "No neighbours", pseudo_labels={"neighbours": 0}),
            _changed(DEFAULT, "No mixup", msadgn={"mixup": 0}),
            _changed(DEFAULT, "The paper's score and threshold", pseudo_labels=_PRINTED_CHOICE),
            _changed(DEFAULT, "Full reversal", msadgn={"reversal": 1}, alignment=1),
            _changed(DEFAULT, "No loss on the mixture", msadgn={"mixture": 0}),
            _changed(DEFAULT, "Four convolutions", network={"dense": False}),
        ],
        tuned=True,
    ),
    "skewed": Study(
        "Unlabelled sources with other class shares",
        _EQUAL,
        [Row(row.name, row.settings, "skewed", row) for row in (DEFAULT, PAPER, ERM, *_RIVALS)],
        seeds=3,
        tuned=True,
    ),
    "adaptation": Study(
        "Adapting one source to the target",
        _EQUAL,
        [
            Row("Source only", ERM.settings, "adapt"),
            _CDN,
            Row("Source and the few labels", ERM.settings, "few-labels"),
            Row("DADA", {"method": "dada"}, "few-labels"),
        ],
    ),
    "cdn": Study(
        "CDN's ablations",
        _EQUAL,
        [
            _CDN,
            _changed(_CDN, "No weighting", cdn={"weighting": False}),
            _changed(_CDN, "Nor pushing", cdn={"weighting": False, "push": 0}),
        ],
    ),
    "sources": _multi_source("Adapting several sources to the target", "sources"),
    "missing-class": _multi_source("The same with a class missing from each", "missing-class"),
}
