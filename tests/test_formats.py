"""One asymmetric volume, written by other programs and by hand, always gives one picture."""

import bz2
import gzip
import itertools
import json
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest

from harness import TYPES, mvrender
from specimen import ALIGNED, OBLIQUE, OTHER, TO_LPS, VOXELS, load, save

nibabel = pytest.importorskip("nibabel")
nrrd = pytest.importorskip("nrrd")
sitk = pytest.importorskip("SimpleITK")
tifffile = pytest.importorskip("tifffile")

SPACES = {"RAS": np.eye(4), "LPS": TO_LPS, "left-anterior-superior": np.diag([-1.0, 1, 1, 1])}


def unu(*arguments):
    if not shutil.which("teem-unu"):
        pytest.skip("teem-unu is not installed")
    subprocess.run(["teem-unu", *map(str, arguments)], check=True, capture_output=True)


def write_pynrrd(name, voxels=VOXELS, space="LPS", **fields):
    affine = SPACES[space] @ OBLIQUE
    header = {"space": space, "space directions": affine[:3, :3].T, "space origin": affine[:3, 3]}
    nrrd.write(name, voxels.T, header | fields)
    return name


def nrrd_header(*fields):
    start = ["NRRD0005", "type: short", "dimension: 3", "sizes: 11 9 6", "endian: little"]
    return "\n".join([*start, *fields]) + "\n"


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("endian", ["little", "big"])
def test_raw(check, kind, endian):
    stored = VOXELS.astype(np.dtype(kind).newbyteorder(endian[0]))
    layout = {"size": [11, 9, 6], "type": kind.upper(), "endian": endian, "offset": 3}
    check(save("a.bin", b"abc" + stored.tobytes()), ALIGNED, raw=layout, spacing=[1, 1.5, 2.5])


def test_gzipped_raw(check):
    name = save("a.raw.gz", gzip.compress(VOXELS.tobytes()))
    check(name, np.eye(4), raw={"size": [11, 9, 6], "type": "int16"})


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2", "ascii"])
def test_nrrd_from_pynrrd(check, kind, encoding):
    check(write_pynrrd("a.nrrd", VOXELS.astype(kind), encoding=encoding))


@pytest.mark.parametrize("space", SPACES)
def test_nrrd_spaces(check, space):
    check(write_pynrrd("a.nhdr", space=space))


@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2", "ascii", "hex"])
@pytest.mark.parametrize("endian", ["little", "big"])
@pytest.mark.parametrize("name", ["b.nrrd", "b.nhdr"])
def test_nrrd_from_teem(check, encoding, endian, name):
    endian = "little" if encoding == "ascii" else endian  # Teem would swap the printed numbers
    unu(
        "save",
        "-i",
        write_pynrrd("a.nrrd"),
        "-f",
        "nrrd",
        "-e",
        encoding,
        "-en",
        endian,
        "-o",
        name,
    )
    check(name)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_nrrd_in_any_axis_order(check, order):
    unu("permute", "-i", write_pynrrd("a.nrrd"), "-p", *order, "-o", "b.nrrd")
    unu("flip", "-i", "b.nrrd", "-a", 1, "-o", "c.nrrd")
    check("c.nrrd")


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("key", ["channel", "time"])
def test_nrrd_with_a_fourth_axis_anywhere(check, place, key):
    directions = np.insert(OBLIQUE[:3, :3].T, place, np.nan, axis=0)
    both = np.stack([OTHER, VOXELS], 3 - place)
    check(write_pynrrd("a.nrrd", both, "RAS", **{"space directions": directions}), **{key: 1})


def test_the_magnitude_of_vectors(check, cpu):
    vectors = np.stack([0.6 * VOXELS, 0 * VOXELS, -0.8 * VOXELS], -1)
    nrrd.write("a.nrrd", vectors.T, {"kinds": ["vector", "space", "space", "space"]})
    check("a.nrrd", np.eye(4), channel="Magnitude")
    assert not cpu.said


def test_a_file_with_several_volumes_says_once_which_is_drawn(check, cpu):
    nrrd.write("a.nrrd", np.stack([VOXELS, OTHER]).T)
    check("a.nrrd", np.eye(4))
    cpu.render({"image": {"size": [8, 8]}, "volumes": [{"file": "a.nrrd"}] * 3})
    assert cpu.said.count("holds 2 volumes") == 1


