"""Levels of detail. A pyramid whose levels hold different constants shows which one was read."""

import json
import os

import numpy as np
import pytest

from block_files import create_pyramid, halved, sampled, save_chunks, save_pyramid
from harness import IS_SANITIZED, capped, largest_difference, looking_down, mvrender, psnr, read_png

GRAY = {"range": [0, 255]}
MEDIUM = {"range": [0, 1], "color": "turbo", "opacity": [[0.55, 0], [1, 0.3]], "distance": 1}


def numbered(harness):
    """Level n of 4 holds 50 (n + 1). The finest is 128 voxels wide."""
    levels = [np.full([128 >> n] * 3, 50 * (n + 1), "u1") for n in range(4)]
    return save_pyramid(harness.folder / "n.zarr", levels, 32)


def wavy(harness):
    """It has over a million voxels, so that its finest level is read in blocks too."""
    levels = [sampled((112, 100, 96))]
    levels += [halved(levels[0]), halved(halved(levels[0]))]
    return save_pyramid(harness.folder / "w.zarr", levels)


@pytest.mark.parametrize(("pixel", "level"), [(0.5, 0), (1.9, 0), (2, 1), (4.1, 2), (12, 3)])
def test_the_coarsest_level_with_voxels_no_larger_than_a_pixel_is_drawn(cpu, pixel, level):
    volume = {"file": numbered(cpu), "mode": "mip", "transfer": GRAY}
    scene = looking_down(8 * pixel, centre=(64, 64), distance=300) | {"volumes": [volume]}
    assert set(cpu.draw(scene).ravel()) == {50 * (level + 1)}
    volume["level"] = 1
    assert set(cpu.draw(scene).ravel()) == {100}


@pytest.mark.parametrize(("pixel", "value"), [(1, 50), (2, 100)])
def test_a_small_pyramid_follows_the_same_rule(cpu, pixel, value):
    levels = [np.full([32 >> n] * 3, 50 * (n + 1), "u1") for n in range(2)]
    volume = {"file": save_pyramid(cpu.folder / "n.zarr", levels), "mode": "mip", "transfer": GRAY}
    scene = looking_down(8 * pixel, centre=(16, 16)) | {"volumes": [volume]}
    assert set(cpu.draw(scene).ravel()) == {value}


def test_what_lies_further_from_the_camera_is_coarser(harness):
    plane = {"normal": "axial", "point": [0, 0, 64], "transfer": GRAY}
    camera = {"position": [64, -8, 84], "target": [64, 40, 64], "fov": 90}
    scene = {"image": {"size": [16, 20]}, "camera": camera, "slices": [plane]}
    volume = {"file": numbered(harness), "visible": False, "interpolation": "nearest"}
    column = harness.draw(scene | {"volumes": [volume]})[::-1, 8, 0]
    seen = column[column > 0]
    assert (np.diff(seen) >= 0).all()
    assert seen[0] == 50 < seen[-1]


LOOKS = [
    {"transfer": MEDIUM, "shading": True},
    {"mode": "isosurface", "isovalue": 0.7},
    {"mode": "mip", "transfer": {"range": [0, 1]}},
]


@pytest.mark.parametrize("look", LOOKS)
def test_a_close_view_is_that_of_the_finest_level(harness, look):
    camera = {"position": [260, 200, 150], "target": [50, 30, 30], "fov": 8}
    volume = {"file": wavy(harness), "crop": [[3, 0, 5], [90, 50, 64]]} | look
    scene = {"image": {"size": [48, 48]}, "camera": camera, "render": {"step": 0.1}}
    finest = harness.draw(scene | {"volumes": [volume | {"level": 0}]})
    assert finest.std() > 10
    # A few rays graze a surface, and hit it or not as their samples happen to fall.
    assert (abs(harness.draw(scene | {"volumes": [volume]}) - finest) > 1).mean() < 0.005


def mixed_levels(harness):
    camera = {"position": [120, 110, 120], "target": [50, 50, 56], "fov": 50}
    return {
        "image": {"size": [48, 40]},
        "camera": camera,
        "volumes": [{"file": wavy(harness)} | LOOKS[0]],
    }


def test_no_budget_changes_an_exact_pixel(harness):
    scene = mixed_levels(harness)
    expected = harness.draw_on_cpu(scene, "--exact", "--threads=1")
    assert np.array_equal(harness.draw(scene, "--exact", "--volume-cache=1K"), expected)
    assert np.array_equal(harness.draw(scene, "--exact", "--max-device-memory=600K"), expected)


def test_a_frame_of_a_film_does_not_depend_on_those_before(harness):
    scene = mixed_levels(harness)
    harness.render(scene, "--exact", "--turntable=4", "-o", harness.folder / "f{frame}.png")
    scene["camera"]["azimuth"] = 270
    assert (
        largest_difference(read_png(harness.folder / "f0003.png"), harness.draw(scene, "--exact"))
        <= 1
    )


