"""The limits of the process's own cgroup, in a made-up tree that a private mount shows to it."""

import gzip
import re
import subprocess

import pytest

from harness import COMMAND, mvrender
from smoke_commands import nrrd

PRIVATE = ["unshare", "--user", "--map-root-user", "--mount"]
SHOW = 'mount --bind "$1/tree" /sys/fs/cgroup && mount --bind "$1/own" /proc/$$/cgroup && shift && exec "$@"'
MIB = 1 << 20
VERSION_1 = "4:memory:/slurm/job/step\n2:cpu,cpuacct:/slurm/job/step\n0::/\n"
VERSION_2 = "0::/slurm/job/step\n"


@pytest.fixture
def within(tmp_path):
    def run(own, files, *arguments):
        (tmp_path / "own").write_text(own)
        for name, text in files.items():
            (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "tree" / name).write_text(f"{text}\n")
        start = [*PRIVATE, "sh", "-c", SHOW, "sh", tmp_path]
        if subprocess.run([*start, "true"], capture_output=True, check=False).returncode:
            pytest.skip("private mounts are not allowed here")
        return mvrender(*arguments, command=[*start, *COMMAND], cwd=tmp_path)

    return run


def threads(result):
    return int(re.search(rb"(\d+) thread", result.stdout)[1])


@pytest.mark.parametrize(
    ("own", "files", "is_limited"),
    [
        (VERSION_2, {"slurm/job/step/cpu.max": "50000 100000"}, True),
        (
            VERSION_2,
            {"slurm/job/cpu.max": "100000 100000", "slurm/job/step/cpu.max": "max 1"},
            True,
        ),
        (VERSION_2, {"cpu.max": "100000 100000"}, True),
        (VERSION_2, {"slurm/other/cpu.max": "50000 100000"}, False),
        (VERSION_1, {"cpu/slurm/cpu.cfs_quota_us": 10, "cpu/slurm/cpu.cfs_period_us": 10}, True),
        (VERSION_1, {"cpu/slurm/cpu.cfs_quota_us": -1, "cpu/slurm/cpu.cfs_period_us": 10}, False),
    ],
)
def test_the_threads_keep_to_the_quota(within, own, files, is_limited):
    if threads(mvrender("devices")) == 1:
        pytest.skip("this machine has one core")
    assert (threads(within(own, files, "devices")) == 1) == is_limited


@pytest.mark.parametrize(
    ("own", "folder", "names"),
    [
        (VERSION_2, "slurm/job", ["memory.max", "memory.swap.max", "anon"]),
        (
            VERSION_1,
            "memory/slurm/job",
            ["memory.limit_in_bytes", "memory.memsw.limit_in_bytes", "total_rss"],
        ),
    ],
)
def test_voxels_beyond_the_memory_of_the_job_are_refused(within, tmp_path, own, folder, names):
    (tmp_path / "v.nrrd").write_bytes(
        nrrd("gzip", gzip.compress(bytes(128 * MIB), 1), "uchar", "512 512 512")
    )
    files = {
        f"{folder}/{names[0]}": 100 * MIB,
        f"{folder}/{names[1]}": 0 if own == VERSION_2 else 100 * MIB,
        f"{folder}/memory.stat": f"{names[2]} {30 * MIB}",
    }
    result = within(own, files, "v.nrrd", "--backend=cpu", "-o", "out.png")
    assert result.returncode == 3
    assert str(70 * MIB).encode() in result.stderr
