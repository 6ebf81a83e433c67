"""Figures of several panels, flat slices, contours and check sheets."""

import json

import nibabel
import numpy as np
import png
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from harness import largest_difference, mvrender

GRAY = {"color": "gray", "range": [0, 255]}
RED, GREEN, BLUE = (255 * np.eye(3)).tolist()
# For each plane: the world's axes that run to the right and upwards, for a neurologist.
AXES = {"axial": (0, 1), "coronal": (0, 2), "sagittal": (1, 2)}


def two_boxes(harness, **keys):
    boxes = [
        harness.box([0, 0, 0], [6, 4, 3], "red", 0.4) | {"name": "a"},
        harness.box([3, 1, 1], [8, 8, 8], "blue", 0.2) | {"name": "b"},
    ]
    return {"version": 2, "volumes": boxes, "camera": {"elevation": 20}} | keys


def nifti(harness, voxels, affine, **keys):
    """`voxels` are indexed [i, j, k], as nibabel has them."""
    name = f"n{next(harness.numbers)}.nii"
    nibabel.Nifti1Image(voxels, affine).to_filename(harness.folder / name)
    return {"file": name} | keys


def one_slice(volumes, plane="axial", at=0, height=32, size=(32, 32), target=(0, 0, 0), **keys):
    camera = {"height": height, "target": list(target)}
    panel = {"slice": plane, "at": at, "annotate": False, "camera": camera}
    return {"volumes": volumes, "image": {"size": list(size)}, "panels": [panel]} | keys


def centred(harness, voxels, **keys):
    return harness.volume(voxels, origin=[(1 - n) / 2 for n in voxels.shape[::-1]], **keys)


def where(picture, color):
    return np.abs(picture - color).max(axis=-1) < 8


@pytest.mark.parametrize(
    "image", [{"background": "navy"}, {"background": "transparent", "bit_depth": 16}]
)
def test_a_panel_is_its_scene_drawn_alone(harness, image):
    scene = two_boxes(harness)
    panels = [
        {"span": [1, 2]},
        {"set": {"volumes.b.visible": False}},
        {"camera": {"view": "left", "zoom": 1.5}},
        {"camera": {"views": ["+x", "+z"]}, "span": [2, 1]},
    ]
    grid = {"panels": panels, "layout": {"columns": 3, "gap": 4}}
    figure = harness.draw(scene | grid | {"image": image | {"size": [128, 64]}}, "--exact")
    cells = [(0, 0, 40, 64), (44, 0, 40, 30), (88, 0, 40, 30), (44, 34, 84, 30)]
    for panel, (left, top, width, height) in zip(panels, cells, strict=True):
        alone = scene | {"image": image | {"size": [width, height]}}
        alone["camera"] = scene["camera"] | panel.get("camera", {})
        hidden = ["--set=volumes.b.visible=false"] * ("set" in panel)
        expected = harness.draw(alone, "--exact", *hidden)
        assert expected.std(axis=(0, 1)).max() > 10
        assert (figure[top : top + height, left : left + width] == expected).all(), panel
    assert (figure[:, 40:44] == expected[0, 0]).all()


@pytest.mark.parametrize("plane", AXES)
@pytest.mark.parametrize("order", [0, 1])
def test_a_slice_is_scipys_resampling_of_an_oblique_mirrored_anisotropic_file(cpu, plane, order):
    voxels = np.random.default_rng(3).uniform(0, 255, (30, 21, 12)).astype(np.float32)
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("xyz", [20, -35, 50], True).as_matrix() * [-0.9, 1.3, 2.5]
    affine[:3, 3] = [5, -7, 11] - affine[:3, :3] @ np.array(voxels.shape) / 2
    volume = nifti(cpu, voxels, affine, transfer=GRAY, interpolation=["nearest", "linear"][order])
    right, up = AXES[plane]
    centre = np.array([5.3, -7.1, 11.2])
    picture = cpu.draw(one_slice([volume], plane, centre[3 - right - up], 40, (90, 80), centre))

    points = np.tile(centre, (80, 90, 1))
    points[..., right] += (np.arange(90) - 44.5) / 2
    points[..., up] -= (np.arange(80)[:, None] - 39.5) / 2
    stored = nibabel.load(cpu.folder / volume["file"])
    index = nibabel.affines.apply_affine(np.linalg.inv(stored.affine), points)
    inside = ((index > -0.5) & (index < np.array(voxels.shape) - 0.5)).all(axis=-1)
    values = ndimage.map_coordinates(voxels, np.moveaxis(index, -1, 0), order=order, mode="nearest")
    is_clear = (np.abs(index % 1 - 0.5) > 1e-3).all(axis=-1)
    assert 0.25 < inside.mean() < 0.9
    assert largest_difference(picture[is_clear, 0], (values * inside)[is_clear]) <= 0.6