@pytest.mark.parametrize(
    "away",
    [
        {"camera": looking_down(8, centre=(10, 10), distance=300)["camera"]},
        {"clip": [{"normal": "+x", "point": [40, 0, 0]}]},
        {"defaults": {"crop": [[0, 0, 0], [40, 128, 128]]}},
        {"image": {"size": [8, 8]}},
    ],
)
def test_a_damaged_chunk_fails_the_picture_only_if_it_is_needed(cpu, away):
    volume = {"file": numbered(cpu), "mode": "mip", "transfer": GRAY}
    (cpu.folder / "n.zarr/0/3.3.3").write_bytes(b"damaged")
    scene = looking_down(128, (128, 128), (64, 64), 300) | {"volumes": [volume]}
    assert "0/3.3.3" in cpu.refusal(scene)
    cpu.render(scene | away)
    assert mvrender("info", cpu.folder / "n.zarr").returncode == 0


def test_a_missing_chunk_is_the_fill_value(cpu):
    volume = {"file": numbered(cpu), "mode": "minip", "transfer": GRAY}
    (cpu.folder / "n.zarr/0/1.0.0").unlink()
    picture = cpu.draw(looking_down(64, (64, 64), (31.5, 31.5), 300) | {"volumes": [volume]})
    assert set(picture[32:, :32].ravel()) == {0}
    assert set(picture[:32].ravel()) == {50}


def test_a_sparse_pyramid_of_terabytes_costs_only_what_shows(cpu):
    create_pyramid(cpu.folder / "big.zarr", [[16384 >> n] * 3 for n in range(9)], "u1", 32)
    for n in range(9):
        save_chunks(
            cpu.folder / f"big.zarr/{n}", np.full([max(64 >> n, 1)] * 3, 200, "u1"), 32, 256 >> n
        )
    volume = {"file": "big.zarr", "mode": "mip", "transfer": GRAY}
    scene = looking_down(64, (64, 64), (8191.5, 8191.5), 20000) | {"volumes": [volume]}
    assert capped(cpu.write(scene), "-o", cpu.output, "--backend=cpu")[0] == 0
    picture = read_png(cpu.output)[..., 0]
    assert set(picture[:32, 32:].ravel()) == {200}
    assert set(picture[32:].ravel()) == {0}
    assert capped("info", cpu.folder / "big.zarr")[0] == 0


def test_a_small_specimen_gets_its_range_from_a_level_that_shows_it(cpu):
    """The coarsest levels have averaged its peak of 200 away."""
    create_pyramid(cpu.folder / "big.zarr", [[4096 >> n] * 3 for n in range(7)], "u1", 32)
    for n in range(7):
        voxels = np.full([64 >> n] * 3, 200 if n < 4 else 20, "u1")
        save_chunks(cpu.folder / f"big.zarr/{n}", voxels, 32, 64 >> n)
    scene = {"volumes": [{"file": "big.zarr", "transfer": {"color": "gray"}}]}
    printed = json.loads(mvrender(cpu.write(scene), "--print-scene").stdout)
    assert printed["volumes"][0]["transfer"]["range"] == [0, 200]


def test_an_array_without_levels_that_cannot_fit_names_the_ways_out(cpu):
    store = cpu.folder / "flat.zarr"
    store.mkdir()
    array = {
        "zarr_format": 2,
        "shape": [2**20] * 3,
        "chunks": [1, 1, 1],
        "dtype": "|u1",
        "order": "C",
    }
    (store / ".zarray").write_text(json.dumps(array | {"fill_value": 70, "compressor": None}))
    volume = {"file": store.name, "mode": "mip", "transfer": GRAY}
    scene = {"image": {"size": [8, 8]}, "volumes": [volume]}
    code, message = capped(cpu.write(scene), "-o", cpu.output, "--backend=cpu")
    assert code == 3
    assert all(word in message for word in ("flat.zarr", "1048576", "crop", "slice", "ngff-zarr"))
    volume["crop"] = [[500000] * 3, [500008] * 3]
    assert 70 in cpu.draw(scene | {"camera": {"fit": "content"}})


def draw_in_buckets(harness, scene, *options, bucket_bytes=400_000):
    """The scene's picture when it may hold only a small part of its voxels at a time."""
    render = scene.get("render", {}) | {"bucket_bytes": bucket_bytes}
    picture = harness.draw(scene | {"render": render}, *options)
    assert harness.stats["buckets"] > 1
    return picture


