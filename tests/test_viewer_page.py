"""The page of `mvrender view`, in headless Chromium."""

import base64
import json
import shutil

import nibabel
import numpy as np
import pytest

from harness import IS_SANITIZED
from test_viewer import drawn, view
from viewer import pixels_of

webdriver = pytest.importorskip("selenium.webdriver")
NAME = "<img src=x onerror=alert(1)>"
SCENE = {
    "version": 2,
    "image": {"size": [120, 90]},
    "volumes": [
        {"file": "ball.nii", "mode": "composite"},
        {"file": "core.nii", "name": NAME, "mode": "labels", "labels": {"names": {"3": "<b>x"}}},
    ],
}


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if not driver or IS_SANITIZED:
        pytest.skip("this needs chromedriver, and is left out under the sanitizers")
    options = webdriver.ChromeOptions()
    for option in ("--headless", "--no-sandbox", "--disable-gpu", "--window-size=1366,900"):
        options.add_argument(option)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.browser, 60, 0.02).until(lambda _: condition())

    def pixels(self):
        self.wait(lambda: self["#picture"].get_attribute("aria-busy") == "false")
        url = self.browser.execute_script("return arguments[0].toDataURL()", self["#picture"])
        return pixels_of(base64.b64decode(url.partition(",")[2]))

    def actions(self, selector, *offset):
        chain = webdriver.ActionChains(self.browser, duration=0)
        return chain.move_to_element_with_offset(self[selector], *(offset or (0, 0)))

    def drag(self, selector, right, down, start=()):
        self.actions(selector, *start).click_and_hold().move_by_offset(
            right, down
        ).release().perform()

    def choose(self, selector, text):
        self[selector].find_element("xpath", f"option[.='{text}']").click()

    def save(self):
        """Returns the saved scene, which must draw what was on the screen."""
        shown = self.pixels()
        assert not self["#error"].is_displayed(), self["#error"].text
        self["#save"].click()
        self.wait(lambda: self["#status"].text == "Saved.")
        assert (shown == drawn(self.folder, "s.json")).all()
        return json.loads((self.folder / "s.json").read_text())


@pytest.fixture
def page(browser, tmp_path):
    radius = np.linalg.norm(np.indices((25, 25, 25)) - 12, axis=0)
    affine = nibabel.affines.from_matvec(np.eye(3), [-12, -12, -12])
    for name, voxels in {
        "ball": np.maximum(0, 120 - 10 * radius),
        "core": 3 * (radius < 5),
    }.items():
        nibabel.save(nibabel.Nifti1Image(voxels.astype(np.uint8), affine), tmp_path / f"{name}.nii")
    with view(tmp_path, SCENE, "--backend=cpu") as viewer:
        browser.get(viewer.address)
        opened = Page(browser, tmp_path)
        assert (opened.pixels() == drawn(tmp_path, "s.json")).all()
        yield opened
        browser.get("about:blank")
        assert browser.get_log("browser") == []


def test_the_camera_follows_the_pointer(page):
    page["#views button:nth-child(2)"].click()
    assert page.save() == SCENE | {"camera": {"view": "anterior"}}
    page.drag("#picture", 225, 0)  # a quarter turn, which brings the subject's right to the front
    camera = page.save()["camera"]
    back = np.subtract(camera["position"], camera["target"])
    assert back / np.linalg.norm(back) == pytest.approx([1, 0, 0], abs=0.01)
    shift = webdriver.Keys.SHIFT
    chain = page.actions("#picture").key_down(shift).click_and_hold().move_by_offset(50, 100)
    chain.release().key_up(shift).perform()
    moved = np.subtract(page.save()["camera"]["target"], camera["target"])
    assert moved[2] > 1 and moved == pytest.approx([0, -moved[2] / 2, moved[2]], abs=0.2)
    wheel = "arguments[0].dispatchEvent(new WheelEvent('wheel', {deltaY: -120}))"
    page.browser.execute_script(wheel, page["#picture"])
    assert page.save()["camera"]["zoom"] > 1.1
    page.drag("#picture", 0, 100)
    camera = page.save()["camera"]
    back = np.subtract(camera["position"], camera["target"])
    assert np.degrees(np.arcsin(back[2] / np.linalg.norm(back))) == pytest.approx(40, abs=1)


def test_each_control_of_a_volume_is_saved(page):
    page.choose("#preset", "mr-glass")
    assert page.save()["volumes"][0] == SCENE["volumes"][0] | {"transfer": "mr-glass"}
    page.choose("#map", "viridis")
    assert page.save()["volumes"][0]["transfer"]["color"] == "viridis"
    page.drag("#curve", 0, -60, start=(0, 0))
    opacity = page.save()["volumes"][0]["transfer"]["opacity"]
    assert any(abs(value - 60) < 2 and height == 1 for value, height in opacity)
    page.choose("#mode", "isosurface")
    page.pixels()
    page.drag("#curve", 5, 0, start=(-5, 0))
    assert page.save()["volumes"][0]["isovalue"] == pytest.approx(60, abs=2)
    page.choose("#mode", "mip")
    page.pixels()
    page["#items li:nth-child(2) input"].click()
    volumes = [{"file": "ball.nii", "mode": "mip"}, SCENE["volumes"][1] | {"visible": False}]
    assert page.save() == SCENE | {"volumes": volumes}


