"""`coastlock serve` and `coastlock worker`."""

import threading
from pathlib import Path
from typing import Annotated

from typer import Option

from coastlock.cli.app import (
    AcceptLossyRedis,
    DataDir,
    Device,
    MaskFile,
    RecordDir,
    Store,
    Workers,
    app,
    loading,
)

_STACK_BYTES = 2 << 20  # of each of some dozens of threads; the usual 8 MiB fill a capped process


@app.command()
def serve(
    host: Annotated[
        str | None, Option(help="Beyond loopback needs COASTLOCK_API_KEY. [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, Option(help="0 takes a free one. [default: 8000]")] = None,
    data_dir: DataDir = None,
    model_store: Store = None,
    redis_url: Annotated[
        str | None, Option(help="The scan queue's Redis. [default: a private one]")
    ] = None,
    accept_lossy_redis: AcceptLossyRedis = None,
    workers: Workers = None,
    device: Device = None,
    land_mask: MaskFile = None,
    radar: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A radar profile, for requests with ?radar=NAME. Repeatable."),
    ] = None,
    record_dir: RecordDir = None,
) -> None:
    """Run the HTTP service.

    Each option is also a variable: --data-dir is COASTLOCK_DATA_DIR, and so on.
    """
    chosen = dict(locals())

    threading.stack_size(_STACK_BYTES)
    with loading():
        from coastlock.api import server
        from coastlock.settings import Settings

    server.serve(Settings.load(**chosen))


@app.command()
def worker(
    redis_url: Annotated[str | None, Option(help="The service's Redis. [required]")] = None,
    model_store: Annotated[
        Path | None, Option(help="The service's model store; it may be read-only. [required]")
    ] = None,
    device: Device = None,
    land_mask: Annotated[
        Path | None, Option(help="Only for scans queued by release 0.1.0; later ones carry theirs.")
    ] = None,
    workers: Workers = None,
    metrics_port: Annotated[
        int | None, Option(help="Serve /metrics on this port. [default: off]")
    ] = None,
    host: Annotated[str | None, Option(help="Where /metrics listens. [default: 127.0.0.1]")] = None,
    accept_lossy_redis: AcceptLossyRedis = None,
) -> None:
    """Work on the service's queued scans, from any host.

    Each option is also a variable: --redis-url is COASTLOCK_REDIS_URL, and so on.
    """
    chosen = dict(locals())

    threading.stack_size(_STACK_BYTES)
    with loading():
        from coastlock.api.server import work
        from coastlock.settings import Settings

    work(Settings.load(**chosen))


@app.command("compile")
def compile_ahead() -> None:
    """Compile for this machine now, and spare the first start that wait."""
    from coastlock.api import server  # noqa: F401  (all that a service can run)
    from coastlock.system.compiled import compile_kernels

    compile_kernels()