@pytest.mark.parametrize("convention", ["neurological", "radiological"])
@pytest.mark.parametrize(
    ("plane", "letters"), [("axial", "LR"), ("coronal", "LR"), ("sagittal", "PA")]
)
def test_a_marked_voxel_is_on_the_side_that_its_letter_says(cpu, plane, letters, convention):
    voxels = np.zeros((9, 9, 9), np.uint8)
    voxels[7, 1, 4] = 255  # the file's first axis runs to the left, so this is left and posterior
    affine = nibabel.affines.from_matvec(np.diag([-1, 1, 1]), [4, -4, -4])
    volume = nifti(cpu, voxels, affine, transfer={"color": "red"}, interpolation="nearest")
    at = {"axial": 0, "coronal": -3, "sagittal": -3}[plane]
    scene = one_slice([volume], plane, at, 20, (200, 200), layout={"convention": convention})
    picture = cpu.draw(scene | {"overlays": {"text_size": 0.12}}, "--set=panels.0.annotate=true")
    is_on_left = np.nonzero(where(picture, RED))[1].mean() < 100
    assert is_on_left == (convention == "neurological")

    def ink(part):
        rows, columns = np.nonzero(part[..., 1] > 60)
        glyph = part[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1, 1]
        return ndimage.zoom(glyph, 16 / np.array(glyph.shape), order=1)

    beside = ink(picture[:40, :100] if is_on_left else picture[:40, 100:])
    captions = {
        letter: ink(cpu.draw(scene | {"overlays": {"caption": letter, "text_size": 0.075}})[:40])
        for letter in letters
    }
    assert min(letters, key=lambda letter: np.abs(captions[letter] - beside).sum()) == letters[0]


def test_volumes_lie_over_each_other_in_list_order_and_channels_add(cpu):
    ramp = np.broadcast_to(np.arange(32, dtype=np.uint8) * 8, (3, 32, 32)).copy()
    base = centred(cpu, ramp, transfer=GRAY | {"opacity": [[0, 0], [255, 0.01]]})
    veil = centred(cpu, np.ones((3, 8, 32), np.uint8), transfer={"color": "red", "opacity": 0.5})
    grays = np.arange(32)[:, None] * 8.0
    picture = cpu.draw(one_slice([base, veil]))
    assert largest_difference(picture[2], grays) <= 0.6
    assert largest_difference(picture[16], (grays + RED) / 2) <= 0.6
    channels = [
        centred(cpu, voxels, mode="mip", transfer=GRAY | {"color": color})
        for voxels, color in ((ramp, "red"), (ramp[..., ::-1].copy(), "blue"))
    ]
    expected = grays * [1, 0, 0] + grays[::-1] * [0, 0, 1]
    assert largest_difference(cpu.draw(one_slice(channels))[9], expected) <= 0.6


def test_a_crop_and_a_mask_apply_to_a_slice_and_a_clip_does_not(cpu):
    mask = np.zeros((3, 32, 32), np.uint8)
    mask[:, :20] = 1
    keys = {"crop": [[4, 0, 0], [30, 32, 3]], "mask": {"volume": 1}, "clip": {"normal": "left"}}
    volume = centred(cpu, np.full_like(mask, 255), transfer=GRAY, **keys)
    expected = np.zeros((32, 32))
    expected[12:, 4:30] = 255
    picture = cpu.draw(one_slice([volume, centred(cpu, mask, visible=False)]))
    assert (picture[..., 0] == expected).all()


@pytest.mark.parametrize("kind", ["labels", "isovalue"])
def test_a_contour_is_the_outline_and_leaves_the_scan_within(cpu, kind):
    radius = np.linalg.norm(np.indices((3, 80, 80))[1:] - 39.5, axis=0).astype(np.float32)
    if kind == "labels":
        keys = {"mode": "labels", "labels": {"colors": {"1": "red"}}}
        voxels = (radius < 25).astype(np.uint8)
    else:
        keys, voxels = {"isovalue": 35, "transfer": {"color": "red"}}, 60 - radius
    scan = centred(cpu, np.full(radius.shape, 100, np.uint8), transfer=GRAY)
    scene = one_slice(
        [scan, centred(cpu, voxels, contour=True, **keys)], height=80, size=(160, 160)
    )
    picture = cpu.draw(scene)
    distance = np.linalg.norm(np.indices((160, 160)) - 79.5, axis=0) / 2
    assert (picture[np.abs(distance - 24.7) > 1.4] == 100).all()
    is_line = picture[..., 0] > 200
    assert ndimage.binary_fill_holes(is_line)[80, 80]
    assert (picture[..., 0] - 100).sum() / 155 == pytest.approx(1.5 * np.pi * 100, rel=0.15)


