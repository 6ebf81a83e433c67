"""Crops, clips, slices, masks and colours from another volume, against formulas."""

import math

import numpy as np
import pytest

from analytic_scenes import BLUE, GREEN, RED, assert_pixels, ball, column, down, pixel_places
from harness import largest_difference, looking_down


def fog(harness, **keys):
    """From z = 0 to 8, in voxels of 1 along z."""
    return harness.box([-4, -4, 0], [4, 4, 8], "white", 0.2, shape=(8, 8, 8)) | keys


def thickness_seen(picture):
    return np.log(1 - picture[..., 0] / 255) / math.log(0.8)


def deep_view(*volumes, **keys):
    scene = looking_down(8, (16, 16)) | {"volumes": list(volumes)} | keys
    scene["image"]["bit_depth"] = 16
    return scene


X, Y = pixel_places(8, 16)


def plane(normal, point):
    return {"normal": normal, "point": point}


def slab(low, high):
    return {"all": [plane("+z", [0, 0, low]), plane("-z", [0, 0, high])]}


@pytest.mark.parametrize(
    ("keys", "thickness"),
    [
        ({"crop": [[2, 0, 1], [7, 3, 6]]}, 5 * ((X > -2) & (X < 3) & (Y < -1))),
        ({"crop": [[0, 0, 0], [99, 99, 99]]}, 8),
        ({"clip": [{"normal": "superior"}]}, 4),
        ({"clip": [plane([-0.5, 0.25, 1], [0, 0, 3.3])]}, 3.3 + 0.5 * X - 0.25 * Y),
        ({"clip": [plane("+z", [0, 0, 6.1]), plane("-z", [0, 0, 1.7])]}, 4.4),
        (
            {"clip": [{"all": [{"normal": "+x"}, {"normal": "+y"}, {"normal": "+z"}]}]},
            8 - 4 * ((X > 0) & (Y > 0)),
        ),
        ({"clip": [slab(1.2, 1.3), slab(5, 7.1), slab(1.4, 2.6), slab(2, 3)]}, 8 - 0.1 - 2.1 - 1.6),
        (
            {"clip": [{"all": [plane([1, 0, 2], [0, 0, 4]), plane([1, 0, -2], [0, 0, 4])]}]},
            8 - np.maximum(X, 0),
        ),
    ],
)
@pytest.mark.parametrize("other_volumes", [0, 1])
def test_a_cut_leaves_the_thickness_that_it_should(harness, keys, thickness, other_volumes):
    faint = harness.box([-4, -4, 0], [4, 4, 8], "white", 1e-7, shape=(5, 5, 5))
    picture = harness.draw(deep_view(fog(harness, **keys), *[faint] * other_volumes))
    assert largest_difference(thickness_seen(picture), thickness) < 0.005


def test_the_scenes_clip_cuts_every_volume_beside_its_own(harness):
    scene = deep_view(fog(harness), fog(harness, clip=[plane("-z", [0, 0, 2])]))
    picture = harness.draw(scene | {"clip": [plane("+z", [0, 0, 5])]})
    assert largest_difference(thickness_seen(picture), 5 + 3) < 0.005


def test_a_crop_still_interpolates_with_the_voxels_beyond_it(harness):
    look = {"range": [0, 100]}
    volume = column(harness, [0, 20, 100], mode="mip", transfer=look, crop=[[0, 0, 0], [3, 3, 2]])
    assert_pixels(harness, down(volume), [0.6] * 3)


def test_matter_keeps_its_order_across_a_cut(harness):
    def solid(color, **keys):
        return harness.box([-9, -9, 0], [9, 9, 8], color, 1, shape=(8, 8, 8)) | keys

    red, blue = (solid(c, clip=[plane("+z", [0, 0, z])]) for c, z in (("red", 4.4), ("blue", 4.1)))
    behind = 1e-6**0.3
    assert_pixels(harness, down(red, blue), (1 - behind / 2) * RED + behind / 2 * BLUE)


