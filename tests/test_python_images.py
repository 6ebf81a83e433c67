"""Images of nibabel and SimpleITK are held to the command's pictures of their files."""

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from binding import blobs, drawn_by_command, mvrender, scene_of
from harness import read_png

pytestmark = pytest.mark.filterwarnings("ignore::mvrender.Remark")

AFFINE = np.array([[0, -1.5, 0, 10], [1, 0, 0.25, -4], [0, 0, 2, 7], [0, 0, 0, 1]])


@pytest.mark.parametrize("unit", ["mm", "meter"])
@pytest.mark.parametrize("read", [nibabel.load, sitk.ReadImage], ids=["nibabel", "SimpleITK"])
def test_an_image_brings_its_placement(tmp_path, read, unit):
    affine = AFFINE.copy()
    affine[1, 2] *= read is nibabel.load  # ITK refuses a shear
    image = nibabel.Nifti1Image(np.stack([blobs().T, blobs().T[::-1]], -1), affine)
    image.header.set_xyzt_units(unit)
    image.to_filename(tmp_path / "a.nii")
    scale = 1000 if unit == "meter" else 1
    camera = {
        "target": [0, 2 * scale, 16 * scale],
        "position": [40 * scale, 30 * scale, 50 * scale],
    }
    expected = drawn_by_command(scene=scene_of(tmp_path / "a.nii", time=1) | {"camera": camera})
    picture = mvrender.render(scene_of(read(str(tmp_path / "a.nii")), time=1) | {"camera": camera})
    assert np.abs(np.asarray(picture) - read_png(expected)).max() <= (read is sitk.ReadImage)


@pytest.mark.parametrize("read", [nibabel.load, sitk.ReadImage], ids=["nibabel", "SimpleITK"])
def test_an_image_in_colour_keeps_its_channels(tmp_path, read):
    colours = np.stack([blobs(kind="u1"), blobs(kind="u1")[::-1], blobs(kind="u1")[:, ::-1]], -1)
    path = tmp_path / "array0.nii"
    sitk.WriteImage(sitk.Cast(sitk.GetImageFromArray(colours, True), sitk.sitkVectorUInt8), path)
    if read is nibabel.load:
        records = colours.view([("R", "u1"), ("G", "u1"), ("B", "u1")])[..., 0]
        nibabel.Nifti1Image(records.T, AFFINE).to_filename(path)
    expected = drawn_by_command(scene=scene_of(path, mode="rgb"))
    assert mvrender.render(scene_of(read(str(path)), mode="rgb")).to_png() == expected