def ball_and_labels(harness):
    z, y, x = np.indices((40, 40, 40))
    ball = 200 * (np.hypot(np.hypot(x - 25, y - 15), z - 20) < 10).astype(np.uint8)
    labels = np.zeros_like(ball)
    labels[15:18, 10:15, 22:27], labels[23:26, 16:19, 27:30] = 1, 2
    colors = {"colors": {"1": "red", "2": "blue"}, "names": {"2": "lesion"}}
    return [
        harness.volume(ball, transfer=GRAY),
        harness.volume(labels, name="seg", mode="labels", labels=colors),
    ]


def test_at_takes_a_list_or_a_centre_of_mass_and_count_spreads_over_the_content(cpu):
    scene = {"volumes": ball_and_labels(cpu), "image": {"size": [120, 40]}}

    def cells(**keys):
        return cpu.draw(scene | {"panels": [{"slice": "axial", "annotate": False} | keys]})

    listed = np.hsplit(cells(at=[16, 20, 24]), 3)
    assert [(where(c, RED).any(), where(c, BLUE).any()) for c in listed] == [(1, 0), (0, 0), (0, 1)]
    assert (cells(at={"volume": "seg", "label": "lesion"}) == cells(at=24)).all()
    assert (cells(at="seg") == cells(at=(75 * 16 + 27 * 24) / 102)).all()
    areas = [(cell.max(axis=-1) > 100).sum() for cell in np.hsplit(cells(count=3), 3)]
    disc = np.pi * (0.88 * 10) ** 2
    assert areas == pytest.approx([0.75 * disc, disc, 0.75 * disc], rel=0.15)


def test_all_slices_of_a_figure_have_one_scale(cpu):
    box = cpu.volume(np.full((10, 20, 40), 255, np.uint8), transfer=GRAY)
    panels = [{"slice": plane, "annotate": False} for plane in AXES]
    picture = cpu.draw({"volumes": [box], "image": {"size": [300, 100]}, "panels": panels})
    areas = [(cell[..., 0] > 0).sum() for cell in np.hsplit(picture, 3)]
    assert areas == [88 * 44, 88 * 22, 44 * 22]


def test_the_figure_has_one_colour_bar_even_if_the_first_panel_hides_its_volume(cpu):
    ramp = np.arange(64, dtype=np.uint8).reshape(4, 4, 4)
    volume = cpu.volume(ramp, name="pet", transfer={"color": [[0, "red"], [63, "lime"]]})
    panels = [{"set": {"volumes.pet.visible": False}}, {}, {"slice": "axial", "annotate": False}]
    scene = {"volumes": [volume], "panels": panels, "image": {"size": [400, 200]}}
    picture = cpu.draw(scene | {"overlays": {"colorbar": "pet"}, "layout": {"columns": 3}})
    runs_through = where(picture, RED).any(axis=0) & where(picture, GREEN).any(axis=0)
    assert ndimage.label(runs_through)[1] == 1
    assert np.nonzero(runs_through)[0].min() > 340


def test_titles_and_letters_have_a_row_of_their_own(cpu):
    scene = two_boxes(cpu, image={"size": [200, 117]}, overlays={"text_size": "2.4pt"})
    titled = cpu.draw(scene | {"panels": [{"title": "One"}, {}], "layout": {"letters": True}})
    assert (titled[17:] == cpu.draw(scene | {"panels": [{}, {}]}, "--size=200x100")).all()
    letters = [ndimage.label(half[..., 0] > 100)[1] for half in np.hsplit(titled[:17], 2)]
    assert letters[0] > 2 and letters[1] == 1


