"""Running mvrender and its peers, and printing tables."""

import json
import math
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import everyday
import workloads

Json = dict[str, Any]
FRAMES = {"cpu": 6, "cuda": 36}  # of one turn
MB = 1e6


def processor() -> str:
    found = re.search(r"model\s*: (.*)\nmodel name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{found[2]}, model {found[1]}" if found else "unknown processor"


@dataclass
class Bench:
    program: Path
    work: Path
    data: Path
    ospray: str | None
    vtk: str | None
    abdomen: Path | None = None
    tracts: Path | None = None
    backends: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)  # of the peers that have run

    def start(self, backends: list[str] | None) -> None:
        has_gpu = "not available" not in self.ask("devices")
        self.backends = backends or (["cuda", "cpu"] if has_gpu else ["cpu"])
        workloads.write_workloads(self.data, self.work)

    def write_everyday(self) -> None:
        everyday.write(self.work, self.abdomen)

    def print_source_of_ct(self) -> None:
        if not self.abdomen:
            print("\nThe CT is a generated one, since --abdomen was not given.")

    def cpu_name(self) -> str:
        threads, isa = re.findall(r"cpu +(\d+) threads?, (\w+)", self.ask("devices"))[0]
        return f"{threads} threads of an {processor()} with {isa}"

    def gpu_name(self) -> str:
        return str(re.findall(r"cuda 0 +([^,]+)", self.ask("devices"))[0])

    def describe(self) -> None:
        said = [self.ask("--version"), processor(), self.ask("devices")]
        print("```text", *said, "```", sep="\n")

    def ask(self, *arguments: str) -> str:
        return subprocess.check_output([self.program, *arguments], text=True).strip()

    def scene(self, name: str) -> Json:
        scene: Json = json.loads((self.work / f"{name}.json").read_text())
        return scene

    def save(self, name: str, scene: Json) -> str:
        (self.work / f"{name}.json").write_text(json.dumps(scene))
        return name

    def run(self, backend: str, *arguments: object, cache: str = "kernels") -> Json:
        """Return the statistics, with the whole process's time as `wall_ms`."""
        command = [self.program, *arguments, "--backend", backend, "--quiet", "--stats", "-"]
        environment = os.environ | {"MVRENDER_CACHE": cache}
        start = time.perf_counter()
        output = subprocess.check_output([*map(str, command)], cwd=self.work, env=environment)
        return {"wall_ms": 1000 * (time.perf_counter() - start), **json.loads(output)}

    def render(self, name: str, backend: str, *options: object, cache: str = "kernels") -> Json:
        picture = f"{name}-{backend}.png"
        return self.run(backend, f"{name}.json", "-o", picture, *options, cache=cache)

    def psnr(self, first: Path, second: Path) -> float:
        command = [self.program, "compare", first, second, "--json", "--min-psnr=0"]
        figures = json.loads(subprocess.check_output([*map(str, command)]))
        return math.inf if figures["psnr"] is None else float(figures["psnr"])

    def frame_ms(self, name: str, backend: str, *options: object) -> float:
        stats = self.render(
            name, backend, "--turntable", FRAMES[backend], "-o", os.devnull, *options
        )
        return float(statistics.median(stats["render_ms"]))

    def compare_frames(self, backend: str, *cases: Sequence[str]) -> list[float]:
        """Return a frame's time for each scene with its options: the median of interleaved runs."""
        rounds = [
            [self.frame_ms(name, backend, *options) for name, *options in cases] for _ in range(3)
        ]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    def command(self, name: str, backend: str, repeats: int = 3) -> Json:
        """Return the run with the median time, after one that warms the caches."""
        runs = [self.render(name, backend) for _ in range(repeats + 1)][1:]
        return sorted(runs, key=lambda stats: stats["wall_ms"])[repeats // 2]

    def peers(self, backend: str) -> list[str]:
        """The installed peers that draw on the same processor."""
        installed = {"OSPRay": self.ospray and backend == "cpu", "VTK": self.vtk}
        return [peer for peer, applies in installed.items() if applies]

    def peer(self, peer: str, name: str, backend: str, frames: int) -> Json | None:
        """Run "OSPRay", "VTK" or "marcher"; None if it is not installed or cannot draw the scene."""
        python = {"VTK": self.vtk, "OSPRay": self.ospray, "marcher": sys.executable}[peer]
        if not python:
            return None
        mapper = ["--mapper", "gpu" if backend == "cuda" else "cpu"] if peer == "VTK" else []
        script = Path(__file__).with_name(f"{peer.lower()}_peer.py")
        files = [self.work / f"{name}.json", self.work / f"{name}-{peer}-{backend}.png"]
        command = [*shlex.split(python), script, *files, *mapper, f"--frames={frames}"]
        start = time.perf_counter()
        result = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
        wall_ms = 1000 * (time.perf_counter() - start)
        if "mapper takes" in result.stderr:
            return None
        if result.returncode:
            raise SystemExit(f"{peer} failed on {name}:\n{result.stderr}")
        figures: Json = json.loads(result.stdout.splitlines()[-1])
        if peer != "marcher":
            self.versions[peer] = " ".join(figures["peer"].split()[:2])
        return figures | {"wall_ms": wall_ms}

    def peer_ms(
        self, peer: str, name: str, backend: str, frames: int = FRAMES["cpu"]
    ) -> float | None:
        """Return its median frame, but for the first."""
        figures = self.peer(peer, name, backend, frames + 1)
        return float(figures["median_frame_ms"]) if figures else None

    def print_versions(self) -> None:
        if self.versions:
            print(f"\nThe peers are {' and '.join(sorted(self.versions.values()))}.")


def leads(ours: float, theirs: Sequence[float | None]) -> list[float | None]:
    """The cell with the lead over the fastest peer; no cell if no peer is installed."""
    return [min((ms / ours for ms in theirs if ms), default=None)] if theirs else []


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    return "–" if value is None else str(value)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(cell, cells))} |", flush=True)


def print_heading(title: str, columns: Sequence[str]) -> None:
    print(f"\n{title}:\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")
