"""Pictures whose pixels follow from a formula. Each holds within 1/255, on each back end."""

import math

import numpy as np
import pytest

from harness import TYPES, largest_difference, looking_down, psnr

RED, BLUE, ORANGE = np.array([1.0, 0, 0]), np.array([0, 0, 1.0]), np.array([1, 128 / 255, 0])


def sigma(opacity):
    return -math.log(1 - opacity)


def through(*slabs):
    """The pixel for slabs from front to back, each a thickness and (extinction, colour) pairs."""
    light, left = 0, 1
    for thickness, *media in slabs:
        total = sum(extinction for extinction, _ in media)
        color = sum(extinction * np.array(color) for extinction, color in media) / total
        light = light + left * -math.expm1(-total * thickness) * color
        left *= math.exp(-total * thickness)
    return 255 * light


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_a_single_voxel_fills_its_box_and_absorbs_its_opacity(harness, kind, interpolation):
    look = {"color": "#ff8000", "opacity": [[0, 0], [10, 0.8]]}
    voxel = harness.volume(np.full((1, 1, 1), 5, kind), transfer=look, interpolation=interpolation)
    expected = np.zeros((8, 8, 3))
    expected[2:6, 2:6] = 255 * 0.4 * ORANGE
    assert largest_difference(harness.draw(looking_down(2) | {"volumes": [voxel]}), expected) <= 1


def test_an_uninterpolated_voxel_is_a_sharp_cube_from_any_angle(harness):
    voxels = np.zeros((5, 5, 5), np.uint8)
    voxels[2, 2, 2] = 1
    look = {"color": "white", "opacity": [[0, 0], [1, 0.6]]}
    scene = {
        "image": {"size": [40, 40]},
        "camera": {"position": [7, 5, 4], "target": [0, 0, 0], "fov": 12},
    }
    within = harness.volume(voxels, origin=[-2, -2, -2], interpolation="nearest", transfer=look)
    picture = harness.draw(scene | {"volumes": [within]})
    cube = harness.draw(scene | {"volumes": [harness.box([-0.5] * 3, [0.5] * 3, "white", 0.6)]})
    assert picture.max() > 170
    assert largest_difference(picture, cube) <= 1


@pytest.mark.parametrize("scale", [1e-9, 1e-3, 1, 1e6, 1e12])
@pytest.mark.parametrize("step", [0.13, 0.5, 3])
def test_a_uniform_slab_is_the_same_at_any_scale_and_step(harness, scale, step):
    slab = harness.volume(
        np.full((7, 4, 4), 9, np.int16),
        spacing=[scale] * 3,
        transfer={"color": "#ff8000", "opacity": 0.15},
    )
    view = looking_down(scale, centre=(scale, scale), distance=50 * scale)
    picture = harness.draw(view | {"render": {"step": step}, "volumes": [slab]})
    assert largest_difference(picture, through((7, (sigma(0.15), ORANGE)))) <= 1


@pytest.mark.parametrize("opacities", [(0.02, 0.03), (0.2, 0.35), (0.9, 0.99), (0.3, 0.999)])
@pytest.mark.parametrize("start", [2.8, 4.93])
def test_overlapping_slabs_mix(harness, opacities, start):
    front = harness.box([-4, -4, 1], [4, 4, 5.1], "red", opacities[0])
    back = harness.box([-4, -4, -2], [4, 4, start], "blue", opacities[1], shape=(5, 4, 4))
    red, blue = (sigma(opacities[0]), RED), (sigma(opacities[1]), BLUE)
    expected = through((5.1 - start, red), (start - 1, red, blue), (3, blue))
    picture = harness.draw(looking_down(4) | {"volumes": [back, front]})
    assert largest_difference(picture, expected) <= 1


