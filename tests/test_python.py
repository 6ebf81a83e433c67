"""The Python package. Its pictures are held to the command's, for the same data in files."""

import gc
import json
import multiprocessing
import os
import re
import signal
import threading
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from binding import blobs, drawn_by_command, mvrender, scene_of, start_python
from harness import ROOT, TYPES, looking_down, needs_hdf5, read_png

pytestmark = pytest.mark.filterwarnings("ignore::mvrender.Remark")

assert_matches = mvrender.testing.assert_matches

SMALL = {"size": (40, 30), "backend": "cpu"}
FAST = {"render.quality": "fast"}


def saved(folder, array, name="array0.npy"):
    np.save(folder / name, array)
    return folder / name


def test_an_array_lies_where_its_axes_and_spacing_say(harness):
    voxels = np.zeros((7, 5, 4), ">i2").T
    voxels[2, 1, 5] = 1  # it is 3 mm deep
    transfer = {"color": "white", "opacity": [[0, 0], [1, 0.5]], "distance": 3}
    volume = {"data": voxels, "spacing": np.array([1, 2, 3]), "transfer": transfer}
    scene = looking_down(20, (20, 20), centre=(9.5, 9))
    scene |= {"volumes": [volume | {"interpolation": "nearest"}], "render": {"step": 0.02}}
    picture = mvrender.render(
        scene, set={"image.background": "transparent"}, backend=harness.backend
    )
    expected = np.zeros((20, 20))
    expected[16:18, 5] = 255 / 2
    assert np.abs(np.asarray(picture)[..., 3] - expected).max() < 2


@pytest.mark.parametrize("kind", [*TYPES, "bool", "float16", ">f4"])
def test_an_array_of_any_type_gives_the_png_of_its_file(tmp_path, kind):
    array = blobs() > 40 if kind == "bool" else blobs(kind=kind)
    expected = drawn_by_command(scene=scene_of(saved(tmp_path, array)))
    assert mvrender.render(scene_of(array)).to_png() == expected


