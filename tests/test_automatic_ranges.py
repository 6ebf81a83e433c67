"""What the data decides: zeros are nothing, padding is no value, and a range suits what it is for."""

import json

import numpy as np
import pytest

from harness import largest_difference, mvrender, read_png

Z, Y, X = np.mgrid[-1:1:20j, -1:1:20j, -1:1:20j]
BALL = np.round(np.maximum(0, 900 - 1800 * (X * X + Y * Y + Z * Z))).astype(np.float32)
CORNERS = X * X + Y * Y > 1.3
ZEROS = np.zeros_like(BALL)
SMALL = {"image": {"size": [48, 48]}}
MODES = ["composite", "mip", "minip", "average", "isosurface", "labels"]


def resolved(cpu, scene, *options):
    result = mvrender(cpu.write(scene), "--print-scene", *options)
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)


def range_of(cpu, voxels, **keys):
    return resolved(cpu, {"volumes": [cpu.volume(voxels, **keys)]})["volumes"][0]["transfer"][
        "range"
    ]


def slice_range(cpu, voxels, **keys):
    scene = {"volumes": [cpu.volume(voxels, visible=False)], "slices": [{"normal": "axial"} | keys]}
    return resolved(cpu, scene)["slices"][0]["transfer"]["range"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "transfer",
    [None, {"color": "red"}, {"color": "viridis", "opacity": 0.5}, {"scale": "log"}, "pet"],
)
def test_zeros_draw_nothing_and_are_named(cpu, mode, transfer):
    keys = {"transfer": transfer} if transfer and mode != "labels" else {}
    empty = cpu.volume(ZEROS, mode=mode, clip=[{"normal": "anterior"}], **keys)
    scene = SMALL | {"volumes": [cpu.volume(BALL), empty]}
    alone = cpu.draw(SMALL | {"volumes": scene["volumes"][:1]})
    assert largest_difference(cpu.draw(scene), alone) == 0
    assert f"{empty['file']}: is empty" in cpu.said
    if transfer != {"scale": "log"}:
        assert largest_difference(cpu.draw(resolved(cpu, scene)), alone) <= 1


def test_zeros_neither_paint_nor_make_a_slice(cpu):
    ball = cpu.volume(BALL, mode="isosurface")
    alone = cpu.draw(SMALL | {"volumes": [ball]})
    volumes = [ball | {"color_by": {"volume": 1}}, cpu.volume(ZEROS, visible=False)]
    scene = SMALL | {
        "volumes": volumes,
        "slices": [{"volume": 1, "normal": "coronal"}],
        "overlays": {},
    }
    assert largest_difference(cpu.draw(scene), alone) <= 1


def test_an_unused_channel_is_named(cpu):
    both = cpu.volume(np.stack([BALL, ZEROS], axis=-1)) | {
        "raw": {"size": [20] * 3, "type": "float32", "channels": 2}
    }
    alone = cpu.draw(SMALL | {"volumes": [both | {"channel": 0}]})
    assert (cpu.draw(SMALL | {"volumes": [both | {"channel": c} for c in (0, 1)]}) == alone).all()
    assert "channel 1 is empty" in cpu.said


@pytest.mark.parametrize(
    "transfer", [{"color": "red", "opacity": 0.5}, {"opacity": [[0, 0.5], [1, 0]], "color": "red"}]
)
def test_zeros_show_where_the_scene_says_how(cpu, transfer):
    assert cpu.draw(SMALL | {"volumes": [cpu.volume(ZEROS, transfer=transfer)]})[24, 24, 0] > 250


@pytest.mark.parametrize("fill", [-8192, -9999, -32768, 9999, 9.97e36, -3.4e38, 1e20])
def test_padding_stays_out_of_every_automatic_range(cpu, fill):
    padded = np.where(CORNERS, np.float32(fill), BALL)
    kept = BALL[~CORNERS]
    assert range_of(cpu, padded, transfer={"color": "red"}) == [0, BALL.max()]
    assert range_of(cpu, padded, mode="mip") == pytest.approx(np.percentile(kept, [1, 99.99]))
    assert slice_range(cpu, padded) == pytest.approx(np.percentile(kept, [0.5, 99.5]))
    assert range_of(cpu, padded, transfer={"range": ["0%", "90%"]}) == pytest.approx(
        np.percentile(kept, [0, 90])
    )
    for keys in ({}, {"transfer": {"color": "red"}}, {"mode": "mip"}, {"mode": "isosurface"}):
        plain = cpu.draw(SMALL | {"volumes": [cpu.volume(BALL, **keys)]})
        picture = cpu.draw(SMALL | {"volumes": [cpu.volume(padded, **keys)]})
        assert np.abs(picture - plain).mean() < 0.5


@pytest.mark.parametrize("padding", [-2000, -3024, -8192])
def test_any_value_well_below_air_pads_a_ct(cpu, padding):
    ct = np.where(CORNERS, padding, 4 * BALL - 1000).astype(np.int16)
    assert range_of(cpu, ct, transfer={"color": "red"}) == [-1000, ct.max()]


