"""Zarr and OME-Zarr stores, as zarr-python writes them."""

import json
import shutil
import subprocess
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import zarr
from zarr import codecs

from chunked import assert_holds, box, run_scene, said, scene_refusal
from harness import COMMAND, capped, mvrender, read_png
from test_array_formats import VOXELS, assert_shows, here, info, refusal  # noqa: F401

CHUNKS = (2, 16, 10)
WORDS = VOXELS.astype("u2") * 300


def save(path, array=WORDS, **options):
    stored = zarr.create_array(
        path, shape=array.shape, dtype=array.dtype, **({"chunks": CHUNKS} | options)
    )
    stored[:] = array
    return path


def edit(path, **keys):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | keys))


def shard(
    inner=({"name": "bytes", "configuration": {"endian": "little"}},), shape=(2, 4, 5), **options
):
    sharding = codecs.ShardingCodec(chunk_shape=shape, codecs=inner, **options)
    return {"serializer": sharding, "compressors": None}


TURN = codecs.TransposeCodec(order=(2, 0, 1))
BIG = codecs.BytesCodec(endian="big")
V2 = {"zarr_format": 2}
WAYS = {
    "2 blosc": V2 | {"compressors": numcodecs.Blosc("lz4", shuffle=2)},
    "2 zlib F": V2 | {"compressors": numcodecs.Zlib(), "order": "F"},
    "2 bz2 /": V2
    | {"compressors": numcodecs.BZ2(), "chunk_key_encoding": {"name": "v2", "separator": "/"}},
    "2 plain planes": V2 | {"compressors": None, "chunks": (2, 34, 37)},
    "3 one chunk": {"chunks": WORDS.shape},
    "3 larger chunk": {"chunks": (8, 64, 64)},
    "3 old keys": {"chunk_key_encoding": {"name": "v2"}, "serializer": BIG},
    "3 dots": {"chunk_key_encoding": {"name": "default", "separator": "."}},
    "3 turned twice": {"filters": [TURN, codecs.TransposeCodec(order=(1, 0, 2))]},
    "3 chain": {"compressors": [codecs.Crc32cCodec(), codecs.GzipCodec(), codecs.BloscCodec()]},
    "3 shards": {"shards": (4, 32, 20)},
    "3 index first": shard([TURN, BIG, codecs.ZstdCodec()], index_location="start"),
    "3 big index": shard(index_codecs=[BIG]),
    "3 turned shards": shard(shape=(2, 2, 2)) | {"filters": [TURN]},
}


@pytest.mark.filterwarnings("ignore:Combining a `sharding_indexed`")
@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_storing_gives_the_same_boxes(way):
    assert_holds(save("store", **WAYS[way]), WORDS)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("kind", ["?", "i1", ">i2", ">f2", "u4", "f4", "i8", ">f8"])
def test_every_type(kind, version):
    array = np.array(VOXELS > 60 if kind == "?" else VOXELS, kind)
    assert_holds(save("a", array, zarr_format=version, chunks=(3, 20, 20)), array)


def test_a_store_gives_the_picture_of_its_nrrd():
    assert_shows(save("a.zarr/", VOXELS.astype("u1")), VOXELS)


@pytest.mark.parametrize(
    ("kind", "fill", "options"),
    [
        ("f4", np.nan, V2),
        ("f2", -np.inf, {}),
        ("i2", -7, {"shards": (4, 32, 20)}),
        ("?", True, {}),
        (">u4", 258, V2),
    ],
)
def test_a_missing_chunk_is_the_fill_value(kind, fill, options):
    stored = zarr.create_array(
        "a", shape=VOXELS.shape, dtype=kind, chunks=CHUNKS, fill_value=fill, **options
    )
    stored[:2, :9, 12:15] = 0
    assert_holds("a", stored[:])


@pytest.mark.parametrize(("kind", "bits"), [("f2", "0x3e00"), ("f4", "0x3fc00000")])
def test_a_fill_value_may_be_given_by_its_bits(kind, bits):
    zarr.create_array("a", shape=(2, 2), dtype=kind)
    edit("a/zarr.json", fill_value=bits)
    assert info("a")["mean"] == 1.5


