"""Where the land is."""

from pathlib import Path
from typing import Self


class LandMask:
    def __init__(self, path: Path | None) -> None:
        self.path = path

    @classmethod
    def world(cls) -> Self:
        return cls(None)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls(path)
