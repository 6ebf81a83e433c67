"""Colour bars, legends, scale bars, orientation markers, captions and outlines."""

import json

import numpy as np
import pytest

from analytic_scenes import symlog
from harness import largest_difference, looking_down, mvrender

CLEAR = {"color": "gray", "opacity": 0}
RED_TO_BLUE = [[0, "#ff0000"], [100, "#0000ff"]]
POSITIONS = [
    "top-left",
    "top",
    "top-right",
    "left",
    "right",
    "bottom-left",
    "bottom",
    "bottom-right",
]
EVERYTHING = {
    "colorbar": True,
    "legend": True,
    "scale_bar": True,
    "orientation": True,
    "outlines": True,
    "view_captions": True,
    "caption": "Été: 5 µm\nαβγ",
}


def cube(harness, transfer=None, **keys):
    """From -20 to 20 on each axis, and not to be seen unless it is given an opacity."""
    voxels = np.arange(1, 65, dtype=np.uint8).reshape(4, 4, 4)
    place = {"spacing": [10] * 3, "origin": [-15] * 3}
    return harness.volume(voxels, transfer=CLEAR | (transfer or {}), **place | keys)


def figure(harness, overlays, volumes=None, size=(400, 400), height=100, **image):
    scene = looking_down(height, size)
    scene["image"] |= image
    return scene | {"volumes": volumes or [cube(harness)], "overlays": overlays}


def full_figure(harness, size=(400, 300), **image):
    volumes = [
        cube(harness, {"color": RED_TO_BLUE}, name="heat"),
        cube(harness, {"color": "lime"}, name="actin"),
    ]
    scene = figure(harness, dict(EVERYTHING), volumes, size, **image)
    return scene | {"camera": {"azimuth": 30, "elevation": 15}}


def runs(marked):
    """The (start, end) of each run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], marked, [0]]).astype(int)))
    return list(zip(edges[::2], edges[1::2], strict=True))


def inked(picture):
    return picture[..., :3].max(-1) > 30


def bounds(marked):
    rows, columns = np.nonzero(marked)
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)


def centre(weights):
    rows, columns = np.indices(weights.shape) + 0.5
    return np.array([(weights * columns).sum(), (weights * rows).sum()]) / weights.sum()


def colorful(picture):
    return np.ptp(picture[..., :3], axis=-1) > 60


def shape_of(patch):
    """The ink's spread over a fixed grid, and its proportions."""
    ink = patch[bounds(inked(patch))].max(-1)
    rows, columns = ink.shape
    grid = np.kron(ink, np.ones((8, 32))).reshape(8, rows, 32, columns).mean((1, 3))
    return np.append(grid / np.linalg.norm(grid), 0.5 * np.log(columns / rows))


def reading(harness, patch, texts):
    """Which of the texts the patch shows, going by how they look as captions."""
    scene = figure(harness, {"caption": "\n\n".join(texts), "text_size": 0.02}, size=(1000, 1000))
    sheet = harness.draw(scene)
    lines = [sheet[12 + 60 * i : 62 + 60 * i] for i in range(len(texts))]
    misfits = [np.linalg.norm(shape_of(line) - shape_of(patch)) for line in lines]
    return texts[np.argmin(misfits)] if min(misfits) < 0.4 else None


def lines_of(picture):
    return [picture[top:bottom] for top, bottom in runs(inked(picture).any(1))]


# The scale bar


def bar_length(picture):
    bottom = runs(inked(picture).any(1))[-1][1]
    return picture[bottom - 1, :, 0].sum() / 255


@pytest.mark.parametrize(("height", "length"), [(100, 20), (70, 10), (0.2, 0.05), (9e6, 2e6)])
def test_a_scale_bar_has_a_round_length_to_a_fraction_of_a_pixel(cpu, height, length):
    picture = cpu.draw(figure(cpu, {"scale_bar": True}, height=height))
    assert bar_length(picture) == pytest.approx(400 * length / height, abs=0.01)


def test_in_perspective_a_scale_bar_is_true_at_the_depth_of_the_target(cpu):
    scene = figure(cpu, {"scale_bar": {"length": 33}})
    scene["camera"] = {"position": [0, 150, 0], "target": [0, 30, 0], "fov": 60}
    expected = 400 * 33 / (2 * 120 * np.tan(np.radians(30)))
    assert bar_length(cpu.draw(scene)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("units", "height", "bar", "label"),
    [
        ("mm", 100, True, "2 cm"),
        ("mm", 100, 25, "25 mm"),
        ("mm", 0.2, True, "50 µm"),
        ("um", 2, True, "500 nm"),
        ("m", 9000, True, "2 km"),
        ("angstrom", 30, True, "5 Å"),
    ],
)
def test_a_scale_bar_is_labelled_in_a_fitting_unit(cpu, units, height, bar, label):
    scene = figure(cpu, {"scale_bar": bar}, size=(800, 800), height=height) | {"units": units}
    texts = ["2 cm", "20 mm", "25 mm", "2.5 cm", "50 µm", "0.05 mm", "500 nm", "2 km", "2000 m"]
    assert reading(cpu, lines_of(cpu.draw(scene))[0], [*texts, "5 Å", "0.5 nm"]) == label