@pytest.mark.parametrize("mode", ["composite", "isosurface", "labels"])
@pytest.mark.parametrize("is_wedge", [False, True])
def test_a_cut_face_is_lit_by_its_own_normal(harness, mode, is_wedge):
    noise = np.random.default_rng(0).integers(100, 200, (24, 24, 24), np.uint8)
    keys = {
        "composite": {"transfer": {"color": "red", "opacity": 1}, "shading": True},
        "isosurface": {"transfer": {"color": "red"}, "isovalue": 50},
        "labels": {"labels": {"colors": dict.fromkeys(map(str, range(100, 200)), "red")}},
    }[mode]
    cuts = [{"normal": [3, 0, 4]}, {"normal": [-3, 0, 4]}]
    clip = [{"all": cuts}] if is_wedge else cuts[:1]
    volume = harness.volume(noise, origin=[-11.5] * 3, mode=mode, clip=clip, **keys)
    assert_pixels(harness, down(volume), (0.2 + 0.8 * 0.8) * RED + 0.2 * 0.8**20)


def test_an_isosurface_is_capped_where_a_ray_enters_and_leaves_but_only_inside(harness):
    radius, place = ball()
    keys = {"mode": "isosurface", "isovalue": -10, "shading": False}
    look = {"color": "white", "opacity": 0.3}
    volume = harness.volume(-radius, transfer=look, clip=[slab(-1, 1)], **place, **keys)
    picture = harness.draw(looking_down(40, (40, 40)) | {"volumes": [volume]})[..., 0]
    across = np.hypot(*pixel_places(40, 40))
    assert largest_difference(picture[across < 9.5], 255 * (1 - 0.7**4)) <= 1
    assert not picture[across > 10.2].any()


def ramp(harness, **keys):
    """Its value is x + 2 z + 10."""
    z, _, x = np.mgrid[0:9, 0:11, -5:6]
    return harness.volume((x + 2 * z + 10).astype(np.float32), origin=[-5, -5, 0], **keys)


def test_a_slice_shows_the_values_in_its_plane(harness):
    cut = plane([0, -0.5, 1], [0, 0, 4]) | {"transfer": {"range": [0, 40]}}
    picture = harness.draw(deep_view(ramp(harness, visible=False), slices=[cut]))
    assert largest_difference(picture[..., 1], 255 * (X + 2 * (4 + Y / 2) + 10) / 40) <= 0.1


def test_a_slice_hides_what_is_behind_it_and_is_veiled_by_what_is_before(harness):
    white = {"color": [[0, "red"], [1, "red"]]}
    cut = plane("axial", [0, 0, 5.3]) | {"volume": 1, "transfer": white}
    left = 0.8**2.7
    scene = down(fog(harness), ramp(harness, visible=False), slices=[cut])
    assert_pixels(harness, scene, left * RED + 1 - left)


def test_a_slice_covers_the_cut_face_that_it_lies_on_and_a_later_slice_covers_it(harness):
    def flat(color, **keys):
        return (
            plane([1, 2, 5], [0, 0, 4]) | {"transfer": {"color": [[0, color], [1, color]]}} | keys
        )

    body = ramp(harness, mode="isosurface", isovalue=0, transfer={"color": "lime"})
    slices = [flat("red", volume=0), flat("blue", volume=1, opacity=0.25)]
    scene = down(body, fog(harness, visible=False), slices=slices)
    assert_pixels(
        harness, scene | {"clip": [plane([1, 2, 5], [0, 0, 4])]}, 0.75 * RED + 0.25 * BLUE
    )


def test_a_slice_of_labels_shows_their_colours_and_has_its_own_cuts(harness):
    voxels = np.tile(np.array([0, 5, 5, 8], np.uint8), (2, 4, 1))
    labels = {"opacity": 0.01, "colors": {"5": "red", "8": "blue"}}
    volume = harness.volume(voxels, origin=[-1.5, -1.5, 0], mode="labels", labels=labels)
    cut = {"normal": "axial", "clip": [plane("+y", [0, 1, 0])]}
    expected = np.tile([0 * RED, RED, RED, BLUE], (4, 1, 1))
    expected[0] = 0
    assert_pixels(harness, down(volume | {"visible": False}, slices=[cut]), expected)


