"""Check sheets for a whole study, against nilearn's mosaics."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import batches
from measure import MB, Bench, print_heading, print_row

FEW, SUBJECTS = 25, 500
PEER_SUBJECTS_PER_CORE = 2  # nilearn would need hours for all
FILES = {"t1.nii.gz": "ch2.nii.gz", "labels.nii.gz": "aal.nii.gz"}


def write_study(bench: Bench) -> None:
    """Each subject gets copies of its own, so that no cache can serve one from another."""
    for number in range(SUBJECTS):
        folder = bench.work / f"study/{number}"
        folder.mkdir(parents=True, exist_ok=True)
        for name, source in FILES.items():
            shutil.copy(bench.data / source, folder / name)
    for count in (FEW, SUBJECTS):
        rows = ["id", *map(str, range(count))]
        (bench.work / f"study/{count}.csv").write_text("\n".join(rows))


def time_nilearn(bench: Bench) -> tuple[str, int, float]:
    """Its version, how many subjects it drew on all cores, and in how many seconds."""
    count = PEER_SUBJECTS_PER_CORE * len(os.sched_getaffinity(0))
    peer = Path(__file__).with_name("nilearn_peer.py")
    command = [sys.executable, peer, bench.work / f"study/{SUBJECTS}.csv", count]
    version, seconds = subprocess.check_output([*map(str, command)], text=True).split()
    return version, count, float(seconds)


def sheets(bench: Bench) -> None:
    write_study(bench)
    version, drawn, peer_seconds = time_nilearn(bench)
    peer_rate = drawn / peer_seconds
    print_heading(
        f"Sheets for {SUBJECTS} subjects on {bench.cpu_name()}",
        ["back end", "s", "nilearn, s", "lead", f"peak of {FEW}, MB", f"of {SUBJECTS}"],
    )
    files = [f"study/{{id}}/{name}" for name in FILES]
    for backend in bench.backends:
        few, many = (
            batches.draw_all(bench, backend, count, *files, "--sheet", f"--table=study/{count}.csv")
            for count in (FEW, SUBJECTS)
        )
        seconds, scaled = many["wall_ms"] / 1000, SUBJECTS / peer_rate
        peaks = [stats["peak_host_bytes"] / MB for stats in (few, many)]
        print_row(backend, seconds, scaled, scaled / seconds, *peaks)
    print(f"\nnilearn {version} drew {drawn} subjects, and its time is scaled from those.")
    shutil.rmtree(bench.work / "study")
