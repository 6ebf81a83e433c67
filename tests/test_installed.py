"""What scripts/test-install.sh has built and installed in MVRENDER_INSTALLED, and then cut off from
its checkout. It is built with CUDA 12.0, whose wheels lie there too."""

import ctypes
import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import dicom_files
from examples import EXAMPLES, files_of
from fake_gpu import REAL_TOOLKIT
from harness import COMMAND, ROOT, existing, mvrender
from random_scenes import mixed_scene

HERE = Path(os.environ.get("MVRENDER_INSTALLED", ""))
pytestmark = pytest.mark.skipif(not HERE.name, reason="scripts/test-install.sh runs these")

INSTALLED = [HERE / ".local/bin/mvrender"]
CUDA_12 = ":".join(map(str, HERE.glob("wheels/nvidia/*/lib")))


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize("place", [".local", "dpkg/usr", "archive/mvrender-*"])
def test_all_is_there_and_the_examples_render_from_anywhere(tmp_path, place):
    assert not (HERE / "mvrender").exists()
    (prefix,) = HERE.glob(place)
    copies = {
        "mvrender/scene.schema.json": "docs/scene.schema.json",
        "bash-completion/completions/mvrender": "scripts/package/completion.bash",
        "zsh/site-functions/_mvrender": "scripts/package/completion.zsh",
        "doc/mvrender/copyright": "LICENSE",
        "doc/mvrender/notices.md": "docs/notices.md",
    } | {f"doc/mvrender/licenses/{path.name}": path for path in ROOT.glob("docs/licenses/*")}
    for copy, original in copies.items():
        assert (prefix / "share" / copy).read_bytes() == (ROOT / original).read_bytes()
    assert b".SH OPTIONS" in gzip.decompress((prefix / "share/man/man1/mvrender.1.gz").read_bytes())

    own = [path for path in EXAMPLES if all(ROOT in file.parents for file in files_of(path))]
    scenes = sorted(prefix.glob("share/mvrender/scenes/*"))
    assert [path.name for path in scenes] == [path.name for path in own] != []
    options = ["--size=96x72", "--backend=cpu", "-o", "-"]
    drawn = mvrender(*scenes, *options, command=[prefix / "bin/mvrender"], cwd=tmp_path)
    assert drawn.returncode == 0, drawn.stderr
    assert drawn.stdout == mvrender(*own, *options).stdout


@pytest.mark.parametrize("place", [".local", "dpkg/usr", "archive/mvrender-*"])
def test_the_dicom_module_is_found(tmp_path, place):
    (prefix,) = HERE.glob(place)
    path = dicom_files.save(tmp_path / "a.dcm", dicom_files.image(np.ones((2, 3), "u1")))
    assert "3 x 2 x 1" in output_of(prefix / "bin/mvrender", "info", path)


def test_the_deb_depends_on_just_the_packages_of_the_libraries_that_are_linked():
    (deb,) = HERE.glob("*.deb")
    depends = re.sub(r" \(.*?\)", "", output_of("dpkg-deb", "--field", deb, "Depends").strip())
    binaries = HERE / "dpkg/usr/bin/mvrender", HERE / "dpkg/usr/libexec/mvrender/mvrender-dicom.so"
    needed = re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", *binaries))
    owners = output_of(
        "dpkg-query", "--search", *(f"*/{os.uname().machine}-linux-gnu/{name}" for name in needed)
    )
    assert set(depends.split(", ")) == set(re.findall(r"^[^: ]+", owners, re.M))


@pytest.mark.parametrize("command", [INSTALLED, COMMAND], ids=["built with 12", "built here"])
@pytest.mark.parametrize("toolkit", [CUDA_12, REAL_TOOLKIT], ids=["with 12", "with the system's"])
def test_either_build_makes_a_cubin_with_either_toolkit(fake, command, toolkit):
    listing = fake.run("devices", command=command, toolkit=toolkit).printed
    assert "NVRTC 12.0" in listing or toolkit == REAL_TOOLKIT
    assert "assembled by nvJitLink" in listing
    assert fake.module(command=command, toolkit=toolkit).startswith("\x7fELF")


def test_the_nvrtc_of_cuda_12_compiles_every_kind_of_layer(cpu):
    ptx = cpu.folder / "k.ptx"
    settings = {"command": INSTALLED, "env": {"MVRENDER_TOOLKIT": CUDA_12}}
    result = cpu.run(mixed_scene(cpu, 37), "--emit-kernel", ptx, **settings)
    assert result.returncode == 0, result.stderr
    assert "release 12.0" in ptx.read_text()


def assemble_with_cuda_12(ptx):
    """The errors of the assembler that a driver for CUDA 12.0 holds too."""
    (path,) = HERE.glob("wheels/nvidia/nvjitlink/lib/libnvJitLink.so.12")
    library, linker = ctypes.CDLL(str(path)), ctypes.c_void_p()
    log = ctypes.create_string_buffer(1 << 20)

    def call(name, *arguments):
        return library[f"__nvJitLink{name}_12_0"](*arguments)

    assert (
        call("Create", ctypes.byref(linker), 2, (ctypes.c_char_p * 2)(b"-arch=sm_90", b"-O0")) == 0
    )
    is_ptx, size = 2, ctypes.c_size_t(len(ptx) + 1)
    failed = call("AddData", linker, is_ptx, ptx.encode(), size, b"k.ptx") or call(
        "Complete", linker
    )
    call("GetErrorLog", linker, log)
    return failed and f"error {failed}: {log.value.decode()}"


@pytest.mark.parametrize("is_mixed", [False, True])
def test_an_older_driver_can_assemble_what_a_newer_nvrtc_makes(cpu, fake, is_mixed):
    """A later ptxas also knows which features the stated version of PTX lacks."""
    machine = {"toolkit": REAL_TOOLKIT, "FAKE_DRIVER": 12000}
    if "it is older than NVRTC" not in fake.run("devices", **machine).printed:
        pytest.skip("this machine has the NVRTC of CUDA 12")
    scene = mixed_scene(cpu, 37) if is_mixed else ROOT / "scenes/shapes.json"
    ptx = fake.module("--size=8x8", scene=scene, **machine)
    assert not assemble_with_cuda_12(ptx)
    newer = ptx.replace(".version 8.0", ".version 9.0")
    assert "Unsupported .version" in assemble_with_cuda_12(newer)
    ptxas = shutil.which("ptxas") or existing(Path("/usr/local/cuda/bin/ptxas"))
    (cpu.folder / "k.ptx").write_text(ptx)
    subprocess.run([ptxas, "-arch=sm_90", "-O0", "k.ptx"], cwd=cpu.folder, check=True)
