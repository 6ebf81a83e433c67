"""Seeded volumes and scenes."""

import numpy as np

from studio import TYPES

SPANS = {
    "int8": (-128, 127),
    "uint8": (0, 255),
    "int16": (-1000, 3000),
    "uint16": (0, 60000),
    "float32": (-2.5, 7.0),
    "int32": (-70000, 70000),
    "uint32": (0, 4e9),
    "int64": (-1e12, 1e12),
    "uint64": (0, 1e18),
    "float64": (1e-3, 2e-3),
}


def blobs(rng, shape, count=4):
    """A smooth field from 0 to 1, indexed [z, y, x], that is low in places."""
    axes = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij", sparse=True)
    field = 0
    for _ in range(count):
        squares = sum((axis - rng.uniform(-0.7, 0.7)) ** 2 for axis in axes)
        field = field + np.exp(-squares / rng.uniform(0.1, 0.3))
    return (field - field.min()) / np.ptp(field)


def random_volume(studio, rng, kind, extent=20.0, spread=6.0, sides=(10, 26), plain=False):
    """With `plain`, unshaded and interpolated."""
    shape = rng.integers(*sides, 3)
    low, high = SPANS[kind]
    voxels = (low + (high - low) * blobs(rng, shape)).astype(kind)
    at = low + (high - low) * np.array([rng.uniform(0.1, 0.3), rng.uniform(0.4, 0.6), 0.95])
    colors = rng.uniform(0.1, 1, (3, 3)) if rng.random() < 0.5 else [rng.uniform(0.2, 1, 3)] * 3
    spacing = extent * rng.uniform(0.6, 1.2) / shape[::-1]
    return studio.volume(
        voxels,
        spacing=spacing.tolist(),
        origin=(-spacing * (shape[::-1] - 1) / 2).tolist(),
        transform={
            "scale": [rng.choice([-1.0, 1.0]), 1, 1],
            "rotate": {"axis": rng.normal(size=3).tolist(), "degrees": rng.uniform(0, 180)},
            "translate": rng.uniform(-spread, spread, 3).tolist(),
        },
        transfer={
            "color": [[v, list(c)] for v, c in zip(at, colors, strict=True)],
            "opacity": [[at[0], 0], [at[1], rng.uniform(0, 0.2)], [at[2], rng.uniform(0.1, 0.6)]],
        },
        shading=bool(rng.random() < 0.4 and not plain),
        interpolation="nearest" if rng.random() < 0.15 and not plain else "linear",
    )


def random_camera(rng, distance):
    towards = rng.normal(size=3)
    position = towards / np.linalg.norm(towards) * distance
    return {"position": position.tolist(), "target": [0, 0, 0], "up": rng.normal(size=3).tolist()}


def random_scene(studio, seed, size=(45, 34)):
    """One to five overlapping volumes of mixed types, resolutions and looks."""
    rng = np.random.default_rng(seed)
    camera = [
        random_camera(rng, 55),
        random_camera(rng, 55) | {"projection": "orthographic", "height": 26},
        random_camera(rng, 5) | {"fov": 90},
    ][seed % 3]
    volumes = [
        random_volume(studio, rng, TYPES[(3 * seed + i) % len(TYPES)], rng.choice([9, 20, 20]))
        for i in range(1 + seed % 5)
    ]
    background = [*rng.uniform(0, 0.4, 3), [1, 1, 0.5, 0][seed % 4]]
    image = {"size": list(size), "background": background}
    return {"image": image, "camera": camera, "volumes": volumes}


def crowd(studio, count, spread, kinds=TYPES, size=(96, 72), **keys):
    """Many small, distinct volumes."""
    rng = np.random.default_rng(count)
    volumes = [
        random_volume(studio, rng, kinds[i % len(kinds)], 10, spread, (5, 14), **keys)
        for i in range(count)
    ]
    camera = random_camera(rng, 5 * spread + 25)
    return {"image": {"size": list(size)}, "camera": camera, "volumes": volumes}
