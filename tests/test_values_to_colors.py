"""Thresholds, gamma, scales and colour maps, and the options of projections and isosurfaces."""

import json
import math

import numpy as np
import pytest

from analytic_scenes import symlog
from harness import largest_difference, looking_down, mvrender

RED, LIME, BLUE, BLACK = [255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]
USES = ["composite", "mip", "slice", "color_by"]


def row_scene(harness, columns, kind="float32", **keys):
    """A pixel for each column of values. Each value is four voxels deep, and 1 long."""
    voxels = np.array(columns, kind).reshape(len(columns), -1).T[::-1].repeat(4, 0).repeat(4, 1)
    voxels = voxels[:, None].repeat(2, 1)
    place = {"spacing": [0.25, 2, 0.25], "origin": [0.125, -1, 0.125]}
    scene = looking_down(1, (len(columns), 1), (len(columns) / 2, 0))
    scene["image"]["bit_depth"] = 16
    return scene | {"volumes": [harness.volume(voxels, **place | keys)]}


def used_as(harness, use, values, transfer, kind="float32"):
    """A scene in which each pixel has the opaque colour of one value."""
    scene = row_scene(harness, values, kind, transfer=transfer | {"opacity": 1})
    volume = scene["volumes"][0]
    if use == "slice":
        scene["slices"] = [{"normal": "axial", "transfer": volume.pop("transfer")}]
    elif use == "color_by":
        wall = harness.box([0, -1, 0.25], [len(values), 1, 0.75], "black", 1, 0.01)
        scene["volumes"].append(wall | {"color_by": {"volume": 0}})
    else:
        volume["mode"] = use
    volume["visible"] = use in ("composite", "mip")
    return scene


def draw_row(harness, scene, *options):
    """The pixels of a scene, which its printed form and --no-skip must give too."""
    picture = harness.draw(scene, *options)
    assert largest_difference(harness.draw(scene, "--no-skip", *options), picture) < 0.5
    printed = mvrender(harness.write(scene), "--print-scene", *options)
    assert largest_difference(harness.draw(json.loads(printed.stdout)), picture) < 0.5
    return picture[0]


def assert_near(pixels, expected, tolerance=0.5):
    assert pixels == pytest.approx(np.array(expected, float), abs=tolerance)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("kind", ["float32", "int16"])
def test_values_nearer_to_zero_than_the_threshold_show_nothing(harness, use, kind):
    values = np.array([-8, -3, -2, 0, 2, 3, 8])
    scene = used_as(harness, use, values, {"range": [-10, 10], "threshold": 3}, kind)
    grays = np.where(abs(values) >= 3, 255 * (values + 10) / 20, 0)
    assert_near(draw_row(harness, scene, "--exact")[:, 0], grays)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("gamma", [0.4, 2.5])
def test_colour_runs_with_a_power_of_the_place_in_the_range(harness, use, gamma):
    values = np.array([5, 10, 10.5, 20, 45, 60, 70])
    scene = used_as(harness, use, values, {"range": [10, 60], "gamma": gamma})
    assert_near(draw_row(harness, scene)[:, 0], 255 * np.clip((values - 10) / 50, 0, 1) ** gamma)


def test_gamma_moves_points_within_the_range_and_no_others(harness):
    values = np.array([-5, 2, 5, 8, 15])
    transfer = {"color": [[-10, "black"], [20, "white"]], "range": [0, 10], "gamma": 2}
    pixels = draw_row(harness, used_as(harness, "mip", values, transfer))
    assert_near(pixels[:, 0], 255 * (np.array([-5, 0.4, 2.5, 6.4, 15]) + 10) / 30)


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"range": [0, 1000], "gamma": 2}, lambda v: (v / 1000) ** 2),
        ({"range": [0.1, 1000], "scale": "log"}, lambda v: np.log10(v * 10) / 4),
        ({"range": [0.1, 1000], "scale": "log", "gamma": 2}, lambda v: np.log10(v * 10) ** 2 / 16),
        ({"range": [0, 1000], "scale": "symlog"}, lambda v: symlog(v, 1) / symlog(1000, 1)),
    ],
)
def test_the_default_opacity_follows_gamma_and_scale(harness, keys, place):
    values = np.array([0.5, 3, 40, 700])
    scene = row_scene(harness, values, transfer={"color": "white", "distance": 1} | keys)
    assert_near(draw_row(harness, scene)[:, 0], 255 * place(values))


@pytest.mark.parametrize("use", USES)
def test_symlog_is_linear_near_zero_and_logarithmic_on_both_sides(harness, use):
    values = np.array([-200, -20, -2, -1, 0, 0.5, 2, 7, 200])
    transfer = {"scale": "symlog", "linear_width": 2, "range": [-200, 200]}
    pixels = draw_row(harness, used_as(harness, use, values, transfer))
    assert_near(pixels[:, 0], 127.5 * (1 + symlog(values, 2) / symlog(200, 2)))


