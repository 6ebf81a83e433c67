"""What --print-scene leaves to the files, and how it names them."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import mvrender, read_png

ELSEWHERE = "space: RAS\nspace directions: (1,0,0) (0,1,0) (0,0,3)\nspace origin: (500,0,0)\n"


def nrrd(name, fields="", values="0 1 2 3 4 5 6 7"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    header = f"NRRD0004\ntype: float\ndimension: 3\nsizes: 2 2 2\n{fields}encoding: ascii\n"
    Path(name).write_text(f"{header}\n{values}\n")
    return name


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nrrd("a/v.nrrd")


def print_to(name, *arguments):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with open(name, "wb") as file:
        result = mvrender(*arguments, "--size=24x24", "--print-scene", stdout=file)
    assert result.returncode == 0, result.stderr
    return json.loads(Path(name).read_text())


def draw(*arguments):
    result = mvrender(*arguments, "--size=24x24", "--backend=cpu", "-o", "-")
    assert result.returncode == 0, result.stderr
    return read_png(result.stdout)


def test_what_a_file_states_is_not_repeated():
    scene = print_to("s.json", nrrd("far.nrrd", ELSEWHERE))
    assert not {"spacing", "origin", "transform", "raw"} & scene["volumes"][0].keys()
    assert "units" not in scene


def test_what_the_scene_states_is_kept():
    volume = {"file": "a/v.nrrd", "spacing": [1, 2, 3], "origin": [4, 5, 6]}
    Path("in.json").write_text(json.dumps({"units": "UM", "volumes": [volume]}))
    scene = print_to("s.json", "in.json")
    assert scene["volumes"][0].items() >= volume.items()
    assert scene["units"] == "um"
    assert scene["camera"]["target"] == pytest.approx([4.5, 6, 7.5])


def test_a_printed_quick_look_draws_another_file_where_that_lies():
    look = ['--set=volumes.0.transfer={"range": [0, 7], "distance": 1}', "--set=clip.normal=+x"]
    look.append("--set=volumes.0.mode=composite")
    print_to("s.json", "a/v.nrrd", *look)
    expected = draw(nrrd("far.nrrd", ELSEWHERE), *look)
    assert expected.max() > 50
    assert abs(draw("s.json", "--each", "far.nrrd") - expected).max() <= 1


def test_a_printed_quick_look_draws_the_same():
    print_to("s.json", nrrd("far.nrrd", ELSEWHERE))
    assert abs(draw("s.json") - draw("far.nrrd")).max() <= 1


@pytest.mark.parametrize(
    ("file", "output", "expected"),
    [
        ("a/v.nrrd", "a/s.json", "v.nrrd"),
        ("a/v.nrrd", "s.json", "a/v.nrrd"),
        ("./a/../a/v.nrrd", "a/s.json", "v.nrrd"),
        ("a/v.nrrd", "ab/c/s.json", "../../a/v.nrrd"),
        ("{here}/a/v.nrrd", "a/b/s.json", "../v.nrrd"),
        ("to-a/v.nrrd", "s.json", "to-a/v.nrrd"),
        ("to-a/v.nrrd", "a/s.json", "v.nrrd"),
        ("a/v.nrrd", "to-deep/s.json", "../../a/v.nrrd"),
    ],
)
def test_paths_start_from_the_folder_of_the_file_that_is_printed_to(file, output, expected):
    Path("x/deep").mkdir(parents=True)
    Path("to-deep").symlink_to("x/deep")
    Path("to-a").symlink_to("a")
    assert print_to(output, file.format(here=Path.cwd()))["volumes"][0]["file"] == expected
    assert draw(output).any()


def test_a_label_table_is_relative_too():
    Path("a/names").write_text("1 one 255 0 0 0\n")
    keys = ["--set=volumes.0.mode=labels", "--set=volumes.0.labels.table=a/names"]
    assert print_to("a/s.json", "a/v.nrrd", *keys)["volumes"][0]["labels"]["table"] == "./names"


def test_a_copied_scene_draws_the_copy_of_its_data():
    print_to("a/s.json", "a/v.nrrd")
    shutil.copytree("a", "b")
    nrrd("b/v.nrrd", values="7 0 0 0 0 0 0 7")
    assert (draw("b/s.json") != draw("a/s.json")).any()


def test_paths_are_absolute_in_a_pipe_and_in_a_file_without_a_name():
    piped = mvrender("a/v.nrrd", "--print-scene").stdout
    assert json.loads(piped)["volumes"][0]["file"] == str(Path.cwd() / "a/v.nrrd")
    with tempfile.TemporaryFile(dir=".") as file:
        mvrender("a/v.nrrd", "--print-scene", stdout=file)
        file.seek(0)
        assert file.read() == piped
