"""The GPU's host side over a fake driver (fake_driver.c): failures, clean-up and the cache."""

import itertools
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from random_scenes import mixed_scene
from studio import COMMAND, existing, read_png


@pytest.fixture
def fake(cpu):
    """Runs a scene of two volumes, and checks that nothing is left on the device."""
    volumes = [
        cpu.volume(np.full(shape, 9, kind), transfer={"opacity": 0.1})
        for shape, kind in (((64, 64, 64), "int16"), ((5, 5, 5), "float64"))
    ]
    scene = cpu.write({"image": {"size": [48, 36]}, "volumes": volumes})

    def run(*options, driver="fake_driver", scene=scene, **settings):
        folder = existing(Path(COMMAND[-1]).parent / "tests" / driver)
        env = {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
        env |= {name: str(value) for name, value in settings.items()}
        result = cpu.run(scene, "--backend=cuda", "--stats=-", *options, env=env)
        assert b"leaked" not in result.stderr
        return result.returncode, result.stdout.decode(), result.stderr.decode()

    return run


def number(stats, key):
    return float(re.search(rf'"{key}":\s*([\d.]+)', stats)[1])


@pytest.mark.parametrize("binding", ["refs", "objects"])
def test_each_call_failing_in_turn_is_reported_and_cleaned_up(cpu, fake, binding):
    for call in itertools.count(1):
        code, _, said = fake("--binding", binding, FAKE_FAIL_AT=call)
        if "fake: failed" not in said:
            break
        assert (code, said.count("mvrender: ")) == (3, 1), said
        assert "a fake failure" in said
        assert not cpu.output.exists()
    assert code == 0
    assert call > 25


@pytest.mark.parametrize("call", [1, 20, 44])
def test_auto_says_when_the_gpu_fails_and_draws_on_the_cpu(cpu, fake, call):
    code, stats, said = fake("--backend=auto", FAKE_FAIL_AT=call)
    assert (code, '"cpu"' in stats) == (0, True)
    assert "drawing on the CPU, because the GPU failed" in said
    assert read_png(cpu.output).any()


def test_a_driver_without_references_gets_objects(fake):
    assert '"refs"' in fake()[1]
    assert '"objects"' in fake(driver="fake_driver_without_references")[1]
    code, _, said = fake("--binding=refs", driver="fake_driver_without_references")
    assert (code, "--binding objects" in said) == (3, True)


def test_a_gpu_that_is_not_there_too_old_or_newer_than_the_toolkit(fake):
    assert fake("--device=1")[0] == 2
    assert "compute capability 3.0" in fake(FAKE_ARCHITECTURE=3)[2]
    assert fake(FAKE_ARCHITECTURE=99)[0] == 0


def made(said):
    return {what: said.count(f"made {what}") for what in ("a context", "a module", "an array")}


def test_jobs_share_the_context_the_kernel_and_the_arrays(cpu, fake):
    scene = json.loads((cpu.folder / "scene.json").read_text())
    scene["frames"] = {"count": 12, "keys": {"volumes.0.transfer.opacity": [[0, 0.1], [11, 0.9]]}}
    code, _, said = fake("-o", "/dev/null", scene=scene, FAKE_TRACE=1)
    assert (code, made(said)) == (0, {"a context": 1, "a module": 1, "an array": 2})


def test_a_device_that_is_named_twice_gets_two_contexts(fake):
    code, _, said = fake("-o", "/dev/null", "--turntable=8", "--device=0,0", FAKE_TRACE=1)
    assert (code, made(said)["a context"]) == (0, 2)


def test_a_run_over_many_volumes_keeps_few_on_the_device_and_stays_in_its_budget(cpu, fake):
    files = [cpu.folder / cpu.volume(np.full((64, 64, 64), i, "int16"))["file"] for i in range(40)]
    one = 2 * 64**3
    for budget, most in (("1G", 11 * one), ("700K", 700 << 10)):
        options = ["--each", *files, "-o", "/dev/null", "--max-device-memory", budget]
        code, stats, _ = fake(*options)
        assert (code, number(stats, "passes")) == (0, 0)
        assert one < number(stats, "peak_device_bytes") <= most


@pytest.mark.parametrize("budget", ["1G", "150K"])
def test_every_kind_of_layer_is_loaded_and_cleaned_up(cpu, fake, budget):
    code, stats, said = fake("--max-device-memory", budget, scene=mixed_scene(cpu, 37))
    assert code == 0, said
    assert number(stats, "peak_device_bytes") <= (150 << 10 if budget == "150K" else 1 << 30)


def test_passes_stay_within_the_budget(fake):
    code, stats, _ = fake("--max-device-memory=256K")
    assert code == 0
    assert number(stats, "passes") > 1
    assert number(stats, "peak_device_bytes") <= 256 * 1024


def test_where_no_pass_fits_the_voxels_stay_on_the_host(fake):
    code, stats, _ = fake("--max-device-memory=40K")
    assert (code, number(stats, "passes")) == (0, 1)
    assert number(stats, "peak_device_bytes") <= 40 * 1024


def test_less_memory_than_reported_means_passes_or_a_message(fake):
    code, stats, _ = fake(FAKE_MEMORY=300000)
    assert (code, number(stats, "passes") > 0) == (0, True)
    code, _, said = fake(FAKE_MEMORY=1000)
    assert code == 3
    assert re.search(r"out of device memory: .*\d+ .*bytes.* \d+", said)


def test_the_cache_saves_compiling_and_survives_damage(cpu, fake):
    cache = cpu.folder / "new/cache"

    def compiles():
        return number(fake(MVRENDER_CACHE=cache)[1], "compile_ms") > 0

    assert [compiles(), compiles()] == [True, False]
    (entry,) = cache.iterdir()
    whole = entry.read_bytes()
    assert b"\x7fELF" in whole
    for damaged in (b"", whole[:-9] + b"x" + whole[-8:]):
        entry.write_bytes(damaged)
        assert [compiles(), compiles()] == [True, False]
    assert fake(MVRENDER_CACHE="/dev/null/unusable")[0] == 0
