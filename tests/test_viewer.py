"""The server of `mvrender view`. test_viewer_page.py drives its page."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import nibabel
import numpy as np
import pytest

from block_files import save_pyramid
from harness import PROGRAM, ROOT, looking_down, mvrender
from viewer import Viewer, pixels_of

KNOT = ROOT / "data/knot.nrrd"
SCENE = {"version": 2, "image": {"size": [64, 48]}, "volumes": [{"file": str(KNOT)}]}
CHANGES = {"camera": {"view": "left"}, "volumes.0.mode": "mip"}


def view(folder, scene, *options):
    (folder / "s.json").write_text(scene if isinstance(scene, str) else json.dumps(scene))
    return Viewer(folder, "s.json", "--no-browser", "--exact", *options)


def drawn(folder, *arguments):
    result = mvrender(*arguments, "--backend=cpu", "-o", "-", cwd=folder)
    assert result.returncode == 0, result.stderr
    return pixels_of(result.stdout)


def test_what_is_saved_draws_what_was_shown(harness):
    folder = harness.folder
    with view(folder, SCENE, f"--backend={harness.backend}") as viewer:
        assert (viewer.ask("picture")["pixels"] == drawn(folder, "s.json")).all()
        for x in (90, 120):
            changes = CHANGES | {"camera": {"position": [x, 50, 40], "target": [0, 0, 0]}}
            coarse = viewer.ask("picture", changes=changes, coarse={"size": [16, 12]})
            assert coarse["pixels"].shape == (12, 16, 3)
        shown = viewer.ask("picture", changes=changes)["pixels"]
        assert viewer.ask("save", changes=changes, version=viewer.ask("scene")["version"])[
            "is_saved"
        ]
    assert shown.any() and (shown == drawn(folder, "s.json")).all()
    volumes = [{"file": str(KNOT), "mode": "mip"}]
    saved = json.loads((folder / "s.json").read_text())
    assert saved == SCENE | {"volumes": volumes, "camera": changes["camera"]}


def test_options_override_keyframes_as_they_do_for_the_command(tmp_path):
    keys = {"camera.zoom": [[0, 3], [1, 4]], "image.size": [[0, [20, 20]], [1, [30, 30]]]}
    options = ("--set=camera.zoom=1", "--size=64x48", "--backend=cpu")
    scene = {"volumes": [{"file": str(KNOT), "mode": "mip"}]}
    with view(tmp_path, scene | {"frames": {"count": 2, "keys": keys}}, *options) as viewer:
        shown = viewer.ask("picture")["pixels"]
    assert np.array_equal(shown, drawn(tmp_path, "s.json", *options, "--set=frames.count=1"))


def test_a_click_reads_the_finest_level_of_a_picture_in_buckets(tmp_path):
    levels = [np.full([128 >> n] * 3, 50 * (n + 1), "u1") for n in range(3)]
    volume = {"file": save_pyramid(tmp_path / "n.zarr", levels, 32), "mode": "mip"}
    scene = looking_down(64, (64, 64), (32, 32), 300) | {"render": {"bucket_bytes": 1}}
    with view(tmp_path, scene | {"volumes": [volume | {"transfer": {"range": [0, 99]}}]}) as viewer:
        reply = viewer.ask("point", x=50, y=9)
    assert [reading["values"] for reading in reply["readings"]] == [[50]], reply


def test_a_quick_look_is_saved_with_its_overlays_and_paths_that_hold(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "o.nrrd").write_bytes((ROOT / "data/orbital.nrrd").read_bytes())
    arguments = ["o.nrrd", "--size=200x150", "--as=field"]
    with Viewer(tmp_path, *arguments, "-o", "figures/a.json", "--no-browser") as viewer:
        assert not viewer.ask("scene")["is_saved"]
        shown = viewer.ask("picture")["pixels"]
        viewer.ask("save")
    saved = json.loads((tmp_path / "figures/a.json").read_text())
    assert saved["volumes"][0]["file"] == "../o.nrrd" and "colorbar" in saved["overlays"]
    assert (shown == drawn(tmp_path, *arguments)).all()
    assert (shown == drawn(tmp_path, "figures/a.json")).all()


@pytest.mark.parametrize("loss", ["comments", "changed", "reloaded", "there already"])
def test_saving_asks_before_it_loses_anything(tmp_path, loss):
    path = tmp_path / "s.json"
    path.write_text(("// mine\n" if loss == "comments" else "") + json.dumps(SCENE))
    arguments = [KNOT, "-o", "s.json"] if loss == "there already" else ["s.json"]
    with Viewer(tmp_path, *arguments, "--no-browser") as viewer:
        version = viewer.ask("scene")["version"]
        if loss in ("changed", "reloaded"):
            path.write_text(json.dumps(SCENE | {"units": "m"}))
            assert viewer.ask("version")["version"] != version
        if loss == "reloaded":  # by another tab
            viewer.ask("scene")
        before = path.read_text()
        question = viewer.ask("save", changes=CHANGES, version=version)["question"]
        assert loss.replace("reloaded", "changed") in question
        assert path.read_text() == before
        viewer.ask("save", changes=CHANGES, version=version, confirmed=True)
    assert json.loads(path.read_text())["camera"] == {"view": "left"}


def test_a_scene_that_cannot_be_drawn_is_not_saved(tmp_path):
    with view(tmp_path, SCENE) as viewer:
        reply = viewer.ask("save", changes={"volumes.0.mode": "nope"}, confirmed=True)
    assert "nope" in reply["error"] and json.loads((tmp_path / "s.json").read_text()) == SCENE


def test_only_its_own_page_is_answered(tmp_path):
    with view(tmp_path, SCENE) as viewer:
        path, host = viewer.url.path, viewer.url.netloc
        assert viewer.url.hostname == "127.0.0.1" and len(path) == 34
        with open("/proc/net/tcp") as table:
            sockets = [line.split() for line in table]
        own = [s[1] for s in sockets if s[3] == "0A" and s[1].endswith(f":{viewer.url.port:04X}")]
        assert own == [f"0100007F:{viewer.url.port:04X}"]
        assert "default-src 'none'" in viewer.fetch(path).headers["Content-Security-Policy"]
        tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
        assert viewer.fetch(path + "scene", "{}", **tunnel).status == 200
        for wrong in ("/", "/main.js", path[:-1], path[:-2] + "x/"):
            assert viewer.fetch(wrong).status == 403
        for headers in (
            {"Host": "example.invalid"},
            {"Host": "localhost.example.invalid"},
            {"Origin": "http://example.invalid"},
            {"Origin": "http://127.0.0.1:9"},
            {"Origin": "null"},
            {"Origin": f"https://{host}"},
        ):
            assert viewer.fetch(path + "scene", "{}", **headers).status == 403, headers
        for name in ("s.json", "../s.json", "%2e%2e/s.json"):
            assert viewer.fetch(path + name).status == 404
        for body in ("", "[1", "3", '{"changes": 3}', '{"changes": {}, "frame": -1}'):
            assert b'"error"' in viewer.fetch(path + "picture", body).body
        with pytest.raises(ConnectionError):
            viewer.fetch(path + "picture", " " * (2 << 20))
        assert "size" in viewer.ask("picture", coarse={"size": "x"})["error"]
        assert "look" not in viewer.ask("picture", selected=-1)


def test_a_page_cannot_name_a_file(tmp_path):
    with view(tmp_path, SCENE) as viewer:
        for changes in (
            {"volumes.0.file": "x.nrrd"},
            {"volumes.1": {"file": "x.nrrd"}},
            {"volumes.0.dataset": "../x"},
            {"volumes.0.transfer": "./x"},
            {"volumes.0.transfer": {"file": "x"}},
            {"volumes.0.transfer.file": "x"},
            {"panels": [{"set": {"volumes.0.file": "x.nrrd"}}]},
        ):
            assert "the page cannot" in viewer.ask("picture", changes=changes)["error"], changes


def test_a_later_request_stops_a_slow_picture(tmp_path):
    slow = SCENE | {"image": {"size": [4096, 4096], "supersample": 16}}
    with view(tmp_path, slow, "--backend=cpu") as viewer, ThreadPoolExecutor() as pool:
        first = pool.submit(viewer.ask, "picture")
        while not first.done():
            time.sleep(0.2)
            viewer.ask("picture", coarse={"size": [8, 8]})
        assert first.result() == {"dropped": True}
        assert viewer.ask("picture", coarse={"size": [8, 8]})["pixels"].any()


ABOVE = {
    "projection": "orthographic",
    "height": 32,
    "position": [16, 16, 99],
    "target": [16, 16, 0],
}
BOX = {"file": "box.nii"}
TRIANGLE = {"vertices": [[0, 0, 9], [99, 0, 9], [0, 99, 9]], "triangles": [[0, 1, 2]]}


@pytest.mark.parametrize(
    ("keys", "height"),
    [
        ({"volumes": [BOX | {"mode": "labels", "labels": {"names": {"7": "liver"}}}]}, 20.5),
        ({"volumes": [BOX | {"mode": "isosurface", "isovalue": 3.5}]}, 20.5),
        ({"volumes": [BOX | {"transfer": {"opacity": [[3.5, 0], [3.5, 0.5]]}}]}, 19.5),
        (
            {"volumes": [BOX | {"mode": "labels", "clip": {"normal": "+z", "point": [0, 0, 12]}}]},
            12,
        ),
        ({"volumes": [BOX | {"visible": False}], "slices": [{"normal": "axial"}]}, 15.5),
        ({"volumes": [BOX], "panels": [{"slice": "axial", "at": 13, "annotate": False}]}, 13),
        ({"geometry": [TRIANGLE]}, 9),
        ({"geometry": [{"points": [[15, 18, 5]], "radius": 5}]}, 9),
        ({"geometry": [{"lines": [[[0, 18, 5], [30, 18, 5]]], "radius": 2}]}, 7),
    ],
)
def test_a_click_finds_the_point_that_shows(tmp_path, keys, height):
    voxels = np.zeros((32, 32, 32), np.uint8)
    voxels[10:21, 10:21, 10:21] = 7
    nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), tmp_path / "box.nii")
    camera = ABOVE if "panels" not in keys else {"height": 32, "target": [16, 16, 0]}
    with view(tmp_path, {"image": {"size": [64, 64]}, "camera": camera} | keys) as viewer:
        reply = viewer.ask("point", x=36, y=28)
        assert viewer.ask("point", x=99, y=28) == {}
    assert reply["point"] == pytest.approx([18, 18, height], abs=0.1)
    for reading in reply["readings"]:
        assert reading["voxel"][:2] == [18, 18] and reading["values"] == [7]
        assert reading["label"] == ("liver" if "liver" in str(keys) else None)
    assert len(reply["readings"]) == ("volumes" in keys)


def test_a_click_on_a_smoothed_label_reads_that_label(tmp_path):
    ball = 5 * (np.linalg.norm(np.indices((32, 32, 32)) - 15.5, axis=0) < 9).astype("u1")
    np.save(tmp_path / "ball.npy", ball)
    volume = {"file": "ball.npy", "mode": "labels", "smooth": True}
    with view(
        tmp_path, {"image": {"size": [64, 64]}, "camera": ABOVE, "volumes": [volume]}
    ) as viewer:
        replies = [
            viewer.ask("point", x=x, y=y) for x in range(22, 42, 3) for y in range(23, 42, 3)
        ]
    assert [reply["readings"][0]["values"] for reply in replies] == [[5]] * 49


def test_the_browser_gets_an_address_that_works_once(tmp_path):
    os.mkfifo(tmp_path / "opened")
    (tmp_path / "xdg-open").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    (tmp_path / "xdg-open").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with Viewer(tmp_path, KNOT, env=environment) as viewer:
        path = (tmp_path / "opened").read_text().strip().partition(viewer.url.netloc)[2]
        assert viewer.fetch(path).headers["Location"] == viewer.url.path != path
        assert viewer.fetch(path).status == 403


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "needs a scene"),
        (["none.json"], "none.json: cannot open"),
        (["none.nrrd"], "none.nrrd"),
        (["-"], "put that in a file"),
        ([KNOT, "-o", "a.png"], "ends in .json"),
        ([KNOT, "--stats", "a.json"], "--stats is not for"),
    ],
)
def test_a_wrong_command_is_refused(tmp_path, arguments, cause):
    result = mvrender("view", *arguments, cwd=tmp_path, timeout=60)
    assert result.returncode == 2 and cause in result.stderr.decode()


def test_other_commands_do_not_load_the_server():
    assert b"microhttpd" not in subprocess.check_output(["readelf", "-d", PROGRAM])
