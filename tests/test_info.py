"""What `info` says of a file, and the keys that say how one is read, in `info` and a quick look."""

import json
from pathlib import Path

import h5py
import nrrd
import numpy as np
import pytest
import tifffile
import zarr

import dicom_files
from dicom_files import save_series
from harness import mvrender, needs_dicom, needs_hdf5
from test_array_formats import here  # noqa: F401
from test_hdf5 import save_imaris, set_texts
from test_zarr import IMAGE, save_image

VOXELS = np.random.default_rng(0).integers(5, 120, (5, 10, 13)).astype("i2")  # z, y, x
CHANNELS = np.stack([VOXELS, VOXELS[::-1]], 1).astype("u2")  # z, channel, y, x


def output(*arguments, code=0):
    result = mvrender(*arguments)
    assert result.returncode == code, result.stderr.decode()
    return (result.stderr if code else result.stdout).decode()


def info(path, *options):
    return json.loads(output("info", path, "--json", *options))


def centre_of(weights):
    """In voxels, as x, y, z."""
    return (np.indices(weights.shape)[::-1] * weights).sum((1, 2, 3)) / weights.sum()


@pytest.mark.parametrize("kind", ["u1", "i2", "i8", "f4", "f8"])
def test_the_centroid_is_placed_in_ras(kind):
    axes, origin = np.array([[1, 2, 0], [0, 1.5, 0.5], [-1, 0, 3]]), np.array([10, -20, 30])
    header = {"space": "LPS", "space directions": axes, "space origin": origin}
    nrrd.write("a.nrrd", VOXELS.astype(kind), header, index_order="C")
    expected = (origin + centre_of(VOXELS - VOXELS.min()) @ axes) * [-1, -1, 1]
    assert info("a.nrrd")["centroid"] == pytest.approx(expected)


@pytest.mark.parametrize("axis", [0, -1])
def test_the_centroid_weighs_the_first_channel_from_the_least_value_of_all(axis):
    np.save("a.npy", np.stack([VOXELS, -VOXELS], axis))
    assert info("a.npy")["centroid"] == pytest.approx(centre_of(VOXELS + VOXELS.max()))


def test_the_centroid_weighs_true_values():
    zarr.create_array("a", data=VOXELS, attributes={"scale_factor": -2, "add_offset": 7})
    assert info("a")["centroid"] == pytest.approx(centre_of(VOXELS.max() - VOXELS))


@pytest.mark.parametrize("scale", [1, 1e305])
def test_voxels_that_are_not_finite_weigh_nothing(scale):
    np.save("a.npy", np.select([VOXELS > 110, VOXELS > 99], [np.inf, np.nan], VOXELS * scale))
    weights = np.where(VOXELS > 99, 0, VOXELS - VOXELS.min())
    assert info("a.npy")["centroid"] == pytest.approx(centre_of(weights))


@pytest.mark.parametrize("value", [7, np.nan])
def test_a_uniform_volume_has_no_centroid(value):
    np.save("a.npy", np.full((2, 3, 4), value))
    assert info("a.npy")["centroid"] is None


def display(name=None, color=None, limits=None, visible=True):
    return {"name": name, "color": color, "range": limits, "visible": visible}


def test_the_displays_of_ome_tiff():
    channels = {"Name": ["DAPI", "Käse"], "Color": [0x0000FFFF, 0xFF3300FF - 2**32]}
    tifffile.imwrite("a.ome.tif", CHANNELS, metadata={"axes": "ZCYX", "Channel": channels})
    assert info("a.ome.tif")["display"] == [
        display("DAPI", [0, 0, 1]),
        display("Käse", [1, 0.2, 0]),
    ]
    assert "  display    0: DAPI #0000ff\n             1: Käse #ff3300\n" in output(
        "info", "a.ome.tif"
    )


def test_the_displays_of_imagej():
    tables = [np.outer(color, np.arange(256)).astype("u1") for color in ([0, 1, 1], [1, 0, 1])]
    looks = {"LUTs": tables, "Ranges": (10, 90, 0, 50.5), "Labels": ["actin", "nuclei"] * 5}
    metadata = {"axes": "ZCYX", "mode": "composite"} | looks
    tifffile.imwrite("a.tif", CHANNELS, imagej=True, metadata=metadata)
    assert info("a.tif")["display"] == [
        display("actin", [0, 1, 1], [10, 90]),
        display("nuclei", [1, 0, 1], [0, 50.5]),
    ]


@pytest.mark.parametrize("version", [2, 3])
def test_the_displays_of_ome_zarr(version):
    window = {"min": 0, "max": 65535, "start": 20, "end": 900}
    channels = [{"label": "GFP", "color": "00FF33", "window": window}, {"active": False}]
    save_image("a", version, omero={"channels": channels})
    assert info("a")["display"] == [display("GFP", [0, 1, 0.2], [20, 900]), display(visible=False)]
    assert "0: GFP #00ff33 from 20 to 900\n             1: (switched off)\n" in output("info", "a")


@needs_hdf5
def test_the_displays_of_imaris():
    with h5py.File(save_imaris(), "a") as file:
        channel = file.create_group("DataSetInfo/Channel 10")
        set_texts(channel, Name="Cy5", Color="1.000 0.500 0.000", ColorRange="3.000 250.000")
    assert info("a.ims")["display"][9:11] == [display(), display("Cy5", [1, 0.5, 0], [3, 250])]


