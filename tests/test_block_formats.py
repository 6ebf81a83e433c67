"""Files that list or place their own blocks, as other programs write them."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from vtkmodules.vtkCommonDataModel import vtkAMRBox, vtkOverlappingAMR, vtkUniformGrid
from vtkmodules.vtkIOXML import vtkXMLUniformGridAMRWriter

from harness import info, largest_difference
from test_blocks import FIELD, LOOKS, row_of_values, scene_of
from vtk_files import vtk_array, vtk_image, write_vtk


def translation(offset, spacing=1.0):
    affine = np.diag([spacing] * 3 + [1.0])
    affine[:3, 3] = offset
    return affine


def save_ranks(folder):
    """Four pieces that share the points on their faces, as ParaView's ranks write them."""
    folder.mkdir()
    pieces = ""
    for n, (x, y) in enumerate([(0, 0), (15, 0), (0, 11), (15, 11)]):
        voxels = FIELD[:, y : 24 if y else 12, x : 32 if x else 16]
        image = vtk_image(voxels, translation([x, y, 0]), (x, y, 0))
        write_vtk(str(folder / f"rank{n}.vti"), image)
        extent = " ".join(map(str, image.GetExtent()))
        pieces += f'<Piece Extent="{extent}" Source="{folder.name}/rank{n}.vti"/>'
    return (
        '<VTKFile type="PImageData" version="1.0"><PImageData WholeExtent="0 31 0 23 0 23" '
        'GhostLevel="0" Origin="0 0 0" Spacing="1 1 1"><PPointData Scalars="main">'
        f'<PDataArray type="Float32" Name="main"/></PPointData>{pieces}</PImageData></VTKFile>'
    )


def test_a_glob_a_list_and_a_pvti_give_one_volume(cpu):
    (cpu.folder / "all.pvti").write_text(save_ranks(cpu.folder / "step [1]"))
    whole = cpu.draw(scene_of(cpu.volume(FIELD) | LOOKS["shaded"]))
    listed = [f"step [1]/rank{n}.vti" for n in (3, 1, 0, 2)]
    for source in ({"files": "step*/rank?.vti"}, {"files": listed}, {"file": "all.pvti"}):
        assert np.array_equal(cpu.draw(scene_of(source | LOOKS["shaded"])), whole)
    assert info(cpu.folder / "all.pvti")["size"] == [32, 24, 24]


def test_the_levels_of_a_vthb(cpu):
    amr = vtkOverlappingAMR()
    amr.Initialize([1, 1])
    amr.SetOrigin([0, 0, 0])
    for level, (value, low, cells, spacing) in enumerate(
        [(50, (0, 0, 0), (16, 8, 8), 2), (100, (8, 4, 4), (16, 8, 8), 1)]
    ):
        grid = vtkUniformGrid()
        grid.SetOrigin(low)
        grid.SetSpacing([spacing] * 3)
        grid.SetDimensions(np.add(cells, 1))
        grid.GetCellData().SetScalars(vtk_array("main", np.full(cells[::-1], value, "u1")))
        first = [at // spacing for at in low]
        amr.SetSpacing(level, [spacing] * 3)
        amr.SetAMRBox(level, 0, vtkAMRBox(first, (np.add(first, cells) - 1).tolist()))
        amr.SetDataSet(level, 0, grid)
    writer = vtkXMLUniformGridAMRWriter()
    writer.SetFileName(str(cpu.folder / "amr.vthb"))
    writer.SetInputData(amr)
    assert writer.Write()
    assert row_of_values(cpu, {"file": "amr.vthb"}) == [50] * 8 + [100] * 16 + [50] * 8


def test_the_stage_positions_of_an_ome_tiff(cpu):
    voxels = (FIELD * 255).astype("u1")
    with tifffile.TiffWriter(cpu.folder / "tiles.ome.tif", ome=True) as tiff:
        for x in (12, 0):
            stage = {"PositionX": [1000 + 2 * x] * 24, "PositionY": [500] * 24}
            units = {"PositionXUnit": ["µm"] * 24, "PositionYUnit": ["µm"] * 24}
            sizes = {f"PhysicalSize{axis}": 2 for axis in "XYZ"}
            tiff.write(
                voxels[:, :, x : x + 20], metadata={"axes": "ZYX", "Plane": stage | units} | sizes
            )
    assert info(cpu.folder / "tiles.ome.tif")["size"] == [32, 24, 24]
    whole = cpu.folder / "whole.ome.tif"
    tifffile.imwrite(whole, voxels, metadata={"axes": "ZYX"} | sizes)
    pictures = [
        cpu.draw(scene_of({"file": name, "mode": "mip"}, camera={}))
        for name in ("tiles.ome.tif", whole.name)
    ]
    assert largest_difference(*pictures) <= 1


def test_a_glob_that_matches_nothing_is_named(cpu):
    assert "step9/rank*.vti" in cpu.refusal(scene_of({"files": "step9/rank*.vti"}))


def save_nrrd(path, header):
    path.write_bytes(f"NRRD0004\ntype: uchar\nencoding: raw\n{header}\n\n".encode() + bytes(24))


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        ("dimension: 4\nsizes: 3 2 2 2\nkinds: vector domain domain domain", "channel"),
        ("dimension: 3\nsizes: 2 2 6\nspacings: 1 1 1", "unit"),
    ],
)
def test_a_block_that_differs_from_the_rest_is_named(cpu, odd, cause):
    save_nrrd(
        cpu.folder / "a.nrrd", 'dimension: 3\nsizes: 2 2 6\nspacings: 1 1 1\nunits: "um" "um" "um"'
    )
    save_nrrd(cpu.folder / "b.nrrd", odd)
    message = cpu.refusal(scene_of({"files": "*.nrrd"}))
    assert "b.nrrd" in message
    assert cause in message


def test_a_new_block_is_a_changed_input(cpu):
    save_ranks(cpu.folder / "step")
    moved = Path(cpu.folder / "step/rank3.vti").rename(cpu.folder / "later")
    scene, depfile = cpu.write(scene_of({"files": "step/*.vti"})), cpu.folder / "out.d"
    before = cpu.draw(scene, "--skip-existing")
    moved.rename(cpu.folder / "step/rank3.vti")
    assert not np.array_equal(cpu.draw(scene, "--skip-existing", "--depfile", depfile), before)
    assert depfile.read_text().count("rank") >= 4
