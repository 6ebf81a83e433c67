"""Transfer functions: their defaults, and pre-integration."""

import json
import math

import numpy as np
import pytest

from analytic_scenes import assert_pixels, column, down
from harness import TYPES, largest_difference, looking_down


def columns(harness, values, transfer, kind="float32"):
    """The pixel through one voxel's thickness of each value."""
    voxels = np.broadcast_to(np.array(values, kind).repeat(4), (2, 2, 4 * len(values)))
    volume = harness.volume(voxels, spacing=[0.25, 2, 0.5], origin=[0.125, -1, 0])
    volume["transfer"] = {"distance": 1} | transfer
    view = looking_down(1, (len(values), 1), (len(values) / 2, 0))
    return harness.draw(view | {"volumes": [volume]})[0]


@pytest.mark.parametrize(
    ("transfer", "grays"),
    [
        ({}, [0, 0.25 * 0.25, 0.5 * 0.5, 1]),  # gray, and opacity 0 to 1, over the data
        ({"range": [20, 40]}, [0, 0, 0.25, 1]),
        ({"opacity": 1, "color": "Gray_r"}, [1, 0.75, 0.5, 0]),
        ({"opacity": [[20, 1], [60, 1]]}, [0, 0, 0.25, 0.75]),  # the opacity points give the range
        ({"color": [[10, "white"], [90, "white"]]}, [0, 0.125, 0.25, 0.5]),  # else the colours
        ({"color": [1, 1, 1, 0.5], "opacity": 0.8}, [0.4] * 4),
        ({"color": [[10, "#ffffff00"], [50, "#ffffff"]], "opacity": 0.8}, [0, 0.2, 0.4, 0.8]),
        ({"color": "white", "opacity": 0.75, "distance": 2}, [0.5] * 4),
    ],
)
def test_defaults_and_ranges(harness, transfer, grays):
    picture = columns(harness, [10, 20, 30, 50], transfer)
    assert largest_difference(picture, 255 * np.array(grays)[:, None]) <= 1


def test_a_constant_volume_takes_the_high_end(harness):
    assert (columns(harness, [7], {"color": "viridis"}) == [253, 231, 37]).all()


def test_the_default_distance_is_the_cube_root_of_a_voxel(harness):
    look = {"color": "white", "opacity": 0.5}
    voxel = harness.volume(np.ones((1, 1, 1), np.uint8), spacing=[2, 4, 1], transfer=look)
    picture = harness.draw(looking_down(1) | {"volumes": [voxel]})
    assert largest_difference(picture, 255 * (1 - 0.5**0.5)) <= 1


@pytest.mark.parametrize(
    ("name", "low", "middle", "high"),
    [  # entries 0, 128 and 255 of Matplotlib's maps
        ("viridis", "440154", "21918c", "fde725"),
        ("magma", "000004", "b73779", "fcfdbf"),
        ("inferno", "000004", "bc3754", "fcffa4"),
        ("plasma", "0d0887", "cc4778", "f0f921"),
        ("turbo", "30123b", "a4fc3c", "7a0403"),
        ("hot", "0b0000", "ff5c00", "ffffff"),
        ("coolwarm", "3b4cc0", "dddcdc", "b40426"),
    ],
)
def test_colour_maps_have_their_published_colours(cpu, name, low, middle, high):
    expected = [list(bytes.fromhex(color)) for color in (low, middle, high)]
    picture = columns(cpu, [0, 128, 255], {"color": name, "opacity": 1})
    assert largest_difference(picture, expected) <= 1


@pytest.mark.parametrize("kind", TYPES)
def test_a_value_on_a_jump_takes_its_upper_side(harness, kind):
    steps = [[v, (v + side) / 10] for v in range(1, 8) for side in (-1, 0)]
    picture = columns(harness, [*range(8), 121], {"color": "white", "opacity": steps}, kind)
    assert largest_difference(picture[:, 0], 25.5 * np.array([*range(8), 7])) <= 1


@pytest.mark.parametrize("kind", ["int8", "int16"])
def test_the_lowest_integer_differs_from_the_next(harness, kind):
    low = int(np.iinfo(kind).min)
    look = {"color": "white", "opacity": [[low, 0], [low + 1, 0.6]]}
    picture = columns(harness, [low, low + 1, -low - 1], look, kind)
    assert largest_difference(picture[:, 0], [0, 153, 153]) <= 1


