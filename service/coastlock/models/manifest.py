"""`manifest.json`: what a model version is, and how to tell that it is whole."""

import hashlib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue, ValidationError

from coastlock.clutter.front_ends import FrontEnd
from coastlock.errors import ModelError

MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.onnx"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Probes(BaseModel, frozen=True):
    """Synthetic network inputs, and what the trained network answered."""

    inputs: list[list[list[float]]] = Field(min_length=1)  # [probe, channel, bin]
    probabilities: list[list[float]]
    domain_weights: list[list[float]]


class Manifest(BaseModel, frozen=True):
    format: Literal[1] = 1
    checksums: dict[str, str]  # file name to SHA-256
    front_end: FrontEnd
    classes: tuple[str, ...]
    domains: tuple[str, ...]
    training: dict[str, JsonValue]
    scores: dict[str, JsonValue]
    probes: Probes

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        except OSError as error:
            raise ModelError(f"{MANIFEST_FILE} cannot be read: {error.strerror}") from error
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f"{part}: " for part in first["loc"])
            raise ModelError(f"{MANIFEST_FILE} is not valid: {place}{first['msg']}") from error

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(self.model_dump_json(indent=1), encoding="utf-8")
