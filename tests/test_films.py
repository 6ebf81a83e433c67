"""Time stamps, steps, splines and cameras that follow the data."""

import json

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from harness import largest_difference, looking_down, mvrender, read_png


def film(harness, scene, *options):
    """The frames, by the numbers in their names."""
    result = harness.run(scene, "-o", harness.folder / "f/{frame}.png", "--exact", *options)
    assert result.returncode == 0, result.stderr
    frames = {int(path.stem): read_png(path) for path in sorted(harness.folder.glob("f/*.png"))}
    for path in harness.folder.glob("f/*.png"):
        path.unlink()
    return frames


def test_a_step_numbers_files_keys_and_time_stamps(cpu):
    volumes = {}
    for number in (100, 150, 200):
        volumes[number] = cpu.box([0, 0, 0], [3, 3, 3], "red", 0.5)
        volumes[number]["transfer"]["opacity"] = [[0, 0], [255, 0.5]]
        np.full(27, number, np.uint8).tofile(cpu.folder / f"t{number}.raw")
    scene = looking_down(30, (200, 60)) | {
        "volumes": [volumes[100] | {"file": "t{frame:1}.raw"}],
        "overlays": {"caption": "{time}, no. {frame:1} {other}", "text_size": 0.15},
    }
    time = {"start": -0.5, "step": 0.25, "unit": "ms"}
    keys = {"camera.zoom": [[100, 1], [200, 2]]}
    frames = film(
        cpu, scene | {"frames": {"start": 100, "step": 50, "count": 3, "time": time, "keys": keys}}
    )
    assert list(frames) == [100, 150, 200]
    for number, stamp in zip(frames, ["-0.50", "-0.25", "0.00"], strict=True):
        words = [f"camera.zoom={number / 100}", f"volumes.0.file={cpu.folder}/t{number}.raw"]
        words.append(f"overlays.caption={stamp} ms, no. {number} {{other}}")
        assert (frames[number] == cpu.draw(scene, *(f"--set={word}" for word in words))).all()


def test_a_smooth_ease_is_a_monotone_spline_that_starts_and_ends_at_rest(cpu):
    at, values = [0, 3, 10, 14, 18], [0, 0.2, 0.9, 1, 0.3]
    points = [[frame, [value, 1 - value, 0]] for frame, value in zip(at, values, strict=True)]
    scene = looking_down(1, centre=(50, 50)) | {"volumes": [cpu.box([0] * 3, [1] * 3, "red", 1)]}
    frames = {"count": 20, "ease": "smooth", "keys": {"image.background": points}}
    drawn = film(cpu, scene | {"frames": frames}, "--set=image.bit_depth=16")
    slopes = PchipInterpolator(at, values).derivative()(at) * [0, 1, 1, 1, 0]
    expected = 255 * CubicHermiteSpline(at, values, slopes)(np.minimum(range(20), 18))
    colors = np.array([frame[0, 0, :2] for frame in drawn.values()])
    assert largest_difference(colors, np.stack([expected, 255 - expected], 1)) < 0.01


def test_a_star_stands_for_every_item_of_a_list(cpu):
    scene = {"volumes": [cpu.box([i, 0, 0], [i + 1, 1, 1], "red", 0.1) for i in range(3)]}
    scene["slices"] = [{"volume": i, "normal": "axial"} for i in range(3)]
    changes = ["--set=volumes.*.transfer.color=blue", "--set=slices.*=null", "--print-scene"]
    printed = json.loads(cpu.run(scene, *changes).stdout)
    assert [volume["transfer"]["color"] for volume in printed["volumes"]] == ["#0000ff"] * 3
    assert printed["slices"] == []
    assert "no list here" in cpu.refusal(scene, "--set=camera.*=1")


