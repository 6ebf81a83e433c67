"""One asymmetric volume, written in each format by that format's own library, gives one picture."""

from pathlib import Path

import h5py
import mrcfile
import nibabel
import nrrd
import numpy as np
import png
import pydicom
import pytest
import SimpleITK
import tifffile
import zarr

from specimen import ALIGNED, OBLIQUE, TO_LPS, VOXELS
from vtk_files import vtk_image, write_vtk

SPACING = ALIGNED.diagonal()[:3].tolist()  # x, y, z
MOVED = ALIGNED + np.outer([2, -3, 1, 0], [0, 0, 0, 1])
UNPLACED = {"spacing": SPACING}  # for a format that says nothing of a voxel's size


def write_nrrd(name, affine):
    placement = {"space directions": affine[:3, :3].T, "space origin": affine[:3, 3]}
    nrrd.write(name, VOXELS, placement | {"space": "RAS"}, index_order="C")


def write_nifti(name, affine):
    nibabel.save(nibabel.Nifti1Image(VOXELS.T, affine), name)


def write_mgh(name, affine):
    nibabel.save(nibabel.MGHImage(VOXELS.T, affine), name)


def write_metaimage(name, affine):
    image, lps = SimpleITK.GetImageFromArray(VOXELS), TO_LPS @ affine
    image.SetSpacing(SPACING)
    image.SetOrigin(lps[:3, 3].tolist())
    image.SetDirection((lps[:3, :3] / SPACING).ravel().tolist())
    SimpleITK.WriteImage(image, name)


def write_tiff(name, _):
    metadata = {"axes": "ZYX", "spacing": SPACING[2], "unit": "mm"}
    resolution = (1 / SPACING[0], 1 / SPACING[1])
    tifffile.imwrite(name, VOXELS, imagej=True, resolution=resolution, metadata=metadata)


def write_mrc(name, affine):
    with mrcfile.new(name, VOXELS) as file:
        file.voxel_size = tuple(1e7 * step for step in SPACING)  # in ångströms
        file.header.origin = tuple(1e7 * affine[:3, 3])


def write_npy(name, _):
    np.save(name, VOXELS)


def write_vtk_image(name, affine):
    write_vtk(name, vtk_image(VOXELS, affine))


def write_png_slices(name, _):
    Path(name).mkdir()
    for z, plane in enumerate(VOXELS):
        png.from_array(plane.tolist(), "L").save(f"{name}/{z + 7}.png")


def write_zarr_2(name, _):
    zarr.create_array(name, data=VOXELS, chunks=(4, 4, 4), zarr_format=2)


def write_zarr_3(name, _):
    zarr.create_array(name, data=VOXELS, chunks=(2, 4, 4), shards=(4, 8, 8))


def write_ome_zarr(name, affine):
    placement = [
        {"type": "scale", "scale": SPACING[::-1]},
        {"type": "translation", "translation": affine[2::-1, 3].tolist()},
    ]
    image = {
        "axes": [{"name": axis, "type": "space", "unit": "millimeter"} for axis in "zyx"],
        "datasets": [{"path": "0", "coordinateTransformations": placement}],
    }
    group = zarr.create_group(name, attributes={"ome": {"version": "0.5", "multiscales": [image]}})
    group.create_array("0", data=VOXELS, dimension_names=list("zyx"))


def write_hdf5(name, _):
    with h5py.File(name, "w") as file:
        array = file.create_dataset("a/b", data=VOXELS, compression="gzip")
        array.attrs["element_size_um"] = [1000 * step for step in SPACING[::-1]]


def write_dicom(name, affine):
    Path(name).mkdir()
    lps, series = TO_LPS @ affine, pydicom.uid.generate_uid()
    for z, plane in enumerate(VOXELS):
        file = pydicom.Dataset()
        file.SOPClassUID, file.Modality = pydicom.uid.MRImageStorage, "MR"
        file.SeriesInstanceUID = series
        file.ImagePositionPatient = (lps @ [0, 0, z, 1])[:3].round(6).tolist()
        file.ImageOrientationPatient = (lps[:3, :2] / SPACING[:2]).T.ravel().round(6).tolist()
        file.PixelSpacing = SPACING[1::-1]
        file.set_pixel_data(plane, "MONOCHROME2", 16)
        file.save_as(f"{name}/{z * 5 % 6}.dcm", enforce_file_format=True)


# The file's name, its writer, as much of a placement as it can hold, and the scene's keys.
FORMATS = {
    "NRRD": ("a.nrrd", write_nrrd, OBLIQUE, {}),
    "NIfTI": ("a.nii.gz", write_nifti, OBLIQUE, {}),
    "MetaImage": ("a.mha", write_metaimage, OBLIQUE, {}),
    "TIFF": ("a.tif", write_tiff, ALIGNED, {}),
    "MGH": ("a.mgz", write_mgh, OBLIQUE, {}),
    "MRC": ("a.mrc", write_mrc, MOVED, {}),
    "NumPy": ("a.npy", write_npy, ALIGNED, UNPLACED),
    "VTI": ("a.vti", write_vtk_image, OBLIQUE, {}),
    "legacy VTK": ("a.vtk", write_vtk_image, MOVED, {}),
    "PNG": ("slices", write_png_slices, ALIGNED, UNPLACED),
    "Zarr 2": ("a.zarr", write_zarr_2, ALIGNED, UNPLACED),
    "Zarr 3": ("a.zarr", write_zarr_3, ALIGNED, UNPLACED),
    "OME-Zarr": ("a.ome.zarr", write_ome_zarr, MOVED, {}),
    "HDF5": ("a.h5", write_hdf5, ALIGNED, {}),
    "DICOM": ("series", write_dicom, OBLIQUE, {}),
}


@pytest.mark.parametrize(("name", "write", "affine", "keys"), FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_picture_of_the_raw_voxels(check, name, write, affine, keys):
    write(name, affine)
    check(name, affine, **keys)
