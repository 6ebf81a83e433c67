"""Runs mvrender as a user does, on scenes and volumes written to a scratch folder."""

import itertools
import json
import math
import os
import re
import resource
import shlex
import subprocess
import zlib
from pathlib import Path

import numpy as np
import png
import pytest

ROOT = Path(__file__).resolve().parent.parent
COMMAND = shlex.split(os.environ.get("MVRENDER", shlex.quote(str(ROOT / "build/mvrender"))))
IS_SANITIZED = bool(os.environ.get("MVRENDER_SANITIZED"))
# Other people's files, which are not part of the project.
OUTSIDE_DATA = Path(os.environ.get("MVRENDER_TEST_DATA", ROOT.parent / "shared"))
TEMPLATES = Path("/usr/share/mricron/templates")

PROGRAM = Path(COMMAND[-1])
DICOM_MODULE = PROGRAM.parent / "mvrender-dicom.so"
HDF5_SONAME = PROGRAM.exists() and re.search(rb"libhdf5\w*\.so[.\d]*", PROGRAM.read_bytes())
needs_dicom = pytest.mark.skipif(not DICOM_MODULE.exists(), reason="the DICOM module is not built")
needs_hdf5 = pytest.mark.skipif(not HDF5_SONAME, reason="built without libhdf5")

FILTER_UP = 2

NARROW_TYPES = ["int8", "uint8", "int16", "uint16", "float32"]
TYPES = [*NARROW_TYPES, "int32", "uint32", "int64", "uint64", "float64"]


def mvrender(*arguments, command=COMMAND, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600} | options
    environment = os.environ | (env or {})
    return subprocess.run([*command, *map(str, arguments)], env=environment, check=False, **options)


def info(path):
    result = mvrender("info", path, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def existing(path):
    if not path.exists():
        pytest.skip(f"{path} is not here")
    return path


def read_voxels(path, *box):
    """The bytes that tests/read_voxels.c writes."""
    program = existing(PROGRAM.parent / "tests/read_voxels")
    return subprocess.check_output([program, path, *map(str, box)])


def quick_samples(data, height, info):
    """pypng undoes filters byte by byte. This does so at once, if all rows have the filter Up."""
    if info["interlace"] or info["bitdepth"] < 8:
        return None
    packed = b"".join(body for kind, body in png.Reader(bytes=data).chunks() if kind == b"IDAT")
    rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1)
    if (rows[:, 0] != FILTER_UP).any():
        return None
    return rows[:, 1:].cumsum(axis=0, dtype=np.uint8).view(f">u{info['bitdepth'] // 8}")


def cap():
    """For `preexec_fn`: little memory and little time."""
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28))
        resource.setrlimit(resource.RLIMIT_CPU, (3, 3))


def capped(*arguments):
    result = mvrender(*arguments, "--threads=1", preexec_fn=cap)
    return result.returncode, result.stderr.decode()


def read_png(source):
    """Rows, columns and channels, on a scale of 0 to 255 at either depth."""
    data = source if isinstance(source, bytes) else source.read_bytes()
    width, height, rows, info = png.Reader(bytes=data).read()
    samples = quick_samples(data, height, info)
    if samples is None:
        samples = np.array([np.asarray(row) for row in rows])
    pixels = samples.astype(float).reshape(height, width, info["planes"])
    return pixels / 257 if info["bitdepth"] == 16 else pixels


def premultiplied(picture):
    if picture.shape[-1] == 3:
        return picture
    return np.concatenate([picture[..., :3] * picture[..., 3:] / 255, picture[..., 3:]], -1)


def psnr(a, b):
    error = np.mean((premultiplied(a) - premultiplied(b)) ** 2)
    return 10 * math.log10(255**2 / error) if error else math.inf


def largest_difference(a, b):
    return np.abs(np.asarray(a) - np.asarray(b)).max()


def looking_down(height, size=(8, 8), centre=(0, 0), distance=100.0):
    """The image and camera of an orthographic view along -z, with x to the right and y up."""
    return {
        "image": {"size": list(size)},
        "camera": {
            "position": [*centre, distance],
            "target": [*centre, 0],
            "up": [0, 1, 0],
            "projection": "orthographic",
            "height": height,
        },
    }


class Harness:
    def __init__(self, folder, backend):
        self.folder, self.backend = folder, backend
        self.numbers = itertools.count()
        self.output = folder / "out.png"
        self.stats, self.said = None, ""

    def volume(self, voxels, **keys):
        """Write an array indexed [z, y, x], and return the scene's entry for it."""
        name = f"v{next(self.numbers)}.raw"
        voxels.tofile(self.folder / name)
        layout = {"size": list(voxels.shape[::-1]), "type": voxels.dtype.name}
        return {"file": name, "raw": layout} | keys

    def box(self, low, high, color, opacity, distance=1.0, shape=(3, 3, 3)):
        """A uniform medium that fills a box of the world."""
        spacing = (np.array(high, float) - low) / shape[::-1]
        return self.volume(
            np.ones(shape, np.uint8),
            spacing=spacing.tolist(),
            origin=(low + spacing / 2).tolist(),
            transfer={"color": color, "opacity": opacity, "distance": distance},
        )

    def write(self, scene):
        path = self.folder / "scene.json"
        text = json.dumps(scene) if isinstance(scene, dict) else scene
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def run(self, scene, *options, **settings):
        path = scene if isinstance(scene, Path) else self.write(scene)
        return mvrender(path, "-o", self.output, "--backend", self.backend, *options, **settings)

    def render(self, scene, *options, **settings):
        stats = self.folder / "stats.json"
        result = self.run(scene, "--stats", stats, *options, **settings)
        assert result.returncode == 0, result.stderr.decode() + result.stdout.decode()
        self.stats, self.said = json.loads(stats.read_text()), result.stderr.decode()

    def draw(self, scene, *options, **settings):
        self.render(scene, *options, **settings)
        return read_png(self.output)

    def draw_on_cpu(self, scene, *options):
        return self.draw(scene, *options, "--backend", "cpu")

    def refusal(self, scene, *options, code=2, **settings):
        """The one message of a run that must fail and leave the output as it was."""
        self.output.write_bytes(b"before")
        result = self.run(scene, *options, **settings)
        message = result.stderr.decode(errors="replace")
        assert result.returncode == code, message
        assert message.count("mvrender: ") == 1, message
        assert self.output.read_bytes() == b"before"
        assert not list(self.folder.glob(".mvrender*"))
        return message
