"""Whole pictures against independent integrators."""

import pytest

import reference
from harness import OUTSIDE_DATA, existing, premultiplied, psnr, read_png
from random_scenes import random_scene

LEAST_DB = {"cpu": 48, "cuda": 45}


def psnr_against(harness, scene):
    picture, expected = premultiplied(harness.draw(scene)), reference.render(scene, harness.folder)
    assert expected[..., :3].std(axis=(0, 1)).max() > 3, "the scene shows nothing"
    return min(
        psnr(picture[..., first:][..., :3], expected[..., first:][..., :3]) for first in (0, -3)
    )


@pytest.mark.parametrize("seed", range(15))
def test_random_scenes_match_the_plain_integrator(harness, seed):
    assert psnr_against(harness, random_scene(harness, seed)) >= LEAST_DB[harness.backend]


@pytest.mark.parametrize(
    "name",
    [
        "single",
        "overlap",
        "nested",
        "inside",
        "shaded",
        "sheared",
        "transparent",
        "wide-types",
        "cuts",
        "mip",
    ],
)
def test_published_scenes_match_their_pictures(harness, name):
    scene = existing(OUTSIDE_DATA / "reference" / f"{name}.json")
    assert (
        psnr(harness.draw(scene), read_png(scene.with_suffix(".png"))) >= LEAST_DB[harness.backend]
    )
