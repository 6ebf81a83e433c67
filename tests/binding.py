"""Imports the Python package over the library that lies beside the program under test."""

import os
import subprocess
import sys

import pytest

from harness import IS_SANITIZED, PROGRAM, ROOT

LIBRARY = PROGRAM.absolute().parent / "libmvrender.so"
if IS_SANITIZED or not LIBRARY.exists():
    pytest.skip("there is no library that Python can load", allow_module_level=True)
os.environ["MVRENDER_LIBRARY"] = str(LIBRARY)

import mvrender.testing  # noqa: E402

__all__ = ["mvrender", "start_python"]


def start_python(code, *arguments, **options):
    """Starts a process that has imported numpy as np, and mvrender."""
    command = [sys.executable, "-W", "ignore", "-c", f"import mvrender, numpy as np\n{code}"]
    path = os.pathsep.join([str(ROOT / "src/python"), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [*command, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
        **options,
    )
