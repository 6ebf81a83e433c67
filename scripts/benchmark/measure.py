"""Running mvrender and its peers, and printing tables."""

import json
import math
import os
import re
import shlex
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import workloads

Json = dict[str, Any]
FRAMES = {"cpu": 6, "cuda": 36}  # of one turn
MB = 1e6


@dataclass
class Bench:
    program: Path
    work: Path
    data: Path
    ospray: str | None
    vtk: str | None
    backends: list[str] = field(default_factory=list)

    def start(self, backends: list[str] | None) -> None:
        devices = subprocess.check_output([self.program, "devices"], text=True)
        self.backends = backends or (["cpu"] if "not available" in devices else ["cuda", "cpu"])
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        print(f"{processor[1] if processor else 'unknown processor'}\n{devices}")
        workloads.write_workloads(self.data, self.work)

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

    def peer_ms(self, python: str | None, name: str, peer: str, *options: str) -> float | None:
        """Return a peer's median frame; None if it is not installed or cannot draw the scene."""
        if not python:
            return None
        picture = self.work / f"{name}-{peer}{''.join(options[-1:])}.png"
        script = Path(__file__).with_name(f"{peer}_peer.py")
        frames = FRAMES["cpu"] + 1  # the first is left out of the median
        command = [*shlex.split(python), script, self.work / f"{name}.json", picture, *options]
        result = subprocess.run(
            [*map(str, command), f"--frames={frames}"], capture_output=True, text=True, check=False
        )
        if "mapper takes" in result.stderr:
            return None
        if result.returncode:
            raise SystemExit(f"{peer} failed on {name}:\n{result.stderr}")
        return float(json.loads(result.stdout.splitlines()[-1])["median_frame_ms"])


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    return "–" if value is None else str(value)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(cell, cells))} |", flush=True)


def print_heading(title: str, columns: Sequence[str]) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")