@pytest.mark.parametrize(
    ("names", "shape", "order"),
    [
        (["x", "y", "z"], (5, 6, 7), (2, 1, 0)),
        (["Y", "c", "X", "time", "Z"], (5, 2, 6, 3, 4), (3, 1, 4, 0, 2)),
        (["time", "depth", "lat", "lon"], (2, 5, 6, 3), (0, 1, 2, 3)),
        (["z", "level", "y", "x"], (2, 5, 6, 3), (1, 0, 2, 3)),
        (None, (2, 5, 6, 7, 3), (0, 4, 1, 2, 3)),
        (None, (3, 5, 6, 7), (0, 1, 2, 3)),
    ],
)
def test_what_the_axes_mean(names, shape, order):
    array = np.arange(np.prod(shape), dtype="i2").reshape(shape)
    save("a", array, chunks=(2,) * len(shape), shards=(8,) * len(shape), dimension_names=names)
    assert_holds("a", array.transpose(order))


def test_a_store_of_xarray():
    group = zarr.create_group("a", zarr_format=2)
    group.create_array("x", data=np.arange(10_000.0))
    group.create_array("dates", shape=(99, 99), dtype="M8[s]")
    names = {"_ARRAY_DIMENSIONS": ["time", "y", "x"], "scale_factor": 0.5, "add_offset": 3}
    group.create_array("heat", data=WORDS, attributes=names | {"missing": np.nan, "top": np.inf})
    found = info("a")
    assert (found["size"], found["channels"]) == ([37, 34, 1], 5)
    assert (found["max"], said("a")) == (WORDS.max() / 2 + 3, "")


def test_the_largest_array_of_a_group_is_drawn_unless_another_is_named():
    group = zarr.create_group("a")
    for name, array in ("b/z", VOXELS), ("b/c", VOXELS[::-1]), ("a", VOXELS[1:]):
        group.create_array(name, data=array)
    Path("a/.DS_Store").write_text("")
    Path("a/b/loop").symlink_to("..")
    assert "b/c is drawn" in said("a")
    assert_shows("a", VOXELS, dataset="/b/z")
    assert "use one of: a, b/c, b/z" in scene_refusal("a", dataset="d")
    assert "only level 0" in scene_refusal("a", level=1)


@pytest.mark.parametrize(("version", "name"), [(2, ".zarray"), (2, ".zattrs"), (3, "zarr.json")])
def test_a_metadata_file_stands_for_its_store(version, name):
    save("a", zarr_format=version)
    pictures = [mvrender(p, "-o-", "--backend=cpu", "--size=16x16") for p in ("a", f"a/{name}")]
    assert pictures[0].stdout == pictures[1].stdout != b""
    assert mvrender("info", name, cwd="a").returncode == 0


def test_a_scene_may_be_called_zarr_json():
    Path("zarr.json").write_text(json.dumps({"volumes": [{"file": save("a")}]}))
    assert mvrender("zarr.json", "-o", "a.png", "--backend=cpu", "--size=8x8").returncode == 0


def test_a_box_of_a_huge_array_costs_only_its_own_chunks():
    stored = zarr.create_array("a", shape=(2**18,) * 3, dtype="u1", chunks=(1, 1, 1), fill_value=9)
    stored[70_000, 5, 200_001] = 4
    assert box("a", (200_000, 5, 70_000), (3, 1, 1)) == bytes([9, 4, 9])
    assert capped("info", "a")[0] == 0


# OME-Zarr

