"""HDF5 and Imaris files, as h5py writes them."""

import gzip
import json
import os
import re
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest

from chunked import assert_holds, run_scene, said, scene_refusal
from harness import HDF5_SONAME, mvrender, needs_hdf5
from test_array_formats import VOXELS, assert_shows, here, info, refusal  # noqa: F401

pytestmark = needs_hdf5

WORDS = VOXELS.astype("u2") * 300
CHUNKED = {"chunks": (2, 16, 10)}


def save(path="a.h5", array=WORDS, attributes=None, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("group/data", data=array, **options).attrs.update(attributes or {})
    return path


WAYS = {
    "contiguous": {},
    "plain chunks": CHUNKED,
    "gzip": CHUNKED | {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "lz4": CHUNKED | dict(hdf5plugin.LZ4(nbytes=200)) | {"shuffle": True},
    "zstd": CHUNKED | dict(hdf5plugin.Zstd()),
    "blosc": CHUNKED | dict(hdf5plugin.Blosc()),
    "scale and offset": CHUNKED | {"scaleoffset": 0, "compression": "gzip"},
    "growing": CHUNKED | {"maxshape": (None, 40, 40)},
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_storing_gives_the_same_boxes(way):
    assert_holds(save(**WAYS[way]), WORDS)


@pytest.mark.parametrize(
    "options", [{}, {"chunks": (3, 5, 7), "shuffle": True, "fletcher32": True}]
)
@pytest.mark.parametrize("kind", ["?", "i1", ">i2", "f2", ">f2", "u4", "f4", "i8", ">f8"])
def test_every_type(kind, options):
    array = np.array(VOXELS > 60 if kind == "?" else VOXELS - 9, kind)
    assert_holds(save(array=array, **options), array)
    name = {"bool": "uint8", "float16": "float32"}.get(array.dtype.name, array.dtype.name)
    assert info("a.h5")["type"] == name


def test_integers_that_use_only_some_bits():
    kind = h5py.h5t.STD_I16LE.copy()
    kind.set_precision(12)
    kind.set_offset(2)
    array = VOXELS.astype("i2") - 60
    assert_holds(save(array=array, dtype=h5py.Datatype(kind), **CHUNKED), array)


def test_an_array_of_several_slabs():
    array = np.arange(5 * 600 * 500, dtype="u4").reshape(5, 600, 500)
    assert_holds(save(array=array), array)


@pytest.mark.parametrize("version", ["earliest", "v110"])
def test_unwritten_storage_is_the_fill_value(version):
    with h5py.File("a.h5", "w", libver=(version, "v110"), userblock_size=2048) as file:
        data = file.create_dataset("a", WORDS.shape, ">i2", fillvalue=-5, **WAYS["gzip"])
        data[:2, :9, 12:15] = 3
        unfiltered = np.ones(CHUNKED["chunks"], ">i2").tobytes()
        data.id.write_direct_chunk((2, 0, 0), unfiltered, filter_mask=7)
    expected = np.full(WORDS.shape, -5, "i2")
    expected[:2, :9, 12:15], expected[2:4, :16, :10] = 3, 1
    assert_holds("a.h5", expected)


def test_the_attributes_of_ilastik_and_fiji():
    tags = json.dumps({"axes": [{"key": key} for key in "xzy"]})
    save("a.h5", VOXELS.transpose(2, 0, 1), {"axistags": tags, "element_size_um": [3.0, 2, 1]})
    assert_shows("a.h5", VOXELS, np.diag([1e-3, 2e-3, 3e-3, 1]))


def test_the_labels_of_axes():
    with h5py.File(save(array=WORDS.T), "a") as file:
        for axis, label in zip(file["group/data"].dims, "xyz", strict=True):
            axis.label = label
    assert_holds("a.h5", WORDS)


def test_the_largest_array_is_drawn_unless_another_is_named():
    with h5py.File("a.h5", "w") as file:
        file["b/z"], file["b/c"], file["a"] = VOXELS, VOXELS[::-1], VOXELS[1:]
        file["line"], file["complex"] = np.zeros(9999), np.zeros((99, 99), "c8")
        file["b/loop"], file["lost"] = file["/"], h5py.SoftLink("/nothing")
    assert "b/c is drawn" in said("a.h5")
    assert_shows("a.h5", VOXELS, dataset="/b/z")
    assert "use one of: a, b/c, b/z" in scene_refusal("a.h5", dataset="b")
    assert "complex numbers" in scene_refusal("a.h5", dataset="complex")
    assert "only one axis" in scene_refusal("a.h5", dataset="line")


def test_the_first_index_of_matlab_is_x():
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        file["volume"], file["text"] = WORDS, np.zeros((9999, 1), "u2")
        file["text"].attrs["MATLAB_class"] = np.bytes_("char")
    with open("a.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_holds("a.mat", WORDS)


def set_texts(group, **texts):
    for name, value in texts.items():
        group.attrs[name] = np.frombuffer(str(value).encode(), "S1")


SERIES = (WORDS + np.arange(24, dtype="u2").reshape(2, 12, 1, 1, 1))[..., :14]


def save_imaris(**image):
    with h5py.File("a.ims", "w") as file:
        for level, time, channel in np.ndindex(2, 2, 12):
            voxels = SERIES[time, channel, :, :: level + 1, :: level + 1]
            name = f"DataSet/ResolutionLevel {level}/TimePoint {time}/Channel {channel}"
            padded = np.pad(voxels, (0, 3), constant_values=9)
            file.create_dataset(f"{name}/Data", data=padded, chunks=(4, 16, 8), **hdf5plugin.LZ4())
            z, y, x = voxels.shape
            set_texts(file[name], ImageSizeX=x, ImageSizeY=y, ImageSizeZ=f"{z}\0")
        extents = {"ExtMin0": 10, "ExtMax0": 24, "ExtMin1": -68, "ExtMax1": 0}
        extents |= {"ExtMin2": 0, "ExtMax2": 15}
        set_texts(file.create_group("DataSetInfo/Image"), **extents, **image)
    return "a.ims"


@pytest.mark.parametrize(("image", "mm"), [({}, 1e-3), ({"Unit": "nm"}, 1e-6)])
def test_imaris_with_channels_times_and_levels(image, mm):
    found = info(save_imaris(**image))
    fine = [[1, 0, 0, 10.5], [0, 2, 0, -67], [0, 0, 3, 1.5]]
    assert np.allclose(np.array(found["affine"])[:3] / mm, fine)
    assert np.allclose(np.array(found["levels"][1]["origin"]) / mm, [11, -66, 1.5])
    assert_holds("a.ims", SERIES)
    assert_holds("a.ims", SERIES[..., ::2, ::2], level=1)
    assert run_scene("a.ims", level=1, time=1, channel=11).returncode == 0


def test_an_imaris_image_that_contradicts_itself_is_refused():
    first = "DataSet/ResolutionLevel 0/TimePoint 0/Channel 0"
    with h5py.File(save_imaris(), "a") as file:
        del file["DataSet/ResolutionLevel 0/TimePoint 1/Channel 3"]
    assert "TimePoint 1/Channel 3/Data: " in scene_refusal("a.ims", level=0, time=1, channel=3)
    with h5py.File("a.ims", "a") as file:
        set_texts(file[first], ImageSizeX=99)
    assert "ImageSizeX is 99, but must be from 1 to 17" in refusal("a.ims")


@pytest.mark.parametrize("way", ["gzip", "lz4"])
def test_a_damaged_chunk_is_named(way):
    with h5py.File(save(**WAYS[way]), "a") as file:
        data = file["group/data"].id
        data.write_direct_chunk((2, 16, 0), data.read_direct_chunk((2, 16, 0))[1][:-3])
    assert "group/data: the chunk at (2, 16, 0): " in refusal("a.h5")


def test_what_cannot_be_read_is_refused_in_one_line():
    whole = Path(save()).read_bytes()
    Path("short.h5").write_bytes(whole[:-99])
    Path("a.h5.gz").write_bytes(gzip.compress(whole))
    with h5py.File(save("minc"), "a") as file:
        file.create_group("minc-2.0")
    for path, cause in [
        ("short.h5", "truncated"),
        ("a.h5.gz", "gunzip"),
        ("minc", "this is MINC"),
        (save("a.nc"), "this is NetCDF"),
        (save("lzf.h5", compression="lzf"), "filter 32000 (LZF)"),
        (save("empty.h5", np.zeros((0, 4))), "no array of numbers"),
    ]:
        assert cause in refusal(path)
        assert refusal(path).count("\n") == 1


@pytest.mark.parametrize("kind", ["link", "soft link", "virtual", "storage"])
def test_other_files_are_followed_only_without_a_root(kind):
    Path("root").mkdir()
    save("other.h5")
    WORDS.tofile("other.raw")
    with h5py.File("root/a.h5", "w") as file:
        if kind == "link":
            file["a"] = h5py.ExternalLink("../other.h5", "group/data")
        elif kind == "soft link":
            file["b"] = h5py.ExternalLink("../other.h5", "group")
            file["a"] = h5py.SoftLink("/b/data")
        elif kind == "virtual":
            layout = h5py.VirtualLayout(WORDS.shape, "u2")
            layout[:] = h5py.VirtualSource("../other.h5", "group/data", WORDS.shape)
            file.create_virtual_dataset("a", layout)
        else:
            file.create_dataset("a", WORDS.shape, "u2", external="../other.raw")
    assert_holds("root/a.h5", WORDS)
    for keys in {}, {"dataset": "a"}:
        assert "not followed under a root" in scene_refusal("root/a.h5", "--root=root", **keys)
    run_scene("root/a.h5", "--skip-existing")
    before = Path("a.png").read_bytes()
    save("other.h5", WORDS[::-1])
    WORDS[::-1].tofile("other.raw")
    assert run_scene("root/a.h5", "--skip-existing").returncode == 0
    assert Path("a.png").read_bytes() != before


def test_a_machine_without_the_library_names_the_package():
    Path(HDF5_SONAME[0].decode()).write_bytes(b"")
    np.save("a.npy", WORDS)
    without = {"LD_LIBRARY_PATH": os.getcwd()}
    assert mvrender("info", "a.npy", env=without).returncode == 0
    result = mvrender(save(), "-o", "a.png", env=without)
    assert result.returncode == 3
    assert re.search(r"a\.h5: .*install the package libhdf5-dev", result.stderr.decode())
