"""What a scene's keys come to mean, as --print-scene shows it."""

import json
import math

import numpy as np
import pytest

from harness import mvrender

RAMP = np.arange(1, 1001, dtype=np.int16).reshape(10, 10, 10)
REGIONS = (RAMP // 400).astype(np.uint8)
LISTING = json.loads(mvrender("presets", "--json").stdout)
PRESETS = [preset["name"] for preset in LISTING["presets"]]


def printed(cpu, scene):
    result = mvrender(cpu.write(scene), "--print-scene")
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)


def printed_volume(cpu, **keys):
    return printed(cpu, {"volumes": [cpu.volume(RAMP, **keys)]})["volumes"][0]


def values(points):
    return np.array([point[0] for point in points])


def everything(cpu):
    (cpu.folder / "names.ctbl").write_text("1 core 255 0 0 255\n2 rim 0 255 0 255\n")
    wedge = {"all": [{"normal": "right"}, {"normal": [0, 1, 1], "point": [5, 5, 5]}]}
    curves = {"color": "magma_r", "opacity": [[10, 0], [900, 0.2]], "scale": "log"}
    labels = {"table": "names.ctbl", "show": ["core", 2], "colors": {"rim": "#fc0", "1": "red"}}
    hidden = {"visible": False}
    volumes = [
        cpu.volume(RAMP, name="ramp", transfer=curves | {"gradient_opacity": [[0, 0], [90, 1]]}),
        cpu.volume(REGIONS, name="atlas", mode="labels", labels=labels, clip=[wedge, wedge]),
        cpu.volume(RAMP, mode="mip", blend="over", transfer="pet", crop=[[1, 2, 3], [4, 5, 6]]),
        cpu.volume(RAMP, mode="isosurface", isovalue=300.5, color_by={"volume": "RAMP"}),
        cpu.volume(RAMP, transfer="mr", mask={"volume": 1, "labels": "rim", "invert": True}),
        cpu.volume(RAMP, transfer={"preset": "fluorescence", "color": "lime"}) | hidden,
        cpu.volume(RAMP, transfer={"preset": "ct-bone", "range": [5, "99.5%"]}) | hidden,
    ]
    return {
        "image": {"size": [48, 24]},
        "camera": {"views": ["left", "+z"], "fit": "content"},
        "clip": {"normal": [1, 2, 3], "point": [8, 8, 8]},
        "lights": {
            "directional": [{"from": [1, 2, 3], "color": "gold", "shadows": False}],
            "ambient_occlusion": {"strength": 0.5, "radius": 2},
            "resolution": 16,
        },
        "slices": [{"volume": "ramp", "normal": "coronal", "opacity": 0.5, "clip": wedge}],
        "volumes": volumes,
    }


def test_a_printed_scene_keeps_every_key(cpu):
    scene = printed(cpu, everything(cpu))
    ramp, atlas, mip, surface, masked, *_ = scene["volumes"]
    root_half = pytest.approx(math.sqrt(0.5))
    assert scene["camera"]["views"] == ["left", "superior"]
    assert scene["clip"][0]["normal"] == pytest.approx(np.array([1, 2, 3]) / math.sqrt(14))
    assert scene["lights"]["ambient_occlusion"] == {"strength": 0.5, "radius": 2}
    assert scene["lights"]["directional"][0]["shadows"] is False
    assert scene["slices"][0]["normal"] == [0, 1, 0]
    assert (ramp["transfer"]["scale"], ramp["transfer"]["color"]) == ("log", "magma_r")
    assert ramp["transfer"]["gradient_opacity"] == [[0, 0], [90, 1]]
    assert atlas["labels"]["table"] == str(cpu.folder / "names.ctbl")
    assert atlas["labels"]["show"] == ["core", 2]
    assert atlas["labels"]["colors"] == {"rim": "#ffcc00", "1": "#ff0000"}
    normals = [[plane["normal"] for plane in wedge["all"]] for wedge in atlas["clip"]]
    assert normals == [[[1, 0, 0], [0, root_half, root_half]]] * 2
    assert (mip["mode"], mip["blend"], mip["crop"]) == ("mip", "over", [[1, 2, 3], [4, 5, 6]])
    assert (surface["isovalue"], surface["color_by"]["volume"]) == (300.5, "RAMP")
    assert masked["mask"] == {"volume": 1, "labels": ["rim"], "invert": True}


