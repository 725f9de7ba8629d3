import pytest

from flyvec.runtime import machine
from tests.helpers import written

NO_LIMIT = 2**63 - 4096


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Puts this process in made-up cgroups, on a machine with eight cores."""
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    machine._cpu_quotas.cache_clear()
    yield lambda files: [written(tmp_path / name, f"{text}\n") for name, text in files.items()]
    machine._cpu_quotas.cache_clear()


@pytest.mark.parametrize("strict", ["", "pod/", "pod/job/"])
def test_the_strictest_of_nested_groups_counts(cgroups, strict):
    for group in ("", "pod/", "pod/job/", "other/"):
        cgroups({f"{group}cpu.max": "max 100000", f"{group}memory.max": "max"})
    cgroups({"memberships": "0::/pod/job", "other/memory.max": 1, "pod/memory.max": 10**7})
    cgroups({f"{strict}cpu.max": "250000 100000", f"{strict}memory.max": 10**6})
    assert (machine.cores(), machine.memory()) == (3, 10**6)


@pytest.mark.parametrize("strict", ["", "job/"], ids=["mounted at our group", "whole tree"])
def test_version_1_counts_too(cgroups, strict):
    cgroups({"memberships": "5:memory:/job\n4:cpu,cpuacct:/job\n3:cpuset:/\n0::/"})
    cgroups({"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100})
    cgroups({"memory/memory.limit_in_bytes": NO_LIMIT})
    cgroups({f"cpu/{strict}cpu.cfs_quota_us": 50, f"cpu/{strict}cpu.cfs_period_us": 100})
    cgroups({f"memory/{strict}memory.limit_in_bytes": 10**6})
    assert (machine.cores(), machine.memory()) == (1, 10**6)


def test_without_cgroups_the_machine_is_the_limit(cgroups):
    assert machine.cores() == 8
    assert 10**8 < machine.memory() < 10**15