@pytest.mark.parametrize(
    ("fields", "origin"),
    [
        (["spacings: 1 1.5 2.5"], [0, 0, 0]),
        (["spacings: 1 1.5 2.5", "axis mins: 1,2,-3"], [1.5, 2.75, -1.75]),
        (["axis mins: 1 2 -3", "axis maxs: 12 15.5 12"], [1.5, 2.75, -1.75]),
        (["axismins: 1 2 -3", "axis maxs: 11 14 9.5", "centerings: node node node"], [1, 2, -3]),
        (["spacings: 1000 0.15 0.0025", 'units: "microns" "cm" "m"'], [0, 0, 0]),
        (["spacings: 1 1.5 2.5", 'units: "pixel" "" "au"', "# a: b", "c:=d: e"], [0, 0, 0]),
    ],
)
def test_nrrd_without_directions(check, fields, origin):
    affine = ALIGNED.copy()
    affine[:3, 3] = origin
    header = nrrd_header("encoding: raw", *fields)
    check(save("a.nrrd", header.encode() + b"\n" + VOXELS.tobytes()), affine)


def test_a_stated_unit_becomes_the_scenes(check):
    check(write_pynrrd("a.nrrd", **{"space units": ["um"] * 3}), units="um")
    check(write_pynrrd("b.nrrd"), units="km")


def test_the_scene_overrides_spacing_and_origin_but_not_directions(check):
    affine = OBLIQUE @ np.diag([2, 1 / 1.5, 1 / 2.5, 1])
    affine[:3, 3] = [-3, -4, 5]
    check(write_pynrrd("a.nrrd"), affine, spacing=[2, 1, 1], origin=[-3, -4, 5])


@pytest.mark.parametrize(
    ("fields", "stored"),
    [
        (["encoding: raw", "line skip: 2", "byte skip: 3"], lambda b: b"x\r\ny\nabc" + b),
        (["encoding: raw"], lambda b: b + b"a note at the end\r\n"),
        (["encoding: raw", "byteskip: -1"], lambda b: b"anything" + b),
        (
            ["encoding: gz", "lineskip: 1", "byte skip: 2"],
            lambda b: b"x\n" + gzip.compress(b"ab" + b),
        ),
        (["encoding: gzip", "byte skip: -1"], lambda b: gzip.compress(bytes(300000) + b)),
        (["encoding: gzip"], lambda b: b"".join(map(gzip.compress, (b[:99], b[99:], b"")))),
        (["encoding: bz2"], lambda b: bz2.compress(b[:99]) + bz2.compress(b[99:])),
    ],
)
def test_nrrd_skips_and_streams_of_several_members(check, fields, stored):
    save("a b.dat", stored(VOXELS.tobytes()))
    check(save("a.nhdr", nrrd_header(*fields, "datafile: a b.dat").rstrip()), np.eye(4))


@pytest.mark.parametrize(
    "files", ["s%03d.raw 12 2 -2", "s%03d.raw 12 2 -2 2", "LIST\n{names}", "LIST 2\n{names}\n"]
)
def test_a_file_for_each_slice(check, files):
    names = [save(f"s{12 - 2 * z:03}.raw", plane.tobytes()) for z, plane in enumerate(VOXELS)]
    files = files.format(names="\n".join(names))
    check(save("a.nhdr", nrrd_header("encoding: raw", f"data file: {files}")), np.eye(4))
    header = f"NDims = 3\nDimSize = 11 9 6\nElementType = MET_SHORT\nElementDataFile = {files}"
    check(save("a.mhd", header), TO_LPS)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "  \n\n").replace(": ", ":\t ").replace(" = ", "="),
        lambda text: text.upper(),
    ],
)
def test_headers_as_editors_save_them(check, change):
    write_pynrrd("A.nhdr", encoding="raw")
    sitk.WriteImage(itk_image(VOXELS), "A.mhd")
    shutil.copy("A.raw", "A.RAW")
    for name in ("A.nhdr", "A.mhd"):
        check(save(name, change(load(name).decode())))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("encoding", "pack"), [("raw", bytes), ("gzip", gzip.compress)])
def test_blank_lines_amid_and_after_an_attached_header(check, line_end, encoding, pack):
    header = nrrd_header(f"encoding: {encoding}", "", "# a", "", "spacings: 1 1.5 2.5", "", "")
    data = pack(VOXELS.tobytes())
    check(save("a.nrrd", header.replace("\n", line_end).encode() + data), ALIGNED)


