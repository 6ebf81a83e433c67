"""Headers that say more, or less, than the usual one: the file is placed and counted as its writer
meant, or a remark says what is in doubt."""

import json
import struct

import numpy as np
import pytest

from harness import mvrender
from specimen import ALIGNED, OBLIQUE, OTHER, TO_LPS, VOXELS, info, load, save

nibabel = pytest.importorskip("nibabel")
sitk = pytest.importorskip("SimpleITK")

pytestmark = pytest.mark.usefixtures("check")

LITTLE = "type: short\nendian: little\nencoding: raw\n"


def text_nrrd(name, fields, data="1 2", magic="NRRD0004"):
    return save(name, f"{magic}\ntype: float\nencoding: ascii\n{fields}\n\n{data}\n")


def printed(*arguments):
    result = mvrender(*arguments, "--print-scene")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def itk_image(voxels):
    image = sitk.GetImageFromArray(voxels)
    affine = TO_LPS @ OBLIQUE
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetOrigin(affine[:3, 3].tolist())
    image.SetDirection((affine[:3, :3] / spacing).ravel().tolist())
    return image


@pytest.mark.parametrize(
    ("magic", "more"),
    [
        ("NRRD00.01", "content: old"),
        ("NRRD0004", r'units: "\"" "mm" "mm"'),
        ("NRRD0004", "type:scan:=helical"),
        ("NRRD0004", "content: a:=b"),
        ("NRRD0004", "spacings: 1 1.#QNAN 1"),
    ],
)
def test_what_teem_reads_is_read(magic, more):
    found = info(text_nrrd("a.nrrd", f"dimension: 3\nsizes: 2 1 1\n{more}", magic=magic))
    assert (found["size"], found["max"], found["said"]) == ([2, 1, 1], 2, "")


def test_what_windows_prints_for_infinity_and_nan():
    found = info(text_nrrd("a.nrrd", "dimension: 1\nsizes: 5", "3 1.#INF -1.#IND00 1.#QNAN 4"))
    assert (found["min"], found["max"], found["not_finite"]) == (3, 4, 3)


def test_notes_may_follow_a_detached_header():
    save("d.txt", "1 2")
    name = text_nrrd("a.nhdr", "dimension: 1\nsizes: 2\ndata file: d.txt", "measured twice")
    assert info(name)["max"] == 2


def test_a_series_from_itk_lies_where_its_frames_do(check):
    sitk.WriteImage(sitk.JoinSeries([itk_image(OTHER), itk_image(VOXELS)]), "a.nrrd")
    check("a.nrrd", time=1)
    assert len(printed("a.nrrd")["volumes"]) == 1
    assert info("a.nrrd")["channels"] == 2


@pytest.mark.parametrize(
    "sign",
    [
        'kinds: list domain domain domain\nlabels: "time" "" "" ""',
        "kinds: list domain domain domain\naxis 0 index type:=numeric",
        'units: "s" "" "" ""',
    ],
)
def test_frames_are_not_drawn_on_top_of_each_other(sign):
    fields = (
        "dimension: 4\nsizes: 3 2 2 2\nspace: LPS\nspace directions: none (1,0,0) (0,1,0) (0,0,1)"
    )
    data = " ".join(map(str, range(24)))
    assert len(printed(text_nrrd("a.nrrd", fields, data))["volumes"]) == 3
    assert len(printed(text_nrrd("a.nrrd", f"{fields}\n{sign}", data))["volumes"]) == 1


def test_a_quick_look_at_a_short_sequence_of_vectors_draws_its_first_frame():
    fields = "dimension: 5\nsizes: 3 2 2 1 2\nkinds: vector domain domain domain list"
    volumes = printed(text_nrrd("a.nrrd", fields, " ".join(map(str, range(24)))))["volumes"]
    assert [(v.get("channel"), v.get("time", 0)) for v in volumes] == [(0, 0), (1, 0), (2, 0)]


@pytest.mark.parametrize("frames", [2, 3, 4])
def test_no_magnitude_is_taken_over_time(check, cpu, frames):
    head = f"NRRD0005\n{LITTLE}dimension: 4\nsizes: 11 9 6 {frames}\nspacings: 1 1.5 2.5 nan\n"
    data = np.stack([-VOXELS] + [OTHER] * (frames - 1)).tobytes()
    save("a.nrrd", f"{head}kinds: space space space time\n\n".encode() + data)
    check("a.nrrd", ALIGNED, channel="magnitude")
    assert "are times" in cpu.said
    check("a.nrrd", ALIGNED, OTHER, channel="magnitude", time=1)


