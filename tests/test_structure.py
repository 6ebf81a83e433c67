"""Rules about the source that docs/architecture.md states."""

import functools
import graphlib
import re
import subprocess
from pathlib import Path

import pytest

from harness import COMMAND, IS_SANITIZED, ROOT, existing

LAYERS = [
    {"kernel"},
    {"base", "device"},
    {"json"},
    {"transfer", "format"},
    {"scene", "volume", "image", "geometry"},
    {"plan"},
    {"view", "guess"},
    {"overlay", "cpu", "host"},
    {"renderer"},
    {"batch"},
    {"library"},
    {"viewer"},
    {"cli"},
]
HEIGHTS = {folder: height for height, folders in enumerate(LAYERS) for folder in folders}
SOURCES = [
    path
    for path in [*ROOT.glob("src/*/*"), *ROOT.glob("cuda/*/*")]
    if path.parent.name != "python" and path.is_file()
]


def test_includes_point_down():
    for path in SOURCES:
        for folder in re.findall(r'#include "(\w+)/', path.read_text()):
            assert folder == path.parent.name or HEIGHTS[folder] < HEIGHTS[path.parent.name], path
        assert path.parent.name != "kernel" or "#include <" not in path.read_text()


def test_no_transcendental_of_libm_is_on_the_way_to_a_pixel():
    call = re.compile(
        r"\b(a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|pow|cbrt|hypot|fma)f?\("
    )
    for path in SOURCES:
        code = re.sub(r"(?s)/\*.*?\*/", "", path.read_text())
        assert path.parent.name in ("cli", "device") or not call.search(code), path


@functools.cache
def symbols():
    """For each .c file of the build: its symbols' names, with nm's letter and the section of each."""
    build = existing(Path(COMMAND[-1]).parent / "CMakeFiles")
    files = {
        str(compiled): f"{source.parent.name}/{source.name}"
        for target in build.glob("*.dir")
        for source in SOURCES
        if (compiled := target / f"{source.relative_to(ROOT)}.o").exists()
    }
    found = {file: [] for file in files.values()}
    for line in subprocess.check_output(
        ["nm", "-A", "--format=sysv", *files], text=True
    ).splitlines():
        row = [cell.strip() for cell in line.split("|")]
        if len(row) == 7 and ":" in row[0]:
            compiled, _, name = row[0].rpartition(":")
            found[files[compiled]].append((name, row[2], row[6]))
    assert len(found) > 100
    return found


def test_no_files_call_each_other_in_a_circle():
    homes = {
        name: file for file, rows in symbols().items() for name, kind, _ in rows if kind in "TDRB"
    }
    calls = {
        file: {homes[name] for name, kind, _ in rows if kind == "U" and name in homes}
        for file, rows in symbols().items()
    }
    assert "plan/plan_build.c" in calls["renderer/world.c"]
    graphlib.TopologicalSorter(calls).prepare()  # raises CycleError, which names the files


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizers add variables of their own")
def test_only_what_belongs_to_the_process_is_a_static_variable():
    writable = {
        (file, name.split(".")[0])
        for file, rows in symbols().items()
        for name, _, section in rows
        if re.match(r"\.t?(data|bss)", section)
        and ".rel.ro" not in section
        and not file.startswith("cli/")
        and file != "format/dicom_module.cpp"  # a library that is set up once, when it is loaded
    }
    optional = {
        ("host/driver.c", "is_lost"),  # as CUDA is after a sticky error
        # libhdf5 is loaded once, and all calls to it take turns.
        ("format/hdf5_library.c", "library"),
        ("format/hdf5_library.c", "library_lock"),
    }
    assert writable - optional == {
        # The temporary files that a signal handler must remove.
        ("base/output.c", "temporaries"),
        ("base/output.c", "list_lock"),
        ("base/output.c", "naming_lock"),
        # The mapped files, among which a handler of SIGBUS must look.
        ("base/mapping.c", "mappings"),
        ("base/mapping.c", "list_lock"),
        # Each thread's own, and used only within one call to libtiff.
        ("format/tiff_file.c", "complaint"),
        ("format/tiff_file.c", "way_out"),
    }


def test_only_the_view_reads_the_camera_or_the_size_of_a_picture():
    """A plan keeps the scene that it was built from, whose view may be another frame's."""
    for path in SOURCES:
        if path.parent.name in ("plan", "view", "overlay", "cpu", "host"):
            used = set(re.findall(r"scene->view\.([\w.]+)", path.read_text()))
            assert used <= {
                "image.bit_depth",
                "camera.fits_content",
                "planes",
                "planes.is_given",
            }, path
