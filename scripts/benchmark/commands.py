"""The whole command, from compressed files to the PNG: its time and its memory."""

import gzip
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import frames
import workloads
from measure import MB, Bench, print_heading, print_row

ROUNDS = 7
ONE_QUEUE = os.environ | {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}  # with which CUDA starts soonest
ONLY_CUDA = """
int cuInit(unsigned), cuCtxCreate_v2(void **, unsigned, int);
int system(const char *);
int main(int count, char **words) {
    void *context;
    return cuInit(0) || cuCtxCreate_v2(&context, 0, 0) || (count > 1 && system(words[1]));
}
"""


def from_compressed_files(bench: Bench, name: str) -> tuple[str, int, int]:
    """Return the scene as users have it, its voxels' bytes and its files' bytes."""
    scene = bench.scene(name)
    sizes: dict[Path, int] = {}
    for volume in scene["volumes"]:
        raw = bench.work / volume["file"]
        packed = bench.data / f"{raw.stem}.nii.gz"
        if packed.exists():
            del volume["raw"]
        else:
            packed = raw.with_suffix(".raw.gz")
            # Noise would not shrink, only take long.
            packed.write_bytes(gzip.compress(raw.read_bytes(), 0 if name == "dense" else 6))
        volume["file"] = str(packed.resolve())
        sizes[packed] = raw.stat().st_size
    files = sum(path.stat().st_size for path in sizes)
    return bench.save(f"{name}-gz", scene), sum(sizes.values()), files


def build_only_cuda(bench: Bench) -> Path:
    """A program that starts CUDA, and then runs the command that it is given, if any."""
    program = bench.work / "only-cuda"
    compiler = ["cc", "-x", "c", "-", "-o", str(program), "-l:libcuda.so.1"]
    subprocess.run(compiler, input=ONLY_CUDA, text=True, check=True)
    return program


def only_cuda_ms(program: Path) -> float:
    start = time.perf_counter()
    subprocess.run([program], env=ONE_QUEUE, check=True)
    return 1000 * (time.perf_counter() - start)


def cold_ms(bench: Bench, name: str) -> float:
    shutil.rmtree(bench.work / "cold", ignore_errors=True)
    return float(bench.render(name, "cuda", cache="cold")["wall_ms"])


def script_ms(bench: Bench, name: str, backend: str) -> float | None:
    """The quicker of two runs, since the first fills VTK's caches."""
    runs = (bench.peer("VTK", name, backend, 1) for _ in range(2))
    return min((run["wall_ms"] for run in runs if run), default=None)


def gpu_times(bench: Bench, names: list[str]) -> None:
    bare = build_only_cuda(bench)
    print_heading(
        "On the GPU, in ms",
        ["workload", "mvrender", "over CUDA's start", "more when cold", "VTK script", "lead"],
    )
    for name in names:
        scene = from_compressed_files(bench, name)[0]
        bench.render(scene, "cuda")
        pairs = [
            (bench.render(scene, "cuda")["wall_ms"], only_cuda_ms(bare)) for _ in range(ROUNDS)
        ]
        warm, start = map(statistics.median, zip(*pairs, strict=True))
        vtk = script_ms(bench, scene, "cuda") if name in frames.COMPARED else None
        print_row(name, warm, warm - start, cold_ms(bench, scene) - warm, vtk, vtk and vtk / warm)


def times(bench: Bench) -> None:
    if "cuda" in bench.backends:
        gpu_times(bench, [*frames.COMPARED, workloads.write_swarm(bench.work, 16)])
    if "cpu" in bench.backends:
        print_heading("On the CPU, in ms", ["workload", "mvrender", "VTK script", "lead"])
        for name in frames.COMPARED:
            scene = from_compressed_files(bench, name)[0]
            ours, vtk = bench.command(scene, "cpu")["wall_ms"], script_ms(bench, scene, "cpu")
            print_row(name, ours, vtk, vtk and vtk / ours)


def single_pictures(bench: Bench) -> None:
    bench.write_everyday()
    print_heading(
        "One picture, from the files to the PNG, in ms",
        ["workload", *bench.backends, "auto takes", "its estimates for drawing: cpu", "cuda"],
    )
    for name in ("ct-bone", "ct-tissue", "field", "channels4"):
        walls = [bench.command(name, backend)["wall_ms"] for backend in bench.backends]
        auto = bench.render(name, "auto")
        print_row(name, *walls, auto["backend"], auto["estimated_cpu_ms"], auto["estimated_gpu_ms"])


def cold_kernels(bench: Bench) -> None:
    if "cuda" not in bench.backends:
        return
    examples = sorted((Path(__file__).resolve().parents[2] / "scenes").glob("*.json"))
    swarm = bench.work / f"{workloads.write_swarm(bench.work, 256)}.json"
    print_heading("Compiling a scene's kernel, in s", ["scene", "compile"])
    for scene in [*examples, swarm]:
        shutil.rmtree(bench.work / "cold", ignore_errors=True)
        stats = bench.run("cuda", scene, "-o", os.devnull, "--size=64x64", cache="cold")
        print_row(scene.stem, stats["compile_ms"] / 1000)


def peaks(bench: Bench) -> None:
    columns = {"cuda": ["GPU: device", "GPU: host"], "cpu": ["CPU: host"]}
    print_heading(
        "Peak memory, in MB",
        ["workload", "voxels", "files", *(it for on in bench.backends for it in columns[on])],
    )
    for name in frames.all_workloads(bench):
        scene, voxels, files = from_compressed_files(bench, name)
        found = []
        for backend in bench.backends:
            stats = bench.command(scene, backend, repeats=1)
            found += [stats["peak_device_bytes"]] * (backend == "cuda") + [stats["peak_host_bytes"]]
        print_row(name, *(size / MB for size in (voxels, files, *found)))
    if "cuda" in bench.backends:
        command = [str(build_only_cuda(bench)), "grep VmHWM /proc/$PPID/status"]
        kilobytes = int(subprocess.check_output(command, env=ONE_QUEUE).split()[1])
        print(
            f"\nA process that only starts CUDA takes {kilobytes * 1024 / MB:.0f} MB of the host."
        )
