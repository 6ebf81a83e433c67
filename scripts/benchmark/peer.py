"""What the peers share: the subset of the scene format that workloads.py writes, and the timing."""

import argparse
import gzip
import json
import math
import statistics
import struct
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import workloads

Floats = NDArray[np.float64]
Bytes = NDArray[np.uint8]

# The scene format's defaults for "shading": true.
AMBIENT, DIFFUSE, SPECULAR, SHININESS = 0.2, 0.8, 0.2, 20.0


@dataclass(frozen=True)
class Volume:
    voxels: NDArray[Any]  # indexed [z, y, x]
    spacing: Floats
    origin: Floats
    matrix: Floats  # 4 x 4, applied after spacing and origin
    color: Floats  # rows of value, red, green, blue
    opacity: Floats  # rows of value, opacity per mm
    shaded: bool

    @property
    def span(self) -> tuple[float, float]:
        """The values between which the transfer function changes."""
        values = [*self.color[:, 0], *self.opacity[:, 0]]
        return min(values), max(values)

    def colors(self, values: Floats) -> Floats:
        return np.stack([np.interp(values, *self.color.T[[0, k]]) for k in (1, 2, 3)], axis=-1)

    def extinction(self, values: Floats) -> Floats:
        """Per mm."""
        passing = 1 - np.interp(values, self.opacity[:, 0], self.opacity[:, 1])
        return np.asarray(-np.log(np.maximum(passing, 1e-6)))


@dataclass(frozen=True)
class Scene:
    width: int
    height: int
    position: Floats
    target: Floats
    up: Floats
    fov: float
    step_voxels: float
    volumes: list[Volume]

    @property
    def step_mm(self) -> float:
        return self.step_voxels * min(float(volume.spacing.min()) for volume in self.volumes)

    def orbit(self, degrees: float) -> Floats:
        """Return the camera's position after turning anticlockwise about `up`."""
        axis = self.up / np.linalg.norm(self.up)
        arm = self.position - self.target
        c, s = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        turned: Floats = arm * c + np.cross(axis, arm) * s + axis * (axis @ arm) * (1 - c)
        return self.target + turned


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("scene", type=Path)
    parser.add_argument("output", type=Path, help="a PNG of the first frame")
    parser.add_argument("--frames", type=int, default=1, help="spread over one full circle")
    parser.add_argument("--size", metavar="WxH", help="instead of the scene's")
    parser.add_argument("--step", type=float, help="in voxels, instead of the scene's")
    return parser


def read_voxels(entry: dict[str, Any], path: Path) -> NDArray[Any]:
    if "raw" not in entry:
        return workloads.read_voxels(path)
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return np.frombuffer(data, entry["raw"]["type"]).reshape(entry["raw"]["size"][::-1])


def read_volume(entry: dict[str, Any], folder: Path) -> Volume:
    transfer = entry["transfer"]
    return Volume(
        voxels=read_voxels(entry, folder / entry["file"]),
        spacing=np.array(entry["spacing"], float),
        origin=np.array(entry["origin"], float),
        matrix=np.array(entry["transform"]["matrix"], float) if "transform" in entry else np.eye(4),
        color=np.array([[value, *rgb] for value, rgb in transfer["color"]], float),
        opacity=np.array(transfer["opacity"], float),
        shaded=bool(entry.get("shading", False)),
    )


def scene_of(scene: dict[str, Any], volumes: list[Volume]) -> Scene:
    camera = scene["camera"]
    return Scene(
        width=scene["image"]["size"][0],
        height=scene["image"]["size"][1],
        position=np.array(camera["position"], float),
        target=np.array(camera["target"], float),
        up=np.array(camera["up"], float),
        fov=camera["fov"],
        step_voxels=scene["render"]["step"],
        volumes=volumes,
    )


def read_scene(args: argparse.Namespace) -> Scene:
    scene = json.loads(args.scene.read_text())
    if args.size:
        scene["image"]["size"] = [int(side) for side in args.size.split("x")]
    if args.step:
        scene["render"]["step"] = args.step
    return scene_of(scene, [read_volume(entry, args.scene.parent) for entry in scene["volumes"]])


def write_png(path: Path, rgb: Bytes) -> None:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, _ = rgb.shape
    rows = np.pad(rgb.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with filter type 0
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT" + zlib.compress(rows.tobytes()))
        + chunk(b"IEND")
    )


def measure(
    args: argparse.Namespace, scene: Scene, draw: Callable[[Floats], Bytes]
) -> dict[str, Any]:
    """Time `draw`, which maps a camera position to RGBA rows on the host, bottom row first.

    The first frame pays for uploads and compiling, so it is in the median only when it is alone.
    """
    wall_ms, cpu_ms = [], []
    for frame in range(max(args.frames, 1)):
        position = scene.orbit(360 * frame / max(args.frames, 1))
        wall, cpu = time.perf_counter(), time.process_time()
        pixels = draw(position)
        wall_ms.append(1000 * (time.perf_counter() - wall))
        cpu_ms.append(1000 * (time.process_time() - cpu))
        if frame == 0:
            write_png(args.output, pixels[::-1, :, :3])
    return {
        "scene": args.scene.stem,
        "size": [scene.width, scene.height],
        "frames": len(wall_ms),
        "median_frame_ms": round(statistics.median(wall_ms[1:] or wall_ms), 2),
        "median_frame_cpu_ms": round(statistics.median(cpu_ms[1:] or cpu_ms), 2),
        "first_frame_ms": round(wall_ms[0], 2),
    }


def report(figures: dict[str, Any], started: float) -> None:
    """Print one JSON line; `started` is time.perf_counter() from before the scene was read."""
    print(json.dumps(figures | {"total_ms": round(1000 * (time.perf_counter() - started), 2)}))
