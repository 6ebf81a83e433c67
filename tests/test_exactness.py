"""What must not change a pixel. Sixteen bits make the comparison a strict one."""

import json

import numpy as np
import pytest

from harness import IS_SANITIZED, largest_difference, looking_down, mvrender, psnr, read_png
from random_scenes import blobs, crowd, fine_scene, mixed_scene, random_scene, remapped_scene

FIRST_MIXED, FIRST_REMAPPED, FIRST_FINE = 32, 56, 64
SEEDS = [
    *range(20, 40 if IS_SANITIZED else FIRST_REMAPPED),  # eight mixed scenes still have every mode
    *range(FIRST_REMAPPED, FIRST_REMAPPED + (3 if IS_SANITIZED else 8)),
    *range(FIRST_FINE, FIRST_FINE + (3 if IS_SANITIZED else 8)),
]


def any_mix(harness, seed, size=(101, 67)):
    make = fine_scene if seed >= FIRST_FINE else remapped_scene
    return (make if seed >= FIRST_REMAPPED else mixed_scene)(harness, seed, size)


def deep_scene(harness, seed):
    if seed >= FIRST_MIXED:
        scene = any_mix(harness, seed)
    else:
        scene = (
            random_scene(harness, seed, (101, 67)) if seed % 6 else crowd(harness, 40 + seed, 12)
        )
    scene["image"] |= {"bit_depth": 16, "supersample": 1 + (seed % 7 == 0)}
    return scene | {"render": scene.get("render", {}) | {"step": [0.5, 0.5, 0.3, 2.5][seed % 4]}}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("isa", ["avx2", "avx512"])
def test_the_instruction_set_changes_no_pixel(cpu, isa, seed):
    if mvrender("devices", env={"MVRENDER_ISA": isa}).returncode:
        pytest.skip(f"this processor lacks {isa}")
    scene = deep_scene(cpu, seed)
    generic = cpu.draw(scene, env={"MVRENDER_ISA": "generic"})
    assert (cpu.draw(scene, env={"MVRENDER_ISA": isa}) == generic).all()
    assert cpu.stats["isa"] == isa


@pytest.mark.parametrize("seed", SEEDS)
def test_threads_and_skipping_change_no_byte(cpu, seed):
    scene = deep_scene(cpu, seed)
    files = set()
    for options in (["--threads", 1], ["--threads", 7], ["--no-skip"]):
        cpu.render(scene, *options)
        files.add(cpu.output.read_bytes())
    assert len(files) == 1


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
@pytest.mark.parametrize("step", [0.5, 7])
def test_skipping_misses_neither_specks_nor_spikes_between_clear_values(
    harness, interpolation, step
):
    rng = np.random.default_rng(5)
    voxels = np.zeros((37, 41, 50), np.uint8)
    voxels[tuple(rng.integers(0, side, 60) for side in voxels.shape)] = 200
    voxels[20:, 24:, 28:] = 100
    look = {"color": "turbo", "opacity": [[40, 0], [41, 1], [42, 0], [150, 0], [200, 0.9]]}
    scene = {
        "image": {"size": [150, 120], "bit_depth": 16},
        "render": {"step": step, "exact": True},
        "volumes": [harness.volume(voxels, transfer=look, interpolation=interpolation)],
    }
    picture = harness.draw(scene)
    assert picture.max() > 25
    assert (harness.draw(scene, "--no-skip") == picture).all()


def hazy_scene(harness, zoom):
    """Bytes under ramps, thin and thick, and a shaded body; near enough that rays share voxels."""
    rng = np.random.default_rng(zoom)

    def cloud(shape, color, opacity, **keys):
        voxels = (255 * blobs(rng, shape) ** 2).astype(np.uint8)
        turn = {"axis": rng.normal(size=3).tolist(), "degrees": 40}
        place = {"origin": [-side / 2 for side in shape[::-1]], "transform": {"rotate": turn}}
        return harness.volume(
            voxels, transfer={"color": color, "opacity": opacity}, **place, **keys
        )

    volumes = [
        cloud((40, 44, 37), "red", [[20, 0], [255, 0.03]]),
        cloud((33, 30, 41), "lime", [[10, 0], [200, 0.02]]),
        cloud((14, 12, 13), "blue", [[0, 0], [255, 0.1]]),
        cloud((22, 25, 21), "white", [[150, 0], [220, 0.5]], shading=True),
    ]
    image = {"size": [120, 90], "bit_depth": 16}
    return {"image": image, "camera": {"zoom": zoom}, "volumes": volumes}


