"""Many jobs in one process: where they come from, what is said of them, and what is left behind."""

import contextlib
import json
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

from fake_gpu import PREFER_GPU, fake_gpu_env
from harness import COMMAND, IS_SANITIZED, ROOT, capped, existing, mvrender, read_png

KNOT, ORBITAL = ROOT / "data/knot.nrrd", ROOT / "data/orbital.nrrd"
SCENE = {"image": {"size": [32, 24]}, "volumes": [{"file": str(KNOT)}]}
LONGEST_FILM = '{"scene": "s.json", "output": "{index}.png", "set": {"frames.count": 1000000}}'
PATIENCE = 300  # seconds after which a wait counts as a hang


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("s.json", SCENE)


def save(name, *values):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (value if isinstance(value, str) else json.dumps(value) for value in values)
    path.write_text("".join(line + "\n" for line in lines))
    return path


def run(*arguments, code=0, **settings):
    result = mvrender("--backend=cpu", *arguments, **settings)
    assert result.returncode == code, result.stderr.decode(errors="replace")
    return result


def alone(*arguments):
    return run(*arguments, "-o", "-").stdout


def files(folder="out"):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def turn(azimuth, output=None):
    return {
        "scene": "s.json",
        "output": output or f"out/{azimuth}.png",
        "set": {"camera.azimuth": azimuth},
    }


@contextlib.contextmanager
def started(*arguments, before=(), **settings):
    command = [*before, *COMMAND, "--backend=cpu", *map(str, arguments)]
    with subprocess.Popen(command, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    end = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < end
        time.sleep(0.002)
    return found


def test_many_scenes_give_what_each_gives_alone():
    save("a/b.json", SCENE | {"volumes": [{"file": str(ORBITAL)}]})
    piped = json.dumps(SCENE | {"camera": {"zoom": 2}}).encode()
    run("s.json", "a/b.json", "-", "-o", "out/{index:2}/{name}.png", input=piped)
    assert files() == {
        "00/s.png": alone("s.json"),
        "01/b.png": alone("a/b.json"),
        "02/stdin.png": alone("s.json", "--set=camera.zoom=2"),
    }


def test_each_puts_every_file_in_the_first_volume():
    subjects = {"sub-1": KNOT, "{frame} %s $(x)": ORBITAL}
    for folder, volume in subjects.items():
        Path(folder).mkdir()
        shutil.copy(volume, f"{folder}/T1.nrrd")
    scene = save(
        "qc/qc.json", SCENE | {"volumes": [{"file": "none", "transfer": {"color": "hot"}}]}
    )
    run(scene, "--each", *(f"{name}/T1.nrrd" for name in subjects), "-o", "out/{dir}-{name}.png")
    assert files() == {
        f"{name}-T1.png": alone(scene, f"--set=volumes.0.file={volume}")
        for name, volume in subjects.items()
    }


def test_each_without_a_scene_takes_a_quick_look_at_each():
    run("--each", KNOT, ORBITAL, "--size=20x20", "-o", "out/{name}.png")
    assert files() == {f"{path.stem}.png": alone(path, "--size=20x20") for path in (KNOT, ORBITAL)}


def test_a_job_list_names_files_from_its_own_folder():
    save("jobs/deep/s.json", SCENE)
    shutil.copy(ORBITAL, "jobs/o.nrrd")
    save(
        "jobs/list.jsonl",
        {"scene": "deep/s.json", "output": "out/set.png", "set": {"volumes.0.file": "o.nrrd"}},
        "",
        "// a comment",
        {"scene": {"volumes": [{"file": "o.nrrd"}]}, "output": "out/inline.png"},
        {"scene": "o.nrrd", "output": "out/{name}{index}.png", "set": {"camera.zoom": 5}},
        {"scene": "o.nrrd"},
    )
    options = ["--size=32x24", "--set=camera.zoom=2"]
    run("batch", "jobs/list.jsonl", "-o", "out/{index}.png", *options)
    of_scene = alone("jobs/deep/s.json", "--set=volumes.0.file=jobs/o.nrrd", *options)
    quick = alone("jobs/o.nrrd", *options)
    assert files("jobs/out") == {"inline.png": of_scene, "set.png": of_scene, "o2.png": quick}
    assert files() == {"3.png": quick}


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_job_list_may_be_saved_on_any_system(encoding, ending):
    lines = [json.dumps(turn(1, "out/é.png"), ensure_ascii=False), "{", json.dumps(turn(2))]
    Path("list").write_bytes(ending.join(lines).encode(encoding))
    assert b"list: line 2, column 2" in run("batch", "list", code=2).stderr
    assert list(files()) == ["2.png", "é.png"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["", "// all", json.dumps([turn(1), turn(2)], indent=1)], "is not JSON Lines"),
        ([json.dumps(turn(1), indent=1).replace("\n", " \n")], "is not JSON Lines"),
        (["scene;output", *["s.json;out/1.png"] * 9], "line 1: .*\n.*: is a table or a list"),
        (["/a/s.json"] * 9, "line 1: '/a/s.json' is not a JSON object\n.*: is a table or a list"),
        ([{"Scene": "s.json"}], "line 1: unknown key 'Scene'; did you mean 'scene'"),
    ],
)
def test_what_is_no_job_list_is_called_what_it_is(lines, expected):
    said = run("batch", save("list", *lines), "-q", code=2).stderr.decode()
    assert re.fullmatch(f"mvrender: list: {expected}.*\n", said)


