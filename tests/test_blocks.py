"""One volume from many blocks. The expected picture is that of the whole field in one file."""

import json

import numpy as np
import pytest

from block_files import block, cut, sampled
from harness import largest_difference, looking_down, mvrender, psnr, read_png

FIELD = sampled((24, 24, 32))
MEDIUM = {"range": [0, 1], "color": "turbo", "opacity": [[0.55, 0], [1, 0.4]], "distance": 1}
WINDOW = {"range": [0, 1], "color": "viridis"}
LOOKS = {
    "medium": {"transfer": MEDIUM},
    "shaded": {"transfer": MEDIUM, "shading": True},
    "cubic": {"transfer": MEDIUM, "shading": True, "interpolation": "cubic"},
    "nearest": {"transfer": MEDIUM, "interpolation": "nearest"},
    "isosurface": {"mode": "isosurface", "isovalue": 0.7, "transfer": {"color": "orange"}},
    "mip": {"mode": "mip", "transfer": WINDOW},
    "minip": {"mode": "minip", "transfer": WINDOW},
    "average": {"mode": "average", "transfer": WINDOW},
    "cut": {"transfer": MEDIUM, "shading": True, "clip": [{"normal": [1, 2, 1]}]},
}
CAMERA = {"position": [70, 60, 50], "target": [15.5, 11.5, 11.5]}


def scene_of(*volumes, **keys):
    return {"image": {"size": [64, 48]}, "camera": CAMERA, "volumes": list(volumes)} | keys


def kept_apart(harness, blocks):
    """Adds a small block far out of sight. The gap to it keeps the blocks from being joined."""
    return [*blocks, harness.volume(FIELD[:2, :2, :2], origin=[-60, -60, 200])]


def assert_alike(harness, make_scene, voxels, files, least=48):
    whole = harness.draw(make_scene(harness.volume(voxels)))
    assert whole.std() > 10
    assert psnr(harness.draw(make_scene({"files": files})), whole) >= least


@pytest.mark.parametrize("look", LOOKS)
def test_blocks_draw_as_the_whole_field(harness, look):
    whole = harness.draw(scene_of(harness.volume(FIELD) | LOOKS[look]))
    assert whole.std() > 10
    for ghost in (0, 2):
        files = cut(harness, FIELD, 8, ghost)
        assert psnr(harness.draw(scene_of({"files": files} | LOOKS[look])), whole) >= 54


@pytest.mark.parametrize("look", LOOKS)
def test_blocks_with_a_gap_beside_them_still_meet_without_seams(harness, look):
    """The clip removes the faces of the field, which only a whole box shades as flat."""
    planes = [
        {"normal": n, "point": p}
        for n, p in (("+x", [30, 0, 0]), ("+y", [0, 22, 0]), ("+z", [0, 0, 22]))
    ]
    planes += [{"normal": n, "point": [1, 1, 1]} for n in ("-x", "-y", "-z")]
    keys = LOOKS[look] | (
        {"clip": [{"normal": [1, 2, 1], "point": [15, 11, 11]}]} if look == "cut" else {}
    )
    files = kept_apart(harness, cut(harness, FIELD, 8))
    assert_alike(harness, lambda source: scene_of(source | keys, clip=planes), FIELD, files)


def test_labels_and_colours_in_blocks(harness):
    labels = (FIELD > 0.6).astype("u1") * np.where(np.indices(FIELD.shape)[2] > 13, 70, 3).astype(
        "u1"
    )
    for apart in (False, True):
        files = cut(harness, labels, 12)
        files += [harness.volume(labels[:1, :1, :1] * 0, origin=[-60, -60, 200])] * apart
        assert_alike(
            harness,
            lambda source: scene_of(source | {"mode": "labels"}),
            labels,
            files,
            36 if apart else 54,
        )


