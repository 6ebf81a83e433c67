"""Transfer functions saved by Slicer, ParaView and MRIcron, as --print-scene resolves them."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import OUTSIDE_DATA, existing, largest_difference, looking_down, mvrender

VP = """0
1
0.6
0.3
0.25
15
6 10 0 20 0.5 90 1
4 0 0 40 1
8 10 1 0 0 90 0 0 1
"""
KNOTS = [10, 0.1, 0.2, 0.8, 20, 0.9, 0.1, 0.3, 60, 0.95, 0.9, 0.2]
PLACES = [12, 15, 19, 30, 45, 55]
# What vtkColorTransferFunction of VTK 9.7 gives for those knots at those places.
FROM_VTK = {
    "RGB": "422eb3 80268c d11c59 e94d46 ed993d f1cc36",
    "HSV": "451ad1 b31ad9 e31a72 8d20e9 29edba 89f130",
    "HSVWrap": "451ad1 b31ad9 e31a72 e92920 ed8929 f1c730",
    "Lab": "702eb2 a8268c db1c59 ed644b f3a844 f3d13a",
    "Diverging": "a490ff fbfbfb ff646a ffa883 fff7d3 fff07b",
    "Lab/CIEDE2000": "7030bf a0308f d12e5e df6750 dfa050 efca46",
    "Step": "e61a4c e61a4c e61a4c f2e633 f2e633 f2e633",
}
# Likewise vtkPiecewiseFunction, for knots of value, opacity, midpoint and sharpness.
SHAPED = [10, 0, 0.25, 0, 20, 0.8, 0.6, 0.5, 60, 0.1, 0.5, 0]
SHAPED_FROM_VTK = [0.32, 0.5333, 0.7467, 0.7991, 0.3124, 0.1002]


def scene_with(cpu, content, spacing=1, units="mm", **keys):
    """Values from 100 to 226 in 4 x 4 x 4 voxels. The file's name says nothing of its kind."""
    if not isinstance(content, Path):
        content = content if isinstance(content, (str, bytes)) else json.dumps(content)
        (cpu.folder / "saved").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        content = "saved"
    voxels = np.arange(100, 228, 2, np.uint8).reshape(4, 4, 4)
    volume = cpu.volume(voxels, spacing=[spacing] * 3, transfer={"file": str(content)} | keys)
    return {"units": units, "volumes": [volume]}


def resolved(cpu, content, **keys):
    result = mvrender(cpu.write(scene_with(cpu, content, **keys)), "--print-scene")
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)["volumes"][0]


def levels(color):
    return list(bytes.fromhex(color[-6:])) if isinstance(color, str) else np.multiply(color, 255)


def colors_at(volume, places):
    values, colors = zip(*volume["transfer"]["color"], strict=True)
    channels = np.array([levels(color) for color in colors]).T
    return np.array([np.interp(places, values, channel) for channel in channels]).T


def opacities_at(volume, places):
    return np.interp(places, *np.transpose(volume["transfer"]["opacity"]))


def vp_json(**component):
    return {"volumeProperties": [{"interpolationType": "nearest", "components": [component]}]}


def points(*pairs, **keys):
    return {"points": [{"x": x, "y": y} | keys for x, y in pairs]}


def test_a_vp_gives_curves_interpolation_and_light_with_diffuse_before_ambient(cpu):
    volume = resolved(cpu, VP)
    assert volume["interpolation"] == "nearest"
    assert volume["shading"] == {"ambient": 0.3, "diffuse": 0.6, "specular": 0.25, "shininess": 60}
    assert volume["transfer"]["opacity"] == [[10, 0], [20, 0.5], [90, 1]]
    assert volume["transfer"]["color"] == [[10, "#ff0000"], [90, "#0000ff"]]


def test_slicers_distance_is_a_millimetre_and_its_gradient_is_per_voxel(cpu):
    transfer = resolved(cpu, VP, spacing=4, units="um")["transfer"]
    assert transfer["distance"] == pytest.approx(1000)
    assert transfer["gradient_opacity"] == [[0, 0], [10, 1]]


def test_a_constant_or_disabled_gradient_opacity_is_dropped(cpu):
    disabled = vp_json(
        scalarOpacity=points((0, 0), (9, 1)),
        gradientOpacity=points((0, 0), (9, 1)),
        disableGradientOpacity=True,
    )
    for content in (VP.replace("4 0 0 40 1", "4 0 1 255 1"), disabled):
        assert "gradient_opacity" not in resolved(cpu, content)["transfer"]


