"""Small seeded scenes whose pixels are pinned by digests. Run this file to store new digests.

The voxels come from integer arithmetic and the numbers from `random.random`, whose sequence Python
guarantees, so neither depends on NumPy's version or on libm.
"""

import json
import random
import tempfile
from pathlib import Path

import nibabel
import numpy as np

from block_files import save_pyramid
from harness import ROOT, TYPES, Harness
from pictures import digest

DIGESTS = ROOT / "tests/pinned.json"
DEPTHS = (8, 16)
PEAK = 1000

# The values that a field's 0 and PEAK become.
SPANS = {
    "int8": (-125, 125),
    "uint8": (0, 250),
    "int16": (-1000, 3000),
    "uint16": (0, 60000),
    "float32": (-2, 6),
    "int32": (-70000, 70000),
    "uint32": (0, 4 * 10**9),
    "int64": (-(10**12), 10**12),
    "uint64": (0, 10**15),
    "float64": (1, 2),
}


class Dice:
    def __init__(self, seed):
        self.share = random.Random(seed).random

    def between(self, low, high):
        return round(low + (high - low) * self.share(), 3)

    def below(self, count):
        return int(count * self.share())

    def pick(self, choices):
        return choices[self.below(len(choices))]

    def triple(self, low, high):
        return [self.between(low, high) for _ in range(3)]

    def shape(self, least=12, most=24):
        return [least + self.below(most - least) for _ in range(3)]


