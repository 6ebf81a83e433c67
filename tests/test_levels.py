"""Levels of detail. A pyramid whose levels hold different constants shows which one was read."""

import json

import numpy as np
import pytest

from block_files import create_pyramid, halved, sampled, save_chunks, save_pyramid
from harness import capped, largest_difference, looking_down, mvrender, read_png

GRAY = {"range": [0, 255]}
MEDIUM = {"range": [0, 1], "color": "turbo", "opacity": [[0.55, 0], [1, 0.3]], "distance": 1}


def numbered(harness):
    """Level n of 4 holds 50 (n + 1). The finest is 128 voxels wide."""
    levels = [np.full([128 >> n] * 3, 50 * (n + 1), "u1") for n in range(4)]
    return save_pyramid(harness.folder / "n.zarr", levels, 32)


def wavy(harness):
    levels = [sampled((64, 64, 96))]
    levels += [halved(levels[0]), halved(halved(levels[0]))]
    return save_pyramid(harness.folder / "w.zarr", levels)


@pytest.mark.parametrize(("pixel", "level"), [(0.5, 0), (1.9, 0), (2, 1), (4.1, 2), (12, 3)])
def test_the_coarsest_level_with_voxels_no_larger_than_a_pixel_is_drawn(cpu, pixel, level):
    volume = {"file": numbered(cpu), "mode": "mip", "transfer": GRAY}
    scene = looking_down(8 * pixel, centre=(64, 64), distance=300) | {"volumes": [volume]}
    assert set(cpu.draw(scene).ravel()) == {50 * (level + 1)}
    volume["level"] = 1
    assert set(cpu.draw(scene).ravel()) == {100}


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
    camera = {"position": [110, 70, 60], "target": [50, 30, 30], "fov": 50}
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
