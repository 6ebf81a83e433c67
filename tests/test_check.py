"""mvrender check finds every error in one run, and draws nothing."""

import json

import numpy as np

from harness import ROOT, mvrender

KNOT = {"file": str(ROOT / "data/knot.nrrd")}


def errors_of(cpu, scene):
    result = mvrender("check", cpu.write(scene).name, cwd=cpu.folder)
    assert (result.returncode, result.stdout) == (2, b"")
    lines = result.stderr.decode().splitlines()
    assert all(line.startswith("mvrender: scene.json: ") for line in lines), lines
    return [line.removeprefix("mvrender: scene.json: ") for line in lines]


def places_of(cpu, scene):
    return [error.split(": ")[0] for error in errors_of(cpu, scene)]


def test_a_sound_scene_gets_one_line_and_no_picture(cpu):
    result = mvrender("check", cpu.write({"volumes": [KNOT]}).name, cwd=cpu.folder)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"scene.json: ok\n", b"")
    assert [path.name for path in cpu.folder.iterdir()] == ["scene.json"]


MANY_MISTAKES = {
    "image": {"size": [0, 8], "bit_depth": 9},
    "volumes": [
        KNOT | {"name": "a", "transfer": {"color": "virdis", "opacity": 2}, "visible": 1},
        KNOT | {"name": "b", "mask": {"volume": "c"}},
        KNOT | {"mode": "mip", "isovalue": 1, "shading": True, "crop": 5},
        {"file": "gone.nrrd"},
        {"file": "lost.nrrd", "clip": [{"normal": [0, 0, 0]}, {}]},
    ],
    "lights": {"resolution": 1},
}


def test_independent_errors_are_all_listed_keys_before_files(cpu):
    assert places_of(cpu, MANY_MISTAKES) == [
        "image.size[0]",
        "image.bit_depth",
        "volumes[0].transfer.color",
        "volumes[0].transfer.opacity",
        "volumes[0].visible",
        "volumes[2].crop",
        "volumes[2].isovalue",
        "volumes[2].shading",
        "volumes[4].clip[0].normal",
        "volumes[4].clip[1]",
        "lights.resolution",
        "volumes[1].mask.volume",
        "volumes[3]",
        "volumes[4]",
    ]


def test_drawing_stops_at_the_first_of_them(cpu):
    assert cpu.refusal(MANY_MISTAKES).rstrip().endswith(errors_of(cpu, MANY_MISTAKES)[0])


def test_a_slip_is_not_reported_again_through_what_follows_from_it(cpu):
    volumes = [
        {"fiel": KNOT["file"]},
        KNOT | {"mdoe": "isosurface", "isovalue": 1},
        KNOT | {"mode": "lables", "labels": {"show": [1]}},
    ]
    scene = {"volumes": volumes, "slices": [{"volme": 0, "normal": "axial"}]}
    assert places_of(cpu, scene) == ["volumes[0]", "volumes[1]", "volumes[2].mode", "slices[0]"]


def test_every_missing_or_damaged_file_is_named(cpu):
    (cpu.folder / "cut.nii.gz").write_bytes((ROOT / "data/radius.nii.gz").read_bytes()[:3000])
    short = cpu.volume(np.ones((2, 2, 2), np.uint8))
    short["raw"]["size"] = [3, 3, 3]
    volumes = [{"file": "cut.nii.gz"}, KNOT, {"file": "gone.nrrd"}, short, KNOT | {"channel": 4}]
    errors = errors_of(cpu, {"volumes": volumes})
    expected = {0: "cut short", 2: "No such file", 3: "expected 27 bytes", 4: "channel is 4"}
    for error, (index, cause) in zip(errors, expected.items(), strict=True):
        assert error.startswith(f"volumes[{index}]: {volumes[index]['file']}")
        assert cause in error


def test_an_error_that_needs_the_data_is_the_one_that_drawing_gives(cpu):
    scene = {"camera": {"view": "+z", "up": [0, 0, 1]}, "volumes": [KNOT]}
    [error] = errors_of(cpu, scene)
    assert "up lies along the line of sight" in error
    assert error in cpu.refusal(scene)


def test_each_of_several_scenes_gets_its_own_verdict(cpu):
    (cpu.folder / "broken.json").write_text("[]")
    cpu.write({"volumes": [KNOT]})
    text = json.dumps({"volumes": [KNOT], "units": 1}).encode()
    names = ["broken.json", "gone.json", "-", "scene.json"]
    result = mvrender("check", *names, cwd=cpu.folder, input=text)
    assert (result.returncode, result.stdout) == (2, b"scene.json: ok\n")
    blamed = [line.split(": ")[1] for line in result.stderr.decode().splitlines()]
    assert blamed == ["broken.json", "gone.json", "standard input"]


def test_without_a_scene_it_says_what_it_needs():
    result = mvrender("check")
    assert result.returncode == 2
    assert b"mvrender check SCENE.json" in result.stderr


def test_every_frame_is_checked_and_an_error_that_they_share_is_said_once(cpu):
    volume = cpu.volume(np.ones((2, 2, 2), np.uint8), file="v{frame:1}.raw")
    (cpu.folder / "v2.raw").write_bytes(bytes(8))
    frames = {"count": 4, "keys": {"camera.fov": [[0, 30], [3, 180]]}}
    errors = errors_of(cpu, {"volumes": [volume], "frames": frames, "units": 1})
    assert [error.split(": ")[:2] for error in errors] == [
        ["frame 0", "units"],
        ["frame 1", "volumes[0]"],
        ["frame 3", "camera.fov"],
        ["frame 3", "volumes[0]"],
    ]


def test_an_error_in_frames_does_not_hide_those_in_other_keys(cpu):
    scene = {"volumes": [{"file": "v{frame}.nrrd", "time": -1}], "frames": {"count": 0}}
    assert places_of(cpu, scene) == ["frames.count", "volumes[0].time"]


def test_the_scene_is_checked_as_set_changes_it(cpu):
    path = cpu.write({"volumes": [{"file": "gone.nrrd"}]})
    assert mvrender("check", path, "--set", f"volumes.0.file={KNOT['file']}").returncode == 0
