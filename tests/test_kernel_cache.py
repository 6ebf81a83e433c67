"""The kernel cache only ever saves time."""

import os
import re
import subprocess

import pytest

from fake_gpu import fake_gpu_env, fake_toolkit
from harness import COMMAND


@pytest.fixture
def cache(cpu, monkeypatch):
    folder = cpu.folder / "new/cache"
    monkeypatch.setenv("MVRENDER_CACHE", str(folder))
    return folder


def compiles(outcome):
    assert outcome.code == 0, outcome.said
    return outcome.stats["compile_ms"] > 0


def remarks(outcome):
    return [
        message for message in outcome.messages if re.search("kernel cache|cached kernel", message)
    ]


def test_a_cached_kernel_needs_no_compiler_but_serves_only_its_own_machine(fake, cache):
    first = fake.draw()
    assert (compiles(first), remarks(first)) == (True, [])
    assert not compiles(fake.draw(FAKE_FAIL="nvrtcVersion"))
    assert compiles(fake.draw("--exact"))
    assert compiles(fake.draw(FAKE_DRIVER=12040))
    assert compiles(fake.draw(FAKE_ARCHITECTURE=86))
    assert compiles(fake.draw(toolkit=fake_toolkit("nvrtc_12")))


def test_a_damaged_kernel_is_reported_and_replaced(cpu, fake, cache):
    fake.draw()
    (entry,) = cache.iterdir()
    whole = entry.read_bytes()
    flips = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (0, 99, -9)]
    for damaged in (b"", whole[:3], whole[:-1], whole + b"x", bytes(len(whole)), *flips):
        entry.write_bytes(damaged)
        outcome = fake.draw()
        assert compiles(outcome)
        assert [str(entry) in remark for remark in remarks(outcome)] == [True]
        assert entry.read_bytes() == whole
    for make in (os.mkfifo, os.mkdir):
        entry.unlink()
        make(entry)
        outcome = fake.draw()
        assert (compiles(outcome), len(remarks(outcome))) == (True, 1)


def test_a_read_only_cache_is_read_and_says_once_that_it_keeps_nothing_new(fake, cache):
    fake.draw()
    cache.chmod(0o555)
    as_anyone = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_anyone, *COMMAND]
    outcome = fake.draw(command=command)
    assert (compiles(outcome), remarks(outcome)) == (False, [])
    two_kernels = {"count": 2, "keys": {"volumes.0.shading": [[0, False], [1, True]]}}
    scene = fake.scene | {"frames": two_kernels}
    outcome = fake.draw("--exact", "-o", "/dev/null", scene=scene, command=command, FAKE_TRACE=1)
    assert (compiles(outcome), outcome.said.count("cuModuleLoadData")) == (True, 2)
    (remark,) = remarks(outcome)
    assert all(word in remark for word in (str(cache), "Permission denied", "MVRENDER_CACHE"))
    assert len(list(cache.iterdir())) == 1
    assert compiles(fake.draw(MVRENDER_CACHE="/dev/null/unusable"))


def test_twenty_processes_fill_one_cache(cpu, fake, cache):
    ways = [["--binding=refs"], ["--binding=objects"], ["--exact"]]
    modules = [fake.module(*way) for way in ways]
    command = [*COMMAND, *fake.arguments(), "-o", "/dev/null"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    processes = [
        subprocess.Popen(
            [*command, *ways[i % 3]],
            env=os.environ | fake_gpu_env(FAKE_IMAGE=cpu.folder / f"image{i}"),
            **pipes,
        )
        for i in range(20)
    ]
    for i, process in enumerate(processes):
        said = process.communicate()[1]
        assert (process.returncode, b"kernel" in said) == (0, False), said
        assert (cpu.folder / f"image{i}").read_text() == modules[i % 3]
    assert [entry.suffix for entry in cache.iterdir()] == [".kernel"] * 3
    assert not any(compiles(fake.draw(*way)) for way in ways)
