"""The workloads that are like what users bring: 16-bit CT, float fields and several channels."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import workloads
from workloads import Grid, Json

Array = NDArray[Any]

NAMES = ["ct-bone", "ct-tissue", "field", "pet-ct", "organs", "channels4", "doubles", "holes"]
TISSUE = [[-200, [0.6, 0.3, 0.2]], [20, [0.8, 0.3, 0.25]], [120, [0.95, 0.5, 0.35]],
          [300, [1, 0.9, 0.75]], [1200, [1, 1, 1]]]  # fmt: skip
VIRIDIS = [[-3, [0.27, 0, 0.33]], [-1.5, [0.23, 0.32, 0.55]], [0, [0.13, 0.57, 0.55]],
           [1.5, [0.37, 0.79, 0.38]], [3, [0.99, 0.91, 0.14]]]  # fmt: skip
SHELLS = [[-2.4, 0], [-2, 0.1], [-1.6, 0], [0.8, 0], [1, 0.02], [1.2, 0], [1.8, 0], [2.5, 0.2]]
ACTIVE_ORGANS = [2, 3, 5, 21]  # the kidneys, the liver and the bladder


def enlarged(voxels: Array, factors: tuple[int, int, int]) -> Array:
    """Linear interpolation, an axis at a time."""
    result = voxels.astype(np.float32)
    for axis, factor in enumerate(factors):
        count = result.shape[axis]
        at = np.clip((np.arange(count * factor) + 0.5) / factor - 0.5, 0, count - 1)
        below = np.minimum(at.astype(int), count - 2)
        weight = (at - below).astype(np.float32).reshape([-1 if a == axis else 1 for a in range(3)])
        result = result.take(below, axis) * (1 - weight) + result.take(below + 1, axis) * weight
    return result


def turbulence(rng: np.random.Generator, shape: tuple[int, int, int]) -> Array:
    """A Gaussian field of variance 1 with Kolmogorov's spectrum."""
    axes = [np.fft.fftfreq(n) for n in shape[:2]] + [np.fft.rfftfreq(shape[2])]
    squared = sum(k**2 for k in np.meshgrid(*axes, indexing="ij", sparse=True))
    spectrum = np.fft.rfftn(rng.standard_normal(shape)) * (squared + 0.01**2) ** (-11 / 12)
    field: Array = np.fft.irfftn(spectrum, shape, (0, 1, 2)).astype(np.float32)
    return np.asarray((field - field.mean()) / field.std())


def generated_abdomen() -> tuple[Array, Array]:
    """A CT and its labels at 3 mm: a body of fat and muscle, with a spine, ribs and organs."""
    shape = (112, 101, 122)
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij", sparse=True)
    radius = np.hypot(x / 0.9, y / 0.75) + 0 * z
    ct = np.select([radius < 0.85, radius < 1], [40, -100], -1000)
    labels = np.zeros(shape, np.uint8)
    rng = np.random.default_rng(0)
    for label in range(1, 25):
        a, b, c = rng.uniform(-0.4, 0.4, 3)
        inside = (x - a) ** 2 + (y - b) ** 2 + (z - 2 * c) ** 2 < rng.uniform(0.1, 0.25) ** 2
        labels[inside], ct[inside] = label, rng.integers(20, 140)
    ribs = (abs(radius - 0.78) < 0.03) & (np.sin(25 * z + 4 * y) > 0.4) & (z > 0)
    ct[ribs | (np.hypot(x, y + 0.45) < 0.13 + 0.02 * np.sin(35 * z))] = 600
    return ct, labels


def abdomen(folder: Path | None) -> tuple[Array, Array]:
    if not folder:
        return generated_abdomen()
    ct, labels = (workloads.read_voxels(folder / f"abdomen-{n}.nii.gz") for n in ("ct", "labels"))
    return ct, labels


def stored(folder: Path, name: str, voxels: Array, spacing: list[float]) -> tuple[Grid, Json]:
    grid = Grid(voxels, np.array(spacing), np.array(spacing) / 2)
    return grid, workloads.write_raw(folder, name, grid)


def medium(color: list[Any], opacity: list[Any], shaded: bool = False) -> Json:
    return {"transfer": {"color": color, "opacity": opacity, "distance": 1}, "shading": shaded}


def write_clinical(folder: Path, data: Path | None, rng: np.random.Generator) -> None:
    coarse, labels = abdomen(data)
    smooth = enlarged(coarse, (4, 4, 4))
    noisy = smooth + 12 * rng.standard_normal(smooth.shape, np.float32)
    grid, ct = stored(folder, "ct", noisy.astype(np.int16), [0.75] * 3)
    tissue = ct | medium(TISSUE, [[-50, 0], [40, 0.01], [120, 0.06], [300, 0.6], [1200, 0.9]], True)
    bone = ct | medium(TISSUE, [[150, 0], [400, 0.7], [1200, 0.9]], True)
    workloads.write_scene(folder / "ct-tissue.json", grid, [tissue])
    workloads.write_scene(folder / "ct-bone.json", grid, [bone])

    uptake = np.where(np.isin(labels, ACTIVE_ORGANS), 5.0, labels > 0) + rng.random(labels.shape)
    pet = stored(folder, "pet", uptake.astype(np.float32), [3.0] * 3)[1]
    glow = [[1, [0.3, 0, 0.5]], [3, [0.9, 0.3, 0.1]], [6, [1, 1, 0.6]]]
    volumes = [bone, pet | medium(glow, [[1.5, 0], [6, 0.05]])]
    workloads.write_scene(folder / "pet-ct.json", grid, volumes)

    organs = stored(folder, "organs", labels.repeat(4, 0).repeat(4, 1).repeat(4, 2), [0.75] * 3)[1]
    skin = ct | medium(TISSUE, [[-500, 0], [-300, 0.03], [-150, 0]], True)
    workloads.write_scene(folder / "organs.json", grid, [skin, organs | {"mode": "labels"}])


def write_fields(folder: Path, rng: np.random.Generator) -> None:
    field = turbulence(rng, (320, 320, 320))
    holes = field.copy()
    holes[120:200, 120:200, :] = np.nan
    for name, voxels in (("field", field), ("doubles", field.astype(float)), ("holes", holes)):
        grid, volume = stored(folder, name, voxels, [1.0] * 3)
        workloads.write_scene(folder / f"{name}.json", grid, [volume | medium(VIRIDIS, SHELLS)])


def write_channels(folder: Path, rng: np.random.Generator) -> None:
    channels = []
    for index, color in enumerate(["#0040ff", "#00ff00", "#ff0000", "#ff00ff"]):
        signal = np.exp(1.2 * enlarged(turbulence(rng, (32, 256, 256)), (2, 4, 4)))
        counts = 100 + 60 * signal + 8 * rng.standard_normal(signal.shape, np.float32)
        grid, volume = stored(folder, f"channel{index}", counts.astype(np.uint16), [0.25, 0.25, 1])
        look = {"mode": "mip", "transfer": {"color": color, "range": [400, 4000]}}
        channels.append(volume | look)
    workloads.write_scene(folder / "channels4.json", grid, channels, elevation=55)


def write(folder: Path, data: Path | None) -> None:
    """Write the scenes and their 1.4 GB of voxels, unless they are there from the same `data`."""
    source = folder / "everyday-source.txt"
    if source.exists() and source.read_text() == str(data):
        return
    source.unlink(missing_ok=True)
    rng = np.random.default_rng(1)
    write_clinical(folder, data, rng)
    write_fields(folder, rng)
    write_channels(folder, rng)
    source.write_text(str(data))