@pytest.mark.parametrize(
    ("scene_keys", "keys", "label"),
    [({}, {}, "20 voxels"), ({"units": "mm"}, {}, "2 cm"), ({}, {"spacing": [1, 1, 1]}, "2 cm")],
)
def test_a_scale_bar_invents_no_unit(cpu, scene_keys, keys, label):
    volume = cpu.volume(np.ones((4, 4, 4), np.uint8), transfer=CLEAR, **keys)
    scene = figure(cpu, {"scale_bar": True}, [volume], size=(800, 800)) | scene_keys
    picture = cpu.draw(scene)
    assert reading(cpu, lines_of(picture)[0], ["20 voxels", "2 cm", "20 mm"]) == label
    printed = mvrender(cpu.write(scene), "--print-scene").stdout
    assert (cpu.draw(printed) == picture).all()


# Outlines


def outlined(**keys):
    return {"outlines": {"color": "white", "width": 0.005} | keys}


def line_centres(profile):
    places = np.arange(len(profile)) + 0.5
    return [np.average(places[a:b], weights=profile[a:b]) for a, b in runs(profile > 0)]


def test_outlines_lie_on_the_faces_of_the_box_and_have_their_width(cpu):
    volume = cube(cpu, transform={"translate": [10.1, 5, 0]})
    picture = cpu.draw(figure(cpu, outlined(), [volume]))[..., 0]
    assert line_centres(picture[200]) == pytest.approx([160.4, 320.4], abs=0.15)
    assert line_centres(picture[:, 200]) == pytest.approx([100, 260], abs=0.01)
    assert picture[:, 200].sum() == 2 * 2 * 255


def test_in_perspective_the_far_edges_are_nearer_the_middle_and_fainter(cpu):
    scene = figure(cpu, outlined())
    scene["camera"] = {"position": [0, 60, 0], "target": [0, 0, 0], "fov": 90}
    row = cpu.draw(scene)[200, :, 0]
    assert line_centres(row) == pytest.approx([100, 150, 250, 300], abs=0.01)
    assert (row[100], row[150]) == (255, 102)


def test_outlines_stop_at_a_camera_inside_the_box(cpu):
    scene = figure(cpu, outlined())
    scene["camera"] = {"position": [0, 10, 0], "target": [0, 0, 0], "fov": 90}
    picture = cpu.draw(scene)[..., 0]
    half = 200 * 20 / 30
    assert line_centres(picture[200]) == pytest.approx([200 - half, 200 + half], abs=0.15)
    assert picture[0, 0] == picture[30, 30] == picture[399, 399] == 255
    assert not picture[70:330, 70:330].any()


def test_a_box_behind_the_camera_has_no_outline(cpu):
    volume = cube(cpu, transform={"translate": [0, 0, 130]})
    assert not cpu.draw(figure(cpu, outlined(), [volume])).any()


def test_a_hidden_volume_is_outlined_only_by_name(cpu):
    volumes = [cube(cpu), cube(cpu, name="room", visible=False, transform={"scale": 2})]
    for keys, expected in [({}, [120, 280]), ({"volume": ["room"]}, [40, 360])]:
        picture = cpu.draw(figure(cpu, outlined(**keys), volumes))
        assert line_centres(picture[200, :, 0]) == pytest.approx(expected)


def test_a_crop_narrows_the_outline(cpu):
    volume = cube(cpu, crop=[[1, 0, 0], [9, 3, 4]])
    picture = cpu.draw(figure(cpu, outlined(), [volume]))[..., 0]
    assert line_centres(picture[200]) == pytest.approx([160, 280])
    assert line_centres(picture[:, 200]) == pytest.approx([160, 280])


# Colour bars


