"""The root command, and the options that its commands share. None defers to `Settings`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

app = typer.Typer(
    help="Map sky-wave radar clutter as sea, land or boundary, and lock it to the coast.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _root() -> None:
    pass


@contextmanager
def loading() -> Iterator[None]:
    """Around the imports of the pipeline, some of which size themselves as they load."""
    from coastlock.system.process import loading_for_good, tune_process

    tune_process()
    with loading_for_good():
        yield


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
RadarFile = Annotated[
    Path | None, Option(metavar="FILE", help="A radar profile, to read the dwells with.")
]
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
