"""Volumes and scenes whose pictures follow from a formula."""

import numpy as np

from harness import largest_difference, looking_down

RED, GREEN, BLUE = np.eye(3)


def column(harness, values, kind=np.float32, **keys):
    """A volume that fills the picture of `down`, with these values from the bottom up."""
    voxels = np.tile(np.array(values, kind)[:, None, None], (1, 3, 3))
    return harness.volume(voxels, **{"spacing": [4, 4, 1], "origin": [-4, -4, 0]} | keys)


def down(*volumes, background="black", **keys):
    scene = looking_down(4, (4, 4)) | {"volumes": list(volumes)} | keys
    scene["image"]["background"] = background
    return scene


def assert_pixels(harness, scene, expected, within=1):
    assert largest_difference(harness.draw(scene), 255 * np.array(expected, float)) <= within


def ball(side=41):
    """The distance from the middle voxel, which is at the world's origin."""
    axis = np.arange(side) - side // 2
    radius = np.sqrt(sum(np.meshgrid(*[axis**2] * 3, indexing="ij", sparse=True)))
    return radius.astype(np.float32), {"origin": [-(side // 2)] * 3}


def pixel_places(height, side):
    """The x and y of the pixels of `looking_down`."""
    axis = (np.arange(side) + 0.5 - side / 2) * height / side
    return np.meshgrid(axis, -axis)


def symlog(values, width):
    """Matplotlib's symmetric logarithm, in decades."""
    size = np.abs(values) / width
    return np.sign(values) * (np.minimum(size, 1) * 10 / 9 + np.log10(np.maximum(size, 1)))