IMAGE = np.stack([VOXELS, VOXELS[::-1]]).astype("u1")
AXES = [{"name": "c", "type": "channel"}] + [
    {"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"
]


def placed(scale, translation):
    return {
        "coordinateTransformations": [
            {"type": "scale", "scale": [1, *scale]},
            {"type": "translation", "translation": [0, *translation]},
        ]
    }


def set_ome(path, version, **attributes):
    group = zarr.open_group(path, mode="a", zarr_format=version)
    group.attrs.update({"ome": attributes} if version == 3 else attributes)
    return group


def save_image(path, version, image=IMAGE, multiscale=None, **attributes):
    datasets = [
        {"path": "s0/image"} | placed([3, 2, 1], [30, 20, 10]),
        {"path": "1"} | placed([3, 4, 2], [30, 21, 10.5]),
    ]
    multiscale = {"axes": AXES, "datasets": datasets} | (multiscale or {})
    group = set_ome(path, version, multiscales=[multiscale], **attributes)
    group.create_array("s0/image", data=image)
    group.create_array("1", data=image[..., ::2, ::2])
    return path


def affine(scale, origin, unit=1e-3):
    matrix = np.diag([*np.multiply(scale, unit), 1])
    matrix[:3, 3] = np.multiply(origin, unit)
    return matrix


@pytest.mark.parametrize("version", [2, 3])
def test_an_image_is_placed_by_its_level_and_then_by_its_multiscale(version):
    found = info(save_image("a", version, multiscale=placed([2, 1, 1], [1, 2, 3])))
    coarse = affine([2, 4, 6], [13.5, 23, 61])
    assert np.allclose(found["affine"], affine([1, 2, 6], [13, 22, 61]))
    assert [level["size"] for level in found["levels"]] == [[37, 34, 5], [19, 17, 5]]
    assert np.allclose(found["levels"][1]["origin"], coarse[:3, 3])
    assert b"1: 19 x 17 x 5, spacing 2 x 4 x 6" in mvrender("info", "a").stdout
    assert_holds("a", IMAGE[..., ::2, ::2], level=1)
    assert_shows("a", IMAGE[1, :, ::2, ::2], coarse, level=1, channel=1)
    assert "only 0 to 1" in scene_refusal("a", level=2)
    assert np.allclose(info("a/1")["affine"], coarse)
    assert info("a/s0/image")["affine"] == found["affine"]


def test_each_axis_has_its_own_unit_and_z_takes_that_of_x():
    axes = [AXES[0], {"name": "z"}, AXES[2] | {"unit": "nanometer"}, AXES[3]]
    assert np.allclose(
        info(save_image("a", 3, IMAGE, {"axes": axes}))["spacing"], [1e-3, 2e-6, 3e-3]
    )


@pytest.mark.parametrize("axes", [{}, {"axes": list("tczyx")}])
def test_levels_before_version_0_4_fill_one_box(axes):
    group = set_ome("a", 2, multiscales=[{"datasets": [{"path": "0"}, {"path": "1"}]} | axes])
    image = IMAGE[None, ..., :4]
    group.create_array("0", data=image, chunk_key_encoding={"name": "v2", "separator": "/"})
    group.create_array("1", data=image[..., ::2, ::2])
    edit("a/0/.zarray", dimension_separator=None)
    assert_holds("a", image)
    assert info("a")["levels"][1] == {
        "size": [2, 17, 5],
        "spacing": [2, 2, 1],
        "origin": [0.5, 0.5, 0],
    }


def test_a_level_that_was_not_copied_matters_only_if_it_is_chosen():
    shutil.rmtree(save_image("a", 2) + "/s0")
    assert "a/s0/image/: there is no Zarr array" in refusal("a")
    assert run_scene("a", level=1).returncode == 0


@pytest.mark.parametrize("version", [2, 3])
def test_a_label_image_is_drawn_in_its_colours(version):
    save_image("a", version)
    set_ome("a/labels", version, labels=["cells"])
    colors = {"colors": [{"label-value": 7, "rgba": [0, 255, 0, 255]}]}
    save_image("a/labels/cells", version, np.full((1, 4, 6, 6), 7, "u4"), **{"image-label": colors})
    assert (
        mvrender("a/labels/cells", "-o", "b.png", "--backend=cpu", "--size=24x24").returncode == 0
    )
    assert run_scene("a", dataset="cells", mode="labels").returncode == 0
    for name in "a.png", "b.png":
        red, green, blue = read_png(Path(name))[12, 12, :3]
        assert green > 2 * max(red, blue)
    assert "use one of: /, labels/cells" in scene_refusal("a", dataset="nuclei")


@pytest.mark.parametrize("version", [2, 3])
def test_the_first_image_of_a_plate_is_drawn(version):
    layout = {"bioformats2raw.layout": 3}
    set_ome("a", version, plate={"wells": [{"path": "B/2"}, {"path": "A/1"}]}, **layout)
    for well, image in ("B/2", IMAGE[:, 1:]), ("A/1", IMAGE):
        set_ome(f"a/{well}", version, well={"images": [{"path": "0"}]})
        save_image(f"a/{well}/0", version, image)
    assert "the first (B/2/0) is drawn" in said("a")
    assert (info("a")["size"], said("a/A/1")) == ([37, 34, 4], "")
    assert_shows("a", VOXELS, affine([1, 2, 3], [10, 20, 30]), dataset="A/1", channel=0)


def test_the_first_image_of_bioformats2raw_is_drawn():
    set_ome("a", 2, **{"bioformats2raw.layout": 3})
    save_image("a/0", 2, IMAGE[:, 1:])
    save_image("a/1", 2)
    assert (info("a")["size"], "the first (0)" in said("a")) == ([37, 34, 4], True)


# Bad input, and files that change


@pytest.mark.filterwarnings("ignore:Combining a `sharding_indexed`")
@pytest.mark.parametrize("way", WAYS)
def test_a_chunk_that_is_cut_short_is_named(way):
    save("a", **WAYS[way])
    chunk = max(p for p in Path("a").rglob("[0-9c]*") if p.is_file())
    chunk.write_bytes(chunk.read_bytes()[:-5])
    assert f"chunk {chunk}: " in refusal("a")


def test_a_wrong_checksum_is_refused():
    chunk = Path(save("a", compressors=[codecs.Crc32cCodec()]), "c/0/0/0")
    chunk.write_bytes(b"?" + chunk.read_bytes()[1:])
    assert "fails its CRC-32C checksum" in refusal("a")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"compressor": {"id": "pcodec"}}, "the codec 'pcodec'"),
        ({"filters": [{"id": "delta"}]}, "the codec 'delta'"),
        ({"dtype": "<c8"}, "<c8"),
        ({"dtype": [["a", "<u2"]]}, "dtype: expected a type"),
        ({"dtype": "<u4"}, "640 bytes, but 1280 are expected"),
        ({"chunks": [2, 16]}, "chunks: expected a list with a number for each axis"),
        ({"chunks": [2, 0, 3]}, "chunks[1]"),
        ({"chunks": [10**6] * 3}, "limit of 2 GiB"),
        ({"shape": [9]}, "only one axis"),
        ({"fill_value": -1}, "fill_value"),
        ({"zarr_format": 4}, "zarr_format"),
    ],
)
def test_contradictory_metadata_is_refused(keys, cause):
    edit(save("a", **V2) + "/.zarray", **keys)
    assert cause in refusal("a")


