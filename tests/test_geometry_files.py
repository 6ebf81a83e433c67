"""Meshes, lines, points and overlays, as `mvrender info` reads them."""

import csv
import gzip
import json
import os
import re
import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest
from pytest import approx

import geometry_files as write
from geometry_files import TO_LPS, gifti_array, polydata, saved
from harness import OUTSIDE_DATA, capped, existing, info, mvrender

CORPUS = OUTSIDE_DATA / "corpus-geometry"

LOW, HIGH = [1.5, -7.25, 3], [3.5, -4.25, 8]
CORNERS, SIDES = write.box(LOW, HIGH)
BOX = {"kind": "mesh", "vertices": 8, "triangles": 12, "area": 62, "volume": 30}
BOX["bounds"] = [LOW, HIGH]

LINES = [np.array([[1.0, 2, 3], [4, 6, 3], [4, 6, 15]]), np.array([[-2.0, 0, 1], [-2, 7, 1]])]
TRACTS = {"kind": "lines", "vertices": 5, "lines": 2, "length": 5 + 12 + 7}
TRACTS["bounds"] = [[-2, 0, 1], [4, 7, 15]]

PLACES, NAMES = [[1.5, -2.25, 1003], [-4, 5.125, 6]], ["E1", "left, \N{MICRO SIGN}"]
POINTS = {"kind": "points", "vertices": 2, "bounds": [[-4, -2.25, 6], [1.5, 5.125, 1003]]}

VALUES = np.array([0.5, -1, 2, 3, 4, 5, 6, 8.5])
OVERLAY = {"values": 8, "min": -1, "max": 8.5, "mean": 3.5, "not_finite": 0}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_has(found, expected):
    for key, value in expected.items():
        if np.asarray(value).dtype.kind in "if":
            assert np.array(found[key]) == approx(np.array(value), rel=1e-6, abs=1e-5), key
        else:
            assert found[key] == value, key


def means(found):
    return {array["name"]: array["mean"] for array in found["arrays"]}


def refusal(*arguments):
    """The one message of a run with little memory and time."""
    code, message = capped("info", *arguments)
    assert code == 2, message
    assert message.count("mvrender: ") == 1
    return message


