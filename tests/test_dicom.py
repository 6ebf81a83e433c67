"""DICOM files, as pydicom, Pillow and DCMTK's tools write them, against the same voxels in a NRRD."""

import io
import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import nrrd
import numpy as np
import PIL.Image
import pydicom
import pytest
import tifffile
from pydicom import uid

import dicom_files as make
from dicom_files import decimals, image, item, save, save_series
from harness import COMMAND, DICOM_MODULE, info, mvrender, needs_dicom, read_png

VOXELS = np.random.default_rng(0).integers(0, 120, (5, 10, 13)).astype("i2")  # z, y, x
VOXELS[:2, :4, :6] = 127
COLORS = np.stack([VOXELS[0], 2 * VOXELS[1], 255 - VOXELS[2]], -1).astype("u1")

pytestmark = needs_dicom


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(path, *options, scene=None, **keys):
    whole = {"image": {"size": [48, 48], "bit_depth": 16}, "volumes": [{"file": path} | keys]}
    Path("s.json").write_text(json.dumps(whole | (scene or {})))
    return mvrender("s.json", "-o", "a.png", "--backend=cpu", *options)


def refusal(path, *options, **keys):
    result = run(path, *options, **keys)
    assert (result.returncode, f"{path}: " in result.stderr.decode()) == (2, True), result.stderr
    return result.stderr.decode()


def picture(path, *options, **keys):
    result = run(path, *options, **keys)
    assert result.returncode == 0, result.stderr
    return read_png(Path("a.png"))


def printed(path, **keys):
    result = run(path, "--print-scene", **keys)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_shows(path, voxels, axes=(1, 1, 1), origin=(0, 0, 0), **keys):
    """Compares an oblique projection to which every voxel adds. The placement is in LPS."""
    axes = np.diag(axes) if np.ndim(axes) == 1 else np.array(axes)
    header = {"space": "LPS", "space directions": axes.astype(float), "space origin": origin}
    nrrd.write("plain.nrrd", voxels.astype("f4"), header, index_order="C")
    look = {"mode": "average", "transfer": {"range": [float(voxels.min()), float(voxels.max())]}}
    target = (origin + (np.array(voxels.shape[::-1]) - 1) / 2 @ axes) * [-1, -1, 1]
    look["scene"] = {
        "camera": {"target": list(target), "position": list(target + np.array([20, 30, 40]))}
    }
    expected, found = picture("plain.nrrd", **look), picture(path, **look, **keys)
    assert np.ptp(expected[..., 0]) > 5
    assert np.abs(found - expected).max() < 0.2


@pytest.mark.parametrize("tilt", [0, 0.4])
def test_slices_are_placed_by_their_positions_alone(tilt):
    row, column = np.array([0.6, 0.8, 0]), np.array([0, 0, -1])
    step, origin = 2 * np.cross(row, column) + tilt * column, np.array([3, -4, 5])
    for k, name in enumerate([3, 0, 4, 1, 2]):
        elements = {
            "ImageOrientationPatient": decimals([row, column]),
            "PixelSpacing": [1.5, 0.5],
            "SliceThickness": 7,
            "InstanceNumber": name,
        }
        save(f"d/{name % 2}/{name}.txt", image(VOXELS[k], origin + k * step, **elements))
    assert_shows("d/", VOXELS, [0.5 * row, 1.5 * column, step], origin)


def converted(path, command):
    if not shutil.which(command.split()[0]):
        pytest.skip("DCMTK's tools are not installed")
    subprocess.run([*command.split(), path, path], check=True)
    return path


def enhanced(voxels):
    groups = [make.frame_groups([0, 0, k]) for k in range(len(voxels))]
    return image(
        voxels[::-1],
        SharedFunctionalGroupsSequence=make.shared_groups(),
        PerFrameFunctionalGroupsSequence=groups[::-1],
    )


@pytest.mark.parametrize(
    "command",
    [
        "dcmconv +ti",
        "dcmconv +tb",
        "dcmconv +td",
        "dcmconv -F +ti",
        "dcmconv -F +te -e",
        "dcmconv -F +tb",
        "dcmcrle",
        "dcmcjpeg",
        "dcmcjpeg +fs 1 -ot",
        "dcmcjpls +fs 1 -ot",
    ],
)
def test_every_transfer_syntax_with_or_without_a_preamble(command):
    voxels = np.tile(VOXELS * 9, (1, 3, 3))
    assert_shows(converted(save("a", enhanced(voxels)), command), voxels)


