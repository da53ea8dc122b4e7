"""Writing files so that a crash leaves the old content or the new, never a part."""

import os
from pathlib import Path
from secrets import token_hex


def write_atomically(path: Path, content: bytes, mode: int = 0o644) -> None:
    draft = path.with_name(f".{token_hex(8)}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """A new name is durable only once its folder is synced."""
    if os.name == "posix":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
