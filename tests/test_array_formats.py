"""MGH, MRC and NumPy files, as their own libraries write them, against the same voxels in a NRRD."""

import bz2
import gzip
import json
import struct
from pathlib import Path

import mrcfile
import nibabel
import nrrd
import numpy as np
import pytest

from harness import info, mvrender, read_png

VOXELS = np.random.default_rng(0).integers(0, 120, (5, 34, 37))  # z, y, x
VOXELS[:2, :9, :20] = 127


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(path):
    result = mvrender(path, "-o", "a.png", "--backend=cpu")
    assert (result.returncode, f"{path}: " in result.stderr.decode()) == (2, True), result.stderr
    return result.stderr.decode()


def picture(path, **keys):
    """An oblique projection to which every voxel adds."""
    volume = {"file": path, "mode": "average", "transfer": {"range": [0, 127]}} | keys
    scene = {"image": {"size": [64, 64], "bit_depth": 16}, "volumes": [volume]}
    Path("s.json").write_text(json.dumps(scene))
    result = mvrender("s.json", "-o", "a.png", "--backend=cpu")
    assert result.returncode == 0, result.stderr
    return read_png(Path("a.png"))


def assert_shows(path, voxels, affine=None, **keys):
    affine = np.eye(4) if affine is None else affine
    placement = {"space directions": affine[:3, :3].T, "space origin": affine[:3, 3]}
    nrrd.write("plain.nrrd", voxels.astype("f4"), placement | {"space": "RAS"}, index_order="C")
    found, expected = picture(path, **keys), picture("plain.nrrd")
    assert np.ptp(expected[..., 0]) > 0.5
    assert np.abs(found - expected).max() < 0.1


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "kind", ["u1", "i1", ">i2", "u2", ">f2", "f2", "i4", "f4", ">u8", "f8", "?"]
)
def test_npy_of_every_type_and_order(kind, order):
    array = np.array(VOXELS > 60 if kind == "?" else VOXELS, kind, order=order)
    np.save("a.npy", array)
    name = {"bool": "uint8", "float16": "float32"}.get(array.dtype.name, array.dtype.name)
    assert (info("a.npy")["type"], info("a.npy")["size"]) == (name, [37, 34, 5])
    assert_shows("a.npy", array)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "index", "keys"),
    [
        ((6, 7), np.s_[None], {}),
        ((1, 6, 7), np.s_[:], {}),
        ((1, 1, 7), np.s_[:], {}),
        ((6, 7, 3), np.s_[:], {}),
        ((5, 6, 7, 1), np.s_[..., 0], {}),
        ((5, 6, 7, 4), np.s_[..., 2], {"channel": 2}),
        ((3, 6, 7, 5), np.s_[2], {"channel": 2}),
        ((2, 3, 4, 6, 5), np.s_[1, 2], {"time": 1, "channel": 2}),
        ((3, 4, 6, 5, 2), np.s_[2, ..., 1], {"time": 2, "channel": 1}),
    ],
)
def test_what_the_axes_of_an_npy_mean(shape, index, keys, order):
    array = np.array(np.random.default_rng(1).integers(0, 128, shape), "i2", order=order)
    np.save("a.npy", array)
    assert_shows("a.npy", array[index], **keys)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_npy_of_every_version_in_gzip(version):
    with gzip.open("a.npy.gz", "wb") as file:
        np.lib.format.write_array(file, VOXELS, (version, 0))
    assert_shows("a.npy.gz", VOXELS)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((2, 2), "c8"), "'c8', is not an integer or a float"),
        (np.zeros((2, 2), "U1"), "'U1', is not"),
        (np.zeros((2, 2), "O"), "'O', is not"),
        (np.zeros((2, 2), "i2,f4"), "holds records"),
        (np.zeros(8), "only one axis"),
        (np.zeros((2, 0, 2)), "an axis of size 0"),
    ],
)
def test_an_npy_that_is_no_volume_is_refused(array, words):
    np.save("a.npy", array)
    assert words in refusal("a.npy")


AFFINE = np.array([[0, 0, -3, 10], [1.2, 1.6, 0, -20], [-0.8, 0.6, 0, 30], [0, 0, 0, 1]])


@pytest.mark.parametrize("name", ["a.mgh", "a.mgz"])
@pytest.mark.parametrize("kind", ["u1", "i2", "i4", "f4"])
def test_mgh_lies_where_nibabel_puts_it(kind, name):
    frames = np.stack([VOXELS[::-1], VOXELS]).astype(kind)
    nibabel.save(nibabel.MGHImage(frames.T, AFFINE), name)
    Path(name).rename("nameless")
    assert np.allclose(info("nameless")["affine"], AFFINE, atol=1e-5)
    assert_shows("nameless", VOXELS, AFFINE, time=1)


