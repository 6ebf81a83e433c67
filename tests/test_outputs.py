"""Every output, on a full disk, into a closed pipe, and with its descriptor closed."""

import os
import resource
import subprocess

import numpy as np
import pytest

from harness import COMMAND, mvrender
from smoke_commands import contents, write_inputs

SMALL = "suite/same.json --backend cpu -q"
TEST = "test suite --backend cpu -q --max-pixels 100%"

# OUT stands for the output's name.
TO_FILES = [
    f"{SMALL} -o OUT",
    f"{SMALL} -o OUT --set camera.zoom=0.1 --size 900x900",
    f"{SMALL} -o /dev/null --stats OUT",
    "compare suite/same.png other.png --diff OUT -q",
    f"{TEST} --junit OUT",
    f"{TEST} --html OUT",
]
PRINTING = [line.replace("OUT", "-") for line in TO_FILES] + [
    f"{SMALL} -o - --turntable 9999",
    f"{SMALL} -o /dev/null --turntable 9999 --json",
    "rich.json --print-scene",
    "compare suite/same.png other.png",
    "compare suite/same.png other.png --json",
    "check suite/same.json suite/same.json",
    "info" + " gz.nrrd" * 9,
    "info gz.nrrd --json",
    "presets",
    "presets --json",
    "devices",
    "--help",
    "--version",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    return folder


def with_room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def the_message(result):
    said = result.stderr.decode()
    assert (result.returncode, said.count("mvrender: ")) == (3, 1), said
    return said


@pytest.mark.parametrize("line", TO_FILES)
def test_a_file_that_does_not_fit_leaves_all_as_it_was(folder, line):
    (folder / "whole").unlink(missing_ok=True)
    mvrender(*line.replace("OUT", "whole").split(), cwd=folder)
    before = contents(folder)
    size = len(before[folder / "whole"])
    if line.startswith("test "):  # an old report must go, or it would pass for this run's
        (folder / "whole").unlink()
        del before[folder / "whole"]
    assert "/dev/full: No space left" in the_message(
        mvrender(*line.replace("OUT", "/dev/full").split(), cwd=folder)
    )
    # The lengths of times vary, so the most room is some way short of the whole.
    for name, room in (("whole", 0), ("whole", size - 60), ("fresh", size // 2)):
        arguments = line.replace("OUT", name).split()
        result = mvrender(*arguments, cwd=folder, preexec_fn=with_room_for(room))
        assert f"cannot write {name}: File too large" in the_message(result)
        assert contents(folder) == before


def test_an_update_that_does_not_fit_keeps_the_references(folder):
    before = contents(folder)
    result = mvrender(*TEST.split(), "--update", cwd=folder, preexec_fn=with_room_for(100))
    assert result.returncode == 3
    assert b"film-0001: cannot write suite/film-0001.png: File too large" in result.stderr
    assert contents(folder) == before


def test_the_jobs_that_fit_are_done_and_the_others_can_be_made_up(folder, tmp_path):
    keys = '--set=frames={"count": 3, "keys": {"image.size": [[0, [8, 8]], [1, [99, 99]], [2, [9, 9]]]}}'
    command = [*SMALL.split(), keys, "--skip-existing", "-o", tmp_path / "{frame:1}.png"]
    assert "1.png" in the_message(mvrender(*command, cwd=folder, preexec_fn=with_room_for(500)))
    assert [path.name for path in contents(tmp_path)] == ["0.png", "2.png"]
    assert mvrender(*command, cwd=folder).returncode == 0
    assert len(contents(tmp_path)) == 3


@pytest.mark.parametrize("line", PRINTING)
def test_standard_output_that_is_lost_is_one_error(folder, line):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:
        for cause, how in (
            ("Broken pipe", {"stdout": pipe}),
            ("No space left", {"stdout": full}),
            ("Bad file descriptor", {"preexec_fn": lambda: os.close(1)}),
        ):
            result = mvrender(*line.split(), cwd=folder, **how)
            assert f"cannot write standard output: {cause}" in the_message(result)


def test_messages_that_are_lost_change_no_picture(folder, tmp_path):
    command = ["suite/same.json", "--backend=cpu", "--turntable=40", "-o"]
    with open("/dev/full", "wb") as full:
        ways = [{}, {"stderr": full}, {"preexec_fn": lambda: os.close(2)}]
        for number, how in enumerate(ways):
            output = tmp_path / str(number) / "{frame}.png"
            assert mvrender(*command, output, cwd=folder, **how).returncode == 0
    pictures = list(contents(tmp_path).values())
    assert pictures == pictures[:40] * 3


def test_a_volume_that_is_cut_short_in_use_is_an_error(cpu):
    volume = cpu.volume(np.ones((64, 64, 64), np.uint8), transfer={"opacity": 0.01})
    scene = cpu.write({"image": {"size": [16, 16]}, "volumes": [volume]})
    command = [*COMMAND, scene, "--backend=cpu", "--turntable=9999", "-q", "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        os.truncate(cpu.folder / volume["file"], 0)
        said = process.communicate()[1]
    assert (process.returncode, said.count(b"cut short")) == (3, 1)
