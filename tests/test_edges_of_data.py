"""Where the data ends or jumps: at NaN, a crop, the box, a thin sheet, a label's edge or a step."""

import math

import numpy as np
import pytest

from analytic_scenes import assert_pixels, ball, column, down, pixel_places
from harness import largest_difference, looking_down

SLANTED = {"image": {"size": [64, 64]}, "camera": {"view": "right", "azimuth": 40, "elevation": 20}}
WHITE = {"color": "white"}
RADIUS, CENTRED = ball(21)


def slanted(*volumes, **keys):
    return SLANTED | {"volumes": list(volumes)} | keys


def from_above(*volumes):
    return looking_down(20, (40, 40)) | {"volumes": list(volumes)}


def covered_columns(inside):
    """The pixels of `from_above` whose column of voxels has one that is `inside`."""
    x, y = (np.floor(place + 10.5).astype(int) for place in pixel_places(20, 40))
    return inside.any(axis=0)[y, x]


@pytest.mark.parametrize("tilt", [0, 20, 50])
def test_a_sheet_amid_nan_absorbs_as_one_voxel_does(harness, tilt):
    sheet = column(
        harness, [np.nan] * 3 + [5] + [np.nan] * 3, transfer=WHITE | {"opacity": 0.5, "distance": 1}
    )
    scene = down(sheet)
    scene["camera"] |= {"target": [0, 0, 3], "azimuth": tilt}
    assert_pixels(harness, scene, 1 - 0.5 ** (1 / math.cos(math.radians(tilt))))


@pytest.mark.parametrize("mode", ["composite", "isosurface", "mip", "minip", "average"])
@pytest.mark.parametrize("values", [1, 9 - RADIUS, RADIUS - 9, np.where(RADIUS < 4, -4, 4)])
@pytest.mark.parametrize(
    "inside", [RADIUS < 6, (RADIUS < 6) & (np.arange(21) == 10)[:, None, None]]
)
def test_every_voxel_amid_nan_shows_in_its_own_cell(harness, mode, values, inside):
    volume = harness.volume(
        np.where(inside, values, np.nan).astype(np.float32), mode=mode, **CENTRED
    )
    if mode not in ("composite", "isosurface"):
        volume["transfer"] = {"range": [-20, 20]}
    shown, expected = harness.draw(from_above(volume)).any(axis=-1), covered_columns(inside)
    if mode == "isosurface" and np.min(values) < 0 < np.max(values[inside]):
        expected = covered_columns(inside & (values > 0))
        assert shown[expected].mean() > 0.8
    else:
        assert (shown == expected).all()


def test_an_isosurface_closes_at_nan_and_is_lit_as_a_wall(harness):
    light = {"ambient": 0, "diffuse": 1, "specular": 0}
    keys = {"mode": "isosurface", "isovalue": 3.2, "shading": light, "transfer": WHITE}
    scene = down(column(harness, [np.nan, 7, 5, np.nan, np.nan], **keys))
    scene["camera"] |= {"target": [0, 0, 2.5], "azimuth": 40}
    assert_pixels(harness, scene, math.cos(math.radians(40)))


@pytest.mark.parametrize("outside", [None, np.nan])
@pytest.mark.parametrize("tilt", [0, 40])
def test_a_noisy_medium_has_a_flat_face_where_its_data_ends(harness, outside, tilt):
    voxels = np.random.default_rng(1).uniform(100, 110, (9, 21, 21)).astype(np.float32)
    if outside:
        voxels = np.concatenate([voxels, np.full((3, 21, 21), outside, np.float32)])
    light = {"ambient": 0.1, "diffuse": 0.8, "specular": 0}
    volume = harness.volume(
        voxels, origin=[-10, -10, -8.5], shading=light, transfer=WHITE | {"opacity": 1}
    )
    scene = looking_down(8, (24, 24)) | {"volumes": [volume]}
    scene["camera"]["azimuth"] = tilt
    assert_pixels(harness, scene, 0.1 + 0.8 * math.cos(math.radians(tilt)))