@pytest.mark.parametrize("after", [b"", b"\n", b"\r\n"])
def test_voxels_that_look_like_line_ends_are_kept(check, after):
    voxels = VOXELS.astype(np.uint8) // 16 * 16
    voxels[0, 0, :2] = [13, 10]
    header = nrrd_header("encoding: raw", "").replace("short", "uchar")
    check(save("a.nrrd", header.encode() + voxels.tobytes() + after), np.eye(4), voxels)


def test_a_2d_image_gets_its_normal_as_third_axis(check):
    nrrd.write(
        "a.nrrd", VOXELS[3].T, {"space directions": [[1.0, 0, 0], [0, 0, 1.5]], "space": "RAS"}
    )
    affine = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1.5, 0, 0], [0, 0, 0, 1]])
    check("a.nrrd", affine, VOXELS[3:4])


def itk_image(voxels, **options):
    image = sitk.GetImageFromArray(voxels, **options)
    affine = TO_LPS @ OBLIQUE
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    image.SetSpacing(spacing)
    image.SetDirection((affine[:3, :3] / spacing).ravel())
    image.SetOrigin(affine[:3, 3])
    return image


@pytest.mark.parametrize("ending", ["nrrd", "nhdr", "nii", "nii.gz", "hdr", "mha", "mhd"])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_files_from_itk(check, ending, is_compressed):
    sitk.WriteImage(itk_image(VOXELS), f"a.{ending}", is_compressed)
    check(f"a.{ending}")
    vectors = itk_image(np.stack([OTHER, VOXELS], -1), isVector=True)
    sitk.WriteImage(vectors, f"b.{ending}", is_compressed)
    check(f"b.{ending}", channel=1)


@pytest.mark.parametrize("kind", TYPES)
def test_metaimage_and_nifti_of_each_type(check, kind):
    for name in ("a.mha", "a.nii"):
        sitk.WriteImage(itk_image(VOXELS.astype(kind)), name)
        check(name)


@pytest.mark.parametrize(
    ("keys", "stored"),
    [
        ("ElementByteOrderMSB = True\nHeaderSize = -1", b"abc" + VOXELS.astype(">i2").tobytes()),
        ("HeaderSize = 3\nAnatomicalOrientation = RSA", b"abc" + VOXELS.tobytes()),
        ("CompressedData = True", gzip.compress(VOXELS.tobytes())),
        ("CompressedData = true", zlib.compress(VOXELS.tobytes())),
        ("BinaryData = False", " ".join(map(str, VOXELS.ravel()))),
    ],
    ids=range(5),
)
def test_metaimage_by_hand(check, keys, stored):
    save("a.dat", stored)
    header = "NDims = 3\nDimSize = 11 9 6\nElementType = MET_SHORT\nElementSize = 1 1.5 2.5\n"
    header += f"Position = -9 -12 0\n{keys}\nElementDataFile = a.dat\n"
    check(save("a.mhd", header), np.array([[-1, 0, 0, 9], [0, -1.5, 0, 12], *ALIGNED[2:]]))


@pytest.mark.parametrize("version", ["Nifti1", "Nifti2"])
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.hdr", "a.img", "a.img.gz"])
@pytest.mark.parametrize("order", "<>")
def test_nifti_from_nibabel(check, version, name, order):
    header = getattr(nibabel, f"{version}Header")(endianness=order)
    header.set_data_dtype("int16")
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"an extension"))
    kind = getattr(nibabel, version + ("Image" if "nii" in name else "Pair"))
    kind(VOXELS.T, OBLIQUE, header).to_filename(name)
    check(name)


@pytest.mark.parametrize(
    ("sform", "qform", "affine"),
    [(OBLIQUE, ALIGNED, OBLIQUE), (None, OBLIQUE, OBLIQUE), (None, None, ALIGNED)],
)
def test_nifti_takes_the_sform_then_the_qform_then_the_spacing(check, cpu, sform, qform, affine):
    image = nibabel.Nifti1Image(VOXELS.T, None)
    image.header.set_zooms([1, 1.5, 2.5])
    image.set_qform(qform)
    image.set_sform(sform)
    image.to_filename("a.nii")
    check("a.nii", affine)
    assert cpu.said.count("sform and qform differ") == (sform is not None)