def test_a_camera_inside_sees_only_what_is_ahead(harness):
    scene = {
        "image": {"size": [21, 15]},
        "camera": {"position": [0, 0, 3], "target": [0, 0, 0], "up": [0, 1, 0], "fov": 80},
        "volumes": [
            harness.box([-50, -50, -2], [50, 50, 40], "white", 0.1),
            harness.box([-5, -5, 4], [5, 5, 6], "red", 1),
        ],
    }
    x, y = np.meshgrid(np.arange(21) - 10, np.arange(15) - 7)
    lengths = 5 * np.sqrt(1 + (x * x + y * y) * (2 * math.tan(math.radians(40)) / 15) ** 2)
    assert largest_difference(harness.draw(scene), 255 * (1 - 0.9 ** lengths[..., None])) <= 1


@pytest.mark.parametrize(
    "camera",
    [
        {"view": "superior", "projection": "orthographic", "height": 7},  # rays along the seams
        {"view": "left", "zoom": 1.5},
        {"azimuth": 45, "elevation": 35.2644, "zoom": 1.3},
    ],
)
@pytest.mark.parametrize("opacity", [0.02, 0.2])
def test_abutting_tiles_leave_no_gap_and_no_double_layer(harness, camera, opacity):
    edges = [(-2.9, 0.1), (0.1, 3.1)]
    tiles = [
        harness.box([x[0], y[0], z[0]], [x[1], y[1], z[1]], "white", opacity)
        for x in edges
        for y in edges
        for z in edges
    ]
    scene = {"image": {"size": [33, 33]}, "camera": camera}
    whole = harness.draw(
        scene | {"volumes": [harness.box([-2.9] * 3, [3.1] * 3, "white", opacity)]}
    )
    assert whole[16, 16, 0] >= 255 * (1 - (1 - opacity) ** 6) - 1
    assert largest_difference(harness.draw(scene | {"volumes": tiles}), whole) <= 1


@pytest.mark.parametrize(
    ("views", "row", "column"),
    [
        (("anterior", "+y"), 1, 0),
        (("posterior", "-y"), 1, 3),
        (("right", "+x"), 1, 0),
        (("left", "-x"), 1, 3),
        (("superior", "+z"), 3, 3),
        (("Inferior", "-Z"), 3, 0),
    ],
)
def test_a_marked_corner_is_where_each_view_puts_it(harness, views, row, column):
    voxels = np.zeros((4, 4, 4), np.uint8)
    voxels[2, 0, 3] = 1  # at the right and the back, one below the top
    look = {"color": "white", "opacity": [[0, 0], [1, 0.5]]}
    expected = np.zeros((4, 4, 3))
    expected[row, column] = 127.5
    for view in views:
        scene = {
            "image": {"size": [4, 4]},
            "camera": {"view": view, "projection": "orthographic", "height": 4},
            "volumes": [harness.volume(voxels, transfer=look, interpolation="nearest")],
        }
        assert largest_difference(harness.draw(scene), expected) <= 1


def test_an_opaque_colour_comes_out_unchanged(harness):
    scene = looking_down(1) | {"volumes": [harness.box([-1] * 3, [1] * 3, "#ff8000", 1)]}
    assert (harness.draw(scene) == [255, 128, 0]).all()


@pytest.mark.parametrize(("bits", "tolerance"), [(8, 1), (16, 2 / 257)])
@pytest.mark.parametrize("alpha", [0, 0.4, 1])
def test_the_background_lies_behind_and_alpha_is_not_premultiplied(harness, bits, tolerance, alpha):
    scene = looking_down(1) | {"volumes": [harness.box([-1, -1, 0], [1, 1, 1], "red", 0.3)]}
    scene["image"] |= {"background": [0, 0, 1, alpha], "bit_depth": bits}
    cover = 0.3 + 0.7 * alpha
    expected = [0.3 / cover, 0, 0.7 * alpha / cover, cover][: 4 if alpha < 1 else 3]
    assert largest_difference(harness.draw(scene), 255 * np.array(expected)) <= tolerance


def test_supersampling_averages_a_regular_grid(harness):
    scene = looking_down(1, (1, 1)) | {"volumes": [harness.box([-1] * 3, [0.2, 0, 1], "white", 1)]}
    scene["image"]["supersample"] = 4
    assert largest_difference(harness.draw(scene), 255 * 3 / 4 * 2 / 4) <= 1


