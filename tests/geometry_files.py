"""Writers of meshes, lines, points and overlays. Each returns the name that it was given.

Points are arrays of n x 3 in RAS, faces are lists of indices, and a line is an array of points.
VTK and nibabel write what they can, so that the files are those of other programs."""

import json
import struct
from pathlib import Path

import nibabel
import numpy as np
from nibabel import gifti, streamlines
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

TO_LPS = np.array([-1, -1, 1])


def saved(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def words(numbers, separator=" "):
    return separator.join(f"{number:.17g}" for number in numbers)


def box(low, high):
    """The corners of a box, and its six sides, which face outwards."""
    corners = np.where([[i & 1, i & 2, i & 4] for i in range(8)], high, low).astype(float)
    sides = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]]
    return corners, sides


def triangles(faces):
    """Convex faces, as triangles."""
    fans = [
        [face[0], *face[i : i + 2]] for face in map(list, faces) for i in range(1, len(face) - 1)
    ]
    return np.array(fans, np.int32).reshape(-1, 3)


def write_stl(name, points, faces, binary=True, title=""):
    facets = np.asarray(points)[triangles(faces)]
    if binary:
        records = np.zeros(len(facets), [("normal", "<3f4"), ("corners", "<9f4"), ("more", "<u2")])
        records["corners"] = facets.reshape(-1, 9)
        header = title.encode().ljust(80) + struct.pack("<I", len(facets))
        return saved(name, header + records.tobytes())
    loops = ["".join(f"   vertex {words(corner)}\n" for corner in facet) for facet in facets]
    body = "".join(f" facet normal 0 0 0\n  outer loop\n{c}  endloop\n endfacet\n" for c in loops)
    return saved(name, f"solid {title}\n{body}endsolid {title}\n")


def write_obj(name, points, faces=(), lines=(), title=""):
    """`points` may have a colour in three further columns. Here a line is a list of indices."""
    rows = [f"# {title}", *(f"v {words(point)}" for point in points)]
    rows += [f"f {words(np.add(face, 1))}" for face in faces]
    rows += [f"l {words(np.add(line, 1))}" for line in lines]
    return saved(name, "\n".join(rows) + "\n")


def write_ply(name, points, faces=(), encoding="binary_little_endian", title="", **properties):
    """Each further keyword is a property of the vertices, as an array of its type."""
    order = ">" if encoding == "binary_big_endian" else "<"
    columns = dict(zip("xyz", np.asarray(points, float).T, strict=True)) | properties
    header = ["ply", f"format {encoding} 1.0", f"comment {title}", f"element vertex {len(points)}"]
    header += [f"property {column.dtype.name} {key}" for key, column in columns.items()]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header"]
    if encoding == "ascii":
        rows = [*zip(*columns.values(), strict=True), *([len(face), *face] for face in faces)]
        return saved(name, "\n".join([*header, *map(words, rows)]) + "\n")
    types = [column.dtype.newbyteorder(order).str for column in columns.values()]
    data = np.rec.fromarrays(list(columns.values()), formats=types).tobytes()
    data += b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces)
    return saved(name, "\n".join(header).encode() + b"\n" + data)


def polydata(points, polys=(), lines=(), strips=(), space=None, **arrays):
    """Each further keyword is an array of point data; `normals` is marked as the normals."""
    data = vtkPolyData()
    data.SetPoints(vtkPoints())
    data.GetPoints().SetData(numpy_to_vtk(np.asarray(points, float), deep=True))
    for store, cells in ((data.SetPolys, polys), (data.SetLines, lines), (data.SetStrips, strips)):
        array = vtkCellArray()
        for cell in cells:
            array.InsertNextCell(len(cell), list(map(int, cell)))
        store(array)
    for key, values in arrays.items():
        array = numpy_to_vtk(np.asarray(values), deep=True)
        array.SetName(key)
        getattr(data.GetPointData(), "SetNormals" if key == "normals" else "AddArray")(array)
    if space:
        field = vtkStringArray()
        field.SetName("SPACE")
        field.InsertNextValue(space)
        data.GetFieldData().AddArray(field)
    return data


def write_polydata(name, data, **settings):
    """The settings are the writer's, such as FileType=2 for SetFileType(2)."""
    writer = vtkXMLPolyDataWriter() if str(name).endswith(".vtp") else vtkPolyDataWriter()
    writer.SetFileName(str(name))
    writer.SetInputData(data)
    for key, value in settings.items():
        getattr(writer, f"Set{key}")(value)
    assert writer.Write()
    return name


def gifti_array(values, intent, dtype=np.float32, **options):
    return gifti.GiftiDataArray(np.asarray(values, dtype), f"NIFTI_INTENT_{intent}", **options)


def write_gifti_arrays(name, *arrays, labels=()):
    """A label is its number, its name and its colour."""
    table = gifti.GiftiLabelTable()
    for number, text, color in labels:
        table.labels.append(gifti.GiftiLabel(number, *color))
        table.labels[-1].label = text
    return saved(name, gifti.GiftiImage(darrays=arrays, labeltable=table).to_bytes())


def write_gifti(name, points, faces, *further, **options):
    """The options are those of nibabel's array of points."""
    indices = gifti_array(triangles(faces), "TRIANGLE", np.int32)
    return write_gifti_arrays(name, indices, gifti_array(points, "POINTSET", **options), *further)


def write_freesurfer(name, points, faces, **volume):
    """`volume` has the footer's xras, yras, zras and cras. With it, the points are in tkr space."""
    usual = {"head": [2, 0, 20], "valid": "1", "filename": "a.mgz", "volume": [256] * 3}
    footer = usual | {"voxelsize": [1] * 3} | volume if volume else None
    nibabel.freesurfer.write_geometry(name, np.asarray(points), triangles(faces), "made", footer)
    return name


def write_curv(name, values):
    nibabel.freesurfer.write_morph_data(name, np.asarray(values, np.float32))
    return name


def write_annot(name, numbers, colors):
    """`colors` maps each label's name to its bytes, in the order of the numbers; -1 is no label."""
    table = np.array([[*color, 0] for color in colors.values()])
    nibabel.freesurfer.write_annot(name, np.asarray(numbers), table, list(colors))
    return name


def write_tracts(name, lines, header=None, **data):
    """A .tck or a .trk. `data` may have nibabel's data_per_point and data_per_streamline."""
    tractogram = streamlines.Tractogram(lines, affine_to_rasmm=np.eye(4), **data)
    streamlines.save(tractogram, str(name), header=header)
    return name


def write_markups(name, points, labels):
    pairs = zip(labels, np.multiply(points, TO_LPS).tolist(), strict=True)
    control_points = [{"label": label, "position": position} for label, position in pairs]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": control_points}
    return saved(name, json.dumps({"markups": [markup]}, indent=1))


def write_fcsv(name, points, labels):
    rows = ["# Markups fiducial file version = 4.13", "# CoordinateSystem = LPS"]
    for i, (point, label) in enumerate(zip(np.multiply(points, TO_LPS), labels, strict=True)):
        rows.append(f'{i},{words(point, ",")},0,0,0,1,1,1,0,"{label}",,')
    return saved(name, "\n".join(rows) + "\n")


def write_csv(name, points, **columns):
    rows = [["x", "y", "z", *columns], *zip(*np.transpose(points), *columns.values(), strict=True)]
    return saved(name, "".join(",".join(map(str, row)) + "\n" for row in rows))
