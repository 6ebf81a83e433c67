"""--set and a scene's `frames`."""

import json

import numpy as np
import pytest

from harness import ROOT, largest_difference, mvrender, read_png
from random_scenes import blobs

KNOT, ORBITAL = ROOT / "data/knot.nrrd", ROOT / "data/orbital.nrrd"
LOOK = {"color": "hot", "opacity": [[20, 0], [255, 0.5]], "range": [0, 255]}
SCENE = {"image": {"size": [32, 24]}, "volumes": [{"file": str(KNOT), "transfer": LOOK}]}


def printed(*arguments, **settings):
    result = mvrender(*arguments, "--print-scene", **settings)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def setting(*assignments):
    return [f"--set={assignment}" for assignment in assignments]


def frames_of(harness, scene, *options):
    harness.render(scene, "-o", harness.folder / "f/{frame}.png", *options)
    return {path.stem: read_png(path) for path in sorted(harness.folder.glob("f/*"))}


def assert_same(pictures, expected):
    assert len(pictures) == len(expected)
    assert all((a == b).all() for a, b in zip(pictures, expected, strict=True))
    assert (expected[0] != expected[-1]).any()


def test_set_draws_what_the_edited_scene_draws(cpu):
    changes = setting("camera.azimuth=9", "camera.azimuth=70", "image.background=#102030")
    changed = cpu.draw(SCENE, *changes, "--set", "image.size.0=40")
    edited = {"camera": {"azimuth": 70}, "image": {"size": [40, 24], "background": "#102030"}}
    assert (changed == cpu.draw(SCENE | edited)).all()


def test_set_finds_a_volume_by_name_or_index_and_appends_one(cpu):
    volumes = [{"file": str(KNOT)}, {"file": str(KNOT), "name": "knot.2"}]
    changes = setting("volumes.knot.2.visible=false", "volumes.0.name=a")
    changes += setting(f"volumes.2.file={ORBITAL}", 'volumes.orbital.name="7"')
    found = printed(cpu.write({"volumes": volumes}), *changes)["volumes"]
    assert [(v["name"], v["visible"]) for v in found] == [("a", 1), ("knot.2", 0), ("7", 1)]


def test_set_removes_with_null_and_opens_short_forms(cpu):
    volume = {"file": str(KNOT), "transfer": "ct-bone", "shading": True}
    scene = SCENE | {"camera": {"position": [0, 0, 900]}, "volumes": [volume]}
    changes = setting("camera.position=null", "camera.view=left", "volumes.0.shading.ambient=0.7")
    changed = cpu.draw(scene, *changes, *setting("volumes.0.transfer.opacity=0.1"))
    volume |= {"transfer": {"preset": "ct-bone", "opacity": 0.1}, "shading": {"ambient": 0.7}}
    assert (changed == cpu.draw(scene | {"camera": {"view": "left"}})).all()


@pytest.mark.parametrize(
    "change", ["volumes.0.file=data/orbital.nrrd", 'volumes=[{"file": "data/orbital.nrrd"}]']
)
def test_a_file_in_set_is_relative_to_the_working_directory(cpu, change):
    scene = printed(cpu.write(SCENE), "--set", change, cwd=ROOT)
    assert scene["volumes"][0]["file"] == str(ORBITAL)


def test_set_print_scene_and_emit_kernel_work_together_on_a_quick_look(tmp_path):
    if b"built without" in mvrender("devices").stdout:
        pytest.skip("built without the CUDA Toolkit")
    kernels = []
    for shading in ("false", "true"):
        change = f"volumes.knot.shading={shading}"
        scene = printed(KNOT, "--set", change, "--emit-kernel", tmp_path / "k.cu")
        assert bool(scene["volumes"][0]["shading"]) == json.loads(shading)
        kernels.append((tmp_path / "k.cu").read_text())
    assert kernels[0] != kernels[1]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("camera.azimuth", "--set: expected PATH=VALUE"),
        ("camera.azimth=3", "did you mean 'azimuth'"),
        (
            "camera.zoom=big",
            "camera.zoom: expected a number from 1e-06 to 1000000000000, found the",
        ),
        ("volumes.3.visible=false", "--set volumes.3.visible: there is no item 3 in a list of 2"),
        ("volumes.pet.visible=false", "nothing in that list is named 'pet'"),
        ("volumes.knot.visible=false", "2 items are named 'knot'"),
        ("volumes[0].visible=false", "an index follows a dot"),
        ("camera..zoom=2", "a part of the path is empty"),
        ("a." * 40 + "b=1", "too many parts"),
    ],
)
def test_a_wrong_set(cpu, change, expected):
    assert expected in cpu.refusal(SCENE | {"volumes": SCENE["volumes"] * 2}, "--set", change)


def test_keys_run_straight_between_points_and_hold_their_ends(harness):
    keys = {"camera.azimuth": [[11, 0], [13, 90]], "camera.target.2": [[10, 0], [14, 8]]}
    scene = SCENE | {"camera": {"target": [0, 0, 0]}}
    found = frames_of(harness, scene | {"frames": {"count": 5, "start": 10, "keys": keys}})
    assert list(found) == ["0010", "0011", "0012", "0013", "0014"]
    assert len(harness.stats["render_ms"]) == 5
    expected = [
        harness.draw(scene | {"camera": {"azimuth": azimuth, "target": [0, 0, 2 * frame]}})
        for frame, azimuth in enumerate([0, 0, 45, 90, 90])
    ]
    assert_same(found.values(), expected)


