"""Writes the first inputs of each fuzz target, and a dictionary: seeds.py FOLDER."""

import bz2
import contextlib
import gzip
import io
import json
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import h5py
import hdf5plugin
import mrcfile
import nibabel
import numcodecs
import numpy as np
import png
import pydicom
import tifffile
import zarr

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

import dicom_files  # noqa: E402
import geometry_files  # noqa: E402
import test_geometry_files as shapes  # noqa: E402
from test_import_transfer import FROM_VTK, KNOTS, MAPS, SHAPED, VP, points, vp_json  # noqa: E402
from test_label_tables import TABLES, lut  # noqa: E402
from test_schema import FULL  # noqa: E402
from vtk_files import vtk_array, vtk_image, write_vtk  # noqa: E402

VOXELS = np.arange(24, dtype="<i2").reshape(2, 3, 4) % 7
DATA = VOXELS.tobytes()
NEXT = b"\n--next--\n"

Seeds = Iterator[bytes]


def joined(*parts: str | bytes) -> bytes:
    return NEXT.join(part.encode() if isinstance(part, str) else part for part in parts)


def scene() -> Seeds:
    for path in [*ROOT.glob("scenes/*.json"), *ROOT.glob("docs/gallery/*.json")]:
        yield path.read_bytes()
    yield from (json.dumps(scene).encode() for scene in FULL)
    small = '{"volumes": [{"file": "a{frame:2}.nii", "transfer": "a.vp"}, {"file": "b.c.raw"}],\n'
    for page in ROOT.glob("docs/*.md"):
        for text in re.findall(r"```json\n(.*?)```", page.read_text(), re.DOTALL):
            yield (text if text.startswith("{") else small + text + "}").encode()
    keys = {
        "camera.azimuth": [[0, 0], [9, 90]],
        "volumes.b.c.origin": [[0, [1, 2, 3]], [4, [0] * 3]],
    }
    frames = json.dumps({"count": 3, "start": 1, "keys": keys})
    for change in (
        'volumes.0.transfer.range=["1%", 90]\nimage.size.0=9\nvolumes.1=null',
        'volumes.1.mask={"volume": 0, "labels": [1, "a"]}\nvolumes.0.mode=labels',
        'volumes.1.transfer={"preset": "ct-bone", "gradient_opacity": [[0, 0], [9, 1]]}',
        'lights={"directional": [{"from": "left", "shadows": true}], "ambient_occlusion": true}',
    ):
        yield joined(f'{small} /* a */ "frames": {frames}}} // b', change, VP)
    yield (small + '"units": "um"}').encode("utf-16")


def jobs() -> Seeds:
    small = {"volumes": [{"file": "a.nii", "name": "head"}], "frames": {"count": 2}}
    lines = [
        {"scene": "a.json", "output": "out/{name}-{frame:3}.png", "set": {"volumes.head.time": 2}},
        {"scene": small, "output": "{dir}/../{index:2}{other}.png"},
        {"scene": "sub/b.nii.gz", "set": {"volumes.0.transfer": "../c.vp", "camera": None}},
    ]
    for encoding, line_end in (("utf-8", "\n"), ("utf-8-sig", " // a\r\n"), ("utf-16", "\r")):
        yield joined(line_end.join(map(json.dumps, lines)).encode(encoding), json.dumps(small))


def tables() -> Seeds:
    yield from (text.encode() for text in [VP, *TABLES.values(), "1 a 2001\n2\tb c\n"])
    yield from (lut(), VP.encode("utf-16"), TABLES["csv"].replace(",", ";").encode("latin-1"))
    yield (ROOT / "data/cell-parts.txt").read_bytes()
    yield b"* a\nS 0 1 2 3\nL 255 65535 0 256\n"
    yield b"# Color procedural file x\n0 0 0 0\n40 1 0.5 0\n"
    yield joined(json.dumps(MAPS), "jet")
    for space in FROM_VTK:
        preset = {"RGBPoints": KNOTS, "Points": SHAPED, "ColorSpace": space.removesuffix("Wrap")}
        yield json.dumps(
            [preset | {"UseLogScale": space == "HSV", "HSVWrap": "Wrap" in space}]
        ).encode()
    colors = {"points": [{"x": 0, "color": [0, 0, 0]}, {"x": 9, "color": [1, 0.5, 0]}]}
    curve = points((0, 0), (9, 1), midpoint=0.3, sharpness=0.5)
    component = {"scalarOpacity": curve, "gradientOpacity": curve, "rgbTransferFunction": colors}
    yield json.dumps(vp_json(shade=True, lighting={"ambient": 0.2}, **component)).encode()


