"""Many pictures from one command: their rate, the gain over a command each, and the memory."""

import json
import os
import shutil
import statistics

import numpy as np

import commands
import looks
from measure import MB, Bench, Json, print_heading, print_row

TURN, SCENES, SAMPLE = 360, 200, 20
FEW, MANY = 100, 10_000
SMALL_SIDE = 32


def draw_all(bench: Bench, backend: str, count: int, *arguments: object) -> Json:
    """Run a command that must write `count` PNGs into batch/, and remove them."""
    folder = bench.work / "batch"
    shutil.rmtree(folder, ignore_errors=True)
    stats = bench.run(backend, *arguments, "-o", "batch/{index}.png")
    written = len(list(folder.glob("*.png")))
    if written != count:
        raise SystemExit(f"{written} pictures were written, not {count}")
    shutil.rmtree(folder)
    return stats


def rate(bench: Bench) -> None:
    bench.write_everyday()
    print_heading(
        "One turn of ct-bone to PNGs: the whole command",
        ["back end", "frames", "s", "frames a second", "draw, ms", "PNG, ms"],
    )
    for backend in bench.backends:
        count = 10 * TURN if backend == "cuda" else TURN // 3
        bench.render("ct-bone", backend)  # fills the kernel cache
        stats = draw_all(bench, backend, count, "ct-bone.json", "--turntable", count)
        seconds = stats["wall_ms"] / 1000
        each = [statistics.median(stats["render_ms"]), stats["encode_ms"] / count]
        print_row(backend, count, seconds, count / seconds, *each)


def keyed_film(bench: Bench) -> None:
    lit = bench.scene("surface") | {"lights": looks.LIGHTS}
    turntable = bench.save("surface-lit", lit)
    print_heading(
        "One turn of surface with lights, to PNGs: the whole command, in s",
        ["back end", "frames", "--turntable", "keyed azimuth", "ratio", "keyed colour"],
    )
    for backend in bench.backends:
        count = TURN if backend == "cuda" else TURN // 10
        orbit: Json = {"camera.azimuth": [[0, 0], [count, 360]]}
        tint: Json = {"volumes.0.transfer.color": [[0, [1, 0, 0]], [count, [0, 0, 1]]]}
        commands: list[list[object]] = [[f"{turntable}.json", "--turntable", count]]
        for name, keys in (("orbit", orbit), ("tint", orbit | tint)):
            commands.append(
                [bench.save(name, lit | {"frames": {"count": count, "keys": keys}}) + ".json"]
            )
        for name in (turntable, "tint"):  # fills the kernel cache
            bench.render(name, backend, "-o", os.devnull, "--set=frames.count=1")
        rounds = [
            [draw_all(bench, backend, count, *words)["wall_ms"] / 1000 for words in commands]
            for _ in range(3)
        ]
        turned, keyed, tinted = (statistics.median(times) for times in zip(*rounds, strict=True))
        print_row(backend, count, turned, keyed, keyed / turned, tinted)


def scenes_of_one_volume(bench: Bench) -> list[str]:
    """Write `surface`, from its compressed file, each time with another view and threshold."""
    scene = bench.scene(commands.from_compressed_files(bench, "surface")[0])
    names = []
    for number in range(SCENES):
        scene["camera"]["azimuth"] = 360 * number / SCENES
        scene["volumes"][0]["transfer"]["opacity"][0][0] = 35 + 10 * number / SCENES
        names.append(f"{bench.save(f'shared{number:03}', scene)}.json")
    return names


def sharing(bench: Bench) -> None:
    files = scenes_of_one_volume(bench)
    print_heading(
        f"{SCENES} scenes like surface that share its compressed file",
        ["back end", "one command, s", f"{SAMPLE} commands, s", f"scaled to {SCENES}, s", "ratio"],
    )
    for backend in bench.backends:
        draw_all(bench, backend, 1, files[0])  # fills the kernel cache
        together = draw_all(bench, backend, SCENES, *files)["wall_ms"] / 1000
        sample = files[:: SCENES // SAMPLE]
        apart = sum(draw_all(bench, backend, 1, file)["wall_ms"] for file in sample) / 1000
        scaled = apart * SCENES / len(sample)
        print_row(backend, together, apart, scaled, scaled / together)
    print(f"\nOnly every {SCENES // SAMPLE}th scene was timed as a command of its own.")


def small_files(bench: Bench) -> list[str]:
    """Write a ball with other noise in each file."""
    (bench.work / "small").mkdir(exist_ok=True)
    rng = np.random.default_rng(MANY)
    shape = (SMALL_SIDE,) * 3
    ball = 200 * np.exp(-((np.indices(shape) - SMALL_SIDE / 2) ** 2).sum(axis=0) / 100)
    header = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: {} {} {}\nencoding: raw\n\n".format(
        *shape
    )
    names = [f"small/{number}.nrrd" for number in range(MANY)]
    for name in names:
        voxels = ball.astype(np.uint8) + rng.integers(0, 16, shape, np.uint8)
        (bench.work / name).write_bytes(header.encode() + voxels.tobytes())
    return names


def job_list(bench: Bench, count: int) -> str:
    jobs = ({"scene": "head.json", "set": {"camera.azimuth": n % 360}} for n in range(count))
    (bench.work / f"jobs{count}.jsonl").write_text("".join(f"{json.dumps(job)}\n" for job in jobs))
    return f"jobs{count}.jsonl"


def memory(bench: Bench) -> None:
    files = small_files(bench)
    look = {"color": "viridis", "opacity": [[20, 0], [255, 0.2]]}
    bench.save("subject", {"volumes": [{"file": files[0], "transfer": look}]})
    head = bench.scene("atlas8")
    bench.save("head", head | {"volumes": head["volumes"][:1]})
    ways = {
        "a list, all of ch2": [["batch", job_list(bench, n)] for n in (FEW, MANY)],
        f"--each, files of {SMALL_SIDE}³": [
            ["subject.json", "--each", *files[:n]] for n in (FEW, MANY)
        ],
    }
    print_heading(
        f"Peak memory of {FEW} and {MANY} jobs of 64 × 64 pixels, in MB",
        ["back end", "jobs", "host: few", "many", "ratio", "device: few", "many", "many, s"],
    )
    for backend in bench.backends:
        for title, (short, long) in ways.items():
            # The first run fills the kernel cache: compiling takes more memory than the jobs do.
            _, few, many = (
                draw_all(bench, backend, count, *arguments, "--size=64x64")
                for count, arguments in ((FEW, short), (FEW, short), (MANY, long))
            )
            host = [stats["peak_host_bytes"] / MB for stats in (few, many)]
            device = [stats["peak_device_bytes"] / MB or None for stats in (few, many)]
            print_row(backend, title, *host, host[1] / host[0], *device, many["wall_ms"] / 1000)
    shutil.rmtree(bench.work / "small")