@pytest.mark.parametrize("apart", [False, True])
def test_blocks_as_a_slice_a_mask_and_colours(harness, apart):
    other = harness.volume(np.ones((20, 20, 20), "u1"), origin=[4, 2, 2])
    other["transfer"] = {"color": "white", "opacity": 0.2}
    sparse = np.where(FIELD > 0.5, FIELD, 0).astype("f4")
    files = cut(harness, sparse, 8, 1)

    def make_scene(source):
        hidden = source | {"name": "field", "visible": False, "transfer": WINDOW}
        user = other | {"mask": {"volume": "field"}, "color_by": {"volume": "field"}}
        plane = {"volume": "field", "normal": "axial", "point": [0, 0, 7.5], "transfer": WINDOW}
        return scene_of(hidden, user, slices=[plane])

    assert_alike(harness, make_scene, sparse, kept_apart(harness, files) if apart else files)


def test_the_blocks_share_one_range_and_one_colour_bar(cpu):
    overlays = {"colorbar": True}
    assert_alike(
        cpu,
        lambda source: scene_of(source | {"name": "f", "mode": "mip"}, overlays=overlays),
        FIELD,
        cut(cpu, FIELD, 8, 1),
        54,
    )


def test_ten_thousand_blocks(harness):
    voxels = sampled((40, 40, 50))
    packed = voxels.reshape(20, 2, 20, 2, 25, 2).transpose(0, 2, 4, 1, 3, 5)
    packed.tofile(harness.folder / "all.raw")
    files = [
        {
            "file": "all.raw",
            "origin": [2 * x, 2 * y, 2 * z],
            "raw": {"size": [2] * 3, "type": "float32", "offset": 32 * n},
        }
        for n, (z, y, x) in enumerate(np.ndindex(20, 20, 25))
    ]
    assert_alike(harness, lambda source: scene_of(source | LOOKS["shaded"]), voxels, files, 54)


def constant(harness, value, low, high, spacing=1.0):
    shape = (np.subtract(high, low) / spacing).astype(int)[::-1]
    origin = np.add(low, spacing / 2).tolist()
    return harness.volume(np.full(shape, value, "u1"), origin=origin, spacing=[spacing] * 3)


def row_of_values(harness, files):
    """The values along y = 8, z = 8 at x = 0.5, 1.5, … 31.5."""
    plane = {"normal": "axial", "point": [0, 0, 8], "transfer": {"range": [0, 255]}}
    source = files if isinstance(files, dict) else {"files": files}
    volume = source | {"visible": False, "interpolation": "nearest"}
    scene = looking_down(1, (32, 1), (16, 8.25)) | {"volumes": [volume], "slices": [plane]}
    return harness.draw(scene)[0, :, 0].tolist()


def test_the_finest_block_owns_a_point_in_any_order(harness):
    files = [
        constant(harness, 50, (0, 0, 0), (32, 16, 16), 2),
        constant(harness, 100, (8, 4, 4), (24, 12, 12)),
        constant(harness, 200, (12, 6, 6), (16, 10, 10), 0.5),
    ]
    expected = [50] * 8 + [100] * 4 + [200] * 4 + [100] * 8 + [50] * 8
    assert row_of_values(harness, files) == row_of_values(harness, files[::-1]) == expected


def test_overlapping_tiles_meet_half_way_and_a_gap_is_empty(harness):
    files = [
        constant(harness, 50, (0, 0, 0), (14, 16, 16)),
        constant(harness, 100, (8.25, 0, 0), (22.25, 16, 16)),
        constant(harness, 200, (26, 0, 0), (32, 16, 16)),
    ]
    assert row_of_values(harness, files) == [50] * 11 + [100] * 11 + [0] * 4 + [200] * 6


def test_a_refined_patch_absorbs_no_more_and_a_gap_nothing(harness):
    """Light falls to 0.9 in each unit of length, over 16 units, or 12 where the gap is."""
    files = [
        constant(harness, 9, (0, 0, 0), (16, 16, 16), 2),
        constant(harness, 9, (4, 4, 4), (12, 12, 12), 0.5),
        constant(harness, 9, (16, 0, 0), (32, 16, 6)),
        constant(harness, 9, (16, 0, 10), (32, 16, 16)),
    ]
    transfer = {"color": "white", "opacity": 0.1, "distance": 1}
    scene = looking_down(1, (32, 1), (16, 8)) | {
        "volumes": [{"files": files, "transfer": transfer}]
    }
    expected = 255 * (1 - 0.9 ** np.repeat([16, 12], 16))
    assert largest_difference(harness.draw(scene)[0, :, 0], expected) <= 1


