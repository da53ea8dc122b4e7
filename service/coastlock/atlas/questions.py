"""What can be asked of the atlas, checked alike for HTTP, the library and the commands."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from coastlock.atlas.entry import seconds_of
from coastlock.atlas.giro import read_giro
from coastlock.atlas.soundings import Sounding
from coastlock.dwell.limits import MIB, check_limit
from coastlock.dwell.names import shown
from coastlock.errors import InputError
from coastlock.registration.fix_fields import Status
from coastlock.results.formats import json_bytes

MOST_POINTS, MOST_SOUNDINGS = 250_000, 5000
_MOST_BYTES = 16 * MIB

Model = TypeVar("Model", bound=BaseModel)
Soundings = Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | PathLike[str] | bytes
ModeName = Literal["E", "F", "F-high", "EF", "FE", "2F"]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Degrees = Annotated[float, Field(ge=-360, le=360)]
Points = list[Annotated[float, Field(allow_inf_nan=True)] | None] | None


def _iso_8601(text: str) -> str:
    """In a URL's query, an unescaped plus sign arrives as a space."""
    text = text.strip()
    if len(text) > 18 and text[-6] == " " and text[-3] == ":":
        text = f"{text[:-6]}+{text[-5:]}"
    try:
        seconds_of(text)
    except InputError:
        raise ValueError("expected ISO 8601 text, such as 2025-03-14T09:30:00Z") from None
    return text


