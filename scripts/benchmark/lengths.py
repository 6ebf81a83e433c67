"""How time grows with the length of a job list, and of a job's `set`."""

import json
import os
import shutil
import statistics
from collections.abc import Callable

from measure import Bench, Json, print_heading, print_row

SHORT, LONG = 2_000, 20_000
TINY = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: ascii\n\n0 1 2 3 4 5 6 7\n"


def volume(number: int) -> Json:
    return {"file": f"tiny/{number}.nrrd", "mode": "isosurface", "isovalue": 3}


def job(volumes: list[Json]) -> Json:
    return {"scene": {"image": {"size": [4, 4]}, "volumes": volumes}}


def jobs_of(files: list[int]) -> list[Json]:
    return [job([volume(number)]) for number in files]


def hiding(count: int, prefix: str) -> list[Json]:
    """Return one job whose `set` hides all but the first of its volumes."""
    volumes = [volume(0) | {"name": f"v{n}"} for n in range(count)]
    paths = {f"volumes.{prefix}{n}.visible": False for n in range(1, count)}
    return [job(volumes) | {"set": paths}]


LISTS: dict[str, Callable[[int], list[Json]]] = {
    "jobs, a file each": lambda count: jobs_of(list(range(count))),
    "jobs, two in a row to a file": lambda count: jobs_of([n // 2 for n in range(count)]),
    "jobs, twice through the files": lambda count: jobs_of(list(range(count // 2)) * 2),
    "jobs, all of one file": lambda count: jobs_of([0] * count),
    "volumes in a `set`, by index": lambda count: hiding(count, ""),
    "volumes in a `set`, by name": lambda count: hiding(count, "v"),
}


def seconds(bench: Bench, jobs: list[Json]) -> float:
    (bench.work / "tiny.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in jobs))
    runs = [bench.run("cpu", "batch", "tiny.jsonl", "-o", os.devnull) for _ in range(3)]
    return float(statistics.median(stats["wall_ms"] for stats in runs)) / 1000


def growth(bench: Bench) -> None:
    folder = bench.work / "tiny"
    folder.mkdir(exist_ok=True)
    for number in range(LONG):
        (folder / f"{number}.nrrd").write_text(TINY)
    print_heading(
        "Lists of tiny pictures of tiny volumes, on the CPU: the whole command, in s",
        ["what grows", f"{SHORT:,}", f"{LONG:,}", "ratio"],
    )
    for title, make in LISTS.items():
        short, long = (seconds(bench, make(count)) for count in (SHORT, LONG))
        print_row(title, short, long, long / short)
    shutil.rmtree(folder)
