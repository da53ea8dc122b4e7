"""Everything that can be set about a training run. The defaults here are the plain ones that the
rival methods use; a recipe (recipes/*.toml) lies over them, and the user's settings over that."""

import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from coastlock.clutter.front_ends import BraggFrontEnd, PaperFrontEnd
from coastlock.errors import InputError

Share = Annotated[float, Field(ge=0, le=1)]
MethodName = Literal[
    "erm", "ddc", "dan", "dann", "dsdgn", "dfgn", "bpl", "adgn", "msadgn",
    "cdn", "camsda-rmm", "dada",
]  # fmt: skip


class Section(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


class Layer(Section, frozen=True):
    """A convolution and a ReLU. With no kernel it spans all that is left: a dense layer."""

    channels: PositiveInt
    kernel: PositiveInt | None = None
    stride: PositiveInt = 1
    padding: NonNegativeInt = 0
    pool: PositiveInt = 1  # then keep the largest of each so many bins


class Architecture(Section, frozen=True):
    """Extractors that are left out get four convolutions, with strides to suit the input."""

    dense: bool = False  # or they get dense layers, for inputs whose bins have fixed meanings
    width: int = Field(1, ge=1, le=64)  # multiplies the channels of a shared one that is left out
    backbone: Path | None = None  # a ResNet's weights, before each extractor; for images only
    shared: tuple[Layer, ...] | None = Field(None, min_length=1)
    weighted: tuple[Layer, ...] | None = Field(None, min_length=1)
    head: tuple[PositiveInt, ...] = (48, 32)  # hidden widths of each classifier
    weighted_head: tuple[PositiveInt, ...] = (16, 16)
    discriminator: tuple[PositiveInt, ...] = (32, 16)


class Schedule(Section, frozen=True):
    steps: PositiveInt = 3000
    epochs: PositiveInt | None = None  # passes over the largest labelled domain; wins over steps
    batch: int = Field(32, ge=2)  # from each domain
    learning_rate: float = Field(3e-3, gt=0)
    decay: Literal["halving", "cosine"] = "halving"  # after each fifth, or one warmed-up cycle
    weight_decay: NonNegativeFloat = 0
    held_out: float = Field(0.1, ge=0, le=0.5)  # of each labelled domain, for the temperature


class Augmentation(Section, frozen=True):
    """The largest random change of each kind. Levels are in standard deviations of the input."""

    shift_bins: NonNegativeFloat = 0
    stretch: Share = 0  # of the axis, about its middle
    blur_bins: float = Field(0, ge=0, le=64)  # the standard deviation of a line's broadening
    ripple: NonNegativeFloat = 0  # a smooth gain curve
    contrast: Share = 0
    noise: NonNegativeFloat = 0
    mirror: bool = False  # swap approaching and receding; never applied to bare features


class PseudoLabelling(Section, frozen=True):
    alpha: Share = 0.2  # the classifier's part of the score; the prototypes have the rest
    prototypes: Literal["global", "local"] = "global"
    selection: Literal["dynamic", "fixed", "share"] = "dynamic"
    shares: tuple[Share, Share] = (0.3, 0.95)  # of each class, at the start and at the end
    delay: float = Field(0, ge=0, lt=1)  # the part of the run before any label is taken
    neighbours: float = Field(0, ge=0, lt=1)  # the part of a score that comes from like samples
    balance: Share = 0  # how far to pull a domain's class shares to the labelled ones


class Msadgn(Section, frozen=True):
    discriminators: Literal["pairwise", "single", "none"] = "pairwise"
    reversal: NonNegativeFloat = 1  # scales λ
    specific: bool = True  # a classifier for each domain, and the domain classifier
    mixture: Share = 0  # the part of the class loss that is taken on the mixed prediction
    mixup: NonNegativeFloat = 0  # the weight of a loss on blends of labelled and unlabelled inputs


class Cdn(Section, frozen=True):
    rate: Share = 0.25  # γ
    pull: NonNegativeFloat = 0.003  # λ
    push: NonNegativeFloat = 0.1  # β
    weighting: bool = True


class CamsdaRmm(Section, frozen=True):
    moments: NonNegativeFloat = 0.5
    class_aware: bool = True
    reweighting: bool = True


class Dada(Section, frozen=True):
    beta: Share = 0.5


class FeatureScaling(Section, frozen=True):
    """How the scaling of bare `features` is fitted to the labelled domains."""

    logarithm: bool | None = None  # unset: taken if the values look linear
    keep_level: bool = False
    bins: int | None = Field(None, ge=2, le=65_536)  # to resize to; unset: only if widths differ


class Config(Section, frozen=True):
    method: MethodName = "msadgn"
    recipe: Literal["default", "paper", "plain"] = "plain"
    seed: int = Field(0, ge=0, lt=2**32)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    labelled: tuple[Path, ...] = ()
    unlabelled: tuple[Path, ...] = ()
    classes: tuple[str, ...] | None = Field(None, min_length=2, max_length=255)
    front_end: BraggFrontEnd | PaperFrontEnd = Field(PaperFrontEnd(), discriminator="name")
    features: FeatureScaling = FeatureScaling()
    network: Architecture = Architecture()
    schedule: Schedule = Schedule()
    augmentation: Augmentation = Augmentation()
    alignment: NonNegativeFloat = 1  # scales λ, the weight of what a method adds to its class loss
    pseudo_labels: PseudoLabelling = PseudoLabelling()
    msadgn: Msadgn = Msadgn()
    cdn: Cdn = Cdn()
    camsda_rmm: CamsdaRmm = CamsdaRmm()
    dada: Dada = Dada()


def configure(*layers: Mapping[str, Any]) -> Config:
    """Later settings win. Unless they name a recipe, MSADGN gets `default`, the rest `plain`."""
    settings = _merged(*layers)
    is_msadgn = settings.get("method", "msadgn") == "msadgn"
    settings.setdefault("recipe", "default" if is_msadgn else "plain")
    recipe = _validated({"recipe": settings["recipe"]}).recipe
    text = (resources.files(__package__) / "recipes" / f"{recipe}.toml").read_text("utf-8")
    return _validated(_merged(tomllib.loads(text), settings))


def read_settings(path: Path) -> dict[str, Any]:
    """A TOML file's settings, with its domains taken relative to the file."""
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    if isinstance(settings.get("network"), dict) and "backbone" in settings["network"]:
        raise InputError("`network.backbone` is set by `coastlock benchmark --backbone` alone")
    for key in {"labelled", "unlabelled"} & settings.keys():
        domains = settings[key] if isinstance(settings[key], list) else [settings[key]]
        settings[key] = [path.parent / Path(str(domain)).expanduser() for domain in domains]
    return settings


def _merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            if key == "schedule" and isinstance(value, Mapping) and "steps" in value:
                value = {"epochs": None, **value}  # else a recipe's epochs would win
            nested = isinstance(value, Mapping) and isinstance(below, Mapping)
            merged[key] = _merged(below, value) if nested else value  # type: ignore[arg-type]
    return merged


def _validated(settings: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            raise InputError(f"there is no setting `{place}`") from error
        raise InputError(f"setting `{place}` is {first['input']!r}: {first['msg']}") from error
