"""The environments that scripts/test-wheel.sh has made in MVRENDER_ENVIRONMENTS: `wheel`, with the
extra `cuda`, and `git`."""

import base64
import json
import os
import re
import sys
from pathlib import Path

import h5py
import nbclient
import nbformat
import numpy as np
import pytest
import tifffile

import dicom_files
from fake_gpu import REAL_TOOLKIT, fake_gpu_env
from harness import ROOT, mvrender, read_png
from test_manual import blocks

HERE = Path(os.environ.get("MVRENDER_ENVIRONMENTS", ""))
pytestmark = pytest.mark.skipif(not HERE.name, reason="scripts/test-wheel.sh runs these")

each_environment = pytest.mark.parametrize("name", ["wheel", "git"])


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("PYTHONPATH", "MVRENDER_LIBRARY"):
        monkeypatch.delenv(variable, raising=False)


def output_of(name, program, *arguments, **env):
    result = mvrender(*arguments, command=[HERE / name / "bin" / program], env=env)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def packages_of(name):
    (folder,) = HERE.glob(f"{name}/lib/*/site-packages")
    return folder


@each_environment
def test_the_readmes_lines_draw_the_commands_png(name):
    (code,) = blocks(ROOT / "README.md", "python")
    output_of(name, "python", "-c", f"{code}\nnumpy.save('array0.npy', array)")
    scene = {"version": 2, "volumes": [{"file": "array0.npy", "mode": "mip"}]}
    Path("scene.json").write_text(json.dumps(scene))
    expected = mvrender("scene.json", "--size=400x300", "-o", "-").stdout
    assert read_png(expected).std() > 5
    assert Path("waves.png").read_bytes() == expected


@each_environment
def test_the_command_and_the_types_are_inside(name):
    arguments = [ROOT / "scenes/shapes.json", "--size=48x36", "-o", "-"]
    assert output_of(name, "mvrender", *arguments) == mvrender(*arguments).stdout
    assert (packages_of(name) / "mvrender/py.typed").exists()


def test_only_numpy_is_installed_with_it():
    installed = {path.name.split("-")[0] for path in packages_of("git").glob("*.dist-info")}
    assert installed == {"mvrender", "numpy"}


def test_the_wheel_reads_every_format_without_the_systems_libraries():
    """All that is loaded beyond Python's own libraries is the wheel's, or a part of every Linux."""
    voxels = np.arange(60, dtype="u1").reshape(3, 4, 5)
    tifffile.imwrite("a.tif", voxels, compression="zlib", photometric="minisblack")
    dicom_files.save(Path("a.dcm"), dicom_files.image(voxels[0]))
    with h5py.File("a.h5", "w") as file:
        file["a"] = voxels
    code = """
import bz2, concurrent.futures, ctypes, lzma, numpy, re
def loaded():
    return set(re.findall(r"/\\S+\\.so\\S*", open("/proc/self/maps").read()))
before = loaded()
import mvrender
for name in ("a.tif", "a.dcm", "a.h5"):
    mvrender.render(name, size=(32, 24), backend="cpu").save(name + ".png")
print(*(path for path in loaded() - before if "cpython" not in path))"""
    loaded = output_of("wheel", "python", "-c", code, DCMDICTPATH="/absent").decode().split()
    foreign = [Path(path).name for path in loaded if not path.startswith(str(HERE / "wheel"))]
    assert any("libhdf5" in path for path in loaded) and any("libdcmdata" in p for p in loaded)
    common = r"lib(z|stdc\+\+|gcc_s|resolv|expat)\.so"
    assert [name for name in foreign if not re.match(common, name)] == []
    for name in ("a.tif", "a.dcm", "a.h5"):
        expected = mvrender(name, "--size=32x24", "-o", "-").stdout
        assert Path(f"{name}.png").read_bytes() == expected


def test_the_wheel_compiles_with_the_nvrtc_of_the_extra():
    env = fake_gpu_env(toolkit=REAL_TOOLKIT, FAKE_DRIVER=12040)
    listing = output_of("wheel", "mvrender", "devices", **env).decode()
    assert "NVRTC 12.0" in listing and "assembled by nvJitLink" in listing
    code = """
import mvrender, numpy
mvrender.render({"volumes": [{"data": numpy.eye(4), "mode": "mip"}]}, size=(8, 8), backend="cuda")
print(open("/proc/self/maps").read())"""
    maps = output_of("wheel", "python", "-c", code, **env).decode()
    assert f"{packages_of('wheel')}/nvidia/cuda_nvrtc/lib/libnvrtc.so.12" in maps


def test_the_manual_runs_as_a_notebook_that_shows_its_picture(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(packages_of("wheel")))
    monkeypatch.setenv("MVRENDER_UPDATE", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    cells = [*blocks(ROOT / "docs/python.md", "python"), "test_blob(); test_blob()"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(notebook, timeout=300).execute()
    shown = read_png(base64.b64decode(notebook.cells[0].outputs[-1].data["image/png"]))
    assert shown.shape == (150, 200, 3) and shown.std() > 5
    assert len({Path(f"step-{step}.png").read_bytes() for step in range(3)}) == 3
    assert Path("pictures/blob.png").exists()