@pytest.mark.parametrize("isovalue", [50, 90, 99])
@pytest.mark.parametrize("is_gap", [False, True])
def test_an_isosurface_around_a_sheet_has_no_holes(harness, isovalue, is_gap):
    values = np.array([0, 0, 0, 100, 0, 0, 0])
    keys = {"mode": "isosurface", "shading": False, "transfer": WHITE | {"opacity": 0.5}}
    keys["isovalue"] = 100 - isovalue if is_gap else isovalue
    scene = looking_down(4, (32, 32)) | {
        "volumes": [column(harness, 100 - values if is_gap else values, **keys)]
    }
    scene["camera"] |= {"target": [0, 0, 3], "azimuth": 25, "elevation": 10}
    assert_pixels(harness, scene, 0.75)


@pytest.mark.parametrize("mode", ["composite", "mip", "average", "isosurface", "labels"])
def test_no_cropped_voxel_shows(harness, mode):
    voxels = np.full((8, 8, 8), 255, np.uint8)
    voxels[2:6, 1:7, 3:5] = 0
    volume = harness.volume(voxels, mode=mode, crop=[[3, 1, 2], [5, 7, 6]])
    if mode != "labels":
        volume |= {"interpolation": "nearest", "transfer": {"range": [0, 255]}}
    if mode == "isosurface":
        volume["isovalue"] = 100
    assert not harness.draw(slanted(volume)).any()


def test_a_wedge_that_removes_nothing_changes_nothing(harness):
    look = WHITE | {"opacity": [[5, 1], [7, 0]]}
    volume = harness.volume(RADIUS, shading=True, transfer=look, **CENTRED)
    wedge = [{"normal": "+x", "point": [0.2, 0, 0]}, {"normal": "-x", "point": [-0.2, 0, 0]}]
    whole = harness.draw(slanted(volume))
    assert (harness.draw(slanted(volume, clip=[{"all": wedge}])) == whole).all()


def through_cube(origins, direction, low, high):
    """How far each ray runs within a cube."""
    faces = np.stack([(low - origins) / direction, (high - origins) / direction])
    return np.maximum(faces.max(0).min(-1) - faces.min(0).max(-1), 0)


@pytest.mark.parametrize("step", [0.5, 1])
@pytest.mark.parametrize("mode", ["mip", "isosurface", "labels", "composite"])
def test_one_voxel_without_interpolation_is_a_cube(harness, mode, step):
    voxels = np.pad(np.ones((1, 1, 1), np.uint8), 2)
    volume = harness.volume(voxels, origin=[-2] * 3, mode=mode, interpolation="nearest")
    volume |= {
        "mip": {"transfer": {"range": [0, 1]}},
        "isosurface": {"isovalue": 0.5, "shading": False, "transfer": WHITE},
        "labels": {"shading": False, "labels": {"opacity": 0.5, "colors": {"1": "white"}}},
        "composite": {"transfer": WHITE | {"opacity": [[0, 0], [1, 0.5]]}},
    }[mode]
    scene = looking_down(2, (48, 48)) | {"volumes": [volume], "render": {"step": step}}
    scene["camera"]["position"] = position = [30, 20, 50]
    forward = -np.array(position) / np.linalg.norm(position)
    right = np.cross(forward, [0, 1, 0]) / np.linalg.norm(np.cross(forward, [0, 1, 0]))
    x, y = (place[..., None] for place in pixel_places(2, 48))
    chord = through_cube(x * right + y * np.cross(right, forward), forward, -0.5, 0.5)
    expected = 1 - 0.5**chord if mode in ("labels", "composite") else chord > 0
    is_clear = (chord == 0) | (chord > 0.01)
    assert largest_difference(harness.draw(scene)[is_clear, 0], 255 * expected[is_clear]) <= 1


