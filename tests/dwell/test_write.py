import os

import pytest

from coastlock.dwell.write import write_dwell


def test_a_write_that_fails_leaves_no_part_of_a_dwell(coast_dwell, tmp_path, monkeypatch):
    def full(_):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        write_dwell(coast_dwell, tmp_path / "dwell.npz")
    assert not list(tmp_path.iterdir())
