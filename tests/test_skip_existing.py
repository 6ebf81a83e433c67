"""Which pictures --skip-existing keeps, and which it draws again."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import dicom_files
from harness import COMMAND, mvrender, needs_dicom
from test_zarr import save_image

HEADER = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n"
OLD, NEW = bytes([0, 10, 20, 30, 40, 50, 60, 70]), bytes([70, 0, 0, 0, 0, 0, 0, 70])
LONG_AGO = (10**9, 10**9)


def has_attributes():
    try:
        os.setxattr("s.json", "user.test", b"")
    except OSError:
        return False
    return True


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    volume("v.nrrd", OLD)
    scene()
    if not has_attributes():
        pytest.skip("the temporary folder has no extended attributes")


def volume(name, voxels):
    Path(name).write_bytes(HEADER.encode() + b"\n" + voxels)


def scene(file="v.nrrd", frames=None, **keys):
    tree = {"image": {"size": [24, 24]}, "volumes": [{"file": file, **keys}]}
    Path("s.json").write_text(json.dumps(tree | ({"frames": frames} if frames else {})))


def run(*arguments, code=0, **settings):
    result = mvrender("--backend=cpu", *arguments, **settings)
    assert result.returncode == code, result.stderr.decode(errors="replace")
    return result.stdout


def drawn(*arguments, output="o.png", **settings):
    """The numbers of the jobs that a run with --skip-existing does not skip."""
    lines = run(*(arguments or ["s.json"]), "-o", output, "--skip-existing", "--json", **settings)
    return [job["index"] for job in map(json.loads, lines.splitlines()) if job["status"] == "done"]


def assert_drawn_again(change, *arguments):
    """Draws s.json, makes the change, and expects the picture that a first run would now draw."""
    run("s.json", "-o", "o.png")
    assert drawn() == []
    change()
    assert drawn("s.json", *arguments) == [0]
    assert Path("o.png").read_bytes() == run("s.json", *arguments, "-o", "-")
    assert drawn("s.json", *arguments) == []


def rewrite(name, content):
    """Changes a file in place and puts its times back, as cp -p and rsync --inplace can."""
    before = os.stat(name)
    Path(name).write_bytes(content)
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_volume_that_changes_but_keeps_its_size_and_time():
    assert_drawn_again(lambda: rewrite("v.nrrd", HEADER.encode() + b"\n" + NEW))


@pytest.mark.parametrize("way", ["rename", "name", "link"])
def test_an_older_file_takes_the_volumes_place(way):
    volume("older.nrrd", NEW)
    os.utime("older.nrrd", LONG_AGO)
    os.symlink("v.nrrd", "link.nrrd")
    os.symlink("older.nrrd", "other.nrrd")
    scene("link.nrrd")
    changes = {
        "rename": lambda: os.rename("older.nrrd", "v.nrrd"),
        "name": lambda: scene("older.nrrd"),
        "link": lambda: os.rename("other.nrrd", "link.nrrd"),
    }
    assert_drawn_again(changes[way])


@pytest.mark.parametrize("is_raw", [False, True])
def test_a_data_file_changes(is_raw):
    Path("v.raw").write_bytes(OLD)
    Path("v.nhdr").write_text(HEADER + "data file: v.raw\n")
    if is_raw:
        scene("v.raw", raw={"size": [2, 2, 2], "type": "uint8"})
    else:
        scene("v.nhdr")
    assert_drawn_again(lambda: rewrite("v.raw", NEW))


@pytest.mark.parametrize("name", ["1.tif", "3.tif"])
def test_a_folder_has_a_changed_or_a_further_slice(name):
    tifffile = pytest.importorskip("tifffile")
    for z in range(3):
        tifffile.imwrite(f"{z}.tif", np.eye(4, dtype=np.uint8) * z)
    scene(".")
    assert_drawn_again(lambda: tifffile.imwrite(name, np.full((4, 4), 9, np.uint8)))


def test_the_companion_of_an_ome_tiff_changes():
    tifffile = pytest.importorskip("tifffile")
    pointer = '<?xml version="1.0"?><OME><BinaryOnly MetadataFile="v.companion.ome"/></OME>'
    voxels = np.frombuffer(OLD, np.uint8).reshape(2, 2, 2)
    tifffile.imwrite("v.tif", voxels, description=pointer, metadata=None, photometric="minisblack")

    def describe(depth):
        sizes = f'SizeX="2" SizeY="2" SizeZ="2" SizeC="1" SizeT="1" PhysicalSizeZ="{depth}"'
        pixels = f'<Pixels DimensionOrder="XYZCT" {sizes}><TiffData/></Pixels>'
        Path("v.companion.ome").write_text(f"<OME><Image>{pixels}</Image></OME>")

    describe(1)
    scene("v.tif")
    assert_drawn_again(lambda: describe(3))


@pytest.mark.parametrize("keys", [{"level": 1}, {"dataset": "labels/cells"}])
def test_another_array_of_the_store_is_chosen(keys):
    save_image("store", 3)
    save_image("store/labels/cells", 3, np.arange(48, dtype="u1").reshape(1, 3, 4, 4))
    scene("store")
    assert_drawn_again(lambda: scene("store", **keys))


@pytest.mark.parametrize("keys", [{"level": 1}, {"dataset": "1"}])
def test_a_chunk_of_the_chosen_array_changes(keys):
    scene(save_image("store", 3), **keys)
    assert_drawn_again(lambda: shutil.rmtree("store/1/c"))


@needs_dicom
@pytest.mark.parametrize("way", ["name", "contents", "slice"])
def test_the_grid_of_a_structure_set_changes(way):
    contour = dicom_files.rectangle([0.5, 4.5], [0.5, 2.5], 1)
    dicom_files.save("rs", dicom_files.structure_set({1: [contour]}))
    voxels = np.zeros((4, 6, 6), "i2")
    dicom_files.save_series("ct", voxels[:3])
    scene("rs", grid="ct")
    changes = {
        "name": lambda: scene("rs", grid=dicom_files.save_series("other", voxels)),
        "contents": lambda: dicom_files.save_series("ct", voxels[:3, :2]),
        "slice": lambda: dicom_files.save("ct/3", dicom_files.image(voxels[3], [0, 0, 3])),
    }
    assert_drawn_again(changes[way])


def test_a_label_table_changes():
    Path("t.txt").write_text("70 a 255 0 0 0\n")
    scene(mode="labels", labels={"table": "t.txt"})
    assert_drawn_again(lambda: rewrite("t.txt", b"70 a 0 255 0 0\n"))


def test_the_values_of_labels_change():
    Path("t.csv").write_text("70,1\n")
    scene(mode="labels", labels={"values": "t.csv"})
    assert_drawn_again(lambda: rewrite("t.csv", b"70,2\n"))


def color_map(red):
    return json.dumps([{"Name": "a", "RGBPoints": [0, 0, 0, 1, 70, red, 1, 0]}]).encode()


def test_a_transfer_functions_file_changes():
    Path("t.json").write_bytes(color_map(0))
    scene(transfer={"file": "t.json"})
    assert_drawn_again(lambda: rewrite("t.json", color_map(1)))


def test_an_input_from_a_pipe_always_counts_as_changed():
    scene(transfer={"file": "/dev/stdin"})
    assert drawn(input=color_map(0)) == [0]
    assert drawn(input=color_map(1)) == [0]


def test_the_scene_changes():
    assert_drawn_again(lambda: scene(mode="mip"))


@pytest.mark.parametrize(
    "option", ["--set=camera.azimuth=40", "--size=24x25", "--exact", "--turntable=1"]
)
def test_an_option_changes(option):
    assert_drawn_again(lambda: None, option)


def test_a_turntable_of_another_length_and_a_picture_of_another_frame():
    names = "{frame:1}.png"
    assert drawn("s.json", "--turntable=4", output=names) == [0, 1, 2, 3]
    assert drawn("s.json", "--turntable=3", output=names) == [0, 1, 2]
    os.rename("1.png", "2.png")
    assert drawn("s.json", "--turntable=3", output=names) == [1, 2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda png: b"",
        lambda png: png[:60],
        lambda png: png[:-1],
        lambda png: png + b"\0",
        lambda png: png[:-30] + bytes([png[-30] ^ 1]) + png[-29:],
        lambda png: run("s.json", "--set=camera.view=left", "-o", "-"),
    ],
)
def test_the_picture_is_damaged_or_another(damage):
    assert_drawn_again(lambda: rewrite("o.png", damage(Path("o.png").read_bytes())))


def test_a_picture_whose_volume_is_gone_fails():
    run("s.json", "-o", "o.png")
    os.remove("v.nrrd")
    run("s.json", "-o", "o.png", "--skip-existing", code=2)


def test_what_cannot_change_a_pixel_does_not_count():
    run("s.json", "-o", "first.png")
    os.rename("first.png", "o.png")
    os.utime("o.png", LONG_AGO)
    Path("s.json").write_text(json.dumps(json.loads(Path("s.json").read_text()), indent=2))
    assert drawn("s.json", "--threads=1") == []
    assert drawn("-", input=Path("s.json").read_bytes()) == []


def test_only_the_changed_jobs_of_a_list_are_drawn():
    def save_jobs(*azimuths):
        jobs = [{"scene": "s.json", "set": {"camera.azimuth": angle}} for angle in azimuths]
        Path("jobs").write_text("\n".join(map(json.dumps, jobs)))

    save_jobs(0, 10, 20)
    run("batch", "jobs", "-o", "{index}.png")
    save_jobs(0, 15, 20, 30)
    assert drawn("batch", "jobs", output="{index}.png") == [1, 3]


@pytest.mark.parametrize("first", [[], ["s.json"]])
def test_only_the_changed_files_of_each_are_drawn(first):
    volume("w.nrrd", OLD)
    command = [*first, "--each", "v.nrrd", "w.nrrd", "--size=24x24"]
    run(*command, "-o", "{name}.png")
    volume("w.nrrd", NEW)
    assert drawn(*command, output="{name}.png") == [1]


def test_a_frame_depends_on_its_own_files_and_on_those_that_set_the_ranges():
    """Of 17 frames, the nine even ones set the ranges."""
    for frame in range(17):
        volume(f"{frame:04}.nrrd", OLD)
    scene("{frame}.nrrd", frames={"count": 17})
    run("s.json", "-o", "{frame}.png")
    for frame, expected in ((3, [3]), (0, range(17)), (8, range(17))):
        volume(f"{frame:04}.nrrd", NEW)
        assert drawn(output="{frame}.png") == list(expected)
    assert drawn(output="{frame}.png") == []


def test_a_film_may_be_lengthened_but_its_keys_count():
    for count, end, expected in ((2, 90, [0, 1]), (4, 90, [2, 3]), (4, 80, [0, 1, 2, 3])):
        scene(frames={"count": count, "keys": {"camera.azimuth": [[0, 0], [9, end]]}})
        assert drawn(output="{frame}.png") == expected


def test_skipping_comes_after_shards_deal_out_the_jobs():
    command, names = ["s.json", "--turntable=7"], "{frame:1}.png"
    assert drawn(*command, "--shard=0/3", output=names) == [0, 3, 6]
    os.remove("3.png")
    assert drawn(*command, "--shard=0/2", output=names) == [2, 4]
    assert drawn(*command, output=names) == [1, 3, 5]


def test_the_bytes_are_the_same_from_another_folder_and_without_the_option():
    os.mkdir("copy")
    for name in ("s.json", "v.nrrd"):
        shutil.copy(name, "copy")
    run("s.json", "-o", "o.png")
    assert drawn(cwd="copy") == [0]
    assert Path("copy/o.png").read_bytes() == Path("o.png").read_bytes()
    assert sorted(os.listdir("copy")) == ["o.png", "s.json", "v.nrrd"]


def test_a_skipped_job_reads_no_voxels():
    run("s.json", "-o", "o.png")
    job = json.loads(run("s.json", "-o", "o.png", "--skip-existing", "--json"))
    assert (job["status"], job["load_ms"], job["backend"]) == ("skipped", 0, None)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_without_extended_attributes_the_stamp_is_a_hidden_file():
    refusal = "-einject=fsetxattr,fgetxattr:error=EOPNOTSUPP"
    like_nfs = {
        "command": ["strace", "-fqo/dev/null", refusal, *COMMAND],
        "env": {"ASAN_OPTIONS": "detect_leaks=0"},
    }
    run("s.json", "-o", "out/o.png", **like_nfs)
    assert os.listdir("out") == ["o.png"]
    assert [drawn(output="out/o.png", **like_nfs) for _ in range(2)] == [[0], []]
    assert sorted(os.listdir("out")) == [".o.png.mvrender-stamp", "o.png"]
    run("s.json", "--size=9x9", "-o", "out/o.png", **like_nfs)
    assert drawn(output="out/o.png", **like_nfs) == [0]
    volume("v.nrrd", NEW)
    assert [drawn(output="out/o.png", **like_nfs) for _ in range(2)] == [[0], []]