Time = Annotated[str, Field(max_length=100), AfterValidator(_iso_8601)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    radar: str | None = Field(None, max_length=200, description="A profile's name, or an id.")


class Setting(Question):
    """Which radar, on which carrier, and when."""

    site_lat: Latitude | None = None
    site_lon: Degrees | None = None
    boresight_deg: Degrees | None = None
    tx_lat: Latitude | None = Field(None, description="By default, as in the nearest dwell.")
    tx_lon: Degrees | None = None
    carrier_hz: float = Field(ge=3e6, le=50e6)
    time: Time | None = Field(None, description="ISO 8601; by default, now.")

    @model_validator(mode="after")
    def _whole_groups(self) -> Self:
        for group in (("site_lat", "site_lon", "boresight_deg"), ("tx_lat", "tx_lon")):
            if (
                0
                < len(missing := [name for name in group if getattr(self, name) is None])
                < len(group)
            ):
                raise ValueError(f"`{missing[0]}` is missing; expected all of {', '.join(group)}")
        return self

    @property
    def site(self) -> tuple[float, float, float] | None:
        if self.site_lat is None or self.site_lon is None or self.boresight_deg is None:
            return None
        return self.site_lat, self.site_lon, self.boresight_deg


AnySetting = TypeVar("AnySetting", bound=Setting)


class Locate(Setting):
    """Either `range_km` and `azimuth_deg`, or `lat` and `lon`, as lists of equal length."""

    mode: ModeName | None = Field(None, description="By default, the strongest seen at each point.")
    range_km: Points = Field(None, description="Group range.")
    azimuth_deg: Points = Field(None, description="Steer angle from boresight.")
    lat: Points = None
    lon: Points = None

    @field_validator("range_km", "azimuth_deg", "lat", "lon", mode="before")
    @classmethod
    def _listed(cls, values: object) -> object:
        """MATLAB writes a list of one as a bare number."""
        return [values] if isinstance(values, int | float) else values

    @model_validator(mode="after")
    def _one_pair(self) -> Self:
        lists = {name: getattr(self, name) for name in ("range_km", "azimuth_deg", "lat", "lon")}
        given = {name: len(values) for name, values in lists.items() if values is not None}
        if list(given) not in (["range_km", "azimuth_deg"], ["lat", "lon"]):
            found = ", ".join(f"`{name}`" for name in given) or "nothing"
            raise ValueError(
                f"the points are given by {found}; "
                "expected `range_km` and `azimuth_deg`, or `lat` and `lon`"
            )
        (first, count), (second, other) = given.items()
        if count != other:
            raise ValueError(
                f"`{first}` has {count} values and `{second}` {other}; expected as many"
            )
        check_limit(f"`{first}`", count, MOST_POINTS, "points")
        if len(wrong := (lat := np.array(self.lat or [], float))[np.abs(lat) > 90]):
            raise ValueError(f"`lat` holds {wrong[0]:g}; expected -90 to 90")
        return self


class Table(Setting):
    """By default, the grid covers the sectors that the radar has visited."""

    mode: list[ModeName] = Field([], max_length=6, description="By default, F and all those seen.")
    range_min_km: float | None = Field(None, ge=0, le=20_000)
    range_max_km: float | None = Field(None, ge=0, le=20_000)
    range_step_km: float = Field(20, ge=0.01, le=20_000)
    azimuth_min_deg: Latitude | None = None
    azimuth_max_deg: Latitude | None = None
    azimuth_step_deg: float = Field(1, ge=0.001, le=180)
    format: Literal["netcdf", "csv"] | None = Field(None, description="Instead of `Accept`.")

    @field_validator("mode", mode="before")
    @classmethod
    def _listed(cls, mode: object) -> object:
        return [mode] if isinstance(mode, str) else mode or []


class Fixes(Question):
    status: Status | None = None
    sector: str | None = Field(None, max_length=200)
    since: Time | None = Field(None, description="ISO 8601, included.")
    until: Time | None = Field(None, description="ISO 8601, not included.")
    limit: int = Field(100, ge=1, le=10_000)
    order: Literal["oldest", "newest"] = Field("oldest", description="Which come first.")
    next: str | None = Field(None, max_length=100, description="The last answer's `next`.")
    cursor: str | None = Field(None, max_length=100, description="Another name for `next`.")


def checked(model: type[Model], given: Mapping[str, Any] | bytes) -> Model:
    """From JSON or from values, which may be arrays. Raises InputError."""
    try:
        if isinstance(given, bytes):
            return model.model_validate_json(text_of(given))
        return model.model_validate(plain(given))
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        if not first["loc"]:
            raise InputError(reason) from None
        found = "missing" if first["type"] == "missing" else f"{first['input']!r:.80}"
        verb = "holds" if len(first["loc"]) > 1 else "is"
        raise InputError(f"`{shown(first['loc'][0])}` {verb} {found}: {reason}") from None


def read_soundings(content: bytes) -> tuple[list[Sounding], int]:
    """From JSON (one, or a list) or a GIRO export. Also how many rows of that were passed over."""
    text = text_of(content)
    if not text.lstrip().startswith(("{", "[")):
        check_limit("the GIRO export", text.count("\n"), MOST_SOUNDINGS + 200, "lines")
        return read_giro(text)
    try:
        given = json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is not valid: {shown(error)}") from None
    given = given if isinstance(given, list) else [given]
    check_limit("the list", len(given), MOST_SOUNDINGS, "soundings")
    if not all(isinstance(each, dict) for each in given):
        raise InputError("the list holds something that is not a sounding; expected objects")
    return [checked(Sounding, each) for each in given], 0


def soundings_bytes(soundings: Soundings) -> bytes:
    """What `read_soundings` takes, from values or from a file's path or bytes."""
    if isinstance(soundings, bytes):
        return soundings
    if isinstance(soundings, str | PathLike):
        return Path(soundings).read_bytes()
    several = [soundings] if isinstance(soundings, Mapping) else soundings
    return json_bytes([plain(each) for each in several])


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """With lists for arrays and text for times, and without what is None."""
    return {name: _plain(value) for name, value in values.items() if value is not None}


def check_size(size_bytes: int) -> None:
    """Of a question, or of soundings."""
    check_limit("the text", size_bytes, _MOST_BYTES, "bytes")


def text_of(content: bytes) -> str:
    """In whichever Unicode encoding an editor saved it."""
    check_size(len(content))
    return content.decode(json.detect_encoding(content), "replace")


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        return str(value)
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    return value.isoformat() if hasattr(value, "isoformat") else value