def refined(harness):
    return [
        block(harness, FIELD.shape, (0, 0, 0)),
        block(harness, (24, 24, 24), (9.75, 7.75, 9.75), 0.5),
        block(harness, (16, 16, 16), (13.625, 11.625, 13.625), 0.25),
    ]


@pytest.mark.parametrize("look", ["shaded", "isosurface", "mip", "average"])
def test_a_refined_patch_changes_only_the_detail(harness, look):
    assert_alike(
        harness, lambda source: scene_of(source | LOOKS[look]), FIELD, refined(harness), 36
    )


def test_a_turned_tile_lies_where_its_transform_says(harness):
    turned = harness.volume(np.rot90(FIELD[:, :, 16:], 1, (1, 2)).copy())
    turned["transform"] = {"rotate": {"axis": [0, 0, 1], "degrees": 90}, "translate": [31, 0, 0]}
    files = [harness.volume(FIELD[:, :, :16].copy()), turned]
    assert_alike(harness, lambda source: scene_of(source | LOOKS["shaded"]), FIELD, files)


def mixed_scene(harness):
    media = [
        {"files": refined(harness)} | LOOKS["shaded"],
        {"files": cut(harness, FIELD[::-1].copy(), 12, 1)} | LOOKS["medium"],
    ]
    return scene_of(*media, {"files": refined(harness)} | LOOKS["isosurface"])


def test_threads_and_skipping_change_no_exact_pixel(cpu):
    scene = mixed_scene(cpu)
    first = cpu.draw(scene, "--exact", "--threads=1")
    assert np.array_equal(
        cpu.draw(scene, "--exact", "--threads=3", env={"MVRENDER_NO_SKIP": "1"}), first
    )


@pytest.mark.parametrize(
    "options",
    [[], ["--binding=objects"], ["--max-device-memory=400K"], ["--max-device-memory=150K"]],
)
def test_the_gpu_draws_the_exact_pixels_of_the_cpu(gpu, options):
    scene = mixed_scene(gpu)
    expected = gpu.draw_on_cpu(scene, "--exact")
    assert np.array_equal(gpu.draw(scene, "--exact", *options), expected)
    assert psnr(gpu.draw(scene, *options), expected) >= 45


def test_each_block_has_its_own_texture(cpu):
    scene = scene_of({"files": cut(cpu, FIELD, 16)}, {"files": refined(cpu)})
    result = mvrender(cpu.write(scene), "--emit-kernel", cpu.folder / "k.cu")
    if b"without CUDA" in result.stderr:
        pytest.skip("built without CUDA")
    assert "#define MV_REFERENCE_COUNT 11\n" in (cpu.folder / "k.cu").read_text()


def test_defaults_fill_in_what_a_volume_lacks(cpu):
    first, second = cpu.volume(FIELD), cpu.volume(FIELD, origin=[5, 0, 0], mode="minip")
    defaults = {"mode": "mip", "transfer": WINDOW, "raw": first["raw"]}
    short = scene_of({"file": first["file"]}, second, defaults=defaults)
    assert np.array_equal(cpu.draw(short), cpu.draw(scene_of(defaults | first, defaults | second)))
    assert "defaults: unknown key" in cpu.refusal(short | {"defaults": {"mod": "mip"}})


def test_a_printed_scene_keeps_its_blocks(cpu):
    scene = scene_of({"files": refined(cpu)})
    printed = json.loads(mvrender(cpu.write(scene), "--print-scene").stdout)
    assert largest_difference(cpu.draw(scene), cpu.draw(printed)) <= 1


