"""Large uploads as files beside the private Redis, which would take five times as long over each.

A file is synced before Redis hears of its dwell, and deleted after Redis has stored the result.
So a crash can leave a file without a dwell, for the sweep, but never a dwell without its file.
"""

import os
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from coastlock.system.files import sync_folder

FOLDER = "inputs"
SPOOLED_BYTES = 256 * 1024  # below this, a sync of its own costs a file more than Redis does


class Spool:
    """A file is named by its scan and its place in that."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @classmethod
    def beside(cls, redis_url: str) -> Self | None:
        """Where it is if that Redis is a private one, for any worker that reaches its socket."""
        parts = urlsplit(redis_url)
        if parts.scheme != "unix":
            return None
        return cls(Path(os.path.realpath(unquote(parts.path))).parent / FOLDER)

    def write(self, scan_id: str, contents: Mapping[int, bytes | memoryview]) -> None:
        """All of them reach the disk, or none is left."""
        if not self._folder.is_dir():
            self._folder.mkdir(mode=0o700, exist_ok=True)
            sync_folder(self._folder.parent)
        try:
            for index, content in contents.items():
                with self._path(scan_id, index).open("xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            sync_folder(self._folder)
        except OSError:
            self.remove(scan_id, contents)
            raise

    def read(self, scan_id: str, index: int, size: int) -> bytearray | None:
        """None if it is gone or cut short. OSError if this process cannot see the spool."""
        try:
            with self._path(scan_id, index).open("rb") as file:
                content = bytearray(size)
                return content if file.readinto(content) == size else None
        except FileNotFoundError:
            if self._folder.is_dir():
                return None
            raise

    def remove(self, scan_id: str, indices: Iterable[int]) -> None:
        for index in indices:
            with suppress(OSError):  # the sweep tries again
                self._path(scan_id, index).unlink()

    def older_than(self, age_s: float) -> list[tuple[str, int]]:
        found = []
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                name = re.fullmatch(r"([0-9a-f]{32})\.(\d+)", path.name)
                if name and path.stat().st_mtime < time.time() - age_s:
                    found.append((name[1], int(name[2])))
        return found

    def _path(self, scan_id: str, index: int) -> Path:
        return self._folder / f"{scan_id}.{index}"
