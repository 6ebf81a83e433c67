"""Values that a float cannot hold, NaN and infinities."""

import numpy as np
import pytest

from harness import largest_difference, looking_down, psnr
from random_scenes import blobs
from test_against_reference import psnr_against
from test_transfer import columns

FIELD = blobs(np.random.default_rng(3), (18, 20, 22))


def shaded(harness, voxels, low, high, **transfer):
    look = {"color": "plasma", "opacity": [[low + 0.2 * (high - low), 0], [high, 0.7]]} | transfer
    volume = harness.volume(voxels, transfer=look, shading=True)
    picture = harness.draw(
        {"image": {"size": [64, 48]}, "camera": {"zoom": 1.5}, "volumes": [volume]}
    )
    assert picture.max() > 100
    return picture


@pytest.mark.parametrize(
    ("kind", "low", "width"),
    [
        ("float64", 1, 1e-12),
        ("float64", -1e250, 3e250),
        ("float64", 0, 1e-200),
        ("float32", -1e38, 3e38),
        ("float32", 0, 1e-33),
        ("int32", 2**30, 4000),
        ("uint32", 2**32 - 4001, 4000),
        ("int64", -(2**52), 4000),
        ("uint64", 2**63, 2**40),
    ],
)
def test_a_field_draws_the_same_at_any_offset_and_scale(harness, kind, low, width):
    moved = shaded(harness, (low + width * FIELD).astype(kind), low, low + width)
    assert psnr(moved, shaded(harness, FIELD, 0, 1)) >= 50


@pytest.mark.parametrize("kind", ["int32", "uint32", "int64", "uint64"])
def test_neighbouring_large_integers_stay_distinct(harness, kind):
    base = 2**30 if "32" in kind else 2**50
    points = [[0, 0], [base, 0], [base + 1, 0.2], [base + 2, 0.8], [base + 3, 0]]
    values = [0, base, base + 1, base + 2, base + 3]
    picture = columns(harness, values, {"color": "white", "opacity": points}, kind)
    assert largest_difference(picture[:, 0], [0, 0, 51, 204, 0]) <= 1


@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_nan_is_empty_and_infinities_take_the_ends(harness, kind):
    values = [np.nan, -np.inf, 10, 15, 20, np.inf]
    look = {"color": "white", "opacity": [[10, 0.2], [20, 0.6]]}
    picture = columns(harness, values, look, kind)
    assert largest_difference(picture[:, 0], [0, 51, 51, 102, 153, 153]) <= 1
    # The default range is that of the finite values.
    picture = columns(harness, values, {"opacity": 1}, kind)
    assert largest_difference(picture[:, 0], [0, 0, 0, 127.5, 255, 255]) <= 1


def test_a_volume_of_nan_alone_is_empty(harness):
    volume = harness.volume(np.full((5, 5, 5), np.nan, np.float32))
    assert not harness.draw({"image": {"size": [16, 16]}, "volumes": [volume]}).any()


def test_holes_of_nan_match_the_plain_integrator(harness):
    voxels = np.where(blobs(np.random.default_rng(4), FIELD.shape) > 0.5, np.nan, FIELD)
    look = {"color": [[0, [1, 0.5, 0]], [1, [0, 1, 1]]], "opacity": [[0, 0.02], [1, 0.15]]}
    scene = {
        "image": {"size": [48, 36]},
        "camera": {"position": [50, 40, 35], "target": [10, 10, 9]},
        "volumes": [harness.volume(voxels.astype(np.float32), transfer=look)],
    }
    assert psnr_against(harness, scene) >= 48


@pytest.mark.parametrize("outside", [np.nan, np.inf, -np.inf])
def test_a_surface_against_non_numbers_has_no_dark_rim(harness, outside):
    voxels = np.broadcast_to(np.arange(12, dtype=np.float32)[:, None, None], (12, 6, 6)).copy()
    voxels[8:] = outside
    look = {"color": "white", "opacity": [[-2, 0], [-1, 1], [20, 1], [21, 0]]}
    volume = harness.volume(voxels, transfer=look, shading={"specular": 0})
    assert harness.draw(looking_down(4, centre=(2.5, 2.5)) | {"volumes": [volume]}).min() >= 254


@pytest.mark.parametrize("outside", [np.nan, np.inf])
def test_non_numbers_do_not_spoil_skipping(cpu, outside):
    rng = np.random.default_rng(6)
    voxels = np.where(rng.random(FIELD.shape) < 0.02, outside, FIELD)
    voxels[:, :9, :9] = outside
    look = {"color": "white", "opacity": [[0.5, 0], [0.7, 0.5], [0.9, 0]]}
    scene = {"image": {"size": [80, 60], "bit_depth": 16}}
    scene["volumes"] = [cpu.volume(voxels, transfer=look, shading=True)]
    assert (cpu.draw(scene) == cpu.draw(scene, "--no-skip")).all()
