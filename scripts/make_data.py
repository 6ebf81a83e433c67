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


def write_nrrd(
    name: str, voxels: NDArray[Any], kind: str, half_width: float, channels: str = "list"
) -> None:
    """Write a cube of voxels; a fourth, fastest axis is of the kind `channels`."""
    side = voxels.shape[0]
    step = 2 * half_width / (side - 1)
    sizes, directions = f"{side} {side} {side}", f"({step:g},0,0) (0,{step:g},0) (0,0,{step:g})"
    kinds = []
    if voxels.ndim == 4:
        sizes, directions = f"{voxels.shape[3]} {sizes}", f"none {directions}"
        kinds = [f"kinds: {channels} domain domain domain"]
    header = [
        "NRRD0004",
        f"type: {kind}",
        f"dimension: {voxels.ndim}",
        "space: RAS",
        f"sizes: {sizes}",
        *kinds,
        f"space directions: {directions}",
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


def to_bytes(shares: Floats) -> NDArray[np.uint8]:
    return np.asarray(np.round(255 * np.clip(shares, 0, 1)), np.uint8)


def distance_to(points: Floats, x: Floats, y: Floats, z: Floats) -> Floats:
    """Return the distance to the nearest of some points, which are rows."""
    nearest = np.full(x.shape, np.inf)
    for px, py, pz in points:
        nearest = np.minimum(nearest, (x - px) ** 2 + (y - py) ** 2 + (z - pz) ** 2)
    return np.asarray(np.sqrt(nearest))


def write_cell() -> None:
    """A cell: four channels in NRRD, and its parts as a label map with a table beside it."""
    x, y, z = lattice(65, 16)

    def curve(angles: NDArray[Any], radii: NDArray[Any], heights: Floats) -> Floats:
        return np.stack([radii * np.cos(angles), radii * np.sin(angles), heights], axis=1)

    t, turns = np.linspace(-1, 1, 16), np.arange(22)
    rods = [
        curve(0.7 * k + 0.2 * t, 9 + 1.6 * t * np.cos(2 * k) - t * t, 1.5 * np.sin(3 * k + t))
        for k in range(9)
    ]
    spots = curve(2.4 * turns, 7 + 5.5 * (turns * 0.37 % 1), 2.2 * np.cos(1.3 * turns))
    # Each is the depth inside a part's surface.
    rim = 14.2 + 0.9 * np.sin(3 * np.arctan2(y, x)) * np.hypot(x, y) / 14
    body = rim - np.sqrt(x * x + y * y + (1.9 * z) ** 2)
    nucleus = 5.2 - np.sqrt((0.9 * x) ** 2 + y * y + (1.15 * z) ** 2)
    nucleolus = 1.9 - distance_to(np.array([[1.2, 0.8, 0.0]]), x, y, z)
    mitochondria = 1.1 - distance_to(np.concatenate(rods), x, y, z)
    vesicles = 0.9 - distance_to(spots, x, y, z)

    grain = 0.8 + 0.2 * np.sin(2 * x + np.sin(1.5 * y)) * np.sin(2 * y + z) * np.cos(1.5 * z)
    dna = np.clip(nucleus + 0.5, 0, 1) * np.clip(0.6 - nucleolus, 0.2, 1) * grain
    stack = [dna, (mitochondria + 0.3) / 1.4, vesicles + 0.2, np.exp(-((body / 0.7) ** 2))]
    write_nrrd("cell.nrrd", to_bytes(np.stack(stack, axis=-1)), "uint8", 16)

    parts = [
        ("Cytoplasm", body, "235 215 190"),
        ("Nucleus", nucleus, "80 130 220"),
        ("Nucleolus", nucleolus, "150 90 200"),
        ("Mitochondria", mitochondria, "235 105 70"),
        ("Vesicles", vesicles, "70 185 130"),
    ]
    labels, table = np.zeros(x.shape, np.uint8), ""
    for number, (name, depth, color) in enumerate(parts, 1):
        labels[depth > 0] = number
        table += f"{number} {name} {color} 255\n"
    write_nrrd("cell-parts.nrrd", labels, "uint8", 16)
    (DATA / "cell-parts.txt").write_text(table)


def write_planet() -> None:
    """Seas and land around a hot core: a colour volume in NRRD."""
    rng = np.random.default_rng(11)
    x, y, z = lattice(49, 24)
    r = np.sqrt(x * x + y * y + z * z)
    height = np.zeros(x.shape)
    for k in rng.normal(size=(24, 3)) * 3:
        height += np.sin((k[0] * x + k[1] * y + k[2] * z) / np.maximum(r, 1) + rng.uniform(0, 7))

    def ramp(values: Floats, stops: list[float], colors: list[list[float]]) -> Floats:
        return np.stack([np.interp(values, stops, c) for c in np.transpose(colors)], axis=-1)

    crust = ramp(height, [0, 1.5, 7], [[0.1, 0.4, 0.85], [0.3, 0.75, 0.35], [0.85, 0.8, 0.55]])
    inside = ramp(r, [5, 10, 18], [[1, 1, 0.75], [1, 0.65, 0.1], [0.75, 0.15, 0.08]])
    share = np.clip(r - 18, 0, 1)[..., None]
    colors = (inside + share * (crust - inside)) * np.clip((23.5 - r) / 3, 0, 1)[..., None]
    write_nrrd("planet.nrrd", to_bytes(colors), "uint8", 24, "RGB-color")


def main() -> None:
    write_knot()
    write_orbital()
    write_shell()
    write_cloud()
    write_cell()
    write_planet()


if __name__ == "__main__":
    main()