def compressed(pixels, syntax, codec, elements=None, **options):
    stream = io.BytesIO()
    PIL.Image.fromarray(pixels).save(stream, codec, **options)
    made = image(pixels, [0, 0, 0], **elements or {})
    made.PixelData = pydicom.encaps.encapsulate([stream.getvalue()], 1 + (codec != "JPEG"))
    made.file_meta.TransferSyntaxUID = syntax
    return made


@pytest.mark.parametrize("no_jp2", [False, True])
def test_the_header_gives_the_sign_of_jpeg_2000(no_jp2):
    values = VOXELS[:1] * 9 - 500
    stored = (values[0] & 0xFFF).astype("u2")
    elements = {"BitsStored": 12, "PixelRepresentation": 1}
    save("a", compressed(stored, uid.JPEG2000Lossless, "JPEG2000", elements, no_jp2=no_jp2))
    assert_shows("a", values)


def test_a_compressed_stream_must_have_the_size_of_the_header():
    save("a", compressed(COLORS[..., 0], uid.JPEGBaseline8Bit, "JPEG", {"Rows": 60000}))
    assert "13 x 60000 x 1 samples, but its compressed pixels have 13 x 10 x 1" in refusal("a")


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "i4"])
def test_junk_above_the_stored_bits_is_dropped(kind):
    values = VOXELS // 2 - (32 if kind[0] == "i" else 0)
    save_series("d", (values & 63 | VOXELS[::-1] << 6).astype(kind), BitsStored=6)
    assert info("d")["type"] == np.dtype(kind).name
    assert_shows("d", values)


def test_each_slice_has_its_own_slope_and_a_common_one_keeps_the_type():
    save_series("same", VOXELS, RescaleSlope=2, RescaleIntercept=-7)
    assert [info("same")[key] for key in ("type", "min", "max")] == ["int16", -7, 247]
    for k in range(5):
        save(f"d/{k}", image(VOXELS[k], [0, 0, k], RescaleSlope=k + 0.5, RescaleIntercept=k))
    k = np.arange(5)[:, None, None]
    assert info("d")["type"] == "float32"
    assert_shows("d", VOXELS * (k + 0.5) + k)


def test_a_modality_lut_holds_its_ends():
    entries = np.arange(80) ** 2
    save_series("d", VOXELS, ModalityLUTSequence=make.modality_lut(20, entries))
    assert_shows("d", entries[np.clip(VOXELS - 20, 0, 79)])


def assert_colors(made, colors, tolerance=0):
    save("a", made)
    for c in range(3):
        look = {"mode": "average", "transfer": {"range": [0, 255]}, "channel": c}
        save("plain", image(colors[..., c].astype("u1"), [0, 0, 0]))
        expected = picture("plain", **look | {"channel": 0})
        assert np.abs(picture("a", **look) - expected).max() <= tolerance


def test_colour_in_planes_and_in_rle():
    planes = np.moveaxis(COLORS, -1, 0).tobytes()
    made = image(COLORS, [0, 0, 0], SamplesPerPixel=3, PlanarConfiguration=1, PixelData=planes)
    assert_colors(made, COLORS)
    made = image(COLORS, [0, 0, 0], SamplesPerPixel=3)
    made.compress(uid.RLELossless, encoding_plugin="pydicom")
    assert_colors(made, COLORS)


def test_luminance_and_chrominance_become_rgb():
    ybr = pydicom.pixels.convert_color_space(COLORS, "RGB", "YBR_FULL")
    elements = {"SamplesPerPixel": 3, "PhotometricInterpretation": "YBR_FULL"}
    assert_colors(image(ybr, [0, 0, 0], **elements), COLORS, 2.1)
    made = compressed(COLORS, uid.JPEGBaseline8Bit, "JPEG", elements, quality=100, subsampling=0)
    assert_colors(made, COLORS, 4)
    elements["PhotometricInterpretation"] = "YBR_FULL_422"
    pairs = image(ybr[:, :12], [0, 0, 0], **elements)
    pairs.PixelData = ybr[:, :12].reshape(-1, 6)[:, [0, 3, 1, 2]].tobytes()
    assert_colors(pairs, pairs.pixel_array, 1.1)