@pytest.mark.parametrize("degrees", [0, 20, 60])
def test_the_headlight_follows_the_gradient(harness, degrees):
    z, _, x = np.mgrid[:24, :6, :24]
    slope = x * math.sin(math.radians(degrees)) + 2 * z * math.cos(math.radians(degrees))
    edge = float(slope[12, 0, 12])
    volume = harness.volume(
        slope.astype(np.float32),
        spacing=[1, 1, 2],
        transfer={"color": "#ff8000", "opacity": [[edge - 1, 1], [edge, 1], [edge, 0]]},
        shading={"ambient": 0.1, "diffuse": 0.5, "specular": 0.3, "shininess": 8},
    )
    facing = math.cos(math.radians(degrees))
    expected = 255 * (ORANGE * (0.1 + 0.5 * facing) + 0.3 * facing**8)
    picture = harness.draw(looking_down(2, centre=(12, 2.5)) | {"volumes": [volume]})
    assert largest_difference(picture, expected) <= 1


def test_a_flat_region_is_not_shaded(harness):
    slab = harness.box([-1] * 3, [1] * 3, "#ff8000", 1, distance=0.1) | {"shading": True}
    assert (
        harness.draw(looking_down(1, distance=0.5) | {"volumes": [slab]}) == [255, 128, 0]
    ).all()


@pytest.mark.parametrize("top", [0.004, 0.05, 0.25])
@pytest.mark.parametrize("falls", [False, True])
@pytest.mark.parametrize("kind", ["uint8", "int16", "float32"])
def test_a_gentle_ramp_absorbs_the_integral_of_its_extinction(harness, kind, falls, top):
    """Behind it, a solid that only some of the rays meet."""
    voxels = np.tile((10 + 6 * np.arange(21)).astype(kind)[:, None, None], (1, 12, 12))
    points = [[10, top * falls], [130, top * (not falls)]]
    haze = harness.volume(
        voxels, origin=[-5.5, -5.5, 0], transfer={"color": "red", "opacity": points}
    )
    wall = harness.box([0, -9, -3], [9, 9, -0.5], "blue", 1)
    depth = 20 * (1 + (1 - top) * math.log(1 - top) / top) + sigma(top) / 2
    expected = np.tile(through((1, (depth, RED))), (8, 8, 1))
    expected[:, 4:] += 255 * math.exp(-depth) * BLUE
    picture = harness.draw(looking_down(2) | {"volumes": [haze, wall]})
    assert largest_difference(picture, expected) <= 1


def test_a_thin_shaded_skin_has_no_rings(harness):
    """Across a bright shell the gradient turns round, so light shared along a ray would vary with
    where the samples fall."""
    x, y, z = np.mgrid[-24:25, -24:25, -24:25]
    shell = 150 * np.exp(-((np.sqrt(x * x + y * y + z * z) - 18) ** 2) / 3) + 3.0 * (x + 24)
    look = {"color": "white", "opacity": [[120, 0], [220, 0.5]]}
    skin = harness.volume(shell.astype(np.float32), origin=[-24] * 3, transfer=look, shading=True)
    scene = looking_down(20, (80, 80)) | {"volumes": [skin]}
    assert psnr(harness.draw(scene), harness.draw(scene | {"render": {"step": 0.02}})) > 40


@pytest.mark.parametrize(
    "points",
    [
        [[0, 0], [2, 0.8]],
        [[0, 0.8], [2, 0]],
        [[5, 0.4], [6, 0]],
        [[-2, 0], [-1, 0.4]],
        [[0, 0], [1, 0.4], [2, 0]],
    ],
)
def test_a_dense_face_parts_a_segment_wherever_its_value_lies_on_the_curve(harness, points):
    """All give the value 1 an opacity of 0.4. The boxes meet between two samples."""
    front = harness.box([-3, -3, 0], [3, 3, 1.3], "red", points, shape=(1, 1, 1))
    back = harness.box([-3, -3, -2], [3, 3, 0], "lime", points, shape=(1, 1, 1))
    picture = harness.draw(looking_down(2) | {"volumes": [front, back], "render": {"step": 0.8}})
    through = 0.6**1.3
    assert largest_difference(picture, [255 * (1 - through), 255 * through * (1 - 0.6**2), 0]) <= 1
