"""An input that changes while it is in use fails what it touched, and nothing else."""

import bz2
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import COMMAND, mvrender, read_png

SIDE, FRAMES = 64, 200
HEADER = f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: {SIDE} {SIDE} {SIDE}\nencoding: raw\n"
PNG = b"\x89PNG\r\n\x1a\n"


def ball(x):
    offsets = np.indices((SIDE,) * 3) - np.reshape([32, 32, x], (3, 1, 1, 1))
    return (200 * ((offsets**2).sum(axis=0) < 225)).astype(np.uint8).tobytes()


OLD, NEW = ball(24), ball(40)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.nhdr").write_text(HEADER + "data file: v.raw\n")
    Path("v.raw").write_bytes(OLD)
    Path("other.nrrd").write_bytes(f"{HEADER}\n".encode() + OLD)


def without_guesses(said):
    return "".join(line for line in said.splitlines() if "--as overrules this" not in line)


def start(*arguments):
    command = [*COMMAND, "--threads=2", *arguments, "--backend=cpu", "-q"]
    with open("said", "wb") as said:
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=said, pipesize=4096)


def interrupted(change, *arguments):
    """Make the change once output has begun, while the full pipe holds the command back."""
    with start(*arguments) as process:
        first = os.read(process.stdout.fileno(), 1)
        change()
        rest = process.communicate()[0]
    return process.returncode, first + rest, Path("said").read_text()


def overwrite(path):
    with path.open("r+b") as file:
        file.seek(-len(NEW), os.SEEK_END)
        file.write(NEW)


