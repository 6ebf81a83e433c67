"""Small commands that between them pass through most of the program, for the tests of faults."""

import bz2
import gzip
import json
import shutil
import struct
import zlib

import nibabel
import numpy as np
import png
import tifffile

from block_files import create_pyramid, save_chunks
from harness import mvrender
from random_scenes import blobs

VOXELS = np.round(120 * blobs(np.random.default_rng(3), (4, 5, 6))).astype("<i2")
LABELS = (VOXELS // 40).astype(np.uint8)
FAINT = {"color": "hot", "opacity": [[30, 0], [120, 0.2]]}

TEXTS = {
    "list.nhdr": "NRRD0005\ntype: short\ndimension: 3\nsizes: 6 5 4\nendian: little\n"
    "encoding: raw\ndata file: z%d.raw 0 3 1\n",
    "meta.mhd": "NDims = 3\nDimSize = 6 5 4\nElementType = MET_SHORT\nElementDataFile = v.raw\n",
    "look.vp": "1\n1\n0.6\n0.3\n0.2\n15\n4 10 0 90 0.3\n4 0 0 40 1\n8 10 1 0 0 90 0 0 1\n",
    "look.vp.json": '{"volumeProperties": [{"components": [{"scalarOpacity": {"points": '
    '[{"x": 20, "y": 0}, {"x": 99, "y": 0.2}]}, "rgbTransferFunction": {"points": '
    '[{"x": 20, "color": [1, 0, 0]}, {"x": 99, "color": [0, 1, 0]}]}}]}]}',
    "map.json": '[{"Name": "m", "ColorSpace": "Lab", "RGBPoints": [0, 1, 0, 0, 99, 0, 0, 1]}]',
    "mesh.obj": "v 0 0 0\nv 5 0 1\nv 0 4 2\nv 5 4 3\nf 1 2 4 3\n",
    "points.csv": "x,y,z,name,size\n1,1,1,a,2\n4,3,2,b,3\n",
    "names.csv": "LabelValue,Name,Color_R,Color_G,Color_B\n1,é,200,0,0\n2,b,0,200,0\n",
    "names.txt": "1 caf\xe9 200 10 20 255\n2 two 30 180 40 255\n".encode("latin-1"),
}


def nrrd(encoding, data, kind="short", sizes="6 5 4", more=""):
    header = f"NRRD0005\ntype: {kind}\ndimension: {len(sizes.split())}\nsizes: {sizes}\n"
    return f"{header}endian: little\nencoding: {encoding}\n{more}\n".encode() + data


def write_volumes(folder):
    """The volumes of a scene with every format, mode and kind of imported file."""
    raw, segment = VOXELS.tobytes(), "Segment0_Name:=s\nSegment0_LabelValue:=1\nSegment0_Layer:=0\n"
    files = TEXTS | {f"z{z}.raw": plane.tobytes() for z, plane in enumerate(VOXELS)}
    files |= {
        "v.raw": raw,
        "gz.nrrd": nrrd("gzip", gzip.compress(raw)),
        "bz.nrrd": nrrd("bzip2", bz2.compress(raw, 1)),
        "text.nrrd": nrrd("ascii", " ".join(map(str, VOXELS.flat)).encode()),
        "rgb.nrrd": nrrd("raw", LABELS.repeat(3).tobytes(), "uchar", "3 6 5 4"),
        "a.seg.nrrd": nrrd("raw", LABELS.tobytes(), "uchar", more=segment),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    nibabel.save(nibabel.Nifti1Image(LABELS.T, np.diag([1.1, 1, 0.9, 1])), folder / "l.nii.gz")
    nibabel.save(nibabel.Nifti1Pair(VOXELS.T, np.eye(4)), folder / "pair.img")
    tifffile.imwrite(folder / "z.tif", VOXELS, compression="zlib", photometric="minisblack")
    sizes = {"resolution": (0.8, 0.8), "metadata": {"axes": "ZYX", "spacing": 1.5, "unit": "mm"}}
    tifffile.imwrite(folder / "j.tif", VOXELS, imagej=True, **sizes)
    (folder / "series").mkdir()
    for z in range(2):
        tifffile.imwrite(folder / f"series/{z}.tif", VOXELS[z])
    return [
        {"file": "gz.nrrd", "name": "first", "clip": [{"normal": [1, 1, 0]}]},
        {"file": "bz.nrrd", "mode": "isosurface", "isovalue": 90, "color_by": {"volume": "first"}},
        {"file": "text.nrrd", "mode": "mip", "transfer": FAINT},
        {"file": "rgb.nrrd", "mode": "rgb", "transfer": {"opacity": 0.02}},
        {"file": "a.seg.nrrd", "mode": "labels", "labels": {"opacity": 0.1}, "shading": True},
        {"file": "l.nii.gz", "mode": "labels", "labels": {"table": "names.csv", "show": ["b"]}},
        {"file": "l.nii.gz", "mode": "labels", "labels": {"table": "names.txt", "opacity": 0.1}},
        {"file": "pair.img", "transfer": {"file": "look.vp"}, "mask": {"volume": 4, "labels": [1]}},
        {"file": "list.nhdr", "transfer": {"file": "look.vp.json"}},
        {"file": "meta.mhd", "transfer": {"file": "map.json", "opacity": 0.02}},
        {"file": "v.raw", "raw": {"size": [6, 5, 4], "type": "int16", "endian": "big"}},
        {"file": "z.tif", "transfer": "fluorescence"},
        {"file": "j.tif", "transfer": FAINT},
        {"file": "series", "transfer": FAINT},
    ]


def write_more_formats(folder):
    """DICOM and HDF5 are left out, since their libraries do not survive a lack of memory."""
    (folder / "store/0").mkdir(parents=True)
    array = {"zarr_format": 2, "shape": [5, 5, 6], "chunks": VOXELS.shape, "dtype": "<i2"}
    array |= {"order": "C", "compressor": {"id": "zlib"}}
    image = {
        "multiscales": [{"datasets": [{"path": "0"}]}],
        "omero": {"channels": [{"label": "a"}]},
    }
    for name, tree in {".zgroup": {"zarr_format": 2}, ".zattrs": image, "0/.zarray": array}.items():
        (folder / "store" / name).write_text(json.dumps(tree))
    (folder / "store/0/0.0.0").write_bytes(zlib.compress(VOXELS.tobytes()))
    (folder / "slices").mkdir()
    for z in range(2):
        png.from_array(LABELS[z], "L").save(folder / f"slices/{z}.png")
    block = zlib.compress(LABELS.tobytes())
    (folder / "v.vti").write_bytes(
        b'<VTKFile type="ImageData" compressor="vtkZLibDataCompressor">'
        b'<ImageData WholeExtent="0 5 0 4 0 3"><Piece><PointData>'
        b'<DataArray type="UInt8" format="appended" offset="0"/></PointData></Piece></ImageData>'
        b'<AppendedData encoding="raw">_%b%b</AppendedData></VTKFile>'
        % (struct.pack("<4I", 1, LABELS.size, 0, len(block)), block)
    )


def write_inputs(folder):
    """Writes all that the commands read, and old files in place of some that they write."""
    names = ["colorbar", "legend", "scale_bar", "orientation", "view_captions", "outlines"]
    small = {"image": {"size": [16, 12]}, "volumes": [{"file": "../gz.nrrd"}]}
    snug = {"camera": {"fit": "content"}, "overlays": {"caption": "a"}}
    frames = {"count": 2, "keys": {"camera.zoom": [[0, 1], [1, 2]]}}
    rich = {
        "image": {"size": [64, 32], "background": [0, 0, 0.2, 0.5]},
        "camera": {"views": ["left", "+z"]},
        "volumes": write_volumes(folder),
        "slices": [{"volume": "first", "normal": "axial", "opacity": 0.3}],
        "lights": {"directional": [{"from": [1, 2, 3]}], "ambient_occlusion": True},
        "overlays": dict.fromkeys(names, True) | {"caption": "é", "text_size": 0.06},
    }
    rich["lights"]["resolution"] = 16
    jobs = [
        {"scene": "suite/same.json", "output": "new/{dir}/{name}.png", "set": {"camera.zoom": 2}},
        {"scene": "suite/film.json", "output": "new/{frame}.png"},
        {"scene": "rgb.nrrd", "output": "old.png"},
        {"scene": {"volumes": [{"file": "gz.nrrd"}]}},
    ]
    write_more_formats(folder)
    (folder / "suite").mkdir()
    scenes = {"rich": rich, "suite/same": small, "suite/film": small | {"frames": frames}}
    scenes["snug"] = small | snug | {"volumes": [{"file": "gz.nrrd"}]}
    scenes["figure"] = {
        "version": 2,
        "image": {"size": [64, 32]},
        "volumes": [{"file": "{scan}"}, {"file": "l.nii.gz", "mode": "labels", "contour": True}],
        "overlays": {"colorbar": 0, "legend": False},
        "layout": {"letters": True},
        "panels": [
            {"title": "{id}", "set": {"volumes.*.time": None}, "camera": {"target": {"volume": 1}}},
            {"slice": "axial", "at": {"volume": 1, "label": 1}},
        ],
    }
    scenes["geometry"] = scenes["snug"] | {
        "geometry": [
            {"file": "mesh.obj", "scalars": [1, 2, 3, 4]},
            {"file": "points.csv", "text": True},
            {"lines": [[[0, 0, 0], [3, 3, 3]]], "colors": ["red", "blue"]},
        ],
        "overlays": {"axes": True, "legend": True, "colorbar": True},
        "panels": [{}, {"slice": "axial"}],
    }
    create_pyramid(folder / "p.zarr", [[128 >> n] * 3 for n in (0, 1)], "u1", 32)
    for level, place in ("0", 0), ("0", 3), ("1", 0):
        save_chunks(folder / "p.zarr" / level, np.indices((32, 32, 32), "u1")[2], 32, place)
    camera = {"projection": "orthographic", "view": "superior", "target": [64, 64, 64]}
    scenes["buckets"] = {
        "image": {"size": [80, 80]},
        "camera": camera | {"height": 128},
        "render": {"bucket_bytes": 3e5, "step": 4},
        "volumes": [{"file": "p.zarr", "mode": "mip"}],
    }
    (folder / "study.csv").write_text("id;scan\na;gz.nrrd\nb;list.nhdr\n")
    for name, scene in scenes.items():
        (folder / f"{name}.json").write_text(json.dumps(scene))
    (folder / "jobs.jsonl").write_text("\n".join(map(json.dumps, jobs)), encoding="utf-16")
    assert mvrender("test", "suite", "--update", "--backend=cpu", cwd=folder).returncode == 0
    (folder / "suite/film-0001.png").rename(folder / "other.png")
    for name in ("suite/film-0001.png", "old.png"):
        shutil.copy(folder / "suite/same.png", folder / name)


def contents(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


# Each with the exit code that it has when nothing fails.
COMMANDS = {
    "render": ("rich.json -o old.png --stats new/stats.json", 0),
    "fit": ("snug.json -o old.png", 0),
    "geometry": ("geometry.json --size 64x32 -o old.png", 0),
    "buckets": ("buckets.json -o old.png --volume-cache 1K", 0),
    "print": ("rich.json --print-scene --set camera.zoom=2", 0),
    "check": ("check rich.json suite/film.json", 0),
    "info": ("info --json l.nii.gz bz.nrrd z.tif series", 0),
    "formats": ("info --json store slices v.vti", 0),
    "batch": ("batch jobs.jsonl -o last.png --size 16x12 --json -q", 0),
    "each": ("suite/same.json --each l.nii.gz meta.mhd -o {name}{frame}.png --turntable 2", 0),
    "study": ("figure.json --table study.csv -o {id}.png --html p.html --depfile p.d -q", 0),
    "stream": ("gz.nrrd --size 16x12 --turntable 3 -o - -q", 0),
    "compare": ("compare suite/same.png other.png --diff old.png --json", 1),
    "test": ("test suite --junit junit.xml --html page.html -q", 1),
    "update": ("test suite --update -q", 0),
    "presets": ("presets --json", 0),
    "gpu": ("suite/film.json -o {frame}.png --backend cuda --device 0,0 -q", 0),
    "passes": ("rich.json -o old.png --backend cuda --max-device-memory 64K", 0),
}
