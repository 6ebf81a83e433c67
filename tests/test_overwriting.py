"""No output replaces an input, another output, a protected file or a file of another kind."""

import json
import os

import pytest

from harness import mvrender
from smoke_commands import contents, nrrd

# OUT stands for the output's name, and each has the ending of its own kind.
WRITERS = {
    "s.json -o OUT": ".png",
    "s.json -o new.png --stats OUT": ".json",
    "compare s.png t.png --diff OUT --max-pixels 100%": ".png",
    "test . --junit OUT": ".xml",
    "test . --html OUT": ".html",
}


@pytest.fixture
def folder(tmp_path):
    header = nrrd("raw", b"", "uchar", "2 2 2", "data file: voxels.png")
    (tmp_path / "v.nhdr").write_bytes(header)
    (tmp_path / "voxels.png").write_bytes(bytes(range(8)))
    scene = {"image": {"size": [16, 16]}, "volumes": [{"file": "v.nhdr"}]}
    (tmp_path / "s.json").write_text(json.dumps(scene))
    assert run(tmp_path, "s.json -o s.png").returncode == 0
    assert run(tmp_path, "s.json -o t.png --set camera.azimuth=9").returncode == 0
    return tmp_path


def run(folder, line):
    backend = [] if line.startswith("compare") else ["--backend=cpu"]
    return mvrender(*line.split(), *backend, cwd=folder)


def refusal(folder, line):
    before = contents(folder)
    result = run(folder, line)
    assert result.returncode == 2, result.stderr
    after = contents(folder)
    assert {path: after[path] for path in before} == before
    return result.stderr.decode()


@pytest.mark.parametrize(
    "line",
    [
        "--stats v.nhdr s.json -o new.png",
        "s.json -o new.png --stats s.json",
        "s.json --emit-kernel s.json",
        "s.json -o voxels.png",
        "v.nhdr -o voxels.png",
        "compare s.png t.png --diff s.png",
        "test . --junit s.json",
    ],
)
def test_an_input_is_kept(folder, line):
    assert "an input of this command" in refusal(folder, line)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(folder, link):
    link(folder / "s.json", folder / "link.png")
    assert "an input of this command" in refusal(folder, "s.json -o link.png")


def test_the_data_of_a_later_job_is_kept(folder):
    (folder / "voxels.nrrd").write_bytes(nrrd("raw", bytes(range(8)), "uchar", "2 2 2"))
    assert "an input" in refusal(folder, "s.json --each voxels.nrrd v.nhdr -o {name}.png")


@pytest.mark.parametrize(
    "line",
    [
        "s.json -o s.png --stats s.png",
        "s.json -o fresh --stats ./fresh",
        "test . --html s.png",
        "test . --html fresh --junit fresh",
    ],
)
def test_two_outputs_do_not_share_a_file(folder, line):
    assert "be written to" in refusal(folder, line)
    assert not (folder / "fresh").exists()


@pytest.mark.parametrize("line", WRITERS)
def test_a_file_of_another_kind_is_kept(folder, line):
    (folder / "scan.img").write_text("a scan")
    assert "a file that is not" in refusal(folder, line.replace("OUT", "scan.img"))


@pytest.mark.parametrize(("line", "ending"), WRITERS.items())
def test_a_write_protected_file_is_kept(folder, line, ending):
    path = folder / "kept" / f"final{ending}"
    line = line.replace("OUT", str(path))
    assert run(folder, line).returncode == 0
    path.chmod(0o444)
    assert "write-protected" in refusal(folder, line)


@pytest.mark.parametrize(("line", "ending"), WRITERS.items())
def test_the_name_or_the_content_of_its_kind_lets_a_file_be_replaced(folder, line, ending):
    named = folder / f"old{ending}"
    named.write_text("left over")
    for path in (named, folder / "bare", folder / "bare"):
        assert run(folder, line.replace("OUT", path.name)).returncode == 0
    assert named.read_bytes() != b"left over"


@pytest.mark.parametrize(
    ("name", "tool"), [("a.pdf", b"convert"), ("a.JPG", b"convert"), ("a.mp4", b"ffmpeg")]
)
def test_the_ending_of_another_format_gets_a_png_and_a_remark(folder, name, tool):
    result = run(folder, f"s.json -o {name}")
    assert (result.returncode, tool in result.stderr) == (0, True)
    assert (folder / name).read_bytes() == (folder / "s.png").read_bytes()


def test_two_scenes_with_one_reference_are_told_so(folder):
    scene = json.loads((folder / "s.json").read_text())
    (folder / "x.json").write_text(json.dumps(scene | {"frames": {"count": 3}}))
    (folder / "x-0001.json").write_text(json.dumps(scene))
    assert "would both have the reference" in refusal(folder, "test . --update")