def upright_bar(harness, transfer, size=(400, 400), **keys):
    """The bar's colours from its low end, the shares of it where ticks are, and the labels."""
    overlays = {"colorbar": {"title": ""} | keys}
    transfer = CLEAR | {"color": RED_TO_BLUE} | transfer
    within = transfer["range"][1] if "range" in transfer else transfer["color"][1][0]
    volumes = [harness.volume(np.full((2, 2, 2), float(within)), transfer=transfer)]
    picture = harness.draw(figure(harness, overlays, volumes, size, bit_depth=16))
    rows, columns = bounds(colorful(picture))
    em = 0.028 * min(size)
    ticks = line_centres(picture[:, columns.stop + round(0.25 * em), 1])
    shares = [(rows.stop - y) / (rows.stop - rows.start) for y in reversed(ticks)]
    labels = lines_of(picture[:, columns.stop + round(0.45 * em) :])[::-1]
    return picture[rows, columns.start][::-1], shares, labels


def test_a_colour_bar_shows_the_transfer_function_over_its_range_to_16_bits(cpu):
    colors, _, _ = upright_bar(cpu, {"range": [20, 70]})
    blue = (20 + 50 * (np.arange(len(colors)) + 0.5) / len(colors)) / 100
    assert largest_difference(colors, 255 * np.stack([1 - blue, 0 * blue, blue], -1)) < 0.003


def test_a_bar_at_the_bottom_rises_to_the_right_and_is_centred(cpu):
    volumes = [cube(cpu, {"color": RED_TO_BLUE})]
    picture = cpu.draw(figure(cpu, {"colorbar": {"position": "bottom"}}, volumes))
    rows, columns = bounds(colorful(picture))
    blue = picture[rows.start, columns, 2]
    assert largest_difference(blue, 255 * (np.arange(len(blue)) + 0.5) / len(blue)) <= 0.5
    assert columns.start + columns.stop == pytest.approx(400, abs=1)


@pytest.mark.parametrize(
    ("span", "keys", "values"),
    [
        ([3, 97], {}, [20, 40, 60, 80]),
        ([-1000, 3000], {}, [-1000, 0, 1000, 2000, 3000]),
        ([0.1, 0.7], {}, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]),
        ([0, 100], {"ticks": 2}, [0, 50, 100]),
        ([0, 100], {"ticks": [-5, 12, 77]}, [12, 77]),
        ([0, 100], {"ticks": 0}, []),
        ([0, 3e-30], {"ticks": 3}, [0, 1e-30, 2e-30, 3e-30]),
        ([-1e307, 1e307], {}, [-1e307, -5e306, 0, 5e306, 1e307]),
    ],
)
def test_ticks_stand_at_round_values_or_at_the_listed_ones(cpu, span, keys, values):
    _, shares, labels = upright_bar(cpu, {"range": span}, **keys)
    assert shares == pytest.approx(np.interp(values, span, [0, 1]), abs=0.007)
    assert len(labels) == len(values)


@pytest.mark.parametrize(
    ("span", "texts"),
    [
        ([-0.5, 0.5], ["\u22120.5", "0.0", "0.5"]),
        ([2e9, 3e9], ["2\u00d710⁹", "2.5\u00d710⁹", "3\u00d710⁹"]),
        ([42, 42], ["42"]),
    ],
)
def test_tick_labels_say_their_values(cpu, span, texts):
    _, _, labels = upright_bar(cpu, {"range": span}, (900, 900), ticks=2)
    others = ["0", "1", "2500000000", "24"]
    assert [reading(cpu, label, texts + others) for label in labels] == texts


@pytest.mark.parametrize(
    ("span", "values"),
    [
        ([0.1, 1000], [0.1, 1, 10, 100, 1000]),
        ([0.4, 6], [0.5, 1, 2, 5]),
        ([3, 4.7], [3, 3.5, 4, 4.5]),
    ],
)
def test_a_logarithmic_bar_has_its_colours_and_ticks_in_the_logarithm(cpu, span, values):
    transfer = {"scale": "log", "color": [[span[0], "red"], [span[1], "blue"]]}
    colors, shares, labels = upright_bar(cpu, transfer, (800, 800))
    assert (
        largest_difference(colors[:, 2], 255 * (np.arange(len(colors)) + 0.5) / len(colors)) < 0.01
    )
    assert shares == pytest.approx(np.interp(np.log(values), np.log(span), [0, 1]), abs=0.004)
    assert len(labels) == len(values)


def test_a_symlog_bar_has_zero_and_the_powers_of_ten_on_both_sides(cpu):
    ends = [[-100, "red"], [1000, "blue"]]
    transfer = {"scale": "symlog", "linear_width": 1, "color": ends}
    colors, shares, labels = upright_bar(cpu, transfer, (900, 900))
    assert largest_difference(colors[:, 2], np.linspace(0, 255, len(colors))) < 0.5
    places = symlog(np.array([-100, -10, -1, 0, 1, 10, 100, 1000]), 1)
    assert shares == pytest.approx((places - places[0]) / np.ptp(places), abs=0.004)
    texts = ["\u2212100", "\u221210", "\u22121", "0", "10", "100", "1000"]
    assert [reading(cpu, label, texts) for label in labels[:4] + labels[5:]] == texts