def test_three_volumes_of_a_nifti_may_be_a_vector(check, cpu):
    parts = np.stack([0.6 * VOXELS.T, 0 * VOXELS.T, -0.8 * VOXELS.T, OTHER.T], axis=-1)
    nibabel.save(nibabel.Nifti1Image(parts[..., :3], OBLIQUE), "three.nii")
    check("three.nii", channel="magnitude")
    assert "components of a vector" in cpu.said
    nibabel.save(nibabel.Nifti1Image(parts[..., ::-1], OBLIQUE), "four.nii")
    check("four.nii", voxels=OTHER, channel="magnitude")


@pytest.mark.parametrize(
    "fields",
    [
        'spacings: 1000 1.5 2.5\nunits: "mm" "m" "ms"',
        'space: RAS\nspace directions: (1000,0,0) (0,1.5,0) (0,0,2.5)\nspace units: "mm" "m" "ms"',
    ],
)
def test_only_axes_of_length_are_converted(check, fields):
    head = f"NRRD0005\n{LITTLE}dimension: 3\nsizes: 11 9 6\n{fields}\n\n"
    check(save("a.nrrd", head.encode() + VOXELS.tobytes()), ALIGNED, units="m")
    assert "1 m x 1.5 m x 2.5 (no unit stated)" in mvrender("info", "a.nrrd").stdout.decode()


@pytest.mark.parametrize(
    ("spacing", "unit", "shown"),
    [
        (0.5, "mm", "0.5 mm"),
        (0.0002, "mm", "0.2 µm"),
        (8, "nm", "8 nm"),
        (1.1, "Å", "1.1 Å"),
        (25, "m", "25 m"),
    ],
)
def test_info_prints_a_unit_that_suits(spacing, unit, shown):
    fields = f"dimension: 3\nsizes: 2 1 1\nspacings:{f' {spacing}' * 3}\nunits:" + f' "{unit}"' * 3
    assert f" x {shown}\n" in mvrender("info", text_nrrd("a.nrrd", fields)).stdout.decode()
    mm = {"mm": 1, "nm": 1e-6, "Å": 1e-7, "m": 1e3}[unit]
    assert info("a.nrrd")["spacing"] == pytest.approx([spacing * mm] * 3)


@pytest.mark.parametrize("units", ["angstrom", "Å", "ångströms"])
def test_a_scene_in_angstroms(check, units):
    head = f'NRRD0005\n{LITTLE}dimension: 3\nsizes: 11 9 6\nspacings: .1 .15 .25\nunits: "nm" "nm" "nm"\n\n'
    check(save("a.nrrd", head.encode() + VOXELS.tobytes()), ALIGNED, units=units)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("origin", [(0, 0, 0), (4, 5, 2), (500, 1, 1)])
@pytest.mark.parametrize(
    "scale", [{"scl_slope": 0.5, "scl_inter": 3}, {"cal_max": 30, "glmax": 120}]
)
def test_analyze_is_read_as_nibabel_reads_it(check, order, origin, scale):
    header = nibabel.Spm2AnalyzeHeader(endianness=order)
    header.set_data_shape(VOXELS.T.shape)
    header.set_data_dtype("i2")
    header.set_zooms((1, 1.5, 2.5))
    header["origin"][:3] = origin
    header["scl_slope"] = 0
    for key, value in scale.items():
        header[key] = value
    save("a.hdr", header.binaryblock)
    save("a.img", (4 * VOXELS).astype(order + "i2").tobytes())
    image = nibabel.load("a.hdr")
    assert image.affine[0, 0] < 0
    check("a.hdr", image.affine, image.get_fdata().T.astype(np.float32))
    assert not info("a.hdr")["said"]
    save("a.mat", "")
    assert "a.mat" in info("a.hdr")["said"]


def test_a_nifti_of_doubtful_orientation_keeps_its_place_and_gets_a_remark(check, cpu):
    image = nibabel.Nifti1Image(VOXELS.T, None)
    image.header.set_zooms((1, 1.5, 2.5))
    nibabel.save(image, "bare.nii")
    check("bare.nii", ALIGNED)
    assert "left and right are not known" in cpu.said
    image.set_qform(ALIGNED, 1)
    nibabel.save(image, "q.nii")
    assert not info("q.nii")["said"]
    data = load("q.nii")
    check(save("negative.nii", data[:84] + struct.pack("<f", -1.5) + data[88:]), ALIGNED)
    assert "pixdim[2] is negative" in cpu.said


