"""Not tests of what is right: they fail when a pixel of a small seeded scene moves by accident."""

import json
import re

import pytest

from harness import ROOT, TYPES, mvrender
from pinned import DIGESTS, RECIPES, digests_of, scene_of

GPU_ONLY = {"MV_FILTERED", "MV_OTHER_PASS", "MV_UNTEXTURED"}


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
    flags = re.findall(r"^(?: +|#define )(MV_\w+) (?:=\s+1|\(1ULL) << (\d+)", header, re.M)
    assert [int(bit) for _, bit in flags] == list(range(max(len(flags), 31)))
    assert {flag for flag, bit in flags if not reached >> int(bit) & 1} <= GPU_ONLY
    assert types == set(TYPES)