def scalars(name):
    result = mvrender(
        "info", write.write_obj("box.obj", CORNERS), "--json", f"--set=scalars={name}"
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["scalars"]


def edited(name, old, new):
    content = Path(name).read_bytes()
    assert old in content
    return saved(name, content.replace(old, new))


def vtk_box(name, **settings):
    return write.write_polydata(name, polydata(CORNERS, SIDES), **settings)


def vtk_lines(name, **settings):
    data = polydata(np.concatenate(LINES)[::-1], lines=[[4, 3, 2], [1, 0]])
    return write.write_polydata(name, data, **settings)


RAW = {"EncodeAppendedData": 0, "CompressorType": 0}
TEXT_FILES = {
    "stl": (lambda: write.write_stl("a.stl", CORNERS, SIDES, binary=False), BOX),
    "obj": (lambda: write.write_obj("a.obj", CORNERS, SIDES), BOX),
    "ply": (lambda: write.write_ply("a.ply", CORNERS, SIDES, "ascii"), BOX),
    "vtk 4.2": (lambda: vtk_box("a.vtk", FileVersion=42), BOX),
    "vtk 5.1": (lambda: vtk_lines("a.vtk"), TRACTS),
    "vtp": (lambda: vtk_box("a.vtp", DataMode=0), BOX),
    "vtp base64": (lambda: vtk_lines("a.vtp", DataMode=1), TRACTS),
    "gifti": (lambda: write.write_gifti("a.gii", CORNERS, SIDES, encoding="ASCII"), BOX),
    "gifti base64": (lambda: write.write_gifti("a.gii", CORNERS, SIDES, encoding="B64BIN"), BOX),
    "markups": (lambda: write.write_markups("a.json", PLACES, NAMES), POINTS | {"texts": NAMES}),
    "fcsv": (lambda: write.write_fcsv("a.fcsv", PLACES, NAMES), POINTS | {"texts": NAMES}),
    "csv": (lambda: write.write_csv("a.csv", PLACES), POINTS),
}
BINARY_FILES = {
    "binary stl": (lambda: write.write_stl("a.stl", CORNERS, SIDES, title="solid box"), BOX),
    "little ply": (lambda: write.write_ply("a.ply", CORNERS, SIDES), BOX),
    "big ply": (lambda: write.write_ply("a.ply", CORNERS, SIDES, "binary_big_endian"), BOX),
    "binary vtk 4.2": (lambda: vtk_lines("a.vtk", FileVersion=42, FileType=2), TRACTS),
    "binary vtk 5.1": (lambda: vtk_box("a.vtk", FileType=2), BOX),
    "raw vtp": (lambda: vtk_box("a.vtp", ByteOrder=0, **RAW), BOX),
    "appended vtp": (lambda: vtk_box("a.vtp"), BOX),
    "gifti by columns": (lambda: write.write_gifti("a.gii", CORNERS, SIDES, ordering="F"), BOX),
    "freesurfer": (lambda: write.write_freesurfer("lh.box", CORNERS, SIDES), BOX),
    "tck": (lambda: write.write_tracts("a.tck", LINES), TRACTS),
    "trk": (lambda: write.write_tracts("a.trk", LINES), TRACTS),
}
FILES = TEXT_FILES | BINARY_FILES


@pytest.mark.parametrize("form", FILES)
def test_each_format_gives_the_shape_that_was_written_plain_or_gzipped(form):
    make, expected = FILES[form]
    name = make()
    assert_has(info(name), expected)
    content = Path(name).read_bytes()
    members = gzip.compress(content[:-9]) + gzip.compress(content[-9:])
    assert_has(info(saved(name.upper() + ".gz", members)), expected)
    assert "cut short" in refusal(saved(name + ".gz", gzip.compress(content)[:-6]))


@pytest.mark.parametrize("form", TEXT_FILES)
def test_text_may_have_any_line_ends_and_encoding(form):
    make, expected = TEXT_FILES[form]
    name = make()
    text = Path(name).read_text()
    for end, encoding in (("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\r\n", "utf-16")):
        assert_has(info(saved(name, text.replace("\n", end).rstrip().encode(encoding))), expected)


@pytest.mark.parametrize("form", [form for form in FILES if form not in ("obj", "fcsv", "csv")])
def test_a_file_that_is_cut_short_is_refused(form):
    name = FILES[form][0]()
    content = Path(name).read_bytes()
    kept = content[: content.find(b"</AppendedData>") - 40 if b"<App" in content else -20]
    assert re.search(f"{name}: .*(short|ends|expected)", refusal(saved(name, kept)))


@pytest.mark.parametrize("form", ["stl", "obj", "ply"])
def test_meshes_may_have_decimal_commas_capitals_and_blank_lines(form):
    name = FILES[form][0]()
    text = re.sub(r"\.(25|5)", r",\1", Path(name).read_text())
    assert_has(info(saved(name, text.upper().replace("\n", " \n\n\t"))), BOX)


def test_numbers_are_rounded_as_python_rounds_them():
    texts = [
        "0.1",
        "-123456.789e-7",
        "9007199254740993",
        "1e23",
        "8.5E+22",
        "4.35e-21",
        "+.5",
        "7.",
    ]
    texts += ["0.30000000000000004", "123456789012345678901.5", "1.0000000000000001e-5"]
    for text in texts:
        name = saved("a.obj", f"v {text} 0 0\nv {float(text).hex()} 0 0\nl 1 2\n")
        assert info(name)["length"] == 0, text


@pytest.mark.parametrize(
    "make",
    [
        lambda p: write.write_stl("a.stl", p, SIDES, title="3D Slicer output. SPACE=LPS"),
        lambda p: write.write_stl("a.stl", p, SIDES, False, "SPACE=LPS"),
        lambda p: write.write_obj("a.obj", p, SIDES, title="SPACE=LPS"),
        lambda p: write.write_ply("a.ply", p, SIDES, title="SPACE=LPS"),
        lambda p: write.write_polydata("a.vtk", polydata(p, SIDES), Header="SPACE=LPS"),
        lambda p: write.write_polydata("a.vtk", polydata(p, SIDES, space="LPS"), FileType=2),
        lambda p: write.write_polydata("a.vtp", polydata(p, SIDES, space="LPS")),
        lambda p: write.write_polydata("a.vtp", polydata(p, SIDES, space="LPS"), DataMode=0),
    ],
)
def test_slicers_mark_of_lps_is_obeyed(make):
    assert_has(info(make(CORNERS * TO_LPS)), BOX | {"space": "ras", "unit": None})


def test_a_file_without_that_mark_has_no_space():
    assert info(write.write_stl("a.stl", CORNERS, SIDES))["space"] is None
    assert_has(info(vtk_box("a.vtk", Header="SPACE=RAS")), BOX | {"space": "ras"})


def test_a_concave_polygon_covers_its_own_area_from_any_first_corner():
    comb = [[0, 0], [5, 0], [5, 3], [4, 3], [4, 1], [3, 1], [3, 3], [2, 3], [2, 1], [0, 1]]
    points = [[x, 0.6 * y, 0.8 * y] for x, y in comb]
    faces = [np.roll(range(10), first) for first in range(10)]
    assert_has(info(write.write_obj("a.obj", points, faces)), {"triangles": 80, "area": 10 * 9})


def test_the_triangles_of_a_strip_face_one_way():
    strip = [6, 7, 2, 3, 1, 7, 5, 6, 4, 2, 0, 1, 4, 5]
    assert_has(info(write.write_polydata("a.vtp", polydata(CORNERS, strips=[strip]))), BOX)
    name = write.write_ply("a.ply", CORNERS, [[*strip[:6], -1, *strip[4:]]])
    assert_has(info(edited(name, b"element face", b"element tristrips")), BOX)


def test_faces_make_a_mesh_else_lines_make_lines_else_there_are_points():
    assert_has(info(write.write_obj("a.obj", CORNERS, SIDES, [[0, 1]])), BOX)
    assert_has(info(write.write_obj("a.obj", CORNERS, lines=[[0, 1, 3], [0, 4]])), {"length": 10})
    assert_has(info(write.write_ply("a.ply", PLACES)), POINTS)
    edges = edited(write.write_ply("a.ply", CORNERS, [[2, 6]], "ascii"), b"face", b"edge")
    assert_has(info(edges), {"lines": 1, "length": 5})
    assert_has(info(write.write_tracts("a.tck", [])), {"lines": 0, "bounds": None})


def test_vertices_that_are_not_finite_are_counted_and_lie_outside_the_bounds():
    points = [*CORNERS, [np.nan, 100, 100]]
    for name in (
        write.write_obj("a.obj", points, SIDES),
        write.write_stl("a.stl", points, [*SIDES, [8, 8, 0]]),
    ):
        assert_has(info(name), {"vertices": 9, "not_finite": 1, "bounds": [LOW, HIGH], "area": 62})


NORMALS, COLORS = np.tile([0.0, 0.6, 0.8], (8, 1)), np.tile(np.uint8([255, 51, 0]), (8, 1))
ATTRIBUTES = {"mean_normal": [0, -0.6, 0.8], "mean_color": [1, 0.2, 0, 1]}


@pytest.mark.parametrize("encoding", ["ascii", "binary_big_endian"])
def test_ply_gives_normals_colours_and_other_properties(encoding):
    columns = dict(
        zip(["nx", "ny", "nz", "red", "green", "blue"], [*NORMALS.T, *COLORS.T], strict=True)
    )
    name = write.write_ply(
        "a.ply", CORNERS, SIDES, encoding, "SPACE=LPS", quality=VALUES, **columns
    )
    assert_has(info(name), ATTRIBUTES)
    assert means(info(name)) == {"quality": 3.5}


@pytest.mark.parametrize("name", ["a.vtk", "a.vtp"])
def test_vtk_gives_normals_colours_scalars_and_the_lengths_of_vectors(name):
    arrays = {"normals": NORMALS, "RGB": COLORS, "wall stress": VALUES, "flow": 5 * NORMALS}
    data = polydata(CORNERS, SIDES, space="LPS", tensors=np.ones((8, 9)), **arrays)
    data.GetPointData().SetActiveScalars("RGB")
    data.GetCellData().AddArray(polydata(CORNERS[:6], cells=VALUES[:6]).GetPointData().GetArray(0))
    found = info(write.write_polydata(name, data))
    assert_has(found, ATTRIBUTES)
    assert means(found) == approx({"wall stress": 3.5, "flow": 5})


def test_the_pieces_of_a_vtp_are_joined():
    pieces = []
    for points, values in ((CORNERS, VALUES), (2 * CORNERS, VALUES + 2)):
        data = polydata(points, SIDES, height=values)
        text = Path(write.write_polydata("a.vtp", data, DataMode=0)).read_text()
        pieces.append(re.search("(?s)<Piece.*</Piece>", text)[0])
    found = info(saved("a.vtp", re.sub("(?s)<Piece.*</Piece>", "".join(pieces), text)))
    assert_has(found, {"vertices": 16, "area": 62 + 4 * 62, "volume": 30 + 8 * 30})
    assert means(found) == {"height": 4.5}


def test_obj_has_several_ways_to_write_a_corner():
    rows = [f"v {write.words(corner)} 1 0.2 0 # a corner" for corner in CORNERS * TO_LPS]
    rows += ["# SPACE=LPS", "mtllib absent.mtl", "vt 0 0", "vn 0 0.6 0.8", "vn 0 0.6 0.8", "g box"]
    forms = ["{0}//1", "{0}/1/2", "{1}//-1", "{1}/-1/-2", "{0}//1 \\\n", "{0}//2"]
    for form, side in zip(forms, SIDES, strict=True):
        rows.append("f " + " ".join(form.format(i + 1, i - 8) for i in side) + " # a side")
    assert_has(info(saved("a.obj", "\n".join(rows))), BOX | ATTRIBUTES)
    creased = edited("a.obj", b"vn 0 0.6 0.8\ng", b"vn 1 0 0\ng")
    assert "mean_normal" not in info(creased)


def test_a_freesurfer_surface_is_placed_by_its_volume():
    centre = np.array([10, -20, 30])
    axes = {"xras": [0, -1, 0], "yras": [0, 0, -1], "zras": [-1, 0, 0], "cras": centre}
    affine = np.column_stack([axes["xras"], axes["yras"], axes["zras"]])
    volume = nibabel.MGHImage(
        np.zeros((2, 2, 2), "u1"), nibabel.affines.from_matvec(affine, centre - affine @ [1, 1, 1])
    )
    to_tkr = volume.header.get_vox2ras_tkr() @ np.linalg.inv(volume.affine)
    points = nibabel.affines.apply_affine(to_tkr, CORNERS)
    name = write.write_freesurfer("lh.box", points, SIDES, **axes)
    assert_has(info(name), BOX | {"space": "ras", "unit": "mm"})
    assert "too short" in refusal(saved("cut", Path(name).read_bytes()[:-30].rpartition(b"\n")[0]))
    name = write.write_freesurfer("lh.box", CORNERS, SIDES, **axes)
    assert_has(info(edited(name, b"\0\0\0\0\0\0\0\x14valid", b"\0\0\0\1\0\0\0\x14valid")), BOX)
    name = write.write_freesurfer("lh.box", CORNERS, SIDES, valid="0", **axes)
    assert_has(info(name), BOX)


def test_gifti_is_placed_by_a_matrix_into_the_scanner_or_else_by_freesurfers_centre():
    mirror = np.array([[-1.0, 0, 0, 5], [0, 1, 0, 6], [0, 0, 1, 7], [0, 0, 0, 1]])
    centre = {"VolGeomC_R": "1", "VolGeomC_A": "2", "VolGeomC_S": "-3"}
    mirrored = nibabel.affines.apply_affine(np.linalg.inv(mirror), CORNERS), np.flip(SIDES, 1)
    unknown, scanner, talairach = 0, 1, 3
    for spaces, mesh in (
        ((unknown, scanner), mirrored),
        ((unknown, talairach), (CORNERS - [1, 2, -3], SIDES)),
        ((scanner, talairach), (CORNERS, SIDES)),
    ):
        system = nibabel.gifti.GiftiCoordSystem(*spaces, mirror)
        assert_has(info(write.write_gifti("a.gii", *mesh, coordsys=system, meta=centre)), BOX)


def test_gifti_gives_its_further_arrays():
    depth = gifti_array(VALUES, "SHAPE", meta={"Name": "depth"})
    found = info(
        write.write_gifti("a.gii", CORNERS, SIDES, depth, gifti_array(COLORS / 255, "RGB_VECTOR"))
    )
    assert_has(found, {"mean_color": ATTRIBUTES["mean_color"]})
    assert means(found) == {"depth": 3.5}


def test_giftis_external_data_lies_beside_it_and_within_the_root():
    os.mkdir("root")
    saved("points.bin", bytes(5) + CORNERS.astype(">f4").tobytes())
    saved(
        "root/a.gii",
        '<GIFTI><DataArray Intent="NIFTI_INTENT_POINTSET" DataType="NIFTI_TYPE_FLOAT32" Dim0="8" '
        'Dim1="3" Dimensionality="2" Encoding="ExternalFileBinary" Endian="BigEndian" '
        'ExternalFileName="../points.bin" ExternalFileOffset="5"><Data/></DataArray></GIFTI>',
    )
    assert_has(info("root/a.gii"), {"kind": "points", "bounds": [LOW, HIGH]})
    assert "outside" in refusal("root/a.gii", "--root=root")


@pytest.mark.parametrize("order", ["LAS", "RAS", "LPI", "ARS", "PSL"])
def test_trk_is_placed_as_nibabel_places_it(order):
    affine = [[-2, 0.2, 0, 90], [0.1, 3, 0.3, -126], [0, -0.2, 4, -72], [0, 0, 0, 1]]
    header = {"voxel_sizes": [2, 3, 4], "dimensions": [91, 70, 50], "voxel_order": order}
    name = write.write_tracts("a.trk", LINES, header | {"voxel_to_rasmm": np.array(affine)})
    found = info(name)
    assert found["bounds"] == approx(np.array(TRACTS["bounds"]), abs=1e-4)
    assert (found["space"], found["unit"]) == ("ras", "mm")


def test_trk_gives_its_scalars_and_the_properties_of_its_lines():
    per_point = {"fa": [line[:, :1] for line in LINES], "pair": [line[:, 1:] for line in LINES]}
    name = write.write_tracts(
        "a.trk", LINES, data_per_point=per_point, data_per_streamline={"bundle": [[1], [6]]}
    )
    assert_has(info(name), TRACTS)
    assert means(info(name)) == approx({"fa": 1, "pair_0": 4.2, "pair_1": 4.6, "bundle": 3})


def test_a_trk_without_a_matrix_or_a_count_keeps_its_millimetres():
    content = bytearray(Path(write.write_tracts("a.trk", LINES)).read_bytes())
    content[12:24] = struct.pack("<3f", 2, 2, 2)
    content[440:504], content[988:992] = bytes(64), bytes(4)
    assert_has(info(saved("a.trk", content)), TRACTS | {"bounds": np.add(TRACTS["bounds"], -0.5)})


def test_markups_have_their_own_systems_and_units_and_may_be_undefined():
    first = {"coordinateSystem": "RAS", "controlPoints": [{"position": PLACES[0]}]}
    points = [{"label": "b", "position": [4000, -5125, 6000]}, {"positionStatus": "undefined"}]
    second = {"coordinateUnits": ["um", "UCUM", "micrometer"], "controlPoints": points}
    name = saved("a.mrk.json", json.dumps({"markups": [first, {"type": "ROI"}, second]}))
    assert_has(info(name), POINTS | {"texts": ["", "b"], "unit": "mm"})


@pytest.mark.parametrize(
    ("name", "text", "more"),
    [
        ("a.csv", "id,Z,Y,X,Name\n1,1003,-2.25,1.5,a\n2,6,5.125,-4,b", {"texts": ["a", "b"]}),
        ("a.csv", "Run 7;;\n;;\nx;y;z\n1,5;-2,25;1003\n\n\N{MINUS SIGN}4;5,125;6\n", {}),
        ("a.csv", "x;y;z\n1,5;-2,25;1.003,0\n-4;5,125;6", {}),
        ("a.csv", 'x,y,z\n1.5,-2.25,"1,003"\nx,y,z\n-4,5.125,6', {"space": None}),
        ("a.csv", "l,p,s,defined\n-1.5,2.25,1003,1\n0,0,0,0\n4,-5.125,6,1", {"space": "ras"}),
        ("a.csv", "R,A,S\n1.5,-2.25,1003\n-4,5.125,6", {"space": "ras"}),
        ("a.csv", "r,a,s,x,y,z\n1,1,1,1.5,-2.25,1003\n1,1,1,-4,5.125,6", {"unit": None}),
        ("a.csv", "x (cm),y [cm],z_m\n.15,-.225,1.003\n-.4,.5125,.006", {"unit": "mm"}),
        ("a.csv", "Position X,Position Y,Position Z\n1.5,-2.25,1003\n-4,5.125,6", {}),
        ("a.csv", '"n","Points:0","Points:1","Points:2"\n0,1.5,-2.25,1003\n0,-4,5.125,6', {}),
        (
            "a.csv",
            "n,x,y,z\n,[cm],cm,m\na,.15,-.225,1.003\nb,-.4,.5125,.006\nSum,9,9,9",
            {"unit": "mm"},
        ),
        ("a.csv", "x in px,y in px,z in px\n-,-,-\n1.5,-2.25,1003\n-4,5.125,6", {"unit": None}),
        ("a.csv", "1.5,-2.25,1003,a\n-4,5.125,6,b", {"texts": ["a", "b"]}),
        ("a.txt", "# z y x\n1003  -2.25 1.5e0\n   6 5.125 -4\n", {}),
        ("a.xyz", "2\nsites\nC 1.5 -2.25 1003\nO -4 5.125 6\n", {"texts": ["C", "O"]}),
        ("a.txt", "V 1.5 -2.25 1003\nW -4 5.125 6\n", {"texts": ["V", "W"]}),
        ("a.tsv", "x\ty\tz\n1.5\t-2.25\t1003\nn/a\tn/a\tn/a\n-4\t5.125\t6", {"vertices": 3}),
        (
            "a.fcsv",
            "# Fiducial List file\na,1.5,-2.25,1003,1,1\nb,-4,5.125,6,1,1",
            {"texts": ["a", "b"]},
        ),
    ],
)
def test_a_table_of_points_as_people_save_it(name, text, more):
    assert_has(info(saved(name, text)), POINTS | more)


def test_a_tables_other_columns_of_numbers_are_arrays():
    found = info(
        write.write_csv("a.csv", PLACES, size=[2, "NA"], side=["L", 3], t=[1, 2], note=["", ""])
    )
    assert means(found) == {"size": 2, "t": 1.5}
    wide = write.write_csv("a.csv", PLACES, **{f"gene{i}": [i, i] for i in range(300)})
    assert b"only its first 256 arrays" in mvrender("info", wide).stderr


def mgh(name, shape):
    nibabel.save(nibabel.MGHImage(VALUES.astype("f4").reshape(shape), np.eye(4)), name)
    return name


OVERLAYS = {
    "curv": lambda: write.write_curv("lh.curv", VALUES),
    "gifti": lambda: write.write_gifti_arrays("a.gii", gifti_array(VALUES, "SHAPE")),
    "mgz": lambda: mgh("a.mgz", (8, 1, 1)),
    "folded mgh": lambda: mgh("a.mgh", (4, 1, 2)),
    "npy": lambda: np.save("a.npy", VALUES.astype(">f8")) or "a.npy",
    "npy of halves": lambda: np.save("a.npy", VALUES.astype("f2")) or "a.npy",
    "npy column": lambda: np.save("a.npy", VALUES[:, None]) or "a.npy",
    "column": lambda: saved("a.txt", "# depth\n" + write.words(VALUES, "\n")),
    "among words": lambda: saved("a.tsv", "id\tt\n-\t-\n" + "".join(f"v\t{v}\n" for v in VALUES)),
    "row": lambda: saved("a.1D", write.words(VALUES)),
    "commas": lambda: saved(
        "a.csv", "sulcal depth\n" + write.words(VALUES, "\n").replace(".", ",")
    ),
    "pandas": lambda: saved("a.csv", ",0\n" + "".join(f"{i},{v}\n" for i, v in enumerate(VALUES))),
}


@pytest.mark.parametrize("form", OVERLAYS)
def test_an_overlay_has_a_value_for_each_vertex(form):
    name = OVERLAYS[form]()
    assert_has(scalars(name), OVERLAY)
    other = write.write_obj("a.obj", CORNERS[:7])
    message = refusal(other, f"--set=scalars={name}")
    assert f"{name}: it has 8 values, but the geometry has 7 vertices" in message


def test_annotations_and_gifti_labels_give_numbers_and_a_table():
    colors = {"gyrus": [255, 51, 0], "sulcus": [0, 0, 102]}
    table = [(i, name, [*np.divide(c, 255), 1]) for i, (name, c) in enumerate(colors.items())]
    numbers = [1, 0, -1, 1, 1, -1, 1, 0]
    labels = gifti_array(numbers, "LABEL", np.int32)
    annot = write.write_annot("lh.annot", numbers, colors)
    for name in (annot, write.write_gifti_arrays("a.gii", labels, labels=table[::-1])):
        found = info(name)
        assert_has(found, {"kind": "labels", "values": 8, "not_finite": 2, "mean": 4 / 6})
        for label, (number, text, color) in zip(found["labels"], table, strict=True):
            assert_has(label, {"number": number, "name": text, "color": color})
    assert "too short" in refusal(saved(annot, Path(annot).read_bytes()[:-3]))


def test_a_sparse_gifti_overlay_leaves_the_other_vertices_without_values():
    nodes, values = gifti_array([7, 2], "NODE_INDEX", np.int32), gifti_array([1, 4], "NONE")
    name = write.write_gifti_arrays("a.gii", nodes, values)
    assert_has(scalars(name), {"values": 8, "not_finite": 6, "mean": 2.5})


def test_of_several_maps_the_first_is_used_and_a_note_says_so():
    name = write.write_gifti_arrays("a.gii", *(gifti_array(VALUES + i, "NONE") for i in range(3)))
    assert_has(info(name), OVERLAY)
    assert b"has 3 values for each vertex" in mvrender("info", name).stderr


PAST = [*SIDES, [0, 1, 8]]
BILLION = struct.pack("<I", 10**9)


def with_bytes(name, offset, new):
    content = Path(name).read_bytes()
    return saved(name, content[:offset] + new + content[offset + len(new) :])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: write.write_obj("a.obj", CORNERS, PAST),
            "line 16: it names vertex 9, but there are 8",
        ),
        (lambda: write.write_ply("a.ply", CORNERS, PAST), "face 7 of 7: it names vertex 8,"),
        (lambda: write.write_ply("a.ply", CORNERS, [[0, 1, -1]]), "it names vertex -1,"),
        (
            lambda: write.write_gifti("a.gii", CORNERS, PAST),
            "triangle 13 of 13: it names vertex 8,",
        ),
        (
            lambda: write.write_freesurfer("a", CORNERS, PAST),
            "triangle 13 of 13: it names vertex 8,",
        ),
        (
            lambda: write.write_polydata("a.vtp", polydata(CORNERS, PAST)),
            "polygon 7 of 7: it names",
        ),
        (
            lambda: with_bytes(FILES["binary stl"][0](), 80, BILLION),
            "its 1000000000 triangles need",
        ),
        (lambda: with_bytes(FILES["binary stl"][0](), 80, b"\0"), "gives 0 triangles, but it has"),
        (
            lambda: with_bytes(FILES["freesurfer"][0](), 9, BILLION[::-1]),
            "1000000000 vertices need",
        ),
        (lambda: with_bytes(FILES["trk"][0](), 1000, BILLION), "line 1, of 1000000000 points"),
        (lambda: with_bytes(FILES["trk"][0](), 988, BILLION), "1000000000 lines, but it has 2"),
        (lambda: with_bytes(FILES["trk"][0](), 948, b"RLS"), "voxel_order, 'RLS',"),
        (lambda: with_bytes(FILES["trk"][0](), 12, bytes(4)), "voxel_size, 0 x 1 x 1,"),
        (lambda: with_bytes(OVERLAYS["curv"](), 3, BILLION[::-1]), "1000000000 values need"),
        (
            lambda: edited(FILES["big ply"][0](), b"vertex 8", b"vertex 999999999"),
            "999999999 items",
        ),
        (lambda: edited(FILES["ply"][0](), b"vertex 8", b"vertex 9"), "line 19: expected no more"),
        (lambda: edited(FILES["ply"][0](), b"float64 z", b"real z"), "line 7: unknown type 'real'"),
        (lambda: edited(vtk_box("a.vtk"), b"POINTS 8", b"POINTS 999999999"), "too short"),
        (lambda: edited(vtk_box("a.vtp"), b'Points="8"', b'Points="999999999"'), "too short"),
        (lambda: edited(vtk_box("a.vtp"), b'Polys="6"', b'Polys="999999999"'), "too short"),
        (lambda: edited(FILES["gifti"][0](), b'Dim0="12"', b'Dim0="999999999"'), "too little"),
        (lambda: edited(FILES["gifti"][0](), b'Dim0="8"', b'Dim0="999999999"'), "too short"),
        (lambda: edited(FILES["tck"][0](), b"END", b"end?"), "no line 'END'"),
        (lambda: edited(FILES["stl"][0](), b"-4.25 8", b"-4.25"), "expected three numbers"),
        (lambda: saved("a.obj", "v 0 0 0\nv 1 0 0\nf 1 2"), "line 3: the face has only 2 corners"),
        (lambda: saved("a.obj", "P 0.3 0.3 0.4 10 1 3\n"), "an MNI object"),
        (lambda: saved("a.obj", "version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
        (lambda: saved("a.glb", "glTF\2\0\0\0"), "convert it with"),
        (lambda: saved("a.mrk.json", '{"markups": [{"controlPoints": [{}]}]}'), "controlPoints[0]"),
        (lambda: saved("a.fcsv", "# CoordinateSystem = 2\n"), "'2', and not LPS or RAS"),
        (lambda: saved("a.csv", "x,y,z\n1,2,3\n1,two,3"), "line 3, column 2: expected a number"),
        (lambda: saved("a.csv", "x,y,z\n1,2,3\n#REF!,2,3"), "found '#REF!'"),
        (lambda: saved("a.csv", "x,y,z\n1,2,3\n1,2"), "line 3 is too short"),
        (lambda: saved("a.csv", "x,y,z\n1,5,2,5,3,5"), "line 2 has 6 cells"),
        (lambda: saved("a.csv", 'x,y,z\n"1,234",2,3'), "'1,234' may be 1234 or 1.234"),
        (lambda: saved("a.csv", "x;y;z\n1.234;2,5;3"), "'1.234' may be 1.234 or 1234"),
        (
            lambda: saved("a.csv", "axis-0,axis-1,axis-2\n1,2,3"),
            "line 1: expected three numbers, or head",
        ),
        (lambda: saved("a.csv", "t1 x,t1 y,t1 z,mni x\n1,2,3,4"), "'mni x' is the second column"),
        (lambda: saved("a.csv", "1,5\n2,5\n"), "line 1 has several numbers"),
    ],
)
def test_bad_input_is_refused_by_place_and_cause_before_memory_is_taken(make, message):
    assert message in refusal(make())