@pytest.mark.parametrize("quality", ["fast", "fine"])
@pytest.mark.parametrize("look", LOOKS)
def test_buckets_leave_no_seams(harness, look, quality):
    scene = mixed_levels(harness) | {"render": {"quality": quality}, "image": {"size": [96, 72]}}
    scene["volumes"] = [{"file": "w.zarr"} | look]
    whole = harness.draw_on_cpu(scene)
    divided = draw_in_buckets(harness, scene, "--exact")
    assert whole.std() > 10
    assert largest_difference(divided, whole) <= 1


def test_no_budget_changes_a_pixel_of_the_buckets(harness):
    scene = mixed_levels(harness)
    expected = draw_in_buckets(harness, scene, "--backend=cpu", "--threads=1")
    for budget in ("--volume-cache=1K", "--volume-cache=600K", "--max-device-memory=600K"):
        assert np.array_equal(draw_in_buckets(harness, scene, "--exact", budget), expected)
    assert psnr(draw_in_buckets(harness, scene), expected) > 45


@pytest.mark.skipif(IS_SANITIZED, reason="it draws too much for the sanitizers")
@pytest.mark.parametrize(
    "keys",
    [
        {"camera": {"views": ["left", "superior"], "zoom": 2}},
        {"camera": {"position": [40, 30, 30], "target": [90, 40, 20], "fov": 70}},
        {"panels": [{"slice": "axial", "count": 2}, {"slice": "coronal"}, {}]},
        {"slices": [{"volume": "w", "normal": [1, 1, 1]}], "clip": {"normal": "+y"}},
        {"geometry": [{"points": [[50, 30, 70]], "radius": 9, "color_by": {"volume": "w"}}]},
        {"image": {"size": [256, 192], "bit_depth": 16, "background": "transparent"}},
        {"lights": {"ambient_occlusion": True}, "mask": {"volume": "labels"}},
    ],
)
def test_buckets_serve_every_kind_of_scene(cpu, keys):
    labels = (sampled((112, 100, 96)) * 4).astype("u1")
    labels[:, :, :48] = 0
    store = save_pyramid(cpu.folder / "labels.zarr", [labels, labels[::2, ::2, ::2]], 32)
    volumes = [{"file": wavy(cpu)} | LOOKS[1], {"file": store, "mode": "labels"}]
    scene = {"image": {"size": [256, 192]}, "render": {"step": 1}, "volumes": volumes} | keys
    if "mask" in scene:
        volumes[0]["mask"] = scene.pop("mask")
        volumes[1]["visible"] = False
    whole = cpu.draw(scene)
    assert whole.std() > 10
    assert largest_difference(draw_in_buckets(cpu, scene, bucket_bytes=6e6), whole) <= 1


def test_a_bucket_of_zeros_has_the_colour_of_zero(cpu):
    voxels = np.zeros((64, 128, 128), "u1")
    voxels[:, 96:, 96:] = 100
    store = save_pyramid(cpu.folder / "z.zarr", [voxels, halved(voxels)])
    (cpu.folder / "z.zarr/0/0.0.0").unlink()
    transfer = {"scale": "log", "range": [1, "100%"], "color": "jet"}
    volume = {"file": store, "mode": "mip", "transfer": transfer}
    scene = looking_down(120, (120, 120), (64, 64), 300) | {"volumes": [volume]}
    assert draw_in_buckets(cpu, scene).max(axis=-1).min() > 100


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizers keep freed memory")
def test_buckets_bound_the_memory(cpu):
    """The finest level has 268 MB. Its chunks are links to one, whose highest value is 200."""
    chunk = np.zeros((64, 64, 64), "u1") + np.arange(64, dtype="u1")
    chunk[32:] = 200
    create_pyramid(cpu.folder / "big.zarr", [[256, 1024, 1024], [32, 128, 128]], "u1", 64)
    save_chunks(cpu.folder / "big.zarr/0", chunk, 64)
    for z, y, x in list(np.ndindex(4, 16, 16))[1:]:
        os.link(cpu.folder / "big.zarr/0/0.0.0", cpu.folder / f"big.zarr/0/{z}.{y}.{x}")
    save_chunks(cpu.folder / "big.zarr/1", np.full((32, 128, 128), 9, "u1"), 64)
    volume = {"file": "big.zarr", "mode": "mip", "transfer": GRAY}
    scene = looking_down(1000, (512, 512), (512, 512), 2000) | {"volumes": [volume]}
    picture = cpu.draw(scene | {"render": {"bucket_bytes": 4e7}}, "--volume-cache=64M")
    assert set(picture.ravel()) == {200}
    assert cpu.stats["peak_host_bytes"] < 130e6


def test_a_damaged_chunk_of_a_late_bucket_leaves_no_picture(cpu):
    volume = {"file": numbered(cpu), "mode": "mip", "transfer": GRAY}
    (cpu.folder / "n.zarr/0/0.0.3").write_bytes(b"damaged")
    scene = looking_down(128, (128, 128), (64, 64), 300) | {"volumes": [volume]}
    assert "0/0.0.3" in cpu.refusal(scene | {"render": {"bucket_bytes": 1}}, "--volume-cache=1K")


