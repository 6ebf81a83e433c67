"""Symbolic links: {dir} does not follow them, and outputs do."""

import json
import os
from pathlib import Path

import pytest

from harness import mvrender, read_png

VOLUME = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: ascii\n\n0 1 2 3 4 5 6 7\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.nrrd").write_text(VOLUME)


def run(*arguments, code=0, **settings):
    result = mvrender(*arguments, "--backend=cpu", "--size=8x6", **settings)
    assert result.returncode == code, result.stderr.decode()
    return result.stderr.decode()


@pytest.mark.parametrize(
    ("working", "path", "name"),
    [
        (".", "study/sub-01/v.nrrd", "sub-01"),
        (".", "study/sub-01/.//v.nrrd", "sub-01"),
        (".", "study/sub-01/anat/../v.nrrd", "sub-01"),
        (".", "study/sub-01/anat/v.nrrd", "anat"),
        ("study/sub-01", "v.nrrd", "sub-01"),
        ("study/sub-01", "./v.nrrd", "sub-01"),
        ("study/sub-01", "anat/../v.nrrd", "sub-01"),
        ("study/sub-01/anat", "../v.nrrd", "sub-01"),
    ],
)
def test_dir_is_the_folder_as_it_was_typed(tmp_path, working, path, name):
    Path("private/Smith/anat").mkdir(parents=True)
    for folder in ("private/Smith", "private/Smith/anat"):
        Path(folder, "v.nrrd").write_text(VOLUME)
    Path("study").mkdir()
    Path("study/sub-01").symlink_to("../private/Smith")
    shell = {"cwd": working, "env": {"PWD": str(tmp_path / working)}}
    run("--each", path, "-o", tmp_path / "qc/{dir}.png", **shell)
    assert os.listdir("qc") == [f"{name}.png"]


def test_dir_ignores_a_pwd_that_is_another_folder(tmp_path):
    run("v.nrrd", "-o", "qc/{dir}.png", env={"PWD": "/usr"})
    assert os.listdir("qc") == [f"{tmp_path.name}.png"]


@pytest.mark.parametrize(
    ("links", "output", "target"),
    [
        ({"o.png": "t.png"}, "o.png", "t.png"),
        ({"o.png": "new/deep/t.png"}, "o.png", "new/deep/t.png"),
        ({"a/o.png": "next", "a/next": "../b/t.png"}, "a/o.png", "b/t.png"),
        ({"out": "a/new"}, "out/t.png", "a/new/t.png"),
        ({"o.png": "-"}, "o.png", "-"),
    ],
)
def test_an_output_follows_links_to_what_is_not_there_yet(links, output, target):
    Path("a").mkdir()
    for link, to in links.items():
        Path(link).symlink_to(to)
    run("v.nrrd", "-o", output)
    assert read_png(Path(target)).shape[:2] == (6, 8)
    assert {link: os.readlink(link) for link in links} == links


@pytest.mark.parametrize(
    ("target", "complaint"),
    [
        ("o.png", "symbolic links"),
        ("new/../o.png", "cannot write o.png"),
        ("v.nrrd/t.png", "Not a directory"),
        ("new/../v.nrrd", "it is an input"),
        ("new/../notes.txt", "not a PNG"),
    ],
)
def test_a_link_that_cannot_be_written_through_is_left_alone(target, complaint):
    Path("notes.txt").write_text("notes")
    Path("o.png").symlink_to(target)
    assert complaint in run("v.nrrd", "-o", "o.png", code=2)
    assert os.readlink("o.png") == target
    assert (Path("v.nrrd").read_text(), Path("notes.txt").read_text()) == (VOLUME, "notes")


def test_a_link_and_its_missing_target_are_one_output():
    Path("0.png").symlink_to("1.png")
    assert "would be written" in run("v.nrrd", "--turntable=2", "-o", "{index}.png", code=2)
    assert "would be written" in run("v.nrrd", "-o", "0.png", "--stats", "1.png", code=2)
    assert not Path("1.png").exists()


def test_a_link_to_a_missing_file_does_not_lead_out_of_the_root():
    Path("root").mkdir()
    Path("root/v.nrrd").write_text(VOLUME)
    Path("root/o.png").symlink_to("../outside.png")
    Path("root/jobs.jsonl").write_text(json.dumps({"scene": "v.nrrd", "output": "o.png"}))
    assert "a link" in run("root/v.nrrd", "--root=root", "-o", "root/o.png", code=2)
    assert "a link" in run("batch", "root/jobs.jsonl", "--root=root", code=2)
    assert not Path("outside.png").exists()
