"""The fit to the content, views side by side, and what an empty picture says."""

import json

import numpy as np
import pytest

from analytic_scenes import column, down
from harness import ROOT, largest_difference, mvrender

SOLID = {"color": "white", "opacity": [[0, 0], [1, 0.9]]}


def specks(harness, **keys):
    """A rod and a single voxel, in a corner of a large, empty box."""
    voxels = np.zeros((90, 100, 110), np.uint8)
    voxels[10:40, 12:16, 20:24] = voxels[30, 33, 41] = 1
    return harness.volume(voxels, **{"transfer": SOLID, "spacing": [1, 1.5, 0.8]} | keys)


def margins(picture):
    """As shares: above, below, left and right."""
    shows = picture.max(-1) > 8
    found = [np.flatnonzero(shows.any(axis)) / shows.shape[1 - axis] for axis in (1, 0)]
    return np.array([[line[0], 1 - line[-1]] for line in found])


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
@pytest.mark.parametrize("size", [[300, 200], [120, 300]])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"mode": "isosurface", "isovalue": 0.2},
        {"mode": "labels", "transfer": {}},
        {"mode": "mip"},
        {"crop": [[0, 0, 0], [30, 99, 25]]},
        {"clip": [{"normal": [1, 0, 1], "point": [20, 0, 25]}]},
    ],
)
def test_a_fit_to_the_content_fills_the_picture_and_cuts_nothing_off(cpu, keys, size, projection):
    camera = {"fit": "content", "projection": projection}
    scene = {"image": {"size": size}, "camera": camera, "volumes": [specks(cpu, **keys)]}
    found = margins(cpu.draw(scene))
    assert found.min() > 0.005
    assert found.sum(1).min() < 0.22
    assert np.abs(found[:, 0] - found[:, 1]).max() < 0.1


def test_a_fit_to_the_content_frames_a_slice(cpu):
    cut = {"normal": [1, 0, 3], "transfer": {"color": [[0, "white"], [1, "white"]]}}
    scene = {"image": {"size": [200, 200]}, "camera": {"fit": "content"}, "slices": [cut]}
    found = margins(cpu.draw(scene | {"volumes": [specks(cpu, visible=False)]}))
    assert 0.01 < found.min() < 0.06


def test_a_clip_goes_through_the_centre_of_the_content(cpu):
    scene = {"camera": {"fit": "content"}, "clip": [{"normal": "+z"}], "volumes": [specks(cpu)]}
    printed = json.loads(cpu.run(scene, "--print-scene").stdout)
    assert printed["clip"][0]["point"] == pytest.approx([30.5, 22.5 * 1.5, 24.5 * 0.8], abs=0.5)


def test_a_fit_to_the_content_leaves_room_for_a_colour_bar(cpu):
    wall = column(cpu, [1, 2], mode="mip", transfer={"color": [[1, "lime"], [2, "blue"]]})
    scene = {"image": {"size": [300, 300]}, "camera": {"fit": "content", "view": "+z"}}
    picture = cpu.draw(scene | {"volumes": [wall], "overlays": {"colorbar": True}})
    is_blue = (picture[150] == [0, 0, 255]).all(-1)
    bar = np.flatnonzero((picture[..., 1] > 200).any(0))[0]
    assert is_blue.sum() > 180 and np.flatnonzero(is_blue)[-1] < bar


@pytest.mark.parametrize("depth", [8, 16])
def test_views_are_the_single_views_side_by_side(harness, depth):
    views = ["anterior", "left", "superior"]
    scene = {"volumes": [{"file": str(ROOT / "data/knot.nrrd")}]}
    image = {"bit_depth": depth, "background": "transparent"}
    sheet = harness.draw(scene | {"image": image | {"size": [150, 70]}, "camera": {"views": views}})
    singles = [
        harness.draw(scene | {"image": image | {"size": [50, 70]}, "camera": {"view": view}})
        for view in views
    ]
    assert largest_difference(sheet, np.concatenate(singles, 1)) == 0


def test_views_of_the_content_share_one_scale(cpu):
    camera = {"views": ["+y", "+x"], "fit": "content", "projection": "orthographic"}
    box = cpu.box([0, 0, 0], [8, 2, 4], "white", 1)
    picture = cpu.draw({"image": {"size": [401, 300]}, "camera": camera, "volumes": [box]})
    widths = [(half[150, :, 0] > 0).sum() for half in (picture[:, :200], picture[:, 200:])]
    assert 175 < widths[0] < 195 and abs(widths[0] - 4 * widths[1]) <= 4


def test_more_views_than_columns_are_refused(cpu):
    scene = down(column(cpu, [1, 2])) | {"camera": {"views": ["+x"] * 5}}
    assert "5 views" in cpu.refusal(scene)


WHITE = {"color": "white", "opacity": 0.5}


@pytest.mark.parametrize(
    ("volume", "scene", "words"),
    [
        ({"transfer": {"opacity": [[300, 0], [900, 1]]}}, {}, ["from 10 to 20", "above 300"]),
        ({"transfer": {"opacity": [[-9, 1], [2, 0]]}}, {}, ["from 10 to 20", "below 2"]),
        ({"mode": "isosurface", "isovalue": 77}, {}, ["from 10 to 20", "isovalue 77"]),
        ({"mode": "mip", "transfer": {"range": [50, 60]}}, {}, ["from 10 to 20", "50 to 60"]),
        ({"transfer": WHITE | {"distance": 1e5}}, {}, ['"distance" is 100000', "too long"]),
        ({"clip": [{"normal": "+z", "point": [0, 0, -9]}]}, {}, ["clipped"]),
        ({"crop": [[0, 0, 50], [3, 3, 60]]}, {}, ["clipped"]),
        ({"mask": {"volume": 0, "invert": True}}, {}, ['"mask"']),
        ({"visible": False}, {}, ['"visible": false']),
        ({}, {"camera": {"position": [0, 50, 0], "target": [0, 99, 0]}}, ["looks away"]),
        ({}, {"camera": {"position": [0, 50, 0], "target": [99, 0, 0]}}, ["looks away"]),
    ],
)
def test_an_empty_picture_says_why_and_so_does_check(harness, volume, scene, words):
    scene = down(column(harness, [10, 20], **{"transfer": WHITE} | volume)) | scene
    assert harness.draw(scene).max() <= 1
    checked = mvrender("check", harness.write(scene))
    assert checked.returncode == 0
    for said in (harness.said, checked.stderr.decode()):
        assert said.count(" empty: ") == 1 and all(word in said for word in words), said


def test_light_on_white_is_explained(cpu):
    cpu.draw(down(column(cpu, [10, 20], mode="mip"), background="white"))
    assert '"blend": "over"' in cpu.said


def test_a_picture_that_shows_something_says_nothing(cpu):
    hidden = column(cpu, [10, 20], transfer={"opacity": 0})
    cpu.draw(down(hidden, column(cpu, [10, 20], transfer=WHITE)))
    assert not cpu.said