def test_a_file_of_the_wrong_kind_is_refused_with_what_it_is():
    box, curv, volume = FILES["obj"][0](), OVERLAYS["curv"](), OVERLAYS["npy column"]()
    assert 'give it as the "scalars"' in refusal(curv, f"--set=scalars={curv}")
    assert "holds a volume (NumPy)" in refusal(volume, f"--set=scalars={curv}")
    assert "OBJ, is not one of values" in refusal(box, f"--set=scalars={box}")


def test_a_volume_stays_a_volume_under_any_name():
    nrrd = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 3 1 1\nencoding: ascii\n\n1 2 3\n"
    vtk = "# vtk DataFile Version 2.0\nPOLYDATA\nASCII\nDATASET STRUCTURED_POINTS\n"
    vtk += "DIMENSIONS 3 1 1\nPOINT_DATA 3\nSCALARS a short\n1 2 3\n"
    for name, text in (("a.txt", nrrd), ("a.obj", nrrd), ("a.annot", nrrd), ("a.vtk", vtk)):
        assert info(saved(name, text))["size"] == [3, 1, 1]
    raw = '--set=raw={"size": [2, 2, 1], "type": "uint8"}'
    assert b"2 x 2 x 1" in mvrender("info", saved("a.raw", "ply\n"), raw).stdout


