"""Seeded volumes and scenes."""

import numpy as np

from harness import TYPES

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


def random_volume(harness, rng, kind, extent=20.0, spread=6.0, sides=(10, 26), plain=False):
    """With `plain`, unshaded and interpolated."""
    shape = rng.integers(*sides, 3)
    low, high = SPANS[kind]
    voxels = (low + (high - low) * blobs(rng, shape)).astype(kind)
    at = low + (high - low) * np.array([rng.uniform(0.1, 0.3), rng.uniform(0.4, 0.6), 0.95])
    colors = rng.uniform(0.1, 1, (3, 3)) if rng.random() < 0.5 else [rng.uniform(0.2, 1, 3)] * 3
    spacing = extent * rng.uniform(0.6, 1.2) / shape[::-1]
    return harness.volume(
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


def random_scene(harness, seed, size=(45, 34)):
    """One to five overlapping volumes of mixed types, resolutions and looks."""
    rng = np.random.default_rng(seed)
    camera = [
        random_camera(rng, 55),
        random_camera(rng, 55) | {"projection": "orthographic", "height": 26},
        random_camera(rng, 5) | {"fov": 90},
    ][seed % 3]
    volumes = [
        random_volume(harness, rng, TYPES[(3 * seed + i) % len(TYPES)], rng.choice([9, 20, 20]))
        for i in range(1 + seed % 5)
    ]
    background = [*rng.uniform(0, 0.4, 3), [1, 1, 0.5, 0][seed % 4]]
    image = {"size": list(size), "background": background}
    return {"image": image, "camera": camera, "volumes": volumes}


def crowd(harness, count, spread, kinds=TYPES, size=(96, 72), **keys):
    """Many small, distinct volumes."""
    rng = np.random.default_rng(count)
    volumes = [
        random_volume(harness, rng, kinds[i % len(kinds)], 10, spread, (5, 14), **keys)
        for i in range(count)
    ]
    camera = random_camera(rng, 5 * spread + 25)
    return {"image": {"size": list(size)}, "camera": camera, "volumes": volumes}


MODES = ["composite", "isosurface", "labels", "mip", "average", "rgb", "minip", "composite"]


def random_plane(rng):
    return {"normal": rng.normal(size=3).tolist(), "point": rng.uniform(-3, 3, 3).tolist()}


def random_cuts(rng):
    cuts = {}
    if rng.random() < 0.5:
        wedges = [{"all": [random_plane(rng) for _ in range(3)]} for _ in range(rng.integers(3))]
        cuts["clip"] = wedges or [random_plane(rng)]
    if rng.random() < 0.3:
        cuts["crop"] = [rng.integers(0, 4, 3).tolist(), rng.integers(9, 24, 3).tolist()]
    if rng.random() < 0.3:
        chosen = {"labels": [1, 3]} if rng.random() < 0.5 else {}
        cuts["mask"] = {"volume": "regions", "invert": bool(rng.random() < 0.3)} | chosen
    return cuts


def in_mode(harness, rng, mode, kind):
    volume = random_volume(harness, rng, kind)
    look, path = volume["transfer"], harness.folder / volume["file"]
    shape = volume["raw"]["size"][::-1]
    if mode == "isosurface":
        volume["isovalue"] = look["opacity"][1][0]
        look["opacity"] = rng.choice([0.4, 1])
    elif mode == "labels":
        (4.9 * blobs(rng, shape)).astype(np.uint8).tofile(path)
        volume["raw"]["type"] = "uint8"
        volume["labels"] = {"opacity": rng.choice([0.1, 1]), "show": [2, 3, 4]}
        del volume["transfer"]
    elif mode == "rgb":
        colors = np.stack([255 * blobs(rng, shape) ** 2 for _ in range(3)]).astype(np.uint8)
        header = "NRRD0004\ntype: uint8\ndimension: 4\nsizes: {} {} {} 3\nencoding: raw\n"
        header += "kinds: domain domain domain list\n\n"
        path.write_bytes(header.format(*shape[::-1]).encode() + colors.tobytes())
        del volume["raw"]
        volume["transfer"] = {"opacity": [[80, 0], [255, 0.4]]}
    elif mode != "composite":
        volume |= {"shading": False, "blend": rng.choice(["add", "over"])}
        look["opacity"] = [[look["opacity"][0][0], 0], [look["opacity"][2][0], 0.5]]
    elif rng.random() < 0.5:
        width = look["opacity"][2][0] - look["opacity"][0][0]
        look["gradient_opacity"] = [[0, 0.1], [width / 10, 1]]
    return volume | {"mode": mode}


def mixed_scene(harness, seed, size=(101, 67)):
    """Any mix of modes, cuts, masks, painters, slices and lights."""
    rng = np.random.default_rng(seed)
    volumes = []
    for i in range(2 + seed % 3):
        mode = MODES[(seed + 3 * i) % len(MODES)]
        volume = in_mode(harness, rng, mode, TYPES[(seed + i) % len(TYPES)]) | random_cuts(rng)
        if mode != "average" and rng.random() < 0.3:
            volume["color_by"] = {"volume": rng.choice(["regions", "map"])}
        volumes.append(volume)
    scene = {
        "image": {"size": list(size), "background": [0.1, 0.1, 0.2, [1, 0][seed % 2]]},
        "camera": random_camera(rng, [55, 45, 8][seed % 3]),
        "volumes": [
            *volumes,
            in_mode(harness, rng, "labels", "uint8") | {"name": "regions", "visible": False},
            random_volume(harness, rng, "int16") | {"name": "map", "visible": False},
        ],
    }
    if seed % 4 == 1:
        scene["slices"] = [
            random_plane(rng) | random_cuts(rng) | {"volume": v, "opacity": 0.7} for v in (0, 1)
        ]
    if seed % 3 == 1:
        lights = [{"from": rng.normal(size=3).tolist()}]
        scene["lights"] = {"directional": lights, "ambient_occlusion": True, "resolution": 24}
    return scene


def remapped_scene(harness, seed, size=(101, 67)):
    """A mixed scene with thresholds, bent scales, NaN, and the options of each mode."""
    scene, rng = mixed_scene(harness, seed, size), np.random.default_rng([seed, 1])
    signed = (blobs(rng, (22, 25, 24)) ** 3 - blobs(rng, (22, 25, 24)) ** 3).astype(np.float32)
    signed[np.abs(signed) < 0.02] = [0, np.nan, 0][seed % 3]
    look = {"color": "RdBu", "range": [-0.8, 0.8], "threshold": [0.2, 0][seed % 4 == 3]}
    field = harness.volume(signed, origin=[-12, -12, -10], transfer=look | {"nan": "lime"})
    peaks = field | {"mode": "mip", "signed": True, "attenuation": [0, 0.05][seed % 2]}
    peaks |= {"transfer": look | {"opacity": 0.5}, "blend": rng.choice(["add", "over", "max"])}
    peaks["interpolation"] = "nearest" if seed % 5 == 0 else "linear"
    shells = field | {"mode": "isosurface", "isovalue": [-0.3, "90%"], "caps": seed % 2 == 0}
    shells |= {"color_by": {"volume": "field", "depth": 3}, "clip": random_plane(rng)}
    shells["transfer"] = {"opacity": 0.3, "nan": "red"}
    for volume in scene["volumes"][:-2]:
        mode = volume["mode"]
        if mode == "mip":
            volume |= {"attenuation": 0.1, "blend": "max"}
        if mode in ("composite", "labels", "rgb"):
            volume["color_by"] = {"volume": "field", "depth": 2}
        if mode not in ("labels", "rgb"):
            volume["transfer"] |= {"gamma": rng.uniform(0.5, 2), "scale": "symlog"}
    scene["volumes"] += [field | {"name": "field", "visible": False}, peaks, shells]
    plane = random_plane(rng) | {"volume": "field", "transfer": field["transfer"], "opacity": 0.4}
    return scene | {"slices": [*scene.get("slices", []), plane]}


def fine_scene(harness, seed, size=(101, 67)):
    """A mixed scene in fine quality, with cubic interpolation and smooth labels here and there."""
    scene, rng = mixed_scene(harness, seed, size), np.random.default_rng([seed, 2])
    for volume in scene["volumes"]:
        if volume.get("interpolation") == "nearest" or rng.random() < 0.6:
            continue
        volume |= {"smooth": True} if volume.get("mode") == "labels" else {"interpolation": "cubic"}
    return scene | {"render": {"quality": "fine"}}
