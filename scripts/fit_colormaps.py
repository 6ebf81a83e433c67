"""Write src/transfer/colormaps.inc: the fewest points that follow each colour map."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from nilearn.plotting import cm as nilearn_maps
from numpy.typing import NDArray

NAMES = ["gray", "viridis", "magma", "inferno", "plasma", "turbo", "hot", "coolwarm"]
NAMES += ["cividis", "RdBu", "cold_hot", "bone", "jet", "Reds", "Blues", "Greens", "twilight"]
TOLERANCE = 0.4 / 255
TARGET = Path(__file__).resolve().parent.parent / "src/transfer/colormaps.inc"


def is_straight(colors: NDArray[np.float64]) -> bool:
    return bool(np.abs(np.linspace(colors[0], colors[-1], len(colors)) - colors).max() < TOLERANCE)


def knots(colors: NDArray[np.float64]) -> list[int]:
    kept = [0]
    for end in range(2, len(colors)):
        if not is_straight(colors[kept[-1] : end + 1]):
            kept.append(end - 1)
    return [*kept, len(colors) - 1]


def main() -> None:
    lines = [
        "/* Written by scripts/fit_colormaps.py. Rows of position (0..255), red, green, blue. */"
    ]
    for name in NAMES:
        source = nilearn_maps.cold_hot if name == "cold_hot" else colormaps[name]
        colors = source(np.arange(source.N))[:, :3]
        step = 255 / (source.N - 1)
        rows = [
            f"{{{i * step:g}, {', '.join(f'{c:.4f}' for c in colors[i])}}}," for i in knots(colors)
        ]
        lines.append(f"static const double {name}[][4] = {{")
        lines += ["    " + " ".join(rows[i : i + 3]) for i in range(0, len(rows), 3)]
        lines.append("};")
    TARGET.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