def test_a_gamma_moves_the_colours_of_a_bar_and_not_its_ticks(cpu):
    colors, shares, _ = upright_bar(cpu, {"gamma": 2}, ticks=2)
    places = (np.arange(len(colors)) + 0.5) / len(colors)
    assert largest_difference(colors[:, 2], 255 * places**2) < 0.01
    assert shares == pytest.approx([0, 0.5, 1], abs=0.007)


def test_a_threshold_is_a_gap_with_a_tick_at_each_end(cpu):
    transfer = {"color": [[-10, "red"], [10, "blue"]], "threshold": 2.5}
    colors, shares, _ = upright_bar(cpu, transfer, ticks=2)
    gap = np.array(runs(~colorful(colors))) / len(colors)
    assert gap == pytest.approx(np.array([[0.375, 0.625]]), abs=0.007)
    assert shares == pytest.approx([0, 0.375, 0.625, 1], abs=0.007)


def test_a_transparent_range_shows_the_background_and_has_no_border(cpu):
    opacity = [[0, 1e-9], [40, 1e-9], [40, 0], [60, 0], [60, 1e-9], [100, 1e-9]]
    volumes = [cube(cpu, {"color": RED_TO_BLUE, "opacity": opacity})]
    picture = cpu.draw(figure(cpu, {"colorbar": True}, volumes, background="#202020"))
    rows, columns = bounds(colorful(picture))
    border = picture[rows, columns.start - 1, 1]
    gap = np.array(runs(border == 0x20)) / len(border)
    assert gap == pytest.approx(np.array([[0.4, 0.6]]), abs=0.015)
    assert (picture[200, columns] < 0x21).all()


@pytest.mark.parametrize(
    ("transfer", "points"),
    [
        ({"range": [1, 64]}, [False, False]),
        ({"range": [0, 50]}, [False, True]),
        ({"range": [10, 50]}, [True, True]),
        ({"range": [10, 64], "opacity": [[10, 0], [64, 1e-9]]}, [False, False]),
    ],
)
def test_an_end_is_pointed_if_values_that_show_lie_beyond_it(cpu, transfer, points):
    volumes = [cube(cpu, {"color": RED_TO_BLUE} | transfer)]
    picture = cpu.draw(figure(cpu, {"colorbar": True}, volumes, (800, 800)))
    widths = colorful(picture)[bounds(colorful(picture))].sum(1)
    assert [widths[-1] < widths.max() / 3, widths[0] < widths.max() / 3] == points


def test_a_legend_has_each_isovalue_and_the_names_that_the_scene_gives(cpu):
    hidden = {"origin": [500, 0, 0]}
    labels = {"show": ["Liver"], "names": {"3": "Liver"}}
    volumes = [
        cube(cpu, mode="isosurface", isovalue=[10, 32.5], name="dose", **hidden),
        cpu.volume(np.full((2, 2, 2), 3, np.uint8), mode="labels", labels=labels, **hidden),
    ]
    picture = cpu.draw(figure(cpu, {"legend": True}, volumes, (900, 900)))
    texts = ["dose 10", "dose 32.5", "Liver"]
    names = lines_of(picture[:, bounds(inked(picture))[1].start + 24 :])
    assert [reading(cpu, name, [*texts, "3", "dose"]) for name in names] == texts


@pytest.mark.parametrize("use", ["color_by", "slices"])
def test_a_hidden_volume_has_a_bar_if_its_colours_show_elsewhere(cpu, use):
    transfer = {"color": RED_TO_BLUE, "range": [0, 100]}
    volumes = [cube(cpu, {"color": "viridis"}), cube(cpu, transfer, name="map", visible=False)]
    scene = figure(cpu, {"colorbar": True}, volumes, height=400)
    if use == "color_by":
        volumes[0]["color_by"] = {"volume": "map"}
    else:
        volumes[0]["transfer"]["color"] = "lime"
        scene["slices"] = [{"volume": "map", "normal": "+z", "transfer": {"color": RED_TO_BLUE}}]
    picture = cpu.draw(scene)[:, 280:]
    rows, columns = bounds(colorful(picture))
    ends = picture[[rows.stop - 1, rows.start], columns.start]
    assert largest_difference(ends, [[255, 0, 0], [0, 0, 255]]) <= 1