def tilted_ramp(harness, transfer, kind="float32"):
    """Values rise by 10 a voxel along the rays, and each ray meets them at another phase."""
    z, y, x = np.mgrid[:16, :4, :12]
    volume = harness.volume((10 * (15 - z) + x + 0 * y).astype(kind), transfer=transfer)
    return harness.draw(looking_down(0.5, (64, 4), (5.5, 1.5)) | {"volumes": [volume]})


@pytest.mark.parametrize("kind", ["uint8", "uint16", "float32", "float64"])
@pytest.mark.parametrize("width", [2, 0.1, 0.002])
def test_a_spike_far_thinner_than_a_step_is_never_missed(harness, width, kind):
    spike = [[80, 0], [80, 0.5], [80 + width, 0.5], [80 + width, 0]]
    look = {"color": "white", "opacity": spike, "distance": width / 10}
    assert largest_difference(tilted_ramp(harness, look, kind), 127.5) <= 1


def test_a_jump_draws_no_rings(harness):
    look = {"color": "white", "opacity": [[60, 0], [60, 0.3], [93, 0.3], [93, 0]]}
    assert largest_difference(tilted_ramp(harness, look), 255 * (1 - 0.7**3.3)) <= 1


def test_an_opaque_surface_has_the_colour_of_its_front(harness):
    look = {"color": [[80, "black"], [100, "white"]], "opacity": [[80, 0], [80, 1]]}
    mean_depth = 1 / -np.log(1e-6)  # in voxels, each half of the ramp of colour
    assert largest_difference(tilted_ramp(harness, look), 255 * mean_depth / 2) <= 2


@pytest.mark.parametrize("kind", ["uint16", "int16"])
def test_a_mask_of_ones_in_sixteen_bits_is_interpolated(harness, kind):
    voxels = np.broadcast_to(np.array([0, 1], kind), (2, 2, 2))
    volume = harness.volume(voxels, transfer={"opacity": 1})
    picture = harness.draw(looking_down(0.125, (8, 1), (0.5, 0.5)) | {"volumes": [volume]})
    assert largest_difference(picture[0, :, 0], 255 * (np.arange(8) + 0.5) / 8) <= 1


@pytest.mark.parametrize("kind", ["int8", "uint16", "float32", "int32", "float64"])
def test_percentiles_are_those_of_numpy(cpu, kind):
    voxels = (np.random.default_rng(2).normal(40, 25, (31, 17, 23)).clip(-120, 120)).astype(
        np.float64 if kind.startswith("float") else np.int64
    )
    voxels = (np.abs(voxels) if kind == "uint16" else voxels).astype(kind)
    if kind.startswith("float"):
        voxels[0], voxels[1, 0] = np.nan, np.inf
    scene = {"volumes": [cpu.volume(voxels, transfer={"range": ["2.5%", "99.9%"]})]}
    printed = json.loads(cpu.run(scene, "--print-scene").stdout)["volumes"][0]["transfer"]["range"]
    expected = np.percentile(voxels[np.isfinite(voxels)].astype(float), [2.5, 99.9])
    assert printed == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("value", [2e-3, 0.3, 1.0, 47.0, 900.0])
def test_a_logarithmic_scale_runs_in_the_logarithm(harness, value):
    share = math.log(value / 1e-3) / math.log(1e6)
    look = {"scale": "log", "opacity": [[1e-3, 0], [1e3, 0.8]], "distance": 2}
    assert_pixels(harness, down(column(harness, [value] * 2, transfer=look)), [0.8 * share**2] * 3)


def test_a_logarithmic_range_starts_at_the_least_value_above_zero(harness):
    volume = column(harness, [-5, 0, 0.01, 1, 100], transfer={"scale": "log"}, visible=False)
    cut = {"normal": "axial", "point": [0, 0, 3], "transfer": {"scale": "log"}}
    assert_pixels(harness, down(volume, slices=[cut]), [0.5] * 3)


@pytest.mark.parametrize("opacity", [0.005, 0.3, 1])
@pytest.mark.parametrize("spacing", [0.5, 2])
def test_gradient_opacity_multiplies_the_opacity_by_the_slope_in_the_world(
    harness, opacity, spacing
):
    voxels = np.tile(3 * np.arange(40, dtype=np.float32), (2, 40, 1))
    look = {"color": "white", "opacity": opacity, "gradient_opacity": [[1, 0], [11, 1]]}
    look["distance"] = 2 if opacity > 0.1 else 0.02
    place = {"spacing": [spacing, 1, 1], "origin": [-20 * spacing, -20, 0]}
    left = (1 - opacity * (3 / spacing - 1) / 10) ** (2 / look["distance"])
    assert_pixels(harness, down(harness.volume(voxels, transfer=look, **place)), [1 - left] * 3)