def test_a_printed_scene_prints_and_draws_the_same(cpu):
    scene = everything(cpu)
    once = printed(cpu, scene)
    assert printed(cpu, once) == once
    picture = cpu.draw(scene)
    assert picture.std() > 10
    assert (cpu.draw(once) == picture).all()


def test_a_hidden_volume_keeps_its_preset_when_printed(cpu):
    volume = cpu.volume(RAMP, transfer={"preset": "ct-bone", "range": [5, 800]})
    scene = printed(cpu, {"volumes": [volume | {"visible": False}, cpu.volume(RAMP)]})
    scene["volumes"][0]["visible"] = True
    assert printed(cpu, scene)["volumes"][0] == printed(cpu, {"volumes": [volume]})["volumes"][0]


@pytest.mark.parametrize(
    ("lights", "headlight"),
    [
        ({"ambient_occlusion": True}, 1),
        ({"directional": [{"from": "left"}]}, 0.35),
        ({"headlight": 0.7, "directional": [{"from": "left"}]}, 0.7),
    ],
)
def test_the_headlight_dims_by_default_among_other_lights(cpu, lights, headlight):
    scene = {"lights": lights | {"resolution": 16}, "volumes": [cpu.volume(RAMP)]}
    assert printed(cpu, scene)["lights"]["headlight"] == headlight


def test_presets_lists_each_preset_with_a_line_and_every_colour_map():
    text = mvrender("presets").stdout.decode()
    assert {"ct-bone", "ct-soft-tissue", "ct-lung", "ct-angio", "mr", "pet"} <= set(PRESETS)
    assert {"gray", "viridis", "turbo", "coolwarm"} <= set(LISTING["color_maps"])
    lines = [line.split(maxsplit=1) for line in text.splitlines()]
    assert all([preset["name"], preset["summary"]] in lines for preset in LISTING["presets"])
    assert ", ".join(LISTING["color_maps"]) in text


@pytest.mark.parametrize("mode", ["composite", "mip"])
@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_shows_something_and_prints_as_plain_points(cpu, name, mode):
    radius = np.linalg.norm(np.indices((24, 24, 24)) - 11.5, axis=0)
    ball = np.maximum(1500 - 220 * radius, -1000).astype(np.int16)
    volume = cpu.volume(ball, spacing=[4, 4, 4], transfer=name.upper(), mode=mode)
    scene = {"image": {"size": [32, 32]}, "volumes": [volume]}
    picture, plain = cpu.draw(scene), printed(cpu, scene)
    assert picture.max() > 25
    assert (picture[0, 0] == 0).all()
    assert "preset" not in plain["volumes"][0]["transfer"]
    assert (cpu.draw(plain) == picture).all()


def test_keys_beside_a_preset_override_only_themselves(cpu):
    alone = printed_volume(cpu, transfer="ct-bone")["transfer"]
    own = {"color": "#00ff00", "distance": 7}
    assert printed_volume(cpu, transfer=own | {"preset": "ct-bone"})["transfer"] == alone | own


def test_a_range_stretches_a_presets_points(cpu):
    alone = printed_volume(cpu, transfer="ct-bone")["transfer"]
    moved = printed_volume(cpu, transfer={"preset": "ct-bone", "range": [-5, 15]})["transfer"]
    for key in ("color", "opacity"):
        expected = np.interp(values(alone[key]), alone["range"], [-5, 15])
        assert values(moved[key]) == pytest.approx(expected)
        assert [point[1] for point in moved[key]] == [point[1] for point in alone[key]]


def test_a_ct_preset_absorbs_by_the_millimetre_in_any_unit(cpu):
    volume = cpu.volume(RAMP, transfer="ct-bone")
    mm, um = (printed(cpu, {"units": unit, "volumes": [volume]}) for unit in ("mm", "um"))
    distance = mm["volumes"][0]["transfer"]["distance"]
    assert um["volumes"][0]["transfer"]["distance"] == pytest.approx(1000 * distance)