def test_an_empty_job_list_is_remarked_on():
    assert run("batch", save("list", "", "// none"), "-q").stderr.endswith(b"has no jobs\n")


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: "7\r\n" * (10**7 + 1), "list: has more than the limit of 10000000 lines"),
        (lambda: " " * 2**26 + "{}", "list: line 1 is longer than 64 MiB"),
        (lambda: turn(1, "{" * 2**20), "longer than the limit of 4095 bytes"),
        (lambda: turn(1, "{index:20}" * 300), "longer than the limit of 4095 bytes"),
        (lambda: "\n".join([LONGEST_FILM] * 11), "more than 10000000 pictures"),
    ],
)
def test_a_job_list_past_a_limit(make, expected):
    code, said = capped("batch", save("list", make()), "--backend=cpu", "-q")
    Path("list").unlink()
    assert (code, said.count("mvrender: "), expected in said) == (2, 1, True), said


def test_frames_that_are_first_only_counted_are_still_checked():
    jobs = [turn(0, "out/{frame}.png") | {"set": {"frames.count": 10100}}, turn(0, "out/10099.png")]
    assert b"line 2: it would be written to" in run("batch", save("list", *jobs), code=2).stderr
    assert not Path("out").exists()


def test_jobs_from_a_pipe_are_done_as_their_lines_arrive():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with started("batch", "-", "--json", **pipes) as process:
        for azimuth in (1, 2, 3):
            process.stdin.write(json.dumps(turn(azimuth)).encode() + b"\n")
            assert select.select([process.stdout], [], [], PATIENCE)[0]
            assert read_png(Path(json.loads(process.stdout.readline())["output"])).any()
        process.stdin.close()
        assert process.wait(PATIENCE) == 0


def test_failed_jobs_are_reported_the_rest_go_on_and_the_highest_code_wins():
    save(
        "list",
        {"scene": "none.json", "output": "out/0.png"},
        turn(1, "/dev/null/1.png"),
        turn(2),
        '{"scene": "s.json", "output": "out/3.png",}',
        {"scene": "s.json", "outpt": "out/4.png"},
        {"scene": "s.json"},
        {"scene": "s.json", "output": "s.json"},
        {"scene": "s.json", "output": "-"},
        turn("far"),
        turn(9),
    )
    result = run("batch", "list", "--json", "--quiet", code=2)
    found = records(result)
    assert [job["index"] for job in found] == list(range(10))
    assert [job["exit_code"] for job in found] == [2, 2, 0, 2, 2, 2, 2, 2, 2, 0]
    assert list(files()) == ["2.png", "9.png"]
    errors = [job["error"] for job in found if job["status"] == "failed"]
    expected = [
        "list: line 1: none.json: cannot open",
        "cannot write /dev/null/1.png",
        "list: line 4, column 42: a comma must not follow",
        "list: line 5: unknown key 'outpt'; did you mean 'output'",
        "list: line 6: the key 'output' is missing",
        "list: line 7: s.json: the output is a PNG",
        "list: line 8: the picture and --json cannot both",
        "list: line 9: s.json: camera.azimuth: expected a number",
    ]
    for error, start in zip(errors, expected, strict=True):
        assert error.startswith(start)
        assert error in result.stderr.decode()
    assert b"2 done, 0 skipped, 8 failed" in result.stderr
    run("batch", save("list", 7, turn(1, "/dev/full")), code=3)