def test_a_bar_for_labels_is_refused(cpu):
    volume = cpu.volume(np.ones((2, 2, 2), np.uint8), name="atlas", mode="labels")
    message = cpu.refusal(figure(cpu, {"colorbar": "atlas"}, [volume]))
    assert "overlays.colorbar: 'atlas' has no scale of colours in mode labels" in message


def test_a_logarithmic_bar_over_a_very_narrow_range_still_has_its_colours(cpu):
    transfer = {"scale": "log", "color": [[1e15, "red"], [1e15 + 4, "blue"]]}
    colors, _, _ = upright_bar(cpu, transfer)
    assert largest_difference(colors[:, 2], np.linspace(0, 255, len(colors))) < 6


def bar_count(harness, volumes, colorbar=True, **keys):
    picture = harness.draw(figure(harness, {"colorbar": colorbar}, volumes) | keys)
    return len(runs(colorful(picture).any(1)))


def test_true_gives_a_bar_to_each_different_scale_and_to_four_at_most(cpu):
    def scaled(high, **keys):
        return cube(cpu, {"color": RED_TO_BLUE, "range": [0, high]}, **keys)

    plain, hidden = cube(cpu, {"color": "lime"}), scaled(7, visible=False)
    assert bar_count(cpu, [plain, hidden]) == 0
    assert bar_count(cpu, [plain, scaled(1), scaled(1), scaled(2), hidden]) == 2
    assert bar_count(cpu, [scaled(high) for high in range(1, 9)]) == 4
    assert bar_count(cpu, [scaled(1), scaled(2, name="b"), scaled(3)], ["B", 0]) == 2


# The legend


