"""How the cost follows the number of volumes, of voxels and of threads."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import workloads
from measure import Bench, print_heading, print_row
from workloads import UNIT, Grid


def noise(bench: Bench, side: int) -> str:
    """No empty space and no early exit."""
    voxels = np.random.default_rng(side).integers(0, 256, (side,) * 3, np.uint8)
    cube = Grid(voxels, UNIT * 256 / side, 0 * UNIT)
    look = workloads.transfer(workloads.WHITE, [[0, 0.002], [255, 0.006]])
    volume = workloads.write_raw(bench.work, f"noise{side}", cube) | look
    workloads.write_scene(bench.work / f"noise{side}.json", cube, [volume])
    return f"noise{side}"


def growth(bench: Bench) -> None:
    swarms = [workloads.write_swarm(bench.work, count) for count in (100, 1000, 10000)]
    cubes = [noise(bench, side) for side in (200, 431, 928)]
    print_heading(
        "Ten times the volumes or voxels: the whole command",
        ["back end", "scene", "ms", "times the last", "host + device, MB", "times the last"],
    )
    for backend, names in itertools.product(bench.backends, (swarms, cubes)):
        last = None
        for name in names:
            stats = bench.command(name, backend, repeats=1)
            now = stats["wall_ms"], (stats["peak_host_bytes"] + stats["peak_device_bytes"]) / 1e6
            factors = [a / b for a, b in zip(now, last, strict=True)] if last else [None, None]
            print_row(backend, name, now[0], factors[0], now[1], factors[1])
            last = now


def overlapping_shells(bench: Bench, count: int) -> str:
    """See-through spheres, each a little further along x, that every ray passes through."""
    axis = (np.arange(16) - 7.5) ** 2
    squares = axis[:, None, None] + axis[:, None] + axis
    cube = Grid(np.maximum(240 - 3 * squares, 0).astype(np.uint8), UNIT, 0 * UNIT)
    look = {"mode": "isosurface", "isovalue": 100, "transfer": {"opacity": 1 / count}}
    shell = workloads.write_raw(bench.work, "shell", cube) | look
    moved = [shell | {"origin": [i / count, 0, 0]} for i in range(count)]
    workloads.write_scene(bench.work / f"shells{count}.json", cube, moved)
    return f"shells{count}"


def shells(bench: Bench) -> None:
    names = [overlapping_shells(bench, count) for count in (30, 300)]
    print_heading(
        "Overlapping see-through isosurfaces: a frame of 480 × 270 pixels, in ms",
        ["back end", "30", "300", "ratio"],
    )
    for backend in bench.backends:
        few, many = bench.compare_frames(backend, *([name, "--size=480x270"] for name in names))
        print_row(backend, few, many, many / few)


def bindings(bench: Bench) -> None:
    if "cuda" not in bench.backends:
        return
    print_heading("A swarm by either binding, in ms", ["volumes", "references", "objects", "ratio"])
    for count in (1, 16, 64, 256):
        name = workloads.write_swarm(bench.work, count)
        refs, objects = bench.compare_frames(
            "cuda", [name, "--binding=refs"], [name, "--binding=objects"]
        )
        print_row(count, refs, objects, refs / objects)


def volumes(bench: Bench) -> None:
    names = {side**3: workloads.write_swarm(bench.work, side**3) for side in (1, 2, 4, 7, 10, 16)}
    curves: dict[str, dict[int, float]] = {}
    for backend in bench.backends:
        unit = "GPU" if backend == "cuda" else "CPU"
        curves[f"mvrender, {unit}"] = {
            n: bench.frame_ms(name, backend) for n, name in names.items()
        }
        peer = "VTK" if backend == "cuda" else "OSPRay"
        most = 10 if backend == "cuda" else 1000  # it takes no more, or takes minutes
        times = {n: bench.peer_ms(peer, name, backend, 3) for n, name in names.items() if n <= most}
        if drawn := {n: ms for n, ms in times.items() if ms}:
            curves[f"{peer}, {unit}"] = drawn
    print_heading("A frame of a swarm, in ms", ["volumes", *curves])
    for count in names:
        print_row(count, *(curve.get(count) for curve in curves.values()))


def threads(bench: Bench) -> None:
    if "cpu" not in bench.backends:
        return
    most = bench.render("surface", "cpu", "--size=8x8")["threads"]
    counts = sorted({most} | {2**power for power in range(1, most.bit_length())})
    print_heading(
        "The share of a linear gain over one thread, in per cent",
        ["workload", "1 thread, ms", *map(str, counts), f"{most} processes"],
    )
    for name in ("surface", "translucent"):
        one, *times = bench.compare_frames("cpu", *([name, f"--threads={n}"] for n in (1, *counts)))
        with ThreadPoolExecutor(most) as pool:
            runs = [pool.submit(bench.frame_ms, name, "cpu", "--threads=1") for _ in range(most)]
        crowded = sum(run.result() for run in runs) / most
        shares = (100 * one / (n * ms) for n, ms in zip(counts, times, strict=True))
        print_row(name, one, *shares, 100 * one / crowded)
