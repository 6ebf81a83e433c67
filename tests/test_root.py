"""--root keeps what other people's scenes, job lists and headers name inside one folder."""

import json
import os
import re

import nibabel
import numpy as np
import pytest
import tifffile

from harness import ROOT, mvrender

VOXELS = np.arange(8, dtype=np.uint8).reshape(2, 2, 2)
NHDR = "NRRD0005\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\ndata file: "
MHD = "NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\nElementDataFile = "
RAW = {"size": [2, 2, 2], "type": "uint8"}
OUTSIDE = " outside --root "


def scene(volume=None, **keys):
    return {"image": {"size": [8, 8]}, "volumes": [{"file": "a.nhdr"} | (volume or {})]} | keys


def write(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path.name


@pytest.fixture
def root(tmp_path):
    """The root, and beside it a folder with the same files, whose name starts the same."""
    for folder in (tmp_path / "root", tmp_path / "root2"):
        (folder / "slices").mkdir(parents=True)
        VOXELS.tofile(folder / "a0.raw")
        write(folder / "a.nhdr", NHDR + "a0.raw")
        write(folder / "a.txt", "1 secret 1 2 3 255\n")
        write(folder / "a.csv", f"{VOXELS.max()},0.5\n")
        write(folder / "a.lut", "S 200 255 255 255\n")
        write(folder / "a.json", scene())
        tifffile.imwrite(folder / "slices/1.tif", VOXELS[0])
        nibabel.Nifti1Pair(VOXELS, np.eye(4)).to_filename(folder / "pair.hdr")
    (tmp_path / "root/away").symlink_to("../root2")
    (tmp_path / "root/here").symlink_to(tmp_path / "root")
    return tmp_path / "root"


def run(root, *arguments, **options):
    result = mvrender(*arguments, "--backend=cpu", cwd=root, timeout=60, **options)
    return result.returncode, result.stderr.decode()


def refusal(root, *arguments, **options):
    code, message = run(root, *arguments, "--root=.", **options)
    assert code == 2, message
    return message


WAYS_TO_NAME = {
    "volume": lambda at, _: scene({"file": f"{at}/a.nhdr"}),
    "raw": lambda at, _: scene({"file": f"{at}/a0.raw", "raw": RAW}),
    "folder": lambda at, _: scene({"file": f"{at}/slices"}),
    "tiff": lambda at, _: scene({"file": f"{at}/slices/1.tif"}),
    "transfer": lambda at, _: scene({"transfer": {"file": f"{at}/a.lut"}}),
    "table": lambda at, _: scene({"mode": "labels", "labels": {"table": f"{at}/a.txt"}}),
    "values": lambda at, _: scene({"mode": "labels", "labels": {"values": f"{at}/a.csv"}}),
    "frame": lambda at, _: scene({"file": at + "/a{frame:1}.raw", "raw": RAW}, frames={"count": 1}),
    "detached": lambda at, header: scene({"file": header(f"{NHDR}{at}/a0.raw")}),
    "list": lambda at, header: scene({"file": header(f"{MHD}LIST\n{at}/a0.raw")}),
    "pattern": lambda at, header: scene({"file": header(f"{NHDR}{at}/a%d.raw 0 0 1")}),
}


@pytest.mark.parametrize("way", WAYS_TO_NAME)
def test_no_way_of_naming_a_file_leaves_the_root(root, way):
    def arguments(at):
        content = WAYS_TO_NAME[way](str(at), lambda text: write(root / "header", text))
        return write(root / "scene.json", content), "-o", "../out.png"

    for inside in (".", root, "slices/..", "../root", "here/here"):
        assert run(root, *arguments(inside), "--root", root / "here")[0] == 0
    for outside in ("../root2", root.parent / "root2", "away", "away/../root2"):
        assert run(root, *arguments(outside))[0] == 0
        assert OUTSIDE in refusal(root, *arguments(outside))


@pytest.mark.parametrize(("name", "volume"), [("pair.img", "pair.hdr"), ("slices/1.tif", "slices")])
def test_a_file_that_is_only_implied_is_confined_too(root, name, volume):
    (root / name).unlink()
    (root / name).symlink_to(root.parent / "root2" / name)
    assert run(root, "info", volume)[0] == 0
    assert f"a link leads{OUTSIDE}" in refusal(root, "info", volume)


def test_a_table_beside_a_volume_is_passed_over_if_it_leads_outside(root):
    (root / "a.txt").unlink()
    (root / "a.txt").symlink_to("away/a.txt")
    write(root / "b.json", scene({"mode": "labels", "labels": {"show": ["secrets"]}}))
    assert "'secret'" in run(root, "check", "b.json")[1]
    assert "'secret'" not in refusal(root, "check", "b.json")


def test_every_command_is_confined_and_does_not_tell_what_is_outside(root):
    messages = set()
    for name in ("a.nhdr", "absent"):
        write(root / "a.json", scene({"file": f"../root2/{name}"}))
        write(root / "b.json", scene({"file": f"../root2/{name}", "mode": "?"}))
        write(root / "jobs", {"scene": "a.json", "output": "out.png"})
        for command in (["check", "a.json"], ["check", "b.json"], ["batch", "jobs"], ["test", "."]):
            message = refusal(root, *command)
            assert OUTSIDE in message
            messages.add(message.replace(name, ""))
    assert len(messages) == 4
    write(root / "jobs", {"scene": "../root2/a.json", "output": "out.png"})
    assert f"a.json: lies{OUTSIDE}" in refusal(root, "batch", "jobs")


def test_an_argument_may_lie_anywhere_unless_a_link_in_the_root_leads_there(root):
    content = scene({"file": str(root / "a.nhdr")})
    write(root / "away/a.json", content)
    for name in ("../root2/a.json", "-", "/dev/stdin"):
        assert run(root, "check", name, "--root=.", input=json.dumps(content).encode()) == (0, "")
    (root / "link.json").symlink_to("away/a.txt")
    for command in (["check", "link.json"], ["test", "."], ["batch", "link.json"]):
        message = refusal(root, *command)
        assert f"a link leads{OUTSIDE}" in message
        assert "secret" not in message


def test_nothing_waits_for_a_pipe_or_follows_links_for_ever(root):
    os.mkfifo(root / "pipe")
    (root / "loop").symlink_to("loop")
    for name, cause in (("pipe", "a pipe"), ("-", "standard input"), ("loop", "symbolic links")):
        write(root / "a.json", scene({"transfer": {"file": name}}))
        assert cause in refusal(root, "check", "a.json", input=b"S 200 255 255 255\n")


def test_a_job_list_writes_only_pngs_inside_the_root(root):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in root.parent.glob("root*/*")}

    os.mkfifo(root / "pipe.png")
    (root / "link.png").symlink_to("a.txt")
    before = everything()
    for output, cause in (
        ("../root2/b.png", OUTSIDE),
        (str(root.parent / "root2/b.png"), OUTSIDE),
        ("away/b.png", OUTSIDE),
        ("../root2/new/../../root/b.png", OUTSIDE),
        ("link.png", "through a link"),
        ("pipe.png", "a pipe"),
        ("a.txt", "must end in .png"),
        ("-", "must end in .png"),
    ):
        line = json.dumps({"scene": "a.json", "output": output}).encode()
        assert cause in refusal(root, "batch", "-", input=line)
    assert "through a link" in refusal(root, "a.json", "-o", "away/b.png")
    assert everything() == before
    write(root / "jobs", {"scene": "a.json", "output": "new/{name}.png"})
    assert run(root, "batch", "jobs", "--root=.")[0] == 0
    assert (root / "new/a.png").exists()


