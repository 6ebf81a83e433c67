"""Directional lights, shadows and occlusion."""

import numpy as np
import pytest

from analytic_scenes import assert_pixels, ball, column, down, pixel_places
from harness import largest_difference, looking_down

MATTE = {"ambient": 0, "diffuse": 1, "specular": 0}


def floor(harness, **keys):
    """A white surface at z = 0, from -20 to 20."""
    look = {"mode": "isosurface", "isovalue": -1, "transfer": {"color": "white"}, "shading": MATTE}
    place = {"spacing": [40 / 3, 40 / 3, 1], "origin": [-40 / 3, -40 / 3, -1]}
    return column(harness, [0, -1, -2], **look | place | keys)


def light(towards, **keys):
    return {"headlight": 0, "directional": [{"from": towards, "strength": 1} | keys]}


def over_floor(*volumes, **lights):
    lights = {"resolution": 96} | lights
    return looking_down(40, (80, 80)) | {"volumes": list(volumes), "lights": lights}


X, Y = pixel_places(40, 80)


@pytest.mark.parametrize("shadows", [False, True])
def test_a_surface_takes_the_cosine_of_each_lamp_and_hardly_shades_itself(harness, shadows):
    lights = [
        {"from": [3, 0, 4], "color": "red", "strength": 0.5, "shadows": shadows},
        {"from": [0, -12, 5], "color": "blue", "strength": 1, "shadows": shadows},
        {"from": "inferior", "shadows": shadows},
    ]
    scene = down(
        floor(harness), lights={"headlight": 0.25, "directional": lights, "resolution": 32}
    )
    assert_pixels(harness, scene, [0.25 + 0.5 * 0.8, 0.25, 0.25 + 5 / 13], 1 + 2 * shadows)


def test_a_highlight_lies_half_way_between_the_lamp_and_the_eye(harness):
    glossy = floor(harness, shading={"ambient": 0, "diffuse": 0, "specular": 1, "shininess": 6})
    scene = down(glossy, lights=light([3**0.5, 0, 1], shadows=False))
    assert_pixels(harness, scene, [(3**0.5 / 2) ** 6] * 3)


@pytest.mark.parametrize("opacity", [0.15, 1])
@pytest.mark.parametrize("towards", [[-1, 0, 1], [-5, 0, 4], [-4, 1, 5]])
def test_one_volume_casts_its_shadow_on_another(harness, opacity, towards):
    roof = harness.box([-19, -8, 14], [-7, 8, 17], "black", opacity)
    picture = harness.draw(over_floor(floor(harness), roof, **light(towards)))[..., 0] / 255
    cosine = towards[2] / np.linalg.norm(towards)
    x, y = (place + 15.5 * towards[a] / towards[2] for a, place in enumerate((X, Y)))
    inside = np.minimum(6 - np.abs(x + 13), 8 - np.abs(y))
    is_floor = (X > -6) & (X < 19) & (np.abs(Y) < 19)
    shadow = cosine * (1 - opacity) ** (3 / cosine)
    assert largest_difference(picture[is_floor & (inside > 3.5)], shadow) < 0.02
    assert largest_difference(picture[is_floor & (inside < -3.5)], cosine) < 0.01


@pytest.mark.parametrize("kind", ["isosurface", "labels", "clipped", "hidden", "mip"])
def test_only_matter_that_shows_casts_a_shadow(harness, kind):
    radius, _ = ball(15)
    keys = {
        "isosurface": {"mode": "isosurface", "isovalue": 0.5},
        "labels": {"mode": "labels"},
        "clipped": {"mode": "labels", "clip": [{"normal": "+z", "point": [0, 0, 1]}]},
        "hidden": {"mode": "labels", "visible": False},
        "mip": {"mode": "mip"},
    }[kind]
    cloud = harness.volume((radius < 6).astype(np.uint8), origin=[-19, -7, 5], **keys)
    picture = harness.draw(over_floor(floor(harness), cloud, **light([-1, 0, 1])))
    expected = 0 if kind in ("isosurface", "labels") else 255 * 0.5**0.5
    assert largest_difference(picture[np.hypot(X, Y) < 3], expected) <= 3


def test_fog_is_dimmed_by_what_lies_between_it_and_the_lamp(harness):
    fog = harness.box([-20, -20, 0], [20, 20, 4], "white", 0.05, shape=(8, 80, 80))
    picture = harness.draw(over_floor(fog, **light("+x")))[..., 0]
    expected = 255 * (1 - 0.95**4) * 0.95 ** (20 - X)
    assert np.abs(picture - expected)[np.abs(Y) < 18].max() <= 2.5


def test_occlusion_darkens_a_corner_and_leaves_open_ground(harness):
    wall = harness.box([8, -20, 0], [20, 20, 12], "white", 1)
    scene = over_floor(floor(harness), wall, ambient_occlusion={"radius": 4})
    row = harness.draw(scene)[40, :, 0]
    assert row[X[0] < -10].min() >= 253
    towards_wall = row[(X[0] > -10) & (X[0] < 7)]
    assert (np.diff(towards_wall) <= 0).all() and towards_wall[-1] < 200


def test_a_headlight_alone_changes_nothing(harness):
    radius, place = ball()
    look = {"color": "#ff8000", "opacity": [[14, 0.5], [16, 0]]}
    scene = {"image": {"size": [60, 60]}}
    scene["volumes"] = [harness.volume(radius, transfer=look, shading=True, **place)]
    lit = scene | {"lights": light("+x", strength=0, shadows=False) | {"headlight": 1}}
    assert largest_difference(harness.draw(lit), harness.draw(scene)) <= 1
