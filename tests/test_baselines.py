"""A green `mvrender test` means that neither the picture nor the data behind it has changed."""

import json
import re
import shutil
import struct
import subprocess
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from harness import COMMAND, ROOT, mvrender, read_png
from pinned import RECIPES, scene_of

AXES = np.meshgrid(*[np.linspace(-1, 1, 16)] * 3, indexing="ij")
BLOB = np.exp(-4 * ((AXES[0] - 0.2) ** 2 + AXES[1] ** 2 + 2 * AXES[2] ** 2)).astype("<f4")
BLOB /= BLOB.max()
BLOB[0, 0, 0] = 0


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "work/T").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    write_volume()


def write_volume(voxels=BLOB, spacing=1, origin=0, path="T/v.nrrd"):
    Path(path).write_bytes(
        f"NRRD0004\ntype: float\ndimension: 3\nsizes: {' '.join(map(str, voxels.shape[::-1]))}\n"
        f"space: RAS\nspace directions: ({spacing},0,0) (0,{spacing},0) (0,0,{spacing})\n"
        f"space origin: ({origin},0,0)\nendian: little\nencoding: raw\n\n".encode()
        + voxels.astype("<f4").tobytes()
    )


def write_scene(path="T/s.json", volume=None, **keys):
    Path(path).parent.mkdir(exist_ok=True)
    volumes = [{"file": "../T/v.nrrd"} | (volume or {})]
    Path(path).write_text(json.dumps({"image": {"size": [40, 32]}, "volumes": volumes} | keys))


def run(*arguments, code):
    """Each test's line of JSON, by its name."""
    result = mvrender("test", *(arguments or ["T"]), "--json", "--backend=cpu")
    assert result.returncode == code, result.stderr
    return {line["name"]: line for line in map(json.loads, result.stdout.splitlines())}


def update(*arguments, code=0):
    return run(*(arguments or ["T"]), "--update", code=code)


def refusal(*arguments):
    result = mvrender("test", *arguments, "--backend=cpu")
    assert result.returncode == 2
    return result.stderr.decode()


def chunks_of(path):
    data, at = Path(path).read_bytes(), 8
    while at < len(data):
        size = struct.unpack_from(">I", data, at)[0]
        yield data[at + 4 : at + 8 + size]
        at += 12 + size


def text_of(key, path="T/s.png"):
    start = b"tEXt" + key.encode() + b"\0"
    return next(c.removeprefix(start) for c in chunks_of(path) if c.startswith(start)).decode()


def set_text(key, text, path="T/s.png"):
    """Replaces the value of a tEXt chunk, or with None removes the chunk."""
    start, data = b"tEXt" + key.encode() + b"\0", b"\x89PNG\r\n\x1a\n"
    for old in chunks_of(path):
        if old.startswith(start) and text is None:
            continue
        new = start + text.encode() if old.startswith(start) else old
        data += struct.pack(">I", len(new) - 4) + new + struct.pack(">I", zlib.crc32(new))
    Path(path).write_bytes(data)


