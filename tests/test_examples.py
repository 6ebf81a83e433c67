"""The examples of scenes/."""

import json
import re

import pytest

from studio import ROOT, existing, mvrender, psnr

SCENES = sorted((ROOT / "scenes").glob("*.json"))


def complete(path):
    for volume in json.loads(path.read_text())["volumes"]:
        existing(path.parent / volume["file"])
    return path


@pytest.mark.parametrize("path", SCENES, ids=lambda path: path.stem)
def test_an_example_shows_something_and_has_converged(studio, path):
    picture = studio.draw(complete(path), "--size=160x120")
    assert not studio.said
    assert picture.std(axis=(0, 1)).max() > 15
    scene = json.loads(path.read_text()) | {"render": {"step": 0.1}}
    for volume in scene["volumes"]:
        volume["file"] = str(path.parent / volume["file"])
    assert psnr(picture, studio.draw(scene, "--size=160x120")) >= 40


@pytest.mark.parametrize("path", SCENES, ids=lambda path: path.stem)
def test_an_example_is_the_same_on_the_gpu(gpu, path):
    expected = gpu.draw_on_cpu(complete(path), "--size=400x300")
    assert psnr(gpu.draw(path, "--size=400x300"), expected) >= 45
    assert (gpu.draw(path, "--size=400x300", "--exact") == expected).all()


def test_the_readme_commands_and_scene_run(cpu):
    readme = (ROOT / "README.md").read_text()
    for name in ("data", "scenes"):
        (cpu.folder / name).symlink_to(ROOT / name)
    lines = re.findall(r"^build/mvrender ([^#>\n]*)", readme, re.M)
    assert len(lines) >= 4
    for line in lines:
        assert mvrender(*line.split(), "--size=32x24", cwd=cpu.folder).returncode == 0, line
    assert cpu.draw(re.search(r"```json(.*?)```", readme, re.S)[1], "--size=32x24").max() > 100
