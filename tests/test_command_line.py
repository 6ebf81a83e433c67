"""Options, outputs and the other commands."""

import json
import os
import re

import numpy as np
import pytest

from harness import ROOT, largest_difference, mvrender, read_png
from random_scenes import blobs, random_scene

KNOT, ORBITAL = ROOT / "data/knot.nrrd", ROOT / "data/orbital.nrrd"
SCENE = {"image": {"size": [32, 24]}, "volumes": [{"file": str(KNOT)}]}


def test_help_and_version():
    assert b"--turntable" in mvrender("--help").stdout
    version = mvrender("--version").stdout
    assert re.fullmatch(rb"mvrender \d+\.\d+\.\d+ \(pixel revision \d+\)\n", version)
    assert mvrender().returncode == 2


def test_devices_follows_the_affinity_mask():
    one_core = {min(os.sched_getaffinity(0))}
    result = mvrender("devices", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert re.match(rb"cpu +1 thread, \w+\ncuda", result.stdout)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--size", "100"], "--size: expected WIDTHxHEIGHT"),
        (["--size", "40000x2"], "from 1 to 32768"),
        (["--threads", "0"], "--threads: expected a whole number"),
        (["--backend", "opengl"], "use one of: auto, cuda, cpu"),
        (["--max-device-memory", "4Q"], "such as 512M or 4G"),
        (["--turntabel", "3"], "did you mean '--turntable'"),
        (["--stats"], "--stats needs a value"),
        (["--turntable", "3"], "put {frame} in the name"),
        (["-o", "{frme}.png"], "did you mean 'frame'"),
        (["-o", "scene.json"], "the output is a PNG"),
        (["-o", "-", "--stats", "-"], "cannot both"),
        ([KNOT], "give only scenes, or only volumes"),
    ],
)
def test_a_wrong_command_line(cpu, options, expected):
    assert expected in cpu.refusal(SCENE, *options, cwd=cpu.folder)


def test_a_wrong_instruction_set(cpu):
    assert "MVRENDER_ISA" in cpu.refusal(SCENE, env={"MVRENDER_ISA": "mmx"})


def test_cuda_never_falls_back(cpu):
    cpu.refusal(SCENE, "--backend", "cuda", code=3, env={"CUDA_VISIBLE_DEVICES": ""})


def test_pipes_with_paths_from_the_working_directory(cpu):
    piped = json.dumps(SCENE | {"volumes": [{"file": "data/knot.nrrd"}]}).encode()
    result = mvrender("-", "-o", "-", "--backend", "cpu", input=piped, cwd=ROOT)
    cpu.render(SCENE)
    assert result.stdout == cpu.output.read_bytes()


def test_size_and_stats(harness):
    assert harness.draw(SCENE, "--size", "50x20").shape == (20, 50, 3)
    stats = harness.stats
    assert (stats["backend"], stats["volumes"], len(stats["render_ms"])) == (harness.backend, 1, 1)
    assert stats["total_ms"] > stats["load_ms"] + stats["compile_ms"] + stats["encode_ms"] > 0
    assert stats["peak_host_bytes"] > 81**3
    assert (stats["peak_device_bytes"] > 81**3) == (harness.backend == "cuda")
    assert (stats["binding"] is None, stats["isa"] is None).count(True) == 1


def test_a_turntable_steps_the_azimuth_into_new_folders(harness):
    harness.render(SCENE, "--turntable", 3, "-o", harness.folder / "a/b/{name}%s-{frame:2}.png")
    assert len(harness.stats["render_ms"]) == 3
    for frame in range(3):
        turned = harness.draw(SCENE | {"camera": {"azimuth": 30 + 120 * frame}})
        assert (read_png(harness.folder / f"a/b/scene%s-{frame:02}.png") == turned).all()


def test_a_link_is_written_through(cpu):
    target = cpu.folder / "target.png"
    target.write_bytes(b"")
    cpu.output.symlink_to(target)
    cpu.render(SCENE)
    assert cpu.output.is_symlink()
    assert read_png(target).shape == (24, 32, 3)


def test_info_for_programs_and_for_people(tmp_path):
    values = np.array([np.nan, np.inf, -1, 0, 0, 2, 31, 4], "<f4")
    path = tmp_path / "a.nrrd"
    header = "NRRD0004\ntype: float\ndimension: 4\nsizes: 2 2 1 2\nencoding: raw\nendian: little\n"
    path.write_bytes(f"{header}space: LPS\nspacings: 2 3 4 nan\n\n".encode() + values.tobytes())
    info = json.loads(mvrender("info", path, "--json").stdout)
    expected = {
        "size": [2, 2, 1],
        "channels": 2,
        "type": "float32",
        "min": -1,
        "max": 31,
        "mean": 6,
    }
    assert {key: info[key] for key in expected} == expected
    assert info["affine"] == np.diag([-2, -3, 4, 1]).tolist()
    assert info["histogram"] == [3, 1, 1, *[0] * 12, 1]
    text = mvrender("info", path).stdout.decode()
    assert all(part in text for part in ("2 x 2 x 1", "float32", "LPS", "-1 to 31"))


