"""The example scenes of scenes/."""

import json

import pytest

from harness import ROOT, existing

EXAMPLES = sorted((ROOT / "scenes").glob("*.json"))
each_example = pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)

SIXTEEN_BITS = "--set=image.bit_depth=16"


def files_of(path):
    return [path.parent / volume["file"] for volume in json.loads(path.read_text())["volumes"]]


def complete(path):
    """The scene, unless this machine lacks its data."""
    for file in files_of(path):
        existing(file)
    return path