def test_lists_of_numbers_blend_whole_numbers_round_and_the_rest_jumps(cpu):
    keys = {
        "image.background": [[0, [0, 0, 0]], [4, [1, 0.5, 0]]],
        "image.size.0": [[0, 10], [4, 13]],
        "volumes.0.name": [[0, "a"], [2, "b"]],
    }
    path = cpu.write(SCENE | {"frames": {"count": 5, "keys": keys}})
    scenes = [printed(path, f"--shard={frame}/5") for frame in range(5)]
    assert [scene["image"]["size"][0] for scene in scenes] == [10, 11, 12, 12, 13]
    assert "".join(scene["volumes"][0]["name"] for scene in scenes) == "aabbb"
    assert scenes[1]["image"]["background"][:3] == [0.25, 0.125, 0]


def test_set_wins_over_a_key_and_reaches_the_frames(cpu):
    scene = SCENE | {"frames": {"count": 9, "keys": {"camera.zoom": [[0, 1], [8, 3]]}}}
    found = frames_of(cpu, scene, *setting("frames.count=2", "camera.zoom=2"))
    assert len(found) == 2
    assert (found["0001"] == cpu.draw(SCENE | {"camera": {"zoom": 2}})).all()


def steps(count):
    shapes = [blobs(np.random.default_rng(seed), (9, 9, 9)) for seed in range(count)]
    return [(255 * shape / shape.max()).astype(np.uint8) for shape in shapes]


def test_a_time_series_runs_along_the_fourth_axis(cpu):
    header = b"NRRD0004\ntype: uchar\ndimension: 4\nsizes: 9 9 9 3\nencoding: raw\n\n"
    (cpu.folder / "t.nrrd").write_bytes(header + np.stack(steps(3)).tobytes())
    scene = SCENE | {"volumes": [{"file": "t.nrrd", "transfer": LOOK}]}
    frames = {"count": 4, "keys": {"volumes.t.time": [[0, 0], [3, 2]]}}
    expected = [cpu.draw(scene, f"--set=volumes.0.time={time}") for time in (0, 1, 1, 2)]
    assert_same(frames_of(cpu, scene | {"frames": frames}).values(), expected)


def numbered_files(harness):
    volumes = [harness.volume(step, transfer=LOOK) for step in steps(3)]
    return volumes, SCENE | {"volumes": [volumes[0] | {"file": "v{frame:1}.raw"}]}


def test_a_time_series_runs_over_numbered_files(cpu):
    volumes, scene = numbered_files(cpu)
    expected = [cpu.draw(SCENE | {"volumes": [volume]}) for volume in volumes]
    assert_same(frames_of(cpu, scene | {"frames": {"count": 3}}).values(), expected)


@pytest.mark.parametrize("options", [[], ["--shard=1/2"], ["--skip-existing"]])
def test_the_fit_and_the_ranges_are_the_first_frames(cpu, options):
    first = cpu.volume(steps(1)[0], transfer={"color": "hot"})
    fainter_and_smaller = cpu.volume(steps(1)[0][:5] // 2)["file"]
    keys = {"volumes.0.raw.size.2": [[0, 9], [1, 5]]}
    changes = setting(
        f"volumes.0.file={cpu.folder / fainter_and_smaller}", "volumes.0.raw.size.2=5"
    )
    scene = SCENE | {"volumes": [first]}
    on_its_own = cpu.draw(scene, *changes)
    held = cpu.draw(printed(cpu.write(scene)), *changes)
    first["file"] = "v{frame:1}.raw"
    film = scene | {"frames": {"count": 2, "keys": keys}}
    frames_of(cpu, film, "--shard=0/2")
    second = frames_of(cpu, film, *options)["0001"]
    assert largest_difference(second, held) <= 1
    assert largest_difference(second, on_its_own) > 20


def test_a_missing_frame_is_named_and_the_rest_are_drawn(cpu):
    scene = numbered_files(cpu)[1] | {"frames": {"count": 3}}
    (cpu.folder / "v1.raw").unlink()
    said = cpu.refusal(scene, "-o", cpu.folder / "f/{frame}.png")
    assert "scene.json: frame 1: volumes[0]" in said
    assert sorted(path.name for path in cpu.folder.glob("f/*")) == ["0000.png", "0002.png"]


def test_a_first_frame_that_does_not_load_is_reported_once(cpu):
    scene = {"volumes": [{"file": "t{frame}.nrrd"}], "frames": {"count": 30, "start": 5}}
    said = cpu.refusal(scene, "-o", cpu.folder / "f/{frame}.png", "--shard=1/2")
    assert "t0005.nrrd" in said
    assert "15 failed" in said


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        (3, "frames: expected an object"),
        ({}, "frames: the key 'count' is missing"),
        ({"count": 0}, "frames.count: expected a whole number from 1"),
        ({"count": 1, "key": {}}, "did you mean 'keys'"),
        ({"count": 1, "keys": {"camera.zoom": []}}, "a list of [frame, value] points"),
        ({"count": 1, "keys": {"camera.zoom": [0, 1]}}, "camera.zoom[0]: expected [frame, value]"),
        ({"count": 1, "keys": {"camera.zoom": [[3, 1], [1, 2]]}}, "put them in order"),
        ({"count": 1, "keys": {"camera.zom": [[0, 1]]}}, "frame 0: camera: unknown key 'zom'"),
        ({"count": 1, "keys": {"volumes.x.time": [[0, 1]]}}, "frames.keys: volumes.x.time"),
        ({"count": 2}, "put {frame} in the name"),
    ],
)
def test_wrong_frames(cpu, frames, expected):
    assert expected in cpu.refusal(SCENE | {"frames": frames})


def test_frames_do_not_take_a_turntable(cpu):
    assert "camera.azimuth" in cpu.refusal(SCENE | {"frames": {"count": 1}}, "--turntable=1")
