import os

import pytest

from bzconf.features.execution.feature import jobs_that_fit
from bzconf.machine import resources
from bzconf.machine.host import Host
from bzconf.machine.resources import Resources

pytestmark = pytest.mark.quick

GIB = 1 << 30
V2_POD = {
    "proc/self/cgroup": "0::/kubepods/pod1/main\n",
    "sys/fs/cgroup/kubepods/pod1/cpu.max": "250000 100000\n",
    "sys/fs/cgroup/kubepods/pod1/memory.max": f"{4 * GIB}\n",
    "sys/fs/cgroup/kubepods/pod1/main/cpu.max": "max 100000\n",
    "sys/fs/cgroup/kubepods/pod1/main/memory.max": "max\n",
}
V2_THROTTLED = V2_POD | {"sys/fs/cgroup/kubepods/memory.high": f"{3 * GIB}\n"}
V1_CONTAINER = {
    "proc/self/cgroup": "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "400000\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{2 * GIB}\n",
}
V1_UNLIMITED = V1_CONTAINER | {
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (V2_POD, (3, 4096)),
        (V2_THROTTLED, (3, 3072)),
        (V1_CONTAINER, (4, 2048)),
        (V1_UNLIMITED, (16, 65536)),
    ],
)
def test_a_containers_limits_hold(ws, monkeypatch, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    ws.write({"proc/meminfo": f"MemTotal: {64 << 20} kB\n", **files})
    assert resources.detect(Host({}, root=ws.root)) == expected


def test_cpu_affinity_holds_and_jobs_overrides_it(cpu_ws):
    one_cpu = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    cpu_ws.bzconf(prefix=one_cpu)
    assert "--jobs=1\n" in cpu_ws.read(".bzconf/bazelrc")
    assert cpu_ws.plan("--jobs=7")["jobs"] == 7


def test_heavier_compiles_get_fewer_jobs():
    assert [jobs_that_fit(Resources(16, 8192), megabytes)[0] for megabytes in (1024, 2048)] == [
        6,
        3,
    ]