def overwrite_and_restore_time(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def overwrite_through_another_name(path):
    os.link(path, "alias")
    overwrite(Path("alias"))


def truncate(path):
    os.truncate(path, 0)


def replace(path):
    Path("new").write_bytes(path.read_bytes()[: -len(NEW)] + NEW)
    Path("new").rename(path)


def frames_of(stream):
    return [read_png(PNG + rest).tobytes() for rest in stream.split(PNG)[1:]]


def turntable(name):
    return (
        name,
        "--set=volumes.0.mode=mip",
        "--set=render.quality=fast",
        "--size=48x48",
        f"--turntable={FRAMES}",
        "-o",
        "-",
    )


@pytest.mark.parametrize(("name", "data"), [("v.nhdr", "v.raw"), ("other.nrrd", "other.nrrd")])
@pytest.mark.parametrize(
    "change", [overwrite, overwrite_and_restore_time, overwrite_through_another_name, truncate]
)
def test_no_frame_is_written_after_its_volume_is_rewritten(name, data, change):
    film = frames_of(mvrender(*turntable(name), "--backend=cpu").stdout)
    code, output, said = interrupted(lambda: change(Path(data)), *turntable(name))
    frames = frames_of(output)
    assert code == 3
    assert 0 < len(frames) < len(film)
    assert frames == film[: len(frames)]
    assert f"{data}: " in said
    assert "while it was in use" in said


@pytest.mark.parametrize(
    "change",
    [
        replace,
        Path.unlink,
        lambda path: path.rename("moved"),
        lambda path: path.chmod(0o400),
        lambda path: os.link(path, "backup"),
    ],
)
def test_a_change_that_leaves_the_mapped_voxels_alone_is_harmless(change):
    film = mvrender(*turntable("v.nhdr"), "--backend=cpu").stdout
    code, output, said = interrupted(lambda: change(Path("v.raw")), *turntable("v.nhdr"))
    assert (code, without_guesses(said)) == (0, "")
    assert frames_of(output) == frames_of(film)


@pytest.mark.parametrize("change", [overwrite, truncate])
def test_failed_frames_leave_no_file_and_other_jobs_go_on(change):
    count = 200
    arguments = ["--each", "v.nhdr", "other.nrrd", "--size=8x8", f"--turntable={count}", "--json"]
    code, output, _ = interrupted(
        lambda: change(Path("v.raw")), *arguments, "-o", "out/{index}.png"
    )
    jobs = [json.loads(line) for line in output.splitlines()]
    assert code == 3
    assert jobs[count - 1]["status"] == "failed"
    assert [job["status"] for job in jobs[count:]] == ["done"] * count
    done = {job["output"] for job in jobs if job["status"] == "done"}
    assert set(map(str, Path("out").iterdir())) == done


def test_each_of_many_mapped_files_is_checked():
    count = 300
    for number in range(count):
        with open(f"{number}.raw", "wb") as file:
            file.truncate(len(OLD))
    Path("0.raw").write_bytes(OLD)
    layout = {"size": [SIDE] * 3, "type": "uint8"}
    volumes = [{"file": f"{number}.raw", "raw": layout} for number in range(count)]
    Path("s.json").write_text(json.dumps({"volumes": volumes}))
    code, _, said = interrupted(lambda: overwrite(Path("299.raw")), *turntable("s.json"))
    assert code == 3
    assert "299.raw: changed while it was in use" in said


@pytest.mark.parametrize("change", [overwrite, replace])
def test_voxels_are_not_loaded_under_an_older_header(change):
    """All headers are read first. Then a slow volume is decoded, and meanwhile the other changes."""
    noise = np.random.default_rng(0).bytes(1 << 20)
    Path("slow.bz2").write_bytes(bz2.compress(noise) * 16)
    slow = HEADER.replace("64", "256").replace("raw", "bzip2")
    Path("slow.nhdr").write_text(slow + "data file: slow.bz2\n")
    Path("s.json").write_text(
        json.dumps(
            {"volumes": [{"file": name, "transfer": {}} for name in ("slow.nhdr", "v.nhdr")]}
        )
    )
    with start("s.json", "--threads=1", "--size=8x8", "-o", "out.png") as process:
        while "slow.bz2" not in Path(f"/proc/{process.pid}/maps").read_text():
            assert process.poll() is None
        process.send_signal(signal.SIGSTOP)
        change(Path("v.raw"))
        process.send_signal(signal.SIGCONT)
    assert process.returncode == 3
    assert "v.nhdr: changed while it was in use" in Path("said").read_text()
    assert not Path("out.png").exists()


JOBS = 500


def write_list(name, folder):
    quick = {"image.size": [16, 16], "volumes.0.mode": "mip", "render.quality": "fast"}
    line = {"scene": "other.nrrd", "set": quick}
    lines = (json.dumps(line | {"output": f"{folder}/{n}.png"}) + "\n" for n in range(JOBS))
    Path(name).write_text("".join(lines))


def append_to_list():
    with open("jobs.jsonl", "a") as file:
        file.write("\n")


@pytest.mark.parametrize("shard", ["0/2", "1/2"])
@pytest.mark.parametrize(
    "change",
    [
        lambda: shutil.copyfile("new.jsonl", "jobs.jsonl"),
        lambda: truncate("jobs.jsonl"),
        append_to_list,
    ],
)
def test_a_rewritten_job_list_fails_its_remaining_jobs_once(change, shard):
    write_list("jobs.jsonl", "old")
    write_list("new.jsonl", "new")
    code, output, said = interrupted(change, "batch", "jobs.jsonl", "--json", "--shard", shard)
    *earlier, last = (json.loads(line)["status"] for line in output.splitlines())
    assert (code, set(earlier), last) == (3, {"done"}, "failed")
    assert said.count("changed while it was in use") == 1
    assert "jobs.jsonl, from line" in said
    assert not Path("new").exists()


@pytest.mark.parametrize("names", [("new.jsonl", "jobs.jsonl"), ("jobs.jsonl", "moved.jsonl")])
def test_a_job_list_may_be_renamed_or_replaced_by_a_rename(names):
    write_list("jobs.jsonl", "old")
    write_list("new.jsonl", "new")
    code, _, said = interrupted(lambda: os.rename(*names), "batch", "jobs.jsonl", "--json")
    assert (code, without_guesses(said)) == (0, "")
    assert len(list(Path("old").iterdir())) == JOBS
