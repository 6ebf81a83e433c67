"""The commands, code and links of README.md and docs/. scripts/test-install.sh runs install.md's."""

import json
import re
import shutil
import subprocess

import nibabel
import numpy as np
import pytest

from harness import ROOT, mvrender
from viewer import Viewer

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)
    return [text for kind, text in found if kind == language]


def commands(page):
    """Without the remarks beside them, and with all that is optional. Pipelines have own tests."""
    text = re.sub(r"\\\n *", "", "".join(blocks(page, "") + blocks(page, "sh")))
    lines = re.findall(r"^(?:build/)?(mvrender .*?)(?:  .*)?$", text, re.M)
    return [re.sub(r"[][…]", "", line) for line in lines if not line.endswith("|")]


def provide(name, folder):
    """Makes a file or folder of the kind that a command means by `name`."""
    path = folder / re.sub(r"\*|\{.*?\}", "any", name)
    scene = json.dumps({"volumes": [{"file": "volume.nrrd"}]})
    endings = "nrrd|nii.gz|tif|jsonl?|png|tsv|pial|thickness|tck"
    if path.exists() or not re.search(rf"\.({endings})$|^FILE$|^DIR$|pictures$", name):
        return
    if name.endswith(("DIR", "pictures")):
        provide("scene.json", path)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if name.endswith(".json"):
        path.write_text(scene)
        provide("volume.nrrd", path.parent)
    elif name.endswith(".jsonl"):
        path.write_text(f'{{"scene": {scene}, "output": "job.png"}}\n')
        provide("volume.nrrd", path.parent)
    elif name.endswith(".tsv"):
        path.write_text("id\tparticipant_id\nany\tany\n")
    elif name.endswith(".pial"):
        nibabel.freesurfer.write_geometry(path, np.eye(3), np.array([[0, 1, 2]]))
    elif name.endswith(".thickness"):
        nibabel.freesurfer.write_morph_data(path, np.arange(3))
    elif name.endswith(".tck"):
        lines = nibabel.streamlines.Tractogram([np.eye(3)], affine_to_rasmm=np.eye(4))
        nibabel.streamlines.save(lines, path)
    elif name.endswith(".png"):
        shutil.copy(ROOT / "tests/pictures/minimal.png", path)
    else:
        path.write_bytes(
            b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n\n01234567"
        )


@pytest.mark.parametrize(
    "page", list(filter(commands, PAGES)), ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_commands_of_a_page_run(on_path, page):
    for name in ("data", "scenes"):
        (on_path / name).symlink_to(ROOT / name)
    for line in commands(page):
        for name in re.sub(r"(-o|>|--diff) \S+", "", line).split():
            provide(name.strip("'"), on_path)
        if line.startswith("mvrender view"):
            with Viewer(on_path, *line.split()[2:], "--size=16x12", "--no-browser") as viewer:
                assert "pixels" in viewer.ask("picture"), line
            continue
        small = line.replace(
            "mvrender", f"mvrender --size={'100x30' if '--sheet' in line else '16x12'}", 1
        )
        result = subprocess.run(["bash", "-c", small], capture_output=True)
        assert result.returncode == 0, (line, result.stderr)


def test_the_readmes_scene_draws(cpu):
    (cpu.folder / "data").symlink_to(ROOT / "data")
    assert cpu.draw(blocks(PAGES[0], "json")[0], "--size=32x24").max() > 100


def test_the_manual_has_every_option_and_variable_and_no_other():
    pages = (ROOT / "docs/command-line.md").read_text() + (ROOT / "docs/regression.md").read_text()
    name = r"(--[a-z][a-z-]+|MVRENDER_[A-Z]+)\b"
    known = set(re.findall(name, mvrender("--help").stdout.decode()))
    assert known - set(re.findall(name, pages)) == set()
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", pages, re.M))
    assert set(re.findall("--[a-z-]+", first_cells)) - known == set()


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page, file, anchor)


def test_the_tutorials_scenes_draw(on_path):
    study, film = blocks(ROOT / "docs/README.md", "json")
    (on_path / "qc.json").write_text(study)
    (on_path / "film.json").write_text(film)
    for name in ("participants.tsv", "any/t1.nii.gz", "any/seg.nii.gz"):
        provide(name, on_path)
    for step, rank in np.ndindex(2, 2):
        (on_path / f"step00{step}").mkdir(exist_ok=True)
        extent = f"{rank} {rank + 1} 0 1 0 1"
        (on_path / f"step00{step}/rank{rank}.vti").write_text(
            f'<VTKFile type="ImageData"><ImageData WholeExtent="{extent}"><Piece Extent="{extent}">'
            '<PointData><DataArray Name="density" type="Float32" format="ascii">0 0 1 1 2 2 3 3'
            "</DataArray></PointData></Piece></ImageData></VTKFile>"
        )
    for more in ("qc.json --table participants.tsv", "film.json --set frames.count=2"):
        result = mvrender(*more.split(), "--size=64x48", "-o", "{frame}.png")
        assert result.returncode == 0, result.stderr