@pytest.mark.parametrize(
    ("slope", "intercept", "stored"),
    [
        (0.5, -10, 2 * VOXELS + 20),
        (-0.25, 100, 400 - 4 * VOXELS),
        (0, 50, VOXELS),
        (np.nan, 5, VOXELS),
    ],
)
def test_nifti_slope_and_intercept(check, slope, intercept, stored):
    data = bytearray(nibabel.Nifti1Image(stored.T, OBLIQUE).to_bytes())
    struct.pack_into("<2f", data, 112, slope, intercept)
    check(save("a.nii", data))


def test_nifti_units_time_channels_and_colour(check):
    five = np.zeros((11, 9, 6, 3, 2), np.int16)
    five[..., 2, 1] = VOXELS.T
    image = nibabel.Nifti1Image(five, np.diag([1e-3, 1e-3, 1e-3, 1]) @ OBLIQUE)
    image.header.set_xyzt_units("meter")
    image.to_filename("a.nii")
    check("a.nii", time=2, channel=1)
    colors = np.zeros(VOXELS.T.shape, [(name, "u1") for name in "RGB"])
    colors["G"] = VOXELS.T
    nibabel.Nifti1Image(colors, OBLIQUE).to_filename("b.nii")
    check("b.nii", channel=1)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bigtiff": True, "byteorder": ">"},
        {"compression": "zlib", "rowsperstrip": 4},
        {"tile": (16, 16)},
    ],
)
def test_tiff_pages(check, kind, options):
    tifffile.imwrite("a.tif", VOXELS.astype(kind), resolution=(72, 72), **options)
    check("a.tif", np.eye(4))


def test_tiff_from_itk_and_of_single_bits(check):
    sitk.WriteImage(sitk.GetImageFromArray(VOXELS), "a.tif", True)
    check("a.tif", np.eye(4))
    tifffile.imwrite("b.tif", VOXELS > 60)
    assert json.loads(mvrender("info", "b.tif", "--json").stdout)["mean"] == pytest.approx(
        (VOXELS > 60).mean()
    )


@pytest.mark.parametrize(("layout", "axis"), [("contig", 3), ("separate", 1)])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_tiff_in_colour(check, layout, axis, compression):
    colors = np.stack([OTHER, OTHER, VOXELS], axis).astype(np.uint8)
    tifffile.imwrite(
        "a.tif", colors, photometric="rgb", planarconfig=layout, compression=compression
    )
    check("a.tif", np.eye(4), channel=2)


HYPERSTACK = np.zeros((2, 6, 3, 9, 11), np.uint16)  # time, z, channel, y, x
HYPERSTACK[1, :, 2] = VOXELS


@pytest.mark.parametrize("has_one_directory", [False, True])
def test_an_imagej_hyperstack(check, has_one_directory):
    notes = {"axes": "TZCYX", "unit": "\\u00B5m", "spacing": 2.5, "xorigin": 2}
    options = {"imagej": True, "resolution": (1, 1 / 1.5), "truncate": has_one_directory}
    tifffile.imwrite("a.tif", HYPERSTACK, metadata=notes, **options)
    check("a.tif", np.array([[1, 0, 0, -2], *ALIGNED[1:]]), units="um", time=1, channel=2)


def test_imagej_stores_signed_values_shifted(check):
    notes = {"axes": "ZYX", "cf": 0, "c0": -32768.0, "c1": 1.0}
    tifffile.imwrite(
        "a.tif", (VOXELS.astype(int) + 32768).astype(np.uint16), imagej=True, metadata=notes
    )
    check("a.tif", np.eye(4))


def test_ome_and_plain_hyperstacks(check):
    notes = {"axes": "TZCYX", "PhysicalSizeX": 1, "PhysicalSizeY": 1.5, "PhysicalSizeZ": 2.5}
    tifffile.imwrite("a.ome.tif", HYPERSTACK, metadata=notes, photometric="minisblack")
    check("a.ome.tif", ALIGNED, units="um", time=1, channel=2)
    tifffile.imwrite("b.tif", np.stack([OTHER, VOXELS]))
    check("b.tif", np.eye(4), channel=1)


def test_a_folder_of_slices_in_natural_order(check, cpu):
    (cpu.folder / "series").mkdir()
    names = ["z1.tif", "z02.tif", "Z9.TIF", "z10.tiff", "z011.tif", "z100.tif"]
    for name, plane in zip(names, VOXELS, strict=True):
        tifffile.imwrite(f"series/{name}", plane)
    save("series/._z1.tif", "what macOS leaves behind")
    save("series/notes.txt", "and a note")
    check("series", np.eye(4))
