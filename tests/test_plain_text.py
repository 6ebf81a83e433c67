"""Names, captions and templates stay text wherever they go. The reports' test is beside theirs."""

import json
import os
import re

import numpy as np
import pytest

from harness import mvrender
from smoke_commands import nrrd

TRICKY = "%s%n%99999d\"'\\*\\`id`$(id)<a>\x1b]0;t\x07\x9b2J\x7f\r\nmvrender: #error {index}"


def scene_named(cpu, name):
    voxels = np.arange(27, dtype=np.uint8).reshape(3, 3, 3)
    (cpu.folder / name).write_bytes(nrrd("raw", voxels.tobytes(), "uchar", "3 3 3"))
    scene = {
        "image": {"size": [120, 90]},
        "volumes": [{"file": name, "name": name, "transfer": {"color": "hot", "opacity": 0.2}}],
        "overlays": {"caption": name, "colorbar": True, "legend": {"volume": 0, "title": name}},
    }
    path = cpu.folder / f"{name}.json"
    path.write_text(json.dumps(scene))
    return path


def test_they_reach_neither_the_kernel_nor_the_png(cpu):
    scenes = [scene_named(cpu, name) for name in ("plain", TRICKY)]
    pictures = [
        mvrender(scene, "--backend=cpu", "--set=overlays=null", "-o", "-").stdout
        for scene in scenes
    ]
    assert pictures[0] == pictures[1] != b""
    kernels = [mvrender(scene, "--emit-kernel", "-") for scene in scenes]
    if b"without the CUDA Toolkit" in kernels[0].stderr:
        pytest.skip("built without the CUDA Toolkit")
    assert kernels[0].stdout == kernels[1].stdout != b""


def test_a_caption_is_drawn_as_it_is_spelt(cpu):
    """Were it a format or markup, some of these would show alike."""
    scene = scene_named(cpu, "plain")
    texts = ["%", "%%", "<b>%</b>", "&#37;", "%s", "%n"]
    pictures = {cpu.draw(scene, f"--set=overlays.caption={text}").tobytes() for text in texts}
    assert len(pictures) == len(texts)


def test_they_come_back_whole_from_json_and_in_file_names(cpu):
    scene = scene_named(cpu, TRICKY)
    printed = json.loads(mvrender(scene, "--print-scene").stdout)
    assert printed["volumes"][0]["name"] == TRICKY
    assert printed["overlays"]["caption"] == TRICKY.replace("{index}", "0")
    assert json.loads(mvrender("info", TRICKY, "--json", cwd=cpu.folder).stdout)["file"] == TRICKY
    result = mvrender(scene, "--backend=cpu", "--json", "-o", "%n%s{name}.png", cwd=cpu.folder)
    assert json.loads(result.stdout)["output"] == f"%n%s{TRICKY}.png"
    assert (cpu.folder / f"%n%s{TRICKY}.png").exists()


def test_an_input_named_like_standard_output_is_still_written_to_a_file(cpu):
    folder = cpu.folder / "pictures"
    folder.mkdir()
    result = mvrender(scene_named(cpu, "-"), "--backend=cpu", "-o", "{name}", cwd=folder)
    assert (result.returncode, result.stdout) == (0, b"")
    assert (folder / "-").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "line",
    [
        "NAME.json --turntable=2 --backend=cpu -o NAME{frame}.png",
        "NAME.json --set=NAME=1 -o a.png",
        "NAME.none -o a.png",
        "check NAME.json",
        "info NAME",
        "compare NAME NAME",
        "test . --backend=cpu",
    ],
)
def test_they_neither_drive_the_terminal_nor_pass_for_a_message(cpu, line):
    name = TRICKY + os.fsdecode(b"\x9b")
    scene_named(cpu, TRICKY).rename(cpu.folder / f"{name}.json")
    (cpu.folder / name).symlink_to(TRICKY)
    result = mvrender(*(word.replace("NAME", name) for word in line.split()), cwd=cpu.folder)
    shown = (result.stdout + result.stderr).decode()
    assert "%s%n%99999d" in shown
    assert not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f]|^mvrender: #error", shown, re.M)
