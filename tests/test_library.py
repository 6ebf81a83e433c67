"""libmvrender, through the cases of library.c and the example of docs/library."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dicom_files
from fake_gpu import fake_gpu_env
from harness import COMMAND, IS_SANITIZED, PROGRAM, ROOT, existing, mvrender, read_png

BUILD = PROGRAM.parent


def run_case(harness, case, backend=None, **env):
    command = [*COMMAND[:-1], existing(BUILD / "tests/library")]
    result = mvrender(
        case, backend or harness.backend, command=command, cwd=harness.folder, env=env
    )
    assert result.returncode == 0, result.stderr.decode()
    assert b"leaked" not in result.stderr
    return result.stdout.decode(), result.stderr.decode()


def test_arrays_and_keys_change_the_picture_in_the_callers_buffer(harness):
    assert run_case(harness, "changes") == ("", "")
    written, rendered = (harness.folder / f"{name}.png" for name in ("written", "rendered"))
    assert written.read_bytes() == rendered.read_bytes()
    assert read_png(written)[0, 0] == pytest.approx([255 * (1 - 0.6**6), 0, 0], abs=1)


def test_errors_and_remarks_come_by_value_and_leave_the_context_usable(harness):
    assert run_case(harness, "errors") == ("", "")


def test_two_contexts_draw_on_two_threads(harness):
    run_case(harness, "two_threads")


def test_a_cancelled_picture_leaves_no_file_and_the_next_is_right(harness):
    run_case(harness, "cancelling")
    assert not list(harness.folder.iterdir())


def test_the_hosts_locale_signals_and_floating_point_traps_neither_matter_nor_change(cpu):
    existing(Path("/usr/share/i18n/locales/de_DE"))
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", cpu.folder / "de"], check=True)
    run_case(cpu, "host_state", LOCPATH=str(cpu.folder), LC_ALL="de")


def test_the_cpu_draws_an_array_of_a_gpu_once_that_has_been_written(cpu):
    _, trace = run_case(cpu, "device_arrays", **fake_gpu_env(FAKE_TRACE=1))
    calls = re.findall("cuCtxSynchronize|cuMemcpyDtoH|cuMemHostAlloc", trace)
    copy = ["cuCtxSynchronize", "cuMemcpyDtoH"]
    assert calls == ["cuMemHostAlloc", *copy] * 2 + copy, "the third copy reuses pinned memory"


@pytest.mark.parametrize("backend", ["cuda", "auto"])
def test_an_array_of_a_gpu_becomes_a_texture_there_and_the_callers_context_stays(cpu, backend):
    _, trace = run_case(cpu, "device_arrays", backend, **fake_gpu_env(FAKE_TRACE=1))
    assert trace.count("cuMemcpy3D on the device") == 3


def test_the_host_uploads_an_array_that_the_driver_will_not_copy_on_the_device(cpu):
    env = fake_gpu_env(FAKE_TRACE=1, FAKE_FAIL="cuMemcpy3D on the device")
    _, trace = run_case(cpu, "device_arrays", "cuda", **env)
    after_refusals = trace.split("failed cuMemcpy3D on the device")[1:]
    assert ["cuMemcpy3D_v2" in calls for calls in after_refusals] == [True] * 3


@pytest.mark.parametrize(
    "call",
    [
        "cuPointerGetAttribute",
        "cuDevicePrimaryCtxRetain",
        "cuMemHostAlloc",
        "cuCtxSynchronize",
        "cuMemcpyDtoH",
    ],
)
def test_a_failure_to_fetch_an_array_of_a_gpu_is_reported_and_leaks_nothing(cpu, call):
    real_name = {"cuMemcpyDtoH": "cuMemcpyDtoH_v2"}.get(call, call)
    said, _ = run_case(cpu, "device_arrays", **fake_gpu_env(FAKE_FAIL=real_name))
    assert len(re.findall(f"^cube: .*{call}: a fake failure", said, re.M)) == 3


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizers add symbols of their own")
def test_it_exports_what_its_header_declares_and_neither_prints_nor_exits():
    def symbols(option):
        listing = subprocess.check_output(["nm", "-D", option, library], text=True)
        return set(re.findall(r" ([\w]+)(?:@.*)?$", listing, re.M))

    library = existing(BUILD / "libmvrender.so")
    header = (ROOT / "src/library/mvrender.h").read_text()
    assert symbols("--defined-only") == set(re.findall(r"(mvrender_\w+)\(", header))
    forbidden = {"exit", "_exit", "stderr", "printf", "puts", "signal", "sigaction", "setlocale"}
    assert "malloc" in symbols("-u") and not symbols("-u") & forbidden


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if IS_SANITIZED:
        pytest.skip("a program without the sanitizers cannot load this library")
    folder = tmp_path_factory.mktemp("installed")
    existing(BUILD / "cmake_install.cmake")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "a"], check=True)
    return (folder / "a").rename(folder / "moved")


@pytest.mark.parametrize("finder", ["pkg-config", "cmake"])
def test_the_example_builds_against_the_installed_library_and_draws_itself(
    prefix, tmp_path, finder
):
    (library,) = prefix.glob("lib*/**/libmvrender.so")
    env = os.environ | {"PKG_CONFIG_PATH": str(library.parent / "pkgconfig")}
    env |= {"CMAKE_PREFIX_PATH": str(prefix), "LD_LIBRARY_PATH": str(library.parent)}
    page = (ROOT / "docs/library.md").read_text()
    (line,) = [
        line for line in page.splitlines() if re.match("cc |cmake -S", line) and finder in line
    ]
    line = line.replace("docs/library", shlex.quote(str(ROOT / "docs/library")))
    subprocess.run(line, shell=True, check=True, cwd=tmp_path, env=env)
    (program,) = (path for path in tmp_path.rglob("simulation") if path.is_file())
    subprocess.run([program], check=True, cwd=tmp_path, env=env)
    glow = [read_png(tmp_path / f"heat-{number}.png").sum() for number in range(6)]
    assert glow[0] > 0 and glow[-1] > 2 * glow[0], "the source keeps adding heat"


def test_the_installed_library_finds_the_dicom_module(prefix, tmp_path):
    existing(prefix / "libexec/mvrender/mvrender-dicom.so")
    (library,) = prefix.glob("lib*/**/libmvrender.so")
    dicom_files.save(tmp_path / "a.dcm", dicom_files.image(np.eye(3, dtype="u1")))
    code = "import mvrender; print(mvrender.render('a.dcm', size=(9, 7)).size)"
    env = {"MVRENDER_LIBRARY": str(library), "PYTHONPATH": str(ROOT / "src/python")}
    result = mvrender("-c", code, command=[sys.executable], cwd=tmp_path, env=env)
    assert result.stdout == b"(9, 7)\n", result.stderr
