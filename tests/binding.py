"""Imports the Python package over the library that lies beside the program under test, and
has what its tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import IS_SANITIZED, PROGRAM, ROOT, read_png
from harness import mvrender as command

LIBRARY = PROGRAM.absolute().parent / "libmvrender.so"
if IS_SANITIZED or not LIBRARY.exists():
    pytest.skip("there is no library that Python can load", allow_module_level=True)
os.environ["MVRENDER_LIBRARY"] = str(LIBRARY)

import mvrender.testing  # noqa: E402

__all__ = ["blobs", "drawn_by_command", "mvrender", "scene_of", "start_python"]


def blobs(shape=(10, 12, 14), kind="float32"):
    """A field without any symmetry."""
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape), indexing="ij")
    field = np.exp(-5 * ((x - 0.3) ** 2 + 2 * y**2 + (z + 0.2) ** 2))
    return (100 * field + 60 * np.exp(-20 * ((x + 0.5) ** 2 + (y - 0.5) ** 2 + z**2))).astype(kind)


def scene_of(data, **keys):
    source = {"file": str(data)} if isinstance(data, Path) else {"data": data}
    return {"image": {"size": [40, 30]}, "volumes": [source | {"mode": "mip"} | keys]}


def drawn_by_command(*arguments, scene=None):
    text = scene and json.dumps(scene).encode()
    result = command(*(arguments or ["-"]), "-o", "-", "--backend=cpu", input=text)
    assert result.returncode == 0, result.stderr
    assert read_png(result.stdout).std() > 1, "there is nothing to compare"
    return result.stdout


def start_python(code, *arguments, **options):
    """Starts a process that has imported numpy as np, and mvrender."""
    python = [sys.executable, "-W", "ignore", "-c", f"import mvrender, numpy as np\n{code}"]
    path = os.pathsep.join([str(ROOT / "src/python"), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [*python, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
        **options,
    )
