"""Each mode against a formula, on each back end."""

import json
import math

import numpy as np
import pytest

from analytic_scenes import BLUE, RED, assert_pixels, ball, column, down, pixel_places
from harness import looking_down

PROFILE = [30, 10, 80, 20, 60]


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
@pytest.mark.parametrize(("mode", "value"), [("mip", 80), ("minip", 10), ("average", 40)])
def test_a_projection_reduces_a_ray_to_one_value(harness, mode, value, interpolation, kind):
    look = {"color": "#ff8000", "range": [0, 100]}
    volume = column(harness, PROFILE, kind, mode=mode, transfer=look, interpolation=interpolation)
    scene = down(volume, render={"step": 0.02 if interpolation == "nearest" else 0.5})
    assert_pixels(harness, scene, value / 100 * np.array([1, 128 / 255, 0]))


def test_a_peak_between_samples_is_found(harness):
    volume = column(harness, [0, 0, 100, 0, 0, 0], mode="mip", transfer={"range": [0, 100]})
    for step in (0.37, 0.45, 0.61):
        assert_pixels(harness, down(volume, render={"step": step}), [1] * 3, 255 * step / 16 + 1)


@pytest.mark.parametrize(("mode", "value"), [("mip", 60), ("minip", 20), ("average", 40)])
def test_a_projection_leaves_out_nan(harness, mode, value):
    values = [20, 20, 20, math.nan, math.nan, 60, 60, 60]
    volume = column(harness, values, mode=mode, transfer={"range": [0, 100]})
    assert_pixels(harness, down(volume, render={"step": 0.05}), [value / 100] * 3)


def test_a_ray_that_misses_a_projection_adds_nothing_and_one_through_its_ground_does(harness):
    look = {"color": [[0, "blue"], [1, "red"]]}
    volume = harness.volume(np.zeros((9, 2, 2), np.uint8), mode="mip", transfer=look)
    expected = np.zeros((4, 4, 3))
    expected[:2, 2:] = BLUE
    assert_pixels(harness, down(volume | {"origin": [0.5, 0.5, 0]}), expected)


@pytest.mark.parametrize("background", [[0, 0, 0, 1], [1, 1, 1, 1], [0.2, 0.4, 0.6, 1], [0] * 4])
def test_projections_add_like_light_and_nothing_hides_them(harness, background):
    def channel(color, value, opacity=1):
        look = {"color": color, "range": [0, 100], "opacity": opacity}
        return column(harness, [0, value], mode="mip", transfer=look)

    cover = harness.box([-9, -9, 5], [9, 9, 6], "blue", 0.5)
    scene = down(channel("red", 30), cover, channel("yellow", 80, 0.5), background=list(background))
    light = np.array([0.7, 0.4, 0])
    color, alpha = light + 0.3 * 0.5 * BLUE, 0.7 + 0.3 * 0.5
    color = color + (1 - alpha) * background[3] * np.array(background[:3])
    assert_pixels(harness, scene, color if background[3] else [*color / alpha, alpha])


def test_projections_laid_over_cover_in_list_order(harness):
    def layer(color, opacity):
        look = {"color": color, "range": [0, 100], "opacity": opacity}
        return column(harness, [0, 75], mode="mip", blend="over", transfer=look)

    assert_pixels(harness, down(layer("gray_r", 1), background="white"), [0.25] * 3)
    scene = down(layer("gray_r", 1), layer("red", 0.4), background="white")
    assert_pixels(harness, scene, 0.4 * 0.75 * RED + 0.6 * 0.25)


def test_an_isosurface_of_a_ball_is_a_lit_sphere(harness):
    radius, place = ball()
    keys = {"mode": "isosurface", "isovalue": 16, "transfer": {"color": "#ff8000"}}
    picture = harness.draw(
        looking_down(40, (40, 40)) | {"volumes": [harness.volume(radius, **place, **keys)]}
    )
    x, y = pixel_places(40, 40)
    across = np.hypot(x, y)[..., None] / 16
    facing = np.sqrt(np.maximum(1 - across**2, 0))
    lit = np.array([1, 128 / 255, 0]) * (0.2 + 0.8 * facing) + 0.2 * facing**20
    expected = 255 * np.minimum(lit, 1) * (across < 1)
    assert np.abs(picture - expected)[np.abs(across[..., 0] - 1) > 0.05].max() <= 2


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_each_crossing_takes_its_opacity_and_the_colour_at_the_isovalue(harness, interpolation):
    look = {"color": [[0, "black"], [10, "red"]], "opacity": 0.3}
    keys = {"mode": "isosurface", "isovalue": 6, "shading": False, "interpolation": interpolation}
    volume = column(harness, [0, 9, 0, 9, 9, 0, 0, 0, 0, 0, 0, 0, 9], transfer=look, **keys)
    assert_pixels(harness, down(volume), 0.6 * RED * (1 - 0.7**5))


