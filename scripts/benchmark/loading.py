"""Starting up, and reading one volume in each format beside SimpleITK, nibabel and Teem."""

import functools
import os
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import workloads
from measure import Bench, print_heading, print_row, processor

REPEATS, STARTS = 7, 301
ENOUGH_MS = 5000
FILES = {  # and whether each is compressed
    "brain.nii": False,
    "brain.nii.gz": True,
    "brain.nrrd": False,
    "brain-gz.nrrd": True,
    "brain.mha": False,
    "brain-z.mha": True,
    "brain.tif": False,
    "brain-packed.tif": True,
}


def median_ms(action: Callable[[], object]) -> float:
    """A slow action is repeated less often."""
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < ENOUGH_MS:
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def start_up(bench: Bench) -> None:
    def cpu_ms() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        bench.ask("--version")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

    ms = statistics.median(cpu_ms() for _ in range(STARTS))
    print(f"`mvrender --version` takes {ms:.1f} ms of CPU time on an {processor()}.")


def read_with_teem(path: Path) -> None:
    """Teem has no command that only reads; this one then writes a single voxel."""
    corner = ["-min", "0", "0", "0", "-max", "0", "0", "0"]
    subprocess.run(["teem-unu", "crop", "-i", str(path), *corner], capture_output=True, check=True)


def load_times(bench: Bench) -> None:
    import nibabel  # only this section needs these two
    import SimpleITK

    itk: Any = SimpleITK

    def read_with_nibabel(path: Path) -> None:
        image: Any = nibabel.load(path, mmap=False)
        np.asarray(image.dataobj)

    brain = workloads.read_nifti(bench.data / "ch2better.nii.gz").voxels
    readers: dict[str, tuple[str, Callable[[Path], object]]] = {
        "SimpleITK": ("", lambda path: itk.ReadImage(str(path))),
        "nibabel": (".nii", read_with_nibabel),
        "teem-unu": (".nrrd" if shutil.which("teem-unu") else "none", read_with_teem),
    }
    print_heading(
        f"In ms, on {len(os.sched_getaffinity(0))} cores of an {processor()}",
        ["file", "mvrender", *readers, "lead"],
    )
    for name, is_compressed in FILES.items():
        path = bench.work / name
        itk.WriteImage(itk.GetImageFromArray(brain), str(path), is_compressed)
        # Unlike the peers' times, this includes a pass over all voxels for their ranges.
        volume = {"file": name, "transfer": {"opacity": workloads.TRANSLUCENT}}
        scene = bench.save("load", {"image": {"size": [8, 8]}, "volumes": [volume]})
        ours = statistics.median(bench.render(scene, "cpu")["load_ms"] for _ in range(REPEATS))
        theirs = [
            median_ms(functools.partial(read, path)) if ending in name else None
            for ending, read in readers.values()
        ]
        print_row(name, ours, *theirs, min(ms for ms in theirs if ms) / ours)
    print(f"\nThe peers are SimpleITK {itk.__version__}, nibabel {nibabel.__version__} and Teem.")
