"""Which pages of which TIFF files make an image, and how large its voxels are."""

import os
import struct

import numpy as np
import pytest

from harness import mvrender
from specimen import ALIGNED, OTHER, VOXELS, info, load, save

tifffile = pytest.importorskip("tifffile")

pytestmark = pytest.mark.usefixtures("check")

UNIT = np.eye(4)
BOTH = np.stack([OTHER, VOXELS])  # [c, z, y, x]
PLANES = [(c, z) for c in range(2) for z in range(6)]
THUMBNAIL = np.zeros((3, 4), np.uint8)


def write_pages(name, pages, description=None, **tags):
    with tifffile.TiffWriter(name) as writer:
        for index, page in enumerate(pages):
            text = description.encode() if description and not index else None
            writer.write(page, description=text, metadata=None, **tags)
    return name


def ome_image(inner, order="XYZCT", channels=2, more=""):
    sizes = f'SizeX="11" SizeY="9" SizeZ="6" SizeC="{channels}" SizeT="1"'
    return f"<Image ID='Image:0'><Pixels DimensionOrder='{order}' {sizes}{more}>{inner}</Pixels></Image>"


def ome(*images, uuid="none"):
    return f'<?xml version="1.0"?><OME UUID="urn:uuid:{uuid}">{"".join(images)}</OME>'


def in_file(name, place):
    return f'<TiffData {place}><UUID FileName="{name}">urn:uuid:{name}</UUID></TiffData>'


def write_set(xml_of):
    os.mkdir("set")
    inner = "".join(
        in_file(f"c{c}z{z}.tif", f'IFD="0" FirstC="{c}" FirstZ="{z}"') for c, z in PLANES
    )
    for c, z in PLANES:
        write_pages(f"set/c{c}z{z}.tif", [BOTH[c, z]], xml_of(f"c{c}z{z}.tif", ome_image(inner)))
    return ome(ome_image(inner))


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_tiffdata_says_which_plane_a_page_is(check, cpu, compression):
    shuffled = [PLANES[i] for i in np.random.default_rng(1).permutation(12)]
    inner = "".join(
        f'<TiffData IFD="{i}" FirstC="{c}" FirstZ="{z}"/>' for i, (c, z) in enumerate(shuffled)
    )
    xml = ome(ome_image(inner, "XYCZT"))
    check(
        write_pages("a.tif", [BOTH[p] for p in shuffled], xml, compression=compression),
        UNIT,
        channel=1,
    )
    assert not cpu.said


@pytest.mark.parametrize("name", ["set", "set/c1z4.tif"])
@pytest.mark.parametrize("companion", [False, True])
def test_a_set_is_read_whole_from_its_folder_or_any_file(check, cpu, name, companion):
    pointer = '<BinaryOnly MetadataFile="all.companion.ome"/>'
    save(
        "set/all.companion.ome",
        write_set(lambda own, image: ome(pointer if companion else image, uuid=own)),
    )
    check(name, UNIT, channel=1)
    assert not cpu.said


def test_a_set_that_lacks_a_file_is_read_as_far_as_it_is_whole(check, cpu):
    write_set(lambda own, image: ome(image, uuid=own))
    os.remove("set/c1z2.tif")
    check("set/c0z0.tif", UNIT, OTHER)
    assert "c1z2.tif" in cpu.said
    assert "first 6 of the 12 planes" in cpu.said


def test_a_set_reaches_no_file_outside_the_root():
    os.mkdir("in")
    write_pages("secret.tif", VOXELS + 1000)
    inner = in_file("a.tif", 'PlaneCount="6"') + in_file("../secret.tif", 'FirstC="1"')
    write_pages("in/a.tif", VOXELS, ome(ome_image(inner)))
    assert info("in/a.tif")["max"] > 1000
    result = mvrender("in/a.tif", "--root", "in", "--print-scene")
    assert "secret.tif" in result.stderr.decode()
    assert '"channel": 1' not in result.stdout.decode()


def test_a_renamed_file_still_has_its_planes(check, cpu):
    xml = ome(ome_image(in_file("old.ome.tif", "")))
    check(write_pages("new.tif", BOTH.reshape(12, 9, 11), xml), UNIT, channel=1)
    assert not cpu.said


