"""Fields that are cut into blocks, and pyramids of them."""

import itertools
import json
import zlib

import numpy as np


def waves(x, y, z):
    """A smooth field from 0 to 1 that has no symmetry, with features some ten units wide."""
    return 0.5 + np.sin(0.31 * x + 0.2 * z) * np.cos(0.27 * y - 0.4) * np.sin(0.23 * z + 1) / 2


def sampled(shape, origin=(0, 0, 0), spacing=1.0, field=waves):
    """The field's values at the centres of voxels, indexed [z, y, x]."""
    z, y, x = np.indices(shape) * spacing
    return field(x + origin[0], y + origin[1], z + origin[2]).astype("f4")


def block(harness, shape, origin, spacing=1.0, field=waves):
    voxels = sampled(shape, origin, spacing, field)
    return harness.volume(voxels, origin=list(origin), spacing=[spacing] * 3)


def cut(harness, voxels, side, ghost=0):
    """Entries for `files`, each with `ghost` more voxels towards its neighbours."""
    blocks = []
    for corner in itertools.product(*(range(0, n, side) for n in voxels.shape)):
        parts = [slice(max(at - ghost, 0), at + side + ghost) for at in corner]
        origin = [part.start for part in parts[::-1]]
        blocks.append(harness.volume(voxels[tuple(parts)], origin=origin))
    return blocks


def halved(voxels):
    z, y, x = (n // 2 for n in voxels.shape)
    return voxels.reshape(z, 2, y, 2, x, 2).mean((1, 3, 5)).astype(voxels.dtype)


def create_pyramid(path, shapes, dtype, side):
    """An OME-Zarr image without chunks, whose levels each halve the one before."""
    for n, shape in enumerate(shapes):
        (path / str(n)).mkdir(parents=True)
        array = {"zarr_format": 2, "shape": shape, "chunks": [side] * 3, "order": "C"}
        array |= {"dtype": np.dtype(dtype).str, "fill_value": 0, "compressor": {"id": "zlib"}}
        (path / f"{n}/.zarray").write_text(json.dumps(array))
    (path / ".zgroup").write_text('{"zarr_format": 2}')
    datasets = [
        {
            "path": str(n),
            "coordinateTransformations": [
                {"type": "scale", "scale": [2**n] * 3},
                {"type": "translation", "translation": [(2**n - 1) / 2] * 3},
            ],
        }
        for n in range(len(shapes))
    ]
    axes = [{"name": name, "type": "space"} for name in "zyx"]
    multiscale = {"version": "0.4", "axes": axes, "datasets": datasets}
    (path / ".zattrs").write_text(json.dumps({"multiscales": [multiscale]}))


def save_chunks(folder, voxels, side, first=0):
    """`first` is the index of the first chunk along each axis."""
    padded = np.pad(voxels, [(0, -n % side) for n in voxels.shape])
    for index in np.ndindex(*(n // side for n in padded.shape)):
        chunk = padded[tuple(slice(at * side, (at + 1) * side) for at in index)]
        name = ".".join(str(first + at) for at in index)
        (folder / name).write_bytes(zlib.compress(chunk.tobytes(), 1))


def save_pyramid(path, levels, side=16):
    create_pyramid(path, [level.shape for level in levels], levels[0].dtype, side)
    for n, level in enumerate(levels):
        save_chunks(path / str(n), level, side)
    return path.name
