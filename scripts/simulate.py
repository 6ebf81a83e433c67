"""Write the gallery's simulation: a dye that a vortex ring rolls up, on adaptively refined blocks.

Each voxel is traced back through the steady flow to where it started. A block gets eight
finer ones where its values jump, and the coarser block stays, as it does in an AMR code.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SIDE = 16  # voxels along a block
LEVELS = 4
DURATION, STEPS = 4.2, 18
LARGEST_JUMP = 0.05


def velocity(points: Floats) -> Floats:
    """A vortex ring about the z axis, whose core waves up and down."""
    x, y, z = points
    radius = np.hypot(x, y) + 1e-6
    outward, upward = radius - 0.5, z - 0.06 * np.cos(5 * np.arctan2(y, x))
    turn = 2.4 * np.exp(-(outward**2 + upward**2) / 0.07)
    result: Floats = np.stack(
        [turn * upward * x / radius, turn * upward * y / radius, -turn * outward]
    )
    return result


def dye(points: Floats) -> Floats:
    """It starts as a thin disc."""
    step = np.float32(DURATION / STEPS)
    for _ in range(STEPS):
        points = points - step * velocity(points - step / 2 * velocity(points))
    x, y, z = points
    result: Floats = np.exp(-((z / 0.075) ** 2) - (np.hypot(x, y) / 0.85) ** 12)
    return result


def write_blocks(folder: Path, level: int, index: tuple[int, ...]) -> None:
    spacing = 1 / (SIDE << level)
    origin = (np.array(index) * SIDE + 0.5) * spacing - 1
    offsets = np.indices((SIDE,) * 3)[::-1] * spacing
    voxels = dye((offsets + origin[:, None, None, None]).astype(np.float32)).astype("<f4")
    header = (
        f"NRRD0004\ntype: float\ndimension: 3\nsizes: {SIDE} {SIDE} {SIDE}\nspace: RAS\n"
        f"space directions: ({spacing},0,0) (0,{spacing},0) (0,0,{spacing})\n"
        f"space origin: ({','.join(map(str, origin))})\nendian: little\nencoding: raw\n\n"
    )
    name = f"level{level}-{'-'.join(map(str, index))}.nrrd"
    (folder / name).write_bytes(header.encode() + voxels.tobytes())
    jump = max(abs(np.diff(voxels, axis=axis)).max() for axis in range(3))
    if level + 1 < LEVELS and jump > LARGEST_JUMP:
        for child in itertools.product(*((2 * at, 2 * at + 1) for at in index)):
            write_blocks(folder, level + 1, child)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets a folder called vortex")
    folder = parser.parse_args().folder / "vortex"
    folder.mkdir(parents=True, exist_ok=True)
    for index in itertools.product(range(2), repeat=3):
        write_blocks(folder, 0, index)


if __name__ == "__main__":
    main()
