"""Not tests of what is right: they fail when a pixel of a small seeded scene moves by accident."""

import json
import re

import pytest

from harness import ROOT, TYPES, mvrender
from pinned import AUTOMATIC, DIGESTS, RECIPES, digests_of, scene_of

GPU_ONLY = {"MV_FILTERED", "MV_BRICK", "MV_OTHER_PASS", "MV_UNTEXTURED"}
# What tells the automatic transfer functions apart: the number of points, and the first opacity.
POINTS = {
    "constant": (1, 0.02),
    "sheet": (3, 0),
    "ct": (7, 0),
    "signed": (6, 0.8),
    "region": (3, 0),
    "glow": (5, 0),
    "bright": (4, 0),
}


def family(name):
    return name.split("-")[0]


@pytest.mark.parametrize("chosen", sorted({family(name) for name in RECIPES}))
def test_the_pixels_have_their_stored_digests(harness, chosen):
    stored = json.loads(DIGESTS.read_text())
    names = [name for name in RECIPES if family(name) == chosen]
    moved = [name for name in names if digests_of(harness, name) != stored.get(name)]
    assert not moved, "if that is meant, run tests/pinned.py, and say why in the commit"


def test_the_scenes_reach_every_layer_flag_and_voxel_type(cpu):
    if b"built without the CUDA Toolkit" in mvrender("devices").stdout:
        pytest.skip("the flags are read from the generated kernel, which needs the CUDA Toolkit")
    reached, types = 0, set()
    for name in RECIPES:
        scene = scene_of(cpu, name)
        types |= {volume["raw"]["type"] for volume in scene["volumes"] if "raw" in volume}
        cpu.run(scene, "--exact", "--emit-kernel", cpu.folder / "kernel.cu").check_returncode()
        source = (cpu.folder / "kernel.cu").read_text()
        reached |= int(re.search(r"#define MV_POSSIBLE_FLAGS (0x[0-9a-f]+)", source)[1], 16)
    header = (ROOT / "src/kernel/data.h").read_text()
    flags = re.findall(r"^ +(MV_\w+) =\s+1 << (\d+),", header, re.M)
    assert [int(bit) for _, bit in flags] == list(range(max(len(flags), 31)))
    assert {flag for flag, bit in flags if not reached >> int(bit) & 1} <= GPU_ONLY
    assert types == set(TYPES)


@pytest.mark.parametrize("kind", AUTOMATIC)
def test_the_scenes_reach_every_kind_of_automatic_transfer_function(cpu, kind):
    scene = cpu.write(scene_of(cpu, f"automatic-{kind}-composite-int16"))
    volume = json.loads(mvrender(scene, "--print-scene").stdout)["volumes"][0]
    opacity = volume["transfer"]["opacity"]
    found = (len(opacity), opacity[0][1]) if isinstance(opacity, list) else (1, opacity)
    assert found == POINTS[kind]
    assert bool(volume["shading"]) == (kind not in ("constant", "sheet", "glow"))
