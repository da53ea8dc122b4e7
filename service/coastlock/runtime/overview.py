"""What serves, what could, and who changed what."""

from pydantic import BaseModel, Field

from coastlock.models.promotion import VersionEntry, list_versions
from coastlock.models.store import Change, ModelStore
from coastlock.runtime.shadow import ShadowReport

_RECENT_CHANGES = 100


class Serving(BaseModel):
    active: str | None
    device: str | None
    shadow: ShadowReport | None


class Overview(Serving):
    versions: list[VersionEntry]
    rollback_to: str | None = Field(description="The version that a rollback would bring back.")
    revision: int = Field(0, description="Send it as `if_revision` with a change.")
    changes: list[Change] = Field(description="The last 100, oldest first.")


def overview_of(store: ModelStore, serving: Serving) -> Overview:
    state = store.state()
    shadow = serving.shadow
    if shadow is None and state.shadow and state.active:  # on record, but not loaded here
        shadow = ShadowReport(version=state.shadow, active_version=state.active)
    return Overview(
        **dict(serving) | {"shadow": shadow},
        revision=state.revision,
        versions=list_versions(store, serving.active),
        rollback_to=state.previous,
        changes=list(state.changes[-_RECENT_CHANGES:]),
    )