@pytest.mark.parametrize(
    "name", ["cividis", "RdBu", "bone", "jet", "Reds", "Blues", "Greens", "twilight", "Reds_r"]
)
def test_a_colour_map_is_within_half_a_step_of_matplotlibs(cpu, name):
    source = pytest.importorskip("matplotlib").colormaps[name]
    pixels = cpu.draw(
        used_as(cpu, "mip", range(source.N), {"color": name, "range": ["0%", "100%"]})
    )
    assert_near(pixels[0], 255 * source(np.arange(source.N))[:, :3])


def test_cold_hot_is_black_at_zero_even_if_no_value_is_negative(cpu):
    pixels = cpu.draw(used_as(cpu, "mip", [0, 0.365, 0.746, 1], {"color": "cold_hot"}))
    assert_near(pixels[0], [BLACK, RED, [255, 255, 0], [255] * 3], 7)


@pytest.mark.parametrize("use", ["slice", "color_by"])
def test_nan_has_its_colour_or_else_shows_nothing(harness, use):
    values, transfer = [np.nan] * 5 + [1], {"range": [0, 1], "color": "red"}
    for keys, color in [
        ({}, BLACK),
        ({"nan": "lime"}, LIME),
        ({"nan": [0, 0, 1, 0.2]}, [0, 0, 51]),
    ]:
        pixels = draw_row(harness, used_as(harness, use, values, transfer | keys))
        assert_near(pixels, [color] * 5 + [RED])


def test_an_isosurface_has_the_colour_of_nan_where_it_closes_against_it(harness):
    keys = {"isovalue": 1, "shading": False, "transfer": {"color": "red", "nan": "blue"}}
    scene = row_scene(harness, [[0, 2], [np.nan, 2]], mode="isosurface", **keys)
    assert_near(draw_row(harness, scene), [RED, BLUE])


@pytest.mark.parametrize("interpolation", ["linear", "nearest"])
def test_a_signed_mip_shows_the_value_farthest_from_zero(harness, interpolation):
    columns = [[3, 0, -5], [-5, 0, 3], [-2, 9, -8], [0, 0, 0], [30, 0, -40], [1, -1.5, 0]]
    scene = row_scene(harness, columns, mode="mip", signed=True, interpolation=interpolation)
    scene["volumes"][0]["transfer"] = {"color": "gray", "range": [-10, 10]}
    grays = 25.5 * (np.array([-5, -5, 9, 0, -10, -1.5]) + 10) / 2
    assert_near(draw_row(harness, scene)[:, 0], grays)
    cut = draw_row(harness, scene, "--set=volumes.0.transfer.threshold=2")
    assert_near(cut[:, 0], grays * [1, 1, 1, 0, 1, 0])


@pytest.mark.parametrize(("distance", "step"), [(100, 0.5), (7, 0.1)])
def test_attenuation_fades_values_with_their_depth_in_the_box(harness, distance, step):
    """A block's first voxel has its centre an eighth of a unit behind its face."""
    columns = [[60, 10, 10], [10, 10, 60], [40, 10, 110], [20, 10, 110], [5, 5, 5]]
    scene = row_scene(harness, columns, mode="mip", attenuation=0.7, transfer={"range": [10, 110]})
    scene["camera"]["position"][2] = distance
    deep = math.exp(-0.7 * 2.125)
    heights = np.array([50, 50 * deep, 30, 100 * deep, 0])
    assert_near(draw_row(harness, scene | {"render": {"step": step}})[:, 0], 2.55 * heights)


def test_attenuation_draws_a_signed_mip_towards_zero_and_starts_at_a_cut(harness):
    keys = {"signed": True, "attenuation": 0.5, "clip": {"normal": "+z", "point": [0, 0, 2.5]}}
    scene = row_scene(harness, [[0, 0, -8], [3, 0, -5]], mode="mip", **keys)
    scene["volumes"][0]["transfer"] = {"color": "gray", "range": [-10, 10]}
    values = np.array([-8 * math.exp(-0.5 * 1.625), 3])
    assert_near(draw_row(harness, scene)[:, 0], 12.75 * (values + 10))


def test_blend_max_takes_the_larger_of_each_component(harness):
    scene = row_scene(harness, [1], mode="mip")
    looks = [("max", [0.6, 0.2, 0]), ("max", [0.4, 0.4, 0]), *[("add", [0.1, 0.1, 0.1])] * 2]
    scene["volumes"] = [
        scene["volumes"][0] | {"blend": blend, "transfer": {"color": color, "range": [0, 1]}}
        for blend, color in looks
    ]
    assert_near(draw_row(harness, scene), [[153, 102, 51]])