@pytest.mark.parametrize(
    "voxels",
    [
        np.where(BALL > 0, 1000 + BALL / 100, 0),
        np.where(BALL > 0, BALL, -1000),
        np.where(CORNERS, 999, 0),
        np.where(BALL.max() == BALL, 50000, BALL),
        -3000 * X,
    ],
)
def test_backgrounds_masks_and_peaks_are_no_padding(cpu, voxels):
    assert range_of(cpu, voxels.astype(float), transfer={"color": "red"}) == pytest.approx(
        [voxels.min(), voxels.max()]
    )


def test_a_projection_does_not_meet_padding(cpu):
    scenes = [
        SMALL | {"volumes": [cpu.volume(np.where(CORNERS, fill, 5 + BALL), mode="minip")]}
        for fill in (-9999, np.nan)
    ]
    assert largest_difference(*map(cpu.draw, scenes)) == 0


@pytest.mark.parametrize(
    "transfer",
    [{"color": "hot"}, {"color": "red"}, {"opacity": 0.5}, {"opacity": [[5, 0], [6, 1]]}],
)
def test_a_window_does_not_move_for_a_colour_or_an_opacity(cpu, transfer):
    assert slice_range(cpu, BALL, transfer=transfer) == pytest.approx(
        np.percentile(BALL, [0.5, 99.5])
    )
    assert range_of(cpu, BALL, mode="average", transfer=transfer) == pytest.approx(
        np.percentile(BALL, [1, 95])
    )


def test_a_diverging_map_over_both_signs_is_centred_on_zero(cpu):
    signed, peak = BALL - 100, BALL.max() - 100
    for color in ("coolwarm", "coolwarm_r"):
        assert range_of(cpu, signed, transfer={"color": color}) == [-peak, peak]
        low, high = slice_range(cpu, signed, transfer={"color": color})
        assert -low == high > 100
    points = [0, 0.4, 0, 0.1, 0.5, 0.97, 0.97, 0.97, 1, 0, 0.2, 0.4]
    (cpu.folder / "map.json").write_text(json.dumps([{"RGBPoints": points}]))
    assert range_of(cpu, signed, transfer={"file": "map.json"}) == [-peak, peak]
    for color in ("gray", "viridis", "turbo", "hot", "magma", "inferno", "plasma"):
        assert range_of(cpu, signed, transfer={"color": color}) == [-100, peak]
    assert range_of(cpu, BALL + 1, transfer={"color": "coolwarm"}) == [1, BALL.max() + 1]
    assert range_of(cpu, signed, transfer={"color": "coolwarm", "range": [-1, 5]}) == [-1, 5]


def film(cpu, frames, **keys):
    for number, voxels in enumerate(frames):
        voxels.astype(np.float32).tofile(cpu.folder / f"f{number:04d}.raw")
    volume = {"file": "f{frame}.raw", "raw": {"size": [20] * 3, "type": "float32"}} | keys
    return SMALL | {"volumes": [volume], "frames": {"count": len(frames)}}


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([ZEROS, BALL, 2 * BALL], [0, 2 * BALL.max()]),
        ([300 + ZEROS, 300 + X, 305 + X], [299, 306]),
        ([(1 + n) * BALL for n in range(40)], [0, 40 * BALL.max()]),
        ([BALL, 1.01 * BALL, 0.5 * BALL], [0, BALL.max()]),
    ],
)
def test_a_film_has_one_range_that_suits_its_frames(cpu, frames, expected):
    scene = film(cpu, frames, transfer={"color": "viridis"})
    for shard in (0, 2):
        volume = resolved(cpu, scene, "--shard", f"{shard}/3")["volumes"][0]
        assert volume["transfer"]["range"] == pytest.approx(expected)


@pytest.mark.parametrize("mode", ["composite", "mip", "isosurface"])
def test_a_film_that_starts_at_rest_grows_out_of_nothing(cpu, mode):
    scene = film(cpu, [ZEROS, 0.6 * BALL, BALL], mode=mode)
    mvrender(cpu.write(scene), "-o", cpu.folder / "f{frame}.png").check_returncode()
    light = [read_png(cpu.folder / f"f{frame:04d}.png").mean() for frame in range(3)]
    assert 0 == light[0] < light[1] < light[2] < 60


@pytest.mark.parametrize(
    ("keys", "remark"),
    [
        ({"origin": [900, 0, 0]}, "lies far from all other volumes"),
        ({"spacing": [1000] * 3}, "is 1000 times larger"),
        ({"spacing": [0.001] * 3}, "is 1000 times smaller"),
        ({"origin": [60, 0, 0], "spacing": [0.1] * 3}, None),
    ],
)
def test_a_volume_that_is_out_of_place_is_drawn_and_named(cpu, keys, remark):
    odd = cpu.volume(BALL, **keys)
    picture = cpu.draw(SMALL | {"volumes": [cpu.volume(BALL), odd, cpu.volume(BALL)]})
    assert picture.any()
    assert f"{odd['file']}: {remark}" in cpu.said if remark else not cpu.said
    assert cpu.said.count("mvrender: ") <= 1
