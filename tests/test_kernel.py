"""The generated kernel, through the real NVRTC and ptxas. Needs the toolkit, but no GPU."""

import re
import shutil
import subprocess

import pytest

from harness import NARROW_TYPES, ROOT, TYPES, mvrender
from random_scenes import crowd, remapped_scene


@pytest.fixture(autouse=True)
def toolkit():
    if b"built without the CUDA Toolkit" in mvrender("devices").stdout:
        pytest.skip("built without the CUDA Toolkit")


def emit(cpu, scene, name, *options):
    cpu.run(scene, "--emit-kernel", cpu.folder / name, *options).check_returncode()
    assert not cpu.output.exists()
    return (cpu.folder / name).read_text()


def assemble(path, architecture):
    """What ptxas reports for the entry point: registers, and bytes spilled."""
    ptxas = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
    if not ptxas:
        pytest.skip("ptxas is not installed")
    command = [ptxas, "-v", f"-arch=sm_{architecture}", path, "-o", path.with_suffix(".cubin")]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    found = re.search(r"for mv_draw\n.* (\d+) bytes spill stores.*\n.*Used (\d+) registers", report)
    return int(found[2]), int(found[1])


@pytest.mark.parametrize(("count", "architecture"), [(1, 75), (3, 86), (256, 90)])
def test_each_volume_gets_a_declared_reference(cpu, count, architecture):
    scene = crowd(cpu, count, 10)
    assert "tex##" in emit(cpu, scene, "k.cu")
    ptx = emit(cpu, scene, "k.ptx")
    names = {f"tex{i}" for i in range(count)}
    assert set(re.findall(r"\.global \.texref (\w+);", ptx)) == names
    assert set(re.findall(r"tex\.3d.*\[(\w+),", ptx)) == names
    assemble(cpu.folder / "k.ptx", architecture)


@pytest.mark.parametrize(
    ("kinds", "options", "most_spilled"),
    [
        (NARROW_TYPES, [], 256),
        (NARROW_TYPES, ["--binding", "objects"], 256),
        (TYPES, ["--exact"], 512),
        (TYPES, ["--max-device-memory", "8K"], 512),
    ],
)
def test_registers_and_spills_stay_within_bounds(cpu, kinds, options, most_spilled):
    emit(cpu, crowd(cpu, 10, 10, kinds, plain=kinds != TYPES), "k.ptx", *options)
    registers, spilled = assemble(cpu.folder / "k.ptx", 90)
    assert registers <= 128
    assert spilled <= most_spilled


def test_a_scene_with_every_option_of_the_modes_compiles(cpu):
    assert "mv_draw" in emit(cpu, remapped_scene(cpu, 59), "k.ptx")


def test_past_the_cap_there_are_objects_or_an_error(cpu):
    scene = crowd(cpu, 257, 10)
    assert ".texref" not in emit(cpu, scene, "k.ptx")
    message = cpu.refusal(scene, "--emit-kernel", cpu.folder / "k.cu", "--binding", "refs")
    assert re.search("257 .* 256 .* --binding objects", message)


def test_numbers_and_text_do_not_reach_the_kernel(cpu):
    knot = {"file": str(ROOT / "data/knot.nrrd"), "shading": True, "transfer": {"color": "hot"}}
    look = {"color": "viridis", "opacity": [[3, 0], [77, 0.123]]}
    other = knot | {"name": '*/ "#error', "spacing": [1, 2, 3], "transfer": look}
    first = emit(cpu, {"volumes": [knot, knot]}, "a.cu")
    assert emit(cpu, {"camera": {"azimuth": 5}, "volumes": [other] * 3}, "b.cu") == first