def test_a_mesh_is_recognised_under_any_name():
    for form in ("obj", "stl", "binary stl", "ply", "vtp", "gifti"):
        assert_has(info(Path(FILES[form][0]()).rename("mesh.txt")), BOX)


def test_the_text_of_info_has_the_counts_the_bounds_and_the_texts():
    names = FILES["obj"][0](), FILES["tck"][0](), FILES["fcsv"][0](), OVERLAYS["curv"]()
    text = re.sub(" +", " ", mvrender("info", *names).stdout.decode())
    for line in (
        "triangles 12, with an area of 62",
        "bounds x 1.5 to 3.5\n y -7.25 to -4.25\n z 3 to 8",
        "lines 2, with a length of 24",
        f"texts E1\n {NAMES[1]}",
        "values -1 to 8.5, mean 3.5",
    ):
        assert f" {line}\n" in text


def corpus_rows(name):
    with existing(CORPUS / name).open() as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def test_other_peoples_geometry_is_read_as_their_programs_read_it():
    for row in corpus_rows("expected.tsv"):
        if row["kind"] == "refuse":
            refusal(CORPUS / row["file"])
            continue
        found = info(CORPUS / row["file"])
        for key in ("kind", "vertices", "triangles", "lines"):
            assert row[key] in ("-", str(found.get(key))), row
        bounds = np.array(row["bounds"].split(), float).reshape(2, 3)
        assert found["bounds"] == approx(bounds, rel=1e-6, abs=1e-4), row


def test_other_peoples_overlays_fit_their_surfaces():
    for row in corpus_rows("overlays.tsv"):
        result = mvrender(
            "info", CORPUS / row["surface"], "--json", f"--set=scalars={CORPUS / row['file']}"
        )
        found = json.loads(result.stdout)["scalars"]
        if share := found["not_finite"] / found["values"]:  # the table has -1 for no label
            found |= {"min": -1, "mean": found["mean"] * (1 - share) - share}
        assert_has(found, {key: float(row[key]) for key in ("values", "min", "max", "mean")})