def test_an_opaque_voxel_without_interpolation_takes_no_colour_from_behind(harness):
    look = {"color": [[0, "blue"], [1, "red"]], "opacity": 1, "distance": 0.01}
    volume = column(harness, [0, 0, 0, 1], interpolation="nearest", transfer=look)
    for top in (2.52, 2.6, 2.7):
        scene = down(volume, clip=[{"normal": "+z", "point": [0, 0, top]}])
        scene["camera"]["position"][2] = 100.25
        assert_pixels(harness, scene, [1, 0, 0])


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
@pytest.mark.parametrize("kind", ["labels", "isosurface", "medium", "mask"])
def test_color_by_takes_the_value_inside(harness, kind, interpolation):
    inside = (RADIUS < 6).astype(np.uint8)
    solid = {"transfer": WHITE | {"opacity": [[0.4, 0], [0.6, 1]], "distance": 0.01}}
    keys = {
        "labels": {"mode": "labels"},
        "isosurface": {"mode": "isosurface", "isovalue": 0.5},
        "medium": solid,
        "mask": solid | {"mask": {"volume": 1}},
    }[kind]
    voxels = RADIUS + 1 if kind == "mask" else inside
    volume = harness.volume(voxels, shading=False, color_by={"volume": 1}, **keys)
    window = {"color": [[0, "blue"], [100, "red"]]}
    values = harness.volume(
        60 * inside, visible=False, transfer=window, interpolation=interpolation
    )
    picture = harness.draw(slanted(volume, values), "--set=image.background=transparent")
    is_covered = picture[..., 3] > 250
    assert is_covered.sum() > 200
    assert largest_difference(picture[is_covered, :3], [153, 0, 102]) <= 2


@pytest.mark.parametrize("low", [0, 100])
def test_a_step_between_neighbouring_doubles_stays_a_step(harness, low):
    look = WHITE | {"opacity": [[low, 0], [math.nextafter(low, 1e9), 0.5], [1000, 0.5]]}
    voxels = np.full((4, 8, 8), low, np.uint16)
    voxels[:, :, 7] = 1000
    volume = harness.volume(voxels, origin=[-3.5, -3.5, 0], transfer=look)
    picture = harness.draw(looking_down(8) | {"volumes": [volume]})
    assert not picture[:, :6].any()
    assert largest_difference(picture[:, 7], 255 * (1 - 0.5**4)) <= 1


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_the_alpha_of_rgba_multiplies_the_opacity(harness, interpolation):
    voxels = np.full((2, 8, 8, 4), 255, np.uint8)
    voxels[..., 3] = alpha = np.array([0, 0, 0, 51, 102, 255, 255, 255])
    header = b"NRRD0004\ntype: uint8\ndimension: 4\nsizes: 4 8 8 2\nencoding: raw\n"
    (harness.folder / "a.nrrd").write_bytes(
        header + b"kinds: RGBA-color domain domain domain\n\n" + voxels.tobytes()
    )
    volume = {
        "file": "a.nrrd",
        "mode": "rgb",
        "origin": [-3.5, -3.5, 0],
        "interpolation": interpolation,
    }
    scene = looking_down(8) | {"volumes": [volume | {"transfer": {"opacity": 0.5}}]}
    assert_pixels(harness, scene, (1 - (1 - 0.5 * alpha / 255) ** 2)[:, None])


@pytest.mark.parametrize("count", [5, 6, 40, 150])
def test_many_see_through_shells_are_each_crossed_twice_in_order(harness, count):
    """From six on, rays remember their crossings."""
    dice = np.random.default_rng(count)
    radii, colors = dice.permutation(np.linspace(3, 9, count)), dice.uniform(0, 1, (count, 3))
    shell = harness.volume(RADIUS, mode="isosurface", shading=False, **CENTRED)
    alpha = 1 / count
    volumes = [
        shell | {"isovalue": r, "transfer": {"color": list(c), "opacity": alpha}}
        for r, c in zip(radii, colors, strict=True)
    ]
    inwards = colors[np.argsort(-radii)]
    met = np.concatenate([inwards, inwards[::-1]])
    expected = alpha * (1 - alpha) ** np.arange(2 * count) @ met
    assert_pixels(harness, looking_down(2) | {"volumes": volumes}, expected)
