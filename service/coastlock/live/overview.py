"""What serves, what could, and who changed what."""

from pydantic import BaseModel, Field

from coastlock.live.shadow import ShadowReport
from coastlock.models.listing import VersionEntry, list_versions
from coastlock.models.store import Change, ModelStore

_RECENT_CHANGES = 100


class Serving(BaseModel):
    active: str | None
    device: str | None
    shadow: ShadowReport | None


class Overview(Serving):
    versions: list[VersionEntry]
    changes: list[Change] = Field(description="The last 100, oldest first.")


def overview_of(store: ModelStore, serving: Serving) -> Overview:
    return Overview(
        **dict(serving),
        versions=list_versions(store, serving.active),
        changes=list(store.state().changes[-_RECENT_CHANGES:]),
    )
