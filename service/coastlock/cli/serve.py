"""`coastlock serve`."""

from typing import Annotated

from typer import Option

from coastlock.cli import options
from coastlock.cli.app import app


@app.command()
def serve(
    host: Annotated[
        str | None, Option(help="Beyond loopback needs COASTLOCK_API_KEY. [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, Option(help="0 takes a free one. [default: 8000]")] = None,
    data_dir: options.DataDir = None,
    model_store: options.Store = None,
    redis_url: Annotated[
        str | None, Option(help="The scan queue's Redis. [default: a private one]")
    ] = None,
    accept_lossy_redis: options.AcceptLossyRedis = None,
    workers: options.Workers = None,
    device: options.Device = None,
    land_mask: options.MaskFile = None,
    record_dir: options.RecordDir = None,
) -> None:
    """Run the HTTP service.

    Each option is also a variable: --data-dir is COASTLOCK_DATA_DIR, and so on.
    """
    chosen = dict(locals())

    from coastlock.api import server
    from coastlock.settings import Settings

    server.serve(Settings.load(**chosen))