@pytest.mark.parametrize("axes", [(3,), (1, 3)])
def test_the_rgb_intent_marks_a_colour_volume(axes):
    colors = np.stack([VOXELS.T] * 3, axis=-1).astype(np.uint8).reshape(*VOXELS.T.shape, *axes)
    image = nibabel.Nifti1Image(colors, OBLIQUE)
    image.header.set_intent(2003)
    nibabel.save(image, "a.nii")
    assert [volume["mode"] for volume in printed("a.nii")["volumes"]] == ["rgb"]


def metaimage(more, data_file):
    return f"ObjectType = Image\nNDims = 3\nDimSize = 11 9 6\nElementSpacing = 1 1.5 2.5\n{more}ElementType = MET_SHORT\nElementDataFile = {data_file}\n"


def test_version_1_of_metaimage_places_the_voxels_in_their_object(check):
    affine = TO_LPS @ OBLIQUE
    directions = " ".join(map(str, (affine[:3, :3] / [1, 1.5, 2.5]).T.ravel()))
    origin = " ".join(map(str, affine[:3, 3] - [1, 2, 3]))
    more = f"FileFormatVersion = 1\nOffset = 1 2 3\nElementOrigin = {origin}\nElementDirection = {directions}\n"
    check(save("a.mha", metaimage(more, "LOCAL").encode() + VOXELS.tobytes()))


@pytest.mark.parametrize(("numbers", "first"), [("", 1), (" 4", 4), (" 4 9", 4)])
def test_a_pattern_of_metaimage_may_leave_out_numbers(check, numbers, first):
    for z, plane in enumerate(VOXELS):
        save(f"s{first + z:03d}.raw", plane.tobytes())
    check(save("a.mhd", metaimage("", "s%03d.raw" + numbers)), TO_LPS @ ALIGNED)


@pytest.mark.parametrize(
    ("name", "start", "format_name"),
    [
        ("a.nc", b"CDF\1", "NetCDF"),
        ("a.dat", b"CDF\2", "NetCDF"),
        ("a.nc", b"\x89HDF", "NetCDF"),
        ("a.mnc", b"CDF\1", "MINC"),
        ("a.mat", b"MATLAB 5.0", "MATLAB"),
        ("a.fits", b"SIMPLE  =", "FITS"),
    ],
)
def test_a_refusal_names_the_true_format(name, start, format_name):
    assert (
        f"this is {format_name}," in mvrender("info", save(name, start + bytes(99))).stderr.decode()
    )


RAW = {"size": [11, 9, 6], "type": "int16"}


def test_raw_channels_lie_side_by_side(check, cpu):
    save("a.raw", np.stack([OTHER, 0 * OTHER, VOXELS, OTHER, OTHER], axis=-1).tobytes())
    check("a.raw", np.eye(4), raw=RAW | {"channels": 5}, channel=2)
    assert "raw.channels 5 would fit" in cpu.refusal({"volumes": [{"file": "a.raw", "raw": RAW}]})


def record(data, marker="<i"):
    return struct.pack(marker, len(data)) + data + struct.pack(marker, len(data))


@pytest.mark.parametrize("marker", ["<i", ">i", "<q", ">q"])
@pytest.mark.parametrize("before", [b"", b"three sizes."])
def test_a_fortran_record_is_read_between_its_markers(check, marker, before):
    data = record(VOXELS.astype(marker[0] + "i2").tobytes(), marker)
    check(save("a.unf", (before and record(before, marker)) + data), np.eye(4), raw=RAW)


def test_fortran_records_that_leave_a_doubt(check, cpu):
    save("a.unf", record(OTHER.tobytes()) + record(VOXELS.tobytes()))
    second = VOXELS.nbytes + 12
    assert f"(4, {second})" in cpu.refusal({"volumes": [{"file": "a.unf", "raw": RAW}]})
    check("a.unf", np.eye(4), raw=RAW | {"offset": second})
    save("b.unf", record(VOXELS.tobytes()))
    cpu.draw(
        {"volumes": [{"file": "b.unf", "raw": RAW | {"offset": 8}}], "image": {"size": [8, 8]}}
    )
    assert "starts at byte 4" in cpu.said
