"""OME-Zarr stores that are far larger than a picture needs. They take 16 GB of disk."""

import ctypes
import functools
import itertools
import json
import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from measure import MB, Bench, print_heading, print_row

CHUNK = 128
PERIOD = 512  # the cells repeat after this many of the finest voxels
ZOOMS = {"whole": 1, "middle": 4, "close": 16}


@dataclass(frozen=True)
class Store:
    """Cells of 16 bits with noise. They fill a centred box, and no other chunks exist."""

    name: str
    shape: tuple[int, int, int]
    filled: tuple[int, int, int]
    zoom: float = 1


STORES = [
    Store("dense-1.7GB", (256, 1792, 1920), (256, 1792, 1920)),
    Store("dense-17GB", (512, 4096, 4096), (512, 4096, 4096)),
    Store("cube-17GB", (2048, 2048, 2048), (2048, 2048, 2048)),
    Store("sparse-4TB", (8192, 16384, 16384), (512, 1024, 1024), 4),
]


@functools.cache
def cells(level: int) -> NDArray[np.uint16]:
    """One period at a level, repeated to at least a chunk."""
    if level:
        finer = cells(level - 1)
        side = len(finer) // 2
        coarse = finer.reshape(side, 2, side, 2, side, 2).mean((1, 3, 5), np.float32)
        return np.tile(coarse.astype(np.uint16), (max(CHUNK // side, 1),) * 3)
    random = np.random.default_rng(0)
    voxels = random.integers(90, 110, (PERIOD,) * 3, np.uint16)
    ball = np.maximum(1 - ((np.indices((33,) * 3) - 16) ** 2).sum(axis=0) / 256, 0)
    for corner in random.integers(0, PERIOD - 33, (300, 3)):
        cell = (ball * random.uniform(500, 3000)).astype(np.uint16)
        voxels[tuple(slice(at, at + 33) for at in corner)] += cell
    return voxels


def write_chunk(
    zstd: ctypes.CDLL, folder: Path, store: Store, level: int, index: tuple[int, ...]
) -> None:
    period = cells(level)
    starts = (at * CHUNK % len(period) for at in index)
    chunk = period[tuple(slice(at, at + CHUNK) for at in starts)].copy()
    for axis, (at, side, filled) in enumerate(zip(index, store.shape, store.filled, strict=True)):
        centres = (at * CHUNK + np.arange(CHUNK) + 0.5) * 2**level
        np.moveaxis(chunk, axis, 0)[abs(centres - side / 2) > filled / 2] = 0
    voxels = chunk.tobytes()
    packed = ctypes.create_string_buffer(2 * len(voxels))
    sizes = [ctypes.c_size_t(len(part)) for part in (packed, voxels)]
    length = zstd.ZSTD_compress(packed, sizes[0], voxels, sizes[1], 1)
    (folder / ".".join(map(str, index))).write_bytes(ctypes.string_at(packed, length))


def write_level(folder: Path, store: Store, level: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shape, filled = (np.array(sides) >> level for sides in (store.shape, store.filled))
    array = {"zarr_format": 2, "shape": shape.tolist(), "chunks": [CHUNK] * 3, "dtype": "<u2"}
    array |= {"order": "C", "fill_value": 0, "compressor": {"id": "zstd", "level": 1}}
    (folder / ".zarray").write_text(json.dumps(array))
    first, end = (shape - filled) // 2 // CHUNK, -(-(shape + filled) // 2 // CHUNK)
    cells(level)
    write = functools.partial(write_chunk, ctypes.CDLL("libzstd.so.1"), folder, store, level)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(write, itertools.product(*map(range, first, end))))


def write_store(folder: Path, store: Store) -> None:
    if (folder / ".zattrs").exists():
        return
    datasets = []
    for level in range(math.ceil(math.log2(max(store.shape) / CHUNK)) + 1):
        write_level(folder / str(level), store, level)
        scale = {"type": "scale", "scale": [2**level] * 3}
        shift = {"type": "translation", "translation": [(2**level - 1) / 2] * 3}
        datasets.append({"path": str(level), "coordinateTransformations": [scale, shift]})
    axes = [{"name": name, "type": "space"} for name in "zyx"]
    multiscale = {"version": "0.4", "axes": axes, "datasets": datasets}
    (folder / ".zgroup").write_text('{"zarr_format": 2}')
    (folder / ".zattrs").write_text(json.dumps({"multiscales": [multiscale]}))


def commands(bench: Bench) -> None:
    print_heading(
        "A projection of an OME-Zarr store at 1080p: the whole command",
        ["store", "view", "back end", "buckets", "s", "host memory, MB", "device memory, MB"],
    )
    for store, (view, zoom), backend in itertools.product(STORES, ZOOMS.items(), bench.backends):
        write_store(bench.work / f"{store.name}.zarr", store)
        look = {"mode": "mip", "transfer": {"range": [100, 3000], "color": "magma"}}
        scene = {
            "image": {"size": [1920, 1080]},
            "camera": {
                "azimuth": 20,
                "elevation": 65,
                "zoom": zoom * store.zoom if zoom > 1 else 1,
            },
            "volumes": [{"file": f"{store.name}.zarr"} | look],
        }
        stats = bench.command(bench.save(f"{store.name}-{view}", scene), backend, repeats=1)
        memory = (stats[f"peak_{side}_bytes"] / MB for side in ("host", "device"))
        print_row(store.name, view, backend, stats["buckets"], stats["wall_ms"] / 1000, *memory)
