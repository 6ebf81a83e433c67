"""`render.quality: fine`, cubic interpolation and smooth outlines."""

import numpy as np
import pytest
from scipy import ndimage

from harness import IS_SANITIZED, largest_difference, looking_down, psnr
from random_scenes import blobs

FINE = "--set=render.quality=fine"
MANY_RAYS = ["--set=render.step=0.05", "--set=image.supersample=4"]
SIXTEEN_BITS = "--set=image.bit_depth=16"


def radius(shape, spacing=(1, 1, 1), centre=None):
    """Each voxel's distance from a point, by default the middle. The spacing is [x, y, z]."""
    centre = (np.array(shape[::-1]) - 1) / 2 * spacing if centre is None else centre
    z, y, x = np.indices(shape)
    places = zip((x, y, z), spacing, centre, strict=True)
    return np.sqrt(sum((index * step - middle) ** 2 for index, step, middle in places))


def head():
    """A thin bright skin over darker tissue, which is what draws rings at the default step."""
    r = radius((40, 40, 40)) + 2 * blobs(np.random.default_rng(1), (40, 40, 40))
    return (900 * np.exp(-((r - 16) ** 2) / 2) + 400 * (r < 15)).astype(np.int16)


SKIN = {"color": [[200, "#b0806a"], [800, "#fff0e0"]], "opacity": [[200, 0], [700, 0.95]]}
CUT = [{"all": [{"normal": "left"}, {"normal": "anterior"}]}]


@pytest.mark.skipif(IS_SANITIZED, reason="the reference takes too long")
@pytest.mark.parametrize(
    ("keys", "zoom", "least", "gain"),
    [
        ({"transfer": SKIN, "shading": True}, 8, 52, 5),
        ({"transfer": SKIN, "shading": True, "clip": CUT}, 4, 50, 6),
        ({"mode": "isosurface", "isovalue": 500}, 2, 42, 8),
        ({"mode": "labels"}, 2, 42, 8),
    ],
)
def test_fine_is_near_many_rays_at_a_tiny_step(harness, keys, zoom, least, gain):
    voxels = head() // 400 if keys.get("mode") == "labels" else head()
    scene = {"image": {"size": [128, 128]}, "camera": {"zoom": zoom}}
    scene["volumes"] = [harness.volume(voxels, **keys)]
    reference = harness.draw_on_cpu(scene, *MANY_RAYS)
    fine = psnr(harness.draw(scene, FINE, "--exact"), reference)
    assert fine >= max(least, psnr(harness.draw_on_cpu(scene), reference) + gain)


def test_an_edge_pixel_has_the_share_of_it_that_is_covered(harness):
    scene = looking_down(8) | {"volumes": [harness.box([-9, -9, 0], [1.25, 9, 1], "white", 1)]}
    assert list(harness.draw(scene, FINE)[4, :, 0]) == [255] * 5 + [64, 0, 0]


def test_a_pixel_of_a_smooth_picture_is_the_mean_over_its_area(harness):
    """Each pixel spans two voxels of x squared, whose mean there exceeds its value at the centre."""
    x = np.arange(-16, 17)
    voxels = np.broadcast_to(np.abs(x) ** 2.0, (2, 33, 33))
    keys = {"mode": "mip", "transfer": {"range": [0, 256]}, "origin": [-16, -16, 0]}
    scene = looking_down(25, (25, 25)) | {"volumes": [harness.volume(voxels.copy(), **keys)]}
    row = harness.draw(scene, FINE, SIXTEEN_BITS, "--exact")[12, 1:-1, 0]
    assert largest_difference(row * 256 / 255, np.arange(-11, 12) ** 2 + 1 / 12) < 0.01


