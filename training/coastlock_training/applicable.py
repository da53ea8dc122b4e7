"""A setting that the user gave must apply: one that is passed over would mislead."""

from collections.abc import Mapping
from typing import Any

from coastlock.errors import InputError
from coastlock_training.config import Architecture
from coastlock_training.train import Trained

# The sections that only one method reads.
_METHOD_OF = {
    "msadgn": "msadgn",
    "pseudo_labels": "msadgn",
    "cdn": "cdn",
    "camsda_rmm": "camsda-rmm",
    "dada": "dada",
}


def check_method_settings(given: Mapping[str, Any], *methods: str) -> None:
    """`given` holds the user's own settings, without the recipe's. The run's method comes first."""
    if "alignment" in given and set(methods) == {"erm"}:
        raise InputError("the setting `alignment` cannot apply: erm aligns nothing; remove it")
    for section, owner in _METHOD_OF.items():
        if given.get(section) and owner not in methods:
            raise InputError(
                f"the settings in `{section}` are for the method {owner}, but this run's is "
                f"{methods[0]}; remove them"
            )


def check_input_settings(given: Mapping[str, Any], spectra: bool) -> None:
    """`spectra` says whether the domains hold Doppler spectra, or else bare `features`."""
    front_end = given.get("front_end", {})
    if spectra:
        if given.get("features"):
            raise InputError(
                "the settings in `features` are for bare `features`, but the domains hold "
                "Doppler spectra; remove them"
            )
    elif front_end not in ({}, {"name": "paper"}):
        raise InputError(
            "the settings in `front_end` need a Doppler axis and a carrier, but the domains hold "
            'bare `features`; for those, only name = "paper" applies'
        )
    elif front_end and "bins" in given.get("features", {}):
        raise InputError(
            '`front_end.name` = "paper" and `features.bins` both set the width; keep one of them'
        )
    elif given.get("augmentation", {}).get("mirror"):
        raise InputError(
            "`augmentation.mirror` needs a Doppler axis, but the domains hold bare `features`; "
            "remove it"
        )


def check_start_settings(given: Mapping[str, Any], start: Trained) -> None:
    """Further training keeps a model's input, network and classes. Settings may repeat them."""
    front_end = start.front_end.model_dump()
    check_input_settings(given, spectra=front_end["name"] != "features")
    own = front_end | {
        "logarithm": front_end.get("log_floor") is not None,
        "keep_level": front_end.get("level") is not None,
    }
    if front_end.get("resizes"):
        own["name"] = "paper"
    network = Architecture.model_validate(given.get("network", {}))
    differing = [
        f"{section}.{key}"
        for section in ("front_end", "features")
        for key, value in given.get(section, {}).items()
        if own.get(key) != value
    ] + [
        f"network.{key}"
        for key in sorted(network.model_fields_set)
        if getattr(network, key) != getattr(start.network.architecture, key)
    ]
    if tuple(given.get("classes", start.classes)) != start.classes:
        differing.append("classes")
    if differing:
        raise InputError(
            f"the setting `{differing[0]}` differs from the starting model's, which adapting "
            "cannot change; remove it, or train a new model"
        )
