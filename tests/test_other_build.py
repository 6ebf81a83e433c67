"""Another compiler or processor draws the same pixels. MVRENDER_OTHER is that build's command."""

import os
import shlex

import h5py
import pytest

from examples import SIXTEEN_BITS, complete, each_example
from harness import largest_difference, mvrender, read_png
from random_scenes import mixed_scene, random_scene

OTHER = shlex.split(os.environ.get("MVRENDER_OTHER", ""))
pytestmark = pytest.mark.skipif(not OTHER, reason="MVRENDER_OTHER names no other build")


def assert_same(cpu, scene, *options):
    ours = cpu.draw(scene, SIXTEEN_BITS, *options)
    cpu.output.unlink()
    cpu.render(scene, SIXTEEN_BITS, *options, command=OTHER)
    assert ours.std(axis=(0, 1)).max() > 1, "there is nothing to compare"
    assert largest_difference(read_png(cpu.output), ours) == 0


@each_example
def test_an_example(cpu, path):
    assert_same(cpu, complete(path), "--size=64x48")


@pytest.mark.parametrize("seed", range(32, 40))
def test_a_mix_of_modes_cuts_and_lights(cpu, seed):
    assert_same(cpu, mixed_scene(cpu, seed))


@pytest.mark.parametrize("seed", [23, 24, 29])
def test_overlapping_volumes_of_every_type(cpu, seed):
    assert_same(cpu, random_scene(cpu, seed))


def test_a_check_sheet(cpu):
    assert_same(cpu, random_scene(cpu, 23), "--sheet", "--size=160x48")


def test_hdf5_is_read_or_its_package_is_named(tmp_path):
    """The build for AArch64 has no libhdf5."""
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["a"] = [[1, 2], [3, 4]]
    result = mvrender("info", tmp_path / "a.h5", command=OTHER)
    assert b"mean 2.5" in result.stdout or b"install the package libhdf5-dev" in result.stderr