def nrrd() -> Seeds:
    start = "NRRD0005\ntype: short\nendian: big\ndimension: 3\nsizes: 4 3 2\n"
    numbers = " ".join(map(str, VOXELS.ravel())).encode()
    stored = {"raw": DATA, "gz": gzip.compress(DATA), "bz2": bz2.compress(DATA), "text": numbers}
    for encoding, data in (stored | {"hex": DATA.hex().encode()}).items():
        yield f"{start}encoding: {encoding}\n\n".encode() + data
    huge = start.replace("4 3 2", "400 300 2000")
    for encoding in ("gz", "bz2"):
        yield f"{huge}encoding: {encoding}\n\n".encode() + stored[encoding]
    start += "encoding: raw\n"
    for fields in (
        'space: LPS\nspace directions: (1,0,0) (0,2,0) (0,0,3)\nspace units: "mm" "um" "m"\n'
        "space origin: (1,2,3)\ndata file: a1.raw",
        "kinds: RGBA-color space space\nspacings: nan 1 2\nbyte skip: -1\ndata file: a1.raw",
        "axis mins: 0 0 0\naxis maxs: 1 2 3\ncenters: cell node ???\ndata file: a%d.raw 1 1 1",
        'units: "cm" "" "m"\nline skip: 0\ndata file: LIST\na1.raw\n',
        "kinds: list domain domain\nSegment0_Name:=a\nSegment0_Color:=1 0 0\nSegment1_Layer:=1\n"
        "Segment1_LabelValue:=2\nSegmentation_MasterRepresentation:=Binary labelmap\n"
        "data file: a1.raw",
    ):
        yield joined(start + fields, DATA)


def metaimage() -> Seeds:
    start = "ObjectType = Image\nNDims = 3\nDimSize = 4 3 2\nElementType = MET_SHORT\n"
    for fields, data in (
        ("ElementSpacing = 1 2 3\nOffset = 1 2 3\nTransformMatrix = 0 1 0 1 0 0 0 0 1", DATA),
        ("CompressedData = True\nElementByteOrderMSB = True", zlib.compress(DATA)),
        ("BinaryData = False", " ".join(map(str, VOXELS.ravel())).encode()),
        ("ElementNumberOfChannels = 2\nHeaderSize = -1", DATA * 2),
    ):
        yield f"{start}{fields}\nElementDataFile = LOCAL\n".encode() + data
        for name in ("a1.raw", "a%1d.raw 1 1 1", "LIST 3D\na1.raw"):
            yield joined(f"{start}{fields}\nElementDataFile = {name}\n", data)


def nifti() -> Seeds:
    colors = np.zeros((2, 2, 2), [(name, "u1") for name in "RGB"])
    for kind in (nibabel.Nifti1Image, nibabel.Nifti2Image):
        for voxels in (VOXELS, VOXELS.astype("f4").reshape(2, 1, 2, 3, 2), colors):
            image = kind(voxels, np.diag([1, -2, 3, 1]), kind.header_class(endianness=">"))
            image.set_data_dtype(voxels.dtype)
            image.set_qform(np.eye(4), 1)
            yield from (image.to_bytes(), gzip.compress(image.to_bytes()))
    for pair in (nibabel.Nifti1Pair, nibabel.AnalyzeImage):
        yield joined(pair(VOXELS, np.eye(4)).header.binaryblock, DATA)
    image = nibabel.Nifti1Image(VOXELS, np.eye(4))
    image.header.set_intent("label")
    data = image.to_bytes()
    yield data[:108] + np.float32(368).tobytes() + data[112:352] + b"1\tone\n2\ttwo too\n" + DATA


