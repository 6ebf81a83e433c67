"""Reading a CT as DICOM beside SimpleITK, and as Zarr beside TensorStore. The CT is generated."""

import functools
import importlib
import importlib.metadata
import multiprocessing
import os
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import workloads
from loading import REPEATS, median_ms
from measure import MB, Bench, Json, print_heading, print_row, processor

SLICES, SIDE = 300, 512
VOXEL_BYTES = 2 * SLICES * SIDE * SIDE
COMPRESSORS = {"raw": "", "lossless JPEG": "JPEG", "JPEG 2000": "JPEG2000"}  # SimpleITK's names
BYTES = {"name": "bytes", "configuration": {"endian": "little"}}
ZSTD = {"name": "zstd", "configuration": {"level": 1}}
SHARDS = {
    "name": "sharding_indexed",
    "configuration": {"chunk_shape": [64, 64, 64], "codecs": [BYTES, ZSTD]},
}
STORES: dict[str, tuple[str, Json]] = {  # TensorStore's driver, and the array's metadata
    "2, Blosc": ("zarr", {"chunks": [64, 128, 128], "compressor": {"id": "blosc", "cname": "lz4"}}),
    "3, zstd in shards": (
        "zarr3",
        {
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [256, 256, 256]}},
            "codecs": [SHARDS],
        },
    ),
}


def ct_slice(z: int) -> NDArray[np.int16]:
    """An elliptic body of soft tissue with a ring of bone, in air, and a scanner's noise."""
    x = np.linspace(-1, 1, SIDE)
    radius = np.hypot(x, 1.4 * x[:, None]) / (0.8 + 0.1 * np.sin(z / 40))
    tissue = np.where(radius > 1, -1000, np.where(abs(radius - 0.8) < 0.04, 700, 40))
    return np.array(tissue + np.random.default_rng(z).normal(0, 12, radius.shape), np.int16)


def write_slice(folder: Path, compressor: str, z: int) -> None:
    itk = importlib.import_module("SimpleITK")
    image = itk.GetImageFromArray(ct_slice(z))
    elements = {
        "0008|0018": f"1.2.3.4.{z + 1}",
        "0008|0060": "CT",
        "0020|000d": "1.2.3",
        "0020|000e": "1.2.3.4",
        "0020|0013": str(z + 1),
        "0020|0032": f"0\\0\\{z}",
        "0020|0037": "1\\0\\0\\0\\1\\0",
    }
    for tag, value in elements.items():
        image.SetMetaData(tag, value)
    writer = itk.ImageFileWriter()
    writer.KeepOriginalImageUIDOn()
    writer.SetFileName(str(folder / f"{z}.dcm"))
    writer.SetUseCompression(bool(compressor))
    writer.SetCompressor(compressor)
    writer.Execute(image)


def write_series(folder: Path, compressor: str) -> None:
    folder.mkdir(exist_ok=True)
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        list(pool.map(functools.partial(write_slice, folder, compressor), range(SLICES)))


def read_series(folder: Path) -> object:
    """Listing the files in their order counts, as it does for mvrender."""
    itk = importlib.import_module("SimpleITK")
    return itk.ReadImage(itk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))


def open_store(folder: Path, driver: str, metadata: Json | None = None, **options: object) -> Any:
    spec: Json = {"driver": driver, "kvstore": {"driver": "file", "path": str(folder)}}
    spec |= {"metadata": metadata} if metadata else {}
    return importlib.import_module("tensorstore").open(spec, **options).result()


def read_store(folder: Path, driver: str) -> object:
    return open_store(folder, driver).read().result()


def compare(bench: Bench, name: str, folder: Path, read: Callable[[], object]) -> None:
    volume = {"file": folder.name, "transfer": {"opacity": workloads.TRANSLUCENT}}
    scene = bench.save("load", {"image": {"size": [8, 8]}, "volumes": [volume]})
    # Before it replaces a picture, mvrender reads the headers, which load_ms would then leave out.
    runs = [bench.render(scene, "cpu", "-o", os.devnull) for _ in range(REPEATS)]
    ours = statistics.median(run["load_ms"] for run in runs)
    theirs = median_ms(read)
    stored = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    peak = max(run["peak_host_bytes"] for run in runs)
    print_row(name, stored / MB, ours, theirs, theirs / ours, peak / MB)


def load_times(bench: Bench) -> None:
    print_heading(
        f"{SLICES} slices of {SIDE} × {SIDE}, {VOXEL_BYTES / MB:.0f} MB, "
        f"on {len(os.sched_getaffinity(0))} cores of an {processor()}",
        ["format", "files, MB", "mvrender, ms", "peer, ms", "lead", "mvrender's peak, MB"],
    )
    for name, compressor in COMPRESSORS.items():
        folder = bench.work / f"ct-dicom{compressor}"
        write_series(folder, compressor)
        compare(bench, f"DICOM, {name}", folder, functools.partial(read_series, folder))
    voxels = np.stack([ct_slice(z) for z in range(SLICES)])
    for name, (driver, metadata) in STORES.items():
        folder = bench.work / f"ct-{driver}"
        options = {"create": True, "delete_existing": True, "dtype": "int16", "shape": voxels.shape}
        open_store(folder, driver, metadata, **options).write(voxels).result()
        compare(bench, f"Zarr {name}", folder, functools.partial(read_store, folder, driver))
    itk, store = map(importlib.metadata.version, ("SimpleITK", "tensorstore"))
    print(f"\nThe peers are SimpleITK {itk} for DICOM, and TensorStore {store} for Zarr.")
