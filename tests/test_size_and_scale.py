"""Volumes and pictures of any size, at any scale, under any budget."""

import re
import resource
import struct
import zlib

import numpy as np
import pytest

from harness import IS_SANITIZED, TYPES, largest_difference, looking_down, psnr
from random_scenes import blobs, crowd, random_scene, random_volume
from test_against_reference import psnr_against

LOOK = {"color": [[0.2, [1, 0.3, 0]], [1, [1, 1, 0.8]]], "opacity": [[0.2, 0], [1, 0.5]]}
FIELD = blobs(np.random.default_rng(8), (16, 18, 20)).astype(np.float32)


def moved_scene(harness, scale, offset):
    centre = np.array([9.5, 8.5, 7.5]) * scale + offset
    volume = harness.volume(FIELD, spacing=[scale] * 3, origin=[offset] * 3, transfer=LOOK)
    return {
        "image": {"size": [64, 48]},
        "camera": {
            "position": list(centre + scale * np.array([30, 25, 20])),
            "target": list(centre),
        },
        "volumes": [volume | {"shading": True}],
    }


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e7), (1e-3, -1e4)])
def test_scale_and_a_far_origin_change_no_pixel_by_more_than_one(harness, scale, offset):
    plain = harness.draw(moved_scene(harness, 1, 0))
    assert plain.max() > 100
    assert largest_difference(harness.draw(moved_scene(harness, scale, offset)), plain) <= 1


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_a_camera_ten_million_voxels_away_stays_sharp(harness, projection):
    scene = moved_scene(harness, 1, 0)
    camera = scene["camera"] | {"projection": "orthographic", "height": 24}
    near = harness.draw(scene | {"camera": camera})
    arm = np.array([30, 25, 20]) * 1e7 / np.linalg.norm([30, 25, 20])
    camera |= {"position": list(camera["target"] + arm), "fov": np.degrees(24 / 1e7)}
    far = harness.draw(scene | {"camera": camera | {"projection": projection}})
    assert largest_difference(far, near) <= 1


@pytest.mark.parametrize(
    "matrix",
    [
        [[0.1, 0, 0, -10], [0, 1, 0, -9], [0, 0, 5, -7], [0, 0, 0, 1]],
        [[-0.1, 0.6, 0, 5], [0, 1, 2, -12], [0.04, 0, -5, 4], [0, 0, 0, 1]],
    ],
)
def test_voxels_of_one_to_fifty_sheared_and_mirrored(harness, matrix):
    voxels = blobs(np.random.default_rng(2), (4, 18, 200)).astype(np.float32)
    scene = {
        "image": {"size": [48, 36]},
        "camera": {"position": [25, 35, 30], "target": [0, 0, 0]},
        "volumes": [
            harness.volume(voxels, transfer=LOOK, shading=True, transform={"matrix": matrix})
        ],
    }
    assert psnr_against(harness, scene) >= 45


def test_a_speck_in_a_volume_ten_thousand_times_coarser_keeps_its_detail(harness):
    scene = moved_scene(harness, 1, 0)
    alone = harness.draw(scene)
    scene["volumes"].append(harness.box([-1e5] * 3, [1e5] * 3, "blue", 1e-4, 1e5, (20, 20, 20)))
    assert psnr(harness.draw(scene), alone) >= 50


def long_scene(harness, axis):
    """A volume of 20000 x 64 x 64, seen where a GPU must cut it."""
    x, y, z = np.ogrid[:20000, -1:1:64j, -1:1:64j]
    wave = (1.5 + np.sin(x / 9)).astype(np.float32)
    voxels = (100 * wave * np.exp(-3 * (y * y + z * z), dtype=np.float32)).astype(np.uint8)
    look = {"color": "magma", "opacity": [[40, 0], [250, 0.2]]}
    target = np.roll([10000, 32, 32], axis)
    return {
        "image": {"size": [160, 120]},
        "camera": {"position": (target + [90, 110, 70]).tolist(), "target": target.tolist()},
        "volumes": [harness.volume(np.moveaxis(voxels, 0, 2 - axis), transfer=look, shading=True)],
    }


@pytest.mark.parametrize("axis", range(3))
def test_a_side_past_the_texture_limit_has_no_seam(gpu, axis):
    scene = long_scene(gpu, axis)
    expected = gpu.draw_on_cpu(scene)
    assert expected.std() > 20
    assert psnr(gpu.draw(scene), expected) >= 45
    assert (gpu.draw(scene, "--exact") == expected).all()