def test_a_cut_shows_a_point_to_aim_at_and_names_stay_text(page):
    page["#views button:nth-child(3)"].click()
    page.pixels()
    page.choose("#side", "superior")
    page.pixels()
    page.drag("#offset", 10, 0)
    (plane,) = page.save()["clip"]
    assert plane["normal"] == "superior" and -3 < plane["point"][2] < -0.5
    page.actions("#picture", 20, 0).click().perform()
    page.wait(page["#aim"].is_displayed)
    assert f"{NAME} <b>x (3)" in page["#readings"].text and NAME in page["#items"].text
    assert not page.browser.find_elements("css selector", "img, b")
    page["#aim"].click()
    x, y, z = page.save()["camera"]["target"]
    assert 0.2 < x < 3 and abs(y) < 0.2 and z == pytest.approx(plane["point"][2], abs=0.5)


def test_the_page_follows_the_file_and_asks_before_losing_a_comment(page):
    path, good = page.folder / "s.json", page.pixels()
    for text, cause in [('{"volumes": [', "line 1"), ('{"volumes": [{"file": "<i>"}]}', "<i>")]:
        path.write_text(text)
        page.wait(lambda cause=cause: cause in page["#error"].text)
        assert (page.pixels() == good).all()
    film = SCENE | {"frames": {"count": 5, "keys": {"camera.zoom": [[0, 0.5], [4, 1]]}}}
    path.write_text(text := f"// mine\n{json.dumps(film)}")
    page.wait(page["#frames"].is_displayed)
    assert not page["#error"].is_displayed()
    page["#frame"].send_keys(webdriver.Keys.END)
    assert (page.pixels() == drawn(page.folder, "s.json", "--shard=4/5")).all()
    page.choose("#side", "left")
    for answer in ("#cancel", "#confirm"):
        assert path.read_text() == text
        page["#save"].click()
        page.wait(lambda: "has comments" in page["#question"].text)
        page[answer].click()
    page.wait(lambda: page["#status"].text == "Saved.")
    assert json.loads(path.read_text())["frames"] == film["frames"]


@pytest.mark.parametrize("kind", ["ct", "mr", "pet", "field", "stat", "em"])
def test_a_guessed_look_stays_when_its_curve_is_touched(page, kind):
    scene = SCENE | {"volumes": [{"file": "ball.nii", "as": kind}]}
    (page.folder / "s.json").write_text(json.dumps(scene))
    page.wait(lambda: page["#items"].text == "ball")
    before = page.pixels()
    touch = "return import('./curve.js').then(({report}) => report())"
    page.browser.execute_script(touch)
    assert np.abs(page.pixels().astype(int) - before).mean() < 0.5
    assert page.save()["volumes"][0]["mode"] != "auto"


def show(page, volume, **keys):
    (page.folder / "s.json").write_text(json.dumps(SCENE | {"volumes": [volume]} | keys))
    page.wait(lambda: page["#items"].text == "ball")
    page.pixels()


def test_a_guessed_camera_survives_a_new_mode_and_a_drag(page):
    show(page, {"file": "ball.nii", "as": "fluorescence"})
    page.choose("#mode", "composite")
    assert page.save()["camera"]["projection"] == "orthographic"
    show(page, {"file": "ball.nii", "as": "fluorescence"})
    page.wait(lambda: page["#mode"].get_attribute("value") == "mip")
    before = page.pixels()
    page.drag("#picture", 10, 0)
    assert page.pixels().mean() == pytest.approx(before.mean(), rel=0.05)


def test_edits_leave_no_key_that_the_scene_refuses(page):
    page["#items li:nth-child(2) button"].click()
    page.pixels()
    page.choose("#mode", "composite")
    assert "labels" not in page.save()["volumes"][1]
    transfer = {"scale": "log", "range": [1e-6, 120]}
    show(page, {"file": "ball.nii", "mode": "composite", "transfer": transfer})
    page.drag("#curve", -140, 0)
    assert page.save()["volumes"][0]["transfer"]["opacity"][0][0] > 0


def test_a_new_mode_drops_the_defaults_of_the_old_one(page):
    show(page, {"file": "ball.nii"}, defaults={"mode": "isosurface", "isovalue": 50, "caps": False})
    page.choose("#mode", "mip")
    assert page.save()["volumes"] == [{"file": "ball.nii", "mode": "mip"}]


def test_a_look_that_keyframes_set_cannot_be_edited(page):
    keys = {"volumes.ball.isovalue": [[0, 30], [1, 90]]}
    show(page, {"file": "ball.nii", "mode": "isosurface"}, frames={"count": 2, "keys": keys})
    page.wait(page["#filmed"].is_displayed)
    assert not page["#look"].is_displayed()
    first = page.pixels()
    page["#frame"].send_keys(webdriver.Keys.RIGHT)
    page.wait(lambda: page.pixels().any(axis=-1).sum() < first.any(axis=-1).sum() / 4)


def test_panels_turn_together_and_keep_their_fit(page):
    keys = {"panels": [{"slice": "axial"}, {}], "camera": {"azimuth": 5, "elevation": 10}}
    show(page, {"file": "ball.nii", "mode": "composite"}, **keys)
    page.drag("#picture", 50, 0)
    assert page.save()["camera"] == {"azimuth": -15, "elevation": 10}


def test_a_change_made_during_a_save_is_kept(page):
    page["#views button:nth-child(2)"].click()
    page.pixels()
    page.browser.execute_script(
        "for (const target of arguments) target.click()",
        page["#save"],
        page["#items li:nth-child(2) input"],
    )
    page.wait(lambda: "anterior" in (page.folder / "s.json").read_text())
    saved = page.save()
    assert saved["camera"] == {"view": "anterior"} and saved["volumes"][1]["visible"] is False
