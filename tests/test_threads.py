"""Commands whose threads share much. Under ThreadSanitizer, a race makes the exit code 66."""

import json
import shutil

import numpy as np
import pytest

from fake_gpu import fake_gpu_env
from harness import IS_SANITIZED, mvrender
from smoke_commands import COMMANDS, contents, nrrd, write_inputs

pytestmark = pytest.mark.threads

MANY = f"--set frames.count={10 if IS_SANITIZED else 24} --size 70x40"
CROWDED = {name: COMMANDS[name] for name in ("render", "fit", "batch", "compare", "update")} | {
    "frames": (f"shared.json {MANY} -o new/{{frame}}.png", 0),
    "evicting": ("batch crowd.jsonl --size 16x12 -o new/{index}.png --volume-cache 9K", 2),
    "bands": ("suite/same.json --set camera.zoom=0.1 --size 500x300 --turntable 3 -o -", 0),
    "suite": (f"test suite {MANY} --html page.html", 1),
    "gpu frames": (f"shared.json {MANY} -o - --backend cuda --device 0,0", 0),
    "gpu turns": ("rich.json --turntable 12 -o - --backend cuda --device 0,0", 0),
    "gpu jobs": ("batch crowd.jsonl --size 16x12 -o - --backend cuda --device 0,0", 2),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    voxels = np.arange(40**3).astype("<i2")
    (folder / "large.nrrd").write_bytes(nrrd("raw", voxels.tobytes(), sizes="40 40 40"))
    volumes = [
        {"file": "large.nrrd", "spacing": [0.1] * 3, "visible": False},
        {"file": "a.seg.nrrd", "mode": "labels", "shading": True},
        {"file": "z.tif", "color_by": {"volume": 0}},
    ]
    (folder / "shared.json").write_text(
        json.dumps({"volumes": volumes, "overlays": {"legend": True}})
    )
    names = ["z.tif", "l.nii.gz", "rgb.nrrd", "none.nrrd", "shared.json", "series", "l.nii.gz"]
    (folder / "crowd.jsonl").write_text("".join(f'{{"scene": "{name}"}}\n' for name in names * 3))
    return folder


@pytest.mark.parametrize("name", CROWDED)
def test_six_threads_do_what_one_does(inputs, tmp_path, name):
    line, code = CROWDED[name]
    env = {"TSAN_OPTIONS": "atexit_sleep_ms=0"} | (fake_gpu_env() if "cuda" in line else {})
    outcomes = []
    for threads in (1, 6):
        folder = shutil.copytree(inputs, tmp_path / str(threads))
        arguments = ["--backend=cpu", f"--threads={threads}", *line.split()]
        result = mvrender(*arguments, cwd=folder, env=env)
        assert result.returncode == code, result.stderr.decode()
        pictures = [data for path, data in contents(folder).items() if path.suffix == ".png"]
        outcomes.append((pictures, "-o -" in line and result.stdout))
    assert outcomes[0] == outcomes[1]