def test_each_isovalue_of_a_list_has_a_surface_in_its_own_colour(harness):
    transfer = {"color": [[1, "red"], [3, "blue"]], "opacity": 0.5}
    keys = {"mode": "isosurface", "isovalue": [3, 1], "shading": False, "transfer": transfer}
    pixels = draw_row(harness, row_scene(harness, [[0, 0], [0, 2], [0, 4]], **keys))
    assert_near(pixels, [BLACK, [127.5, 0, 0], [127.5, 0, 63.75]])


def test_an_isovalue_may_be_a_percentile(cpu):
    voxels = np.random.default_rng(1).normal(size=(6, 7, 8)).astype(np.float32)
    scene = {"volumes": [cpu.volume(voxels, mode="isosurface", isovalue=["12.5%", 1, "90%"])]}
    printed = json.loads(mvrender(cpu.write(scene), "--print-scene").stdout)
    low, high = np.percentile(voxels, [12.5, 90])
    assert printed["volumes"][0]["isovalue"] == pytest.approx([low, 1, high])


def test_without_caps_a_ray_passes_the_cut_and_meets_the_far_side(harness):
    keys = {"isovalue": 1, "shading": False, "transfer": {"color": "white", "opacity": 0.5}}
    scene = row_scene(harness, [[0, 2, 2, 0], [2, 2, 2, 2]], mode="isosurface", **keys)
    scene["clip"] = [{"normal": "+z", "point": [0, 0, 2]}]
    assert_near(draw_row(harness, scene)[:, 0], [191.25, 127.5])
    assert_near(draw_row(harness, scene, "--set=volumes.0.caps=false")[:, 0], [127.5, 0])


@pytest.mark.parametrize("mode", ["isosurface", "composite", "labels"])
@pytest.mark.parametrize(("depth", "value"), [(0, 0), (3, 4), (7, -8)])
def test_color_by_takes_the_strongest_value_within_its_depth_along_the_normal(
    harness, mode, depth, value
):
    """The floor is at z = 0, and is seen at a slant. Only a narrow column under it has values."""
    floor = np.zeros((12, 9, 9), np.uint8)
    floor[:10] = 2
    field = np.zeros((24, 9, 9), np.float32)
    field[14:17, 3:6, 3:6], field[7:10, 3:6, 3:6], field[22:] = 4, -8, 9
    keys = {
        "isosurface": {"isovalue": 1},
        "composite": {"transfer": {"opacity": [[1, 0], [1, 1]], "distance": 0.001}},
        "labels": {"transfer": {"distance": 0.001}},
    }[mode] | {"shading": {"ambient": 1, "diffuse": 0, "specular": 0}}
    look = {"color": "gray", "range": [-10, 10]}
    volumes = [
        harness.volume(floor, origin=[-4, -4, -9.5], mode=mode, **keys),
        harness.volume(field, origin=[-4, -4, -9.75], spacing=[1, 1, 0.5], transfer=look),
    ]
    volumes[0]["color_by"], volumes[1]["visible"] = {"volume": 1, "depth": depth}, False
    scene = looking_down(0.1, (1, 1)) | {"volumes": volumes}
    scene["camera"]["position"] = [70, 0, 70]
    assert_near(draw_row(harness, scene)[:, 0], [12.75 * (value + 10)], 1)


def test_the_keys_can_be_keyframed(cpu):
    scene = used_as(cpu, "mip", [1, 3, 5], {"range": [0, 5]})
    keys = {
        "volumes.0.transfer.threshold": [[0, 0], [2, 4]],
        "volumes.0.transfer.gamma": [[0, 1], [2, 3]],
    }
    pixels = cpu.draw(scene | {"frames": {"count": 1, "start": 1, "keys": keys}})
    assert_near(pixels[0, :, 0], [0, 255 * 0.6**2, 255])


def test_a_threshold_above_all_values_is_named_as_the_reason_for_an_empty_picture(cpu):
    cpu.draw(used_as(cpu, "mip", [-2, 3], {"threshold": 4}))
    assert "the threshold 4 hides them all" in cpu.said


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"signed": True}, "volumes[0].signed"),
        ({"mode": "minip", "attenuation": 1}, "volumes[0].attenuation"),
        ({"caps": False}, "volumes[0].caps"),
        ({"mode": "isosurface", "isovalue": [1, "half"]}, "volumes[0].isovalue[1]"),
        ({"transfer": {"linear_width": 1}}, "volumes[0].transfer.linear_width"),
        ({"transfer": {"nan": "red"}}, "volumes[0].transfer.nan"),
        ({"mode": "mip", "color_by": {"volume": 0, "depth": 1}}, "volumes[0].color_by.depth"),
        ({"mode": "labels", "color_by": {"volume": 0, "depth": 1}}, "volumes[0].color_by.depth"),
        ({"mode": "labels", "transfer": {"threshold": 1}}, "transfer: in mode labels"),
    ],
)
def test_a_key_is_refused_where_it_does_not_apply(cpu, keys, place):
    assert place in cpu.refusal(row_scene(cpu, [1, 2], **keys))


