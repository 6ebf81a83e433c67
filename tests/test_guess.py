"""Scene version 2, and what a quick look makes of each kind of data."""

import json
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile

from harness import largest_difference, mvrender, read_png
from random_scenes import blobs

SHAPE = (48, 56, 44)  # x, y, z
NOISE = np.random.default_rng(0).normal(size=SHAPE)
TEXTURE = blobs(np.random.default_rng(1), SHAPE)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def distance(x=0.0, y=0.0, z=0.0):
    """From a point, with both in units of half the box."""
    axes = np.meshgrid(*(np.linspace(-1, 1, n) for n in SHAPE), indexing="ij")
    return np.sqrt(sum((axis - at) ** 2 for axis, at in zip(axes, (x, y, z), strict=True)))


def spot(width, *centre):
    return np.exp(-((distance(*centre) / width) ** 2))


BODY = distance() < 0.8


def ct():
    """Bone in a body that lies on a table."""
    values = np.select([distance(0.1, 0.1) < 0.3, distance() < 0.65], [900, 40], -1000)
    values[:, 2] = 500
    return (values + 9 * NOISE).astype(np.int16)


def mr():
    ventricle = 1 - 0.7 * spot(0.2, 0.1)
    return np.abs(BODY * (150 + 300 * TEXTURE) * ventricle + 6 * NOISE).astype(np.int16)


DATA = {
    "CT": ct,
    "MR": mr,
    "PET": lambda: (BODY * (0.5 + 0.1 * NOISE) + 9 * spot(0.15, 0.3)).clip(0).astype("f4"),
    "labels": lambda: np.select([distance(0.3) < 0.25, distance(-0.3) < 0.2, BODY], [7, 3, 12]),
    "a statistical map": lambda: BODY * (NOISE + 9 * spot(0.2, 0.4) - 8 * spot(0.2, -0.4)),
    "a field": lambda: spot(0.4, 0.3) + 0.5 * spot(0.2, -0.4, 0.2),
}


def nifti(name, voxels, affine=None):
    voxels = voxels.astype(np.int16) if voxels.dtype == np.int64 else voxels
    nibabel.Nifti1Image(voxels, np.diag([3, 3, 3, 1]) if affine is None else affine).to_filename(
        name
    )
    return name


def run(*arguments):
    result = mvrender(*arguments, "--backend=cpu")
    assert result.returncode == 0, result.stderr.decode()
    return result


def printed(*arguments):
    return json.loads(run(*arguments, "--print-scene").stdout)


def draw(*arguments):
    run(*arguments, "--size=96x96", "-o", "out.png")
    return read_png(Path("out.png"))


def write(scene):
    Path("s.json").write_text(json.dumps(scene))
    return "s.json"


def test_the_version_chooses_three_defaults_and_nothing_else():
    volume = {"file": nifti("a.nii", mr())}
    for version, (quality, fit, mode) in enumerate(
        [("fast", "bounds", "composite"), ("fine", "content", "auto")], 1
    ):
        stated = {"render": {"quality": quality}, "camera": {"fit": fit}}
        stated |= {"version": 3 - version, "volumes": [volume | {"mode": mode}]}
        expected = draw(write(stated))
        assert (draw(write({"version": version, "volumes": [volume]})) == expected).all()
        assert printed("s.json")["version"] == version
    assert printed(write({"volumes": [volume]}))["version"] == 1


@pytest.mark.parametrize("kind", DATA)
def test_a_quick_look_names_the_kind_in_one_line_and_fills_the_frame(kind):
    said = run(nifti("a.nii", DATA[kind]()), "-o", "out.png", "--size=96x96").stderr.decode()
    assert said.count("\n") == 1 and f"a.nii for {kind};" in said
    shown = draw("a.nii", "--set=overlays.colorbar=false").max(-1) > 3
    assert max(np.ptp(np.flatnonzero(shown.any(axis))) for axis in (0, 1)) > 0.7 * 96


@pytest.mark.parametrize("kind", DATA)
def test_a_printed_quick_look_draws_the_same_picture(kind):
    expected = draw(nifti("a.nii", DATA[kind]()))
    assert largest_difference(draw(write(printed("a.nii"))), expected) <= 1


@pytest.mark.parametrize("kind", DATA)
def test_the_guess_does_not_depend_on_the_order_of_the_voxels(kind):
    image = nibabel.load(nifti("a.nii", DATA[kind]()))
    expected = printed("a.nii")
    turned = image.as_reoriented([[2, -1], [0, 1], [1, -1]])
    nifti("a.nii", np.array(turned.dataobj), turned.affine)
    assert printed("a.nii") == expected


def test_set_applies_first_and_the_guess_fills_only_the_rest():
    nifti("a.nii", DATA["a statistical map"]())
    guessed = printed("a.nii")["volumes"][0]["transfer"]
    keys = ["--set=volumes.0.transfer.threshold=5", "--set=camera.view=left"]
    scene = printed("a.nii", *keys)
    assert scene["volumes"][0]["transfer"] == guessed | {"threshold": 5}
    assert (scene["camera"]["view"], scene["camera"]["azimuth"]) == ("left", 0)
    assert printed("a.nii", "--set=volumes.0.isovalue=4")["volumes"][0]["mode"] == "isosurface"


