"""Images that VTK itself writes."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOLegacy import vtkDataSetWriter, vtkStructuredPointsWriter
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter


def vtk_array(name, voxels):
    """`voxels` is indexed [z, y, x], and perhaps by component."""
    array = numpy_to_vtk(voxels.reshape(np.prod(voxels.shape[:3]), -1), deep=True)
    array.SetName(name)
    return array


def vtk_image(voxels, affine, first=(0, 0, 0), is_cell_data=False):
    """An image whose extent starts at `first`, and whose first voxel lies where `affine` says."""
    image = vtkImageData()
    last = np.add(first, voxels.shape[2::-1]) - (not is_cell_data)
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    image.SetExtent(np.ravel([first, last], "F"))
    image.SetSpacing(spacing)
    image.SetDirectionMatrix((affine[:3, :3] / spacing).ravel())
    image.SetOrigin(affine[:3, 3] - affine[:3, :3] @ np.add(first, is_cell_data / 2))
    data = image.GetCellData() if is_cell_data else image.GetPointData()
    data.SetScalars(vtk_array("main", voxels))
    return image


def write_vtk(name, data_set, **settings):
    """The settings are the writer's, such as FileType=2 for SetFileType(2)."""
    legacy = vtkStructuredPointsWriter if data_set.IsA("vtkImageData") else vtkDataSetWriter
    writer = vtkXMLImageDataWriter() if name.endswith(".vti") else legacy()
    writer.SetFileName(name)
    writer.SetInputData(data_set)
    for key, value in settings.items():
        getattr(writer, f"Set{key}")(value)
    assert writer.Write()
    return name
