"""mvrender compare and mvrender test."""

import base64
import json
import re
import shutil
import struct
import subprocess
import zlib
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import png
import pytest

from harness import COMMAND, ROOT, capped, mvrender, premultiplied, psnr, read_png

SCENE = {"image": {"size": [32, 24]}, "volumes": [{"file": "../knot.nrrd"}]}
RANDOM = np.random.default_rng(0)
PICTURE = RANDOM.integers(10, 240, (20, 30, 3))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "data/knot.nrrd", tmp_path)


def save(name, pixels, **format):
    height, width, channels = pixels.shape
    if "palette" not in format:
        format = {"greyscale": channels < 3, "alpha": channels % 2 == 0} | format
    with open(name, "wb") as file:
        png.Writer(width, height, **format).write(file, pixels.reshape(height, -1).tolist())
    return name


def compare(a, b, *options):
    names = (save(n, p) if isinstance(p, np.ndarray) else p for n, p in (("a", a), ("b", b)))
    result = mvrender("compare", *names, "--json", *options)
    found = json.loads(result.stdout)
    assert result.returncode == (0 if found["match"] else 1)
    return found


def changed(*offsets):
    pixels = PICTURE.copy()
    pixels[3, : len(offsets), 1] += offsets
    return pixels


def test_equal_pictures_match_and_one_step_in_one_pixel_does_not():
    same = compare(PICTURE, PICTURE)
    assert [same[key] for key in ("match", "max_difference", "psnr", "ssim")] == [True, 0, None, 1]
    assert not compare(PICTURE, changed(1))["match"]
    result = mvrender("compare", "a", "b")
    assert result.returncode == 1
    assert result.stdout.startswith(b"different: 1 of 600 pixels differ; largest difference 1 of")


def plain_ssim(a, b):
    x, y = (np.lib.stride_tricks.sliding_window_view(p, (7, 7), (0, 1)) for p in (a, b))
    x, y = (p.reshape(-1, 49).astype(float) for p in (x, y))
    mx, my, c1, c2 = x.mean(1), y.mean(1), 2.55**2, 7.65**2
    covariance = ((x - mx[:, None]) * (y - my[:, None])).sum(1) / 48
    variances = x.var(1, ddof=1) + y.var(1, ddof=1)
    return np.mean(
        (2 * mx * my + c1) * (2 * covariance + c2) / (mx**2 + my**2 + c1) / (variances + c2)
    )


@pytest.mark.parametrize("channels", [3, 4])
def test_the_figures_follow_their_definitions(channels):
    a = RANDOM.integers(0, 200, (20, 30, channels))
    b = a + RANDOM.integers(0, 50, a.shape) * (RANDOM.random(a.shape) < 0.2)
    found = compare(a, b)
    a, b = (np.round(premultiplied(picture) * 257) / 257 for picture in (a, b))
    assert found["max_difference"] == pytest.approx(np.abs(b - a).max())
    assert found["differing_pixels"] == (a != b).any(-1).sum()
    assert found["psnr"] == pytest.approx(10 * np.log10(255**2 / np.mean((a - b) ** 2)), 1e-9)
    assert found["ssim"] == pytest.approx(plain_ssim(a, b), 1e-9)


def test_colour_under_an_alpha_of_zero_does_not_count():
    a, b = (RANDOM.integers(0, 256, (9, 9, 4)) * [1, 1, 1, 0] for _ in range(2))
    found = compare(a, b, "--diff=d.png")
    assert [found[key] for key in ("match", "max_difference", "psnr", "ssim")] == [True, 0, None, 1]
    assert not read_png(Path("d.png")).any()


def test_colour_counts_as_far_as_it_shows():
    a = np.array([[[200, 0, 0, 51], [200, 0, 0, 255], [90, 90, 90, 85], [0, 0, 0, 0]]])
    b = np.array([[[100, 0, 0, 51], [100, 0, 0, 255], [90, 90, 90, 85], [0, 0, 0, 40]]])
    found = compare(a, b, "--diff=d.png")
    assert (found["max_difference"], found["differing_pixels"]) == (100, 3)
    assert found["psnr"] == pytest.approx(10 * np.log10(16 * 255**2 / (20**2 + 100**2 + 40**2)))
    marks = [[255, 51, 0], [255, 255, 0], [10, 10, 10], [255, 102, 0]]
    assert read_png(Path("d.png")).tolist() == [marks]