# Labels


def labelled(harness, labels, csv=None, **transfer):
    """The labels 1 to 4, each one `distance` thick."""
    if csv:
        (harness.folder / "values.csv").write_bytes(csv if isinstance(csv, bytes) else csv.encode())
        labels = labels | {"values": "values.csv"}
    keys = {"labels": labels, "shading": False, "transfer": {"distance": 1} | transfer}
    return row_scene(harness, [1, 2, 3, 4], "uint8", mode="labels", **keys)


def test_a_label_may_have_its_own_opacity_and_name(harness):
    labels = {
        "names": {"2": "Liver", "4": "Spleen"},
        "opacity": {"1": 0.2, "Liver": 0.6},
        "colors": dict.fromkeys(["1", "2", "3", "spleen"], "white"),
    }
    assert_near(draw_row(harness, labelled(harness, labels))[:, 0], [51, 153, 255, 255])


def test_regions_take_the_colours_of_their_values(harness):
    csv = "label,t\n1,-2\n2,6\n3,0\n99,1000\n"
    scene = labelled(harness, {}, csv, color="gray")
    assert_near(draw_row(harness, scene)[:, 0], [0, 255, 63.75, 0])
    scene = labelled(harness, {"colors": {"2": "blue"}}, csv, color="red", threshold=1, nan="lime")
    assert_near(draw_row(harness, scene), [RED, BLUE, BLACK, LIME])
    scene = labelled(harness, {"opacity": 0.5}, csv, color="gray", range=["0%", "75%"], opacity=0.8)
    assert_near(draw_row(harness, scene)[:, 0], [0, 102, 40.8, 0])


def test_regions_with_values_have_a_colour_bar_and_no_legend(cpu):
    scene = labelled(cpu, {}, "1,0\n2,1\n", color=[[0, "red"], [1, "blue"]])
    scene |= looking_down(1, (300, 300), (50, 0))
    assert not cpu.draw(scene | {"overlays": {"legend": True}}).any()
    picture = cpu.draw(scene | {"overlays": {"colorbar": True}})
    assert all((abs(picture - color).max(-1) < 3).any() for color in (RED, BLUE))


@pytest.mark.parametrize(
    "csv",
    [
        "1,0.2\n2,0.4\nLeft lobe,1",
        "\ufeffRegion;Wert\r\n1;0,2\r\n2;0,4\r\n;\r\nleft lobe;1\r\n4;\r\n",
        'Thickness, 2nd visit\n\nid,name,mean\n4,d,NA\n1.0,"a, b",2e-1\n2,c,"0.4"\n3,c,1\n',
        "\tlabel\tvalue\n\t1\t0,2\n\t2\t0,400\n\t3\t1\n".encode("utf-16"),
    ],
)
def test_values_are_read_as_spreadsheets_save_them(cpu, csv):
    scene = labelled(cpu, {"names": {"3": "Left lobe"}}, csv, color="gray", range=[0, 1])
    assert_near(cpu.draw(scene)[0, :, 0], [51, 102, 255, 0])


@pytest.mark.parametrize(
    ("csv", "said"),
    [
        ("1,0.5\n2,high\n", "line 2, column 2: expected a number, found 'high'"),
        ("1,5%\n2,6\n", "line 1, column 2: expected a number, found '5%'"),
        ("1,high\n2,6\n", "line 1, column 2: expected a number, found 'high'"),
        ("id,a,b\n1,2,3\n", "line 2: columns 2 and 3 both have numbers"),
        ('1,"1,234"\n', "line 1, column 2: '1,234' may be 1234 or 1.234"),
        ("1;0,5\n2;1.234\n", "line 2, column 2: '1.234' may be 1.234 or 1234"),
        ("1,2\n2,3\n1,4\n", "lines 1 and 3 have the same label"),
        ("1,2\nLiver,3\n", "line 2: unknown label 'Liver'"),
        ("7,2\n", "none of the labels"),
        ("1:2\n", "has no row with a label and a number"),
        ('1,"2\n', "line 1: a double quote is not closed"),
    ],
)
def test_a_doubtful_file_of_values_is_refused_with_its_line(cpu, csv, said):
    assert f"values.csv: {said}" in cpu.refusal(labelled(cpu, {}, csv))


def test_no_picture_overwrites_the_file_of_values(cpu):
    scene = labelled(cpu, {"values": "values.png"})
    (cpu.folder / "values.png").write_text("1,2\n")
    assert cpu.run(scene, "-o", cpu.folder / "values.png").returncode == 2
    assert (cpu.folder / "values.png").read_text() == "1,2\n"