@pytest.mark.parametrize("zoom", [1, 2, 6])
def test_a_haze_has_the_same_pixels_on_every_instruction_set_and_back_end(harness, zoom):
    scene = hazy_scene(harness, zoom)
    plain = harness.draw(scene, "--backend=cpu", "--no-skip", env={"MVRENDER_ISA": "generic"})
    assert (harness.draw(scene, "--exact") == plain).all()
    assert (harness.draw(scene, "--exact", "--max-device-memory=100K") == plain).all()
    assert (harness.draw_on_cpu(scene) == plain).all()


@pytest.mark.parametrize("camera", [{"projection": "orthographic"}, {"position": [3, 9, 2]}])
def test_many_dense_layers_in_one_packet_change_no_pixel(harness, camera):
    """More than a packet remembers, with rays that end within a run while their neighbours go on."""
    rng = np.random.default_rng(8)
    kinds = [
        {"shading": True},
        {"clip": {"all": [{"normal": [1, 0, 0]}, {"normal": [0, 1, 0]}]}},
        {"transfer": {"color": "turbo", "gradient_opacity": [[0, 0.1], [40, 1]]}},
        {},
    ]
    volumes = []
    for i in range(20):
        keys = kinds[i % 4]
        look = {
            "color": rng.random(3).tolist(),
            "opacity": [[90, 0], [255, 0.99 if i < 3 else 0.02]],
        }
        voxels = (255 * blobs(rng, (18, 20, 19))).astype(np.uint8)
        volumes.append(harness.volume(voxels, origin=rng.uniform(-12, -7, 3).tolist()) | keys)
        volumes[-1]["transfer"] = look | keys.get("transfer", {})
    scene = {"image": {"size": [36, 28], "bit_depth": 16}, "volumes": volumes}
    scene |= {
        "camera": camera | {"zoom": 4},
        "lights": {"directional": [{"from": [1, 1, 2], "shadows": False}]},
    }
    plain = harness.draw(scene, "--backend=cpu", "--no-skip", env={"MVRENDER_ISA": "generic"})
    assert plain.std() > 10
    assert (harness.draw(scene, "--exact") == plain).all()


def test_a_turntable_draws_the_single_pictures_while_layers_come_into_view(harness):
    boxes = [
        harness.box([x, y, -1], [x + 2, y + 2, 1], color, 0.5, shape=(3 + i,) * 3)
        for i, (x, y, color) in enumerate([(8, 0, "red"), (0, 8, "lime"), (-1, -1, "blue")])
    ]
    camera = {"projection": "orthographic", "height": 6, "target": [0, 0, 0], "azimuth": 0}
    scene = {"image": {"size": [24, 24]}, "camera": camera, "volumes": boxes}
    harness.render(scene, "--exact", "--turntable=4", "-o", harness.folder / "{frame}.png")
    for frame in range(4):
        alone = harness.draw(scene, "--exact", f"--set=camera.azimuth={90 * frame}")
        assert [alone[..., 0].any(), alone[..., 1].any()] == [frame % 2 == 1, frame % 2 == 0]
        assert (read_png(harness.folder / f"{frame:04}.png") == alone).all()