def test_a_printed_size_is_recorded_and_points_follow_the_dpi(cpu):
    def capital_height(**image):
        overlays = {"caption": "H", "text_size": "10pt"}
        picture = cpu.draw(two_boxes(cpu, image=image, overlays=overlays), "--set=camera.zoom=0.01")
        chunks = dict(png.Reader(bytes=cpu.output.read_bytes()).chunks())
        height = (picture[..., 1] > 128).any(axis=1).sum()
        return picture.shape[:2], int.from_bytes(chunks[b"pHYs"][:4], "big"), height

    # A caption is 1.2 times the text size, and the font's capitals are 0.729 of that.
    assert capital_height(size=["18mm", "1 in"]) == ((300, 213), 11811, pytest.approx(36.5, abs=1))
    assert capital_height(size=["1in", 90], dpi=144) == (
        (90, 144),
        5669,
        pytest.approx(17.5, abs=1),
    )


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"panels": [{}, {"slice": "axial", "at": [1, 99]}]}, "panels[1]: at: the slice at z = 99"),
        ({"panels": [{}] * 9, "layout": {"columns": 9}}, "panels[0]: its cell is too small"),
        ({"panels": [{"span": [3, 1]}], "layout": {"columns": 2}}, "panels[0].span: 3 columns"),
        ({"panels": [{}, {"camera": {"zom": 2}}]}, "panels[1]: camera: unknown key 'zom'"),
        ({"panels": [{"set": {"volumes.c.visible": False}}]}, "panels[0]: set volumes.c.visible"),
        ({"panels": [{"set": {"image.bit_depth": 16}}]}, "the same in all of a figure"),
        ({"panels": [{"slice": "axial", "at": "c"}]}, "at: unknown volume 'c'"),
        ({"panels": [{"count": 2}]}, 'needs a "slice"'),
        ({"image": {"size": ["9 miles", 9]}}, "a length in mm, cm, in or pt"),
    ],
)
def test_a_wrong_figure_is_named(cpu, keys, said):
    scene = two_boxes(cpu, image={"size": [60, 60]}) | keys
    assert said in cpu.refusal(scene)
    assert said in mvrender("check", cpu.write(scene)).stderr.decode()


def test_a_sheet_has_the_view_and_three_rows_of_outlined_slices(harness):
    scene = {"version": 2, "volumes": ball_and_labels(harness), "camera": {"zoom": 1.2}}
    sheet = harness.draw(scene, "--sheet", "--size=1000x300", "--exact")
    assert (
        sheet[:, :300]
        == harness.draw(scene, "--size=300x300", "--exact", "--set=render.quality=fast")
    ).all()
    for row in np.vsplit(sheet[:, 300:], 3):
        cells = np.hsplit(row, 7)
        assert all(where(cell, 200).sum() > 1500 for cell in cells)
        outlines = [cell[..., 0] > cell[..., 1] + 60 for cell in cells]
        assert any(ndimage.binary_fill_holes(line).sum() > 1.3 * line.sum() for line in outlines)
    printed = harness.run(scene, "--sheet", "--print-scene").stdout
    assert len(json.loads(printed)["panels"]) == 4
    assert (harness.draw(printed, "--size=1000x300", "--exact") == sheet).all()


def test_slices_do_not_depend_on_the_instruction_set_the_threads_or_the_strips(cpu):
    panels = [{"slice": "coronal", "count": 2, "contour": True}, {}]
    scene = {"version": 2, "volumes": ball_and_labels(cpu), "panels": panels}
    first = cpu.draw(scene, "--size=150x110", "--threads=1", env={"MVRENDER_ISA": "generic"})
    assert (cpu.draw(scene, "--size=150x110", "--threads=5") == first).all()
    # This picture has two strips, and the second starts within the slice.
    volume = centred(cpu, np.arange(96, dtype=np.uint8).reshape(2, 48, 1), transfer=GRAY)
    tall = one_slice([volume], at=-0.5, height=48, size=(8, 960))
    wide = cpu.draw(tall, "--size=6000x960")
    assert (wide[:, 2996:3004] == cpu.draw(tall)).all() and wide[:, 3000].max() == 47


def test_a_figure_is_held_to_its_reference_with_the_choices_of_each_panel(cpu):
    volumes = ball_and_labels(cpu)
    del volumes[0]["transfer"]
    panels = [{}, {"slice": "axial", "count": 2}]
    path = cpu.write(
        {"version": 2, "volumes": volumes, "panels": panels, "image": {"size": [90, 30]}}
    )
    assert mvrender("test", path, "--update").returncode == 0
    assert mvrender("test", path).returncode == 0
    file = cpu.folder / volumes[0]["file"]
    (np.fromfile(file, np.uint8) // 2).tofile(file)
    result = mvrender("test", path)
    assert result.returncode == 1 and b"has values from 0 to 100 (was 0 to 200)" in result.stderr
