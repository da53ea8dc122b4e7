"""The model store, and changing what serves. These run on threads, since they read the disk."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request

from coastlock.api.context import service_of
from coastlock.api.errors import error_docs
from coastlock.runtime.overview import Overview, Serving, overview_of

router = APIRouter(prefix="/v1/models", tags=["Models"])

_REFUSALS = error_docs(404, 409, 422, 503)


async def _actor(
    request: Request,
    x_actor: Annotated[str, Header(max_length=64, description="A name for the log.")] = "admin",
) -> str:
    name = "".join(filter(str.isprintable, x_actor))
    return f"{name} from {request.client.host}" if request.client else name


Actor = Annotated[str, Depends(_actor)]
Revision = Annotated[
    int | None,
    Query(ge=0, description="The `revision` of `GET /v1/models`. If that has moved, it is a 409."),
]
Force = Annotated[bool, Query(description="Activate it despite its `objection`.")]


@router.get("", responses=error_docs(422, 503))
def list_models(request: Request) -> Overview:
    """The versions and their manifests, which one serves, and who changed what."""
    return overview_of(service_of(request).engine.models.store, _serving(request))


@router.post("/{version}/activate", responses=_REFUSALS)
def activate(
    request: Request, version: str, actor: Actor, force: Force = False, if_revision: Revision = None
) -> Serving:
    """Verify, load and warm a version, then switch to it. On failure the old one goes on."""
    with service_of(request).engine.models.expecting(if_revision) as models:
        models.activate(version, actor, force=force)
    return _serving(request)


@router.post("/rollback", responses=_REFUSALS)
def rollback(request: Request, actor: Actor, if_revision: Revision = None) -> Serving:
    """Undo the last activation that still stands. Each call goes one further back."""
    with service_of(request).engine.models.expecting(if_revision) as models:
        models.roll_back(actor)
    return _serving(request)


@router.post("/{version}/shadow", responses=_REFUSALS)
def start_shadow(
    request: Request, version: str, actor: Actor, if_revision: Revision = None
) -> Serving:
    """Score live dwells with this version too, without changing any answer."""
    with service_of(request).engine.models.expecting(if_revision) as models:
        models.start_shadow(version, actor)
    return _serving(request)


@router.delete("/shadow", responses=error_docs(409, 422, 503))
def stop_shadow(request: Request, actor: Actor, if_revision: Revision = None) -> Serving:
    """Stop shadow scoring."""
    with service_of(request).engine.models.expecting(if_revision) as models:
        models.stop_shadow(actor)
    return _serving(request)


def _serving(request: Request) -> Serving:
    engine = service_of(request).engine
    model = engine.models.active
    return Serving(
        active=model.version, device=model.network.processor.name, shadow=engine.shadow.report()
    )