SCENES = {
    "automatic": {},
    "mip": {"volume": {"mode": "mip"}},
    "isosurface": {"volume": {"mode": "isosurface"}},
    "map": {"volume": {"transfer": {"color": "viridis"}}},
    "log": {"volume": {"transfer": {"color": "magma", "scale": "log"}}},
    "percentiles": {"volume": {"transfer": {"range": ["50%", "99%"]}}},
    "slice": {"volume": {"visible": False}, "slices": [{"normal": "+z"}]},
    "cut": {"camera": {"fit": "content"}, "clip": {"normal": "+x"}},
    "views": {"camera": {"views": ["left", "superior"], "projection": "orthographic"}},
    "film": {"frames": {"count": 2, "keys": {"camera.azimuth": [[0, 0], [1, 40]]}}},
}
CHANGES = {
    "values": ({"voxels": BLOB * 1000}, "has values from 0 to 1000 (was 0 to 1)"),
    "place": ({"origin": 5}, "has its centre moved by (5, 0, 0)"),
    "spacing": ({"spacing": 2}, "has a spacing of 2 x 2 x 2 (was 1 x 1 x 1)"),
    "size": ({"voxels": BLOB[:8]}, "has 16 x 16 x 8 voxels (was 16 x 16 x 16)"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("scene", SCENES)
def test_changed_data_shows_in_the_pixels_and_is_named(scene, change):
    write_scene(**SCENES[scene])
    update()
    assert {(test["verdict"], test["message"]) for test in run(code=0).values()} == {
        ("passed", None)
    }
    keys, words = CHANGES[change]
    write_volume(**keys)
    for test in run("T", "--max-difference=2", code=1).values():
        assert (test["verdict"], test["max_difference"] > 2) == ("different", True)
        assert words in test["data_changes"]


def test_stored_choices_draw_every_kind_of_scene_to_the_bit(cpu):
    names = RECIPES.keys() - {"automatic-constant-isosurface-int16"}  # which has no surface
    for name in names:
        folder = cpu.folder / "all" / name
        folder.mkdir(parents=True)
        scene = scene_of(cpu, name)
        scene["image"]["bit_depth"] = 16
        (folder / "s.json").write_text(json.dumps(scene))
        for word in set(re.findall(r'"(?:file|scalars)": "([^"]+)"', json.dumps(scene))):
            source = cpu.folder / word
            (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / word)
    folders = sorted(cpu.folder.glob("all/*"))
    update(*folders)
    tests = run(*folders, code=0)
    assert [test["message"] for test in tests.values()] == [None] * len(names)


def test_both_reports_say_how_the_data_has_changed():
    write_scene()
    update()
    write_volume(BLOB * 1000)
    message = run("T", "--junit=j.xml", "--html=p.html", code=1)["s"]["message"]
    assert "volumes[0] " + CHANGES["values"][1] in message
    assert ElementTree.parse("j.xml").find(".//failure").text == message
    assert message in Path("p.html").read_text()


def test_a_small_change_of_the_data_is_within_a_tolerance():
    write_scene(volume={"mode": "mip"})
    update()
    write_volume(BLOB * 1.003)
    assert run(code=1)["s"]["max_difference"] == 1
    assert "1.003" in run("T", "--max-difference=1", code=0)["s"]["data_changes"]


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_the_first_value_that_is_not_finite_fails_though_no_pixel_shows_it(value, word):
    write_scene(volume={"transfer": {"opacity": [[0.5, 0], [1, 0.5]], "range": [0, 1]}})
    update()
    voxels = BLOB.copy()
    voxels[0, 0, 1:4] = value
    write_volume(voxels)
    test = run("T", "--max-pixels=100%", code=1)["s"]
    assert test["differing_pixels"] == 0
    assert f"has 3 {word} values (was 0)" in test["message"]
    update()
    voxels[0, 0, 4] = value
    write_volume(voxels)
    assert f"has 4 {word} values (was 3)" in run(code=0)["s"]["message"]


def test_padding_does_not_count_as_nan():
    write_scene()
    write_volume(np.where(AXES[0] < -0.9, 1e30, BLOB))
    update()
    figures = json.loads(text_of("Baseline"))["volumes"][0]
    assert (figures["nan"], figures["values"][1]) == ([0], pytest.approx(1e30))


def test_the_stored_looks_are_drawn_and_not_the_programs_own():
    write_scene(volume={"mode": "mip"})
    update()
    baseline = json.loads(text_of("Baseline"))
    baseline["guess"]["volumes"][0]["transfer"] = {"color": "red"}
    set_text("Baseline", json.dumps(baseline))
    run("T", "--results=out", code=1)
    result, reference = read_png(Path("out/s.result.png")), read_png(Path("T/s.png"))
    assert reference[..., 1].max() > 200
    assert (result[..., :3] == reference[..., :3] * [1, 0, 0]).all()


@pytest.mark.parametrize("edit", ["camera.fit=content", 'volumes.0.transfer.range=["0%","80%"]'])
def test_stored_choices_hide_no_edit_of_the_scene(edit):
    write_scene(**SCENES["percentiles"])
    update()
    assert run("T", "--set", edit, code=1)["s"]["max_difference"] > 20


def test_new_choices_hide_no_change_of_the_data():
    write_scene(volume={"mode": "mip", "transfer": {"range": ["0%", "100%"]}})
    update()
    write_scene(volume={"mode": "mip", "transfer": {"range": [0, "100%"]}})
    run(code=0)
    write_volume(BLOB * 1024)
    assert run(code=1)["s"]["differing_pixels"] == 0


def test_a_reference_is_the_same_from_any_folder():
    write_scene()
    update()
    shutil.copytree("T", "elsewhere/T", ignore=shutil.ignore_patterns("*.png"))
    update(Path("elsewhere/T").absolute())
    assert Path("elsewhere/T/s.png").read_bytes() == Path("T/s.png").read_bytes()
    assert "nrrd" not in text_of("Baseline")


def test_a_reference_without_a_baseline_passes_until_it_gets_one():
    write_scene()
    mvrender("T/s.json", "-o", "T/s.png", "--backend=cpu")
    assert "--update" in run(code=0)["s"]["message"]
    assert [update()["s"]["verdict"] for _ in range(2)] == ["updated", "passed"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-9],
        lambda text: "[]",
        lambda text: re.sub(r'"distance":\[.*?\]', '"distance":[0]', text),
        lambda text: re.sub(r'"range":\[.*?\]', '"range":[2,1]', text),
        lambda text: text.replace('"appearances":[', '"appearances":[null,'),
        lambda text: text.replace('"opacity":[', '"opacity":[[1e9,0],'),
    ],
)
def test_a_damaged_baseline_is_an_error_that_update_mends(damage):
    write_scene()
    update()
    set_text("Baseline", damage(text_of("Baseline")))
    assert "T/s.png: its baseline is damaged" in run(code=2)["s"]["message"]
    update()
    run(code=0)