def test_a_camera_aims_at_the_label_of_each_frame(cpu):
    labels = np.zeros((20, 20, 20), np.uint8)
    labels[2:5, 3:6, 14:17], labels[15:18, 12:15, 2:5] = 1, 2
    colors = {"colors": {"1": "red", "2": "blue"}}
    volume = cpu.volume(labels, name="seg", mode="labels", labels=colors, spacing=[1, 2, -1])
    camera = {"target": {"volume": "seg", "label": 1}}
    scene = {"volumes": [volume], "camera": camera, "image": {"size": [61, 61]}}
    frames = {"count": 2, "keys": {"camera.target.label": [[0, 1], [1, 2]]}}
    aimed = film(cpu, scene | {"frames": frames})
    for frame, point in enumerate([[15, 8, -3], [3, 26, -16]]):
        assert (
            largest_difference(aimed[frame], cpu.draw(scene | {"camera": {"target": point}})) <= 1
        )
        assert aimed[frame][30, 30].argmax() == 2 * frame
    assert "camera.target" in cpu.refusal(scene, "--set=camera.target.label=7")


def test_a_light_in_the_cameras_space_turns_with_it(harness):
    radius = np.linalg.norm(np.indices((24, 24, 24)) - 11.5, axis=0).astype(np.float32)
    ball = harness.volume(-radius, mode="isosurface", isovalue=-9, transfer={"color": "white"})
    scene = {"volumes": [ball], "image": {"size": [40, 40]}, "camera": {"view": "anterior"}}

    def lit(light):
        return scene | {"lights": {"directional": [light], "headlight": 0.1, "resolution": 24}}

    frames = film(harness, lit({"from": [1, 2, 0], "space": "camera"}), "--turntable=4")
    # Seen from the front, the picture's right is the world's -x; a quarter turn on, it is -y.
    for frame, world in enumerate([[-1, 0, 2], [0, -1, 2], [1, 0, 2]]):
        fixed = harness.draw(lit({"from": world}), f"--set=camera.azimuth={90 * frame}", "--exact")
        assert largest_difference(frames[frame], fixed) <= 1
        assert fixed[:20, 20:].mean() > 2 * fixed[20:, :20].mean()


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
@pytest.mark.parametrize("motion", ["turntable", "camera.azimuth", "camera.elevation"])
def test_a_content_fit_holds_the_subject_at_every_angle_of_an_orbit(cpu, motion, projection):
    rod = [cpu.box([0, 0, 0], [2, 40, 2], "white", 1), cpu.box([2, 0, 0], [9, 3, 6], "white", 1)]
    camera = {"view": "anterior", "fit": "content", "projection": projection}
    scene = {"volumes": rod, "camera": camera, "image": {"size": [60, 50]}}
    if motion == "turntable":
        frames = film(cpu, scene, "--turntable=11")
    else:
        frames = film(cpu, scene | {"frames": {"count": 11, "keys": {motion: [[0, 0], [11, 360]]}}})
    covered = np.max(list(frames.values()), axis=(0, 3)) > 0
    assert not covered[[0, -1]].any() and not covered[:, [0, -1]].any()
    assert max(covered.any(axis=0).mean(), covered.any(axis=1).mean()) > 0.8


@pytest.mark.parametrize(
    "last", [[[0, 0, 0], [3, 3, 0]], [[3, 0, 0], [3, 3, 3]], [[0, 2, 0], [3, 1, 3]]]
)
def test_a_crop_may_peel_to_nothing(harness, last):
    scene = {"volumes": [harness.box([0] * 3, [3] * 3, "white", 1)], "image": {"size": [24, 24]}}
    keys = {"volumes.0.crop": [[0, [[0, 0, 0], [3, 3, 3]]], [1, last]]}
    frames = film(harness, scene | {"frames": {"count": 2, "keys": keys}})
    assert frames[0].max() == 255 and frames[1].max() == 0


def test_a_film_sweeps_a_slice_and_keeps_its_window_and_scale(cpu):
    voxels = np.broadcast_to(np.arange(5, dtype=np.uint8)[:, None, None] * 50, (5, 8, 8)).copy()
    scene = {
        "volumes": [cpu.volume(voxels, transfer={"color": "gray"})],
        "image": {"size": [16, 16]},
        "panels": [{"slice": "axial", "at": 0, "annotate": False}],
        "frames": {"count": 5, "keys": {"panels.0.at": [[0, 0], [4, 4]]}},
    }
    middles = [frame[8, 8, 0] for frame in film(cpu, scene).values()]
    assert largest_difference(middles, np.linspace(0, 255, 5)) <= 0.6
    assert mvrender("check", cpu.write(scene)).returncode == 0