def test_a_file_of_one_position_gives_that_position(check, cpu):
    images = [ome_image(in_file(name, ""), channels=1) for name in ("p0.tif", "p1.tif")]
    write_pages("p0.tif", OTHER, ome(*images, uuid="p0.tif"))
    check(write_pages("p1.tif", VOXELS, ome(*images, uuid="p1.tif")), UNIT)
    assert "number 1" in cpu.said
    check("p1.tif", UNIT, OTHER, series=0)


@pytest.mark.parametrize("is_ome", [False, True])
def test_series_picks_one_of_several_images(check, cpu, is_ome):
    with tifffile.TiffWriter("a.tif", ome=is_ome) as writer:
        writer.write(BOTH, metadata={"axes": "CZYX"})
        writer.write(VOXELS, metadata={"axes": "ZYX"})
        writer.write(np.zeros((20, 20, 3), np.uint8), photometric="rgb")
    check("a.tif", UNIT, OTHER, channel=0)
    assert "holds 3 images" in cpu.said
    check("a.tif", UNIT, series=1)
    assert not cpu.said
    listed = [(image["size"], image["channels"]) for image in info("a.tif")["images"]]
    assert listed == [([11, 9, 6], 2), ([11, 9, 6], 1), ([20, 20, 1], 3)]
    assert "only 0 to 2" in cpu.refusal({"volumes": [{"file": "a.tif", "series": 3}]})


def test_pages_that_the_description_leaves_out_get_a_remark(check, cpu):
    xml = ome(ome_image('<TiffData PlaneCount="6"/>', channels=1))
    check(write_pages("a.tif", [*VOXELS, *OTHER], xml), UNIT)
    assert "6 of its 12 pages" in cpu.said


@pytest.mark.parametrize(
    ("unit", "mm"),
    [
        ("&#197;", 1e-7),
        ("pm", 1e-9),
        ("µm", 1e-3),
        ("in", 25.4),
        ("Mm", 1e9),
        ("dam", 1e4),
        ("pixel", None),
    ],
)
def test_units_of_ome(unit, mm):
    more = "".join(f' PhysicalSize{a}="2" PhysicalSize{a}Unit="{unit}"' for a in "XYZ")
    found = info(write_pages("a.tif", VOXELS, ome(ome_image("<TiffData/>", channels=1, more=more))))
    assert found["spacing"] == pytest.approx([2 * (mm or 1)] * 3, abs=0)
    assert found["unit"] == (mm and "mm")


@pytest.mark.parametrize(
    ("lines", "resolution", "unit", "spacing"),
    [
        ("spacing=3\n", 2, "NONE", [0.5, 0.5, 3]),
        ("spacing=3\nunit=um\n", 20000, "CENTIMETER", [0.0005, 0.0005, 0.003]),
        ("spacing=3\nunit=micron\n", 2, "INCH", [0.0005, 0.0005, 0.003]),
        ("spacing=0.002\n", 2000, "CENTIMETER", [0.005, 0.005, 0.02]),
        ("", 2000, "CENTIMETER", [0.005, 0.005, 0.005]),
        ("spacing=3\nunit=nm\nzunit=micron\n", 2, "NONE", [5e-7, 5e-7, 0.003]),
    ],
)
def test_spacing_of_imagej(lines, resolution, unit, spacing):
    text = f"ImageJ=1.11a\nimages=6\nslices=6\n{lines}"
    write_pages("a.tif", VOXELS, text, resolution=(resolution, resolution), resolutionunit=unit)
    assert info("a.tif")["spacing"] == pytest.approx(spacing, rel=1e-6)


@pytest.mark.parametrize("axes", ["ZYXC", "XYZC", "YCXZ", "CZYX"])
def test_the_axes_that_tifffile_names(check, axes):
    array = BOTH.transpose(["CZYX".index(letter) for letter in axes])
    tifffile.imwrite("a.tif", array, metadata={"axes": axes}, photometric="minisblack")
    check("a.tif", UNIT, channel=1)


