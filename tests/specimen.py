"""One asymmetric volume, for tests that write it in some format and expect it back."""

import json

import numpy as np

from harness import largest_difference, mvrender
from random_scenes import blobs

VOXELS = np.round(120 * blobs(np.random.default_rng(11), (6, 9, 11))).astype(np.int16)  # [z, y, x]
OTHER = VOXELS[::-1, ::-1].copy()
# Turned, mirrored and anisotropic, with axes at right angles so that a quaternion can hold it.
OBLIQUE = np.array([[0.8, -0.9, 0, 2], [0.6, 1.2, 0, -9], [0, 0, -2.5, 6], [0, 0, 0, 1]])
ALIGNED = np.diag([1.0, 1.5, 2.5, 1])
TO_LPS = np.diag([-1.0, -1, 1, 1])


def make_check(cpu):
    """A function which asserts that a file draws as VOXELS do under `affine`."""

    def draw(volume, **scene):
        volume["transfer"] = {"color": "turbo", "opacity": [[20, 0], [120, 0.4]], "distance": 1}
        camera = {"position": [35, 30, 25], "target": [3, 2, 3], "fov": 35}
        return cpu.draw(
            {"image": {"size": [40, 30]}, "camera": camera, "volumes": [volume]} | scene
        )

    def checker(name, affine=OBLIQUE, voxels=VOXELS, units="mm", **keys):
        expected = draw(cpu.volume(voxels, transform={"matrix": affine.tolist()}))
        assert expected.max() > 40
        assert largest_difference(draw({"file": str(name)} | keys, units=units), expected) <= 1

    return checker


def save(name, data):
    with open(name, "wb") as file:
        file.write(data.encode() if isinstance(data, str) else data)
    return name


def load(name):
    with open(name, "rb") as file:
        return file.read()


def info(name):
    """What `info --json` gives, with its remarks under "said"."""
    result = mvrender("info", name, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout) | {"said": result.stderr.decode()}
