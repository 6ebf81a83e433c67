"""The renderer inside another program, which is embedding.c; and what it keeps from scene to scene."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from analytic_scenes import ball
from harness import COMMAND, IS_SANITIZED, existing, mvrender, read_png


def run_case(harness, case, **env):
    for name, value in (("a", 100), ("b", 0)):
        (harness.folder / name).mkdir()
        (harness.folder / name / "v.raw").write_bytes(bytes([value] * 64))
    program = existing(Path(COMMAND[-1]).parent / "tests/embedding")
    result = mvrender(
        case, harness.backend, command=[*COMMAND[:-1], program], cwd=harness.folder, env=env
    )
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def test_voxels_in_memory_are_drawn_into_a_buffer_with_a_stride(harness):
    run_case(harness, "voxels_in_memory")


def test_a_device_holds_several_plans_while_cameras_and_sizes_change(harness):
    run_case(harness, "several_worlds")


def test_two_contexts_have_their_own_roots_and_logs(harness):
    run_case(harness, "two_contexts")


def test_light_is_computed_again_only_if_it_changes(cpu):
    run_case(cpu, "reused_light")


def test_frames_share_a_plan_while_only_their_view_is_keyed(cpu):
    run_case(cpu, "shared_frames")


def test_a_locale_with_a_decimal_comma_changes_no_number(cpu):
    existing(Path("/usr/share/i18n/locales/de_DE"))
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", cpu.folder / "de"], check=True)
    header = "NRRD0004\ntype: float\ndimension: 3\nsizes: 2 1 1\nspacings: 0.5 1.5 2.5\nencoding: ascii\n"
    (cpu.folder / "v.nrrd").write_text(header + "\n0.5 100.5\n")
    printed = run_case(cpu, "decimal_comma", LOCPATH=str(cpu.folder), LC_ALL="de")
    volume = json.loads(printed)["volumes"][0]
    assert volume["transfer"]["distance"] == pytest.approx((0.5 * 1.5 * 2.5) ** (1 / 3))
    assert volume["transfer"]["range"] == pytest.approx([0.25, 100])


def lit_scene(harness):
    radius, centred = ball(21)
    body = {"color": "red", "opacity": [[6, 0.5], [8, 0]], "gradient_opacity": [[0, 1], [9, 1]]}
    halves = np.broadcast_to(1 + (np.arange(21) > 10), radius.shape).astype(np.uint8)
    volumes = [
        harness.volume(
            radius, transfer=body, mask={"volume": 2, "labels": [1, 2]}, shading=True, **centred
        ),
        harness.volume(radius, mode="isosurface", isovalue=5, origin=[-4, -10, -20]),
        harness.volume(halves, visible=False, **centred),
        harness.volume(-radius, mode="mip", transfer={"range": ["95%", "100%"]}, origin=[0, 0, 0]),
    ]
    return {
        "image": {"size": [48, 40]},
        "camera": {"fit": "content"},
        "render": {"exact": True},
        "lights": {"directional": [{"from": "+z"}], "ambient_occlusion": True, "resolution": 16},
        "volumes": volumes,
    }


CHANGES = {
    "volumes.0.transfer.color": "blue",
    "volumes.0.transfer.opacity": [[6, 0.1], [8, 0]],
    "volumes.0.transfer.opacity.1.0": 10,
    "volumes.0.transfer.distance": 5,
    "volumes.0.transfer.gradient_opacity.0.1": 0,
    "volumes.0.mask.labels": [1],
    "volumes.0.mask.invert": True,
    "volumes.0.origin.0": -14,
    "volumes.0.crop": [[0, 0, 0], [10, 21, 21]],
    "volumes.0.transfer.threshold": 5,
    "volumes.0.transfer.gamma": 3,
    "volumes.1.isovalue": 8,
    "volumes.1.transfer.opacity": 0.3,
    "volumes.2.origin.1": 1,
    "volumes.3.transfer.range.0": "60%",
    "volumes.3.attenuation": 0.1,
    "volumes.3.signed": True,
    "clip": [{"normal": "+y"}],
    "lights.directional.0.from": "+x",
    "lights.ambient_occlusion.radius": 9,
    "lights.ambient_occlusion.strength": 0.4,
    "lights.resolution": 24,
    "image.size": [30, 50],
}


@pytest.mark.skipif(IS_SANITIZED, reason="too slow under sanitizers")
def test_what_is_cached_from_one_scene_never_shows_in_the_next(harness):
    scene = harness.write(lit_scene(harness))
    sets = [one for path, value in CHANGES.items() for one in ({}, {path: value})]
    jobs = "".join(json.dumps({"scene": str(scene), "set": one}) + "\n" for one in sets)
    names = harness.folder / "{index}.png"
    mvrender(
        "batch", "-", "-o", names, "--backend", harness.backend, input=jobs.encode()
    ).check_returncode()
    unchanged = harness.draw_on_cpu(scene)
    for index, (path, value) in enumerate(CHANGES.items()):
        alone = harness.draw_on_cpu(scene, f"--set={path}={json.dumps(value)}")
        assert not np.array_equal(alone, unchanged), path
        assert np.array_equal(read_png(harness.folder / f"{2 * index}.png"), unchanged), path
        assert np.array_equal(read_png(harness.folder / f"{2 * index + 1}.png"), alone), path


def test_a_keyed_azimuth_draws_the_pictures_of_a_turntable(harness):
    scene = lit_scene(harness)
    film = scene | {"frames": {"count": 6, "keys": {"camera.azimuth": [[0, 30], [6, 390]]}}}
    pictures = [harness.run(film, "-o", "-"), harness.run(scene, "--turntable=6", "-o", "-")]
    assert pictures[0].stdout.count(b"IEND") == 6
    assert pictures[0].stdout == pictures[1].stdout