def swatches(picture):
    """The colours of a legend's first column, from the top."""
    column = picture[:, bounds(colorful(picture))[1].start + 2]
    return [column[(top + end) // 2].tolist() for top, end in runs(colorful(column))]


def test_a_legend_names_the_volumes_of_one_hue(cpu):
    volumes = [
        cube(cpu, {"color": "lime"}, name="actin"),
        cube(cpu, {"color": "viridis"}, name="heat"),
        cube(cpu, {"color": [[0, "black"], [9, "#0040ff"]]}, name="DNA"),
        cube(cpu, {"color": "red"}, name="hidden", visible=False),
        cube(cpu, name="gray"),
    ]
    picture = cpu.draw(figure(cpu, {"legend": True}, volumes, (900, 900)))
    assert swatches(picture) == [[0, 255, 0], [0, 64, 255]]
    names = lines_of(picture[:, bounds(colorful(picture))[1].stop + 3 :])
    texts = [volume["name"] for volume in volumes]
    assert [reading(cpu, name, texts) for name in names] == ["actin", "DNA"]


def test_a_legend_that_cannot_fit_says_how_many_it_leaves_out(cpu):
    volumes = [cube(cpu, {"color": "red"}, name="channel")] * 100
    picture = cpu.draw(figure(cpu, {"legend": {"columns": 1}}, volumes, (900, 900)))
    left = 100 - len(swatches(picture))
    texts = [f"… and {count} more" for count in (left - 1, left, left + 1)]
    assert 60 < left < 80
    assert reading(cpu, lines_of(picture)[-1], texts) == texts[1]


def test_a_long_legend_takes_more_columns_but_leaves_most_of_the_picture_free(cpu):
    volumes = [cube(cpu, {"color": "red"}, name="a")] * 300
    picture = cpu.draw(figure(cpu, {"legend": True}, volumes, (600, 400)))
    assert len(runs(colorful(picture).any(0))) > 2
    assert not picture[:, 210:].any()


def test_a_long_legend_keeps_to_the_edge_between_other_overlays(cpu):
    volumes = [cube(cpu, {"color": "red"}, name="channel")] * 100
    overlays = {"legend": True, "caption": "A", "scale_bar": {"position": "bottom-left"}}
    rows, columns = bounds(colorful(cpu.draw(figure(cpu, overlays, volumes))))
    assert columns.start < 14
    assert 25 < rows.start < rows.stop < 370


def test_a_legend_lists_the_regions_that_show_by_name_or_else_by_number(cpu):
    (cpu.folder / "organs.ctbl").write_text("1 liver 255 0 0 255\n2 spleen 0 255 0 255\n")
    labels = {"table": "organs.ctbl", "show": ["liver", 37], "colors": {"37": "#0000ff"}}
    voxels = np.array([0, 1, 2, 37], np.uint8).repeat(16).reshape(4, 4, 4)
    volume = cpu.volume(voxels, mode="labels", labels=labels)
    picture = cpu.draw(figure(cpu, {"legend": True}, [volume], (900, 900)))[:300]
    assert swatches(picture) == [[255, 0, 0], [0, 0, 255]]
    names = lines_of(picture[:, bounds(colorful(picture))[1].stop + 3 :])
    texts = ["liver", "spleen", "1", "37"]
    assert [reading(cpu, name, texts) for name in names] == ["liver", "37"]


# The orientation marker


def marker(harness, camera, letters):
    overlays = {"orientation": {"letters": letters}, "text_size": 0.1}
    picture = harness.draw(figure(harness, overlays) | {"camera": camera})
    return picture, np.array([40 + 112, 400 - 40 - 112])


def test_the_marker_shows_the_axes_as_the_camera_does(cpu):
    position = np.array([50.0, 70, 40])
    forward = -position / np.linalg.norm(position)
    right = np.cross(forward, [0, 0, 1])
    right /= np.linalg.norm(right)
    picture, middle = marker(cpu, {"position": position.tolist()}, "xyz")
    for axis, on_screen in enumerate(np.stack([right, np.cross(forward, right)], -1)):
        arm = colorful(picture) & (picture.argmax(-1) == axis)
        assert centre(arm) == pytest.approx(middle + on_screen * 68 / 2, abs=2.5)


@pytest.mark.parametrize(
    ("view", "letters"), [("anterior", "RLSI"), ("left", "APSI"), ("superior", "LRAP")]
)
def test_the_letters_left_right_above_and_below_are_the_anatomical_sides(cpu, view, letters):
    picture, (x, y) = marker(cpu, {"view": view}, "anatomical")
    places = [(x - 92, y), (x + 92, y), (x, y - 92), (x, y + 92)]
    patches = [picture[v - 18 : v + 18, u - 18 : u + 18] for u, v in places]
    assert "".join(reading(cpu, patch, "RLAPSI") or "?" for patch in patches) == letters


# Views


def two_views(harness, overlays, size=(800, 400), height=100):
    camera = {"views": ["anterior", "left"], "projection": "orthographic", "height": height}
    volumes = [cube(harness, transform={"scale": [1, 2, 1]})]
    return harness.draw(figure(harness, overlays, volumes, size) | {"camera": camera})


def test_each_view_has_its_own_outlines_which_keep_to_it(cpu):
    row = two_views(cpu, outlined())[200, :, 0]
    assert line_centres(row) == pytest.approx([120, 280, 440, 760])
    row = two_views(cpu, outlined(), size=(400, 400))[200, :, 0]
    assert line_centres(row) == pytest.approx([20, 180])


def test_each_view_has_its_own_marker_and_they_share_a_scale_bar(cpu):
    picture = two_views(cpu, {"orientation": True})
    red, green = (colorful(picture) & (picture.argmax(-1) == axis) for axis in (0, 1))
    assert centre(green) - centre(red) == pytest.approx([400, 0], abs=1)
    assert bar_length(two_views(cpu, {"scale_bar": True})) == pytest.approx(80)


@pytest.mark.parametrize(
    ("captions", "expected"), [(True, ["Anterior", "Left"]), (["Before", "After"],) * 2]
)
def test_views_are_captioned_by_their_sides_or_as_given(cpu, captions, expected):
    halves = np.hsplit(two_views(cpu, {"view_captions": captions, "text_size": 0.06}), 2)
    texts = ["Anterior", "Posterior", "Left", "Right", "Before", "After"]
    assert [reading(cpu, half, texts) for half in halves] == expected


# Text and layout


@pytest.mark.parametrize("position", POSITIONS)
def test_a_caption_stands_one_em_from_the_edges_of_its_position(cpu, position):
    overlays = {"caption": {"text": "█", "position": position}, "text_size": 0.05}
    rows, columns = bounds(inked(cpu.draw(figure(cpu, overlays))))
    for span, low, high, slack in [(columns, "left", "right", 1), (rows, "top", "bottom", 5)]:
        if low in position or high in position:
            margin = span.start if low in position else 400 - span.stop
            assert margin == pytest.approx(20, abs=slack)
        else:
            assert span.start + span.stop == pytest.approx(400, abs=slack)


def test_a_long_caption_wraps_between_words(cpu):
    wrapped = cpu.draw(figure(cpu, {"caption": "MMMMMMMMMMMMMMMMMM MMMMMMMMMMMMMMMMMM"}))
    broken = cpu.draw(figure(cpu, {"caption": "MMMMMMMMMMMMMMMMMM\nMMMMMMMMMMMMMMMMMM"}))
    assert len(lines_of(wrapped)) == 2
    assert (wrapped == broken).all()


def test_text_is_anti_aliased_and_never_a_format(cpu):
    picture = cpu.draw(figure(cpu, {"caption": "%s%n%%", "text_size": 0.08}))
    assert len(runs(inked(picture).any(0))) == 6
    assert len(np.unique(picture)) > 100


def test_bytes_that_are_not_utf_8_show_as_the_replacement_character(cpu):
    text = json.dumps(figure(cpu, {"caption": "a@b"})).encode()
    for wrong in [b"\xff", b"\xc3", b"\xe2\x82", b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"]:
        expected = cpu.draw(text.replace(b"@", "\ufffd".encode() * len(wrong)))
        assert (cpu.draw(text.replace(b"@", wrong)) == expected).all()


def test_characters_that_the_font_lacks_show_as_one_box(cpu):
    first, second, known = (cpu.draw(figure(cpu, {"caption": c})) for c in "脳\U000f0000µ")
    assert first.any()
    assert (first == second).all()
    assert (first != known).any()


@pytest.mark.parametrize("position", POSITIONS)
@pytest.mark.parametrize("size", [(400, 400), (700, 200), (200, 700)])
def test_overlays_at_one_position_neither_overlap_nor_leave_the_picture(cpu, position, size):
    """Each keeps all its ink, which it would not if it lay under another or over an edge."""
    items = {"colorbar": {}, "legend": {}, "scale_bar": {}, "orientation": {}}
    items["caption"] = {"text": "Figure 1"}
    items = {name: keys | {"position": position} for name, keys in items.items()}
    scene = full_figure(cpu, size)
    alone = sum(cpu.draw(scene | {"overlays": {name: items[name]}}).sum() for name in items)
    together = cpu.draw(scene | {"overlays": items})
    assert together.sum() == pytest.approx(alone, rel=0.002)
    assert not together[[0, -1]].any()
    assert not together[:, [0, -1]].any()


def test_overlays_that_cannot_all_fit_shrink(cpu):
    overlays = {"caption": ["H"] * 16, "text_size": 0.2}
    picture = cpu.draw(figure(cpu, overlays))
    assert sum(len(runs(inked(line).any(0))) for line in lines_of(picture)) == 16


def test_a_picture_four_times_as_large_is_the_same_figure(cpu):
    def blocks(picture, side):
        return picture.reshape(15, side, 20, side, 3).mean((1, 3))

    small, large = (cpu.draw(full_figure(cpu, size)) for size in [(400, 300), (1600, 1200)])
    assert np.abs(blocks(small, 20) - blocks(large, 80)).sum() < 0.15 * blocks(large, 80).sum()


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (300, 2), (17, 13)])
def test_tiny_pictures_are_drawn(cpu, size):
    assert cpu.draw(full_figure(cpu, size)).shape[1::-1] == size


# Ink and pixels


@pytest.mark.parametrize(
    ("background", "keys", "ink"),
    [
        ("#101418", {}, [255, 255, 255]),
        ("ivory", {}, [0, 0, 0]),
        ("transparent", {}, [0, 0, 0, 255]),
        ("black", {"color": "#ff8000"}, [255, 128, 0]),
    ],
)
def test_the_ink_contrasts_with_the_background_unless_it_is_given(cpu, background, keys, ink):
    overlays = {"caption": "█", "text_size": 0.1} | keys
    assert cpu.draw(figure(cpu, overlays, background=background))[60, 55].tolist() == ink


def test_a_halo_sets_text_off_from_a_volume_of_its_colour(cpu):
    wall = cpu.box([-60, -60, 0], [60, 60, 9], "white", 1)
    row = cpu.draw(figure(cpu, {"caption": "█", "text_size": 0.1}, [wall]))[60, :, 0]
    assert (row[25], row[38], row[55]) == (255, 64, 255)


@pytest.mark.parametrize("bit_depth", [8, 16])
def test_ink_is_laid_over_a_background_that_is_not_premultiplied(cpu, bit_depth):
    overlays = outlined(color=[1, 0, 0, 0.6])
    picture = cpu.draw(figure(cpu, overlays, background=[0, 0, 1, 0.2], bit_depth=bit_depth))
    expected = 255 * np.array([0.6 / 0.68, 0, 0.08 / 0.68, 0.68])
    assert largest_difference(picture[200, 40 + 80], expected) <= 128 / 2**bit_depth + 0.002
    assert picture[200, 200].tolist() == [0, 0, 255, 51]


def test_a_picture_cut_into_other_strips_has_the_same_overlays(cpu):
    """Strips hold a fixed number of bytes, so their rows depend on the picture's width."""
    overlays = {"caption": "gÉ@\nµ&y\nSQ8", "colorbar": {"position": "left"}, "text_size": 0.09}
    volumes = [cube(cpu, {"color": RED_TO_BLUE}, name="heat")]
    narrow, wide = (
        cpu.draw(figure(cpu, overlays, volumes, (width, 200), bit_depth=16))[:, :300]
        for width in (300, 32768)
    )
    assert inked(narrow)[20:180].any(1).mean() > 0.8
    assert (narrow == wide).all()


def test_overlays_are_the_same_on_every_back_end(harness):
    scene = full_figure(harness)
    picture = harness.draw(scene, "--exact")
    assert picture.any()
    assert (
        picture == harness.draw(scene, "--backend", "cpu", env={"MVRENDER_ISA": "generic"})
    ).all()


def test_overlays_that_are_off_change_nothing(cpu):
    volumes = [cube(cpu, {"color": "viridis", "opacity": 0.3})]
    scene = figure(cpu, dict.fromkeys(EVERYTHING, False), volumes)
    picture = cpu.draw(scene)
    del scene["overlays"]
    assert (picture == cpu.draw(scene)).all()


def test_a_printed_scene_draws_the_same_overlays(cpu):
    scene = full_figure(cpu)
    scene["overlays"] |= {"colorbar": [{"volume": "heat", "title": '"q"\\', "ticks": [0.1, 70]}]}
    picture = cpu.draw(scene)
    printed = mvrender(cpu.write(scene), "--print-scene").stdout
    assert json.loads(printed)["overlays"] == scene["overlays"]
    assert largest_difference(cpu.draw(printed), picture) <= 1


# Bad input


@pytest.mark.parametrize(
    ("overlays", "message"),
    [
        (True, "overlays: expected an object"),
        ({"colourbar": True}, "overlays: unknown key 'colourbar'; did you mean 'colorbar'?"),
        ({"colorbar": "heet"}, "overlays.colorbar: unknown volume 'heet'; did you mean 'heat'?"),
        ({"outlines": ["heat", "x"]}, "overlays.outlines[1]: unknown volume 'x'; use one of: heat"),
        ({"legend": {"volume": 3}}, "overlays.legend.volume: there is no volume 3; the scene has"),
        ({"legend": []}, "overlays.legend: expected a volume's name or its index"),
        ({"colorbar": "twin"}, "overlays.colorbar: volumes[1] and volumes[2] are both called"),
        ({"colorbar": [True] * 13}, "overlays.colorbar: there are more than 12 colour bars"),
        ({"colorbar": {"volume": [0] * 13}}, "there are more than 12 colour bars"),
        ({"colorbar": {"ticks": [1, "2"]}}, "overlays.colorbar.ticks[1]: expected a number"),
        ({"legend": {"position": "top left"}}, "did you mean 'top-left'?"),
        ({"scale_bar": {"length": 0}}, "overlays.scale_bar.length: expected a number above 0"),
        ({"scale_bar": 101}, "overlays.scale_bar: a length of 101 does not fit in a view 100 wide"),
        ({"orientation": "ras"}, "use one of: anatomical, xyz"),
        ({"caption": True}, "overlays.caption: expected some text"),
        ({"caption": ["a", {}]}, "overlays.caption[1]: the key 'text' is missing"),
        ({"caption": "a" * 5000}, "overlays.caption: the text is longer than 4096 bytes"),
        ({"view_captions": ["a", "b"]}, "expected one text for each view (1), found 2"),
        ({"text_size": 12}, "overlays.text_size: expected a number from 0.002 to 0.2"),
    ],
)
def test_a_wrong_overlay_is_refused_with_its_place(cpu, overlays, message):
    volumes = [cube(cpu, name=name) for name in ("heat", "twin", "twin")]
    assert message in cpu.refusal(figure(cpu, overlays, volumes))


def test_a_volume_goes_by_its_file_name_wherever_overlays_stand_in_the_scene(cpu):
    volume = cube(cpu, {"color": RED_TO_BLUE})
    scene = {"overlays": {"colorbar": volume["file"].removesuffix(".raw")}, "volumes": [volume]}
    assert colorful(cpu.draw(scene, "--size", "200x200")).any()


def test_an_accent_is_drawn_alike_composed_or_not(cpu):
    pictures = [
        cpu.draw(figure(cpu, {"caption": text})) for text in ("H\u00e9mi", "He\u0301mi", "Hemi")
    ]
    assert (pictures[0] == pictures[1]).all()
    assert (pictures[0] != pictures[2]).any()
