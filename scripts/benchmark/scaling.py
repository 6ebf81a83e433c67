"""How the cost follows the number of volumes and of voxels."""

import itertools

import numpy as np

import workloads
from measure import Bench, print_heading, print_row
from workloads import Grid

UNIT = np.ones(3)


def tiled(bench: Bench, parts: int) -> str:
    """Cut `translucent` into parts^3 abutting tiles."""
    scene = bench.scene("translucent")
    brain = workloads.read_nifti(bench.data / "ch2better.nii.gz")
    look = {"transfer": scene["volumes"][0]["transfer"]}
    scene["volumes"] = []
    for index in itertools.product(range(parts), repeat=3):
        low, high = ((np.array(index) + side) * brain.size // parts for side in (0, 1))
        voxels = brain.voxels[low[2] : high[2], low[1] : high[1], low[0] : high[0]]
        tile = Grid(voxels, brain.spacing, brain.origin + low * brain.spacing)
        name = f"tile{parts}-{len(scene['volumes'])}"
        scene["volumes"].append(workloads.write_raw(bench.work, name, tile) | look)
    return bench.save(f"tiles{parts**3}", scene)


def tiles(bench: Bench) -> None:
    names = [tiled(bench, parts) for parts in (2, 4, 8)]
    print_heading(
        "translucent in abutting tiles: a frame, over the whole's",
        ["back end", "whole, ms", "8 tiles", "64 tiles", "512 tiles"],
    )
    for backend in bench.backends:
        whole, *cut = bench.compare_frames(backend, ["translucent"], *([name] for name in names))
        print_row(backend, whole, *(ms / whole for ms in cut))


def swarm(bench: Bench, count: int) -> str:
    """Distinct Gaussians of 32^3 voxels, jittered about a cubic grid of pitch 24."""
    rng = np.random.default_rng(count)
    side = int(np.ceil(count ** (1 / 3) - 1e-9))
    squares = ((np.indices((32, 32, 32)) - 15.5) ** 2).sum(axis=0)
    volumes = []
    for number, place in zip(range(count), np.ndindex(side, side, side), strict=False):
        voxels = (255 * np.exp(-squares / (2 * rng.uniform(4, 7) ** 2))).astype(np.uint8)
        blob = Grid(voxels, UNIT, 24 * np.array(place) + rng.uniform(-4, 4, 3))
        look = workloads.transfer(workloads.region_color(number), [[20, 0], [255, 0.05]])
        volumes.append(workloads.write_raw(bench.work, f"blob{count}-{number}", blob) | look)
    whole = Grid(np.broadcast_to(np.uint8(0), (24 * side + 8,) * 3), UNIT, 0 * UNIT)
    workloads.write_scene(bench.work / f"swarm{count}.json", whole, volumes)
    return f"swarm{count}"


def noise(bench: Bench, side: int) -> str:
    """No empty space and no early exit."""
    voxels = np.random.default_rng(side).integers(0, 256, (side,) * 3, np.uint8)
    cube = Grid(voxels, UNIT * 256 / side, 0 * UNIT)
    look = workloads.transfer(workloads.WHITE, [[0, 0.002], [255, 0.006]])
    volume = workloads.write_raw(bench.work, f"noise{side}", cube) | look
    workloads.write_scene(bench.work / f"noise{side}.json", cube, [volume])
    return f"noise{side}"


def growth(bench: Bench) -> None:
    swarms = [swarm(bench, count) for count in (100, 1000, 10000)]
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


def bindings(bench: Bench) -> None:
    if "cuda" not in bench.backends:
        return
    print_heading("A frame of a swarm, in ms", ["volumes", "references", "objects", "ratio"])
    for count in (1, 16, 64, 256):
        name = swarm(bench, count)
        refs, objects = bench.compare_frames(
            "cuda", [name, "--binding=refs"], [name, "--binding=objects"]
        )
        print_row(count, refs, objects, refs / objects)
    print_row(1000, None, bench.frame_ms(swarm(bench, 1000), "cuda"), None)