def test_a_blank_line_of_a_vp_keeps_the_default_and_a_backward_value_makes_a_jump(cpu):
    volume = resolved(cpu, VP.replace("0.6\n", "\n").replace("20 0.5", "5 0.5"))
    assert volume["shading"]["diffuse"] == 0.7
    assert volume["transfer"]["opacity"] == [[10, 0], [10, 0.5], [90, 1]]


@pytest.mark.parametrize("text", [VP, json.dumps([{"RGBPoints": KNOTS}], indent=1)])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\u00a0\n\n"])
def test_encodings_and_line_ends_change_nothing(cpu, text, encoding, line_end):
    saved = text.replace("\n", line_end).encode(encoding)
    assert resolved(cpu, saved)["transfer"] == resolved(cpu, text)["transfer"]


def test_a_vp_json_is_sorted_stably_and_gives_its_distance(cpu):
    content = vp_json(
        shade=True,
        lighting={"specularPower": 2},
        scalarOpacityUnitDistance=2.5,
        scalarOpacity=points((50, 1), (20, 0.75), (20, 0.25), (10, 0)),
    )
    volume = resolved(cpu, content)
    assert volume["transfer"]["opacity"] == [[10, 0], [20, 0.75], [20, 0.25], [50, 1]]
    assert volume["transfer"]["distance"] == 2.5
    assert volume["shading"] == {"ambient": 0.1, "diffuse": 0.7, "specular": 0.2, "shininess": 8}
    assert volume["interpolation"] == "nearest"


def test_full_sharpness_is_a_jump_at_the_midpoint(cpu):
    content = vp_json(scalarOpacity=points((10, 0), (50, 1), midpoint=0.25, sharpness=1))
    assert resolved(cpu, content)["transfer"]["opacity"] == [[10, 0], [20, 0], [20, 1], [50, 1]]


@pytest.mark.parametrize("scale", [1, 0.001])
def test_midpoints_and_sharpness_follow_vtk_however_faint_the_opacity(cpu, scale):
    knots = np.reshape(SHAPED, (-1, 4)) * [1, scale, 1, 1]
    volume = resolved(cpu, [{"Points": knots.ravel().tolist()}])
    assert largest_difference(opacities_at(volume, PLACES) / scale, SHAPED_FROM_VTK) < 0.5 / 255


@pytest.mark.parametrize("space", FROM_VTK)
def test_colour_spaces_follow_vtk(cpu, space):
    keys = {"ColorSpace": space.removesuffix("Wrap"), "HSVWrap": space == "HSVWrap"}
    volume = resolved(cpu, [{"RGBPoints": KNOTS} | keys])
    expected = [levels(color) for color in FROM_VTK[space].split()]
    # VTK looks the CIEDE2000 path up in a table of bytes.
    assert largest_difference(colors_at(volume, PLACES), expected) <= (2 if "2000" in space else 1)


@pytest.mark.parametrize("low", [0, -1])
def test_a_shipped_map_is_stretched_over_the_data(cpu, low):
    preset = {"RGBPoints": [low, 1, 0, 0, 1, 0, 0, 1]}
    assert resolved(cpu, [preset])["transfer"]["color"] == [[100, "#ff0000"], [226, "#0000ff"]]
    absolute = resolved(cpu, [preset | {"AbsoluteRange": True}])
    assert absolute["transfer"]["color"] == [[low, "#ff0000"], [1, "#0000ff"]]


def test_paraviews_distance_is_the_diagonal_over_the_cube_root_of_the_cells(cpu):
    transfer = resolved(cpu, [{"Points": SHAPED}], spacing=2)["transfer"]
    assert transfer["distance"] == pytest.approx(2 * 3**0.5)


def test_a_logarithmic_map_has_its_midpoint_in_the_logarithm(cpu):
    preset = {"UseLogScale": True, "Points": [1, 0, 0.25, 0, 10000, 1, 0.5, 0]}
    transfer = resolved(cpu, [preset])["transfer"]
    assert transfer["scale"] == "log"
    assert transfer["opacity"][1] == pytest.approx([10, 0.5])


MAPS = [
    {"Name": name, "RGBPoints": [5, 0, 0, 0, end, 1, 1, 1]}
    for end, name in enumerate(["Jet", "jet", "Cool to Warm"], 10)
]


