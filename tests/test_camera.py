"""The fit, the orbit and the placement of volumes."""

import math

import numpy as np
import pytest

from harness import largest_difference
from random_scenes import blobs

LOOK = {"color": "viridis", "opacity": [[0.2, 0], [1, 0.6]]}


@pytest.fixture
def blob_volume(cpu):
    """Its box is 12 x 8 x 9 about the origin, so the sphere around it has radius 8.5."""
    voxels = blobs(np.random.default_rng(1), (9, 8, 12)).astype(np.float32)
    return cpu.volume(voxels, origin=[-5.5, -3.5, -4], transfer=LOOK)


def draw(cpu, camera, *volumes, size=(40, 30)):
    picture = cpu.draw({"image": {"size": size}, "camera": camera, "volumes": volumes})
    assert picture.max() > 60
    return picture


def standing(distance, azimuth, elevation):
    a, e = math.radians(azimuth), math.radians(elevation)
    side = np.array([-math.sin(a) * math.cos(e), math.cos(a) * math.cos(e), math.sin(e)])
    return {"position": (distance * side).tolist(), "target": [0, 0, 0]}


FITTED = 8.5 / math.sin(math.radians(15))


@pytest.mark.parametrize(
    ("camera", "meaning"),
    [
        ({}, standing(FITTED, 30, 15)),
        ({"azimuth": 100}, standing(FITTED, 100, 15)),
        ({"view": "anterior"}, standing(FITTED, 0, 0)),
        ({"view": "right", "azimuth": 20, "elevation": -40}, standing(FITTED, -70, -40)),
        ({"view": "anterior", "elevation": 90}, standing(FITTED, 0, 90) | {"up": [0, -1, 0]}),
        ({"position": [0, 40, 0], "azimuth": 90}, standing(40, 90, 0)),
        ({"fov": 60}, standing(17, 30, 15) | {"fov": 60}),
        (
            {"zoom": 2},
            standing(FITTED, 30, 15) | {"fov": 2 * math.degrees(math.atan(0.1339746))},
        ),
        (
            {"projection": "Orthographic", "zoom": 2},
            standing(50, 30, 15) | {"projection": "orthographic", "height": 8.5},
        ),
    ],
)
def test_a_fitted_camera_equals_the_explicit_one(cpu, blob_volume, camera, meaning):
    assert largest_difference(draw(cpu, camera, blob_volume), draw(cpu, meaning, blob_volume)) <= 1


def test_a_tall_picture_is_fitted_by_its_width(cpu, blob_volume):
    distance = 8.5 / math.sin(math.atan(math.tan(math.radians(15)) / 2))
    fitted, explicit = ({}, standing(distance, 30, 15))
    pictures = [draw(cpu, camera, blob_volume, size=(30, 60)) for camera in (fitted, explicit)]
    assert largest_difference(*pictures) <= 1


def test_a_hidden_volume_holds_the_camera_and_draws_nothing(cpu, blob_volume):
    other = cpu.box([5, 5, 5], [9, 9, 9], "white", 0.5)
    clear = other | {"transfer": {"opacity": 0}}
    hidden = draw(cpu, {}, blob_volume, other | {"visible": False})
    assert (hidden == draw(cpu, {}, blob_volume, clear)).all()
    assert largest_difference(hidden, draw(cpu, {}, blob_volume)) > 20


def test_a_transform_scales_then_rotates_then_translates(cpu, blob_volume):
    steps = {
        "translate": [1, 2, 3],
        "rotate": {"axis": [0, 0, 2], "degrees": 90},
        "scale": [2, 1, 1],
    }
    matrix = {"matrix": [[0, -1, 0, 1], [2, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]}
    pictures = [
        draw(cpu, standing(60, 30, 15), blob_volume | {"transform": t}) for t in (steps, matrix)
    ]
    assert (pictures[0] == pictures[1]).all()
