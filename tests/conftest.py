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

READERS = (
    "array_formats block_formats dicom formats geometry_files hdf5 headers png_slices tiff_images "
    "vtk zarr"
)
# The sanitizers get every nth case of each test, and of those in a file every mth.
USUAL_PERIODS = (4, 3)
PERIODS = (
    dict.fromkeys(["bad_input", "library", "limits", "threads"], (1, 1))
    | dict.fromkeys(READERS.split(), (3, 1))
    | dict.fromkeys(["embedding", "fault_injection"], (4, 1))
)


@functools.cache
def gpu_status():
    return mvrender("devices").stdout.decode().splitlines()[-1]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Sanitizers make drawing some thirty times as slow, so they get a share of the cases, unless
    MVRENDER_ALL_CASES is set."""
    if not IS_SANITIZED or os.environ.get("MVRENDER_ALL_CASES"):
        return
    seen, kept, dropped = collections.Counter(), [], []

    def is_due(group, period):
        seen[group] += 1
        return (seen[group] - 1) % period == 0

    for item in items:
        of_test, of_file = PERIODS.get(item.path.stem.removeprefix("test_"), USUAL_PERIODS)
        is_kept = is_due(item.function, of_test) and is_due(item.path, of_file)
        (kept if is_kept else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and "not available" in gpu_status():
        pytest.skip("no usable GPU")


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    has_left_out = reporter.stats.get("skipped") or reporter.stats.get("deselected")
    is_clean = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if is_clean and has_left_out and not reporter.stats.get("passed"):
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