def test_a_quick_look_gives_channels_distinct_colours(cpu):
    x = np.linspace(-1, 1, 24)
    balls = [
        np.exp(-20 * ((x - c) ** 2 + x[:, None] ** 2 + x[:, None, None] ** 2)) for c in (-0.6, 0.6)
    ]
    header = (
        "NRRD0004\ntype: double\ndimension: 4\nsizes: 24 24 24 2\nencoding: raw\nendian: little\n\n"
    )
    (cpu.folder / "two.nrrd").write_bytes(header.encode() + np.stack(balls).tobytes())
    picture = cpu.draw(cpu.folder / "two.nrrd", "--size=64x64")
    left, right = (half.sum((0, 1)) / half.sum() for half in np.split(picture, 2, axis=1))
    assert np.abs(left - right).max() > 0.2
    assert "for fluorescence" in cpu.said


def test_a_quick_look_is_the_scene_of_its_files_in_any_order(cpu):
    quick = cpu.draw(
        KNOT, ORBITAL, "--size=32x24", "--set=overlays={}", "--set=overlays.colorbar=false"
    )
    scene = SCENE | {"version": 2, "volumes": [{"file": str(ORBITAL)}, {"file": str(KNOT)}]}
    assert largest_difference(cpu.draw(scene), quick) <= 1


@pytest.mark.parametrize("case", ["minimal", "shapes", "transparent", "over the top", 1, 2, 3])
def test_a_printed_scene_draws_the_same_and_prints_the_same(cpu, case):
    if case == "over the top":
        odd = {"file": str(KNOT), "name": 'a "b"\\\n', "transfer": {"color": "hot_r"}}
        volumes = [odd, odd | {"visible": False}, {"file": str(ORBITAL)}]
        path = cpu.write({"units": "um", "camera": {"elevation": 130}, "volumes": volumes})
    else:
        path = (
            cpu.write(random_scene(cpu, case))
            if case in (1, 2, 3)
            else ROOT / f"scenes/{case}.json"
        )
    printed = mvrender(path.name, "--print-scene", "--size=60x50", cwd=path.parent).stdout
    original = cpu.draw(path, "--size=60x50")
    assert largest_difference(cpu.draw(printed), original) <= 1
    volumes = json.loads(printed)["volumes"]
    assert all("distance" in volume["transfer"] for volume in volumes if volume["visible"])
    again = json.loads(mvrender("-", "--print-scene", input=printed).stdout)
    assert again["volumes"] == volumes


def ball(side=40):
    x = np.linspace(-1, 1, side)
    return np.sqrt(x**2 + x[:, None] ** 2 + x[:, None, None] ** 2)


NOISE = np.random.default_rng(0).normal(size=(40, 40, 40))
KINDS_OF_DATA = {
    "noisy MR": np.abs(300 * (ball() < 0.6) + 15 * NOISE).astype(np.uint16),
    "CT": (np.select([ball() < 0.4, ball() < 0.7], [900, 40], -1000) + 9 * NOISE).astype(np.int16),
    "hot voxel": np.where(ball() < 0.05, 1e9, np.clip(0.7 - ball(), 0, 1)).astype(np.float32),
    "tiny values": 1e-30 * np.clip(0.7 - ball(), 0, 1),
    "large offset": 1e6 + np.clip(0.7 - ball(), 0, 1),
    "padding": np.where(ball() > 1.3, -1e30, np.clip(0.7 - ball(), 0, 1)).astype(np.float32),
    "signed": (blobs(np.random.default_rng(1), NOISE.shape) - 0.4) * (ball() < 0.6),
    "small label": np.select([ball() < 0.2, ball() < 0.6], [200, 1]).astype(np.uint8),
}


@pytest.mark.parametrize("kind", KINDS_OF_DATA)
def test_the_automatic_look_shows_the_object_and_hides_the_background(cpu, kind):
    camera = {"view": "+x", "projection": "orthographic", "height": 40}
    scene = {"image": {"size": [40, 40]}, "camera": camera}
    picture = cpu.draw(scene | {"volumes": [cpu.volume(KINDS_OF_DATA[kind])]}).max(-1)
    radius = ball()[20]
    assert picture[radius < 0.35].mean() > 60
    assert picture[radius > 0.85].mean() < 5
