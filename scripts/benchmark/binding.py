"""The Python package: a new camera, a new array, and the way from an array to a picture.

It also runs by itself, on a machine with only the build, NumPy and perhaps PyTorch.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measure import Bench, Json, print_heading, print_row

ROOT = Path(__file__).resolve().parents[2]
SIDE, SIZE, TURNS = 256, (1024, 768), 36


def load_package(bench: Bench) -> ModuleType:
    os.environ["MVRENDER_LIBRARY"] = str(bench.program.with_name("libmvrender.so"))
    sys.path.insert(0, str(ROOT / "src/python"))
    import mvrender

    warnings.simplefilter("ignore", mvrender.Remark)
    return mvrender


def write_field(bench: Bench) -> NDArray[np.float32]:
    """A rippled cloud, with values from 0 to 1."""
    line = np.linspace(-1, 1, SIDE, dtype=np.float32)
    z, y, x = np.meshgrid(line, line, line, indexing="ij", sparse=True)
    ripples = 0.7 + 0.3 * np.sin(9 * x) * np.cos(7 * y + 5 * z)
    field: NDArray[np.float32] = (np.exp(-4 * (x * x + y * y + z * z)) * ripples).astype("f4")
    np.save(bench.work / "field.npy", field)
    return field


def stated_scene(source: Json, size: tuple[int, int] = SIZE) -> Json:
    """Leaves nothing to the data. pyvista_peer.py draws the same."""
    transfer = {"range": [0, 1], "color": "viridis", "opacity": [[0.1, 0], [1, 0.1]], "distance": 1}
    return {
        "version": 2,
        "image": {"size": size},
        "camera": {"fit": "bounds", "azimuth": 0},
        "render": {"quality": "fast"},
        "volumes": [source | {"mode": "composite", "shading": False, "transfer": transfer}],
    }


def median_ms(work: Callable[[int], object], count: int) -> float:
    """Leaves out a first call, which starts the device and compiles its kernel."""
    times = []
    for number in range(count + 1):
        start = time.perf_counter()
        work(number)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def new_camera(bench: Bench, field: object, backend: str, size: tuple[int, int]) -> None:
    name = bench.save("field", stated_scene({"file": "field.npy"}, size))
    scene = stated_scene({"data": field}, size)
    with load_package(bench).Renderer(scene, backend=backend) as renderer:

        def turn(number: int) -> object:
            renderer.set("camera.azimuth", 360 * number / TURNS)
            return renderer.render()

        frames, calls = [], []
        for _ in range(5):
            stats = bench.render(name, backend, "--turntable", TURNS, "-o", os.devnull)
            frames.append(float(statistics.median(stats["render_ms"])))
            calls.append(median_ms(turn, TURNS))
    frame, call = statistics.median(frames), statistics.median(calls)
    print_row(backend, f"{size[0]} × {size[1]}", frame, call, call - frame)


def new_array(bench: Bench, title: str, array: Any, backend: str) -> None:
    arrays = [array, array * 0.99]
    automatic = {"version": 2, "image": {"size": SIZE}, "volumes": [{"data": array}]}
    times = []
    for scene, count in ((stated_scene({"data": array}), 15), (automatic, 3)):
        with load_package(bench).Renderer(scene, backend=backend) as renderer:

            def draw(number: int) -> object:
                renderer.set("volumes.0.data", arrays[number % 2])
                return renderer.render()

            times.append(median_ms(draw, count))
    print_row(title, backend, *times)


def tensor_of(field: NDArray[np.float32]) -> object:
    try:
        import torch
    except ImportError:
        return None
    return torch.from_numpy(field).cuda()


def changes(bench: Bench) -> None:
    field = write_field(bench)
    print_heading(
        "A new camera from Python, and the command's frame alone, in ms",
        ["back end", "picture", "frame", "`set` and `render`", "difference"],
    )
    # On the CPU, the difference would vanish in the noise of a large frame.
    sizes = {"cuda": [SIZE, (1920, 1080)], "cpu": [(32, 24)]}
    for backend in bench.backends:
        for size in sizes[backend]:
            new_camera(bench, field, backend, size)
    print_heading(
        f"From a new {SIDE}³ `float32` array to a picture of {SIZE[0]} × {SIZE[1]}, in ms",
        ["array", "back end", "all keys stated", "all keys guessed"],
    )
    if "cuda" in bench.backends and (tensor := tensor_of(field)) is not None:
        new_array(bench, "PyTorch, on the GPU", tensor, "cuda")
    for backend in bench.backends:
        new_array(bench, "NumPy", field, backend)


def against_pyvista(bench: Bench) -> None:
    """Needs --vtk to name a Python that can import PyVista too."""
    if not bench.vtk:
        return
    field, mvrender = write_field(bench), load_package(bench)
    scene = stated_scene({"data": field})
    scene["camera"] = {"position": [600, 700, 450], "target": [127.5] * 3, "up": [0, 0, 1]}
    mvrender.render(scene, backend="cpu").save(bench.work / "field-ours.png")
    ours = {
        "stated": median_ms(lambda _: mvrender.render(scene, backend="cpu"), 5),
        "default": median_ms(lambda _: mvrender.render(field, size=SIZE, backend="cpu"), 3),
    }
    print_heading(
        f"From a {SIDE}³ `float32` array to a picture of {SIZE[0]} × {SIZE[1]} on the CPU, in ms",
        ["picture", "PyVista's mapper", "mvrender", "PyVista", "lead", "PSNR between them"],
    )
    titles = {"stated": "the same medium", "default": "each one's defaults"}
    for look, mapper in (("stated", "smart"), ("stated", "fixed_point"), ("default", "smart")):
        theirs = bench.work / f"field-{look}-{mapper}.png"
        script = Path(__file__).with_name("pyvista_peer.py")
        command = [*shlex.split(bench.vtk), script, bench.work / "field.npy", theirs, mapper]
        said = subprocess.check_output(
            [*map(str, command), json.dumps(scene["camera"] if look == "stated" else None)],
            env=os.environ | {"LIBGL_ALWAYS_SOFTWARE": "1"},
        )
        figures = json.loads(said.splitlines()[-1])
        psnr = bench.psnr(bench.work / "field-ours.png", theirs) if look == "stated" else None
        print_row(titles[look], mapper, ours[look], figures["ms"], figures["ms"] / ours[look], psnr)
    print(f"\nThe peer is {figures['peer']}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mvrender", type=Path, default=ROOT / "build/mvrender")
    parser.add_argument("--work", type=Path, default=ROOT / "build/benchmark", help="for data")
    parser.add_argument("--backend", action="append", choices=["cpu", "cuda"], required=True)
    parser.add_argument("--vtk", metavar="PYTHON", help="a command that can import PyVista")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    work = args.work.resolve()
    bench = Bench(args.mvrender.resolve(), work, work, None, args.vtk, backends=args.backend)
    changes(bench)
    against_pyvista(bench)


if __name__ == "__main__":
    main()
