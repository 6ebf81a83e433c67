"""Each mistake gets one message with the file, the place and the cause, and costs nothing."""

import bz2
import gzip
import json
import random
import resource
import struct

import numpy as np
import pytest

from harness import IS_SANITIZED, ROOT

KNOT = {"file": str(ROOT / "data/knot.nrrd")}
SMALL = {"image": {"size": [24, 24]}, "volumes": [KNOT]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "is empty"),
        ('{\n  "volumes": [\n  {"file": "a"},\n  ]\n}', "line 3, column 16: a comma must not"),
        ('{"a": 1,}', "line 1, column 8: a comma must not"),
        ('{"a": 1\r\n "b": 2}', "line 2, column 2: expected a comma"),
        ("{'volumes': []}", "line 1, column 2: strings need straight double quotes"),
        ("{volumes: []}", "line 1, column 2: expected a value: a string or key in double quotes"),
        ('{"é": True}', "line 1, column 7: expected a value"),
        ('{"a": "b}\n', "line 1, column 7: this string is not closed"),
        ('{"a": "C:\\data"}', "line 1, column 10: a backslash"),
        ('{"a": "b\\\\u0000", "c": "\\u0000"}', "line 1, column 24: this string holds \\u0000"),
        ('{"volumes": [', "line 1, column 14: the text ends"),
        ("{} {}", "line 1, column 4: there is more text"),
        ("{ /* ", "line 1, column 3: this comment is not closed"),
        ('{"a":\u00a01}', "line 1, column 6: this is a no-break space"),
        ("[]", "expected an object"),
        ("{}", "the key 'volumes' is missing"),
        ('{"render": {"step": 1, "step": 2}}', "render.step: this key is given twice"),
        ('{"new": 1, "version": 3}', "version 3"),
        ('{"render": {"step": 1e999}}', "render.step: expected a number from"),
    ],
)
def test_broken_text(cpu, text, expected):
    message = cpu.refusal(text)
    assert "scene.json: " in message
    assert expected in message


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"camra": {}}, "unknown key 'camra'; did you mean 'camera'?"),
        ({"Image": {}}, "did you mean 'image'?"),
        ({"volumes": []}, "volumes: expected a list of 1 to"),
        ({"image": {"size": [0, 5]}}, "image.size[0]: expected a whole number from 1 to 32768"),
        ({"image": {"size": [5, 32769]}}, "image.size[1]"),
        ({"image": {"bit_depth": 12}}, "image.bit_depth: expected 8 or 16, found 12"),
        ({"image": {"background": "#12345"}}, "image.background: expected"),
        ({"image": {"background": [255, 0, 0]}}, "background[0]: expected a number from 0 to 1"),
        ({"camera": {"view": "anterier"}}, "camera.view: unknown view 'anterier'; did you mean"),
        (
            {"camera": {"fov": "30"}},
            "camera.fov: expected a number from 1e-06 to 179, found the string",
        ),
        ({"camera": {"position": [1, 2, 3], "target": [1, 2, 3]}}, "position is at the target"),
        ({"camera": {"view": "+z", "up": [0, 0, 1]}}, "up lies along the line of sight"),
        ({"camera": {"view": "+z", "position": [1, 1, 1]}}, "either position or view"),
        ({"units": "furlong"}, "units: unknown unit 'furlong'; use one of: nm, um"),
        ({"camera": {"views": ["left"], "view": "left"}}, "camera: give either view or views"),
        ({"camera": {"views": ["left", "rihgt"]}}, "camera.views[1]: unknown view 'rihgt'"),
        ({"clip": [{"normal": "axial"}]}, "clip[0].normal: unknown view 'axial'"),
        ({"clip": [{"all": [{"normal": "+x"}] * 33}] * 2}, "clip: this has 66 planes in all"),
        ({"lights": {"directional": [{}]}}, "lights.directional[0]: the key 'from' is missing"),
        (
            {"slices": [{"normal": "saggital"}]},
            "slices[0].normal: unknown plane or view 'saggital'; did you mean 'sagittal'?",
        ),
        (
            {"slices": [{"normal": "axial"}], "volumes": [KNOT, KNOT]},
            "slices[0]: the scene has several volumes",
        ),
        (
            {"slices": [{"normal": "axial", "volume": "knit"}]},
            "slices[0].volume: unknown volume 'knit'; did you mean 'knot'?",
        ),
    ],
)
def test_a_wrong_key_is_named_by_its_path(cpu, keys, expected):
    assert expected in cpu.refusal(SMALL | keys)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"file": "none.nrrd"}, "none.nrrd: cannot open: No such file"),
        ({"file": "%n%s{other}%999999d"}, "/%n%s{other}%999999d: cannot open"),
        ({"mask": {"volume": "%n%s"}}, "unknown volume '%n%s'"),
        ({"transfer": {"colour": "red"}}, ".transfer: unknown key 'colour'; did you mean 'color'"),
        ({"transfer": {"color": "virdis"}}, "did you mean 'viridis'"),
        (
            {"transfer": {"opacity": [[5, 0], [4, 1]]}},
            ".transfer.opacity[1]: the value 4 comes after",
        ),
        (
            {"transfer": {"opacity": [[5, 0], [6, 1.5]]}},
            ".transfer.opacity[1][1]: expected a number",
        ),
        ({"transfer": {"range": [2, 1]}}, ".transfer.range: low is above high"),
        ({"transfer": {"distance": 0}}, ".transfer.distance: expected a number above 0"),
        ({"spacing": [1, 0, 1]}, ".spacing: a spacing cannot be 0"),
        ({"transform": {"scale": [1, 1, 0]}}, ".transform: this is singular"),
        ({"transform": {"matrix": np.ones((4, 4)).tolist()}}, ".transform.matrix[3]: the last row"),
        ({"raw": {"size": [2, 2, 2]}}, ".raw: the key 'type' is missing"),
        ({"channel": 1}, "channel is 1, but the file has only 0 to 0"),
        ({"transfer": "ct"}, "'ct-bone', 'ct-soft-tissue', 'ct-lung' or 'ct-angio'?"),
        ({"transfer": "angio"}, "unknown preset 'angio'; did you mean 'ct-angio' or 'mr-angio'?"),
        (
            {"transfer": {"preset": "ct_bone"}},
            ".preset: unknown preset 'ct_bone'; did you mean 'ct-bone'?",
        ),
        ({"transfer": "hot"}, """'hot' is not a preset; write {"color": "hot"}"""),
        ({"transfer": "a.vp"}, """'a.vp' is not a preset; write {"file": "a.vp"}"""),
        ({"transfer": {"file": "gone.vp"}}, "gone.vp: cannot open"),
        ({"transfer": {"file": "a.vp", "preset": "mr"}}, "give either preset or file"),
        ({"transfer": {"name": "mr"}}, ".transfer.name: this picks one of several maps"),
        ({"transfer": {"range": ["5%", "101%"]}}, ".range[1]: expected a number, or a percentile"),
        ({"transfer": {"range": ["50%", "5%"]}}, ".transfer.range: low is above high"),
        ({"transfer": {"scale": "log", "range": ["1%", 0]}}, '.range[1]: "scale": "log" needs'),
        ({"transfer": {"color": [[0, "red"]], "scale": "log"}}, '.color[0]: "scale": "log" needs'),
        ({"transfer": {"preset": "ct-lung", "scale": "log"}}, "the color of its preset or file"),
        (
            {"transfer": {"gradient_opacity": [[0, 2]]}},
            ".gradient_opacity[0][1]: expected a number from 0 to 1",
        ),
        (
            {"transfer": {"gradient_opacity": [[0, 1]]}, "mode": "mip"},
            ".gradient_opacity: this does not apply",
        ),
        ({"isovalue": 3}, '.isovalue: this does not apply in mode composite: it needs "mode"'),
        ({"blend": "add"}, ".blend: this does not apply in mode composite"),
        ({"mode": "minip", "shading": True}, ".shading: this does not apply in mode minip"),
        ({"mode": "average", "color_by": {"volume": 0}}, ".color_by: this does not apply"),
        ({"labels": {"show": [1]}}, '.labels: this needs "mode": "labels", or a mask'),
        ({"mode": "labels", "labels": {"show": [1.5]}}, ".labels.show[0]: expected a label's"),
        (
            {"mode": "labels", "labels": {"colors": {"7": "red", "07": "red"}}},
            ".colors.07: this key is given twice",
        ),
        ({"crop": [[0, 4, 0], [9, 4, 9]]}, ".crop: no voxel has 4 <= j < 4"),
        ({"clip": {"normal": [0, 0, 0]}}, ".clip.normal: this has no length"),
        ({"mask": {"volume": 2}}, ".mask.volume: there is no volume 2; the scene has 0 to 1"),
        ({"mask": {"volume": "knot"}}, "volumes[0] and volumes[1] are both called 'knot'; give"),
    ],
)
def test_a_wrong_volume_is_named_by_its_index(cpu, keys, expected):
    message = cpu.refusal(SMALL | {"volumes": [KNOT, KNOT | keys]})
    assert "scene.json: volumes[1]" in message
    assert expected in message


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.encode("utf-16"),
        lambda text: "// a\n/* b\n*/\n\n" + text.replace("{", '{ // "c\r', 1) + "\n// d",
        lambda text: text.replace("{", '{"$schema": "http://a/*b", "//": "c", "version": 1,', 1),
    ],
)
def test_a_scene_as_editors_save_it_draws_the_same(cpu, change):
    assert (cpu.draw(change(json.dumps(SMALL, indent=1))) == cpu.draw(SMALL)).all()


