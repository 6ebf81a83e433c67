"""The five workloads: a frame, its quality, and the whole command."""

import gzip
import shutil
from pathlib import Path

from measure import MB, Bench, Json, print_heading, print_row

WORKLOADS = ["surface", "translucent", "overlap4", "atlas8", "atlas116"]


def quality_db(bench: Bench, name: str, backend: str) -> float:
    fine = bench.save(f"{name}-fine", bench.scene(name) | {"render": {"step": 0.05}})
    for scene in (name, fine):
        bench.render(scene, backend)
    return bench.psnr(*(bench.work / f"{scene}-{backend}.png" for scene in (name, fine)))


def frame_times(bench: Bench) -> None:
    for backend in bench.backends:
        others = ["OSPRay", "VTK", "lead"] if backend == "cpu" else ["--exact", "ratio", "VTK"]
        print_heading(f"A frame on {backend}, in ms", ["workload", "mvrender", "dB", *others])
        for name in WORKLOADS:
            ours = bench.frame_ms(name, backend)
            if backend == "cpu":
                peers = [
                    bench.peer_ms(bench.ospray, name, "ospray"),
                    bench.peer_ms(bench.vtk, name, "vtk", "--mapper", "cpu"),
                ]
                rest = [*peers, min((ms / ours for ms in peers if ms), default=None)]
            else:
                exact = bench.frame_ms(name, backend, "--exact")
                vtk = bench.peer_ms(bench.vtk, name, "vtk", "--mapper", "gpu")
                rest = [exact, exact / ours, vtk]
            print_row(name, ours, quality_db(bench, name, backend), *rest)
    if "cuda" in bench.backends and bench.vtk:
        print("\nA data-centre GPU runs VTK's fragment shaders slowly, which flatters mvrender.")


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
            packed.write_bytes(gzip.compress(raw.read_bytes()))
        volume["file"] = str(packed.resolve())
        sizes[packed] = raw.stat().st_size
    files = sum(path.stat().st_size for path in sizes)
    return bench.save(f"{name}-gz", scene), sum(sizes.values()), files


def cold_command(bench: Bench, name: str) -> Json:
    shutil.rmtree(bench.work / "cold", ignore_errors=True)
    return bench.render(name, "cuda", cache="cold")


def command_times(bench: Bench) -> None:
    for backend in bench.backends:
        print_heading(
            f"The whole command on {backend}, from compressed files",
            [
                "workload",
                "ms",
                "cold cache, ms",
                "voxels, MB",
                "files, MB",
                "host, MB",
                "device, MB",
            ],
        )
        for name in WORKLOADS:
            scene, voxels, files = from_compressed_files(bench, name)
            warm = bench.command(scene, backend)
            cold = cold_command(bench, scene)["wall_ms"] if backend == "cuda" else None
            peaks = [warm["peak_host_bytes"] / MB, warm["peak_device_bytes"] / MB or None]
            print_row(name, warm["wall_ms"], cold, voxels / MB, files / MB, *peaks)