@pytest.mark.parametrize(("count", "kind"), [(100, "u1"), (100, "u2"), (65536, "u2")])
def test_a_palette_becomes_rgb(count, kind):
    colors = np.random.default_rng(1).integers(0, np.iinfo(kind).max, (count, 3)).astype(kind)
    expected = colors[np.clip(VOXELS[0] - 9, 0, count - 1)] >> 8 * (kind == "u2")
    assert_colors(make.with_palette(VOXELS[0].astype("u2"), colors, 9), expected)


@pytest.mark.parametrize("key", ["TemporalPositionIdentifier", "EchoNumbers", "InstanceNumber"])
def test_repeated_positions_are_times(key):
    for k, time in np.ndindex(5, 2):
        elements = {"InstanceNumber": 9 - time} | {key: time}
        save(f"d/{k}-{1 - time}", image(VOXELS[k] // (time + 1), [0, 0, k], **elements))
    assert_shows("d", VOXELS // 2, time=1)
    Path("d/3-1").unlink()
    assert "5 positions have unequal numbers of frames, from 1 to 2" in refusal("d")


@pytest.mark.parametrize("start", [struct.pack("<i", 348), b"II*\0"], ids=["Analyze", "TIFF"])
def test_the_preamble_may_start_as_another_format_does(start):
    made = image(VOXELS[0], [0, 0, 0])
    made.preamble = start.ljust(128, b"\0")
    assert info(save("a", made))["format"] == "DICOM"


def test_a_copy_of_a_file_is_dropped():
    shutil.copytree(save_series("d", VOXELS), "d/again", ignore=shutil.ignore_patterns("again"))
    assert (info("d")["size"], info("d")["channels"]) == ([13, 10, 5], 1)


def test_uneven_slices_are_refused_or_resampled():
    depths = [0, 2, 4, 10, 12]
    save_series("d", VOXELS, depths)
    assert "from 2 to 6 mm, and is first uneven after slice 3 of 5" in refusal("d")
    even = np.apply_along_axis(lambda line: np.interp(range(0, 13, 2), depths, line), 0, VOXELS)
    assert_shows("d", even, (1, 1, 2), uneven="resample")
    assert b"are resampled to 7, 2 mm apart" in run("d", uneven="resample").stderr
    save("d/2", image(VOXELS[2], [5, 0, 4]))
    assert "to the side of one line" in refusal("d", uneven="resample")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_mosaic_steps_along_its_own_normal(sign):
    save("a", make.mosaic(VOXELS, [3, 4, 5], [0, 0, sign]))
    assert_shows("a", VOXELS[::sign], (1, 1, 2), (3, 4, 5 if sign > 0 else -3))


@pytest.mark.parametrize("sign", [1, -1])
def test_nm_tomography_steps_with_the_sign_of_its_spacing(sign):
    detector = item(ImagePositionPatient=[3, 4, 5], ImageOrientationPatient=make.AXIAL)
    elements = {"SpacingBetweenSlices": 2 * sign, "DetectorInformationSequence": [detector]}
    save("a", image(VOXELS, Modality="NM", ImageType=["A", "B", "RECON TOMO"], **elements))
    assert_shows("a", VOXELS[::sign], (1, 1, 2), (3, 4, 5 if sign > 0 else -3))
    save("b", image(VOXELS, Modality="NM", ImageType=["A", "B", "TOMO"], **elements))
    assert (info("b")["size"], info("b")["channels"]) == ([13, 10, 1], 5)


def dose(offsets):
    elements = {"Modality": "RTDOSE", "DoseGridScaling": 0.25, "SeriesInstanceUID": "1.2.4"}
    return image(VOXELS.astype("u4"), [3, 4, 5], GridFrameOffsetVector=offsets, **elements)


@pytest.mark.parametrize("first", [0, 5])
def test_a_dose_has_relative_or_absolute_offsets(first):
    save("a", dose([first + 2 * k for k in range(5)]))
    assert_shows("a", VOXELS / 4, (1, 1, 2), (3, 4, 5))
    assert "spacing" in refusal(save("b", dose([first + k * k for k in range(5)])))
    assert "GridFrameOffsetVector lacks" in refusal(save("c", dose([first, 7])))


@pytest.mark.parametrize(
    ("elements", "factor"),
    [
        (make.pet(), 1e-3),
        (make.pet(DecayCorrection="ADMIN"), 5e-4),
        (make.pet(SeriesTime="130000", AcquisitionTime="120000"), 2e-3),
        (make.pet("233000", SeriesTime="003000"), 1e-3),
        (make.pet(dated="20200229230000", SeriesTime="010000"), 2e-3),
        (make.pet(Units="GML"), 1),
    ],
)
def test_suv_by_body_weight(elements, factor):
    assert info(save_series("d", VOXELS, **elements))["max"] == 127
    assert_shows("d", VOXELS * factor, suv=True)


@pytest.mark.parametrize(
    ("elements", "word"),
    [
        (make.pet(PatientWeight=None), "PatientWeight"),
        (make.pet(DecayCorrection="NONE"), "DecayCorrection"),
        (make.pet(Units="CNTS"), "(7053,1000)"),
        (make.pet(dated="19990101100000"), "dates may have been changed"),
        ({}, "PET"),
    ],
)
def test_suv_names_what_it_lacks(elements, word):
    assert word in refusal(save_series("d", VOXELS, **elements), suv=True)


def test_segments_fill_their_planes_and_the_highest_wins():
    masks = VOXELS[:3, :9] > 60
    save("a", make.segmentation([(300, 6, masks[0]), (1, 6, masks[1]), (1, 0, masks[2])], step=2))
    labels = np.zeros((4, 9, 13))
    labels[0], labels[3] = masks[2], np.maximum(300 * masks[0], masks[1])
    assert_shows("a", labels, (1, 1, 2))
    assert b"segments overlap" in run("a").stderr
    for name, color in ("Liver", [255, 0, 0]), ("Rückenmark", [0, 0, 255]):
        drawn = picture("a", mode="labels", shading=False, labels={"show": [name]})
        assert np.abs(drawn.max((0, 1))[:3] / drawn[..., :3].max() * 255 - color).max() < 3
    save("b", make.segmentation([(1, 0, masks[0]), (1, 1e7, masks[1])]))
    assert "1e+07 planes" in refusal("b")


def test_a_fractional_segmentation_has_a_channel_for_each_segment():
    frames = [(1, 0, VOXELS[4]), *((300, k, VOXELS[k]) for k in range(5))]
    save("a", make.segmentation(frames, "FRACTIONAL"))
    assert_shows("a", VOXELS / 200, channel=1)


def test_contours_have_holes_and_the_highest_structure_wins():
    ring = [
        make.rectangle((0.5, 9.5), (0.5, 7.5), 1.2),
        make.rectangle((2.5, 4.5), (2.5, 5.5), 1.2),
    ]
    bar = [make.rectangle((7.5, 40), (-9, 3.5), z) for z in (1, 2.7, 3.1, 50)]
    point = item(ContourGeometricType="POINT", ContourData=[1, 1, 1])
    save("rs", make.structure_set({7: bar, 3: [*ring, point]}))
    labels = np.zeros(VOXELS.shape)
    labels[1, 1:8, 1:10], labels[1, 3:6, 3:5], labels[[1, 3], :4, 8:] = 3, 0, 7
    assert_shows("rs", labels, grid=save_series("d", VOXELS))
    assert b"1 of its 6 contours lie beyond" in run("rs", grid="d").stderr
    drawn = picture("rs", grid="d", mode="labels", shading=False, labels={"show": ["organ 3"]})
    assert list(drawn.max((0, 1))[:3] > 0) == [False, True, False]
    header = {"space": "LPS", "space directions": np.eye(3)[[2, 0, 1]]}
    nrrd.write("turned.nrrd", np.zeros((5, 13, 10), "u1"), header)
    assert_shows("rs", labels.transpose(1, 2, 0), np.eye(3)[[2, 0, 1]], grid="turned.nrrd")
    assert '"grid"' in refusal("rs")
    assert "RTSTRUCT" in refusal("d", grid="d")
    assert "input" in run("rs", "-o", "d/0", grid="d").stderr.decode()


def test_the_one_stack_of_a_folder_is_taken():
    save_series("d/ct", VOXELS, SeriesNumber=4)
    save_series("d/scout", VOXELS[:2], ImageType=["LOCALIZER"], SeriesInstanceUID="1.9")
    save("d/dose", dose(list(range(5))))
    save("d/rs", make.structure_set({1: []}))
    save("d/report", make.dataset(SOPClassUID=uid.BasicTextSRStorage))
    save("d/DICOMDIR", make.dataset(SOPClassUID=uid.MediaStorageDirectoryStorage))
    Path("d/ct/._0").write_bytes(bytes(128) + b"DICM")
    Path("d/loop").symlink_to(".")
    assert [entry["name"] for entry in info("d")["images"]][2:] == ["SeriesNumber 4, CT"]
    assert_shows("d/DICOMDIR", VOXELS)
    save_series("d/mr", VOXELS[::-1], SeriesNumber=9, SeriesInstanceUID="1.8", Modality="MR")
    listing = mvrender("info", "d")
    assert listing.returncode == 2
    assert b"3 (SeriesNumber 9, MR, 13 x 10 x 5)" in listing.stderr
    assert_shows("d", VOXELS[::-1], series=3)


def test_a_long_list_of_series_says_what_it_leaves_out():
    for n in range(50):
        save(f"d/{n}", image(VOXELS[0], SeriesNumber=n, SeriesInstanceUID=f"1.{n}"))
    assert "more, which info lists" in refusal("d")


def test_pictures_beside_dicom_do_not_hide_it_and_may_be_replaced():
    save_series("d/mr", VOXELS, Modality="MR")
    for name in "d/mr/1.tif", "d/mr/2.tif", "d/thumbnail.tif":
        tifffile.imwrite(name, VOXELS[0])
    for name in "d/1.png", "d/2.png", "d/2.png":
        assert mvrender("d", "-o", name, "--size=8x8", "--backend=cpu").returncode == 0
    assert info("d")["format"] == info("d/mr")["format"] == "DICOM"
    for name in "d/1.tif", "d/2.tif":
        tifffile.imwrite(name, VOXELS[0])
    assert info("d")["format"] == "TIFF series"


@pytest.mark.parametrize("command", ["dcmconv", "dcmconv +td", "dcmcjpeg"])
def test_a_slice_that_is_cut_anywhere_is_an_error(command):
    save_series("d", VOXELS)
    whole = Path(converted("d/4", command)).read_bytes()
    between_elements = whole.find(b"\x20\x00\x0e\x00")
    for size in {132, max(between_elements, 133), *range(140, len(whole) - 2, 83)}:
        Path("d/4").write_bytes(whole[:size])
        assert "d: 4: " in (message := refusal("d")), size
        assert "short" in message


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        ({"Rows": 60000, "Columns": 30000}, "too short for 30000 x 60000 x 1"),
        ({"BitsStored": 17}, "BitsStored"),
        ({"SamplesPerPixel": 1, "PhotometricInterpretation": "RGB"}, "SamplesPerPixel"),
        ({"ImageOrientationPatient": [0] * 6}, "ImageOrientationPatient"),
        ({"ImageType": ["MOSAIC"]}, "number of tiles"),
        ({"NumberOfFrames": 2, "TotalPixelMatrixColumns": 26}, "tiled slide"),
        (
            {
                "PhotometricInterpretation": "PALETTE COLOR",
                "SegmentedRedPaletteColorLookupTableData": bytes(4),
            },
            "segmented palette",
        ),
    ],
)
def test_a_bad_image_is_refused_unless_it_is_in_another_series(elements, cause):
    save_series("d", VOXELS)
    save("d/odd", image(VOXELS[0], [0, 0, 5], **elements))
    assert cause in refusal("d")
    save("d/odd", image(VOXELS[0], [0, 0, 5], SeriesInstanceUID="1.9", **elements))
    result = run("d")
    assert (result.returncode, cause in result.stderr.decode()) == (0, True)


def test_sequences_nested_without_end_are_refused():
    nested = b"\x08\x00\x40\x11SQ\0\0" + struct.pack("<iHHi", -1, 0xFFFE, 0xE000, -1)
    Path("a").write_bytes(make.encoded(make.dataset()) + nested * 100_000)
    assert "damaged" in refusal("a")


def test_the_root_confines_a_folder_and_a_grid():
    save_series("in/d", VOXELS)
    save("in/rs", make.structure_set({1: []}))
    save_series("out", VOXELS)
    assert "outside --root" in refusal("in/rs", "--root=in", grid="out")
    Path("in/d/link").symlink_to("../../out/0")
    assert "outside --root" in refusal("in/d", "--root=in")


def test_skip_existing_sees_a_changed_slice():
    save_series("d", VOXELS, [0, 1, 2, 4, 5])
    before = picture("d", "--skip-existing", uneven="resample", mode="average")
    save("d/4", image(VOXELS[0], [0, 0, 5]))
    assert (picture("d", "--skip-existing", uneven="resample", mode="average") != before).any()


@pytest.mark.parametrize("slope", [1, -2])
def test_declared_padding_keeps_its_value_but_is_in_no_automatic_range(slope):
    padded = VOXELS + 100
    padded[:, 0], padded[:, 1] = 90, 95
    save_series("d", padded, RescaleSlope=slope)
    for path in Path("d").iterdir():
        made = pydicom.dcmread(path)
        made.add_new("PixelPaddingValue", "SS", 90)
        made.add_new("PixelPaddingRangeLimit", "SS", 95)
        save(path, made)
    assert info("d")["min" if slope > 0 else "max"] == 90 * slope
    scene = printed("d", transfer={"color": "gray"})
    rest = padded[:, 2:] * slope
    assert scene["volumes"][0]["transfer"]["range"] == [rest.min(), rest.max()]


def test_monochrome1_keeps_its_values_and_turns_automatic_colours_round():
    save_series("d", VOXELS, PhotometricInterpretation="MONOCHROME1")
    save_series("plain", VOXELS)
    assert info("d")["mean"] == pytest.approx(VOXELS.mean())
    assert (
        picture("d", mode="mip") == picture("plain", mode="mip", transfer={"color": "gray_r"})
    ).all()
    stated = {"mode": "mip", "transfer": {"color": "gray"}}
    assert (picture("d", **stated) == picture("plain", **stated)).all()
    cut = {"volume": 0, "normal": [0, 0, 1]}
    turned = {"slices": [cut | {"transfer": {"color": "gray_r"}}]}
    expected = picture("plain", visible=False, scene=turned)
    assert (picture("d", visible=False, scene={"slices": [cut]}) == expected).all()


def test_no_identifier_reaches_any_output():
    secrets = {"DA": "19471123", "TM": "194711", "DT": "19471123", "UI": "1.2.194711", "AS": "047Y"}
    secrets |= dict.fromkeys(["PN", "LO", "SH", "ST", "LT", "UT", "CS", "AE"], "SMITH")
    plain = image(VOXELS[0], [0, 0, 0], BurnedInAnnotation="YES")
    planted = {
        keyword: secrets[vr]
        for tag, (vr, _, _, _, keyword) in pydicom.datadict.DicomDictionary.items()
        if vr in secrets and keyword and 8 <= tag >> 16 <= 0x40 and tag not in plain
    }
    del planted["SpecificCharacterSet"]
    planted |= {"SeriesInstanceUID": "1.2.194711", "BurnedInAnnotation": "YES"}
    save_series("JONES/SMITH", VOXELS[:2], **planted)
    save("JONES/SMITH/b", image(VOXELS[0], **planted | {"Modality": "SMITH"}))
    overlays = {"overlays": {"colorbar": True, "legend": True}}
    look = {"scene": overlays | {"image": {"size": [200, 150]}}, "transfer": {"color": "viridis"}}
    results = [mvrender("info", "JONES"), mvrender("info", "JONES", "--json")]
    results += [run("JONES", "--print-scene", **look), run("JONES", "--stats=-", **look)]
    assert [result.returncode for result in results] == [0] * 4
    assert b"BurnedInAnnotation" in results[-1].stderr
    assert "name" not in json.loads(results[2].stdout)["volumes"][0]
    png = Path("a.png").read_bytes()
    assert (read_png(png) == picture("JONES", name="CT", **look)).all()
    assert (read_png(png) != picture("JONES", name="JONES", **look)).any()
    results += [run("JONES", series=7), run("JONES", suv=True)]
    save("JONES/SMITH/b", image(VOXELS[0], **planted | {"PhotometricInterpretation": "SMITH"}))
    results.append(run("JONES"))
    said = png + b"".join(result.stdout + result.stderr for result in results)
    assert [word for word in (b"SMITH", b"194711", b"047Y") if word in said] == []
    assert b"JONES" not in png


@pytest.mark.parametrize("folder", [None, "bin", "libexec/mvrender"])
def test_without_its_module_the_program_names_the_packages(folder):
    os.mkdir("bin")
    command = [*COMMAND[:-1], shutil.copy(COMMAND[-1], "bin")]
    np.save("a.npy", VOXELS)
    save_series("d", VOXELS)
    assert mvrender("info", "a.npy", command=command).returncode == 0
    if folder:
        os.makedirs(folder, exist_ok=True)
        module = Path(shutil.copy(DICOM_MODULE, folder))
        assert mvrender("info", "d", command=command).returncode == 0
        module.write_bytes(module.read_bytes().replace(b"libdcmdata.so", b"libmissing.so"))
    result = mvrender("info", "d", command=command)
    package = b"packages dcmtk" if folder else b"libdcmtk-dev"
    assert (result.returncode, package in result.stderr) == (3, True)
