"""Not tests of what is right: they hold stored pictures to the promise of the pixel revision."""

import pytest

from examples import complete
from pictures import FOLDER, PICTURES, UPDATE, breaks_promise, lettering, read_ledger


@pytest.fixture(params=PICTURES, ids=lambda picture: picture.name)
def picture(request):
    picture = request.param
    complete(picture.scene)
    assert picture.name in read_ledger(), f"the example is new; run {UPDATE}"
    if picture.has_text and lettering() != read_ledger()[picture.name]["lettering"]:
        pytest.skip("this build's font or rasteriser is not known to be the reference's")
    return picture


def test_an_example_matches_its_reference(harness, picture):
    page = harness.folder / "report.html"
    result, _ = picture.run_test(harness.folder, "--backend", harness.backend, "--html", page)
    assert result.returncode == 0, f"{result.stderr.decode()}Look at {page}, then run {UPDATE}"


def test_a_reference_changes_only_with_the_revision_or_its_scene(picture):
    recorded, found = read_ledger()[picture.name], picture.entry(picture.reference)
    assert not breaks_promise(recorded, found), "new pixels need a new MV_PIXEL_REVISION"
    assert recorded == found, f"run {UPDATE}"


def test_every_reference_has_its_example():
    assert set(FOLDER.glob("*.png")) == {picture.reference for picture in PICTURES}