def test_a_json_line_is_json_whatever_the_name():
    name = os.fsdecode(b'a"\n\xff')
    (job,) = records(run(save(f"{name}.json", SCENE), "-o", "{name}.png", "--json"))
    assert (job["output"], job["status"], job["backend"]) == ('a"\n?.png', "done", "cpu")
    assert job["render_ms"] > 0
    assert Path(f"{name}.png").exists()


@pytest.mark.parametrize("other", ["out/1.png", "./out//x/../1.png", "link/out/1.png"])
def test_two_jobs_with_one_output_are_refused_before_any_is_drawn(other):
    Path("link").symlink_to(".")
    jobs = save("list", turn(1), *map(turn, range(2, 200)), turn(0, other))
    said = run("batch", jobs, "--shard=1/2", code=2).stderr.decode()
    assert re.fullmatch(r"mvrender: list: line 200: .* as an earlier job is.*\n", said)
    assert not Path("out").exists()


def test_scenes_with_one_name_are_refused():
    said = run("s.json", save("a/s.json", SCENE), "-o", "out/{name}.png", code=2).stderr
    assert b"a/s.json would be written to out/s.png" in said
    assert not Path("out").exists()


def test_in_a_pipe_a_name_may_come_again_but_not_within_one_film():
    jobs = save("list", turn(90, "out/1.png"), turn(1), turn(2)).read_bytes()
    run("batch", "-", input=jobs)
    assert files() == {f"{n}.png": alone("s.json", f"--set=camera.azimuth={n}") for n in (1, 2)}
    assert b"put {frame} in" in run("batch", "-", "--turntable=2", input=jobs, code=2).stderr


def test_shards_deal_out_the_jobs():
    command = ["s.json", "--turntable=7", "--json", "-o"]
    run(*command, "whole/{frame}.png")
    shards = [records(run(*command, "out/{frame}.png", f"--shard={i}/3")) for i in range(3)]
    assert [[job["index"] for job in shard] for shard in shards] == [[0, 3, 6], [1, 4], [2, 5]]
    assert files() == files("whole")
    assert not run(*command, "none/{frame}.png", "--shard=8/9", "--stats=stats").stdout
    assert json.loads(Path("stats").read_text())["render_ms"] == []


def test_progress_is_plain_lines_but_not_for_one_picture_or_when_quiet():
    command = ["s.json", "--turntable=2", "-o", "out/{frame:1}.png"]
    lines = (
        rb"\[1/2\] done out/0.png\n\[2/2\] done out/1.png\n2 done, 0 skipped, 0 failed in .* s\n"
    )
    assert re.fullmatch(lines, run(*command).stderr)
    assert not run(*command, "--quiet").stderr
    assert not run("s.json", "-o", "one.png").stderr


def test_a_terminal_gets_a_bar_with_the_time_left_below_the_messages():
    jobs = save("list", turn(1), turn("far"), turn(3))
    reader, terminal = pty.openpty()
    run("batch", jobs, stderr=terminal, env={"TERM": "xterm"}, code=2)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(reader, "rb", buffering=0) as stream:
        while more := stream.read(4096):
            shown += more
    assert re.search(rb"\[#{10}-{20}\] 1/3 .* \d+:\d\d left", shown)
    kept = [line.split(b"\r\x1b[K")[-1] for line in shown.split(b"\r\n")]
    assert [line[:14] for line in kept] == [b"mvrender: list", b"2 done, 0 skip", b""]


@pytest.mark.parametrize(("threads", "size"), [(1, "32x24"), (7, "32x24"), (2, "400x300")])
def test_frames_reach_standard_output_in_order(threads, size):
    command = ["s.json", "--turntable=12", f"--threads={threads}", f"--size={size}"]
    run(*command, "-o", "out/{frame}.png")
    assert alone(*command) == b"".join(files().values())


