"""Write the small volumes of data/, each from a formula and in a different format."""

import gzip
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray

DATA = Path(__file__).resolve().parent.parent / "data"
Floats = NDArray[np.float64]


def lattice(side: int, half_width: float) -> tuple[Floats, Floats, Floats]:
    """Return x, y and z for an array that is indexed [z, y, x]."""
    line = np.linspace(-half_width, half_width, side)
    z, y, x = np.meshgrid(line, line, line, indexing="ij")
    return x, y, z


def write_nrrd(name: str, voxels: NDArray[Any], kind: str, half_width: float) -> None:
    side = voxels.shape[0]
    step = 2 * half_width / (side - 1)
    header = [
        "NRRD0004",
        f"type: {kind}",
        "dimension: 3",
        "space: RAS",
        f"sizes: {side} {side} {side}",
        f"space directions: ({step:g},0,0) (0,{step:g},0) (0,0,{step:g})",
        f"space origin: ({-half_width:g},{-half_width:g},{-half_width:g})",
        "endian: little",
        "encoding: gzip",
    ]
    data = gzip.compress(voxels.tobytes(), mtime=0)
    (DATA / name).write_bytes("\n".join(header).encode() + b"\n\n" + data)


def write_knot() -> None:
    """A tube around a trefoil: 8-bit NRRD."""
    x, y, z = lattice(81, 40)
    nearest = np.full(x.shape, np.inf)
    for t in np.linspace(0, 2 * np.pi, 900):
        ring = 23 + 9 * np.cos(3 * t)
        squares = (x - ring * np.cos(2 * t)) ** 2 + (y - ring * np.sin(2 * t)) ** 2
        nearest = np.minimum(nearest, squares + (z - 11 * np.sin(3 * t)) ** 2)
    inside = np.clip((7.5 - np.sqrt(nearest)) / 7.5, 0, 1)
    write_nrrd("knot.nrrd", np.round(255 * inside).astype(np.uint8), "uint8", 40)


def write_orbital() -> None:
    """Hydrogen's 3d(z^2) orbital, which has both signs: 32-bit floats in NRRD."""
    x, y, z = lattice(55, 27)
    r = np.sqrt(x * x + y * y + z * z)
    wave = (3 * z * z - r * r) * np.exp(-r / 3)
    write_nrrd("orbital.nrrd", (wave / wave.max()).astype("<f4"), "float", 27)


def write_shell() -> None:
    """The distance from the centre, for drawing spheres: 16-bit NIfTI with a slope."""
    x, y, z = lattice(33, 48)
    affine = np.diag([3.0, 3.0, 3.0, 1.0])
    affine[:3, 3] = -48
    radius = np.round(np.sqrt(x * x + y * y + z * z) * 256).astype(np.int16)
    image: Any = nibabel.Nifti1Image(radius.T, affine)  # type: ignore[no-untyped-call]
    image.header.set_slope_inter(1 / 256, 0)
    (DATA / "radius.nii.gz").write_bytes(gzip.compress(image.to_bytes(), mtime=0))


def write_cloud() -> None:
    """A ball of seeded waves: headerless 8-bit data."""
    rng = np.random.default_rng(7)
    x, y, z = lattice(40, 1)
    waves = np.zeros(x.shape)
    for _ in range(60):
        k = rng.normal(size=3) * rng.choice([3, 7])
        waves += np.sin(k[0] * x + k[1] * y + k[2] * z + rng.uniform(0, 7)) / np.linalg.norm(k)
    density = (0.55 + 0.25 * waves / waves.std()) * np.clip(1 - (x * x + y * y + z * z), 0, 1)
    np.round(255 * np.clip(density, 0, 1)).astype(np.uint8).tofile(DATA / "cloud.raw")


def main() -> None:
    write_knot()
    write_orbital()
    write_shell()
    write_cloud()


if __name__ == "__main__":
    main()
