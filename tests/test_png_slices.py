"""Folders of PNG slices, as pypng writes them."""

import json
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile

from harness import mvrender
from specimen import OTHER, VOXELS, info, load, save

pytestmark = pytest.mark.usefixtures("check")

UNIT = np.eye(4)
LABELS = VOXELS // 32


def write_slice(z, plane, **options):
    Path("s").mkdir(exist_ok=True)
    with open(f"s/z{z + 7}.png", "wb") as file:
        rows = plane.reshape(len(plane), -1).tolist()
        png.Writer(plane.shape[1], plane.shape[0], **options).write(file, rows)


def write_slices(voxels, **options):
    for z, plane in enumerate(voxels):
        write_slice(z, plane, **options)


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
def test_greys_keep_their_stored_values_whatever_the_gamma(cpu, bits, interlace):
    voxels = np.round(VOXELS / VOXELS.max() * (2**bits - 1)).astype("u2" if bits > 8 else "u1")
    write_slices(voxels, bitdepth=bits, interlace=interlace, gamma=0.3)
    found = info("s/")
    assert (found["type"], found["mean"]) == (voxels.dtype.name, pytest.approx(voxels.mean()))
    scene = {"image": {"size": [40, 30]}}
    expected = cpu.draw(scene | {"volumes": [cpu.volume(voxels)]})
    assert np.array_equal(cpu.draw(scene | {"volumes": [{"file": "s"}]}), expected)


@pytest.mark.parametrize(("channels", "bits"), [(2, 8), (3, 8), (3, 16), (4, 16)])
def test_the_samples_of_a_pixel_are_channels(check, channels, bits):
    voxels = np.stack([OTHER] * (channels - 1) + [VOXELS], -1)
    write_slices(voxels, bitdepth=bits, greyscale=channels < 3, alpha=channels != 3)
    check("s", UNIT, channel=channels - 1)


@pytest.mark.parametrize("is_grey", [True, False])
def test_slices_with_palettes_of_their_own_give_the_palettes_values(check, is_grey):
    for z, plane in enumerate(VOXELS):
        values, indices = np.unique(plane, return_inverse=True)
        palette = [(v if is_grey else 9, v, v) for v in values.tolist()]
        write_slice(z, indices.reshape(plane.shape), palette=palette)
    assert info("s")["channels"] == (1 if is_grey else 3)
    check("s", UNIT, channel=0 if is_grey else 1)


def test_one_palette_of_distinct_colours_makes_a_label_map(cpu):
    write_slices(LABELS * 0 + 2, palette=[(0, 0, 0), (255, 0, 0), (0, 0, 255)], bitdepth=2)
    assert info("s")["max"] == 2
    picture = cpu.draw(Path("s"), "--set", "image.size=[20,20]")
    assert picture[10, 10, 2] > picture[10, 10, :2].max() + 50


@pytest.mark.parametrize("bits", [8, 16])
def test_a_slice_of_fewer_bits_is_scaled_to_the_others(bits):
    write_slices(VOXELS, bitdepth=bits)
    write_slice(0, np.ones_like(VOXELS[0]), bitdepth=1)
    assert info("s")["mean"] == pytest.approx((VOXELS[1:].mean() * 5 + 2**bits - 1) / 6)


def test_a_single_png_is_one_slice():
    write_slices(VOXELS)
    found = info("s/z9.png")
    assert (found["size"], found["mean"]) == ([11, 9, 1], pytest.approx(VOXELS[2].mean()))


def test_other_files_are_passed_over_and_a_gap_is_named():
    write_slices(VOXELS)
    save("s/._z7.png", b"\0\5")
    save("s/notes.txt", "a")
    Path("s/z8.png").rename("s/Z8.PNG")
    Path("s/z10.png").unlink()
    assert info("s")["size"] == [11, 9, 5]
    assert "numbers are missing between z9.png and z11.png" in info("s")["said"]


def test_a_picture_drawn_into_the_folder_is_no_slice_but_a_slice_is_never_replaced():
    write_slices(VOXELS)
    save("a.json", json.dumps({"image": {"size": [11, 9]}, "volumes": [{"file": "s"}]}))
    pictures = set()
    for _ in range(2):
        assert mvrender("a.json", "-o", "s/a.png", "--backend=cpu").returncode == 0
        pictures.add(load("s/a.png"))
    assert len(pictures) == 1
    before = load("s/z9.png")
    assert mvrender("a.json", "-o", "s/z9.png", "--backend=cpu").returncode == 2
    assert load("s/z9.png") == before


def test_tiff_slices_come_before_png_pictures():
    write_slices(VOXELS)
    tifffile.imwrite("s/z0.tif", VOXELS[0])
    assert info("s")["format"] == "TIFF series"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda: write_slice(2, VOXELS[0].T), "9 x 11 in 8-bit grey, after 11 x 9"),
        (lambda: write_slice(2, VOXELS[0], bitdepth=16), "in 16-bit grey, after"),
        (lambda: write_slice(2, LABELS[0], palette=[(1, 2, 3)] * 4), "in 8-bit palette, after"),
        (lambda: save("s/z9.png", load("s/z9.png")[:-20]), "it is cut short"),
        (lambda: save("s/z9.png", ""), "is not a PNG"),
    ],
)
def test_a_slice_that_does_not_fit_is_named(cpu, spoil, words):
    write_slices(VOXELS)
    spoil()
    message = cpu.refusal({"volumes": [{"file": "s"}]})
    assert "z9.png: " in message
    assert words in message


def test_a_slice_that_links_out_of_the_root_is_refused(cpu):
    write_slices(VOXELS)
    Path("s/z9.png").rename("outside.png")
    Path("s/z9.png").symlink_to("../outside.png")
    assert "z9.png" in cpu.refusal(Path("s"), "--root=s")
