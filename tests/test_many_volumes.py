"""Any number of volumes."""

import resource

import numpy as np
import pytest

from harness import NARROW_TYPES, largest_difference, looking_down, psnr
from random_scenes import crowd


@pytest.mark.parametrize("count", [1, 2, 17, 256, 257, 1000, 10000])
def test_distinct_volumes_match_the_cpu(gpu, count):
    scene = crowd(gpu, count, 3 * count ** (1 / 3), size=(200, 150))
    picture = gpu.draw(scene)
    assert gpu.stats["binding"] == ("refs" if count <= 256 else "objects")
    assert picture.std() > 5
    assert psnr(picture, gpu.draw_on_cpu(scene)) >= 45


@pytest.mark.parametrize("count", [1, 16, 64, 256])
def test_references_and_objects_draw_the_same_pixels(gpu, count):
    scene = crowd(gpu, count, 3 * count ** (1 / 3), [*NARROW_TYPES, "float64"], (200, 150))
    assert (gpu.draw(scene, "--binding", "refs") == gpu.draw(scene, "--binding", "objects")).all()


def test_references_past_the_cap_are_refused(gpu):
    message = gpu.refusal(crowd(gpu, 257, 10), "--binding", "refs")
    assert "256" in message
    assert "--binding objects" in message


def test_ten_thousand_files_need_few_descriptors_and_none_is_dropped(harness):
    grays = np.random.default_rng(0).integers(30, 256, (100, 100))
    look = {"color": [[0, "black"], [255, "white"]], "opacity": 1}
    volumes = [
        harness.volume(
            np.full((2, 2, 2), gray, np.uint8),
            origin=[2 * x - 99.5, 98.5 - 2 * y, 0],
            transfer=look,
        )
        for (y, x), gray in np.ndenumerate(grays)
    ]
    picture = harness.draw(
        looking_down(200, (100, 100)) | {"volumes": volumes},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)),
    )
    assert largest_difference(picture, grays[..., None]) <= 1


@pytest.mark.parametrize("count", [300, 3000])
def test_volumes_that_all_overlap_each_count(harness, count):
    colors = np.eye(3)[np.arange(count) % 3].tolist()
    boxes = [harness.box([-1, -1, 0], [1, 1, 1], color, 0.75, count) for color in colors]
    scene = looking_down(1) | {"volumes": boxes}
    scene["image"]["bit_depth"] = 16
    # One volume less would take more than three steps of sixteen bits from its channel.
    assert largest_difference(harness.draw(scene), 255 * 0.25) <= 2 / 257


def test_a_file_named_many_times_is_loaded_once(harness):
    voxels = np.random.default_rng(0).integers(0, 256, (160, 160, 160), np.uint8)
    one = harness.volume(voxels, transfer={"color": "white", "opacity": [[250, 0], [255, 1]]})
    names = [one["file"], f"./{one['file']}", str(harness.folder / one["file"])]
    volumes = [one | {"file": names[i % 3], "origin": [200 * i, 0, 0]} for i in range(90)]
    view = looking_down(200, (64, 64), centre=(180, 80), distance=500)
    peaks = []
    for count in (1, 90):
        for _ in range(2):  # the first may compile, which takes more memory than all else
            assert harness.draw(view | {"volumes": volumes[:count]}).any()
        peaks.append(harness.stats["peak_host_bytes"] + harness.stats["peak_device_bytes"])
    assert peaks[1] - peaks[0] < 10 * voxels.nbytes


@pytest.mark.parametrize(
    "change", [{"visible": False}, {"transfer": {"opacity": 0}}, {"origin": [0, 0, 500]}]
)
def test_with_nothing_to_see_there_is_the_background(harness, change):
    scene = looking_down(1) | {"volumes": [harness.box([-1] * 3, [1] * 3, "white", 1) | change]}
    scene["image"]["background"] = "#102030"
    assert (harness.draw(scene) == [16, 32, 48]).all()