def tiff() -> Seeds:
    stack = np.zeros((2, 2, 2, 3, 5), np.uint8)
    colors = np.ones((2, 3, 4, 3), np.uint8)
    looks = {"Labels": list("abab"), "Ranges": (0, 1, 2, 3), "LUTs": [np.ones((3, 256), "u1")]}
    plain: dict[str, object] = {"photometric": "minisblack"}
    for voxels, options in (
        (VOXELS, plain),
        (VOXELS > 3, plain),
        (VOXELS.astype("f4"), plain | {"bigtiff": True, "byteorder": ">"}),
        (VOXELS, plain | {"compression": "zlib", "predictor": True, "rowsperstrip": 2}),
        (VOXELS[0], {"compression": "zlib", "tile": (16, 16)}),
        (colors, {"photometric": "rgb"}),
        (colors, {"photometric": "rgb", "planarconfig": "separate", "compression": "lzma"}),
        (stack, plain | {"metadata": {"axes": "TZCYX"}}),
        (stack, {"imagej": True, "truncate": True, "metadata": {"unit": "um", "cf": 0, "c1": 2}}),
        (stack[0], plain | {"ome": True, "metadata": {"axes": "ZCYX", "PhysicalSizeX": 2}}),
        (stack[0], {"imagej": True, "metadata": looks}),
    ):
        file = io.BytesIO()
        tifffile.imwrite(file, voxels, **options)
        yield from (file.getvalue(), joined(file.getvalue(), file.getvalue()))


def pictures() -> Seeds:
    for values, options in (
        (12, {"greyscale": False, "bitdepth": 16}),
        (8, {"greyscale": True, "alpha": True, "interlace": True}),
        (4, {"palette": [(1, 2, 3, 4), (5, 6, 7, 8)], "bitdepth": 1}),
    ):
        plain, marked = io.BytesIO(), io.BytesIO()
        png.Writer(4, 3, **options).write(plain, [[1] * values] * 3)
        head, *rest = png.Reader(bytes=plain.getvalue()).chunks()
        png.write_chunks(marked, [head, (b"tEXt", b"Pixel revision\x003"), *rest])
        yield marked.getvalue()


def png_slices() -> Seeds:
    slices = list(pictures())
    for options in {"bitdepth": 2}, {"bitdepth": 16}, {"palette": [(0, 0, 0), (99, 0, 0)]}:
        file = io.BytesIO()
        png.Writer(4, 3, **options).write(file, [[1] * 4] * 3)
        slices.append(file.getvalue())
    yield from (joined(first, second) for first in slices for second in slices)


def written_by_vtk(ending: str, **settings: int) -> Seeds:
    for voxels in VOXELS, np.stack([VOXELS] * 3, -1).astype("u1"):
        image = vtk_image(voxels, np.eye(4), is_cell_data=voxels.ndim == 4)
        flow = vtk_array("a b", np.stack([VOXELS] * 3, -1))
        flow.SetComponentName(1, "y")
        image.GetFieldData().AddArray(flow)
        with tempfile.NamedTemporaryFile(suffix=ending) as file:
            yield Path(write_vtk(file.name, image, **settings)).read_bytes()


def vti() -> Seeds:
    for compressor in range(4):
        for mode, is_encoded in (0, 0), (1, 0), (2, 0), (2, 1):
            settings = {"DataMode": mode, "EncodeAppendedData": is_encoded, "ByteOrder": mode % 2}
            for seed in written_by_vtk(".vti", CompressorType=compressor, BlockSize=32, **settings):
                yield from (seed, re.sub(rb"(?s)<Piece.*</Piece>", rb"\g<0>\g<0>", seed))


def vtk_legacy() -> Seeds:
    yield from written_by_vtk(".vtk", FileType=1)
    yield from written_by_vtk(".vtk", FileType=2, WriteExtent=True)
    yield (
        b"# vtk DataFile\n\nBINARY\nDATASET RECTILINEAR_GRID\nDIMENSIONS 3 1 1\n"
        b"X_COORDINATES 3 char\nabc\nPOINT_DATA 3\nFIELD f 2\ns 1 1 string\n\xc1a\nb 1 3 bit\na"
    )


def mgh() -> Seeds:
    for kind in "u1", "i2", "f4":
        plain = nibabel.MGHImage(VOXELS.astype(kind), np.diag([1.0, 2, 3, 1])).to_bytes()
        yield from (plain, gzip.compress(plain))


def mrc() -> Seeds:
    for kind in "i1", ">u2", "f2", "f4":
        with tempfile.NamedTemporaryFile() as file:
            mrcfile.write(file.name, VOXELS.astype(kind), overwrite=True, voxel_size=2)
            plain = Path(file.name).read_bytes()
        yield from (plain, gzip.compress(plain))