def test_a_relative_preset_follows_the_scale_of_the_data(cpu):
    scenes = [
        {"image": {"size": [24, 24]}, "volumes": [cpu.volume(voxels, transfer="mr", spacing=size)]}
        for voxels, size in [(RAMP.astype(np.float32), [1] * 3), (RAMP / np.float32(64), [8] * 3)]
    ]
    small, large = map(cpu.draw, scenes)
    assert small.max() > 100
    assert np.abs(small - large).max() <= 1


def test_a_volumes_own_shading_wins_over_its_presets_in_either_order(cpu):
    assert printed_volume(cpu, transfer="ct-bone")["shading"]
    assert printed_volume(cpu, transfer="ct-bone", shading=False)["shading"] is False
    assert printed_volume(cpu, shading=False, transfer="ct-bone")["shading"] is False


def test_a_ct_preset_is_its_usual_window_on_a_projection_and_a_slice(cpu):
    volume = cpu.volume(RAMP, transfer="ct-soft-tissue", mode="mip")
    scene = {"volumes": [volume], "slices": [{"normal": "axial", "transfer": "ct-lung"}]}
    scene = printed(cpu, scene)
    for part, (level, width) in [("volumes", (40, 400)), ("slices", (-600, 1500))]:
        transfer = scene[part][0]["transfer"]
        assert transfer["color"] == "gray"
        assert transfer["range"] == [level - width / 2, level + width / 2]


SLICER_FILE = "0\n1\n0.6\n0.3\n0.1\n5\n4 100 0 500 0.25\n4 0 1 255 1\n8 0 1 0 0 1000 0 0 1\n"


def test_a_file_brings_its_shading_and_interpolation_unless_the_volume_has_its_own(cpu):
    (cpu.folder / "a.vp").write_text(SLICER_FILE)
    volume = printed_volume(cpu, transfer={"file": "a.vp"})
    assert volume["transfer"]["opacity"] == [[100, 0], [500, 0.25]]
    assert (volume["interpolation"], volume["shading"]["diffuse"]) == ("nearest", 0.6)
    volume = printed_volume(cpu, interpolation="linear", transfer={"file": "a.vp"}, shading=False)
    assert (volume["interpolation"], volume["shading"]) == ("linear", False)


@pytest.mark.parametrize("keys", [{"mode": "mip"}, {"mode": "isosurface", "isovalue": 300}])
def test_a_projection_and_a_surface_take_a_files_colours_and_span_only(cpu, keys):
    (cpu.folder / "a.vp").write_text(SLICER_FILE)
    own = {"color": [[0, "red"], [1000, "blue"]], "range": [100, 500]}
    from_file = printed_volume(cpu, transfer={"file": "a.vp"}, **keys)
    by_hand = printed_volume(cpu, transfer=own, **keys)
    assert from_file["transfer"] == by_hand["transfer"]
    assert from_file.get("shading") == by_hand.get("shading")


@pytest.mark.parametrize(
    ("name", "shows"), [("Cut", False), ("cut", True), ("OTHER", False), (2, True)]
)
def test_a_name_means_the_exact_match_before_any_other_letter_case(cpu, name, shows):
    empty, full = np.zeros_like(REGIONS), np.ones_like(REGIONS)
    volumes = [cpu.volume(full, transfer={"opacity": 1}, mask={"volume": name})]
    for voxels, called in [(empty, "Cut"), (full, "cut"), (empty, "other")]:
        volumes.append(cpu.volume(voxels, name=called, visible=False))
    assert cpu.draw({"image": {"size": [8, 8]}, "volumes": volumes}).any() == shows


def test_the_most_volumes_can_each_name_another(cpu):
    count = 2**16
    volumes = [
        {"file": "a", "name": f"v{v}", "color_by": {"volume": f"V{(v + 1) % count}"}}
        for v in range(count)
    ]
    volumes[-1]["color_by"]["volume"] = "w0"
    message = cpu.refusal({"volumes": volumes}, timeout=60)
    assert f"volumes[{count - 1}].color_by.volume: unknown volume 'w0'" in message
