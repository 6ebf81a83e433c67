"""A frame of each workload, its quality, and the GPU's rate of samples."""

import statistics

import numpy as np

import peer
import workloads
from measure import FRAMES, Bench, leads, print_heading, print_row

COMPARED = ["surface", "translucent", "overlap4", "atlas8", "atlas116"]  # with the peers


def all_workloads(bench: Bench) -> list[str]:
    return [*COMPARED, workloads.write_swarm(bench.work, 1000), workloads.write_dense(bench.work)]


def quality_db(bench: Bench, name: str, backend: str) -> float:
    fine = bench.save(f"{name}-fine", bench.scene(name) | {"render": {"step": 0.05}})
    for scene in (name, fine):
        bench.render(scene, backend)
    return bench.psnr(*(bench.work / f"{scene}-{backend}.png" for scene in (name, fine)))


def frame_times(bench: Bench) -> None:
    names = all_workloads(bench)
    for backend in bench.backends:
        is_gpu = backend == "cuda"
        peers = bench.peers(backend)
        print_heading(
            f"On the {'GPU' if is_gpu else 'CPU'}, in ms",
            [
                "workload",
                "mvrender",
                "dB",
                *(["--exact"] if is_gpu else []),
                *peers,
                *["lead"] * bool(peers),
            ],
        )
        for name in names:
            cases = [[name], [name, "--exact"]] if is_gpu else [[name]]
            ours, *exact = bench.compare_frames(backend, *cases)
            theirs = [
                bench.peer_ms(it, name, backend) if name in COMPARED else None for it in peers
            ]
            print_row(
                name, ours, quality_db(bench, name, backend), *exact, *theirs, *leads(ours, theirs)
            )
    bench.print_versions()


def samples_in_cube(scene: peer.Scene, side: int, degrees: float) -> float:
    """The lengths of a frame's rays within a cube of unit voxels, in steps."""
    position = scene.orbit(degrees)
    forward = (scene.target - position) / np.linalg.norm(scene.target - position)
    right = np.cross(forward, scene.up)
    right /= np.linalg.norm(right)
    pixel = 2 * np.tan(np.radians(scene.fov / 2)) / scene.height
    stride = 4  # each ray stands for this many pixels squared
    x, y = (pixel * (np.arange(stride / 2, n, stride) - n / 2) for n in (scene.width, scene.height))
    rays = forward + x[:, None, None] * right + y[:, None] * np.cross(forward, right)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    faces = np.array([(-0.5 - position) / rays, (side - 0.5 - position) / rays])
    lengths = faces.max(axis=0).min(axis=-1) - faces.min(axis=0).max(axis=-1)
    return float(lengths.clip(0).sum()) * stride**2 / scene.step_voxels


def samples_per_ms(bench: Bench) -> float:
    """The GPU's rate on `dense`, whose kernel does little but fetch."""
    name = workloads.write_dense(bench.work)
    text = bench.scene(name)
    scene, side = peer.scene_of(text, []), text["volumes"][0]["raw"]["size"][0]
    turn = (360 * frame / FRAMES["cuda"] for frame in range(FRAMES["cuda"]))
    samples = statistics.median(samples_in_cube(scene, side, degrees) for degrees in turn)
    (ms,) = bench.compare_frames("cuda", [name])
    return samples / ms
