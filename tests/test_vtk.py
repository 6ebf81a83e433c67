"""VTK's images, in XML and in the legacy format."""

import base64
import re
import struct

import numpy as np
import pytest
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkBitArray, vtkLookupTable, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkPolyData, vtkRectilinearGrid

from harness import TYPES
from specimen import ALIGNED, OBLIQUE, OTHER, VOXELS, info, load, save
from vtk_files import vtk_array, vtk_image, write_vtk

pytestmark = pytest.mark.usefixtures("check")

FIRST = (3, -4, 10)
MOVED = ALIGNED + np.outer([2, -3, 1, 0], [0, 0, 0, 1])
NONE, ZLIB, LZ4, XZ = range(4)
ASCII, INLINE = {"DataMode": 0}, {"DataMode": 1}
APPENDED, RAW = {"EncodeAppendedData": True}, {"EncodeAppendedData": False}
FORMS = [
    ("a.vti", ASCII),
    ("a.vti", INLINE | {"CompressorType": NONE}),
    ("a.vti", RAW),
    ("a.vtk", {"FileType": 1}),
    ("a.vtk", {"FileType": 2, "WriteExtent": True}),
]


def refusal(cpu, name, **keys):
    return cpu.refusal({"volumes": [{"file": name} | keys]})


@pytest.mark.parametrize("storage", [INLINE, APPENDED, RAW])
@pytest.mark.parametrize("compressor", [NONE, ZLIB, LZ4, XZ])
@pytest.mark.parametrize(("header", "order", "block"), [(32, 1, 64), (64, 0, 216)])
def test_every_storage_of_xml(check, storage, compressor, header, order, block):
    image = vtk_image(OTHER, OBLIQUE, FIRST)
    image.GetPointData().AddArray(vtk_array("second", VOXELS.astype("f4")))  # 11 blocks of 216
    settings = {"HeaderType": header, "ByteOrder": order, "BlockSize": block}
    write_vtk("a.vti", image, CompressorType=compressor, **storage, **settings)
    check("a.vti", dataset="second")


@pytest.mark.parametrize("compressor", [NONE, LZ4])
def test_an_array_of_many_megabytes(compressor):
    voxels = np.arange(7 * 301 * 401, dtype="i4").reshape(7, 301, 401)
    write_vtk("a.vti", vtk_image(voxels, ALIGNED), CompressorType=compressor, ByteOrder=0)
    assert (info("a.vti")["max"], info("a.vti")["mean"]) == (voxels.max(), voxels.mean())


@pytest.mark.parametrize(("name", "settings"), FORMS)
def test_every_type(name, settings):
    for kind in TYPES:
        voxels = (VOXELS - 60 * (kind[0] != "u")).astype(kind)
        found = info(write_vtk(name, vtk_image(voxels, ALIGNED), **settings))
        assert (found["type"], found["mean"]) == (kind, pytest.approx(voxels.mean()))


@pytest.mark.parametrize(("name", "settings"), FORMS)
def test_cells_lie_between_the_points_and_colours_are_channels(check, name, settings):
    colors = np.stack([OTHER, VOXELS, OTHER], -1).astype("u1")
    write_vtk(name, vtk_image(colors, MOVED, FIRST, is_cell_data=True), **settings)
    check(name, MOVED, channel=1)


@pytest.mark.parametrize(("name", "settings"), FORMS)
def test_dataset_picks_among_arrays_of_every_kind(check, cpu, name, settings):
    image = vtk_image(VOXELS, MOVED)
    points, words, bits = image.GetPointData(), vtkStringArray(), vtkBitArray()
    words.SetName("words")
    for word in "a b", "", "c" * 70:
        words.InsertNextValue(word)
    image.GetFieldData().AddArray(words)
    bits.SetName("bits")
    for bit in (VOXELS > 40).ravel().tolist():
        bits.InsertNextValue(bit)
    points.AddArray(bits)
    flow = vtk_array("air flow", np.stack([VOXELS, VOXELS, OTHER], -1).astype("f8"))
    flow.SetComponentName(1, "y")
    flow.GetRange(-1)  # which is then written as metadata
    points.SetVectors(flow)
    points.SetTensors(vtk_array("stress", np.stack([VOXELS] * 9, -1)))
    points.SetTCoords(vtk_array("uv", np.stack([VOXELS] * 2, -1)))
    points.AddArray(vtk_array("Main", OTHER))
    table = vtkLookupTable()
    table.Build()
    points.GetScalars().SetLookupTable(table)
    image.GetCellData().SetScalars(vtk_array("cells", OTHER[1:, 1:, 1:]))
    write_vtk(name, image, **settings)
    check(name, MOVED)
    assert "holds 7 arrays (" in cpu.said
    assert 'where a scene gives no "dataset", main is drawn' in cpu.said
    check(name, MOVED, OTHER, dataset="air flow", channel=2)
    check(name, MOVED, OTHER, dataset="Main")
    listed = refusal(cpu, name, dataset="nonesuch")
    assert all(word in listed for word in ("main", "air flow", "bits", "cells"))
    scene = {"image": {"size": [40, 30]}}
    expected = cpu.volume((VOXELS > 40).astype("u1"), transform={"matrix": MOVED.tolist()})
    found = cpu.draw(scene | {"volumes": [{"file": name, "dataset": "bits"}]})
    assert np.array_equal(found, cpu.draw(scene | {"volumes": [expected]}))