@pytest.mark.parametrize("dtype", ["<i2", ">i2", ">f2"])
def test_a_truncated_stack_has_all_its_planes(check, dtype):
    os.mkdir("times")
    for index, voxels in enumerate(BOTH):
        tifffile.imwrite(
            f"times/{index}.tif", voxels.astype(dtype), truncate=True, byteorder=dtype[0]
        )
    check("times/1.tif", UNIT)
    check("times", UNIT, time=1)
    assert (
        "too short" in mvrender("info", save("cut.tif", load("times/1.tif")[:-300])).stderr.decode()
    )


def test_metamorph_counts_its_planes_in_a_tag(check):
    tags = {256: 11, 257: 9, 258: 16, 259: 1, 262: 1, 273: 8, 278: 9, 279: VOXELS[0].nbytes}
    end = 8 + VOXELS.nbytes
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    entries += struct.pack("<HHII", 33629, 5, 6, end)
    planes = struct.pack("<6I", 1, 1, 0, 0, 0, 0) * 6
    head = b"II*\0" + struct.pack("<I", end + len(planes))
    check(save("a.tif", head + VOXELS.tobytes() + planes + b"\x09\0" + entries + bytes(4)), UNIT)


@pytest.mark.parametrize("at", [0, 3, 6])
def test_a_thumbnail_that_is_not_marked(check, cpu, at):
    check(write_pages("a.tif", [*VOXELS[:at], THUMBNAIL, *VOXELS[at:]]), UNIT)
    assert "holds 2 images" in cpu.said
    os.mkdir("slices")
    for z, plane in enumerate(VOXELS):
        write_pages(f"slices/{z}.tif", [plane, THUMBNAIL] if z < at else [THUMBNAIL, plane])
    check("slices", UNIT)


def test_a_page_of_another_type_amid_a_stack_is_refused():
    write_pages("a.tif", [*VOXELS[:3], VOXELS[3].astype(np.float32), *VOXELS[4:]])
    assert "page 4: its size or type differs" in mvrender("info", "a.tif").stderr.decode()


@pytest.mark.parametrize(
    "keys", [{}, {"compression": "zlib"}, {"tile": (16, 16)}, {"byteorder": ">"}]
)
def test_float16(check, keys):
    tifffile.imwrite("a.tif", VOXELS.astype(np.float16), **keys)
    check("a.tif", UNIT)
    every = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(256, 256)
    for part in (every[:4], every[:128], every[128:]):
        tifffile.imwrite("b.tif", part, **keys)
        found, finite = info("b.tif"), part[np.isfinite(part)].astype(float)
        assert found["not_finite"] == part.size - finite.size
        assert found["mean"] == pytest.approx(finite.mean(), rel=1e-9)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "ImageJ=1.52i\nimages=12\nchannels=2\nslices=6\n",
        ome(ome_image('<TiffData IFD="0" PlaneCount="12"/>', "XYCZT")),
        '{"shape": [6, 2, 9, 11], "axes": "ZCYX"}',
    ],
)
def test_a_stack_that_was_split_into_a_folder(check, cpu, text, repeats):
    os.mkdir("split")
    for i, plane in enumerate(BOTH.swapaxes(0, 1).reshape(12, 9, 11)):
        write_pages(f"split/xa{chr(97 + i)}.tif", [plane], text if repeats or not i else None)
    check("split", UNIT, channel=1)
    assert not cpu.said


@pytest.mark.parametrize(
    ("names", "remark"),
    [
        (
            [f"scan2_{n:03d}" for n in (8, 9, 10, 13, 14, 15)],
            "missing between scan2_010.tif and scan2_013.tif",
        ),
        ([f"c{c}_z{z}" for c in range(2) for z in range(3)], "not numbered in one run"),
        ([f"z{n}_ch00" for n in range(0, 30, 5)], None),
    ],
)
def test_numbers_that_do_not_run_evenly_get_a_remark(check, cpu, names, remark):
    os.mkdir("slices")
    for name, plane in zip(names, VOXELS, strict=True):
        write_pages(f"slices/{name}.tif", [plane])
    check("slices", ALIGNED, spacing=[1, 1.5, 2.5])
    assert remark in cpu.said if remark else not cpu.said
