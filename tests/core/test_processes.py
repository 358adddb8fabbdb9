import os
import secrets
import subprocess
import sys

import psutil
import pytest

from steelyard.core.processes import cpu_quotas, descendants_mentioning, is_alive, kill_group, start_time
from support.project import wait_for

PARENT = """
import subprocess, sys, time
print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid, flush=True)
time.sleep(60)
"""


def test_a_later_process_with_the_same_id_is_not_taken_for_the_first():
    started = start_time(os.getpid())
    assert is_alive(os.getpid(), started)
    assert not is_alive(os.getpid(), started - 60)


def test_a_process_is_found_and_killed_with_its_child():
    mark = secrets.token_hex(8)
    command = [sys.executable, "-c", PARENT, mark]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        found = {process.pid for process in descendants_mentioning(mark, os.getpid())}
        started = start_time(child.pid)
        kill_group(parent)
    assert {parent.pid, child.pid} <= found
    assert parent.returncode != 0
    wait_for(lambda: not is_alive(child.pid, started))


@pytest.mark.parametrize(
    ("groups", "files", "quotas"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, [1.5]),
        ("0::/", {"cpu.max": "max 100000"}, []),
        ("0::/pod/box", {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "50000 100000"}, [0.5]),
        (
            "4:cpu,cpuacct:/docker/a",
            {"cpu,cpuacct/cpu.cfs_quota_us": "2000", "cpu,cpuacct/cpu.cfs_period_us": "1000"},
            [2],
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
    ],
)
def test_a_container_s_cpu_quota_is_found(project, groups, files, quotas):
    project.write("proc/self/cgroup", groups + "\n")
    for name, text in files.items():
        project.write(f"sys/fs/cgroup/{name}", text + "\n")
    assert cpu_quotas(project.folder) == quotas
