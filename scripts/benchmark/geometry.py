"""Geometry inside a translucent head: a frame, and the time to build its hierarchy."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measure import Bench, leads, print_heading, print_row

CENTRE, RADII = np.array([0, -18, 12]), np.array([66, 84, 62])  # of the brain, in mm
Arrays = dict[str, NDArray[Any]]


def folded_surface(triangles: int) -> Arrays:
    """An ellipsoid with folds about as deep and as wide as a brain's."""
    rows = round((triangles / 4) ** 0.5)
    down, around = np.meshgrid(
        np.linspace(0.002, np.pi - 0.002, rows + 1),
        np.arange(2 * rows) * np.pi / rows,
        indexing="ij",
    )
    unit = np.stack(
        [np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], -1
    )
    waves = np.random.default_rng(0).normal(0, 11, (3, 12))
    height = 0.9 + 0.025 * np.sin(unit @ waves + np.arange(12)).sum(-1)
    corner = np.arange(rows * 2 * rows).reshape(rows, -1)
    beside = np.roll(corner, -1, axis=1)
    faces = [corner, corner + 2 * rows, beside, beside, corner + 2 * rows, beside + 2 * rows]
    vertices = CENTRE + RADII * unit * height[..., None]
    return {"vertices": vertices.reshape(-1, 3), "faces": np.stack(faces, -1).reshape(-1, 3)}


def points_in_brain(count: int) -> NDArray[np.float64]:
    random = np.random.default_rng(0)
    directions = random.normal(size=(count, 3))
    lengths = random.random((count, 1)) ** (1 / 3) / np.linalg.norm(directions, axis=1)[:, None]
    points: NDArray[np.float64] = CENTRE + RADII * directions * lengths
    return points


def streamlines(path: Path | None) -> Arrays:
    """Those of a file, or as many as a whole brain's that follow a smooth field."""
    if path:
        import nibabel.streamlines

        lines = list(nibabel.streamlines.load(path).streamlines)  # type: ignore[no-untyped-call]
    else:
        steps = [points_in_brain(36000)]
        for _ in range(6):
            heading = np.sin(steps[-1][:, [1, 2, 0]] / 9 + 1) + 0.3
            steps.append(steps[-1] + 3.5 * heading / np.linalg.norm(heading, axis=1)[:, None])
        lines = list(np.stack(steps, 1))
    ends = np.cumsum([len(line) for line in lines])
    return {
        "vertices": np.concatenate(lines),
        "segments": np.setdiff1d(np.arange(ends[-1]), ends - 1),
    }


def write_ply(path: Path, arrays: Arrays) -> None:
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(arrays['vertices'])}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    body = arrays["vertices"].astype("<f4").tobytes()
    if "faces" in arrays:
        header += f"element face {len(arrays['faces'])}\nproperty list int int vertex_indices\n"
        body += np.insert(arrays["faces"], 0, 3, axis=1).astype("<i4").tobytes()
    path.write_bytes(f"{header}end_header\n".encode() + body)


def write_tck(path: Path, arrays: Arrays) -> None:
    ends = np.setdiff1d(np.arange(len(arrays["vertices"])), arrays["segments"]) + 1
    rows = np.vstack([np.insert(arrays["vertices"], ends, np.nan, axis=0), [np.inf] * 3])
    header = f"mrtrix tracks\ndatatype: Float32LE\ncount: {len(ends)}\nfile: . 96\nEND\n"
    path.write_bytes(header.ljust(96).encode() + rows.astype("<f4").tobytes())


def write(bench: Bench, name: str, arrays: Arrays, radius: float = 0) -> str:
    """The peers read the arrays from NAME.npz."""
    file = f"{name}.tck" if "segments" in arrays else f"{name}.ply"
    (write_tck if "segments" in arrays else write_ply)(bench.work / file, arrays)
    np.savez(bench.work / f"{name}.npz", allow_pickle=False, **arrays)
    item = {"file": file, "color": [1, 0.6, 0.3]} | ({"radius": radius} if radius else {})
    head = bench.scene("atlas8")
    return bench.save(name, head | {"volumes": head["volumes"][:1], "geometry": [item]})


def write_workloads(bench: Bench) -> list[str]:
    return [
        write(bench, "triangles", folded_surface(10**6)),
        write(bench, "tracts", streamlines(bench.tracts), 0.3),
        write(bench, "spheres", {"vertices": points_in_brain(10**6)}, 0.15),
    ]


def print_source_of_tracts(bench: Bench) -> None:
    if not bench.tracts:
        print("\nThe tracts are generated ones, since --tracts was not given.")


def frame_times(bench: Bench) -> None:
    print_heading(
        f"A frame in ms, on {bench.cpu_name()}"
        + (f" and an {bench.gpu_name()}" if "cuda" in bench.backends else ""),
        ["workload", *bench.backends],
    )
    for name in write_workloads(bench):
        print_row(name, *(bench.frame_ms(name, backend) for backend in bench.backends))
    print_source_of_tracts(bench)


def against_ospray(bench: Bench) -> None:
    if not bench.ospray:
        return
    print_heading(f"On {bench.cpu_name()}, in ms", ["workload", "mvrender", "OSPRay", "lead"])
    for name in write_workloads(bench):
        ours, theirs = bench.frame_ms(name, "cpu"), bench.peer_ms("OSPRay", name, "cpu")
        print_row(name, ours, theirs, *leads(ours, [theirs]))
    print_source_of_tracts(bench)


def build_times(bench: Bench) -> None:
    print_heading(
        f"Reading a file and building its hierarchy, on {bench.cpu_name()}",
        ["primitives", "triangles, ms", "spheres, ms"],
    )
    for count in (10**5, 10**6, 10**7):
        times = []
        for arrays, radius in (
            (folded_surface(count), 0),
            ({"vertices": points_in_brain(count)}, 0.1),
        ):
            name = write(bench, "built", arrays, radius)
            bench.save(name, bench.scene(name) | {"volumes": []})
            times.append(min(bench.render(name, "cpu", "--size=8x8")["load_ms"] for _ in range(3)))
        print_row(f"{count:,}", *times)
