"""One program with each mix of driver, GPU and CUDA libraries, and what it says is missing."""

import re

import pytest

from fake_gpu import PREFER_GPU, REAL_TOOLKIT, fake_toolkit
from harness import ROOT, read_png
from random_scenes import crowd

BOTH = ["nvrtc_12", "linker_12", "nvrtc_13", "linker_13"]
NO_DEVICE, STUB_LIBRARY, MISMATCH = 100, 34, 803


@pytest.mark.parametrize(
    ("installed", "driver", "gpu", "module", "listed"),
    [
        (BOTH, 13000, 90, "cubin.* 9.0.*compute_90 .*-no-cache", "13.0, assembled by nvJitLink"),
        (BOTH, 12020, 90, "cubin.* 8.4.*compute_90 .*density=10$", "12.4, assembled by nvJitLink"),
        (BOTH, 13000, 70, "cubin.* 8.4.*compute_70", "12.4, assembled by nvJitLink"),
        (BOTH[:2], 13000, 86, "cubin.* 8.4.*compute_86", "12.4, assembled by nvJitLink"),
        (BOTH, 14000, 150, "//.* 9.0.*compute_90", "driver, since the GPU is newer"),
        (BOTH[2:], 12020, 90, "//.* 8.2\n.*compute_90", "driver, since it is older"),
        (BOTH[2:], 12080, 90, "//.* 8.7\n.*compute_90", "driver, since it is older"),
        (BOTH[1:3], 13000, 90, "//.* 9.0.*compute_90", "driver, since nvJitLink is not"),
        (BOTH[:1], 12000, 90, "//.* 8.0\n.*compute_90", "driver, since nvJitLink is not"),
    ],
)
def test_the_driver_gets_code_that_it_can_run(fake, installed, driver, gpu, module, listed):
    machine = {"toolkit": fake_toolkit(*installed), "FAKE_DRIVER": driver, "FAKE_ARCHITECTURE": gpu}
    assert re.match(module, fake.module(**machine), re.S)
    assert listed in fake.run("devices", **machine).printed


def test_a_linker_older_than_the_compiler_leaves_the_ptx_to_the_driver(fake):
    machine = {"toolkit": fake_toolkit(*BOTH[:2]), "FAKE_DRIVER": 12020, "FAKE_OLDER_LINKER": 1}
    assert re.match("//.* 8.2\n", fake.module(**machine), re.S)
    assert "since nvJitLink is older than NVRTC" in fake.run("devices", **machine).printed


@pytest.mark.parametrize(
    ("machine", "advice"),
    [
        ({"toolkit": fake_toolkit()}, "needs NVRTC.* cuda-nvrtc-13-0.* MVRENDER_TOOLKIT"),
        ({"toolkit": fake_toolkit(), "FAKE_DRIVER": 12040}, "install CUDA Toolkit 12"),
        ({"FAKE_ARCHITECTURE": 70}, "install CUDA Toolkit 12"),
        ({"FAKE_ARCHITECTURE": 35}, "compute capability 3.5 is too old"),
        ({"FAKE_DRIVER": 11080}, "too old .*CUDA 11.8.* 525 or later"),
        ({"FAKE_FAIL": "cuInit", "FAKE_ERROR": MISMATCH}, "reboot"),
    ],
)
def test_what_is_missing_is_named_and_the_cpu_draws(cpu, fake, machine, advice):
    machine = machine | {"MVRENDER_CACHE": cpu.folder / "cache"}
    listing = fake.run("devices", **machine)
    assert listing.code == 0
    assert re.search(f"cuda +not available: .*{advice}", listing.printed)
    refusal = fake.draw(**machine)
    assert (refusal.code, len(refusal.messages)) == (3, 1)
    assert re.search(advice, refusal.said)
    assert re.search(f"drawing on the CPU.*{advice}", fake.draw(*PREFER_GPU, **machine).said)
    assert read_png(cpu.output).any()


@pytest.mark.parametrize(("error", "advice"), [(NO_DEVICE, "nvidia-smi"), (STUB_LIBRARY, "stub")])
def test_without_a_gpu_the_cpu_draws_in_silence(fake, error, advice):
    machine = {"FAKE_FAIL": "cuInit", "FAKE_ERROR": error}
    assert advice in fake.run("devices", **machine).printed
    outcome = fake.draw(*PREFER_GPU, **machine)
    assert (outcome.stats["backend"], outcome.messages) == ("cpu", [])


def test_a_driver_that_cannot_be_loaded_is_missing(cpu, fake):
    (cpu.folder / "libcuda.so.1").touch()
    listing = fake.run("devices", driver=cpu.folder).printed
    assert re.search("no NVIDIA driver .*libcuda.so.1.* install NVIDIA's driver", listing)
    assert fake.draw(*PREFER_GPU, driver=cpu.folder).stats["backend"] == "cpu"


def test_each_call_of_the_compiler_failing_is_reported_and_not_cached(cpu, fake):
    names = re.findall(r"ROW\((\w+)\)", (ROOT / "cuda/host/toolkit.h").read_text())
    names = [name for name in names if not re.search("Log|Destroy|ErrorString", name)]
    assert len(names) == 12
    for name in names:
        outcome = fake.draw(FAKE_FAIL=name, MVRENDER_CACHE=cpu.folder / "cache")
        assert (outcome.code, len(outcome.messages)) == (3, 1), outcome.said
        assert re.search("NVRTC|nvJitLink", outcome.messages[0])
        assert "a fake complaint" in outcome.said or re.search("Version|Archs|Create", name)
    assert not list(cpu.folder.glob("cache/*"))


@pytest.mark.parametrize(("count", "references"), [(1, 1), (256, 256), (257, 0)])
def test_a_kernel_is_emitted_with_a_reference_for_each_volume(cpu, fake, count, references):
    scene = crowd(cpu, count, 10)
    for name in ("k.cu", "k.ptx"):
        assert fake.draw("--emit-kernel", cpu.folder / name, scene=scene).code == 0
    assert f"#define MV_REFERENCE_COUNT {references}\n" in (cpu.folder / "k.cu").read_text()
    declared = re.findall(r"\.texref tex(\d+);", (cpu.folder / "k.ptx").read_text())
    assert declared == list(map(str, range(references)))


def test_the_real_toolkit_makes_a_cubin_or_ptx_for_a_gpu_newer_than_itself(fake):
    assert fake.module(toolkit=REAL_TOOLKIT).startswith("\x7fELF")
    assert ".entry mv_draw" in fake.module(toolkit=REAL_TOOLKIT, FAKE_ARCHITECTURE=990)
