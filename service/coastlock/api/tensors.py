"""Open Inference Protocol v2 messages: a JSON header, then any binary tensors end to end."""

import math
from functools import partial
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError, model_validator

from coastlock.dwell import names
from coastlock.dwell.containers import buffers
from coastlock.dwell.containers.detect import refusing_damage
from coastlock.dwell.containers.json_text import parse_object
from coastlock.dwell.containers.objects import from_python
from coastlock.dwell.gather import gather
from coastlock.dwell.limits import MAX_TEXT_LETTERS, MAX_VARIABLES, Budget, check_limit
from coastlock.dwell.radar_profile import NO_PROFILE, RadarProfile
from coastlock.dwell.types import Dwell
from coastlock.dwell.validate import only_dwell
from coastlock.dwell.variable import Array, Entry, Variable
from coastlock.errors import InputError
from coastlock.pipeline import Result
from coastlock.results.formats import json_bytes, warnings_of

MODEL_NAME = "coastlock"
HEADER_LENGTH = "Inference-Header-Content-Length"
OUTPUTS = {"labels": "UINT8", "probabilities": "FP32", "domain_weights": "FP32"}

_Message = TypeVar("_Message", bound=BaseModel)
_DTYPES = {
    "BOOL": "?",
    **{f"FP{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"INT{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"UINT{bits}": f"<u{bits // 8}" for bits in (8, 16, 32, 64)},
}


class _Part(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        """Some clients write null for whatever they leave unset."""
        is_object = isinstance(fields, dict)
        return {k: v for k, v in fields.items() if v is not None} if is_object else fields


class _InputParameters(_Part):
    binary_data_size: NonNegativeInt | None = None


class _Input(_Part):
    name: str
    datatype: str
    shape: Annotated[list[NonNegativeInt], Field(max_length=8)]
    parameters: _InputParameters = _InputParameters()
    data: Any = None


class _OutputParameters(_Part, extra="forbid"):  # no shared memory or classification
    binary_data: bool | None = None
    content_type: str | None = None  # MLServer's, for its client's own decoding
    headers: Any = None


class _Output(_Part):
    name: str
    parameters: _OutputParameters = _OutputParameters()


class _RequestParameters(_Part):
    binary_data_output: bool = False


class InferenceRequest(_Part):
    id: str | None = Field(None, max_length=MAX_TEXT_LETTERS)
    parameters: _RequestParameters = _RequestParameters()
    inputs: list[_Input] = Field(max_length=MAX_VARIABLES, fail_fast=True)
    outputs: list[_Output] = Field([], max_length=len(OUTPUTS), fail_fast=True)


def unpacked(body: memoryview, encoding: str, budget: Budget) -> memoryview:
    if encoding == "identity":
        return body
    if encoding not in ("gzip", "deflate"):
        raise InputError(
            f"`Content-Encoding` is '{names.shown(encoding)}'; expected gzip or deflate"
        )
    content = bytearray()
    with refusing_damage(f"the {encoding} body"):
        for piece in buffers.inflated_pieces(body, buffers.ZLIB_OR_GZIP):
            budget.unpack(len(piece))
            content += piece
    return memoryview(content)


def read_request(
    body: memoryview, header_bytes: int | None, budget: Budget, radar: RadarProfile = NO_PROFILE
) -> tuple[InferenceRequest, Dwell]:
    """Float32 `power` stays where it is in the body. Without `header_bytes`, all is JSON."""
    start = len(body) if header_bytes is None else header_bytes
    if start > len(body):
        raise InputError(f"`{HEADER_LENGTH}` is {start}, but the body has only {len(body)} bytes")
    request = _parse_header(body[:start], budget)
    entries = []
    for tensor in request.inputs:
        entries.append(Entry(tensor.name, partial(_load, tensor, body, start)))
        start += tensor.parameters.binary_data_size or 0
    if start != len(body):
        raise InputError(
            f"the header and each `binary_data_size` add up to {start} bytes, "
            f"but the body has {len(body)}"
        )
    with refusing_damage("the request"):
        contents = gather(entries, budget, radar)
    return request, only_dwell(contents, budget)


def write_response(request: InferenceRequest, result: Result) -> tuple[bytes, int | None]:
    """The body, and the length of its header if binary tensors follow that."""
    outputs: list[dict[str, object]] = []
    payloads = []
    for wanted in request.outputs or [_Output(name=name) for name in OUTPUTS]:
        values: Array = getattr(result.map, wanted.name)
        output: dict[str, object] = {
            "name": wanted.name,
            "datatype": OUTPUTS[wanted.name],
            "shape": values.shape,
        }
        binary = wanted.parameters.binary_data
        if request.parameters.binary_data_output if binary is None else binary:
            payloads.append(values.astype(_DTYPES[OUTPUTS[wanted.name]], copy=False).tobytes())
            outputs.append(output | {"parameters": {"binary_data_size": len(payloads[-1])}})
        else:
            outputs.append(output | {"data": values.ravel()})
    header = json_bytes(
        {
            "model_name": MODEL_NAME,
            "model_version": result.model_version,
            **({} if request.id is None else {"id": request.id}),
            "parameters": _remarks(result),
            "outputs": outputs,
        }
    )
    return b"".join([header, *payloads]), len(header) if payloads else None


def _remarks(result: Result) -> dict[str, str]:
    """The protocol's parameters cannot be lists, so those are joined."""
    remarks = {name: getattr(result.dwell, name) for name in (*names.TEXT, "radar")}
    remarks["warnings"] = "; ".join(warnings_of(result))
    remarks["ignored_variables"] = "; ".join(result.dwell.ignored_variables)
    return {name: text for name, text in remarks.items() if text}


def parse_as(kind: type[_Message], text: memoryview, budget: Budget) -> _Message:
    try:
        return kind.model_validate(parse_object(text, budget), strict=True)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = names.shown(".".join(map(str, first["loc"])))
        raise InputError(f"the request's `{place}` is not valid: {first['msg']}") from error


def _parse_header(header: memoryview, budget: Budget) -> InferenceRequest:
    request = parse_as(InferenceRequest, header, budget)
    for output in request.outputs:
        if output.name not in OUTPUTS:
            raise InputError(
                f"there is no output `{names.shown(output.name)}`; expected {', '.join(OUTPUTS)}"
            )
    return request


def _load(tensor: _Input, body: memoryview, start: int, name: str) -> Variable:
    size = tensor.parameters.binary_data_size
    if tensor.datatype not in (*_DTYPES, "BYTES"):
        found = names.shown(tensor.datatype)
        raise InputError(f"`{name}` has the datatype '{found}'; expected {', '.join(_DTYPES)}")
    if (size is None) == (tensor.data is None):
        raise InputError(f"`{name}` should have either `data` or a `binary_data_size`")
    if size is None:
        return _shaped(name, from_python(tensor.data, name), tensor.shape)
    if tensor.datatype == "BYTES":
        return _text(name, body[start : start + size])
    content = buffers.aligned(body, start, size) if name in names.DATA else body[start:][:size]
    return Variable(
        buffers.array_in(name, content, np.dtype(_DTYPES[tensor.datatype]), tensor.shape)
    )


def _shaped(name: str, variable: Variable, shape: list[int]) -> Variable:
    if variable.values.size != math.prod(shape):
        raise InputError(
            f"`{name}` has {variable.values.size} values in `data`; "
            f"expected as many as its shape {names.shown(shape)} holds"
        )
    return variable.viewed(lambda values: values.reshape(shape))


def _text(name: str, content: memoryview) -> Variable:
    check_limit(f"`{name}`", len(content), 4 * MAX_TEXT_LETTERS, "bytes of text")
    if int.from_bytes(content[:4], "little") != len(content) - 4:
        raise InputError(f"`{name}` should be one text, after its length as 4 bytes")
    return Variable(np.array(bytes(content[4:])))