def test_a_faint_rim_on_a_transparent_background_is_within_a_tolerance():
    x = np.arange(12) - 5.5
    (255 * (x**2 + x[:, None] ** 2 + x[:, None, None] ** 2 < 20)).astype(np.uint8).tofile("b.raw")
    ball = {"file": "b.raw", "raw": {"size": [12, 12, 12], "type": "uint8"}}
    ball["transfer"] = {"color": "#ff8000", "opacity": [[0, 0], [255, 0.2]]}
    scene = {"image": {"size": [128, 128], "background": "transparent"}, "volumes": [ball]}
    Path("s.json").write_text(json.dumps(scene))
    for name, azimuth in (("a.png", 30), ("b.png", 30.05)):
        mvrender("s.json", "--backend=cpu", f"--set=camera.azimuth={azimuth}", "-o", name)
    assert np.abs(read_png(Path("a.png")) - read_png(Path("b.png"))).max() > 100
    assert compare("a.png", "b.png", "--max-difference=2")["match"]


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 40, 3), (9, 9, 3)])
def test_the_ssim_of_flat_pictures_is_that_of_their_brightness(shape):
    found = compare(np.full(shape, 100), np.full(shape, 140))
    assert found["ssim"] == pytest.approx((2 * 100 * 140 + 2.55**2) / (100**2 + 140**2 + 2.55**2))


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ("--max-difference=5", True),
        ("--max-difference=4.9", False),
        ("--max-pixels=3", True),
        ("--max-pixels=2", False),
        ("--max-pixels=0.5%", True),
        ("--max-pixels=0.4%", False),
        ("--max-difference=2 --max-pixels=1", True),
        ("--max-difference=1 --max-pixels=1", False),
        (f"--min-psnr={psnr(PICTURE, changed(1, 2, -5)) - 0.01}", True),
        (f"--min-psnr={psnr(PICTURE, changed(1, 2, -5)) + 0.01}", False),
        ("--min-ssim=0.99", True),
        ("--min-ssim=1", False),
        ("--min-ssim=0.99 --max-pixels=0", False),
    ],
)
def test_every_tolerance_that_is_given_must_hold(options, passes):
    assert compare(PICTURE, changed(1, 2, -5), *options.split())["match"] == passes


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize(
    ("channels", "depth"),
    [(1, 1), (1, 2), (1, 4), (1, 8), (1, 16), (2, 8), (2, 16), (3, 8), (3, 16), (4, 8), (4, 16)],
)
def test_any_colour_type_and_depth_is_read_as_stored(channels, depth, interlace):
    pixels = RANDOM.integers(0, 2**depth, (9, 11, channels))
    save("any", pixels, bitdepth=depth, interlace=interlace, gamma=0.8)
    wide = np.full((9, 11, 4), 65535)
    wide[..., :3] = pixels[..., : 3 if channels > 2 else 1] * (65535 // (2**depth - 1))
    if channels % 2 == 0:
        wide[..., 3] = pixels[..., -1] * (65535 // (2**depth - 1))
    assert compare("any", save("wide", wide, bitdepth=16))["match"]
    wide[8, 10, 3] ^= 1
    found = compare("any", save("wide", wide, bitdepth=16))
    assert (found["differing_pixels"], found["max_difference"]) == (1, pytest.approx(1 / 257))


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_a_palette_and_its_transparency_are_read(depth):
    palette = RANDOM.integers(0, 256, (2**depth, 4))
    indices = RANDOM.integers(0, 2**depth, (9, 11, 1))
    save("any", indices, bitdepth=depth, palette=list(map(tuple, palette.tolist())))
    assert compare("any", palette[indices[..., 0]])["match"]


def test_the_difference_picture_marks_just_the_pixels_that_differ():
    compare(PICTURE, changed(1, 0, -5), "--diff=new/d.png")
    marks = read_png(Path("new/d.png"))
    assert marks[3, [0, 2]].tolist() == [[255, 51, 0], [255, 255, 0]]
    assert (np.ptp(marks, axis=-1) > 0).sum() == 2


def test_pictures_of_two_sizes_differ():
    found = compare(PICTURE, PICTURE[:10], "--max-pixels=100%", "--diff=d.png")
    assert (found["match"], found["size_a"], found["size_b"]) == (False, [30, 20], [30, 10])
    assert (read_png(Path("d.png"))[..., 0] == 255).all(1).tolist() == [False] * 10 + [True] * 10


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda data: b"", "b: is not a PNG"),
        (lambda data: data[:-30], "b: is a damaged PNG: it is cut short"),
        (lambda data: data[:60] + b"oops" + data[64:], "b: is a damaged PNG"),
        (
            lambda data: data[:8] + chunk(b"IHDR", b"\0\7\0\0" * 2 + data[24:29]) + data[33:],
            "short",
        ),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_damaged_png_is_an_error_not_a_difference(damage, expected):
    Path("b").write_bytes(damage(Path(save("a", PICTURE)).read_bytes()))
    result = mvrender("compare", "a", "b")
    assert (result.returncode, expected in result.stderr.decode()) == (2, True)


def bilevel(name, width, height, rows):
    header = chunk(b"IHDR", struct.pack(">IIB4x", width, height, 1))
    data = chunk(b"IDAT", zlib.compress(bytes(rows * (1 + (width + 7) // 8)), 1))
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b""))
    return name


@pytest.mark.parametrize(("width", "height"), [(2**31 - 1, 1), (1, 10**6 + 1), (65537, 65536)])
def test_a_png_past_the_limits_gets_no_memory(width, height):
    with open(bilevel("a", width, height, 0), "ab") as file:
        file.truncate(2**20)  # enough to hold the claim, were it well compressed
    code, said = capped("compare", "a", "a")
    assert (code, f"a: {width} x {height} pixels are past the limit" in said) == (2, True), said


def test_a_picture_of_the_difference_has_the_same_limits():
    pictures = bilevel("a", 10**5, 1, 1), bilevel("b", 1, 10**5, 10**5)
    code, said = capped("compare", *pictures, "--diff=d.png")
    assert (code, "difference: 100000 x 100000 pixels are past" in said) == (2, True), said


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("compare a", "needs two pictures"),
        ("compare a none", "none: cannot open"),
        ("compare a a --min-ssim=2", "from -1 to 1"),
        ("compare a a --update", "--update is only for mvrender test"),
        ("compare a a -o d.png", "--output is not for compare or test"),
        ("test none", "none: cannot list the folder"),
        ("test .", "there is no scene"),
    ],
)
def test_a_wrong_command_line(arguments, expected):
    save("a", PICTURE)
    result = mvrender(*arguments.split())
    assert (result.returncode, expected in result.stderr.decode()) == (2, True)


def add_scene(name, **keys):
    Path("{frame}").mkdir(exist_ok=True)  # the folder's name is no template
    Path(f"{{frame}}/{name}.json").write_text(json.dumps(SCENE | keys))
    return Path(f"{{frame}}/{name}.png")


def run_tests(*options, code, backend="cpu"):
    """What was said, and each case's verdict and message from the XML."""
    result = mvrender("test", "{frame}", "--junit=r/junit.xml", "--backend", backend, *options)
    assert result.returncode == code, result.stderr
    suite = ElementTree.parse("r/junit.xml").find("testsuite")
    counts = [len(suite.findall(path)) for path in ("*", "*/failure", "*/error")]
    assert [int(suite.get(key)) for key in ("tests", "failures", "errors")] == counts
    verdicts = {
        case.get("name"): case[0].get("type", "passed") if len(case) else "passed" for case in suite
    }
    return result.stderr.decode(errors="replace"), verdicts


def test_a_missing_reference_fails_until_it_is_updated(harness):
    reference = add_scene("a")
    assert run_tests(code=1)[1] == {"a": "missing"}
    assert not reference.exists()
    assert "1 updated" in run_tests("--update", code=0, backend=harness.backend)[0]
    mvrender("{frame}/a.json", "-o", "plain.png", "--backend=cpu")
    assert (read_png(reference) == read_png(Path("plain.png"))).all()
    assert run_tests(code=0, backend=harness.backend)[1] == {"a": "passed"}
    assert run_tests("--quiet", code=0)[0] == ""


def test_a_changed_scene_fails_alone_and_only_its_reference_is_rewritten():
    kept, stale = add_scene("a"), add_scene("b")
    run_tests("--update", code=0)
    before, inode = stale.read_bytes(), kept.stat().st_ino
    add_scene("b", camera={"azimuth": 31})
    said, verdicts = run_tests(code=1)
    assert verdicts == {"a": "passed", "b": "different"}
    assert re.search(r"different +b: \d+ of 768 pixels differ", said)
    run_tests("--min-psnr=15", code=0)
    assert run_tests("--shard=1/2", code=1)[1] == {"b": "different"}
    assert stale.read_bytes() == before
    run_tests("--update", "--min-psnr=15", code=0)
    assert (kept.stat().st_ino, stale.read_bytes() != before) == (inode, True)


def test_a_reference_of_another_pixel_revision_is_reported_as_such():
    reference = add_scene("a")
    run_tests("--update", code=0)
    ours = reference.read_bytes()
    text = rb"(?s).{4}tEXtPixel revision\0\d+?.{4}(?=.{4}tEXtBaseline)"
    other = chunk(b"tEXt", b"Pixel revision\x00999")
    reference.write_bytes(re.sub(text, lambda _: other, ours, count=1))
    assert "pixel revision 999" in run_tests(code=0)[0]
    said, verdicts = run_tests("--set=camera.zoom=2", code=1)
    assert (verdicts, "pixel revision 999" in said) == ({"a": "other revision"}, True)
    run_tests("--update", code=0)
    assert reference.read_bytes() == ours


def test_each_frame_of_a_scene_has_a_reference():
    add_scene("a", frames={"count": 2, "keys": {"camera.zoom": [[0, 1], [1, 2]]}})
    run_tests("--update", code=0)
    Path("{frame}/a-0001.png").unlink()
    assert run_tests(code=1)[1] == {"a-0000": "passed", "a-0001": "missing"}


def test_other_json_is_left_out_and_what_is_broken_is_an_error():
    damaged = add_scene("damaged")
    add_scene("good")
    Path("{frame}/bone.vp.json").write_text('{"volumeProperties": []}')
    Path("{frame}/paraview.json").write_text('[{"RGBPoints": []}]')
    run_tests("--update", code=0)
    damaged.write_bytes(b"no")
    Path("{frame}/cut.json").write_text('{"volumes": ')
    add_scene("wrong", volumes=[{"file": "none"}])
    said, verdicts = run_tests(code=2)
    assert verdicts == {"cut": "error", "damaged": "error", "good": "passed", "wrong": "error"}
    assert "paraview.json is not a scene" in said
    assert run_tests("--update", code=2)[1]["damaged"] == "passed"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_page_holds_reference_result_and_difference():
    reference = add_scene("a")
    run_tests("--update", code=0)
    add_scene("a", camera={"zoom": 2})
    run_tests("--html=page.html", code=1)
    mvrender("{frame}/a.json", "-o", "new.png", "--backend=cpu")
    mvrender("compare", reference, "new.png", "--diff=diff.png")
    links = [link.removeprefix("data:image/png;base64,") for link in Page("page.html").links]
    for link, path in zip(links, (reference, Path("new.png"), Path("diff.png")), strict=True):
        Path("shown.png").write_bytes(base64.b64decode(link, validate=True))
        assert (read_png(Path("shown.png")) == read_png(path)).all()


def test_names_and_messages_stay_text_in_both_reports():
    name = "<script>&amp;\"'é]]>"
    add_scene(name + "\x01\udcff")
    add_scene("b", **{name: 1})
    verdicts = run_tests("--html=page.html", code=2)[1]
    assert verdicts == {name + "\ufffd\ufffd": "missing", "b": "error"}
    assert name in ElementTree.parse("r/junit.xml").find(".//error").get("message")
    page = Page("page.html")
    assert "script" not in page.tags
    assert page.text.count(name) == 3


@pytest.mark.skipif(not shutil.which("ctest"), reason="CMake is not installed")
def test_the_manuals_ctest_example_fails_and_passes_with_the_pictures():
    example = re.search(r"```cmake\n(.*?)```", (ROOT / "docs/regression.md").read_text(), re.S)[1]
    start = "cmake_minimum_required(VERSION 3.18)\nproject(example NONE)\n"
    Path("CMakeLists.txt").write_text(start + example)
    Path("tests/pictures").mkdir(parents=True)
    shutil.move("knot.nrrd", "tests")
    Path("tests/pictures/a.json").write_text(json.dumps(SCENE))
    subprocess.run(["cmake", "-Bbuild", f"-DMVRENDER={COMMAND[-1]}"], check=True)
    assert subprocess.run(["ctest"], cwd="build", check=False).returncode != 0
    subprocess.run(["cmake", "--build", "build", "--target", "update-pictures"], check=True)
    subprocess.run(["ctest"], cwd="build", check=True)
