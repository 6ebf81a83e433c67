"""The GPU's two-dimensional pre-integration tables: which scenes get them, and what they draw."""

import itertools

import numpy as np
import pytest

from harness import largest_difference, looking_down, mvrender, psnr

COLORS = [[0, [1, 0, 0]], [1000, [0, 0, 1]]]
BANDS = [[100, 0], [250, 0.1], [400, 0], [702, 0], [1000, 0.3]]
STEP = [[600, 0], [600, 0.5], [1000, 0.95]]
WAVES = np.sin(np.arange(32) / 3)
FIELD = (500 + 550 * WAVES * WAVES[:, None] + 90 * WAVES[:, None, None]).astype(np.float32)


def scene_of(harness, voxels, opacity=BANDS, **keys):
    volume = harness.volume(voxels, transfer={"color": COLORS, "opacity": opacity}, **keys)
    return {"image": {"size": [96, 64]}, "volumes": [volume]}


def has_texture(harness, scene, *options):
    if b"built without the CUDA Toolkit" in mvrender("devices").stdout:
        pytest.skip("built without the CUDA Toolkit")
    source = harness.folder / "kernel.cu"
    harness.run(scene, "--emit-kernel", source, *options).check_returncode()
    return "#define MV_HAS_TABLE_TEXTURE 1" in source.read_text()


def test_only_the_default_mode_of_eight_bits_has_the_texture(cpu):
    scene = scene_of(cpu, FIELD)
    assert has_texture(cpu, scene)
    assert not has_texture(cpu, scene, "--exact")
    assert not has_texture(cpu, scene, "--set=image.bit_depth=16")
    assert not has_texture(cpu, scene, "--max-device-memory=1M")


def test_a_spike_between_two_nodes_keeps_the_pieces(cpu):
    spike = [[0, 0], [500, 0], [500.2, 0.9], [500.4, 0], [1000, 0.1]]
    assert not has_texture(cpu, scene_of(cpu, FIELD, spike))


def test_a_uniform_region_just_beside_a_transparent_range_keeps_the_pieces(cpu):
    assert not has_texture(cpu, scene_of(cpu, np.maximum(FIELD, 702.3)))


def test_more_than_sixteen_tables_keep_the_pieces(cpu):
    volumes = [
        scene_of(cpu, FIELD, [[100, 0], [1000, 0.1 + i / 100]])["volumes"][0] for i in range(17)
    ]
    assert has_texture(cpu, {"volumes": volumes[:16] * 2})
    assert not has_texture(cpu, {"volumes": volumes})


@pytest.mark.parametrize("value", [-50, 0, 175, 400, 550, 700, 850, 1000, 5000])
def test_a_uniform_slab_has_its_closed_form_below_within_and_above_the_table(harness, value):
    opacity = [[0, 0.05], [400, 0], [700, 0], [1000, 0.3]]
    voxels = np.full((8, 8, 8), value, np.float32)
    voxels[0, 0, :2] = -100, 6000
    scene = scene_of(harness, voxels, opacity, spacing=[1, 1, 1], origin=[0, 0, 0])
    scene |= looking_down(2, centre=(5, 5))
    assert has_texture(harness, scene)
    alpha = 1 - (1 - np.interp(value, *zip(*opacity, strict=True))) ** 8
    blue = np.clip(value / 1000, 0, 1)
    expected = 255 * alpha * np.array([1 - blue, 0, blue])
    assert largest_difference(harness.draw(scene)[..., :3], expected) <= 1


@pytest.fixture(params=list(itertools.product([BANDS, STEP], [False, True], ["fast", "fine"])))
def field_scene(cpu, request):
    opacity, shading, quality = request.param
    return scene_of(cpu, FIELD, opacity, shading=shading) | {"render": {"quality": quality}}


def test_a_varied_field_has_the_texture(cpu, field_scene):
    assert has_texture(cpu, field_scene)


def test_the_texture_draws_nearly_what_the_pieces_do(gpu, field_scene):
    assert has_texture(gpu, field_scene)
    assert psnr(gpu.draw(field_scene), gpu.draw_on_cpu(field_scene)) >= 48
