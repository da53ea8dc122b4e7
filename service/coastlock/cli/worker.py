"""`coastlock worker`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from coastlock.cli import options
from coastlock.cli.app import app


@app.command()
def worker(
    redis_url: Annotated[str | None, Option(help="The service's Redis. [required]")] = None,
    model_store: Annotated[
        Path | None, Option(help="The service's model store; it may be read-only. [required]")
    ] = None,
    device: options.Device = None,
    land_mask: options.MaskFile = None,
    workers: options.Workers = None,
    metrics_port: Annotated[
        int | None, Option(help="Serve /metrics on this port. [default: off]")
    ] = None,
    host: Annotated[str | None, Option(help="Where /metrics listens. [default: 127.0.0.1]")] = None,
    accept_lossy_redis: options.AcceptLossyRedis = None,
) -> None:
    """Work on the service's queued scans, from any host.

    Each option is also a variable: --redis-url is COASTLOCK_REDIS_URL, and so on.
    """
    chosen = dict(locals())

    from coastlock.scans.standalone import work
    from coastlock.settings import Settings

    work(Settings.load(**chosen))