@pytest.mark.skipif(IS_SANITIZED, reason="too slow under sanitizers")
def test_more_than_four_billion_voxels(harness):
    """A sparse file, with something to see only around and beyond voxel 2^32."""
    size, corner = [2048, 2048, 1100], np.array([1990, 2000, 1000])
    patch = np.pad((255 * blobs(np.random.default_rng(9), (90, 40, 50))).astype(np.uint8), 2)
    with open(harness.folder / "large.raw", "wb") as file:
        file.truncate(int(np.prod(size)))
        for z, y in np.ndindex(patch.shape[:2]):
            file.seek(int(((corner[2] + z) * size[1] + corner[1] + y) * size[0] + corner[0]))
            file.write(patch[z, y].tobytes())
    keys = {"transfer": {"color": "hot", "opacity": [[50, 0], [255, 0.3]]}, "shading": True}
    large = {
        "file": "large.raw",
        "raw": {"size": size, "type": "uint8"},
        "origin": (-corner).tolist(),
    }
    scene = {
        "image": {"size": [96, 72]},
        "camera": {"position": [160, 170, 90], "target": [27, 22, 47]},
    }
    picture = harness.draw(scene | {"volumes": [large | keys]})
    assert picture.max() > 100
    assert (
        psnr(picture, harness.draw_on_cpu(scene | {"volumes": [harness.volume(patch, **keys)]}))
        >= 45
    )


def scene_bytes(harness, scene):
    return sum((harness.folder / volume["file"]).stat().st_size for volume in scene["volumes"])


def bulky_scene(harness, name):
    if name == "crowd":
        return crowd(harness, 400, 20)
    rng = np.random.default_rng(len(name))
    scene = random_scene(harness, {"outside": 0, "parallel": 1, "inside": 2}[name], (120, 90))
    scene["image"]["supersample"] = 2 if name == "parallel" else 1
    kinds = rng.choice(TYPES, 3, replace=False)
    extents = zip(kinds, (20, 20, 7), strict=True)
    return scene | {
        "volumes": [random_volume(harness, rng, k, e, sides=(80, 110)) for k, e in extents]
    }


@pytest.mark.parametrize("name", ["outside", "parallel", "inside", "crowd"])
def test_a_quarter_of_the_memory_gives_the_same_picture(gpu, name):
    scene = bulky_scene(gpu, name)
    budget = scene_bytes(gpu, scene) // 4
    expected = gpu.draw_on_cpu(scene)
    assert psnr(gpu.draw(scene, "--max-device-memory", budget), expected) >= 45
    assert gpu.stats["passes"] >= 2
    assert 0 < gpu.stats["peak_device_bytes"] <= budget
    assert (gpu.draw(scene, "--max-device-memory", budget, "--exact") == expected).all()


def test_passes_rebind_texture_references(gpu):
    scene = crowd(gpu, 60, 12)
    whole = gpu.draw(scene)
    in_passes = gpu.draw(scene, "--max-device-memory", scene_bytes(gpu, scene) // 2)
    assert gpu.stats["binding"] == "refs"
    assert gpu.stats["passes"] >= 2
    assert largest_difference(in_passes, whole) <= 1


def test_a_hopeless_budget_says_what_was_needed(gpu):
    message = gpu.refusal(random_scene(gpu, 4), "--max-device-memory", "1K", code=3)
    assert re.search(r"needs \d+ bytes.* 1024", message)


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer needs the address space")
def test_running_out_of_host_memory_says_what_was_needed(cpu):
    with open(cpu.folder / "swapped.raw", "wb") as file:
        file.truncate(2**30)
    layout = {"size": [1024, 1024, 512], "type": "int16", "endian": "big"}
    message = cpu.refusal(
        {"volumes": [{"file": "swapped.raw", "raw": layout}]},
        code=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * 2**29, 3 * 2**29)),
    )
    assert re.search(rf"{2**30} more bytes were needed, and \d{{9}} were available", message)


def filtered_rows(path):
    """The PNG's width, and its rows as stored, a few at a time."""
    data, inflater, at, rest = path.read_bytes(), zlib.decompressobj(), 8, b""
    row_bytes = 1 + 3 * struct.unpack_from(">I", data, 16)[0]
    while at < len(data):
        (length,) = struct.unpack_from(">I", data, at)
        if data[at + 4 : at + 8] == b"IDAT":
            rest += inflater.decompress(data[at + 8 : at + 8 + length])
            whole = len(rest) // row_bytes * row_bytes
            yield from np.frombuffer(rest[:whole], np.uint8).reshape(-1, row_bytes)
            rest = rest[whole:]
        at += length + 12


def test_strips_join_up_and_memory_does_not_grow_with_the_height(harness):
    ramp = np.broadcast_to(np.array([255, 0], np.uint8)[None, :, None], (2, 2, 2))
    peaks = []
    for height in (8192, 32768):
        volume = harness.volume(ramp, spacing=[4, height, 1], origin=[-2, -height / 2, 0])
        volume["transfer"] = {"opacity": 1, "color": "gray_r", "distance": 1}
        harness.render(looking_down(height, (1024, height)) | {"volumes": [volume]})
        peaks.append(harness.stats["peak_host_bytes"])
    rows = np.array([(row[0], row[1 + 3 * 512]) for row in filtered_rows(harness.output)])
    assert set(rows[1:, 0]) == {2}  # each is stored as its difference from the one above
    column = np.cumsum(rows[:, 1], dtype=np.uint8)
    assert largest_difference(column, np.linspace(255, 0, 32768)) <= 1
    assert peaks[1] < peaks[0] + 8 * 2**20
