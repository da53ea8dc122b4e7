"""The shapes of the answers about a dwell.

They describe the API and a test holds answers to them; no request pays for building one.
"""

from functools import cache
from types import GenericAlias
from typing import Any, is_typeddict

import numpy as np
from pydantic import Field, create_model

from coastlock.api.errors import error_docs
from coastlock.registration import fix_fields
from coastlock.results import schema

BINARY = {"schema": {"type": "string", "format": "binary"}}
NPZ = "application/x-npz"


def saved_as(name: str) -> dict[str, str]:
    """The headers of a binary answer. Without them, /docs reads it as text and corrupts it."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


@cache
def model_of(declared: Any) -> Any:
    """One of the result's typed dictionaries, as its JSON looks."""
    fields: dict[str, Any] = {}
    for name, field in schema.fields_of(declared).items():
        kind, meaning = field.kind, field.meaning or None
        if field.cell_type:
            number: Any = int if np.issubdtype(field.cell_type, np.integer) else float | None
            kind, meaning = list[list[number]], f"[range][azimuth]: {meaning}"
        elif is_typeddict(kind):
            kind = model_of(kind)
        elif field.item_schema:
            kind = GenericAlias(list, model_of(field.item_schema))
        fields[name] = kind, Field(... if field.is_required else None, description=meaning)
    return create_model(declared.__name__, __doc__=declared.__doc__, **fields)


Registration = model_of(fix_fields.Registration)
Classification = model_of(schema.Classification)
Answer = model_of(schema.Answer)
RegisteredClassification = create_model(
    "RegisteredClassification", __base__=Classification, registration=(Registration, ...)
)

# For the `openapi_extra` and `responses` of a route that takes a dwell file.
DWELL_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "One dwell as .npz, MATLAB, NetCDF or JSON, told apart by its first bytes.",
        "content": {"application/octet-stream": BINARY},
    }
}
DWELL_ERRORS = error_docs(408, 413, 422, 429, 503)