def stencil(harness, kind=np.uint8, **keys):
    """Labels 0, 1, 2 and 0 over z from 0.3, each 1.7 thick; only where x is above 0."""
    voxels = np.array([0, 1, 2, 0], kind)[:, None, None]
    place = {"spacing": [4, 20, 1.7], "origin": [2, 0, 0.3 + 0.85]}
    return harness.volume(voxels, name="stencil", visible=False, **place, **keys)


@pytest.mark.parametrize("kind", [np.uint8, np.float64])
@pytest.mark.parametrize(
    ("keys", "inside", "outside"),
    [
        ({}, 3.4, 0),
        ({"labels": [2]}, 1.7, 0),
        ({"invert": True}, 4.6, 8),
        ({"labels": [1], "invert": True}, 6.3, 8),
    ],
)
def test_a_mask_on_its_own_grid_leaves_its_voxels(harness, keys, inside, outside, kind):
    scene = deep_view(fog(harness, mask={"volume": "stencil"} | keys), stencil(harness, kind))
    thickness = thickness_seen(harness.draw(scene))
    assert largest_difference(thickness, np.where(X > 0, inside, outside)) < 0.005


def test_a_mask_limits_a_projection_and_a_surface(harness):
    mask = {"volume": "stencil", "labels": [1]}
    keys = {"mode": "mip", "transfer": {"range": [0, 10]}, "mask": mask}
    scene = deep_view(column(harness, range(9), **keys), stencil(harness), render={"step": 0.02})
    assert largest_difference(harness.draw(scene)[..., 0], 255 * 0.37 * (X > 0)) <= 1
    keys = {"mode": "isosurface", "isovalue": 5, "shading": False, "mask": mask}
    look = {"color": "white", "opacity": 0.4}
    scene = deep_view(column(harness, [0, 9] * 4, transfer=look, **keys), stencil(harness))
    assert largest_difference(harness.draw(scene)[..., 0], 255 * (1 - 0.6**2) * (X > 0)) <= 1


def test_a_volume_may_mask_itself(harness):
    look = {"color": "white", "opacity": 0.2, "distance": 1}
    volume = column(harness, [0, 0.01, 0, -3, math.nan], transfer=look, interpolation="nearest")
    assert_pixels(harness, down(volume | {"mask": {"volume": 0}}), [1 - 0.8**2] * 3)


def painter(harness, **look):
    """Its value is x, from -2 to 2; it covers only the upper half of the picture."""
    voxels = np.tile(np.array([-2.0, 2.0], np.float32), (2, 2, 1))
    place = {"spacing": [4, 4, 20], "origin": [-2, 2, 0]}
    transfer = {"color": [[-2, "blue"], [2, "red"]]} | look
    return harness.volume(voxels, name="map", visible=False, transfer=transfer, **place)


@pytest.mark.parametrize("mode", ["composite", "isosurface", "mip"])
@pytest.mark.parametrize("by_opacity", [False, True])
def test_color_by_takes_the_others_colour_and_keeps_its_own_opacity(harness, mode, by_opacity):
    look = {"color": "lime", "opacity": 0.6, "distance": 4}
    keys = {"isovalue": 0.5, "shading": False} if mode == "isosurface" else {}
    volume = column(harness, [0, 0, 1, 1], mode=mode, transfer=look, **keys)
    volume["color_by"] = {"volume": "map", "by_opacity": by_opacity}
    x, y = (place[..., None] for place in pixel_places(4, 4))
    share = (x + 2) / 4
    cover = (share if by_opacity else 1) * (y > 0)
    color = cover * (share * RED + (1 - share) * BLUE) + (1 - cover) * GREEN
    assert_pixels(harness, down(volume, painter(harness, opacity=[[-2, 0], [2, 0.1]])), 0.6 * color)


def test_color_by_labels_paints_their_regions(harness):
    labels = {"show": [2], "colors": {"2": "red"}}
    atlas = stencil(harness, mode="labels", labels=labels)
    keys = {"mode": "isosurface", "shading": False, "color_by": {"volume": "stencil"}}
    for height, color in ((4.5, RED), (3, BLUE)):
        surface = column(harness, range(9), isovalue=height, transfer={"color": "blue"}, **keys)
        expected = np.where(X[..., None] > 0, color, BLUE)
        assert_pixels(harness, deep_view(surface, atlas), expected)