def test_a_reference_is_neither_read_nor_updated_through_a_link(root):
    assert run(root, "test", "away", "--update")[0] == 0
    before = (root / "away/a.png").read_bytes()
    (root / "a.png").symlink_to("away/a.png")
    assert OUTSIDE in refusal(root, "test", ".")
    assert "through a link" in refusal(root, "test", ".", "--update", "--size=9x9")
    assert (root / "away/a.png").read_bytes() == before


def test_a_scenes_name_does_not_lead_an_output_upwards(root):
    write(root / "jobs", {"scene": write(root / "...json", scene())})
    assert run(root, "batch", "jobs", "-o", "out/{name}/a.png", "--root=.")[0] == 0
    assert (root / "out/a.png").exists()


def test_the_root_is_one_folder(root):
    assert "--root a.txt: is not a folder" in run(root, "check", "a.json", "--root=a.txt")[1]
    assert "--root: it is given twice" in refusal(root, "check", "a.json", "--root=..")


def test_files_are_opened_nowhere_but_where_the_root_is_checked():
    call = re.compile(r"\b(f?open|openat|opendir|scandir|glob|TIFFOpen|gzopen)\((?!'IN)")
    openers = {path.name for path in ROOT.glob("src/*/*.c") if call.search(path.read_text())}
    # png_stamp.c opens only an output that the guard has passed, and the stamp beside it.
    assert openers == {"input.c", "output.c", "machine.c", "png_stamp.c"}
