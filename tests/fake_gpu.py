"""Runs the GPU's host side over fake_driver.c and fake_toolkit.c. Its pictures are black."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import COMMAND, existing, mvrender

FAKES = Path(COMMAND[-1]).parent / "tests"
REAL_TOOLKIT = ""
PREFER_GPU = ["--backend=auto", "--device=0"]  # however small the scene is


def fake_toolkit(*libraries):
    """A value for MVRENDER_TOOLKIT under which only the likes of nvrtc_12 are installed."""
    return ":".join(str(FAKES / f"fake_{name}") for name in libraries or ["nothing"])


def fake_gpu_env(driver="fake_driver", toolkit=None, **settings):
    """`settings` are the variables that the fakes' sources list."""
    folder = existing(FAKES / driver)
    return {
        "LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "MVRENDER_TOOLKIT": fake_toolkit("nvrtc_13", "linker_13") if toolkit is None else toolkit,
    } | {name: str(value) for name, value in settings.items()}


@dataclass
class Outcome:
    code: int
    printed: str
    said: str

    @property
    def stats(self):
        return json.loads(self.printed)

    @property
    def messages(self):
        return [line for line in self.said.splitlines() if line.startswith("mvrender: ")]


class FakeGpu:
    def __init__(self, harness):
        self.harness = harness
        self.scene = self.scene_of(6)

    def scene_of(self, side):
        """Two volumes, of which the first is `side` voxels long, wide and high."""
        volumes = [
            self.harness.volume(np.full([length] * 3, 9, kind), transfer={"opacity": 0.1})
            for length, kind in ((side, "int16"), (5, "float64"))
        ]
        return {"image": {"size": [48, 36]}, "volumes": volumes}

    def run(self, *arguments, command=COMMAND, **settings):
        """Also checks that nothing is left on the device."""
        result = mvrender(*arguments, command=command, env=fake_gpu_env(**settings))
        assert b"leaked" not in result.stderr
        return Outcome(result.returncode, result.stdout.decode(), result.stderr.decode())

    def arguments(self, scene=None):
        scene = scene or self.scene
        path = scene if isinstance(scene, Path) else self.harness.write(scene)
        return [path, "-o", self.harness.output, "--backend=cuda", "--stats=-"]

    def draw(self, *options, scene=None, **settings):
        return self.run(*self.arguments(scene), *options, **settings)

    def module(self, *options, **settings):
        """What the driver is given when the cache is empty."""
        image = self.harness.folder / "image"
        cache = self.harness.folder / f"cache{next(self.harness.numbers)}"
        outcome = self.draw(*options, FAKE_IMAGE=image, MVRENDER_CACHE=cache, **settings)
        assert outcome.code == 0, outcome.said
        return image.read_text("latin-1")
