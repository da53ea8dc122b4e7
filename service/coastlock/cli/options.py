"""Options that several commands share. None leaves the choice to `Settings`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

DataDir = Annotated[
    Path | None,
    Option(help="Keys, the queue and the default store. [default: in your data directory]"),
]
Store = Annotated[
    Path | None, Option(help="A folder of numbered model versions. [default: DATA_DIR/models]")
]
Device = Annotated[
    Literal["auto", "cpu", "cuda"] | None, Option(help="Where the network runs. [default: auto]")
]
MaskFile = Annotated[Path | None, Option(help="Your own land mask, instead of the world's.")]
AcceptLossyRedis = Annotated[
    bool | None,
    Option("--accept-lossy-redis", help="Use a Redis that could evict or forget scans."),
]
Workers = Annotated[
    int | None, Option(help="Queued dwells to work on at once. [default: one a core]")
]
RecordDir = Annotated[
    Path | None, Option(help="Keep a bounded sample of live dwells here. [default: off]")
]
