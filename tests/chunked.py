"""What the tests of Zarr and HDF5 share."""

import json
from pathlib import Path

import numpy as np

from harness import mvrender, read_voxels


def box(path, first, size, level=0):
    """The bytes of a box. `first` and `size` are x, y, z, and then the other axes."""
    return read_voxels(path, level, *np.ravel([*zip(first, size, strict=True)]))


def assert_holds(path, array, level=0):
    """The whole and some boxes of it are those of an array that ends in z, y, x."""
    kind = {"bool": "u1", "float16": "f4"}.get(array.dtype.name, array.dtype.name)
    array, random = array.astype(kind), np.random.default_rng(0)
    shape = np.array(array.shape)
    corners = [np.sort(random.integers(0, shape, (2, array.ndim)), axis=0) for _ in range(2)]
    for first, last in [(0 * shape, shape - 1), *corners]:
        part = array[tuple(map(slice, first, last + 1))]
        assert box(path, first[::-1], part.shape[::-1], level) == part.tobytes(), (first, last)


def run_scene(path, *options, **keys):
    scene = {"image": {"size": [24, 24]}, "volumes": [{"file": path} | keys]}
    Path("s.json").write_text(json.dumps(scene))
    return mvrender("s.json", "-o", "a.png", "--backend=cpu", *options)


def scene_refusal(path, *options, **keys):
    result = run_scene(path, *options, **keys)
    assert result.returncode == 2, result.stderr
    return result.stderr.decode()


def said(path):
    result = mvrender("info", path)
    assert result.returncode == 0, result.stderr
    return result.stderr.decode()