@pytest.mark.parametrize(("name", "end"), [("Jet", 10), ("jet", 11), ("cool_to_warm", 12)])
def test_a_name_picks_a_map_though_a_comma_ends_the_list(cpu, name, end):
    text = json.dumps(MAPS)[:-1] + ",\n]\n"
    assert resolved(cpu, text, name=name)["transfer"]["color"][-1][0] == end


@pytest.mark.parametrize("kind", ["768", "800", "970", "S", "L"])
def test_a_lut_is_a_colour_map_over_the_range(cpu, kind):
    planes = np.array([255 - np.arange(256), np.arange(256), np.arange(256) // 2], np.uint8)
    if kind.isdigit():
        content = planes.tobytes().rjust(int(kind), b"\0")
    else:
        rows = planes.T.astype(int) * (256 if kind == "L" else 1)
        lines = [f"{kind}\t{i}\t{r}\t{g}\t{b}" for i, (r, g, b) in enumerate(rows)]
        content = "\r\n".join(["* a comment", *lines])
    volume = resolved(cpu, content, range=[1000, 1255])
    assert largest_difference(colors_at(volume, 1000 + np.arange(256)), planes.T) < 1e-6


def test_a_procedural_colour_file_colours_pixels(cpu):
    (cpu.folder / "map.txt").write_text("# Color procedural file x\n0 0 0 0\n40 1 0.5 0\n")
    transfer = {"file": "map.txt", "opacity": 1}
    volume = cpu.volume(np.full((2, 2, 2), 10, np.uint8), transfer=transfer)
    picture = cpu.draw(looking_down(1, centre=(0.5, 0.5)) | {"volumes": [volume]})
    assert largest_difference(picture, [63.75, 31.875, 0]) < 0.6


@pytest.mark.parametrize(
    ("content", "keys", "words"),
    [
        (VP.replace("20 0.5", "20 50"), {}, ["line 7, point 2", "from 0 to 1"]),
        (VP.replace("6 10", "8 10"), {}, ["line 7", "count of 8", "6 follow"]),
        (VP.replace("0.6", "0,6"), {}, ["line 3", "diffuse", "0,6"]),
        (VP[:12], {}, ["ends after line 4"]),
        (VP, {"name": "bone"}, ["just one"]),
        (vp_json(scalarOpacity=points((0, 0), (1, 2))), {}, ["scalarOpacity.points[1]", "0 to 1"]),
        (MAPS, {}, ["3 colour maps", "'Cool to Warm'"]),
        (MAPS, {"name": "Col to warm"}, ["nearest names are 'Cool to Warm'"]),
        ([{"RGBPoints": KNOTS[:-1]}], {}, ["[0].RGBPoints", "four numbers"]),
        ([{"RGBPoints": KNOTS, "ColorSpace": "Lap"}], {}, ["ColorSpace", "'Lab'"]),
        pytest.param([{"RGBPoints": KNOTS * 22000}], {}, ["limit of 65536"], id="long"),
        ([{"IndexedColors": [1, 0, 0]}], {}, ["categorical", '"table"']),
        ('[{"RGBPoints": [0, 1 1]}]', {}, ["line 1, column"]),
        ("1 liver 221 130 101 255\n", {}, ["table of labels"]),
        ("<ColorMaps/>", {}, ["XML"]),
        ("S 1 300 0 0\n", {}, ["line 1", "0..255"]),
        (bytes(range(200)), {}, ["binary"]),
        ("\n", {}, ["is empty"]),
    ],
)
def test_a_bad_file_is_named_with_the_place_and_the_cause(cpu, content, keys, words):
    message = cpu.refusal(scene_with(cpu, content, **keys))
    for word in ["saved", *words]:
        assert word in message


def test_slicers_own_files_are_read(cpu):
    tables = existing(OUTSIDE_DATA / "volumes/tables")
    assert resolved(cpu, tables / "VolumeProperty.vp")["shading"]["ambient"] == 0.44
    assert resolved(cpu, tables / "example.vp.json")["transfer"]["opacity"][1] == [120, 0.3]
    preset = resolved(cpu, tables / "MedicalColorPresets.json", name="ct-aaa")
    assert preset["transfer"]["opacity"][2] == [166.222, 0.686275]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_maps_with_one_name_the_continuous_one_is_taken(cpu, order):
    maps = [
        {"Name": "Blues", "RGBPoints": [0, 0, 0, 0, 7, 0, 0, 1]},
        {"Name": "Blues", "IndexedColors": [0, 0, 1, 0, 1, 1]},
    ]
    assert resolved(cpu, maps[::order], name="Blues")["transfer"]["color"][-1][0] == 7
