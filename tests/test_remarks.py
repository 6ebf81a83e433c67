"""Each job has its own remarks: on the terminal after its name, and in its line of --json."""

import json
from pathlib import Path

import nibabel
import numpy as np
import pytest

from harness import mvrender

AWAY = {"camera.position": [50, 0, 0], "camera.target": [99, 0, 0]}
LOOKS_AWAY = "the picture is empty: the camera looks away"
HIDDEN = 'the picture is empty: every volume has "visible": false'
SERIES = (
    't.nrrd: holds 3 volumes; where a scene gives no "channel" or "time", the first (0) is drawn'
)


def nrrd(name, values, sizes="2 2 2"):
    header = f"NRRD0004\ntype: float\ndimension: {len(sizes.split())}\nsizes: {sizes}\n"
    Path(name).write_text(f"{header}encoding: ascii\n\n{' '.join(map(str, values))}\n")


def scene(name, *volumes, **keys):
    Path(name).write_text(json.dumps({"image": {"size": [16, 16]}, "volumes": volumes} | keys))
    return name


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nrrd("v.nrrd", range(8))
    nrrd("t.nrrd", range(24), "2 2 2 3")
    scene("s.json", {"file": "v.nrrd"})
    scene("t.json", {"file": "t.nrrd"})


def run(*arguments, code=0):
    """The messages without the program's name, and each job's remarks."""
    result = mvrender(*arguments, "--backend=cpu", "-q")
    assert result.returncode == code, result.stderr
    said = [line.removeprefix("mvrender: ") for line in result.stderr.decode().splitlines()]
    lines = result.stdout.splitlines() if "--json" in arguments else []
    return said, [json.loads(line)["remarks"] for line in lines]


def batch(*jobs, options=(), code=0):
    lines = (json.dumps({"output": f"{i}.png"} | job) + "\n" for i, job in enumerate(jobs))
    Path("jobs.jsonl").write_text("".join(lines))
    return run("batch", "jobs.jsonl", "--json", *options, code=code)


def test_each_empty_picture_is_named():
    empty, full = {"scene": "s.json", "set": AWAY}, {"scene": "s.json"}
    said, remarks = batch(empty, empty, full, empty)
    assert [len(of_job) for of_job in remarks] == [1, 1, 0, 1]
    assert remarks[0][0].startswith(LOOKS_AWAY)
    assert said == [f"{i}.png: {remarks[0][0]}" for i in (0, 1, 3)]


@pytest.mark.parametrize("options", [[], ["--volume-cache=1"], ["--threads=7"]])
def test_each_job_has_the_remarks_on_a_file_that_they_share(options):
    shared, other = {"scene": "t.json"}, {"scene": "s.json"}
    said, remarks = batch(shared, other, shared, shared, options=options)
    assert remarks == [[SERIES], [], [SERIES], [SERIES]]
    assert said == [f"{i}.png: {SERIES}" for i in (0, 2, 3)]


def test_a_remark_on_a_header_names_the_file_as_each_job_does():
    image = nibabel.Nifti1Image(np.arange(8, dtype=np.uint8).reshape(2, 2, 2), np.eye(4))
    image.set_qform(np.diag([-1, 1, 1, 1]), code=1)
    nibabel.save(image, "a.nii")
    Path("b.nii").symlink_to("a.nii")
    _, remarks = run("s.json", "--each", "a.nii", "b.nii", "a.nii", "-o", "{index}.png", "--json")
    assert [[text[:6] for text in of_job] for of_job in remarks] == [
        ["a.nii:"],
        ["b.nii:"],
        ["a.nii:"],
    ]


def test_each_job_has_the_remark_on_a_table_of_labels():
    Path("v.txt").write_text("1 one 255 0 0 0\n2 two 0 255 0 0\n3 three 0 0 255 0\n4 four 1 x\n")
    job = {"scene": scene("l.json", {"file": "v.nrrd", "mode": "labels"})}
    _, remarks = batch(job, job)
    assert remarks[0] == remarks[1]
    assert [text[:6] for text in remarks[1]] == ["v.txt:"]


def test_a_lone_picture_is_not_named_and_a_file_is_remarked_on_once():
    scene("twice.json", {"file": "t.nrrd"}, {"file": "t.nrrd"})
    assert run("twice.json", "-o", "a.png", "--json") == ([SERIES], [[SERIES]])
    assert run("twice.json", "--print-scene")[0] == [SERIES]


def test_the_one_job_of_a_shard_is_named():
    said, _ = run("t.json", "--turntable=2", "--shard=1/2", "-o", "{index}.png")
    assert said == [f"1.png: {SERIES}"]


@pytest.mark.parametrize(
    "frames",
    [
        ["--turntable=300"],
        ['--set=frames={"count": 300, "keys": {"render.step": [[0, 0.5], [299, 1]]}}'],
    ],
)
def test_a_remark_on_all_frames_takes_two_lines_and_is_in_each_record(frames):
    said, remarks = run("t.json", *frames, "-o", "{index}.png", "--json")
    assert remarks == [[SERIES]] * 300
    assert said == [f"0.png: {SERIES}", f"1.png to 299.png, 299 frames: {SERIES}"]


def test_only_the_empty_frames_of_a_film_are_named():
    visible = [[0, True], [2, False], [6, True], [7, False], [9, True]]
    frames = {"count": 10, "keys": {"volumes.0.visible": visible}}
    said, remarks = run(
        scene("f.json", {"file": "v.nrrd"}, frames=frames), "-o", "{index}.png", "--json"
    )
    assert remarks == [[HIDDEN] if frame in (2, 3, 4, 5, 7, 8) else [] for frame in range(10)]
    names = ["2.png", "3.png to 5.png, 3 frames", "7.png", "8.png"]
    assert said == [f"{name}: {HIDDEN}" for name in names]


def test_a_frame_has_no_remark_on_the_first_frames_file():
    Path("t.nrrd").rename("f0000.nrrd")
    Path("v.nrrd").rename("f0001.nrrd")
    scene("f.json", {"file": "f{frame}.nrrd"}, frames={"count": 2})
    assert run("f.json", "--shard=1/2", "-o", "{index}.png", "--json") == ([], [[]])


def test_pictures_in_a_stream_go_by_their_jobs_index():
    said, _ = run("s.json", "t.json", "-o", "/dev/null")
    assert said == [f"job 1 (t.json): {SERIES}"]


def test_a_job_that_fails_keeps_its_remarks_and_one_that_is_skipped_has_none():
    wrong = {"scene": "t.json", "set": {"volumes.0.mode": "labels", "volumes.0.labels.table": "no"}}
    assert batch({"scene": "t.json"}, wrong, code=2)[1] == [[SERIES], [SERIES]]
    assert batch({"scene": "t.json"}, options=["--skip-existing"]) == ([], [[]])


def test_a_wrong_ending_is_printed_once_and_is_in_each_record():
    said, remarks = run("s.json", "--turntable=3", "-o", "{index}.jpg", "--json")
    assert [text[:17] for (text,) in remarks] == [f"{i}.jpg holds a PNG" for i in range(3)]
    assert said == remarks[0]


def test_a_regression_test_prints_the_remarks_of_its_scenes():
    said, _ = run("test", ".", "--update")
    assert f"./t.png: ./{SERIES}" in said
