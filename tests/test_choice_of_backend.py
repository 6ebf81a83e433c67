"""--backend auto takes the back end that is estimated to finish the whole command first."""

import json

import numpy as np
import pytest

AUTO = ["--backend=auto", "--threads=1"]


def fog(harness, side, opacity=0.01):
    voxels = np.random.default_rng(0).integers(50, 200, (64, 64, 64), np.uint8)
    look = {"transfer": {"color": "viridis", "opacity": opacity}, "shading": True}
    return {"image": {"size": [side, side]}, "volumes": [harness.volume(voxels, **look)]}


def test_a_small_picture_does_not_start_the_gpu(cpu, fake):
    outcome = fake.draw(*AUTO, scene=fog(cpu, 64), FAKE_TRACE=1)
    stats = outcome.stats
    assert (stats["backend"], stats["backend_reason"]) == ("cpu", "it is estimated to finish first")
    assert stats["estimated_cpu_ms"] < stats["estimated_gpu_ms"]
    assert "cuInit" not in outcome.said


@pytest.mark.parametrize(
    ("side", "options"),
    [
        (2000, []),
        (500, ["--set=image.supersample=4"]),
        (200, ["--turntable=100", "-o", "/dev/null"]),
    ],
)
def test_much_work_goes_to_the_gpu(cpu, fake, side, options):
    stats = fake.draw(*AUTO, *options, scene=fog(cpu, side)).stats
    assert stats["backend"] == "cuda"
    assert stats["estimated_cpu_ms"] > stats["estimated_gpu_ms"]


def test_the_estimate_follows_the_cores_and_what_hides_the_rest(cpu, fake):
    def estimate(*options, opacity=0.01):
        return fake.draw(*AUTO, *options, scene=fog(cpu, 2000, opacity)).stats["estimated_cpu_ms"]

    alone = estimate()
    assert estimate("--threads=4") == pytest.approx(alone / 4, abs=1)
    assert estimate(opacity=0.9) < alone / 4


def test_a_list_moves_to_the_gpu_at_its_first_large_job(cpu, fake):
    jobs = cpu.folder / "jobs.jsonl"
    lines = [{"scene": fog(cpu, side)} for side in (32, 2000, 32)]
    jobs.write_text("".join(json.dumps(line) + "\n" for line in lines))
    printed = fake.run("batch", jobs, "-o", "/dev/null", "--json", "-q", *AUTO).printed
    assert [json.loads(line)["backend"] for line in printed.splitlines()] == ["cpu", "cuda", "cuda"]


@pytest.mark.parametrize("options", [["--backend=cuda"], [*AUTO, "--device=0"]])
def test_a_gpu_that_is_named_needs_no_estimate(fake, options):
    stats = fake.draw(*options).stats
    assert (stats["backend"], stats["backend_reason"]) == ("cuda", "it was asked for")
    assert stats["estimated_cpu_ms"] is None


def test_the_reason_says_when_there_is_no_gpu(fake):
    stats = fake.draw(*AUTO, "--device=0", FAKE_FAIL="cuInit", FAKE_ERROR=100).stats
    assert (stats["backend"], stats["backend_reason"]) == ("cpu", "there is no GPU")