def npy() -> Seeds:
    for array in VOXELS, VOXELS > 2, VOXELS.astype(">f2").T, np.stack([VOXELS] * 3).astype("f8").T:
        file = io.BytesIO()
        np.save(file, array)
        yield from (file.getvalue(), gzip.compress(file.getvalue()))


def stores() -> Seeds:
    """A group's metadata, that of its array 0, and the array's first chunk."""
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    moves = [{"type": kind, kind: [1, 2, 3]} for kind in ("scale", "translation")]
    image = {
        "multiscales": [
            {"axes": axes, "datasets": [{"path": "0", "coordinateTransformations": moves}]}
        ],
        "omero": {
            "channels": [{"color": "FF0000", "label": "a", "window": {"start": 0, "end": 5}}]
        },
        "image-label": {"colors": [{"label-value": 1, "rgba": [1, 2, 3, 255]}]},
    }
    old_keys = {"chunk_key_encoding": {"name": "v2"}}
    ways = [
        {"zarr_format": 2, "compressors": None, "order": "F"},
        {"zarr_format": 2, "compressors": numcodecs.Blosc()},
        old_keys | {"filters": [zarr.codecs.TransposeCodec(order=(2, 0, 1))]},
        old_keys | {"shards": (2, 4, 4), "compressors": None, "dimension_names": list("xyz")},
    ]
    for way in ways:
        files: dict = {}
        zarr.create_array(files, data=VOXELS, chunks=(2, 2, 2), fill_value=1, **way)
        array = files.get(".zarray", files.get("zarr.json")).to_bytes()
        for group in image, {"plate": {"wells": [{"path": "0"}]}}, {}:
            yield NEXT.join([json.dumps(group).encode(), array, files["0.0.0"].to_bytes()])


def chunks() -> Seeds:
    """Two bytes that choose the codecs, in the order of mv_codec, and a chunk of 48 bytes."""
    coders = {0: numcodecs.Blosc(), 1: numcodecs.BZ2(), 2: numcodecs.CRC32C(), 3: numcodecs.Zlib()}
    coders |= {4: numcodecs.Fletcher32(), 6: numcodecs.Shuffle(2), 7: numcodecs.Zstd()}
    for number, coder in coders.items():
        yield bytes([number, 8]) + bytes(coder.encode(DATA))
    with h5py.File(io.BytesIO(), "w") as file:
        data = file.create_dataset("a", data=VOXELS, shuffle=True, **hdf5plugin.LZ4(nbytes=32))
        yield bytes([6, 5]) + data.id.read_direct_chunk((0, 0, 0))[1]


def dicom() -> Seeds:
    make, mask = dicom_files, VOXELS[0] > 2
    colors = np.stack([VOXELS[0]] * 3, -1).astype("u1")
    packed, deflated = make.image(VOXELS), make.image(colors, SamplesPerPixel=3)
    packed.compress(pydicom.uid.RLELossless, encoding_plugin="pydicom")
    deflated.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    frames = [(1, 0, mask), (300, 0, mask), (1, 3, mask)]
    other = make.encoded(make.image(VOXELS[1], [0, 0, 1]))
    yield bytes(128) + b"DICM\x08\0\x16\0OB\0\0\0\0\xf0\xff1.2\0"  # a length of 4 GB
    for made in (
        packed,
        deflated,
        make.image(colors, SamplesPerPixel=3, PhotometricInterpretation="YBR_FULL_422"),
        make.image(VOXELS[0], [0, 0, 0], **make.pet(dated="20200301100000")),
        make.image(VOXELS[0], [0, 0, 0], ModalityLUTSequence=make.modality_lut(1, [4, 5, 6])),
        make.image(VOXELS, [0, 0, 0], ImageType=["RECON TOMO"], SpacingBetweenSlices=-1),
        make.image(
            np.tile(VOXELS, (2, 1, 1)),
            [0, 0, 0],
            Modality="RTDOSE",
            GridFrameOffsetVector=[0, 1, 2, 5],
        ),
        make.mosaic(np.tile(VOXELS, (3, 1, 1)), [0, 0, 0], [0, 0, 1]),
        make.with_palette(VOXELS[0], np.arange(12, dtype="u2").reshape(4, 3)),
        make.segmentation(frames),
        make.segmentation(frames, "FRACTIONAL"),
        make.segmentation(frames, "LABELMAP"),
        make.structure_set({2: [make.rectangle((0, 2), (0, 2), 1)]}),
    ):
        yield from (make.encoded(made), joined(make.encoded(made), other))