def sheet(harness, height, color, opacity=1):
    """An isosurface in the plane z = height."""
    keys = {"mode": "isosurface", "isovalue": height, "shading": False}
    return column(harness, range(9), transfer={"color": color, "opacity": opacity}, **keys)


@pytest.mark.parametrize("step", [0.5, 3])
@pytest.mark.parametrize("height", [2.0, 4.27, 6.93])
def test_an_isosurface_lies_at_its_depth_in_a_medium(harness, height, step):
    fog = harness.box([-9, -9, 0], [9, 9, 8], "blue", 0.3)
    left = 0.7 ** (8 - height)
    scene = down(sheet(harness, height, "red"), fog, render={"step": step})
    assert_pixels(harness, scene, left * RED + (1 - left) * BLUE)


@pytest.mark.parametrize("gap", [0.02, -0.02])
def test_the_nearer_of_two_isosurfaces_within_one_step_wins(harness, gap):
    scene = down(sheet(harness, 4.2, "red"), sheet(harness, 4.2 + gap, "blue"))
    assert_pixels(harness, scene, BLUE if gap > 0 else RED)


def test_isosurfaces_that_coincide_mix_in_no_order(harness):
    scene = down(sheet(harness, 4.2, "red", 0.5), sheet(harness, 4.2, "blue", 0.5))
    assert_pixels(harness, scene, 0.75 * (RED + BLUE) / 2)


def test_an_isovalue_is_chosen_between_background_and_body(harness):
    radius, place = ball()
    volume = harness.volume((200 * (radius < 10) + 5).astype(np.uint8), mode="isosurface", **place)
    picture = harness.draw(looking_down(40, (40, 40)) | {"volumes": [volume]})
    assert picture.any(-1).sum() == pytest.approx(math.pi * 100, rel=0.12)


def color_file(harness, voxels, kind):
    """`voxels` is indexed [z, y, x, channel]."""
    path = harness.folder / "color.nrrd"
    sizes = " ".join(map(str, voxels.shape[::-1]))
    header = f"NRRD0004\ntype: {kind}\ndimension: 4\nsizes: {sizes}\nendian: little\n"
    header += "kinds: RGB-color domain domain domain\nencoding: raw\n\n"
    path.write_bytes(header.encode() + voxels.astype(kind.replace("float", "f4")).tobytes())
    return {"file": path.name, "mode": "rgb", "spacing": [4, 4, 1], "origin": [-4, -4, 0]}


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
@pytest.mark.parametrize(("kind", "white"), [("uint8", 255), ("float", 1)])
@pytest.mark.parametrize("color", [[0.8, 0.4, 0.2], [0.2, 0.4, 0], [0, 0.2, 0.6]])
def test_rgb_takes_colour_from_the_voxels_and_opacity_from_the_largest(
    harness, color, kind, white, interpolation
):
    volume = color_file(harness, np.tile(white * np.array(color), (2, 3, 3, 1)), kind)
    volume |= {"transfer": {"distance": 2}, "interpolation": interpolation}
    assert_pixels(harness, down(volume), max(color) * np.array(color))


def test_rgb_needs_three_channels(cpu):
    message = cpu.refusal(down(column(cpu, [1, 2], mode="rgb")))
    assert "three channels" in message