@pytest.mark.parametrize(
    ("revision", "steps", "verdict"),
    [
        (3, 2, "passed"),
        (3, 3, "other revision"),
        (999, 2, "other revision"),
        (None, 2, "different"),
    ],
)
def test_only_an_earlier_revision_may_be_off_by_two(revision, steps, verdict):
    write_scene(image={"size": [40, 32], "background": "#000000"})
    update()
    if revision:
        set_text("Pixel revision", str(revision))
    write_scene(image={"size": [40, 32], "background": f"#0{steps}0000"})
    test = run(code=int(verdict != "passed"))["s"]
    assert (test["verdict"], test["max_difference"]) == (verdict, steps)
    assert ("--update" in test["message"]) == (verdict == "passed")


@pytest.mark.parametrize("keys", [{}, {"overlays": {"caption": "nothing"}}])
def test_an_empty_picture_is_no_reference(keys):
    write_scene(volume={"transfer": "ct-bone"}, **keys)
    assert update(code=1)["s"]["verdict"] == "empty"
    assert not Path("T/s.png").exists()
    mvrender("T/s.json", "-o", "T/s.png", "--backend=cpu")
    assert run("T", "--junit=j.xml", code=1)["s"]["verdict"] == "empty"
    assert "the picture is empty: " in ElementTree.parse("j.xml").find(".//system-err").text
    write_scene(volume={"visible": False}, **keys)
    update()
    run(code=0)


def test_single_scenes_and_several_folders():
    for path in "T/a.json", "T/b.json", "U/a.json":
        write_scene(path)
    assert list(update("T/b.json")) == ["b"]
    verdicts = {
        name: test["verdict"] for name, test in run("T", "U/", "./T/a.json", code=1).items()
    }
    assert verdicts == {"T/a": "missing", "T/b": "passed", "U/a": "missing"}
    assert "give a scene (*.json), or a folder" in refusal("T/b.png")


def test_the_folder_of_results_holds_just_the_failures():
    write_scene("T/a.json")
    write_scene("U/a.json")
    update("T", "U")
    write_scene("U/a.json", camera={"zoom": 2})
    run("T", "../work/U", "--results=out", code=1)
    found = sorted(str(path) for path in Path("out").rglob("*.png"))
    assert found == ["out/__/work/U/a.diff.png", "out/__/work/U/a.result.png"]
    update("U")
    assert (read_png(Path(found[1])) == read_png(Path("U/a.png"))).all()
    run("T", "../work/U", "--results=out", code=0)
    assert not list(Path("out").rglob("*.png"))
    assert "holds scenes" in refusal("T", "--results=./T/")