def test_a_file_that_says_nothing_of_its_looks_has_no_display():
    np.save("a.npy", CHANNELS)
    assert "display" not in info("a.npy")


def write_raw():
    VOXELS.tofile("a")
    return {"raw": {"size": [13, 10, 5], "type": "int16"}}, VOXELS


def write_tiff_series():
    with tifffile.TiffWriter("a") as file:
        for voxels in (VOXELS, VOXELS[:2, :7]):
            file.write(voxels, photometric="minisblack")
    return {"series": 1}, VOXELS[:2, :7]


def write_zarr_group():
    group = zarr.create_group("a")
    group.create_array("large", data=VOXELS)
    group.create_array("small/one", data=VOXELS[:3])
    return {"dataset": "small/one"}, VOXELS[:3]


def write_levels():
    save_image("a", 3, IMAGE[:1])
    return {"level": 1}, IMAGE[0, :, ::2, ::2]


def write_two_stacks():
    save_series("a/ct", VOXELS)
    save_series("a/mr", VOXELS[:3], SeriesNumber=9, SeriesInstanceUID="1.8", Modality="MR")
    return {"series": 1}, VOXELS[:3]


def write_uneven_slices():
    save_series("a", VOXELS[:4], [0, 1, 2, 4], Modality="MR")
    return {"uneven": "resample"}, np.insert(VOXELS[:4] / 1, 3, VOXELS[2:4].mean(0), 0)


def write_pet():
    """Half of the 140 MBq in 70 kg is left, which makes 1000 Bq in a gram."""
    save_series("a", VOXELS, **dicom_files.pet())
    return {"suv": True}, VOXELS / 1000


def write_contours():
    np.save("grid.npy", VOXELS)
    contour = dicom_files.rectangle([-4.5, -1.5], [-2.5, -0.5], 3)  # in LPS
    dicom_files.save("a", dicom_files.structure_set({7: [contour]}))
    labels = np.zeros_like(VOXELS)
    labels[3, 1:3, 2:5] = 7
    return {"grid": "grid.npy"}, labels


DICOM_WRITERS = [write_two_stacks, write_uneven_slices, write_pet, write_contours]
WRITERS = [write_raw, write_tiff_series, write_zarr_group, write_levels]
WRITERS += [pytest.param(write, marks=needs_dicom) for write in DICOM_WRITERS]


def settings(keys, prefix=""):
    return [f"--set={prefix}{key}={json.dumps(value)}" for key, value in keys.items()]


@pytest.mark.parametrize("write", WRITERS)
def test_info_and_a_quick_look_take_the_keys_of_a_scene(write):
    keys, voxels = write()
    found = info("a", *settings(keys))
    assert found == info("a", *settings(keys, "volumes.0."))
    assert found["size"] == list(voxels.shape[::-1])
    assert [found["max"], found["mean"]] == pytest.approx([voxels.max(), voxels.mean()])

    look = ["a", *settings(keys, "volumes.0."), "--size=32x32", "--backend=cpu"]
    Path("s.json").write_text(output(*look, "--print-scene"))
    assert keys.keys() <= json.loads(Path("s.json").read_text())["volumes"][0].keys()
    pictures = [mvrender(*it, "-o", "-").stdout for it in (look, ["s.json", "--backend=cpu"])]
    assert pictures[0] and pictures[0] == pictures[1]


def test_info_takes_no_other_keys():
    np.save("a.npy", VOXELS)
    assert "camera.zoom: info takes only" in output("info", "a.npy", "--set=camera.zoom=2", code=2)
    assert "level" in output("info", "a.npy", "--set=level=-1", code=2)


@needs_dicom
def test_info_lists_the_series_of_a_folder_that_needs_a_choice():
    write_two_stacks()
    listing = "  series     0: 13 x 10 x 5, SeriesNumber 1, CT\n             1: 13 x 10 x 3, SeriesNumber 9, MR"
    result = mvrender("info", "a")
    assert (result.returncode, result.stdout.decode()) == (2, f"a\n{listing}\n")
    assert b"--set series=N" in result.stderr
    assert mvrender("info", "a", "--json").stdout == b""
    assert f"{listing} (described below)\n" in output("info", "a", "--set=series=1")


@pytest.mark.parametrize(
    ("key", "value"),
    [("dataset", "b"), ("level", 1), ("suv", True), ("uneven", "resample"), ("grid", "a.npy")],
)
def test_a_key_that_the_format_has_no_use_for_is_refused(key, value):
    np.save("a.npy", VOXELS)
    raw, _ = write_raw()
    for path, keys in [("a.npy", {key: value}), ("a", raw | {key: value})][: 1 + (key != "grid")]:
        assert f'"{key}" is for ' in output("info", path, *settings(keys), code=2)
        look = [path, *settings(keys, "volumes.0."), "-o", "a.png"]
        assert f'"{key}" is for ' in output(*look, code=2)


@needs_dicom
def test_the_other_keys_of_a_structure_set_must_suit_its_grid():
    keys, _ = write_contours()
    said = output("info", "a", *settings(keys | {"level": 1}), code=2)
    assert 'grid: grid.npy: "level" is for ' in said