def refusal_of(cpu, name, data, **keys):
    """Under a cap on memory, which a header's claims must not run into."""
    if data is not None:
        (cpu.folder / name).write_bytes(data)
    cap = None if IS_SANITIZED else lambda: resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28))
    message = cpu.refusal({"volumes": [{"file": name} | keys]}, "--threads", 1, preexec_fn=cap)
    assert name in message
    return message


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (None, "240 bytes expected"),
        (100, "expected 240 bytes for 4 x 5 x 6 int16, found 100"),
        (120, "found 120; int8 or uint8 would fit"),
        (480, "found 480; float32 or int32 or uint32 would fit"),
        (250, "raw.offset (10 skips the excess)"),
    ],
)
def test_raw_data_of_the_wrong_length(cpu, size, expected):
    layout = {"size": [4, 5, 6], "type": "int16"}
    assert expected in refusal_of(cpu, "a.raw", size and bytes(size), raw=layout)


def nrrd(fields, data=b"", sizes="10 10 10"):
    return f"NRRD0004\ntype: uchar\ndimension: 3\nsizes: {sizes}\n{fields}\n\n".encode() + data


NOISE = random.Random(0).randbytes(1000)
ZIPPED = gzip.compress(NOISE)
NIFTI = gzip.decompress((ROOT / "data/radius.nii.gz").read_bytes())
META = b"NDims = 3\nDimSize = 10 10 10\nElementType = MET_UCHAR\n"


