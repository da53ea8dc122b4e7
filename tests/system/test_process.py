import os

import pytest

from coastlock.system.process import cpu_quota

V1, V2 = "cgroup cgroup rw,cpu,cpuacct", "cgroup2 cgroup2 rw"


@pytest.fixture
def quota(tmp_path, monkeypatch):
    """The quota on a host of 64 cores, given each group's quota in cores, by its folder."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)

    def under(kind, root, own, cores):
        for name, share in cores.items():
            (group := tmp_path / "mount" / name).mkdir(parents=True, exist_ok=True)
            microseconds = share and round(share * 50_000)
            if kind == V2:
                (group / "cpu.max").write_text(f"{microseconds or 'max'} 50000\n")
            else:
                (group / "cpu.cfs_quota_us").write_text(f"{microseconds or -1}\n")
                (group / "cpu.cfs_period_us").write_text("50000\n")
        hybrid = f"4:cpu,cpuacct:{own}\n3:cpuset:/other\n0::/other\n"
        (tmp_path / "cgroup").write_text(f"0::{own}\n" if kind == V2 else hybrid)
        (tmp_path / "mountinfo").write_text(
            "23 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
            f"33 23 0:30 {root} {tmp_path / 'mount'} rw shared:9 - {kind}\n"
        )
        return cpu_quota(tmp_path)

    return under


@pytest.mark.parametrize("kind", [V1, V2], ids=["v1", "v2"])
@pytest.mark.parametrize(
    ("root", "own", "cores", "expected"),
    [
        ("/", "/", {"": 3}, 3),
        ("/", "/", {"": None}, 64),
        ("/", "/", {"": 0.2}, 1),
        ("/", "/", {"": 100}, 64),
        ("/", "/slice/unit", {"": None, "slice": 8, "slice/unit": 2.5, "other": 1}, 2),
        ("/", "/slice/unit", {"slice": 4, "slice/unit": None}, 4),
        ("/docker/ab", "/docker/ab", {"": 5}, 5),
        ("/docker/ab", "/docker/ab/unit", {"": 5, "unit": 3}, 3),
    ],
)
def test_the_tightest_quota_over_the_process_is_honoured(quota, kind, root, own, cores, expected):
    assert quota(kind, root, own, cores) == expected


def test_without_control_groups_all_cores_are_used(quota, tmp_path):
    assert cpu_quota(tmp_path) == 64
