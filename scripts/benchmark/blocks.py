"""One volume that is cut into blocks, against the same volume in one file."""

import itertools

import numpy as np

import workloads
from measure import Bench, Json, print_heading, print_row
from workloads import Grid


def cut(bench: Bench, name: str, ghost: int, parts: int = 8) -> str:
    """Cut a workload's brain into parts^3 blocks, with `ghost` ghost voxels on each side."""
    scene = bench.scene(name)
    brain = workloads.read_nifti(bench.data / "ch2better.nii.gz")
    files: list[Json] = []
    for index in itertools.product(range(parts), repeat=3):
        low = np.maximum(np.array(index) * brain.size // parts - ghost, 0)
        high = (np.array(index) + 1) * brain.size // parts + ghost
        voxels = brain.voxels[low[2] : high[2], low[1] : high[1], low[0] : high[0]]
        block = Grid(voxels, brain.spacing, brain.origin + low * brain.spacing)
        files.append(workloads.write_raw(bench.work, f"block{ghost}-{len(files)}", block))
    look = {key: value for key, value in scene["volumes"][0].items() if key not in files[0]}
    return bench.save(f"{name}-blocks{ghost}", scene | {"volumes": [look | {"files": files}]})


def frame_times(bench: Bench) -> None:
    print_heading(
        "A volume in 512 blocks, against the whole",
        ["back end", "workload", "ghost voxels", "whole, ms", "blocks, ms", "ratio", "PSNR, dB"],
    )
    for backend, name, ghost in itertools.product(
        bench.backends, ("surface", "translucent"), (0, 2)
    ):
        names = name, cut(bench, name, ghost)
        whole, blocks = bench.compare_frames(backend, *([one] for one in names))
        for one in names:
            bench.render(one, backend)
        psnr = bench.psnr(*(bench.work / f"{one}-{backend}.png" for one in names))
        print_row(backend, name, ghost, whole, blocks, blocks / whole, psnr)
