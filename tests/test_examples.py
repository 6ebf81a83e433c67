"""The examples of scenes/."""

import pytest

from examples import SIXTEEN_BITS, complete, each_example
from harness import IS_SANITIZED, mvrender, psnr


@pytest.mark.skipif(IS_SANITIZED, reason="too slow under sanitizers")
@each_example
def test_an_example_shows_something_and_has_converged(harness, path):
    picture = harness.draw(complete(path), "--size=160x120")
    assert not harness.said
    assert picture.std(axis=(0, 1)).max() > 15
    assert psnr(picture, harness.draw(path, "--size=160x120", "--set=render.step=0.1")) >= 40


def file_of(harness, path, *options, **settings):
    size = "--size=50x37" if IS_SANITIZED else "--size=160x120"
    harness.render(complete(path), size, SIXTEEN_BITS, *options, **settings)
    return harness.output.read_bytes()


@each_example
@pytest.mark.parametrize("isa", ["avx2", "avx512"])
def test_an_example_is_the_same_file_with_any_instruction_set_and_threads(cpu, path, isa):
    choice = {"MVRENDER_ISA": isa}
    if mvrender("devices", env=choice).returncode:
        pytest.skip(f"this processor lacks {isa}")
    chosen = file_of(cpu, path, "--threads=7", env=choice)
    assert cpu.stats["isa"] == isa
    assert chosen == file_of(cpu, path, "--threads=1", env={"MVRENDER_ISA": "generic"})


@each_example
@pytest.mark.parametrize("binding", ["refs", "objects"])
def test_an_example_is_the_same_file_on_the_exact_gpu(gpu, path, binding):
    exact = file_of(gpu, path, "--exact", "--binding", binding)
    assert exact == file_of(gpu, path, "--backend=cpu")


@each_example
def test_an_example_is_the_same_file_in_less_device_memory_than_it_takes(gpu, path):
    whole = file_of(gpu, path, "--exact")
    budget = gpu.stats["peak_device_bytes"] * 3 // 4
    assert file_of(gpu, path, "--exact", "--max-device-memory", budget) == whole
    assert gpu.stats["peak_device_bytes"] <= budget


@each_example
def test_an_example_is_near_the_cpu_on_the_fast_gpu(gpu, path):
    expected = gpu.draw_on_cpu(complete(path), "--size=400x300")
    assert psnr(gpu.draw(path, "--size=400x300"), expected) >= 45
