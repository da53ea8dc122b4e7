"""Which versions of a store may serve, and the rules for changing which one does.

Each change first loads its version, which verifies and warms it, and only then records the
choice. So a failure changes nothing.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import BaseModel, Field, JsonValue

from coastlock.errors import CoastlockError, ModelError
from coastlock.inference.devices import Device
from coastlock.models.manifest import Manifest
from coastlock.models.model import Model
from coastlock.models.store import ModelStore, NoSuchVersionError, ReadOnlyStoreError

log = logging.getLogger(__name__)


class RefusedChangeError(CoastlockError):
    """The version is whole, but the change does not suit the store as it stands."""


class VersionEntry(BaseModel):
    version: str
    active: bool
    manifest: dict[str, JsonValue] | None = Field(None, description="Without its probes.")
    error: str | None = Field(None, description="What is wrong with a damaged version.")
    objection: str | None = Field(None, description="Why it is activated only when forced.")
    summary: str = Field(description="One line for a person.")


def list_versions(store: ModelStore, active: str | None) -> list[VersionEntry]:
    """The store as an operator sees it."""
    current = active_manifest(store)
    return [_entry(store, version, version == active, current) for version in store.versions()]


def load_active(store: ModelStore, device: Device) -> Model:
    """The version on record. A store's first use records its highest valid one."""
    version = store.state().active
    if version is None:
        return _activate_highest(store, device)
    try:
        return store.load(version, device)
    except (ModelError, NoSuchVersionError) as error:
        raise ModelError(
            f"the active version cannot serve ({error}); choose another with "
            "`coastlock models activate` or `coastlock models rollback`"
        ) from error


@contextmanager
def expecting(store: ModelStore, revision: int | None) -> Iterator[None]:
    """Around a change that was decided on at this revision; None accepts any."""
    if revision is None:
        yield
        return
    with store.lock:
        if (state := store.state()).revision != revision:
            raise RefusedChangeError(
                f"the models have changed: the revision is {state.revision}, with version "
                f"{state.active} active; expected {revision}, so nothing was done"
            )
        yield


def activate(store: ModelStore, version: str, device: Device, actor: str, force: bool) -> Model:
    model = store.load(version, device)
    with store.lock:
        if version != store.state().active:  # a repeat would make rollback stand still
            reason = objection(model.manifest, active_manifest(store))
            if reason and not force:
                raise RefusedChangeError(f"version {version} {reason}; force it to activate it")
            store.record("activate", version, actor, forced=reason is not None)
    return model


def roll_back(store: ModelStore, device: Device, actor: str) -> Model:
    with store.lock:
        if (previous := store.state().previous) is None:
            raise RefusedChangeError("there is no earlier activation to roll back to")
        try:
            model = store.load(previous, device)
        except (ModelError, NoSuchVersionError) as error:
            raise type(error)(
                f"a rollback would bring back version {previous}, which cannot serve ({error}); "
                "activate another"
            ) from error
        store.record("rollback", model.version, actor)
    return model


def start_shadow(store: ModelStore, version: str, device: Device, actor: str) -> Model:
    model = store.load(version, device)
    with store.lock:
        if version == store.state().active:
            raise RefusedChangeError(f"version {version} is active, so it cannot be the shadow")
        if reason := mismatch(model.manifest, active_manifest(store)):
            raise RefusedChangeError(f"version {version} {reason}, so the two cannot be compared")
        store.record("shadow", version, actor)
    return model


def stop_shadow(store: ModelStore, actor: str) -> None:
    with store.lock:
        if (version := store.state().shadow) is not None:
            store.record("unshadow", version, actor)


def objection(candidate: Manifest, active: Manifest | None) -> str | None:
    """Why a version is not offered for promotion; it follows the words "version N"."""
    verdict = candidate.scores.get("adaptation")
    if isinstance(verdict, dict) and verdict.get("better") is False:
        reason = f" ({verdict['reason']})" if verdict.get("reason") else ""
        return f"did no better on held-out data than the model it was adapted from{reason}"
    return mismatch(candidate, active)


def mismatch(candidate: Manifest, active: Manifest | None) -> str | None:
    """How a client of the active version would be broken by the candidate."""
    if active is None:
        return None
    if _input_kind(candidate) != _input_kind(active):
        return f"takes {_input_kind(candidate)}, but the active one takes {_input_kind(active)}"
    if candidate.classes != active.classes:
        ours, theirs = ", ".join(candidate.classes), ", ".join(active.classes)
        return f"has the classes {ours}, but the active one has {theirs}"
    return None


def active_manifest(store: ModelStore) -> Manifest | None:
    """None when it is lost, which must not stand in the way of replacing it."""
    if (version := store.state().active) is not None:
        with suppress(ModelError, NoSuchVersionError):
            return Manifest.read(store.folder(version))
    return None


def _entry(store: ModelStore, version: str, active: bool, current: Manifest | None) -> VersionEntry:
    try:
        manifest = store.manifest(version)
    except (CoastlockError, OSError) as error:
        return VersionEntry(version=version, active=active, error=str(error), summary=str(error))
    reason = None if active else objection(manifest, current)
    classes, domains = ", ".join(manifest.classes), ", ".join(manifest.domains)
    summary = f"{manifest.front_end.name} front end; classes {classes}; domains {domains}"
    return VersionEntry(
        version=version,
        summary=f"{summary}; not offered: it {reason}" if reason else summary,
        active=active,
        manifest=manifest.model_dump(mode="json", exclude={"probes"}),
        objection=reason and f"version {version} {reason}",
    )


def _input_kind(manifest: Manifest) -> str:
    front_end = manifest.front_end
    if front_end.name != "features":
        return "spectra"
    return f"`features` of {'any number of' if front_end.resizes else front_end.bins} bins"


def _activate_highest(store: ModelStore, device: Device) -> Model:
    model = _highest_valid(store, device)
    try:
        with store.lock:
            if store.state().active is None:
                store.record("activate", model.version, actor="coastlock")
                return model
    except ReadOnlyStoreError as error:
        log.warning("the active version is not recorded", extra={"error": str(error)})
        return model
    return load_active(store, device)  # another process chose first


def _highest_valid(store: ModelStore, device: Device) -> Model:
    """An adaptation that did no better is taken only when there is nothing else."""
    faults, last_resort = [], None
    for version in reversed(store.versions()):
        try:
            model = store.load(version, device)
        except ModelError as error:
            log.warning("model passed over", extra={"error": str(error)})
            faults.append(str(error))
            continue
        if objection(model.manifest, active=None) is None:
            return model
        last_resort = last_resort or model
    if last_resort is not None:
        return last_resort
    found = "; ".join(faults) or "expected numbered folders, such as 1/model.onnx"
    raise ModelError(f"{store.path} holds no valid model version: {found}")
