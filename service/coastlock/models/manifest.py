"""`manifest.json`: what a model version is, and how to tell that it is whole."""

import hashlib
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, JsonValue, ValidationError, model_validator

from coastlock.clutter.front_ends import FrontEnd
from coastlock.errors import ModelError
from coastlock.models.probes import NetworkProbes, Probes

MANIFEST_FILE = "manifest.json"
GRAPH_FILE = "model.onnx"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Manifest(BaseModel, frozen=True):
    format: Literal[1, 2] = 2
    checksums: dict[str, str]  # file name to SHA-256
    front_end: FrontEnd
    classes: tuple[str, ...]
    domains: tuple[str, ...]
    training: dict[str, JsonValue]
    scores: dict[str, JsonValue]
    probes: Probes | NetworkProbes

    @model_validator(mode="before")
    @classmethod
    def _with_revision(cls, fields: Any) -> Any:
        """A stored front end never takes the default revision, which is the latest."""
        if isinstance(fields, dict) and isinstance(front_end := fields.get("front_end"), dict):
            revision = 1 if fields.get("format") == 1 else None  # format 1 named none
            return fields | {"front_end": {"revision": revision} | front_end}
        return fields

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A version's manifest, of any format up to this release's."""
        try:
            return cls.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        except OSError as error:
            raise ModelError(f"{MANIFEST_FILE} cannot be read: {error.strerror}") from error
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "literal_error" and isinstance(first["input"], int):
                raise ModelError(
                    f"{MANIFEST_FILE} has {' '.join(map(str, first['loc'][-2:]))} "
                    f"{first['input']}, but this release knows only {first['ctx']['expected']}; "
                    "upgrade Coastlock to use it"
                ) from error
            place = "".join(f"{part}: " for part in first["loc"])
            raise ModelError(f"{MANIFEST_FILE} is not valid: {place}{first['msg']}") from error

    def write(self, folder: Path) -> None:
        """As indented JSON, with each row of numbers on one line."""
        text = re.sub(r"\n +(?=[-0-9])", "", self.model_dump_json(indent=1))
        (folder / MANIFEST_FILE).write_text(text, encoding="utf-8")
