"""The GPU's host side over a fake driver: failures, clean-up and the budget."""

import collections
import re

import numpy as np
import pytest

from fake_gpu import PREFER_GPU, REAL_TOOLKIT
from harness import IS_SANITIZED, ROOT, read_png
from random_scenes import mixed_scene

OUT_OF_MEMORY = 2
CLEANS_UP = re.compile("Destroy|Unload|Free|Release")


def calls(outcome):
    """The names of a traced run's calls, but for those that clean up."""
    return re.findall(r"fake: call [1-9]\d* (\w+)", outcome.said)


def assert_one_error(cpu, outcome):
    assert (outcome.code, len(outcome.messages)) == (3, 1), outcome.said
    assert not cpu.output.exists()


def test_each_call_failing_in_turn_is_reported_and_cleaned_up(cpu, fake):
    """Passes repeat their calls, so a call is left out if it has failed twice after the same three."""
    large = fake.scene_of(64)
    ways = [
        (["--binding=refs"], None),
        (["--binding=objects"], None),
        (["--max-device-memory=256K"], large),
        (["--max-device-memory=40K"], large),
    ]
    failed, seen = set(), collections.Counter()
    for options, scene in ways:
        names = calls(fake.draw(*options, scene=scene, FAKE_TRACE=1))
        cpu.output.unlink()
        for call in range(1, len(names) + 1):
            place = tuple(names[max(call - 4, 0) : call])
            seen[place] += 1
            if seen[place] > 2 and options != ways[0][0]:
                continue
            sticky = {"FAKE_STICKY": 1} if seen[place] == 2 else {}
            outcome = fake.draw(*options, scene=scene, FAKE_FAIL_AT=call, **sticky)
            assert_one_error(cpu, outcome)
            assert "a fake failure" in outcome.said
            failed.add(re.search(r"fake: failed (\w+)", outcome.said)[1].removesuffix("_v2"))

    table = re.findall(r"ROW\((\w+?)(?:_v2)?\)", (ROOT / "cuda/host/driver.h").read_text())
    rest = {name for name in table if name not in failed and not CLEANS_UP.search(name)}
    rest -= set(re.findall(r"cu[A-Z]\w+", (ROOT / "tests/test_library.py").read_text()))
    assert rest == {"cuGetErrorString", "cuCtxSetCurrent"}
    assert_one_error(cpu, fake.draw(FAKE_FAIL="cuCtxSetCurrent"))


def test_a_failure_in_cleaning_up_costs_no_picture(fake):
    traced = fake.draw("--binding=objects", FAKE_TRACE=1).said
    names = set(filter(CLEANS_UP.search, re.findall(r"fake: call 0 (\w+)", traced)))
    assert len(names) == 7
    for name in names:
        outcome = fake.draw("--binding=objects", FAKE_FAIL=name)
        assert (outcome.code, f"failed {name}" in outcome.said) == (0, True)


def test_each_allocation_on_the_device_that_is_refused_once_is_got_round(fake):
    scene = fake.scene_of(64)
    names = calls(fake.draw(scene=scene, FAKE_TRACE=1))
    places = [
        i + 1
        for i, name in enumerate(names)
        if re.match("cuMemAlloc_|cuArray3D|cuModule(Load|GetFunction)", name)
    ]
    assert len(places) > 3
    for call in places:
        outcome = fake.draw(scene=scene, FAKE_FAIL_AT=call, FAKE_ERROR=OUT_OF_MEMORY)
        assert "fake: failed" in outcome.said
        assert outcome.code == 0, outcome.said


