"""What lights and the other modes cost."""

import json
import statistics

import workloads
from measure import Bench, Json, print_heading, print_row

LIGHTS = {"directional": [{"from": [-1, 1, 2], "shadows": True}], "ambient_occlusion": True}
OVERLAYS: dict[str, Json] = {
    "caption": {"caption": "Subject 0042, the day before surgery"},
    "colour bar": {"colorbar": True},
    "outlines": {"outlines": True},
    "orientation": {"orientation": True},
}
OVERLAYS["all four"] = {key: value for keys in OVERLAYS.values() for key, value in keys.items()}


def prepare_ms(bench: Bench, name: str) -> float:
    """The host builds the grid for either back end, and the CPU has no device to wait for."""
    runs = [bench.render(name, "cpu", "--size=8x8") for _ in range(5)]
    return float(statistics.median(stats["prepare_ms"] for stats in runs))


def lights(bench: Bench) -> None:
    print_heading(
        "One light with shadows, and ambient occlusion, in ms",
        ["back end", "workload", "plain frame", "lit frame", "ratio", "building the grid"],
    )
    for name in ("surface", "translucent", "overlap4"):
        lit = bench.save(f"{name}-lit", bench.scene(name) | {"lights": LIGHTS})
        grid_ms = prepare_ms(bench, lit) - prepare_ms(bench, name)
        for backend in bench.backends:
            plain_ms, lit_ms = bench.compare_frames(backend, [name], [lit])
            print_row(backend, name, plain_ms, lit_ms, lit_ms / plain_ms, grid_ms)
    print("\nThe grid's time is what the lights add to prepare_ms.")


def overlays(bench: Bench) -> None:
    bench.write_everyday()
    print_heading("What overlays add to a frame of ct-bone, in ms", ["back end", *OVERLAYS])
    cases = [["ct-bone", f"--set=overlays={json.dumps(keys)}"] for keys in OVERLAYS.values()]
    for backend in bench.backends:
        plain, *others = bench.compare_frames(backend, ["ct-bone"], *cases)
        print_row(backend, *(ms - plain for ms in others))


def mode_scenes(bench: Bench) -> dict[str, str]:
    """Return each scene's name, and its data's."""
    brain = bench.scene("surface")
    file = {key: brain["volumes"][0][key] for key in ("file", "raw", "spacing", "origin")}
    looks: dict[str, Json] = {
        "mip": {"transfer": {"color": "gray", "range": [0, 130]}},
        "isosurface": {"isovalue": 70, "transfer": {"color": [1, 0.85, 0.75]}, "shading": True},
    }
    for mode, look in looks.items():
        bench.save(mode, brain | {"volumes": [file | {"mode": mode} | look]})
    atlas = workloads.read_nifti(bench.data / "aal.nii.gz")
    regions = workloads.write_raw(bench.work, "aal", atlas) | {"mode": "labels"}
    workloads.write_scene(bench.work / "labels.json", atlas, [regions])
    return dict.fromkeys(looks, "ch2better") | {"labels": "aal"}


def modes(bench: Bench) -> None:
    scenes = mode_scenes(bench)
    print_heading(
        "A frame in the other modes, in ms",
        ["back end", "mode", "volume", "frame", "--exact", "ratio"],
    )
    for backend in bench.backends:
        for name, data in scenes.items():
            if backend == "cuda":
                fast, exact = bench.compare_frames(backend, [name], [name, "--exact"])
                print_row(backend, name, data, fast, exact, exact / fast)
            else:
                print_row(backend, name, data, bench.frame_ms(name, backend), None, None)