def test_a_closed_pipe_ends_the_run():
    reader, writer = os.pipe()
    os.close(reader)
    said = run("s.json", "--turntable=100000", "-o", "-", stdout=writer, code=3).stderr
    os.close(writer)
    assert said.count(b"mvrender: cannot write standard output") == 1
    assert b"99999 not tried" in said


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_the_manuals_ffmpeg_line_makes_a_film():
    manual = (ROOT / "docs/batches.md").read_text()
    line = re.search(r"^mvrender (.* \|\n?.*ffmpeg .*)$", manual, re.M)[1]
    save("scene.json", SCENE)
    subprocess.run(["bash", "-o", "pipefail", "-c", f'"$@" {line}', "-", *COMMAND], check=True)
    decode = ["ffmpeg", "-i", "turn.mp4", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    film = subprocess.run(decode, capture_output=True, check=True).stdout
    film = np.frombuffer(film, np.uint8).reshape(360, 24, 32, 3)
    first, quarter = (read_png(alone("s.json", f"--set=camera.azimuth={a}")) for a in (30, 120))
    assert np.abs(film[90] - quarter).mean() < np.abs(film[90] - first).mean() / 2


def chunks(data):
    at = 8
    while at < len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        yield name, data[at + 8 : at + 8 + length]
        at += length + 12


@pytest.mark.parametrize("size", ["1x1", "700x500", "30000x3", "3001x1500"])
def test_a_png_is_the_same_on_any_threads_and_by_any_route(size):
    """The largest is drawn in two strips, which a batch joins before it encodes them."""
    options = ["s.json", f"--size={size}", "--set=image.background=[0.1,0.2,0.3,0.4]"]
    options += ["--set=image.bit_depth=16"] * (size == "700x500")
    options += ["--set=camera.zoom=0.2"]
    expected = alone(*options, "--threads=1")
    assert alone(*options, "--threads=5") == expected
    run(*options, "--turntable=2", "--threads=200", "-o", "out/{frame}.png")
    assert files()["0000.png"] == expected
    width, height = map(int, size.split("x"))
    rows = zlib.decompress(b"".join(data for name, data in chunks(expected) if name == b"IDAT"))
    assert len(rows) == height * (1 + width * (8 if size == "700x500" else 4))


def test_a_pngs_text_is_the_program_and_the_pixel_revision():
    revision = re.search(rb"revision (\d+)", run("--version").stdout)[1]
    found = [item for item in chunks(alone("s.json")) if item[0] not in (b"IHDR", b"IDAT", b"IEND")]
    assert found == [(b"tEXt", b"Software\0mvrender"), (b"tEXt", b"Pixel revision\0" + revision)]


# Its strips take so long that the file is open nearly all the time.
HUGE = ["s.json", "--size=20000x20000", "--threads=1", "-o", "out/huge.png"]


def is_writing(process):
    with contextlib.suppress(OSError):
        links = (os.readlink(path) for path in Path(f"/proc/{process.pid}/fd").iterdir())
        return any(link.startswith(f"{Path.cwd()}/out/") for link in links)


def has_nameless_files():
    with contextlib.suppress(OSError):
        return not os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_picture_leaves_the_old_one_and_nothing_else(number):
    if number == signal.SIGKILL and not has_nameless_files():
        pytest.skip("this file system has no nameless files")
    save("out/huge.png", "old")
    with started(*HUGE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until(lambda: is_writing(process))
        process.send_signal(number)
        assert process.wait(PATIENCE) == -number
    assert files() == {"huge.png": b"old\n"}


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_without_nameless_files_a_signal_removes_the_temporary_one():
    Path("out").mkdir()
    like_nfs = ["strace", "-Dfqo/dev/null", "-Pout/.", "-einject=openat:error=EOPNOTSUPP"]
    with started(*HUGE, before=like_nfs) as process:
        wait_until(lambda: list(Path("out").glob(".mvrender*")))
        process.terminate()
        assert process.wait(PATIENCE) == -signal.SIGTERM
    assert files() == {}


def test_a_killed_batch_resumes_to_the_same_files():
    command = ["s.json", "--turntable=400", "-q", "-o"]
    with started(*command, "out/{frame}.png") as process:
        wait_until(Path("out/0002.png").exists)
        process.send_signal(signal.SIGKILL if has_nameless_files() else signal.SIGTERM)
        process.wait(PATIENCE)
    left = len(files())
    resumed = records(run(*command, "out/{frame}.png", "--skip-existing", "--json"))
    assert sum(job["status"] == "skipped" for job in resumed) == left
    run(*command, "whole/{frame}.png")
    assert files() == files("whole")


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer holds on to freed memory")
def test_ten_thousand_jobs_take_no_more_memory_than_five_hundred(cpu):
    volume = cpu.volume(np.arange(8, dtype=np.uint8).reshape(2, 2, 2), transfer={"opacity": 0.1})
    save("s.json", {"image": {"size": [8, 8]}, "volumes": [volume]})
    peaks = []
    for count in (500, 10000):  # both fill the pipeline
        run("batch", save("list", *map(turn, range(count))), "--threads=2", "--stats=stats", "-q")
        stats = json.loads(Path("stats").read_text())
        assert len(stats["render_ms"]) == count
        peaks.append(stats["peak_host_bytes"])
    assert peaks[1] < peaks[0] + 2**21  # 200 bytes a job; the threads' heaps vary by half of that


@pytest.mark.parametrize(("options", "is_kept"), [([], True), (["--volume-cache=1"], False)])
def test_a_volume_is_kept_for_the_next_job_within_the_budget(cpu, options, is_kept):
    voxels = np.random.default_rng(0).integers(0, 256, (40, 40, 40), np.uint8)
    save("s.json", SCENE | {"volumes": [cpu.volume(voxels)]})  # so small that it is not mapped
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    bytes_read = []
    with started("batch", "-", "--json", *options, **pipes) as process:
        for azimuth in (1, 2):
            process.stdin.write(json.dumps(turn(azimuth)).encode() + b"\n")
            assert json.loads(process.stdout.readline())["status"] == "done"
            bytes_read.append(int(existing(Path(f"/proc/{process.pid}/io")).read_text().split()[1]))
    assert (bytes_read[1] - bytes_read[0] < voxels.size) == is_kept


@pytest.mark.parametrize("threads", [1, 5])
def test_a_framebuffer_keeps_nothing_of_an_earlier_picture(harness, threads):
    """The subject and the overlays move, and every third picture has none of the overlays."""
    overlays = {"caption": "Knot", "outlines": True, "orientation": True}
    changes = [
        {"camera.zoom": 0.3, "camera.target": [12 * i, 0, 0]}
        | ({"overlays": overlays} if i % 3 else {})
        for i in range(12)
    ]
    jobs = [
        {"scene": "s.json", "output": f"out/{i}.png", "set": it} for i, it in enumerate(changes)
    ]
    common = ["--size=96x64", "--exact"]
    run("batch", save("list", *jobs), *common, f"--backend={harness.backend}", "--threads", threads)
    for i, change in enumerate(changes):
        options = [f"--set={path}={json.dumps(value)}" for path, value in change.items()]
        assert files()[f"{i}.png"] == alone("s.json", *common, *options)


def on_fake_gpu(*arguments, **settings):
    result = mvrender(*arguments, "-q", "--json", env=fake_gpu_env(**settings))
    assert b"leaked" not in result.stderr
    return result.returncode, records(result), result.stderr.decode()


@pytest.fixture
def speck(cpu):
    """Each black picture is explained by a search of its volume, so this scene's is tiny."""
    volume = cpu.volume(np.ones((2, 2, 2), np.uint8), transfer={"color": "white", "opacity": 0.5})
    save("s.json", SCENE | {"volumes": [volume]})


def calls_to_the_driver(*arguments):
    """The number of a call near the end of the last picture. It leaves room for one call more or
    less, since timing decides whether a further picture gets a framebuffer of its own."""
    said = on_fake_gpu(*arguments, FAKE_TRACE=1)[2]
    return max(map(int, re.findall(r"fake: call (\d+) cuStreamSynchronize", said))) - 1


def test_the_gpu_is_kept_and_one_failure_costs_only_its_job(speck):
    command = ["batch", save("list", *map(turn, range(3))), "--backend=cuda"]
    one = calls_to_the_driver(*command, "--shard=0/3")
    two = calls_to_the_driver(*command, "--shard=0/2")
    assert two < 2 * one
    code, jobs, said = on_fake_gpu(*command, FAKE_FAIL_AT=two)
    assert (code, [job["backend"] for job in jobs]) == (3, ["cuda", None, "cuda"])
    assert "list: line 2: s.json: " in said
    code, jobs, said = on_fake_gpu(*command, *PREFER_GPU, FAKE_FAIL_AT=two)
    assert (code, [job["backend"] for job in jobs]) == (0, ["cuda", "cpu", "cuda"])
    assert "drawing on the CPU" in said
    assert files()["1.png"] == alone("s.json", "--set=camera.azimuth=1")


@pytest.mark.parametrize("fault", [700, 702, 719])
def test_cuda_is_left_alone_after_an_error_that_sticks_to_the_process(speck, fault):
    command = ["batch", save("list", *map(turn, range(4))), "--backend=cuda"]
    sticky = {"FAKE_FAIL_AT": calls_to_the_driver(*command, "--shard=0/2"), "FAKE_ERROR": fault}
    code, jobs, said = on_fake_gpu(*command, **sticky)
    assert (code, [job["backend"] for job in jobs]) == (3, ["cuda", None])
    assert "only a new process can use CUDA again" in said
    code, jobs, said = on_fake_gpu(*command, *PREFER_GPU, FAKE_TRACE=1, **sticky)
    assert (code, [job["backend"] for job in jobs]) == (0, ["cuda", "cpu", "cpu", "cpu"])
    assert (said.count("drawing the rest on the CPU"), said.count("cuCtxCreate")) == (1, 1)


def test_a_gpu_that_keeps_failing_is_given_up():
    save("s.json", SCENE | {"volumes": [{"file": str(KNOT), "transfer": {}}]})
    jobs = save("list", *map(turn, range(6)))
    code, jobs, said = on_fake_gpu("batch", jobs, *PREFER_GPU, FAKE_MEMORY=1000)
    assert (code, [job["backend"] for job in jobs]) == (0, ["cpu"] * 6)
    assert "failed 3 jobs in a row" in said


def test_a_gpu_that_does_not_start_ends_a_cuda_run_at_once():
    command = ["s.json", "--turntable=500", "-o", "out/{frame}.png", "--backend=cuda"]
    code, jobs, said = on_fake_gpu(*command, FAKE_FAIL_AT=1)
    assert (code, len(jobs), said.count("mvrender: ")) == (3, 1, 1)


@pytest.mark.parametrize("kind", ["--turntable=300", "--set=frames.count=40"])
def test_one_device_named_twice_shares_the_jobs_between_two_engines(speck, kind):
    command = ["s.json", kind, "-o", "out/{frame}.png", "--backend=cuda"]
    code, jobs, said = on_fake_gpu(*command, "--device=0,0")
    assert code == 0, said
    assert [job["frame"] for job in jobs] == list(range(len(files())))
    assert {job["engine"] for job in jobs} == {0, 1}


def test_all_devices_are_those_that_are_there(speck):
    command = ["s.json", "--turntable=2", "-o", "/dev/null"]
    assert [job["backend"] for job in on_fake_gpu(*command, "--device=all")[1]] == ["cuda"] * 2
    code, jobs, said = on_fake_gpu(*command, "--device=0,1")
    assert (code, jobs, "numbered 0 to 0" in said) == (2, [], True)
    run(*command, "--backend=auto", "--device=all", env={"CUDA_VISIBLE_DEVICES": ""})


@pytest.mark.parametrize("kind", ["--turntable=60", "--set=frames.count=60"])
def test_two_engines_on_a_gpu_draw_the_cpus_pictures(gpu, kind):
    run("s.json", kind, "-o", "cpu/{frame}.png")
    run("s.json", kind, "-o", "out/{frame}.png", "--backend=cuda", "--exact", "--device=0,0")
    assert files() == files("cpu")


def workers_of(parent):
    """The mvrender processes below a process."""
    found = []
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{parent}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                is_worker = Path(f"/proc/{child}/comm").read_text() == "mvrender\n"
                found += [child] if is_worker else workers_of(child)
    return found


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
def test_under_gnu_parallel_a_killed_workers_share_is_run_again():
    arguments = ["s.json", "--turntable=300", "--backend=cpu", "-o"]
    output = "out/{name} {} $(touch x) ':::' {frame}.png"
    script = [ROOT / "scripts/parallel-shards.sh", "3", *arguments, output]
    env = os.environ | {"MVRENDER": COMMAND[-1], "PARALLEL_HOME": str(Path.cwd())}
    with subprocess.Popen(script, env=env) as process:
        worker = wait_until(lambda: workers_of(process.pid))[0]
        os.kill(worker, signal.SIGKILL)
        assert process.wait(PATIENCE) == 0
    run(*arguments, output.replace("out/", "whole/"))
    assert files() == files("whole")
    assert not Path("x").exists()
    script[2] = "none.json"
    assert subprocess.run(script, env=env, check=False).returncode != 0
