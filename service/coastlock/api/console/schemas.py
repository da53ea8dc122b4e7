"""The shapes of the console's data, for the API's description."""

from pydantic import BaseModel, Field

from coastlock.live.history import Snapshot
from coastlock.live.notes import Note

_Point = tuple[float, float]


class ConsoleState(Snapshot):
    queue_trouble: str | None = Field(description="Why scans cannot be taken, if they cannot.")


class GraticuleLine(BaseModel):
    name: str
    line: list[_Point]


class Backdrop(BaseModel):
    half_km: float
    land: list[list[_Point]] = Field(description="Closed rings, to fill by the even-odd rule.")
    graticule: list[GraticuleLine]


class Ground(BaseModel, extra="forbid"):
    """Points are km east and north of a centre near the dwell's."""

    nominal: list[list[_Point]] = Field(description="[range + 1][azimuth + 1] corners of cells.")
    corrected: list[list[_Point]] | None = None
    anchor: _Point | None = Field(None, description="The nominal place at which the offsets hold.")
    backdrop: Backdrop


class DwellView(BaseModel, extra="forbid"):
    note: Note
    classes: list[str]
    labels: list[list[int]]
    ground: Ground | None = Field(description="Null for a dwell without geometry.")


class Share(BaseModel):
    name: str
    share: float


class CellView(BaseModel, extra="forbid"):
    label: int
    probabilities: list[Share]
    domain_weights: list[Share]
    bins: list[float] = Field(description="Doppler in Hz around the clutter, or feature indices.")
    values: list[float | None] = Field(description="dB from the cell's peak, or bare features.")
    bragg_hz: float | None = None
    shift_hz: float | None = Field(None, description="Where the land line lies.")
    lat: float | None = Field(None, description="Corrected.")
    lon: float | None = None
    error95_km: float | None = None
