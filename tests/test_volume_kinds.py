"""Files that say what they hold, which a quick look then draws in the right mode."""

import json

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile

from harness import mvrender

# Too many values, too mixed, to pass for labels or colours unless the file says so.
NOISE = np.random.default_rng(1).integers(0, 256, (8, 8, 8, 3), np.uint8)


def mode_of(path):
    result = mvrender(path, "--print-scene")
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)["volumes"][0]["mode"]


@pytest.mark.parametrize("intent", ["label", "none"])
def test_a_niftis_intent_marks_a_label_map(tmp_path, intent):
    image = nibabel.Nifti1Image(NOISE[..., 0], np.eye(4))
    image.header.set_intent(intent)
    image.to_filename(tmp_path / "a.nii")
    assert (mode_of(tmp_path / "a.nii") == "labels") == (intent == "label")


def test_a_segmentations_ending_marks_a_label_map(tmp_path):
    nrrd.write(str(tmp_path / "a.seg.nrrd"), NOISE[..., 0])
    assert mode_of(tmp_path / "a.seg.nrrd") == "labels"


@pytest.mark.parametrize(("kind", "mode"), [("RGB-color", "rgb"), ("vector", "composite")])
def test_a_nrrds_kind_marks_colours(tmp_path, kind, mode):
    nrrd.write(str(tmp_path / "a.nrrd"), NOISE.T, {"kinds": [kind, *["domain"] * 3]})
    assert mode_of(tmp_path / "a.nrrd") == mode


def test_rgb_voxels_of_nifti_tiff_and_metaimage_are_colours(tmp_path):
    voxels = NOISE.view([(channel, "u1") for channel in "RGB"])[..., 0]
    nibabel.Nifti1Image(voxels, np.eye(4)).to_filename(tmp_path / "a.nii")
    tifffile.imwrite(tmp_path / "a.tif", NOISE, photometric="rgb")
    (tmp_path / "a.mha").write_bytes(
        b"NDims = 3\nDimSize = 8 8 8\nElementNumberOfChannels = 3\nElementType = MET_UCHAR\n"
        b"ElementDataFile = LOCAL\n" + NOISE.tobytes()
    )
    for name in ("a.nii", "a.tif", "a.mha"):
        assert mode_of(tmp_path / name) == "rgb"