def by_hand(*pieces, whole="0 10 0 8 0 5", encode=None):
    """A .vti of the parts of VOXELS in these extents, as a simulation's own code writes it."""
    text = f'<!-- <a> --><VTKFile type="ImageData"><ImageData WholeExtent="{whole}">'
    for x0, x1, y0, y1, z0, z1 in pieces:
        part = VOXELS[z0 : z1 + 1, y0 : y1 + 1, x0 : x1 + 1]
        data = encode(part.tobytes()).decode() if encode else " ".join(map(str, part.ravel()))
        text += (
            f'<Piece Extent="{x0} {x1} {y0} {y1} {z0} {z1}"><PointData><DataArray type="Int16" '
            f"Name='a>b' format='{'binary' if encode else 'ascii'}'>{data}</DataArray>"
            "</PointData></Piece>"
        )
    return save("a.vti", text + "</ImageData></VTKFile>")


PIECES = [(0, 10, 0, 8, 3, 5), (0, 4, 0, 8, 0, 3), (4, 10, 0, 5, 0, 3), (4, 10, 6, 8, 0, 3)]


def test_pieces_are_joined_and_one_alone_keeps_its_place(check):
    check(by_hand(*PIECES, (0, -1, 0, -1, 0, -1)), np.eye(4))
    found = info(by_hand(PIECES[3]))
    assert (found["size"], [row[3] for row in found["affine"]]) == ([7, 3, 4], [4, 6, 0, 1])


def test_base64_in_lines_and_with_a_header_of_its_own(check):
    def encode(data):
        return base64.b64encode(struct.pack("<I", len(data))) + base64.encodebytes(data)

    check(by_hand(*PIECES, encode=encode), np.eye(4))


def test_pieces_that_contradict_the_whole_are_refused(cpu):
    assert "pieces leave a gap" in refusal(cpu, by_hand(*PIECES[:3], PIECES[0]))
    assert "outside the WholeExtent" in refusal(cpu, by_hand(*PIECES, whole="0 9 0 8 0 5"))


@pytest.mark.parametrize("file_type", [1, 2])
def test_a_rectilinear_grid_is_read_only_if_it_is_even(check, cpu, file_type):
    grid = vtkRectilinearGrid()
    grid.SetDimensions(VOXELS.shape[::-1])
    grid.GetPointData().SetScalars(vtk_array("a", VOXELS))
    for a, count in enumerate(VOXELS.shape[::-1]):
        places = numpy_to_vtk(MOVED[a, 3] + MOVED[a, a] * np.arange(count), deep=True)
        getattr(grid, f"Set{'XYZ'[a]}Coordinates")(places)
    check(write_vtk("a.vtk", grid, FileType=file_type), MOVED)
    places.SetValue(0, -9)
    assert "uneven spacing" in refusal(cpu, write_vtk("a.vtk", grid, FileType=file_type))


def test_a_legacy_file_as_people_type_it(check):
    text = (
        "\ufeff# vtk DataFile Version 2.0\n\nascii\n\ndataset structured_points\norigin 2 -3 1\n"
        "aspect_ratio 1 1.5 2.5\ndimensions 11 9 6\npoint_data 594\nscalars a short\n"
    )
    text += " ".join(map(str, VOXELS.ravel()))
    check(save("a.txt", text.replace("\n", "\r\n")), MOVED)


def test_other_kinds_of_data_set_are_refused_by_name(cpu):
    assert 'list it under "geometry"' in refusal(cpu, write_vtk("a.vtk", vtkPolyData()))
    assert "VTK's Table," in refusal(cpu, save("a", '<VTKFile type="Table"/>'))


@pytest.mark.parametrize(("name", "settings"), [*FORMS, ("a.vti", RAW | {"CompressorType": NONE})])
def test_a_file_that_is_cut_short_or_claims_more_is_refused(cpu, name, settings):
    whole = load(write_vtk(name, vtk_image(VOXELS, ALIGNED), **settings))
    assert "too short" in refusal(cpu, save(name, whole[:-200]))
    larger = re.sub(rb"0 10 0 8 0 5|11 9 6", lambda m: m[0].replace(b" ", b"000 ") + b"000", whole)
    assert re.search("too short|the dimensions make", refusal(cpu, save(name, larger)))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"vtkZLib", b"vtkLZ4", "block 1 of 1: its LZ4 data is cut short"),
        (b"vtkZLib", b"vtkZstd", "unknown compressor 'vtkZstdDataCompressor'"),
        (b"Int16", b"Int8", "too long: its size and type call for 594 bytes, but it has 1188"),
        (b"==eJ", b"==?J", "its base64 is cut short or damaged"),
        (b"1 1.5 2.5", b"1 1,5 2,5", "Spacing is '1 1,5 2,5', and not 3 numbers"),
        (b"</Piece>", b"</Peace>", "its XML is damaged"),
        (b"   _", b"", "no AppendedData that starts with '_'"),
    ],
)
def test_damaged_xml_is_refused(cpu, old, new, words):
    whole = load(write_vtk("a.vti", vtk_image(VOXELS, ALIGNED)))
    assert words in refusal(cpu, save("a.vti", whole.replace(old, new)))


def test_the_ghost_array_is_not_drawn_in_place_of_the_data(check):
    image = vtk_image(VOXELS, MOVED, is_cell_data=True)
    image.GetCellData().SetActiveScalars(None)
    image.GetPointData().AddArray(
        vtk_array("vtkGhostType", np.zeros(np.add(VOXELS.shape, 1), "u1"))
    )
    check(write_vtk("ghosts.vti", image), MOVED)
