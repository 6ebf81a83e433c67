"""Render a scene of one volume with marcher.cu, and print the times as one JSON line.

Needs numpy and nvcc.
"""

import ctypes
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import peer

TABLE_SIDE = 256


def segment_table(volume: peer.Volume, length_mm: float) -> NDArray[np.float16]:
    """The premultiplied colour and the alpha of a segment, for each pair of values at its ends."""
    parts = (np.arange(32) + 0.5) / 32
    ends = np.linspace(*volume.span, TABLE_SIDE)
    values = ends[None, :, None] * (1 - parts) + ends[:, None, None] * parts
    depths = volume.extinction(values) * length_mm / len(parts)
    weights = np.exp(depths - depths.cumsum(axis=-1)) * (1 - np.exp(-depths))
    colors = (volume.colors(values) * weights[..., None]).sum(axis=2)
    return np.dstack([colors, weights.sum(axis=-1)]).astype(np.float16)


def packed_view(scene: peer.Scene, position: peer.Floats) -> bytes:
    """The bytes of marcher.cu's `view`. The voxels must be cubes."""
    volume = scene.volumes[0]
    forward = (scene.target - position) / np.linalg.norm(scene.target - position)
    right = np.cross(forward, scene.up)
    right *= 2 * np.tan(np.radians(scene.fov / 2)) / scene.height / np.linalg.norm(right)
    up = np.cross(right, forward)
    corner = forward - right * (scene.width - 1) / 2 - up * (scene.height - 1) / 2
    eye = (position - volume.origin) / volume.spacing + 0.5
    low, high = volume.span
    gain = (TABLE_SIDE - 1) / (high - low)
    unit = 32767 if volume.voxels.dtype == np.int16 else 1
    vectors = np.concatenate([eye, corner, right, up, volume.voxels.shape[::-1]])
    numbers = [scene.step_voxels, gain * unit, 0.5 - low * gain]
    return struct.pack("18f3i", *vectors, *numbers, scene.width, scene.height, volume.shaded)


def main() -> None:
    args = peer.argument_parser(__doc__).parse_args()
    started = time.perf_counter()
    scene = peer.read_scene(args)
    (volume,) = scene.volumes
    library = args.scene.resolve().with_name("marcher.so")
    if not library.exists():
        options = ["-O3", "-arch=native", "--use_fast_math", "-shared", "-Xcompiler=-fPIC"]
        source = Path(__file__).with_name("marcher.cu")
        subprocess.run(["nvcc", *options, source, "-o", library], check=True)
    marcher = ctypes.CDLL(str(library))
    table = segment_table(volume, scene.step_mm)
    pixels = np.zeros((scene.height, scene.width, 4), np.uint8)
    voxels, is_int16 = volume.voxels.ctypes, int(volume.voxels.dtype == np.int16)
    view = packed_view(scene, scene.position)
    if code := marcher.load(view, voxels, is_int16, table.ctypes, pixels.ctypes):
        raise SystemExit(f"CUDA error {code} in loading")

    def draw(position: peer.Floats) -> peer.Bytes:
        if code := marcher.draw(packed_view(scene, position), pixels.ctypes):
            raise SystemExit(f"CUDA error {code} in drawing")
        return pixels

    peer.report({"peer": "the marcher", **peer.measure(args, scene, draw)}, started)


if __name__ == "__main__":
    main()