def patch(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize("compression", [None, "gzip", "bzip2"])
@pytest.mark.parametrize("kind", ["i1", ">i2", "u2", "f2", ">f4"])
def test_mrc_of_every_mode_and_compression(kind, compression):
    name = "a.mrc" + {None: "", "gzip": ".gz", "bzip2": ".bz2"}[compression]
    with mrcfile.new(name, VOXELS.astype(kind), compression) as file:
        file.voxel_size = (1, 2, 4)
        file.header.origin = (10, 20, 30)
        file.header.nxstart = 5
        file.set_extended_header(np.ones(90, "u1"))
    affine = np.array([[1, 0, 0, 10], [0, 2, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1e7]]) * 1e-7
    assert np.allclose(info(name)["affine"], affine, atol=0)
    assert_shows(name, VOXELS, affine)


def test_mrc_follows_its_axes_angles_and_starts():
    with mrcfile.new("a.map", VOXELS.astype("f4")) as file:
        header = file.header
        header.mapc, header.mapr, header.maps = 3, 1, 2
        header.mx, header.my, header.mz = 10, 20, 40
        header.cella, header.cellb = (10, 40, 160), (70, 100, 120)
        header.nxstart, header.nystart, header.nzstart = 1, -2, 3
    affine = np.array(info("a.map")["affine"])[:3] * 1e7
    c, a, b = affine.T[:3]
    lengths = np.linalg.norm([a, b, c], axis=1)
    assert np.allclose(lengths, [1, 2, 4])
    assert np.allclose([b @ c / 8, a @ c / 4, a @ b / 2], np.cos(np.radians([70, 100, 120])))
    assert (a[1], a[2], b[2], c[2] > 0) == (0, 0, 0, True)
    assert np.allclose(affine[:, 3], c - 2 * a + 3 * b)


def test_which_mrc_bytes_are_signed():
    mrcfile.write("a.rec", np.full((2, 2, 2), -1, "i1"))
    assert info("a.rec")["max"] == -1
    for flags, value in (0, 255), (1, -1):
        patch("a.rec", 152, struct.pack("<ii", 1146047817, flags))
        assert info("a.rec")["max"] == value
    patch("a.rec", 208, bytes(8))
    assert info("a.rec")["max"] == 255


def test_an_mrc_as_wide_as_a_nifti_header_is_long_and_a_stack_of_volumes():
    mrcfile.write("a", np.ones((2, 3, 4, 348), "i2"))
    assert [info("a")[key] for key in ("format", "size", "channels")] == ["MRC", [348, 4, 3], 2]


def write_each():
    np.save("a.npy", VOXELS.astype("f2"))
    nibabel.save(nibabel.MGHImage(VOXELS.astype("i2"), np.eye(4)), "a.mgh")
    mrcfile.write("a.mrc", VOXELS.astype("i2"))


@pytest.mark.parametrize("name", ["a.npy", "a.mgh", "a.mrc"])
@pytest.mark.parametrize("is_in_header", [False, True])
def test_a_file_that_is_cut_short_is_refused(name, is_in_header):
    write_each()
    kept = {"a.npy": 60}.get(name, 240) if is_in_header else 9000
    Path(name).write_bytes(Path(name).read_bytes()[:kept])
    assert "too short" in refusal(name)


@pytest.mark.parametrize(
    ("name", "offset", "data", "words"),
    [
        ("a.npy", 6, b"\4", "version 4"),
        ("a.npy", 62, b"x", "shape is not a tuple"),
        ("a.mgh", 23, b"\7", "its type, 7,"),
        ("a.mgh", 30, bytes(4), "singular"),
        ("a.mgh", 16, b"\x7f", "too short"),
        ("a.mrc", 12, b"\4", "mode is 4, for complex"),
        ("a.mrc", 12, b"\0", "too long"),
        ("a.mrc", 64, b"\2", "its axes are 2, 2 and 3"),
        ("a.mrc", 95, b"\xff", "extended header"),
    ],
)
def test_a_header_that_contradicts_itself_is_refused(name, offset, data, words):
    write_each()
    patch(name, offset, data)
    assert words in refusal(name)


def test_a_bzip2_map_that_is_cut_short_is_refused():
    write_each()
    Path("a.mrc.bz2").write_bytes(bz2.compress(Path("a.mrc").read_bytes()[:9000]))
    assert "holds too little" in refusal("a.mrc.bz2")