@pytest.mark.parametrize("mode", ["mip", "composite"])
def test_a_fibre_is_unbroken_where_a_pixel_covers_several_voxels(harness, mode):
    voxels = np.zeros((3, 320, 320), np.uint8)
    x = np.arange(320)
    voxels[1, (90 + 0.37 * x).round().astype(int), x] = 255
    look = {"color": "white", "range": [0, 255]}
    scene = looking_down(320, (40, 40), (159.5, 159.5))
    scene["volumes"] = [harness.volume(voxels, mode=mode, transfer=look)]
    fast, fine = (harness.draw(scene, *options)[..., 0].sum(0) for options in ([], [FINE]))
    assert (fast == 0).sum() > 20
    assert fine.min() > 0.6 * fine.mean() > 5


def test_a_fine_picture_has_no_seam_between_its_strips(cpu):
    """A wide picture is drawn in strips of few rows, and a narrow part of it in one."""
    ball = cpu.volume(radius((16, 16, 16)).astype(np.float32), mode="isosurface", isovalue=6)
    wide, narrow = (
        cpu.draw(
            looking_down(16, (width, 192), (7.5, 7.5)) | {"volumes": [ball]}, FINE, SIXTEEN_BITS
        )
        for width in (16384, 192)
    )
    assert largest_difference(wide[:, 8096:8288], narrow) <= 1


def spline_scene(harness, voxels, **keys):
    volume = harness.volume(voxels, interpolation="cubic", **keys)
    return looking_down(8, (32, 32), (3.5, 3.5)) | {"volumes": [volume]}


def pixel_indices(z):
    y, x = np.meshgrid(7.375 - np.arange(32) / 4, np.arange(32) / 4 - 0.375, indexing="ij")
    return [np.full_like(x, z), y, x]


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.float32, np.float64])
def test_cubic_values_are_those_of_the_b_spline(harness, kind):
    voxels = np.random.default_rng(2).integers(0, 256, (6, 8, 8)).astype(kind)
    scene = spline_scene(harness, voxels, visible=False)
    scene["slices"] = [{"normal": "axial", "point": [0, 0, 2.3], "transfer": {"range": [0, 255]}}]
    expected = ndimage.map_coordinates(
        voxels.astype(float), pixel_indices(2.3), order=3, prefilter=False, mode="nearest"
    )
    assert largest_difference(harness.draw(scene, SIXTEEN_BITS, "--exact")[..., 0], expected) < 0.1
    assert largest_difference(harness.draw(scene)[..., 0], expected) <= 1.5


def test_a_cubic_surface_is_lit_by_the_gradient_of_the_spline(harness):
    heights = 5 + np.random.default_rng(3).random((8, 8))
    voxels = (heights - np.arange(12)[:, None, None]).astype(np.float32)
    light = {"ambient": 0, "diffuse": 1, "specular": 0}
    keys = {"mode": "isosurface", "isovalue": 0, "shading": light, "transfer": {"color": "white"}}
    _, y, x = pixel_indices(0)

    def height(y, x):
        return ndimage.map_coordinates(heights, [y, x], order=3, prefilter=False, mode="nearest")

    slopes = [
        (height(y + dy, x + dx) - height(y - dy, x - dx)) / 2e-4 for dy, dx in 1e-4 * np.eye(2)
    ]
    expected = 255 / np.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2)
    picture = harness.draw(spline_scene(harness, voxels, **keys), "--exact")
    assert largest_difference(picture[..., 0], expected) <= 1


def test_skipping_keeps_the_wider_reach_of_the_spline(cpu):
    voxels = np.zeros((17, 17, 17), np.float32)
    voxels[5, 6, 10] = 1e4
    look = {"color": "white", "opacity": [[0, 0], [1, 1]]}
    scene = looking_down(17, (68, 68), (8, 8))
    scene["volumes"] = [cpu.volume(voxels, interpolation="cubic", transfer=look)]
    picture = cpu.draw(scene)
    assert (picture[..., 0] > 128).any(0).sum() >= 14
    assert (cpu.draw(scene, "--no-skip") == picture).all()


THICK = [1, 1, 5]


def side_view(volume, height, size=120):
    camera = {"view": "anterior", "projection": "orthographic", "height": height}
    return {"image": {"size": [size, size], "background": "transparent"}, "camera": camera} | {
        "volumes": [volume]
    }