def nifti(offset, layout, *values):
    data = bytearray(NIFTI)
    struct.pack_into(layout, data, offset, *values)
    return data


def tiff(width, height, pixels):
    tags = {256: width, 257: height, 258: 8, 262: 1, 273: 86, 279: width * height % 2**32}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0\x08\0\0\0\x06\0" + entries + bytes(4) + pixels


BAD_FILES = [
    (b"", "the file is empty"),
    (NOISE, 'a scene must give "raw"'),
    (bytes(128) + b"DICM" + NOISE, "DICOM"),
    (nrrd("encoding: raw", NOISE[:700]), "(1000 of voxels after 65), found 765"),
    (nrrd("encoding: raw\ndata file: gone.raw"), "gone.raw (1000 bytes expected): cannot open"),
    (nrrd("encoding: gzip", ZIPPED[:500]), "is cut short: expected 1000 bytes, found 485"),
    (nrrd("encoding: gzip", ZIPPED[:-8] + bytes(8)), "fails its checksum"),
    (nrrd("encoding: gzip", gzip.compress(NOISE[:10])), "expected 1000 bytes, found 10"),
    (nrrd("encoding: gzip", NOISE), "neither gzip nor zlib"),
    (nrrd("encoding: bzip2", bz2.compress(NOISE)[:-20]), "cut short or damaged"),
    (nrrd("encoding: ascii", b"1 2 3"), "expected 1000 numbers, found 3"),
    (nrrd("encoding: ascii", b"1 1.5"), "value 2, '1.5', is not a number of type uint8"),
    (nrrd("encoding: ascii", b"1 300"), "value 2, '300', is not a number of type uint8"),
    (nrrd("encoding: hex", b"0g"), "not written in hexadecimal"),
    *(
        (nrrd(f"encoding: {name}", data, "10000 10000 10000"), "expected 1000000000")
        for name, data in [
            ("raw", NOISE),
            ("gz", ZIPPED),
            ("bz2", bz2.compress(NOISE)),
            ("txt", b"1"),
        ]
    ),
    (nrrd("encoding: raw", NOISE, "10 9 10"), "too long: expected 900 bytes of voxels, found 1000"),
    (nrrd("encoding: gz", gzip.compress(NOISE * 2)), "too long"),
    (
        nrrd("encoding: gz", gzip.compress(random.Random(0).randbytes(2**20)), "1000 1000 1000"),
        "holds too little",
    ),
    (nrrd("encoding: raw", NOISE, "10 10"), "line 4: sizes: expected 3 whole numbers"),
    (nrrd("encoding: raw", NOISE, "10 -10 10"), "an axis of size -10"),
    (nrrd("encoding: zip"), "line 5: encoding: unknown value 'zip'; did you mean 'gzip'"),
    (nrrd("encoding: raw\nspacing: 1 1 1", NOISE), "unknown field 'spacing'"),
    (nrrd("encoding: raw\nspacings: 1,5 1,5 2", NOISE), "expected 3 numbers with decimal points"),
    (nrrd("encoding: raw\ntype: short"), "line 6: type is already given on line 2"),
    (nrrd("encoding: raw\nspace directions: (1,0,0) (0,1,0) (1,1,0)", NOISE), "singular"),
    *(
        (nrrd(f"encoding: raw\ndata file: {pattern} 1 10 1"), "must hold one number")
        for pattern in ["%s%n", "%d%n", "%n", "%1$d", "%*d", "%999999999d", "%"]
    ),
    (nrrd("encoding: raw\ndata file: %s%n%d"), "/%s%n%d (1000 bytes expected)"),
    (nrrd("encoding: raw").decode().encode("utf-16"), "a header in UTF-16"),
    (nrrd("encoding: raw", NOISE).replace(b"\n", b"\r\n"), "into Windows' line end"),
    (NIFTI[:200], "expected 348 bytes, found 200"),
    (NIFTI[:9000], "expected 72226 bytes"),
    (gzip.compress(NIFTI)[:4000], "is cut short: expected 72226 bytes"),
    (nifti(42, "<3h", 32767, 32767, 32767), "too short"),
    (nifti(70, "<h", 32), "COMPLEX64"),
    (nifti(280, "<4f", 0, 0, 0, 0), "singular"),
    (META + b"ElementDataFile = LOCAL\n" + NOISE[:9], "too short"),
    (META, "the header has no ElementDataFile"),
    (tiff(40, 25, NOISE[:300]), "too short"),
    (tiff(60000, 60000, NOISE), "too short"),
    (tiff(40, 25, NOISE)[:40], "cut short or damaged"),
]


@pytest.mark.parametrize(("data", "expected"), BAD_FILES, ids=[case[1] for case in BAD_FILES])
def test_a_bad_file_is_refused_by_name_and_cause(cpu, data, expected):
    assert expected in refusal_of(cpu, "volume", data)


def test_a_folder_of_jpeg_and_one_of_unlike_slices(cpu):
    folder = cpu.folder / "series"
    folder.mkdir()
    (folder / "IM0001").write_bytes(b"\xff\xd8\xff")
    assert "JPEG, which mvrender does not read" in refusal_of(cpu, "series", None)
    (folder / "1.tif").write_bytes(tiff(40, 25, NOISE))
    (folder / "2.tif").write_bytes(tiff(25, 40, NOISE))
    assert "2.tif: its size or type differs" in refusal_of(cpu, "series", None)
