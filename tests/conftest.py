"""Fixtures. MVRENDER names the program under test, and may put a checker before it."""

import collections
import functools
import os
import shlex

import pytest

from fake_gpu import FakeGpu
from harness import COMMAND, IS_SANITIZED, Harness, mvrender
from specimen import make_check

SKIPPED = 77  # what CTest is told to take as a skip

ALWAYS_WHOLE = {
    f"test_{name}"
    for name in (
        "array_formats",
        "bad_input",
        "dicom",
        "formats",
        "geometry_files",
        "hdf5",
        "headers",
        "limits",
        "png_slices",
        "threads",
        "tiff_images",
        "vtk",
        "zarr",
    )
}


@functools.cache
def gpu_status():
    return mvrender("devices").stdout.decode().splitlines()[-1]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Sanitizers make drawing some thirty times as slow, so they get every fourth case of a test.
    The tests of volume readers and of threads keep all their cases."""
    if not IS_SANITIZED:
        return
    cases, kept, dropped = collections.Counter(), [], []
    for item in items:
        is_kept = item.path.stem in ALWAYS_WHOLE or cases[item.function] % 4 == 0
        (kept if is_kept else dropped).append(item)
        cases[item.function] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and "not available" in gpu_status():
        pytest.skip("no usable GPU")


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and reporter.stats.get("skipped") and not reporter.stats.get("passed"):
        session.exitstatus = SKIPPED


@pytest.fixture(scope="session", autouse=True)
def kernel_cache(tmp_path_factory):
    os.environ.setdefault("MVRENDER_CACHE", str(tmp_path_factory.mktemp("kernels")))


@pytest.fixture
def cpu(tmp_path):
    return Harness(tmp_path, "cpu")


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """Works in a scratch folder, with the program on the PATH as it is when installed."""
    script = tmp_path / "bin/mvrender"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def fake(cpu):
    return FakeGpu(cpu)


@pytest.fixture(params=[pytest.param("cuda", marks=pytest.mark.gpu)])
def gpu(tmp_path, request):
    return Harness(tmp_path, request.param)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def harness(tmp_path, request):
    """Each back end in turn."""
    return Harness(tmp_path, request.param)


@pytest.fixture
def check(cpu, monkeypatch):
    """Moves into the harness's folder, and gives the specimen's check."""
    monkeypatch.chdir(cpu.folder)
    return make_check(cpu)