def test_a_store_without_its_hidden_files_says_so():
    Path(save("a.zarr", **V2), ".zarray").unlink()
    Path("a.zarr/.zattrs").unlink()
    assert "hidden files" in refusal("a.zarr")


@pytest.mark.parametrize("name", ["c/0/0/0", "c/1", "zarr.json"])
def test_no_link_leads_out_of_the_root(name):
    inside = Path(save("root/a"), name)
    inside.symlink_to(inside.rename("outside").resolve())
    assert mvrender("info", "root/a").returncode == 0
    assert b"outside --root" in mvrender("info", "root/a", "--root=root").stderr
    Path("outside").rename("elsewhere")
    assert b"outside --root" in mvrender("info", "root/a", "--root=root").stderr


def test_a_link_to_a_chunk_that_was_not_fetched_is_no_missing_chunk():
    chunk = Path(save("a"), "c/0/0/0")
    chunk.unlink()
    chunk.symlink_to("nothing")
    assert "cannot open" in refusal("a")


def test_no_output_replaces_a_file_of_the_store():
    for name in "c/0/0/0", "zarr.json":
        path = Path("a", name) if Path("a").exists() else Path(save("a"), name)
        before = path.read_bytes()
        assert mvrender("a", "-o", path, "--backend=cpu", "--size=8x8").returncode == 2
        assert run_scene("a", f"--stats={path}").returncode == 2
        assert path.read_bytes() == before


def changes(path):
    """Writes a chunk, removes one, and adds it again."""
    stored = zarr.open_array(path)
    for value in 30_000, 0, 20_000:
        stored[:2, :16, :10] = value
        yield


def test_skip_existing_sees_each_change_of_a_chunk():
    def draw():
        assert run_scene("a", "--skip-existing").returncode == 0
        return Path("a.png").stat().st_mtime_ns

    save("a")
    before = draw()
    for _ in changes("a"):
        assert before != (before := draw())
        assert draw() == before


def test_the_cache_sees_each_change_of_a_chunk():
    volume = {"file": save("a"), "mode": "average", "transfer": {"range": [0, 40_000]}}
    Path("s.json").write_text(json.dumps({"image": {"size": [24, 24]}, "volumes": [volume]}))
    command = [*COMMAND, "batch", "-", "--json", "--backend=cpu"]
    pictures = set()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for number, _ in enumerate(changes("a")):
            job = {"scene": "s.json", "output": f"{number}.png"}
            server.stdin.write(json.dumps(job).encode() + b"\n")
            server.stdin.flush()
            server.stdout.readline()
            pictures.add(read_png(Path(job["output"])).tobytes())
    assert len(pictures) == 3