def bumps(dice, shape, reach=30):
    """Whole numbers from 0 to PEAK, indexed [z, y, x]. With the default reach they are 0 in the two
    outer voxels of each side; above 45 they touch the box."""
    axes = np.ix_(*(np.arange(n, dtype=np.int64) * 100 // (n - 1) - 50 for n in shape))
    field = 0
    for _ in range(3):
        squares = sum((axis - (dice.below(21) - 10)) ** 2 for axis in axes)
        field = field + np.maximum(reach**2 - squares, 0)
    return field * PEAK // field.max()


def stored(field, kind):
    low, high = SPANS[kind]
    if kind.startswith("float"):
        return (low + (high - low) * field / PEAK).astype(kind)
    return (low + (high - low) * field // PEAK).astype(kind)


def placed(harness, dice, voxels):
    sizes = voxels.shape[::-1]
    spacing = [dice.between(22, 30) / n for n in sizes]
    return harness.volume(
        voxels,
        spacing=spacing,
        origin=[-step * (n - 1) / 2 for step, n in zip(spacing, sizes, strict=True)],
        transform={
            "rotate": {"axis": dice.triple(0.1, 1), "degrees": dice.between(0, 180)},
            "translate": dice.triple(-3, 3),
        },
    )


def value(kind, share):
    low, high = SPANS[kind]
    return low + (high - low) * share


def medium(harness, dice, kind, reach=30, densest=0.5, shape=None):
    voxels = stored(bumps(dice, shape or dice.shape(), reach), kind)
    at = [value(kind, share) for share in (dice.between(0.1, 0.3), dice.between(0.4, 0.6), 0.95)]
    transfer = {
        "color": [[v, dice.triple(0.1, 1)] for v in at],
        "opacity": [[at[0], 0], [at[1], dice.between(0, densest / 2)], [at[2], densest]],
    }
    return placed(harness, dice, voxels) | {"transfer": transfer}


def plain(harness, dice, kind):
    volume = medium(harness, dice, kind, 60)
    volume["transfer"]["color"] = dice.triple(0.2, 1)
    return [volume]


def ramp(harness, dice, kind, densest=0.3):
    volume = medium(harness, dice, kind, 60, shape=dice.shape(24, 40))
    rise = [[value(kind, 0.05), 0], [value(kind, 1), densest]]
    return [volume | {"transfer": {"color": dice.triple(0.2, 1), "opacity": rise}}]


def haze(harness, dice, kind):
    return ramp(harness, dice, kind, 0.03) + ramp(harness, dice, "uint8", 0.02)


def shaded(harness, dice, kind):
    return [medium(harness, dice, kind) | {"shading": True}]


def shaded_to_the_box(harness, dice, kind):
    return [medium(harness, dice, kind, 80) | {"shading": True}]


def nearest(harness, dice, kind):
    return [medium(harness, dice, kind, 60) | {"interpolation": "nearest"}]


def edges(harness, dice, kind):
    volume = medium(harness, dice, kind)
    steep = (value(kind, 1) - value(kind, 0)) / 10
    volume["transfer"]["gradient_opacity"] = [[0, 0.1], [steep, 1]]
    return [volume]


def with_nan(harness, dice, kind):
    field = bumps(dice, dice.shape(), 60)
    voxels = np.where(field % 7 == 3, np.nan, field).astype(np.float32)
    transfer = {"color": "viridis", "opacity": 0.1, "range": [0, PEAK]}
    return [placed(harness, dice, voxels) | {"transfer": transfer}]


def isosurface(harness, dice, kind):
    volume = medium(harness, dice, kind)
    volume["transfer"]["opacity"] = dice.pick([0.4, 1])
    return [volume | {"mode": "isosurface", "isovalue": value(kind, dice.between(0.2, 0.6))}]


def glassy(harness, dice, kind):
    volumes = [isosurface(harness, dice, kind)[0] for _ in range(8)]
    return [volume | {"transfer": volume["transfer"] | {"opacity": 0.2}} for volume in volumes]


def labels(harness, dice, kind):
    volume = placed(harness, dice, (bumps(dice, dice.shape()) // 210).astype(kind))
    return [volume | {"mode": "labels", "labels": {"opacity": dice.pick([0.1, 1])}}]


def rgb(harness, dice, kind):
    shape = dice.shape()
    colors = np.stack([bumps(dice, shape, 45) // 4 for _ in range(3)]).astype(np.uint8)
    volume = placed(harness, dice, colors[0])
    header = "NRRD0004\ntype: uint8\ndimension: 4\nsizes: {} {} {} 3\nencoding: raw\n"
    header += "kinds: domain domain domain list\n\n"
    path = harness.folder / volume["file"]
    path.write_bytes(header.format(*shape[::-1]).encode() + colors.tobytes())
    del volume["raw"]
    return [volume | {"mode": "rgb", "transfer": {"opacity": [[80, 0], [255, 0.4]]}}]


def projection(harness, dice, kind):
    volume = medium(harness, dice, kind, 60)
    transfer = {"color": "magma", "range": [value(kind, 0), value(kind, 0.8)], "opacity": 0.8}
    keys = {"mode": dice.pick(["mip", "minip", "average"]), "blend": dice.pick(["add", "over"])}
    return [volume | keys | {"transfer": transfer}]


def plane(dice):
    return {"normal": dice.triple(-1, 1), "point": dice.triple(-2, 2)}


def any_volume(harness, dice, kind):
    return dice.pick([plain, shaded, isosurface, labels, rgb, projection])(harness, dice, kind)[0]


def clipped(harness, dice, kind):
    wedge = {"all": [plane(dice) for _ in range(3)]}
    return [any_volume(harness, dice, kind) | {"clip": [dice.pick([plane(dice), wedge])]}]


def cropped(harness, dice, kind):
    return [any_volume(harness, dice, kind) | {"crop": [[0, 5, 2], [9, 12, 11]]}]


def masked(harness, dice, kind):
    mask = labels(harness, dice, "uint8")[0] | {"name": "mask", "visible": False}
    keys = {"volume": "mask", "invert": dice.share() < 0.3} | dice.pick([{}, {"labels": [1, 3]}])
    return [any_volume(harness, dice, kind) | {"mask": keys}, mask]


def colored_by(harness, dice, kind):
    source = dice.pick([labels, shaded])(harness, dice, "int16")[0]
    volume = dice.pick([plain, shaded, isosurface])(harness, dice, kind)[0]
    return [volume | {"color_by": {"volume": "map"}}, source | {"name": "map", "visible": False}]


def overlapping(harness, dice, kind):
    return [any_volume(harness, dice, other) for other in (kind, "uint8", dice.pick(TYPES))]


def sliced(harness, dice, kind):
    volume = any_volume(harness, dice, kind) | {"visible": dice.share() < 0.5}
    return {"volumes": [volume], "slices": [plane(dice), plane(dice) | {"opacity": 0.6}]}


def lit(harness, dice, kind):
    lights = {"directional": [{"from": dice.triple(-1, 1)}], "ambient_occlusion": True}
    volumes = isosurface(harness, dice, kind) + shaded(harness, dice, "uint8")
    return {"volumes": volumes, "lights": lights | {"resolution": 16}}


def fine(harness, dice, kind):
    volume = dice.pick([shaded_to_the_box, clipped, overlapping, masked])(harness, dice, kind)
    return {"volumes": volume, "render": {"quality": "fine"}}


def minified(harness, dice, kind):
    volume = medium(harness, dice, kind, 45, shape=[70, 90, 80]) | {"shading": True}
    return {"volumes": [volume], "render": {"quality": "fine"}}


def cubic(harness, dice, kind):
    return [any_volume(harness, dice, kind) | {"interpolation": "cubic"}]


def smoothed(harness, dice, kind):
    return [labels(harness, dice, kind)[0] | {"smooth": dice.pick([True, 2.5])}]


def extremes(harness, dice, kind):
    keys = [{"signed": True}, {"attenuation": 0.1}, {"blend": "max"}]
    return [projection(harness, dice, kind)[0] | {"mode": "mip"} | more for more in keys]


def painted(harness, dice, kind):
    source = with_nan(harness, dice, kind)[0] | {"name": "map", "visible": False}
    source["transfer"] |= {"nan": "red", "threshold": 100, "gamma": 0.7}
    keys = {"color_by": {"volume": "map", "depth": 2}, "caps": False, "clip": [plane(dice)]}
    return [isosurface(harness, dice, kind)[0] | keys, source]


def refined(harness, dice, kind):
    """The volume is one block, and another with smaller voxels lies within it."""
    volume = any_volume(harness, dice, kind)
    coarse = {key: volume.pop(key) for key in ("file", "raw")}
    patch = harness.volume(stored(bumps(dice, dice.shape()), kind), spacing=[0.4] * 3)
    volume.pop("spacing", None)
    return [volume | {"files": [coarse, patch | {"origin": dice.triple(2, 6)}]}]


def geometry(harness, dice, kind):
    """Each kind of primitive and of colour, within a haze."""

    def points(count):
        return [dice.triple(-4, 4) for _ in range(count)]

    mesh = {"vertices": points(6), "triangles": [[0, 1, 2], [1, 2, 3], [3, 4, 5]]}
    labels = nibabel.gifti.GiftiDataArray(np.arange(6, dtype="i4") % 3, "label")
    nibabel.save(nibabel.GiftiImage(darrays=[labels]), harness.folder / "a.label.gii")
    items = [
        mesh | {"scalars": "a.label.gii", "opacity": 0.7},
        {"points": points(6), "radius": 0.8, "scalars": list(range(6))},
        {"points": points(2), "radius": 1, "colors": ["red", "#00ff0080"]},
        {"lines": [points(4)], "radius": 0.4, "opacity": 0.5, "clip": [plane(dice)]},
    ]
    return {"volumes": haze(harness, dice, kind), "geometry": items}


def pyramid(harness, dice, kind):
    """A pixel is about two of the finest voxels wide, so the depth decides the level."""
    voxels = stored(bumps(dice, [104, 104, 104], 48), kind)
    path = save_pyramid(
        harness.folder / f"{next(harness.numbers)}.zarr",
        [voxels[::n, ::n, ::n] for n in (1, 2, 4)],
    )
    return [{"file": Path(path).name, "transfer": medium(harness, dice, kind)["transfer"]}]


def buckets(harness, dice, kind):
    keys = {"render": {"bucket_bytes": 1e6}, "image": {"size": [96, 72]}}
    return keys | {"volumes": pyramid(harness, dice, kind)}


def panels(harness, dice, kind):
    """Flat slices with contours and the outlines of geometry, and a view with axes, all without text."""
    volumes = [medium(harness, dice, kind), labels(harness, dice, "uint8")[0] | {"contour": True}]
    flat = [{"slice": side, "at": 0, "annotate": False} for side in ("axial", "coronal")]
    return geometry(harness, dice, kind) | {
        "volumes": volumes,
        "panels": [{}, *flat],
        "overlays": {"axes": {"titles": [""] * 3, "units": [""] * 3, "ticks": 0}},
    }


# Data of several kinds for the guess, from a field of bumps.
AUTOMATIC = {
    "constant": lambda field: field * 0 + 7,
    "sheet": lambda field: field[10:13],
    "ct": lambda field: np.select([field > 800, field > 0], [field, field // 10], -1000),
    "signed": lambda field: field - field[::-1, ::-1, ::-1],
    "region": lambda field: (field > 0) * 3,
    "glow": lambda field: (field > 0) * (100 + field % 9) + (field > 930) * 250,
    "bright": lambda field: (field > 0) * (500 + field // 4),
}


def automatic(name, mode="composite"):
    def make(harness, dice, kind):
        voxels = AUTOMATIC[name](bumps(dice, dice.shape(24, 32), 38))
        return [placed(harness, dice, voxels.astype(kind)) | {"mode": mode}]

    return make


EVERY_TYPE = [plain, ramp, haze, shaded, nearest, isosurface, labels, projection]
EVERY_TYPE += [clipped, cropped, masked, colored_by, overlapping, sliced]
SOME_TYPES = [shaded_to_the_box, edges, with_nan, rgb, lit, glassy]
SOME_TYPES += [fine, minified, cubic, smoothed, extremes, painted, refined, geometry]
SOME_TYPES += [panels]
RECIPES = {
    **{f"{make.__name__}-{kind}": (make, kind) for make in EVERY_TYPE for kind in TYPES},
    **{f"{make.__name__}-{kind}": (make, kind) for make in SOME_TYPES for kind in TYPES[::2]},
    **{f"pyramid-{kind}": (pyramid, kind) for kind in ("int16", "uint32")},
    "buckets-float32": (buckets, "float32"),
    **{
        f"automatic-{name}-{mode}-{kind}": (automatic(name, mode), kind)
        for name in AUTOMATIC
        for mode, kind in [
            ("composite", "int16"),
            ("composite", "float32"),
            ("composite", "float64"),
            ("isosurface", "int16"),
            ("mip", "float32"),
            ("auto", "int16"),
        ]
    },
}


def scene_of(harness, name):
    make, kind = RECIPES[name]
    dice = Dice(name)
    made = make(harness, dice, kind)
    camera = {"azimuth": dice.between(0, 360), "elevation": dice.between(-70, 70)}
    camera |= {
        "zoom": dice.between(1.6, 3),
        "projection": dice.pick(["perspective", "orthographic"]),
    }
    image = {"size": [44, 36], "background": [*dice.triple(0, 0.3), dice.pick([1, 1, 0])]}
    return {"image": image, "camera": camera} | (
        made if isinstance(made, dict) else {"volumes": made}
    )


def digests_of(harness, name):
    scene = scene_of(harness, name)
    pictures = (harness.draw(scene, "--exact", f"--set=image.bit_depth={n}") for n in DEPTHS)
    return [digest([(257 * picture).round().astype("<u2").tobytes()]) for picture in pictures]


def main():
    old, new = json.loads(DIGESTS.read_text()), {}
    for name in RECIPES:
        with tempfile.TemporaryDirectory() as scratch:
            new[name] = digests_of(Harness(Path(scratch), "cpu"), name)
    lines = (f"  {json.dumps(name)}: {json.dumps(digests)}" for name, digests in new.items())
    DIGESTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print("Changed:", ", ".join(name for name in new if new[name] != old.get(name)) or "nothing")


if __name__ == "__main__":
    main()