def test_as_overrules_the_guess_for_all_files_or_for_each():
    files = nifti("a.nii", mr()), nifti("b.nii", mr())
    assert printed("a.nii", "--as=pet")["volumes"][0]["mode"] == "mip"
    assert [v["mode"] for v in printed(*files, "--as=fluorescence")["volumes"]] == ["mip"] * 2
    assert [v["mode"] for v in printed(*files, "--as=mr,labels")["volumes"]] == [
        "composite",
        "labels",
    ]
    for arguments, said in [
        (["a.nii", "--as=xray"], "fluorescence"),
        (["a.nii", "--as=ct,pet"], "2 kinds for 1 files"),
        ([write({"volumes": [{"file": "a.nii"}]}), "--as=ct"], '"as": "ct"'),
    ]:
        result = mvrender(*arguments, "-o", "x.png")
        assert result.returncode == 2 and said in result.stderr.decode()


@pytest.mark.parametrize("offset", [0, 1024])
def test_a_ct_shows_its_bone_without_the_table(offset):
    alone = ct()
    alone[:, 2] = -1000
    pictures = [
        draw(nifti("a.nii", (voxels + offset).clip(offset - 1024))) for voxels in (ct(), alone)
    ]
    assert ((pictures[0].max(-1) > 30) != (pictures[1].max(-1) > 30)).mean() < 0.03


def test_anatomy_under_a_map_is_grey_and_the_map_is_warm_above_and_cool_below():
    files = nifti("t1.nii", mr()), nifti("z.nii", DATA["a statistical map"]())
    picture = draw(*files, "--set=camera.view=posterior", "--set=overlays.colorbar=false")
    warmth = picture[..., 0] - picture[..., 2]
    assert warmth[:, 48:].max() > 100 > warmth[:, :48].max() + 60
    assert warmth[:, :48].min() < -100 < warmth[:, 48:].min() - 60
    assert picture[20:28, 40:56].mean() > 15 > np.abs(warmth[20:28, 40:56]).mean() + 8


def test_an_enclosing_label_is_see_through_and_no_other():
    volume = printed(nifti("a.nii", DATA["labels"]()))["volumes"][0]
    assert volume["smooth"] is True and list(volume["labels"]["opacity"]) == ["12"]


def test_the_cut_through_an_mr_has_the_true_greys():
    scene = printed(nifti("a.nii", mr()))
    assert len(scene["slices"]) == 3
    picture = draw("a.nii")
    assert np.ptp(picture[30:60, 35:60], axis=-1).max() == 0 < 60 < np.ptp(picture[30:60, 35:60])


def test_very_dark_colours_are_brightened_together():
    colours = np.zeros((8, 8, 8, 3), np.uint8)
    colours[2:6, 2:6, 2:6] = [2, 8, 4]
    tifffile.imwrite("a.tif", colours, photometric="rgb")
    assert printed("a.tif")["volumes"][0]["transfer"]["range"] == [0, 8]
    mvrender("a.tif", "-o", "a.png", "--size=32x32")
    pixel = read_png(Path("a.png"))[16, 16]
    assert pixel[1] > 128
    assert largest_difference(pixel, pixel[1] * np.array([2, 8, 4]) / 8) <= 1


def test_fluorescence_is_upright_in_the_files_colours_ranges_and_names():
    stack = np.zeros((2, 6, 40, 60), np.uint16)  # channel, z, row, column
    stack[0, 2, 4:12, 4:12], stack[1, 4, 28:36, 48:56] = 500, 1000
    stack += np.random.default_rng(2).integers(0, 9, stack.shape, np.uint16)
    sizes = {f"PhysicalSize{axis}": 0.2 for axis in "XYZ"}
    channels = {"Name": ["DAPI", "GFP"], "Color": [0x0000FFFF, 0x00FF00FF]}
    tifffile.imwrite("a.ome.tif", stack, metadata={"axes": "CZYX", "Channel": channels} | sizes)
    scene = printed("a.ome.tif")
    assert [(v["name"], v["transfer"]["color"]) for v in scene["volumes"]] == [
        ("DAPI", "#0000ff"),
        ("GFP", "#00ff00"),
    ]
    assert scene["overlays"] == {"legend": True, "scale_bar": True}
    picture = draw("a.ome.tif", "--set=overlays.legend=false", "--set=overlays.scale_bar=false")
    assert picture[:48, :48, 2].max() > 200 > picture[48:, :, 2].max()
    assert picture[48:, 48:, 1].max() > 200 > picture[:48, :, 1].max()


def test_a_field_over_many_decades_gets_a_logarithm():
    np.save("a.npy", (1 / (0.002 + distance() ** 2) ** 1.5 * (1 + spot(0.05))).astype("f4"))
    scene = printed("a.npy")
    assert scene["volumes"][0]["transfer"]["scale"] == "log" and scene["overlays"]["colorbar"]


def test_a_film_keeps_one_guess_that_suits_its_last_frame_too():
    for frame in range(3):
        nifti(f"f{frame}.nii", (DATA["a field"]() * (1 + 2 * frame)).astype("f4"))
    scene = {"version": 2, "volumes": [{"file": "f{frame:1}.nii"}], "frames": {"count": 3}}
    run(write(scene), "--size=48x48", "-o", "p{frame:1}.png")
    coverage = [(read_png(Path(f"p{frame}.png")).max(-1) > 20).sum() for frame in range(3)]
    assert 0 < coverage[0] < coverage[1] < coverage[2]
