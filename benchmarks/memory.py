"""A process's memory, as Linux reports it."""

from pathlib import Path

MB_PER_MIB = 2**20 / 1e6


def memory_mib(field: str, pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024
