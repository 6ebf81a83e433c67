"""Rules about the source that docs/architecture.md states."""

import re

from studio import ROOT

LAYERS = [
    {"kernel"},
    {"base", "device"},
    {"scene", "volume", "image"},
    {"render"},
    {"overlay", "cpu", "host"},
    {"renderer"},
    {"batch"},
    {"cli"},
]
HEIGHTS = {folder: height for height, folders in enumerate(LAYERS) for folder in folders}
SOURCES = [*ROOT.glob("src/*/*"), *ROOT.glob("cuda/*/*")]


def test_includes_point_down():
    for path in SOURCES:
        for folder in re.findall(r'#include "(\w+)/', path.read_text()):
            assert folder == path.parent.name or HEIGHTS[folder] < HEIGHTS[path.parent.name], path
        assert path.parent.name != "kernel" or "#include <" not in path.read_text()


def test_no_transcendental_of_libm_is_on_the_way_to_a_pixel():
    call = re.compile(
        r"\b(a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|pow|cbrt|hypot|fma)f?\("
    )
    for path in SOURCES:
        assert path.parent.name in ("cli", "device") or not call.search(path.read_text()), path
