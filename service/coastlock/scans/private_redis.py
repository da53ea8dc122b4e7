"""A Redis of the service's own: no set-up, no network port, and never left behind."""

import logging
import os
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import quote

import redis

from coastlock.errors import QueueUnavailableError
from coastlock.scans import spool
from coastlock.scans.connection import DURABLE

log = logging.getLogger(__name__)

_SOCKET = "redis.sock"
_LOG = "redis.log"
_LONGEST_SOCKET_PATH = 100  # sockaddr_un holds 104 bytes on macOS and 108 on Linux
_DISK_MARGIN_BYTES = 32 << 20
_CONFIG = {
    **DURABLE,
    "port": "0",
    "unixsocket": _SOCKET,
    "unixsocketperm": "600",
    "save": "",
    "rdbcompression": "no",  # spectra hardly compress
    "proto-max-bulk-len": "4gb",
    "client-query-buffer-limit": "4gb",
    "loglevel": "warning",
}
# The shell becomes Redis, leaving a subshell that waits on a pipe from the service. However the
# service ends, the pipe closes and the subshell kills their process group. With every write
# already synced, Redis needs no gentler end.
_TIED_TO_PARENT = 'exec 3<&0; (read _ <&3; kill -s KILL 0) & exec "$@"'


def find_server() -> str:
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return str(Path(found).absolute())
    raise QueueUnavailableError(
        "scans need Redis, and neither redis-server nor valkey-server is on PATH. Install one "
        "(`apt install redis-server`, `brew install redis` or `conda install -c conda-forge "
        "redis-server`) and restart the service, or pass --redis-url"
    )


class PrivateRedis:
    """Runs in `folder` for the length of a `with` block, and is started again if it dies."""

    def __init__(self, folder: Path) -> None:
        self._server = find_server()
        self._folder = folder.absolute()
        self._cleanup = ExitStack()
        self._stopping = threading.Event()
        self.trouble: str | None = None  # why it does not start

    def __enter__(self) -> Self:
        """Returns once Redis answers, or has failed to start and is being tried again."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.url = f"unix://{quote(str(self._reachable_folder() / _SOCKET))}"
        self._client = redis.Redis.from_url(self.url, protocol=2, socket_timeout=1)
        with suppress(redis.RedisError):  # one whose subshell was killed would share our log
            self._client.shutdown(nosave=True)
        self._start()
        if self._process.poll() is not None:
            self._restart()
        self._keeper = threading.Thread(target=self._keep_running, name="redis", daemon=True)
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._keeper.join()
        self._end()
        self._client.close()
        self._cleanup.close()

    def require_disk(self, incoming_bytes: int, held_bytes: int) -> None:
        """Refuse input while there is still room to store results and to compact the log."""
        free = shutil.disk_usage(self._folder).free
        if free >= (needed := incoming_bytes + held_bytes + _DISK_MARGIN_BYTES):
            return
        with suppress(redis.RedisError):
            info: Any = self._client.info("persistence")
            # Redis compacts its log only as it grows, which it no longer will.
            if info["aof_current_size"] > 2 * held_bytes + (1 << 20):
                self._client.bgrewriteaof()
        raise QueueUnavailableError(
            f"the disk of the data folder is full: {free >> 20} MiB are free; "
            f"the scan queue needs {needed >> 20} MiB"
        )

    def _reachable_folder(self) -> Path:
        if len(bytes(self._folder / _SOCKET)) <= _LONGEST_SOCKET_PATH:
            return self._folder
        link = Path(self._cleanup.enter_context(TemporaryDirectory(dir="/tmp")), "redis")
        link.symlink_to(self._folder)
        return link

    def _start(self) -> None:
        options = [word for name, value in _CONFIG.items() for word in (f"--{name}", value)]
        with (self._folder / _LOG).open("wb") as output:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TIED_TO_PARENT, "sh", self._server, *options],
                cwd=self._folder,
                env=os.environ | {"LC_ALL": "C"},  # Redis ends at a locale that is not installed
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C must not end it before the work in hand is stored
            )
        while self._process.poll() is None and not self._stopping.is_set():
            with suppress(redis.ConnectionError, redis.TimeoutError):
                self._client.ping()
                self.trouble = None
                return
            time.sleep(0.01)

    def _end(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._process.kill()
        self._process.wait()

    def _keep_running(self) -> None:
        pause_s = 0.1
        while not self._stopping.wait(pause_s):
            if self._process.poll() is None:
                pause_s = 0.1
                continue
            self._restart()
            pause_s = min(2 * pause_s, 5)

    def _restart(self) -> None:
        self._end()
        try:
            said = (self._folder / _LOG).read_text(errors="replace")
            if "Bad file format reading the append only file" in said:
                self._repair_log(said)
            else:
                last_words = said.strip().rpartition("\n")[2].rpartition(" # ")[2]
                self._report(f"the private Redis ended, and is started again: {last_words}")
            self._start()
        except OSError as error:
            self._report(f"the private Redis cannot start: {error}")

    def _report(self, trouble: str) -> None:
        if trouble != self.trouble:
            log.error("the private Redis is down", extra={"error": trouble})
        self.trouble = trouble

    def _repair_log(self, complaint: str) -> None:
        """Cut the log of writes at its first damage, as a power cut leaves at its end."""
        logs = self._folder / "appendonlydir"
        beyond_repair = OSError(
            f"its log in {logs} is damaged beyond repair; move that folder away"
        )
        # Only the newest file may be cut. Given them all, Valkey 9's checker rejects its own base.
        manifest = (logs / "appendonly.aof.manifest").read_text(errors="replace")
        name = manifest.rpartition("file ")[2].partition(" ")[0]  # of its last line
        if name not in complaint:
            raise beyond_repair
        changed = datetime.fromtimestamp(max(f.stat().st_mtime for f in logs.iterdir()), UTC)
        copy = self._folder / f"damaged-{changed:%Y%m%dT%H%M%S.%fZ}"  # one copy of each damage
        shutil.copytree(logs, copy, dirs_exist_ok=True)
        check = subprocess.run(
            ["redis-check-aof", "--fix", logs / name],
            executable=self._server,  # which is the checker too, when run under that name
            input=b"y\n",
            capture_output=True,
        )
        if check.returncode:
            raise beyond_repair
        before, after = (sum(f.stat().st_size for f in each.iterdir()) for each in (copy, logs))
        if (inputs := self._folder / spool.FOLDER).is_dir():  # the sweep takes those that were cut
            with suppress(OSError):  # for want of room, which must not keep Redis down
                shutil.copytree(inputs, copy / spool.FOLDER, dirs_exist_ok=True)
        log.error(
            "the queue's log was damaged; all before the damage is recovered",
            extra={"bytes_cut": before - after, "copy": copy},
        )
