"""Measure mvrender, and its peers beside it, for the tables of docs/performance.md."""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

import batches
import binding
import blocks
import commands
import frames
import geometry
import headline
import lengths
import loading
import looks
import page
import pyramids
import scaling
import scans
import studies
import viewer
from measure import Bench

ROOT = Path(__file__).resolve().parents[2]
SECTIONS: dict[str, Callable[[Bench], None]] = {
    "machine": Bench.describe,
    "everyday-gpu": headline.on_the_gpu,
    "everyday-cpu": headline.on_the_cpu,
    "peers": headline.against_peers,
    "frames": frames.frame_times,
    "volumes": scaling.volumes,
    "threads": scaling.threads,
    "single": commands.single_pictures,
    "commands": commands.times,
    "cold": commands.cold_kernels,
    "peaks": commands.peaks,
    "batch": batches.rate,
    "keyed": batches.keyed_film,
    "sharing": batches.sharing,
    "sheets": studies.sheets,
    "lengths": lengths.growth,
    "memory": batches.memory,
    "lights": looks.lights,
    "overlays": looks.overlays,
    "modes": looks.modes,
    "geometry": geometry.frame_times,
    "geometry-peers": geometry.against_ospray,
    "hierarchies": geometry.build_times,
    "blocks": blocks.frame_times,
    "pyramids": pyramids.commands,
    "python": binding.changes,
    "pyvista": binding.against_pyvista,
    "viewer": viewer.drag_rates,
    "growth": scaling.growth,
    "shells": scaling.shells,
    "bindings": scaling.bindings,
    "loading": loading.load_times,
    "scans": scans.load_times,
    "start-up": loading.start_up,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--mvrender", type=Path, default=ROOT / "build/mvrender")
    parser.add_argument("--work", type=Path, default=ROOT / "build/benchmark", help="for data")
    parser.add_argument("--data", type=Path, default=Path("/usr/share/mricron/templates"))
    parser.add_argument("--abdomen", type=Path, help="has abdomen-ct and abdomen-labels.nii.gz")
    parser.add_argument("--tracts", type=Path, help="a tractogram of a whole brain, in MNI space")
    parser.add_argument("--backend", action="append", choices=["cpu", "cuda"], help="default: all")
    parser.add_argument("--ospray", metavar="PYTHON", help="a command that can load OSPRay")
    parser.add_argument("--vtk", metavar="PYTHON", help="a command that can import VTK")
    parser.add_argument("--page", type=Path, help="update the tables that this page has")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()}")
    bench = Bench(
        args.mvrender.resolve(),
        args.work.resolve(),
        args.data,
        args.ospray,
        args.vtk,
        args.abdomen,
        args.tracts,
    )
    bench.start(args.backend)
    for name in args.sections or SECTIONS:
        page.record(args.page, name, functools.partial(SECTIONS[name], bench))


if __name__ == "__main__":
    main()