def test_a_volume_with_its_own_mode_takes_no_defaults_of_another(cpu):
    first, second = block(cpu, (8, 8, 8), (0, 0, 0)), block(cpu, (8, 8, 8), (12, 0, 0))
    projection = {"mode": "mip", "blend": "max", "attenuation": 0.1}
    second |= {"mode": "isosurface", "isovalue": 0.6}
    scene = {"image": {"size": [32, 24]}}
    expected = cpu.draw(scene | {"volumes": [first | projection, second]})
    short = scene | {"defaults": projection, "volumes": [first, second]}
    assert np.array_equal(cpu.draw(short), expected)
    assert "volumes[0].blend" in cpu.refusal(short | {"defaults": {"blend": "max"}})


def guessed(harness, volume):
    result = mvrender(harness.write({"version": 2, "volumes": [volume]}), "--print-scene")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["volumes"][0]


@pytest.mark.parametrize("kind", ["f4", "u2"])
def test_a_refined_patch_does_not_make_a_field_look_like_regions(cpu, kind):
    def blob(shape, origin, spacing):
        z, y, x = np.indices(shape) * spacing + origin - 11.5
        voxels = 30000 * np.exp(-(x * x + y * y + z * z) / 60)
        return cpu.volume(voxels.astype(kind), origin=[origin] * 3, spacing=[spacing] * 3)

    coarse = blob((24, 24, 24), 0, 1)
    alone, refined = (
        guessed(cpu, coarse),
        guessed(cpu, {"files": [coarse, blob([16] * 3, 9.625, 0.25)]}),
    )
    assert refined["mode"] == alone["mode"] == "composite"
    opacities = [[point[1] for point in one["transfer"]["opacity"]] for one in (alone, refined)]
    assert opacities[0] == opacities[1]


def test_labels_in_blocks_with_a_gap_get_a_look_that_can_be_drawn(cpu):
    labels = cpu.volume((FIELD > 0.6).astype("u1"))
    volume = {"files": [labels, labels | {"origin": [40, 0, 0]}], "as": "labels"}
    assert cpu.draw({"version": 2, "image": {"size": [32, 24]}, "volumes": [volume]}).any()


def test_a_pattern_in_place_of_a_file_is_pointed_to_files(cpu):
    assert 'as "files"' in cpu.refusal({"volumes": [{"file": "rank*.vti"}]})


def test_the_frame_of_a_slice_holds_a_label_of_a_few_voxels(cpu):
    labels = np.zeros((200, 200, 200), "u1")
    labels[20:60, 20:60, 20:60] = 1
    labels[100, 175, 175] = 2
    panel = {"slice": "axial", "at": 100, "annotate": False}
    scene = {"version": 2, "image": {"size": [200, 200]}, "panels": [panel]}
    assert cpu.draw(scene | {"volumes": [cpu.volume(labels, mode="labels")]}).any()


def test_a_film_keeps_its_opacity_when_a_finer_patch_appears(cpu):
    def even(shape, origin, spacing):
        return block(cpu, shape, origin, spacing, lambda x, y, z: 1 + 0 * x)

    coarse, patch = even((8, 8, 8), (0, 0, 0), 1), even((4, 4, 4), (2.625,) * 3, 0.25)
    keys = {"volumes.0.files": [[0, [coarse]], [1, [coarse, patch]]]}
    volume = {"files": [coarse], "transfer": {"color": "white", "opacity": 0.05}}
    scene = looking_down(4, centre=(3.5, 3.5)) | {"frames": {"count": 2, "keys": keys}}
    cpu.render(scene | {"volumes": [volume]}, "-o", cpu.folder / "f{frame:1}.png")
    for name in ("f0.png", "f1.png"):
        assert read_png(cpu.folder / name) == pytest.approx(255 * (1 - 0.95**8), abs=1)


def test_a_guessed_projection_shows_the_dim_frames_of_a_film(cpu):
    for frame, gain in enumerate((100, 1000)):
        np.save(cpu.folder / f"{frame}.npy", gain * (1 + FIELD))
    volume = {"file": "{frame:1}.npy", "as": "fluorescence"}
    scene = {"version": 2, "image": {"size": [32, 24]}, "frames": {"count": 2}, "volumes": [volume]}
    cpu.render(scene, "-o", cpu.folder / "f{frame:1}.png")
    assert 0 < read_png(cpu.folder / "f0.png").max() < read_png(cpu.folder / "f1.png").max()