def labelled(harness, voxels, colors, **keys):
    labels = {"colors": {str(number): color for number, color in colors.items()}}
    return harness.volume(voxels, mode="labels", labels=labels | keys.pop("labels", {}), **keys)


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [(np.uint8, 1, 3), (np.float32, 1, 3), (np.int16, -1, 3), (np.uint32, 484682470, 484682472)],
)
def test_no_label_appears_between_two_others(harness, kind, low, high):
    voxels = np.zeros((12, 12, 12), kind)
    voxels[2:10, 2:10, 2:6], voxels[2:10, 2:10, 6:10] = low, high
    voxels[6, 6, 3] = middle = (low + high) // 2
    colors = {low: "red", middle: "lime", high: "blue"}
    volume = labelled(harness, voxels, colors, shading=False)
    picture = harness.draw({"image": {"size": [96, 96]}, "volumes": [volume]})
    assert list(picture.max((0, 1))) == [255, 0, 255]


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_labels_are_media_that_end_half_way_between_voxels(harness, interpolation):
    volume = column(harness, [0, 7, 7, 7, 4, 4, 0, 9, 0], np.uint8, mode="labels", shading=False)
    volume["labels"] = {"opacity": 0.2, "show": [4, 7], "colors": {"4": "red", "7": "blue"}}
    volume |= {"transfer": {"distance": 1}, "interpolation": interpolation}
    scene = down(volume, render={"step": 0.37})
    assert_pixels(harness, scene, (1 - 0.8**2) * RED + 0.8**2 * (1 - 0.8**3) * BLUE)


def test_the_largest_share_wins_even_below_one_half(harness):
    voxels = np.array([[[1, 2], [3, 1]]] * 2, np.uint8)
    colors = {1: "red", 2: "lime", 3: "blue"}
    volume = labelled(harness, voxels, colors, shading=False, origin=[-0.5, -0.5, 0])
    picture = harness.draw(looking_down(1, (41, 41)) | {"volumes": [volume]})
    u, v = (place + 0.5 for place in pixel_places(1, 41))
    shares = np.stack([(1 - u) * (1 - v) + u * v, u * (1 - v), (1 - u) * v], -1)
    is_clear = np.diff(np.sort(shares))[..., -1] > 1e-3
    assert (picture == 255 * np.eye(3)[shares.argmax(-1)])[is_clear].all()
    assert (shares.max(-1) < 0.49).any()


def test_a_ball_of_labels_shades_as_a_sphere_and_not_as_cubes(harness):
    radius, place = ball()
    shading = {"ambient": 0, "diffuse": 1, "specular": 0}
    volume = labelled(
        harness, (radius < 16).astype(np.uint8), {1: "white"}, shading=shading, **place
    )
    picture = harness.draw(looking_down(40, (160, 160)) | {"volumes": [volume]})[..., 0] / 255
    across = np.hypot(*pixel_places(40, 160)) / 16
    error = (picture - np.sqrt(np.maximum(1 - across**2, 0)))[across < 0.9]
    assert np.sqrt(np.mean(error**2)) < 0.025


def test_labels_that_are_not_whole_numbers_are_refused(cpu):
    message = cpu.refusal(down(column(cpu, [0, 1, 2.5], mode="labels")))
    assert "whole numbers" in message and "2.5" in message


def test_labels_refuse_a_transfer_function_that_they_would_ignore(cpu):
    volume = column(cpu, [0, 1], mode="labels", transfer={"opacity": 0.1})
    assert 'under "labels"' in cpu.refusal(down(volume))


def test_more_labels_than_sixteen_bits_hold_stay_apart(harness):
    voxels = 5 * np.arange(70000, dtype=np.int64).reshape(1, 250, 280)
    volume = labelled(harness, voxels, {5 * 69999: "red"}, labels={"show": [5 * 69999]})
    volume |= {"shading": False, "origin": [-279, -249, 0]}
    assert_pixels(harness, looking_down(0.1, (2, 2)) | {"volumes": [volume]}, RED)


@pytest.mark.parametrize(("count", "mode"), [(1, "labels"), (3, "labels"), (40, "labels")])
def test_a_quick_look_recognises_a_map_of_regions(cpu, count, mode):
    rng = np.random.default_rng(1)
    voxels = np.pad(rng.integers(1, count + 1, (5, 5, 5)), 1).repeat(6, 0).repeat(6, 1).repeat(6, 2)
    assert quick_mode(cpu, voxels) == mode


def test_a_quick_look_takes_a_smooth_field_in_few_bits_for_values(cpu):
    assert quick_mode(cpu, np.maximum(12 - ball(121)[0] / 5, 0)) == "composite"


def quick_mode(harness, voxels):
    path = harness.folder / "map.nrrd"
    header = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: {} {} {}\nencoding: raw\n\n"
    path.write_bytes(header.format(*voxels.shape).encode() + voxels.astype(np.uint8).tobytes())
    return json.loads(harness.run(path, "--print-scene").stdout)["volumes"][0]["mode"]
