"""A frame of each everyday workload, beside the peers that can draw it."""

import csv
import os
import shutil
import subprocess

import everyday
import frames
from measure import Bench, leads, print_heading, print_row

FINE = "--set=render.quality=fine"
# Neither OSPRay nor VTK has label volumes, added projections or NaN as empty space.
COMPARED = ["ct-bone", "ct-tissue", "field", "pet-ct", "doubles"]
MARCHED = ["ct-bone", "ct-tissue", "field"]  # one volume, of a type that a texture can filter
WARP_THREADS = 32


def fetches(bench: Bench, name: str) -> float | None:
    """The texture fetches of the first frame, as Nsight Compute counts them, if it may."""
    if not shutil.which("ncu"):
        return None
    metric = "smsp__inst_executed_op_texture.sum"
    command = ["ncu", "--csv", "--metrics", metric, str(bench.program), f"{name}.json"]
    result = subprocess.run(
        [*command, "-o", os.devnull, "--backend=cuda"],
        cwd=bench.work,
        env=os.environ | {"MVRENDER_CACHE": "kernels"},
        capture_output=True,
        text=True,
        check=False,
    )
    counts = [row[-1] for row in csv.reader(result.stdout.splitlines()) if metric in row]
    return WARP_THREADS * sum(float(count.replace(",", "")) for count in counts) or None


def on_the_gpu(bench: Bench) -> None:
    if "cuda" not in bench.backends:
        return
    bench.write_everyday()
    peak = frames.samples_per_ms(bench)
    print_heading(
        f"On an {bench.gpu_name()}, in ms",
        ["workload", "fast", "dB", "fine", "--exact", "plain marcher", "share of the fetch rate"],
    )
    for name in everyday.NAMES:
        fast, fine, exact = bench.compare_frames("cuda", [name], [name, FINE], [name, "--exact"])
        marcher = bench.peer_ms("marcher", name, "cuda", 36) if name in MARCHED else None
        count = fetches(bench, name)
        share = count and f"{100 * count / fast / peak:.0f} %"
        print_row(name, fast, frames.quality_db(bench, name, "cuda"), fine, exact, marcher, share)
    print(f"\nThe fetch rate is that of `dense`: {peak / 1e6:.0f} × 10⁹ a second.")
    bench.print_source_of_ct()


def on_the_cpu(bench: Bench) -> None:
    bench.write_everyday()
    print_heading(f"On {bench.cpu_name()}, in ms", ["workload", "fast", "fine"])
    for name in everyday.NAMES:
        print_row(name, bench.frame_ms(name, "cpu"), bench.frame_ms(name, "cpu", FINE))
    bench.print_source_of_ct()


def against_peers(bench: Bench) -> None:
    peers = bench.peers("cpu")
    if not peers:
        return
    bench.write_everyday()
    print_heading(
        f"On {bench.cpu_name()}, at 960 × 540, in ms", ["workload", "mvrender", *peers, "lead"]
    )
    for name in COMPARED:
        small = bench.save(f"{name}-540", bench.scene(name) | {"image": {"size": [960, 540]}})
        (ours,) = bench.compare_frames("cpu", [small])
        theirs = [bench.peer_ms(it, small, "cpu") for it in peers]
        print_row(name, ours, *theirs, *leads(ours, theirs))
    bench.print_versions()
    bench.print_source_of_ct()