def quick_look(harness, file, *options):
    result = mvrender(harness.folder / file, "--print-scene", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["volumes"][0]


def test_the_guessed_slab_of_a_tomogram_counts_the_finest_voxels(cpu):
    noise = np.random.default_rng(0).normal(100, 20, (96, 128, 128)).astype("f4")
    store = save_pyramid(cpu.folder / "t.zarr", [noise, noise[::2, ::2, ::2]], 64)
    first, end = quick_look(cpu, store, "--as=em")["crop"]
    assert (first[:2], end[:2]) == ([0, 0], [128, 128])
    assert first[2] + end[2] == 96 and 30 < first[2] < 46


def test_the_quick_look_of_a_huge_label_map_leaves_its_finest_level_alone(cpu):
    create_pyramid(cpu.folder / "big.zarr", [[16384 >> n] * 3 for n in range(8)], "u1", 32)
    for n in range(8):
        save_chunks(cpu.folder / f"big.zarr/{n}", np.full([32] * 3, 3, "u1"), 32, 256 >> n)
    options = (cpu.folder / "big.zarr", "--as=labels", "--size=64x64", "-o", cpu.output)
    assert mvrender(*options, "--backend=cpu").returncode == 0
    result = mvrender(*options, "--set=volumes.0.smooth=true")
    assert result.returncode == 3 and b'with "smooth"' in result.stderr


@pytest.mark.parametrize("as_panel", [True, False])
def test_a_slice_shows_in_the_planes_that_a_coarse_level_has_dropped(cpu, as_panel):
    levels = [np.full((15 >> n, 64 >> n, 64 >> n), 200, "u1") for n in range(3)]
    volume = {"file": save_pyramid(cpu.folder / "t.zarr", levels), "transfer": GRAY}
    if as_panel:
        keys = {"panels": [{"slice": "axial", "at": 14, "annotate": False}], "volumes": [volume]}
    else:
        plane = {"normal": "axial", "point": [0, 0, 14], "transfer": GRAY}
        keys = looking_down(64, centre=(32, 32)) | {"slices": [plane]}
        keys["volumes"] = [volume | {"visible": False}]
    assert (cpu.draw(keys | {"image": {"size": [8, 8]}})[2:6, 2:6] == 200).all()


def test_a_label_that_the_coarse_level_lacks_is_said_to_be_missing_there(cpu):
    labels = np.ones((128, 128, 128), "u1")
    labels[1, 1, 1] = 9
    store = save_pyramid(cpu.folder / "l.zarr", [labels, labels[::2, ::2, ::2]], 64)
    scene = {"image": {"size": [8, 8]}, "camera": {"target": {"volume": "l", "label": 9}}}
    volume = {"file": store, "mode": "labels"}
    assert "coarse level" in cpu.refusal(scene | {"volumes": [volume]})
    cpu.render(scene | {"volumes": [volume | {"level": 0}]})


def printed_range(harness, volume):
    result = mvrender(harness.write({"volumes": [volume]}), "--print-scene")
    return json.loads(result.stdout)["volumes"][0]["transfer"]["range"]


@pytest.mark.parametrize("padding", [-32768, -3024, 9999])
def test_padding_that_a_coarse_level_has_blurred_counts_in_no_range(cpu, padding):
    _, y, x = np.indices((64, 128, 128)) - 63.5
    voxels = np.where(np.hypot(x, y) < 30, 700, -1000).astype("i2")
    voxels[np.hypot(x, y) > 64] = padding
    store = save_pyramid(cpu.folder / "ct.zarr", [voxels, halved(voxels)], 64)
    volume = {"file": store, "mode": "mip", "transfer": {"range": ["0%", "100%"]}}
    assert printed_range(cpu, volume) == [-1000, 700]


def test_the_values_of_labels_that_a_coarse_level_lacks_are_in_the_range(cpu):
    labels = np.ones((64, 128, 128), "u1")
    labels[1] = 2
    store = save_pyramid(cpu.folder / "l.zarr", [labels, labels[::2, ::2, ::2]], 64)
    (cpu.folder / "v.csv").write_text("1,4\n2,9\n")
    volume = {"file": store, "mode": "labels", "labels": {"values": "v.csv"}}
    assert printed_range(cpu, volume) == [4, 9]


def test_a_depfile_names_the_folders_that_a_new_chunk_would_change(cpu):
    scene = {"image": {"size": [8, 8]}, "volumes": [{"file": numbered(cpu)}]}
    cpu.render(scene, "--depfile", cpu.folder / "out.d")
    assert str(cpu.folder / "n.zarr/0") in (cpu.folder / "out.d").read_text().split()
