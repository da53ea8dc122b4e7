"""Open Inference Protocol v2, as KServe and Triton clients speak it."""

from importlib import metadata
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from coastlock.api import tensors
from coastlock.api.body import read_body
from coastlock.api.context import ChosenRadar, answer_dwell, service_of
from coastlock.api.errors import error_docs
from coastlock.api.schemas import BINARY, DWELL_ERRORS
from coastlock.api.tensors import HEADER_LENGTH, MODEL_NAME
from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.dwell.limits import Budget, Reserve, check_limit
from coastlock.dwell.radar_profile import RadarProfile
from coastlock.dwell.types import Dwell
from coastlock.models.promotion import list_versions
from coastlock.pipeline import Result

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])

_MODEL = f"/models/{MODEL_NAME}"
_VERSION = f"{_MODEL}/versions/{{version}}"
_OCTETS = "application/octet-stream"
_INFERENCE: dict[str, Any] = {
    "responses": {200: {"content": {_OCTETS: BINARY}}, **DWELL_ERRORS, **error_docs(404)},
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "description": "An inference request whose inputs are a dwell's variables.",
            "content": {
                _OCTETS: BINARY,
                "application/json": {"schema": {"type": "object", "required": ["inputs"]}},
            },
        }
    },
}
_HeaderLength = Annotated[
    int | None,
    Header(alias=HEADER_LENGTH, ge=0, description="The JSON's bytes, when tensors follow it."),
]


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class Tensor(BaseModel):
    name: str
    datatype: str
    shape: list[int]


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    parameters: dict[str, str]


class ConfigTensor(BaseModel):
    name: str
    data_type: str
    dims: list[int]


class ModelConfig(BaseModel):
    name: str
    platform: str
    max_batch_size: int = 0
    input: list[ConfigTensor]
    output: list[ConfigTensor]


class ModelReady(BaseModel):
    name: str
    ready: Literal[True] = True


class IndexFilter(BaseModel):
    ready: bool = False


class IndexEntry(BaseModel):
    name: str
    version: str
    state: Literal["READY", "UNAVAILABLE"]
    reason: str


@router.get("")
async def server_metadata() -> ServerMetadata:
    release = metadata.version("coastlock")
    return ServerMetadata(
        name="coastlock", version=release, extensions=["binary_tensor_data", "model_configuration"]
    )


@router.get(_MODEL)
def model_metadata(request: Request) -> ModelMetadata:
    """The active version. `inputs` lists the least that it needs; any dwell variable is taken."""
    return _metadata(request, None)


@router.get(_VERSION, responses=error_docs(404, 422))
def version_metadata(request: Request, version: str) -> ModelMetadata:
    return _metadata(request, version)


@router.get(f"{_MODEL}/config")
def model_config(request: Request) -> ModelConfig:
    """The metadata in the form of Triton's model configuration."""
    return _config(_metadata(request, None))


@router.get(f"{_VERSION}/config", responses=error_docs(404, 422))
def version_config(request: Request, version: str) -> ModelConfig:
    return _config(_metadata(request, version))


@router.get(f"{_MODEL}/ready")
async def model_ready() -> ModelReady:
    return ModelReady(name=MODEL_NAME)


@router.get(f"{_VERSION}/ready", responses=error_docs(404, 422))
def version_ready(request: Request, version: str) -> ModelReady:
    """Loads the version, so that a damaged one is not called ready."""
    service_of(request).engine.models.get(version)
    return ModelReady(name=MODEL_NAME)


@router.post("/repository/index", responses=error_docs(408, 413, 422, 429))
async def repository_index(request: Request) -> list[IndexEntry]:
    """Every version of the store; with the body `{"ready": true}`, only those that are whole."""
    models, body = service_of(request).engine.models, await read_body(request)
    check_limit("the index request", len(body), 1024, "bytes")
    only_ready = bool(body) and tensors.parse_as(IndexFilter, body, Budget()).ready
    entries = await run_in_threadpool(list_versions, models.store, models.active.version)
    return [
        IndexEntry(
            name=MODEL_NAME,
            version=entry.version,
            state="UNAVAILABLE" if entry.error else "READY",
            reason=entry.error or "",
        )
        for entry in entries
        if not (only_ready and entry.error)
    ]


@router.post(f"{_MODEL}/infer", **_INFERENCE)
async def infer(
    request: Request, radar: ChosenRadar, header_bytes: _HeaderLength = None
) -> Response:
    """Classify with the active version: `labels`, `probabilities` and `domain_weights`."""
    return await _infer(request, radar, header_bytes, None)


@router.post(f"{_VERSION}/infer", **_INFERENCE)
async def infer_with_version(
    request: Request, version: str, radar: ChosenRadar, header_bytes: _HeaderLength = None
) -> Response:
    return await _infer(request, radar, header_bytes, version)


async def _infer(
    request: Request, radar: RadarProfile, header_bytes: int | None, version: str | None
) -> Response:
    # Handed over, so that it is freed before the pipeline runs if the dwell is not a view of it.
    bodies = [await read_body(request, align_at=(header_bytes or 0) % 64)]
    encoding = request.headers.get("content-encoding", "identity").lower()
    asked: tensors.InferenceRequest

    def read(reserve: Reserve) -> Dwell:
        nonlocal asked
        budget = Budget(reserve)
        asked, dwell = tensors.read_request(
            tensors.unpacked(bodies.pop(), encoding, budget), header_bytes, budget, radar
        )
        return dwell

    def render(result: Result) -> Response:
        content, length = tensors.write_response(asked, result)
        if length is None:
            return Response(content, media_type="application/json")
        return Response(content, headers={HEADER_LENGTH: str(length)}, media_type=_OCTETS)

    return await answer_dwell(request, read, render, version=version)


def _config(model: ModelMetadata) -> ModelConfig:
    inputs, outputs = (
        [ConfigTensor(name=t.name, data_type=f"TYPE_{t.datatype}", dims=t.shape) for t in tensors]
        for tensors in (model.inputs, model.outputs)
    )
    return ModelConfig(name=model.name, platform=model.platform, input=inputs, output=outputs)


def _metadata(request: Request, version: str | None) -> ModelMetadata:
    models = service_of(request).engine.models
    manifest = models.get(version).manifest
    inputs = [
        Tensor(name="power", datatype="FP32", shape=[-1, -1, -1]),
        Tensor(name="doppler_hz", datatype="FP64", shape=[-1]),
        Tensor(name="carrier_hz", datatype="FP64", shape=[1]),
    ]
    if isinstance(manifest.front_end, FeaturesFrontEnd):
        bins = -1 if manifest.front_end.resizes else manifest.front_end.bins
        inputs = [Tensor(name="features", datatype="FP32", shape=[-1, -1, bins])]
    depths: tuple[list[int], ...] = ([], [len(manifest.classes)], [len(manifest.domains)])
    return ModelMetadata(
        name=MODEL_NAME,
        versions=models.store.versions() if version is None else [version],
        platform="onnxruntime_onnx",
        inputs=inputs,
        outputs=[
            Tensor(name=name, datatype=datatype, shape=[-1, -1, *depth])
            for (name, datatype), depth in zip(tensors.OUTPUTS.items(), depths, strict=True)
        ],
        parameters={"classes": "; ".join(manifest.classes), "domains": "; ".join(manifest.domains)},
    )