@pytest.mark.parametrize("mode", ["labels", "isosurface"])
def test_a_ball_in_thick_slices_is_round_again(harness, mode):
    mask = (radius((13, 61, 61), THICK) < 22).astype(np.uint8)
    errors = {}
    for smooth in (False, True):
        volume = harness.volume(mask, spacing=THICK, mode=mode, smooth=smooth, shading=False)
        covered = harness.draw(side_view(volume, 60))[..., 3] > 128
        wrong = covered != (radius((1, 120, 120))[0] < 44)
        errors[smooth] = wrong.sum() / (2 * np.pi * 44) / 2  # the mean distance, in mm
    assert errors[True] < min(0.4, 0.75 * errors[False])


def test_a_smooth_ball_is_lit_as_a_ball(harness):
    light = {"ambient": 0, "diffuse": 1, "specular": 0}
    keys = {"mode": "labels", "labels": {"colors": {"1": "white"}}, "shading": light}
    mask = (radius((13, 61, 61), THICK) < 22).astype(np.uint8)
    picture = harness.draw(side_view(harness.volume(mask, spacing=THICK, smooth=True, **keys), 60))
    r = radius((1, 120, 120))[0] / 44
    assert np.abs(picture[r < 0.9, 0] - 255 * np.sqrt(1 - r[r < 0.9] ** 2)).mean() < 5


@pytest.mark.parametrize("smooth", [True, 4])
def test_no_label_vanishes_and_no_gap_opens(cpu, smooth):
    """A block of two labels, with a speck of a third inside it and one of a fourth beside it."""
    voxels = np.zeros((24, 24, 40), np.uint8)
    voxels[2:22, 2:22, 2:16], voxels[2:22, 2:22, 16:30] = 1, 2
    voxels[12, 12, 8], voxels[12, 12, 36] = 3, 4
    volume = cpu.volume(voxels, mode="labels", smooth=smooth, shading=False)
    for label in (3, 4):
        alone = volume | {"labels": {"show": [label]}}
        assert cpu.draw(side_view(alone, 40))[..., 3].max() == 255
    block = side_view(volume | {"visible": False}, 40)
    block["slices"] = [{"normal": "coronal"}]
    assert (cpu.draw(block)[42:78, 40:105, 3] == 255).all()


@pytest.mark.parametrize("count", [300, 3000])
def test_a_smoothed_map_keeps_each_of_many_labels_in_its_place(cpu, count):
    voxels = np.arange(1, count + 1, dtype=np.int32).reshape(1, -1, 20).repeat(6, 1).repeat(6, 2)
    rows = count // 20
    scene = looking_down(6 * rows, (20, rows), (59.5, 3 * rows - 0.5))
    volume = cpu.volume(voxels.repeat(3, 0), mode="labels", shading=False)
    plain, smooth = (cpu.draw(scene | {"volumes": [volume | {"smooth": s}]}) for s in (False, True))
    assert largest_difference(plain, smooth) <= 1


def test_a_crop_of_a_smoothed_volume_counts_the_files_voxels(cpu):
    keys = {"mode": "labels", "spacing": THICK, "smooth": True, "crop": [[0, 0, 2], [30, 30, 5]]}
    voxels = np.ones((8, 30, 30), np.uint8)
    covered = cpu.draw(side_view(cpu.volume(voxels, **keys), 40, 40))[:, 20, 3] > 0
    assert list(np.flatnonzero(covered[::-1])) == list(range(10, 25))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"mode": "isosurface", "isovalue": 1}, "a mask of 0 and one other value"),
        ({"mode": "labels", "interpolation": "nearest"}, "volumes[0].smooth"),
        ({"smooth": "yes"}, "true, false or a length"),
    ],
)
def test_smoothing_is_refused_where_it_cannot_apply(cpu, keys, said):
    volume = cpu.volume(np.arange(27, dtype=np.uint8).reshape(3, 3, 3), smooth=True) | keys
    assert said in cpu.refusal({"volumes": [volume]})