def geometry() -> Seeds:
    write, mesh = geometry_files, (shapes.CORNERS, shapes.SIDES)
    arrays = {"normals": shapes.NORMALS, "RGB": shapes.COLORS, "depth": shapes.VALUES}
    full = write.polydata(*mesh, [[0, 1]], [[0, 1, 2, 3]], "LPS", **arrays)
    axes = dict(zip(["xras", "yras", "zras", "cras"], np.eye(4)[:, :3], strict=True))
    columns = dict(zip(["red", "green", "blue", "nx"], np.eye(4, 8, dtype="u1"), strict=True))
    labels = write.gifti_array([0, 1, 5], "LABEL", np.int32, encoding="ASCII")
    nodes = write.gifti_array([7, 2, 1], "NODE_INDEX", np.int32, encoding="ASCII")
    makers = [
        *(make for make, _ in shapes.FILES.values()),
        *shapes.OVERLAYS.values(),
        lambda: write.write_polydata("a.vtk", full),
        lambda: write.write_polydata("a.vtp", full, DataMode=0),
        lambda: write.write_ply("a.ply", *mesh, "ascii", **columns),
        lambda: write.write_freesurfer("lh.box", *mesh, **axes),
        lambda: write.write_annot("a.annot", [0, 1, -1, 1], {"a": [1, 2, 3], "b": [4, 5, 6]}),
        lambda: write.write_gifti_arrays("a.gii", nodes, labels, labels=[(1, "a", [1, 0, 0, 1])]),
        lambda: write.write_tracts("a.trk", shapes.LINES, data_per_point={"a": shapes.LINES}),
    ]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        contents = [Path(make()).read_bytes() for make in makers]
    yield from contents
    yield gzip.compress(contents[0])
    yield contents[1].decode().encode("utf-16")
    yield b"v 0 0 0 1 1 1\nv 2 0 0\nv 1 1,5 0\nv 1 4 0\nvn 0 0 1\nf 2//1 -2/1/1 \\\n4 1\nl 1 2\n"
    yield b'Title\nname;x (mm);y (mm);z (mm);size\n"a";1,5;1.234,5;n/a;2\n# b;1;2;3\n'
    yield joined(
        '<GIFTI><DataArray Intent="NIFTI_INTENT_POINTSET" Dim0="2" Dim1="3" Dimensionality="2" '
        'Encoding="ExternalFileBinary" ExternalFileName="a.raw" ExternalFileOffset="4"/></GIFTI>',
        DATA,
    )


# Each target's seeds, and the sources whose short strings make its dictionary.
TARGETS = {
    "scene": (scene, "scene/*.c"),
    "jobs": (jobs, "scene/[fo]*.c"),
    "tables": (tables, "transfer/*.c"),
    "nrrd": (nrrd, "format/nrrd*.c"),
    "metaimage": (metaimage, "format/metaimage.c"),
    "nifti": (nifti, "format/nifti.c"),
    "tiff": (tiff, "format/tiff*.c"),
    "mgh": (mgh, "format/mgh.c"),
    "mrc": (mrc, "format/mrc.c"),
    "npy": (npy, "format/npy.c"),
    "zarr": (stores, "format/zarr*.c"),
    "codec": (chunks, "format/codec.h"),
    "dicom": (dicom, "format/dicom*.c"),
    "png": (pictures, "image/png.h"),
    "png_slices": (png_slices, "format/png_*.c"),
    "geometry": (geometry, "geometry/*.c"),
    "vti": (vti, "format/vtk_*xml.c"),
    "vtk_legacy": (vtk_legacy, "format/vtk_*legacy.c"),
}
EXTREMES = ["1e308", "-1e308", "1e-320", "1e999", "nan", "2147483648", "9223372036854775807"]


def main() -> None:
    for name, (seeds, sources) in TARGETS.items():
        folder = Path(sys.argv[1], name)
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            (folder / f"seed-{number}").write_bytes(seed)
        code = "".join(path.read_text() for path in ROOT.glob(f"src/{sources}"))
        words = {*re.findall(r'"([\w .=/-]{2,32})"', code), *EXTREMES}
        folder.with_suffix(".dict").write_text("".join(f'"{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    main()