def test_auto_says_when_the_gpu_fails_and_draws_on_the_cpu(cpu, fake):
    expected = cpu.draw(fake.scene)
    count = len(calls(fake.draw(FAKE_TRACE=1)))
    for call in (1, count // 2, count):
        outcome = fake.draw(*PREFER_GPU, FAKE_FAIL_AT=call)
        assert (outcome.code, outcome.stats["backend"]) == (0, "cpu")
        assert "drawing on the CPU, because the GPU failed" in outcome.said
        assert np.array_equal(read_png(cpu.output), expected)


def test_a_driver_without_references_gets_objects(fake):
    without = {"driver": "fake_driver_without_references"}
    assert fake.draw().stats["binding"] == "refs"
    assert fake.draw(**without).stats["binding"] == "objects"
    outcome = fake.draw("--binding=refs", **without)
    assert (outcome.code, "--binding objects" in outcome.said) == (3, True)


def test_a_gpu_that_is_not_there_is_the_users_mistake(fake):
    assert fake.draw("--device=1").code == 2


def made(outcome):
    """How many contexts, modules and arrays."""
    assert outcome.code == 0
    count = collections.Counter(calls(outcome))
    return count["cuCtxCreate_v2"], count["cuModuleLoadData"], count["cuArray3DCreate_v2"]


def test_jobs_share_the_context_the_kernel_and_the_arrays(fake):
    frames = {"count": 12, "keys": {"volumes.0.transfer.opacity": [[0, 0.1], [11, 0.9]]}}
    scene = fake.scene | {"frames": frames}
    volumes, table_textures = 2, 1
    outcome = fake.draw("-o", "/dev/null", scene=scene, FAKE_TRACE=1)
    assert made(outcome) == (1, 1, volumes + table_textures)


def test_a_device_that_is_named_twice_gets_two_contexts(fake):
    assert made(fake.draw("-o", "/dev/null", "--turntable=8", "--device=0,0", FAKE_TRACE=1))[0] == 2


def test_a_run_over_many_volumes_keeps_few_on_the_device_and_stays_in_its_budget(cpu, fake):
    files = [cpu.folder / cpu.volume(np.full((64, 64, 64), i, "int16"))["file"] for i in range(40)]
    one = 2 * 64**3
    for budget, most in (("1G", 11 * one), ("700K", 700 << 10)):
        options = ["--each", *files, "-o", "/dev/null", "--max-device-memory", budget]
        outcome = fake.draw(*options, scene=fake.scene_of(64))
        assert (outcome.code, outcome.stats["passes"]) == (0, 0)
        assert one < outcome.stats["peak_device_bytes"] <= most


@pytest.mark.parametrize("budget", [1 << 30, 150 << 10])
def test_every_kind_of_layer_is_compiled_loaded_and_cleaned_up(cpu, fake, budget):
    """The real compiler takes long, and the kernel for passes has all that the other has."""
    toolkit = None if IS_SANITIZED or budget == 1 << 30 else REAL_TOOLKIT
    outcome = fake.draw("--max-device-memory", budget, scene=mixed_scene(cpu, 37), toolkit=toolkit)
    assert outcome.code == 0, outcome.said
    assert outcome.stats["peak_device_bytes"] <= budget


def test_the_panels_of_a_figure_share_their_arrays_and_slices_need_none(fake):
    scene = fake.scene_of(100) | {"image": {"size": [64, 32]}}
    panels = [{"slice": "axial"}, {}, {"camera": {"view": "left"}}, {"camera": {"zoom": 2}}]
    alone, figure = fake.draw(scene=scene).stats, fake.draw(scene=scene | {"panels": panels}).stats
    assert figure["backend"] == "cuda"
    assert 100**3 < figure["peak_device_bytes"] < 1.5 * alone["peak_device_bytes"]
    assert fake.draw(scene=scene | {"panels": panels[:1]}).stats["backend"] == "cpu"


def test_passes_stay_within_the_budget(fake):
    stats = fake.draw("--max-device-memory=256K", scene=fake.scene_of(64)).stats
    assert stats["passes"] > 1
    assert stats["peak_device_bytes"] <= 256 * 1024


def test_where_no_pass_fits_the_voxels_stay_on_the_host(fake):
    stats = fake.draw("--max-device-memory=40K", scene=fake.scene_of(64)).stats
    assert stats["passes"] == 1
    assert stats["peak_device_bytes"] <= 40 * 1024


def test_less_memory_than_reported_means_passes_or_a_message(fake):
    scene = fake.scene_of(64)
    outcome = fake.draw(scene=scene, FAKE_MEMORY=300000)
    assert (outcome.code, outcome.stats["passes"] > 0) == (0, True)
    outcome = fake.draw(scene=scene, FAKE_MEMORY=1000)
    assert outcome.code == 3
    assert re.search(r"out of device memory: .*\d+ .*bytes.* \d+", outcome.said)