@pytest.mark.parametrize("kind", [np.uint8, np.int16])
def test_slices_larger_than_the_way_to_the_gpu_arrive_whole(gpu, kind):
    y, x = np.ogrid[:1501, :1703]
    voxels = np.stack([(x // 9 + y // 7) % 200, (x // 5 + 3 * (y // 11)) % 200]).astype(kind)
    look = {"color": "turbo", "opacity": 0.5, "range": [0, 200]}
    scene = looking_down(1600, (120, 110), (851, 750))
    scene["volumes"] = [gpu.volume(voxels, transfer=look)]
    expected = gpu.draw_on_cpu(scene)
    assert psnr(gpu.draw(scene), expected) >= 45
    assert (gpu.draw(scene, "--exact") == expected).all()


def test_a_frame_keeps_nothing_of_the_one_before(harness):
    speck = harness.box([0, 0, 0], [1, 1, 1], "red", 0.9) | {"transform": {"translate": [0, 0, 0]}}
    keys = {"volumes.0.transform.translate.0": [[0, -4], [3, 3], [4, 90]]}
    scene = looking_down(10, (90, 70)) | {"volumes": [speck], "frames": {"count": 5, "keys": keys}}
    harness.render(scene, "-o", harness.folder / "{frame}.png")
    red = [(read_png(harness.folder / f"{frame:04}.png")[..., 0] > 0).sum() for frame in range(5)]
    assert red == [49, 49, 49, 49, 0]


@pytest.mark.parametrize("seed", [21, 22, 24, 29])
def test_the_order_of_volumes_changes_no_pixel_by_more_than_one(harness, seed):
    scene = deep_scene(harness, seed)
    reverse = scene | {"volumes": scene["volumes"][::-1]}
    assert largest_difference(harness.draw(scene), harness.draw(reverse)) <= 1


@pytest.mark.parametrize("seed", SEEDS)
def test_the_exact_gpu_draws_the_pixels_of_the_cpu(gpu, seed):
    scene = deep_scene(gpu, seed)
    assert (gpu.draw(scene, "--exact") == gpu.draw_on_cpu(scene)).all()


@pytest.mark.parametrize("seed", SEEDS[SEEDS.index(FIRST_MIXED) :: 6])
def test_a_small_budget_changes_no_exact_pixel_of_any_mix(gpu, seed):
    scene = deep_scene(gpu, seed)
    field = (255 * blobs(np.random.default_rng(seed), (160, 160, 160))).astype(np.uint8)
    haze = {"color": "turbo", "opacity": [[100, 0], [255, 0.02 if seed < FIRST_FINE else 0.3]]}
    place = {"spacing": [0.15] * 3, "origin": [-12] * 3}
    scene["volumes"].append(gpu.volume(field, transfer=haze, **place))
    scene["volumes"].append(gpu.volume(field, mode="mip", transfer=haze, **place))
    picture = gpu.draw(scene, "--exact", "--max-device-memory", "1500K")
    assert gpu.stats["passes"] > 1 and gpu.stats["peak_device_bytes"] <= 1500 << 10
    assert (picture == gpu.draw_on_cpu(scene)).all()


@pytest.mark.parametrize("seed", SEEDS[SEEDS.index(FIRST_MIXED) :])
def test_the_fast_gpu_is_near_the_cpu_in_any_mix(gpu, seed):
    scene = any_mix(gpu, seed, (300, 200))
    least = 45 if seed < FIRST_REMAPPED else 38  # a threshold or a sign flips whole pixels
    binding = ["refs", "objects"][seed % 2]
    assert psnr(gpu.draw(scene, "--binding", binding), gpu.draw_on_cpu(scene)) >= least


@pytest.mark.parametrize("seed", SEEDS[SEEDS.index(FIRST_MIXED) :])
def test_a_printed_scene_draws_the_same_pixels(cpu, seed):
    scene = any_mix(cpu, seed)
    picture = cpu.draw(scene)
    assert largest_difference(cpu.draw(cpu.run(scene, "--print-scene").stdout), picture) <= 1


@pytest.mark.skipif(IS_SANITIZED, reason="too slow under sanitizers")
def test_faces_that_graze_the_lattice_cut_a_ray_whatever_its_neighbours_do(harness):
    """Enough rays and faces that some meet within a sliver of the start of a run."""
    rng = np.random.default_rng(3)
    look = {"color": "turbo", "opacity": [[0, 0.01], [255, 0.1]]}
    volumes = [
        harness.volume(
            rng.integers(0, 256, (9, 9, 9), np.uint8),
            transform={"rotate": {"axis": rng.normal(size=3).tolist(), "degrees": 50}},
            origin=rng.uniform(-6, -2, 3).tolist(),
            transfer=look,
        )
        for _ in range(6)
    ]
    scene = {"image": {"size": [400, 400], "bit_depth": 16}, "camera": {"zoom": 2}}
    scene["volumes"] = volumes
    narrow = harness.draw(scene, "--backend=cpu", env={"MVRENDER_ISA": "generic"})
    assert (harness.draw(scene, "--exact") == narrow).all()


@pytest.mark.parametrize("devices", ["0", "0,0"])
def test_what_a_gpu_keeps_from_job_to_job_changes_no_pixel(gpu, devices):
    """Scenes come back after others, with other looks, and share volumes in other uses."""
    scenes = [hazy_scene(gpu, zoom) for zoom in (1, 2)]
    first = scenes[0]["volumes"][0]
    scenes += [
        scenes[0] | {"volumes": [first | keys]}
        for keys in ({"interpolation": "nearest"}, {"mode": "mip"}, {"shading": True})
    ]
    order = [0, 1, 2, 0, 3, 4, 1, 2, 4, 0, 3, 1]
    jobs = gpu.folder / "jobs.jsonl"
    jobs.write_text("".join(json.dumps({"scene": scenes[i]}) + "\n" for i in order))
    pattern = gpu.folder / "{index}.png"
    mvrender("batch", jobs, "-o", pattern, "--backend=cuda", "--device", devices).check_returncode()
    alone = [gpu.draw(scene) for scene in scenes]
    for index, i in enumerate(order):
        assert (read_png(gpu.folder / f"{index}.png") == alone[i]).all(), index
