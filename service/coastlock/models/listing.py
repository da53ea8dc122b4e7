"""A store as an operator sees it."""

from pydantic import BaseModel, Field, JsonValue

from coastlock.errors import CoastlockError
from coastlock.models.manifest import Manifest
from coastlock.models.promotion import active_manifest, objection
from coastlock.models.store import ModelStore


class VersionEntry(BaseModel):
    version: str
    active: bool
    manifest: dict[str, JsonValue] | None = Field(None, description="Without its probes.")
    error: str | None = Field(None, description="What is wrong with a damaged version.")
    objection: str | None = Field(None, description="Why it is activated only when forced.")
    summary: str = Field(description="One line for a person.")


def list_versions(store: ModelStore, active: str | None) -> list[VersionEntry]:
    current = active_manifest(store)
    return [_entry(store, version, version == active, current) for version in store.versions()]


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