def test_references_that_have_lost_their_scene_are_named():
    write_scene(frames={"count": 3})
    write_scene("T/old.json")
    update()
    Path("T/old.json").unlink()
    write_scene(frames={"count": 2})
    shutil.copy("T/old.png", "T/logo.png")
    set_text("Pixel revision", None, "T/logo.png")
    for shard, expected in ("0/1", ["old", "s-0002"]), ("0/2", ["old", "s-0002"]), ("1/2", []):
        tests = run("T", "--shard", shard, "--junit=j.xml", code=0)
        assert [name for name in tests if tests[name]["verdict"] == "orphan"] == expected
        assert len(ElementTree.parse("j.xml").findall(".//skipped")) == len(expected)
    assert b"T/old.png" in mvrender("test", "T", "-q", "--backend=cpu").stderr
    assert list(run("T/s.json", code=0)) == ["s-0000", "s-0001"]


@pytest.mark.parametrize(
    "arguments", ["none", "T --wrong", "T --size=0", "T -o a.png", "T --root=none", ""]
)
def test_a_run_that_stops_early_leaves_no_old_report(arguments):
    write_scene()
    update("T", "--junit=j.xml", "--html=p.html")
    refusal(*arguments.split(), "--junit=j.xml", "--html=p.html")
    assert not Path("j.xml").exists()
    assert not Path("p.html").exists()
    Path("p.html").write_text("<html>mine</html>")
    refusal(*arguments.split(), "--html=p.html")
    assert Path("p.html").read_text() == "<html>mine</html>"


@pytest.mark.parametrize("has_repository", [False, True])
def test_nothing_outside_is_read_unless_root_allows_it(has_repository):
    if has_repository:
        Path(".git").mkdir()
    write_volume(path="../secret.nrrd")
    write_scene(volume={"file": "../../secret.nrrd"})
    assert "--root DIR names another place" in refusal("T", "--html=p.html")
    assert "data:image" not in Path("p.html").read_text()
    update("T", "--root=..")


def test_the_repository_counts_and_not_the_working_directory(monkeypatch):
    Path(".git").write_text("gitdir: elsewhere")
    write_volume(path="../secret.nrrd")
    write_scene("U/s.json")
    monkeypatch.chdir("U")
    update(".")
    monkeypatch.chdir("../..")
    write_scene("work/U/s.json", {"file": "../../secret.nrrd"})
    assert "lies outside" in refusal("work/U")


def test_a_link_out_of_the_repository_makes_no_tested_folder():
    write_scene()
    shutil.copytree("T", "../outside/T")
    Path("link").symlink_to("../outside/T")
    update("link")
    Path(".git").mkdir()
    assert "a link leads outside" in refusal("link")


def test_update_writes_through_no_link():
    write_scene()
    Path("../secret.png").write_text("token")
    Path("T/s.png").symlink_to("../../secret.png")
    refusal("T", "--update")
    assert Path("../secret.png").read_text() == "token"


def test_of_gits_own_folder_only_annexed_data_is_read():
    Path(".git/annex/objects").mkdir(parents=True)
    for path in ".git/config", ".git/annex/objects/v.nrrd":
        write_volume(path=path)
    write_scene(volume={"file": "../.git/annex/objects/v.nrrd"})
    update()
    write_scene(volume={"file": "../.git/annex/objects/../../config"})
    assert "within .git" in refusal("T")


@pytest.mark.parametrize("script", ["parallel", "slurm"])
def test_the_shard_scripts_run_tests_with_a_report_for_each_shard(script, monkeypatch):
    if script == "parallel" and not shutil.which("parallel"):
        pytest.skip("GNU parallel is not installed")
    monkeypatch.setenv("MVRENDER", COMMAND[-1])
    write_scene("T/a.json")
    write_scene("T/b.json")
    update()
    write_scene("T/a.json", camera={"zoom": 2})
    program = ROOT / f"scripts/{script}-shards.sh"
    words = ["test", "T", "--backend=cpu", "--junit", "it's.d/j.xml", "--html=it's.d/page"]
    if script == "parallel":
        assert subprocess.run([program, "2", *words], check=False).returncode == 1
    else:
        monkeypatch.setenv("SHARDS", "2")
        for task in 0, 1:
            monkeypatch.setenv("SLURM_ARRAY_TASK_ID", str(task))
            assert subprocess.run([program, *words], check=False).returncode == 1 - task
    names = sorted(path.name for path in Path("it's.d").iterdir())
    assert names == ["j-0.xml", "j-1.xml", "page-0", "page-1"]
    reports = [ElementTree.parse(f"it's.d/j-{task}.xml") for task in (0, 1)]
    assert [len(report.findall(".//failure")) for report in reports] == [1, 0]