VIEWS = {
    "transposed": lambda a: a.T,
    "rolled": lambda a: a.transpose(1, 2, 0),
    "reversed": lambda a: a[::-1, :, ::-1],
    "sliced": lambda a: a[1:, ::2, 3:-1],
    "broadcast": lambda a: np.broadcast_to(a[4], a.shape),
    "flat": lambda a: a[4].T,
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    "channels last": lambda a: np.moveaxis(np.stack([a, a[::-1]]), 0, -1),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("kind", ["uint8", "int16", "float32", "float64"])
def test_strides_change_no_pixel(view, kind):
    array = VIEWS[view](blobs((9, 35, 70), kind))
    ours, packed = (np.asarray(mvrender.render(scene_of(a))) for a in (array, array.copy("C")))
    assert packed.std() > 1 and np.array_equal(ours, packed)


def test_a_quick_look_takes_arrays_paths_and_several_of_them(tmp_path):
    first, second = blobs(), (blobs()[::-1] > 50).astype("u1")
    paths = [saved(tmp_path, first), saved(tmp_path, second, "array1.npy")]
    options = ["--size=40x30", "--set=render.quality=fast"]
    one, both = drawn_by_command(paths[0], *options), drawn_by_command(*paths, *options)
    for source in (first, paths[0], str(paths[0])):
        assert mvrender.render(source, set=FAST, **SMALL).to_png() == one
    for sources in ([first, second], (paths[0], second), paths):
        assert mvrender.render(sources, set=FAST, **SMALL).to_png() == both


def test_a_quick_look_gives_each_channel_of_an_array_a_volume(tmp_path):
    array = np.stack([blobs(), blobs()[:, ::-1]])
    expected = drawn_by_command(saved(tmp_path, array), "--size=40x30", "--set=render.quality=fast")
    assert mvrender.render(array, set=FAST, **SMALL).to_png() == expected


@pytest.mark.parametrize("name", ["shapes", "regions", "transparent"])
def test_a_scenes_file_gives_the_commands_png_on_either_back_end(harness, name):
    path = ROOT / f"scenes/{name}.json"
    expected = drawn_by_command(path, "--size=64x48", "--set=image.bit_depth=16")
    picture = mvrender.render(
        path, size=(64, 48), set={"image.bit_depth": 16}, backend=harness.backend, exact=True
    )
    picture.save(harness.output)
    assert harness.output.read_bytes() == picture._repr_png_() == expected
    assert picture.size == (64, 48) and np.asarray(picture).dtype == np.uint16
    assert np.array_equal(np.asarray(picture) / 257, read_png(expected))


CHANGES = [
    ("camera.zoom", 1.2),
    ("camera.zoom", 0.8),
    ("camera.azimuth", 40),
    ("camera.azimuth", np.float32(-70)),
    ("image.size", (50, 44)),
    ("overlays.colorbar", True),
    ("camera.azimuth", 10),
    ("image.background", "white"),
    ("camera.azimuth", None),
    ("volumes.array0.transfer.color", "viridis"),
    ("lights.directional", [{"from": [1, 1, 1], "space": "camera"}]),
    ("camera.zoom", 1.1),
    ("panels", [{}, {"slice": "axial"}]),
    ("camera.zoom", 0.9),
]


@pytest.mark.parametrize("depth", [1, 10], ids=["whose camera is guessed", "deep"])
def test_each_change_gives_what_the_command_draws_from_scratch(harness, depth):
    array = blobs()[4 : 4 + depth]
    scene = {"version": 2, "image": {"size": [40, 30]}, "render": {"quality": "fast"}}
    path = harness.write(scene | {"volumes": [{"file": str(saved(harness.folder, array))}]})
    scene["volumes"] = [{"data": array}]
    options = []
    with mvrender.Renderer(scene, backend=harness.backend, exact=True) as renderer:
        renderer.render()
        for key, value in CHANGES:
            renderer.set(key, value)
            options.append(f"--set={key}={json.dumps(value, default=float)}")
            assert renderer.render().to_png() == drawn_by_command(path, *options), options


def test_frames_are_the_commands_and_may_key_the_array(tmp_path):
    arrays = [blobs(), 2 * blobs()[::-1]]
    paths = [str(saved(tmp_path, array, f"{n}.npy")) for n, array in enumerate(arrays)]

    def film(key, sources):
        keys = {
            "camera.azimuth": [[5, 0], [7, 90]],
            f"volumes.0.{key}": [[5, sources[0]], [7, sources[1]]],
        }
        scene = {"image": {"size": [40, 30]}, "volumes": [{key: sources[0], "mode": "mip"}]}
        return scene | {"frames": {"start": 5, "count": 3, "keys": keys}}

    with mvrender.Renderer(film("data", arrays)) as renderer:
        pictures = [renderer.render(frame).to_png() for frame in range(renderer.frame_count)]
        assert b"".join(pictures) == drawn_by_command(scene=film("file", paths))
        renderer.set("camera.azimuth", 0)
        assert renderer.render(1).to_png() == pictures[0], "a change replaces the keyframes"


def test_geometry_takes_arrays_and_follows_the_camera():
    corners = np.array([[0, 0, 0], [13, 0, 4], [0, 11, 9], [9, 9, 9]], "f4")
    geometry = [
        {"points": corners, "scalars": np.arange(4), "radius": 1},
        {"lines": [corners[:2], corners[1:]], "radius": 0.5},
        {"vertices": corners, "triangles": np.array([[0, 1, 2]], "u2"), "color": "red"},
    ]
    scene = {"image": {"size": [40, 30]}, "camera": {"azimuth": 0}, "geometry": geometry}
    written = json.loads(json.dumps(scene, default=np.ndarray.tolist))
    with mvrender.Renderer(scene, backend="cpu") as renderer:
        for azimuth in (20, 70):
            renderer.set("camera.azimuth", azimuth)
            expected = drawn_by_command("-", f"--set=camera.azimuth={azimuth}", scene=written)
            assert renderer.render().to_png() == expected


def test_an_array_is_held_only_while_the_scene_names_it_and_can_be_set_again():
    array = blobs()
    first = weakref.ref(array)
    with mvrender.Renderer(scene_of(array)) as renderer:
        before = renderer.render().to_png()
        array[:] = array[::-1].copy()
        renderer.set("volumes.0.data", array)
        assert before != renderer.render().to_png() == mvrender.render(scene_of(array)).to_png()
        del array
        assert first() is not None
        renderer.set("volumes.0.data", blobs())
        gc.collect()
        assert first() is None and renderer.render().to_png() == before


def test_it_imports_only_numpy():
    code = "import sys; mvrender.render(np.eye(3), size=(8, 8)); print(*sys.modules)"
    imported = start_python(code).communicate()[0].split()
    assert "numpy" in imported and not {"nibabel", "SimpleITK", "torch", "PIL"} & set(imported)


@pytest.mark.parametrize(
    "scene", [scene_of(Path("nothing.nrrd")), scene_of(ROOT / "data/knot.nrrd", mode="mpi")]
)
def test_an_error_has_the_commands_message_and_code(cpu, scene):
    said = cpu.refusal(scene)
    with pytest.raises(mvrender.Error) as caught:
        mvrender.render(cpu.write(scene))
    assert (f"mvrender: {caught.value}\n", caught.value.code) == (said, 2)


@pytest.mark.parametrize(
    ("scene", "options", "message"),
    [
        (np.ones((2, 2, 2), complex), {}, "an array of complex128 cannot be drawn"),
        (np.array([["a"]]), {}, "cannot be drawn"),
        (np.ones(5), {}, "array0: the array has only one axis"),
        (np.ones((2, 0, 2)), {}, "array0: it is empty"),
        (np.ones([1] * 9), {}, "it has 9 axes"),
        (7, {}, "found a value of type int"),
        ([], {}, "there is nothing to draw"),
        ("a\0b", {}, "NUL"),
        ([ROOT / "scenes/shapes.json", blobs()], {}, "give one scene, or only volumes"),
        (scene_of(blobs(), name={1, 2}), {}, "volumes.0.name: a scene cannot hold"),
        (scene_of(blobs(), isovalue=np.nan), {}, "volumes.0.isovalue: expected a finite"),
        (scene_of(blobs(), file="a.nrrd"), {}, "give either data or a file"),
        (scene_of(blobs(), raw={"size": [1, 1, 1], "type": "int8"}), {}, '"raw" is for headerless'),
        (scene_of([[1, 2], [3, 4]]), {}, "volumes[0].data: expected"),
        (blobs(), {"backend": "gpu"}, "unknown back end 'gpu'"),
        (blobs(), {"threads": 2**32 + 1}, "threads: expected"),
        (blobs(), {"frame": 1}, "there is no frame 1"),
        (blobs(), {"set": {"volumes.7.mode": "mip"}}, "set volumes.7.mode: there is no item 7"),
    ],
)
def test_bad_input_gets_one_clear_error(scene, options, message):
    with pytest.raises(mvrender.Error, match=re.escape(message)):
        mvrender.render(scene, **options)


def test_a_renderer_recovers_from_an_error_and_refuses_work_once_closed():
    with mvrender.Renderer(scene_of(blobs()) | {"camera": {"zoom": 1}}) as renderer:
        before = renderer.render().to_png()
        renderer.set("camera.zoom", "large")
        with pytest.raises(mvrender.Error, match="camera.zoom: expected a number"):
            renderer.render()
        renderer.set("camera.zoom", 1)
        assert renderer.render().to_png() == before
    with pytest.raises(mvrender.Error, match="closed"):
        renderer.render()


def test_a_root_confines_what_is_read(tmp_path):
    with pytest.raises(mvrender.Error, match="outside --root"):
        mvrender.Renderer(scene_of(ROOT / "data/knot.nrrd"), root=tmp_path).render()


def test_remarks_are_the_commands_as_warnings_at_the_callers_line(cpu):
    scene = scene_of(saved(cpu.folder, np.zeros((3, 3, 3))))
    cpu.render(scene)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        mvrender.render(scene)
    assert [f"mvrender: {one.message}" for one in caught] == cpu.said.splitlines() != []
    assert {(one.category, one.filename) for one in caught} == {(mvrender.Remark, __file__)}


ENDLESS = """{"image": {"size": [4000, 4000], "supersample": 16}, "render": {"step": 0.1},
    "volumes": [{"data": np.random.rand(9, 9, 9), "transfer": {"opacity": 0.01}}]}"""


def test_ctrl_c_stops_a_picture_and_the_renderer_goes_on():
    code = f"""
renderer = mvrender.Renderer({ENDLESS}, backend="cpu")
try:
    print("drawing", flush=True)
    renderer.render()
except KeyboardInterrupt:
    renderer.set("image", {{"size": [8, 6]}})
    print(renderer.render().size)"""
    process = start_python(code, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        assert process.stdout.readline() == "drawing\n"
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "(8, 6)\n"
    finally:
        process.kill()


def test_python_runs_while_a_picture_is_drawn_and_can_cancel_it():
    with mvrender.Renderer(eval(ENDLESS), backend="cpu") as renderer:
        timer = threading.Timer(0.3, renderer.cancel)
        timer.start()
        with pytest.raises(mvrender.Error, match="cancelled") as caught:
            renderer.render()
    assert caught.value.code == 1


def pixels_of(shift):
    return np.asarray(mvrender.render(scene_of(np.roll(blobs(), shift, 2))))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_processes_draw_what_one_thread_does():
    expected = [pixels_of(shift) for shift in range(12)]
    with ThreadPoolExecutor(3) as threads:
        assert np.array_equal(list(threads.map(pixels_of, range(12))), expected)
    with multiprocessing.get_context("fork").Pool(2) as processes:
        assert np.array_equal(processes.map_async(pixels_of, range(12)).get(60), expected)


RESIDENT = """
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * 4096
"""


def growth_in(code, *arguments):
    return int(start_python(RESIDENT + code, *arguments).communicate()[0])


def test_ten_thousand_pictures_do_not_grow_memory(harness):
    """A leak of 100 bytes for each picture, or of one array in four, would show."""
    code = """
import sys
values = np.random.rand(8, 8, 8).T
scene = {"image": {"size": [8, 8]}, "volumes": [{"data": values, "mode": "mip"}]}
renderer = mvrender.Renderer(scene, backend=sys.argv[1])
for number in range(11_000):
    if number == 1000:
        before = resident()
    renderer.set("camera.azimuth", number)
    if number % 4 == 0:
        renderer.set("volumes.0.data", values * number)
    picture = renderer.render() if number % 10 else mvrender.render(scene, backend=sys.argv[1])
print(resident() - before)"""
    assert growth_in(code, harness.backend) < 1_000_000


def test_a_contiguous_array_is_not_copied():
    code = """
import sys
array = np.ones((256, 256, 256), "f4")
scene = {"image": {"size": [8, 8]}, "volumes": [{"data": eval(sys.argv[1]), "mode": "mip"}]}
before = resident()
renderer = mvrender.Renderer(scene, backend="cpu")
renderer.render()
print(resident() - before)"""
    assert growth_in(code, "array") < 2**25 < 2**26 < growth_in(code, "array[::-1]")


@pytest.mark.parametrize("name", ["a.npy", "a.tif"])
def test_a_file_that_is_cut_short_does_not_kill_the_process(tmp_path, name):
    """First the voxels are loaded, and then the file is cut and filled again while they load."""
    write = pytest.importorskip("tifffile").imwrite if name == "a.tif" else np.save
    write(tmp_path / name, blobs((64, 64, 64)))
    code = """
import os, sys, threading
path = sys.argv[1]
whole = open(path, "rb").read()
scene = {"image": {"size": [8, 8]}, "volumes": [{"file": path, "mode": "mip"}]}
renderer = mvrender.Renderer(scene)
before = renderer.render().to_png()
os.truncate(path, 0)
print(renderer.render().to_png() == before)

def rewrite():
    while True:
        with open(path, "wb") as file:
            file.write(whole)
        threading.Event().wait(0.002)

threading.Thread(target=rewrite, daemon=True).start()
for _ in range(200):
    try:
        assert mvrender.render(scene).to_png() == before
    except mvrender.Error:
        pass
print("alive")"""
    assert start_python(code, tmp_path / name).communicate()[0].split() == ["True", "alive"]


@needs_hdf5
def test_a_quick_look_does_not_read_all_of_a_chunked_file(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        file["a"] = blobs()
    os.truncate(tmp_path / "a.h5", 2**30)
    code = """
import sys
mvrender.render(sys.argv[1], size=(8, 8), set={"render.quality": "fast"})
print(open("/proc/self/io").read().split()[1])"""
    assert 0 < int(start_python(code, tmp_path / "a.h5").communicate()[0]) < 2**28


def test_a_vtk_file_is_read_beyond_the_start_that_other_headers_need(tmp_path):
    array = blobs((16, 16, 16), ">f4")
    start = "# vtk DataFile Version 3.0\nlarge\nBINARY\nDATASET STRUCTURED_POINTS\n"
    start += "DIMENSIONS 16 16 16\nSPACING 1 1 1\nORIGIN 0 0 0\n"
    filler = f"FIELD FieldData 1\nfiller 1 {17 << 20} unsigned_char\n".encode() + bytes(17 << 20)
    voxels = b"\nPOINT_DATA 4096\nSCALARS a float\nLOOKUP_TABLE default\n" + array.tobytes()
    (tmp_path / "a.vtk").write_bytes(start.encode() + filler + voxels)
    expected = drawn_by_command(scene=scene_of(saved(tmp_path, array)))
    assert mvrender.render(scene_of(tmp_path / "a.vtk")).to_png() == expected


def test_assert_matches_holds_a_picture_to_its_reference(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    picture, reference = mvrender.render(scene_of(blobs())), tmp_path / "pictures/a.png"
    with pytest.raises(AssertionError, match="no such reference"):
        assert_matches(picture, reference)
    with monkeypatch.context() as updating:
        updating.setenv("MVRENDER_UPDATE", "1")
        assert_matches(picture, reference)
    assert_matches(picture, reference)

    np.asarray(picture)[0, :3, 0] ^= 4
    with pytest.raises(AssertionError, match="3 of 1200 pixels differ") as caught:
        assert_matches(picture, reference, max_difference=3)
    result, difference = map(Path, re.findall(r" is (\S+\.png)", str(caught.value)))
    assert result.read_bytes() == picture.to_png() and difference.exists()
    assert_matches(picture, reference, max_difference=4)
    assert_matches(picture, reference, max_pixels="1%")

    reference.write_bytes(b"not a picture")
    with pytest.raises(mvrender.Error, match="a.png"):
        assert_matches(picture, reference)
    assert len(list(tmp_path.glob("mvrender-*"))) == 2, "only failures leave files"
